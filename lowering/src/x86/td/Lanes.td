// Moves between registers, and between lanes. Unless it says otherwise, a row treats each 16 bytes
// of a register apart.

// `[result, first, control, last]`
multiclass Controlled<string mnemonic, int bits_, Timing timing_, list<Shape> widths = Widths> {
  foreach w = widths in
  defm _#w.name : Forms<NAME, w, mnemonic # " $2, $3, $1, $0", bits_,
                        [Result<w.register>, First<w.register>, Imm<>], w.register, w.bytes, timing_>;
}

// `[result, control, last]`
multiclass Permute<string mnemonic, int bits_, Timing timing_, list<Shape> widths = Widths> {
  foreach w = widths in
  defm _#w.name : Forms<NAME, w, mnemonic # " $1, $2, $0", bits_, [Result<w.register>, Imm<>],
                        w.register, w.bytes, timing_>;
}

foreach w = Widths in
def MOVAPS_#w.name : Row<"MOVAPS", w, "vmovaps $1, $0", !or(0x28, M0F, ReversesForVex),
                         [Result<w.register>, Use<w.register, InRm>], Simd>;

foreach s = Words in {
  defvar text = "vmov" # !tolower(s.name) # " $1, $0";
  def TO_VECTOR_#s.name : Row<"TO_VECTOR", s, text, !or(0x6e, M0F, P66, Vex),
                              [Result<Xmm>, Use<s.register, InRm>], Transfer>;
  def TO_GENERAL_#s.name : Row<"TO_GENERAL", s, text, !or(0x7e, M0F, P66, Vex),
                               [Def<s.register, InRm>, Use<Xmm, InReg>], Transfer>;
}

foreach s = Sizes in {
  defvar lane = LaneOf<s>;
  defvar text = "vpextr" # !tolower(s.name) # " $2, $1, $0";
  if !eq(s, W) then
    def PEXTR_W : Row<"PEXTR", lane, text, !or(0xc5, M0F, P66),
                      [Result<R32>, Use<Xmm, InRm>, Imm<>], Transfer>;
  else
    def PEXTR_#s.name : Row<"PEXTR", lane, text, !or(lane.extracts, M3A, P66),
                            [Def<lane.register, InRm>, Use<Xmm, InReg>, Imm<>], Transfer>;
  defm PINSR_#s.name : Forms<"PINSR", lane, "vpinsr" # !tolower(s.name) # " $2, $3, $1, $0",
                             !or(lane.inserts, P66), [Result<Xmm>, First<Xmm>, Imm<>], lane.register,
                             s.bytes, Transfer>;
}

// From memory it reads one lane, so its control always names lane 0 of the last.
defm INSERTPS : Forms<"", X, "vinsertps $2, $3, $1, $0", !or(0x21, M3A, P66),
                      [Result<Xmm>, First<Xmm>, Imm<>], Xmm, 4, InLane>;
defm INSERT_HALF : Forms<"", Y, "vinsertf128 $2, $3, $1, $0", !or(0x18, M3A, P66),
                         [Result<Ymm>, First<Ymm>, Imm<>], Xmm, 16, AcrossLanes>;

let properties = ["REPEATED"] in {
  def EXTRACT_HALF : Row<"", Y, "vextractf128 $2, $1, $0", !or(0x19, M3A, P66),
                         [Def<Xmm, InRm>, Use<Ymm, InReg>, Imm<>], AcrossLanes>;
  def PSRLDQ : Row<"", X, "vpsrldq $2, $1, $0", !or(0x73, M0F, P66, Digit<3>.mark),
                   [Def<Xmm, InVex>, Use<Xmm, InRm>, Imm<>], InLane>;
}

defvar Interleaved = ["bw", "wd", "dq", "qdq"];
defm UNPACK_LOW : ByLane<"vpunpckl", [0x60, 0x61, 0x62, 0x6c], !or(M0F, Repeated), [], InLane, Interleaved>;
defm UNPACK_HIGH : ByLane<"vpunpckh", [0x68, 0x69, 0x6a, 0x6d], !or(M0F, Repeated), [], InLane, Interleaved>;
defm SHUFPS : Controlled<"vshufps", !or(0xc6, M0F, Repeated), InLane>;
// The bytes of the last and then of the first, from the control's on.
defm PALIGNR : Controlled<"vpalignr", !or(0x0f, M3A, P66, Repeated), InLane>;
defm PSHUFD : Permute<"vpshufd", !or(0x70, M0F, P66, Repeated), InLane>;
// These two cross the halves.
defm PERM2F128 : Controlled<"vperm2f128", !or(0x06, M3A, P66, Repeated), AcrossLanes, [Y]>;
defm PERMQ : Permute<"vpermq", !or(0x00, M3A, P66, W1, Repeated), AcrossLanes, [Y]>;

// `[result, the list of lanes, source]`, across the halves.
defm PERMD : Binary<"", Y, "vpermd", !or(0x36, M38, P66), AcrossLanes>;
// `[result, source, the list of bytes]`. One with its top bit set is zero.
defm PSHUFB : ByWidth<"vpshufb", !or(0x00, M38, P66), InLane>;

// A set bit takes a lane of the last.
defm BLENDPS : Controlled<"vblendps", !or(0x0c, M3A, P66), Simd>;
defm PBLENDW : Controlled<"vpblendw", !or(0x0e, M3A, P66), InLane>;

foreach w = Widths in {
  defvar r = w.register;
  // `[result, if clear, mask, if set]`, by the top bit of each lane. Words take the bytes' row.
  foreach lane = [0, 2, 3] in {
    defvar shape = Lanes<Sizes[lane].name, w>;
    defvar blends = ["vpblendvb", "", "vblendvps", "vblendvpd"][lane];
    defvar collects = ["vpmovmskb", "", "vmovmskps", "vmovmskpd"][lane];
    defvar opcodes = [[0x4c, !or(0xd7, P66)], [0, 0], [0x4a, 0x50], [0x4b, !or(0x50, P66)]][lane];
    defm BLENDV_#shape.name
        : Forms<"BLENDV", shape, blends # " $2, $3, $1, $0",
                !or(opcodes[0], M3A, P66), [Result<r>, First<r>, Imm<r>], r, w.bytes,
                Blend>;
    def SIGNS_#shape.name
        : Row<"SIGNS", shape, collects # " $1, $0",
              !or(opcodes[1], M0F),
              [Result<R32>, Use<r, InRm>], Transfer>;
  }
  // Lane 0, across the halves.
  foreach lane = [0, 1, 2, 3] in {
    defvar s = Sizes[lane];
    defvar opcode = [0x78, 0x79, 0x58, 0x59][lane];
    defm BROADCAST_#s.name#w.name
        : Forms<"BROADCAST", Lanes<s.name, w>, "vpbroadcast" # !tolower(s.name) # " $1, $0",
                !or(opcode, M38, P66), [Result<r>], Xmm, s.bytes, AcrossLanes>;
  }
}
