// Integer arithmetic on vectors.

// A row for each width and lane. `opcodes` has those of 8, 16, 32 and 64 bits, or zero for none.
multiclass ByLane<string stem, list<int> opcodes, int bits_ = 0, list<string> ops = [],
                  Timing timing_ = Simd, list<string> suffixes = ["b", "w", "d", "q"]> {
  foreach lane = !filter(lane, !range(opcodes), opcodes[lane]) in
  foreach w = Widths in {
    defvar shape = Lanes<Sizes[lane].name, w>;
    defm _#shape.name : Binary<NAME, shape, stem # suffixes[lane], !or(opcodes[lane], bits_, P66),
                               timing_, ops>;
  }
}

defm PADD : ByLane<"vpadd", [0xfc, 0xfd, 0xfe, 0xd4], !or(M0F, Commutes), ["Add"]>;
defm PSUB : ByLane<"vpsub", [0xf8, 0xf9, 0xfa, 0xfb], M0F, ["Sub"]>;
defm PADDS : ByLane<"vpadds", [0xec, 0xed], !or(M0F, Commutes), ["SAddSat"]>;
defm PADDUS : ByLane<"vpaddus", [0xdc, 0xdd], !or(M0F, Commutes), ["UAddSat"]>;
defm PSUBS : ByLane<"vpsubs", [0xe8, 0xe9], M0F, ["SSubSat"]>;
defm PSUBUS : ByLane<"vpsubus", [0xd8, 0xd9], M0F, ["USubSat"]>;
defm PAVG : ByLane<"vpavg", [0xe0, 0xe3], !or(M0F, Commutes)>;
defm PMINS : ByLane<"vpmins", [!or(0x38, M38), !or(0xea, M0F), !or(0x39, M38)], Commutes,
                    ["SMin"]>;
defm PMAXS : ByLane<"vpmaxs", [!or(0x3c, M38), !or(0xee, M0F), !or(0x3d, M38)], Commutes,
                    ["SMax"]>;
defm PMINU : ByLane<"vpminu", [!or(0xda, M0F), !or(0x3a, M38), !or(0x3b, M38)], Commutes,
                    ["UMin"]>;
defm PMAXU : ByLane<"vpmaxu", [!or(0xde, M0F), !or(0x3e, M38), !or(0x3f, M38)], Commutes,
                    ["UMax"]>;
defm PCMPEQ : ByLane<"vpcmpeq", [!or(0x74, M0F), !or(0x75, M0F), !or(0x76, M0F), !or(0x29, M38)],
                     Commutes>;
defm PCMPGT : ByLane<"vpcmpgt", [!or(0x64, M0F), !or(0x65, M0F), !or(0x66, M0F), !or(0x37, M38)]>;

defm PMULL : ByLane<"vpmull", [0, !or(0xd5, M0F), !or(0x40, M38)], Commutes, ["Mul"], SimdMultiply>;
defm PMULH : ByLane<"vpmulh", [0, 0xe5], !or(M0F, Commutes), ["SMulHigh"], SimdMultiply>;
defm PMULHU : ByLane<"vpmulhu", [0, 0xe4], !or(M0F, Commutes), ["UMulHigh"], SimdMultiply>;
// The whole products of the even doublewords.
defm PMULDQ : ByWidth<"vpmuldq", !or(0x28, M38, P66, Commutes), SimdMultiply>;
defm PMULUDQ : ByWidth<"vpmuludq", !or(0xf4, M0F, P66, Commutes), SimdMultiply>;
// The sums of neighbouring products of signed words.
defm PMADDWD : ByWidth<"vpmaddwd", !or(0xf5, M0F, P66, Commutes), SimdMultiply>;

defm PAND : ByWidth<"vpand", !or(0xdb, M0F, P66, Commutes), Simd>;
defm PANDN : ByWidth<"vpandn", !or(0xdf, M0F, P66), Simd>;
defm POR : ByWidth<"vpor", !or(0xeb, M0F, P66, Commutes), Simd>;
defm PXOR : ByWidth<"vpxor", !or(0xef, M0F, P66, Commutes), Simd>;

foreach lane = [0, 1, 2] in
foreach w = Widths in {
  defvar shape = Lanes<Sizes[lane].name, w>;
  defm PABS_#shape.name : Forms<"PABS", shape, "vpabs" # !tolower(Sizes[lane].name) # " $1, $0",
                                !or(!add(0x1c, lane), M38, P66), [Result<w.register>], w.register,
                                w.bytes, Simd, ["Abs"]>;
}

// By a constant, and by the low quadword of a register.
multiclass ShiftAll<string stem, int digit, int opcode, list<int> lanes> {
  foreach lane = lanes in
  foreach w = Widths in {
    defvar shape = Lanes<Sizes[lane].name, w>;
    defvar text = stem # !tolower(Sizes[lane].name) # " $2, $1, $0";
    def _IMM_#shape.name : Row<NAME # "_IMM", shape, text,
                               !or(!add(0x70, lane), M0F, P66, Digit<digit>.mark),
                               [Def<w.register, InVex>, Use<w.register, InRm>, Imm<>], SimdShift>;
    defm _#shape.name : Forms<NAME, shape, text, !or(!add(opcode, lane), M0F, P66),
                              [Result<w.register>, First<w.register>], Xmm, 16, AcrossLanes>;
  }
}

defm PSLL : ShiftAll<"vpsll", 6, 0xf0, [1, 2, 3]>;
defm PSRL : ShiftAll<"vpsrl", 2, 0xd0, [1, 2, 3]>;
defm PSRA : ShiftAll<"vpsra", 4, 0xe0, [1, 2]>;
defm PSLLV : ByLane<"vpsllv", [0, 0, 0x47, !or(0x47, W1)], M38, [], SimdShift>;
defm PSRLV : ByLane<"vpsrlv", [0, 0, 0x45, !or(0x45, W1)], M38, [], SimdShift>;
defm PSRAV : ByLane<"vpsrav", [0, 0, 0x46], M38, [], SimdShift>;

// A family for each lane of the result, with a member for each lane of the source.
multiclass Widen<string stem, int first> {
  foreach pair = [[0, 1, 0], [0, 2, 1], [0, 3, 2], [1, 2, 3], [1, 3, 4], [2, 3, 5]] in
  foreach w = Widths in {
    defvar from = Sizes[pair[0]];
    defvar to = Sizes[pair[1]];
    defm _#to.name#_#from.name#w.name
        : Forms<NAME # "_" # to.name, Lanes<from.name, w>,
                stem # !tolower(from.name # to.name) # " $1, $0", !or(!add(first, pair[2]), M38, P66),
                [Result<w.register>], Xmm, !div(!mul(w.bytes, from.bytes), to.bytes), AcrossLanes>;
  }
}

defm PMOVSX : Widen<"vpmovsx", 0x20>;
defm PMOVZX : Widen<"vpmovzx", 0x30>;

// These saturate signed lanes, in each 16 bytes apart. A member for each lane of the source.
defm PACKSS : ByLane<"vpackss", [0, 0x63, 0x6b], M0F, [], InLane, ["", "wb", "dw"]>;
defm PACKUS : ByLane<"vpackus", [0, !or(0x67, M0F), !or(0x2b, M38)], 0, [], InLane, ["", "wb", "dw"]>;
