// Arithmetic in the general registers. Narrow integers are computed in 32 bits.
//
// Most rows overwrite their first source. Where that is only a hint, the finishing pass commutes
// the sources, or adds the move.

class Overwrites<Size s, int field_ = InReg> : TiedDef<s.register, field_, 1>;
class MayOverwrite<Size s, int field_ = InReg> : HintedDef<s.register, field_, 1>;

// The eight operations of the first opcodes differ only in a digit.
multiclass Basic<string mnemonic, int digit, bit commutes> {
  foreach s = Words in
  defm _#s.name : Forms<NAME, s, mnemonic # s.suffix # " $2, $0",
                        !or(!shl(digit, 3), 3, Reverses, !if(commutes, Commutes, 0)),
                        !if(commutes, [MayOverwrite<s>, Foldable<s.register, Implied>],
                            [Overwrites<s>, Hidden<s.register>]),
                        s.register, s.bytes, Alu>;
}

multiclass BasicImmediate<string mnemonic, int digit> {
  foreach s = Words in
  def _#s.name : Row<NAME, s, mnemonic # s.suffix # " $2, $0",
                     !or(0x81, Digit<digit>.mark, HasAccumulatorForm),
                     [MayOverwrite<s, InRm>, Hidden<s.register>, Imm<ShortNumber>], Alu>;
}

multiclass InPlace<string mnemonic, int opcode, int digit> {
  foreach s = Words in
  def _#s.name : Row<NAME, s, mnemonic # s.suffix # " $0", !or(opcode, Digit<digit>.mark),
                     [Overwrites<s, InRm>, Hidden<s.register>], Alu>;
}

multiclass ShiftImmediate<string mnemonic, int digit> {
  foreach s = Words in
  def _#s.name : Row<NAME, s, mnemonic # s.suffix # " $2, $0", !or(0xc1, Digit<digit>.mark),
                     [MayOverwrite<s, InRm>, Hidden<s.register>, Imm<Amount>], Shift>;
}

multiclass Rotate<string mnemonic, int digit> {
  foreach s = Words in
  def _#s.name : Row<NAME, s, mnemonic # s.suffix # " %cl, $0", !or(0xd3, Digit<digit>.mark),
                     [Overwrites<s, InRm>, Hidden<s.register>, Hidden<R8>], Timing<2, Port6, 2>>;
}

multiclass Funnel<string mnemonic, int opcode, string amount, Operand last> {
  foreach s = Words in
  def _#s.name : Row<NAME, s, mnemonic # s.suffix # " " # amount # ", $2, $0", !or(opcode, M0F),
                     [Overwrites<s, InRm>, Hidden<s.register>, Use<s.register, InReg>, last],
                     Multiply>;
}

multiclass Count<string mnemonic, int opcode, string op> {
  foreach s = Words in
  defm _#s.name : Forms<NAME, s, mnemonic # s.suffix # " $1, $0", !or(opcode, M0F, PF3),
                        [Result<s.register>], s.register, s.bytes, Multiply, [op]>;
}

// `[rax, rdx, rax, the upper half in rdx if it is read, source]`
multiclass Double<string mnemonic, int digit, int inputs, Timing timing_> {
  foreach s = Words in
  defm _#s.name : Forms<NAME, s, mnemonic # s.suffix # " $" # !add(2, inputs),
                        !or(0xf7, Digit<digit>.mark),
                        !listconcat(!listsplat(Def<s.register>, 2),
                                    !listsplat(Hidden<s.register>, inputs)),
                        s.register, s.bytes, timing_>;
}

let statusWrites = Flags in {
  defm ADD : Basic<"add", 0, true>;
  defm OR : Basic<"or", 1, true>;
  defm AND : Basic<"and", 4, true>;
  defm SUB : Basic<"sub", 5, false>;
  defm XOR : Basic<"xor", 6, true>;
  defm ADD_IMM : BasicImmediate<"add", 0>;
  defm OR_IMM : BasicImmediate<"or", 1>;
  defm AND_IMM : BasicImmediate<"and", 4>;
  defm XOR_IMM : BasicImmediate<"xor", 6>;
  let statusReads = Flags in {
    defm ADC_IMM : BasicImmediate<"adc", 2>;
    defm SBB_IMM : BasicImmediate<"sbb", 3>;
  }
  defm NEG : InPlace<"neg", 0xf7, 3>;

  defm SHL_IMM : ShiftImmediate<"shl", 4>;
  defm SHR_IMM : ShiftImmediate<"shr", 5>;
  defm SAR_IMM : ShiftImmediate<"sar", 7>;
  defm ROL : Rotate<"rol", 0>;
  defm ROR : Rotate<"ror", 1>;
  defm SHLD_IMM : Funnel<"shld", 0xa4, "$3", Imm<>>;
  defm SHLD : Funnel<"shld", 0xa5, "%cl", Hidden<R8>>;
  defm SHRD : Funnel<"shrd", 0xad, "%cl", Hidden<R8>>;

  defm POPCNT : Count<"popcnt", 0xb8, "Ctpop">;
  defm TZCNT : Count<"tzcnt", 0xbc, "Cttz">;
  defm LZCNT : Count<"lzcnt", 0xbd, "Ctlz">;

  defm IMUL_WIDE : Double<"imul", 5, 1, Timing<4, Port1>>;
  defm DIV : Double<"div", 6, 2, Divide>;
  defm IDIV : Double<"idiv", 7, 2, Divide>;

  foreach s = Words in {
    defvar r = s.register;
    defm IMUL_#s.name : Forms<"IMUL", s, "imul" # s.suffix # " $2, $0", !or(0xaf, M0F, Commutes),
                              [MayOverwrite<s>, Foldable<r, Implied>], r, s.bytes, Multiply>;
    defm IMUL_IMM_#s.name : Forms<"IMUL_IMM", s, "imul" # s.suffix # " $1, $2, $0", 0x69,
                                  [Result<r>, Imm<ShortNumber>], r, s.bytes, Multiply>;
    // `!first & last`
    defm ANDN_#s.name : Binary<"ANDN", s, "andn" # s.suffix, !or(0xf2, M38, Vex), Alu>;
    defm BLSR_#s.name : Forms<"BLSR", s, "blsr" # s.suffix # " $1, $0",
                              !or(0xf3, M38, Vex, Digit<1>.mark), [Def<r, InVex>], r, s.bytes, Alu>;
    // The bit of the first operand that the second numbers goes to the carry.
    def BT_#s.name : Row<"BT", s, "bt" # s.suffix # " $1, $0", !or(0xa3, M0F),
                         [Use<r, InRm>, Use<r, InReg>], Shift>;
  }

  foreach s = Sizes in {
    defvar r = s.register;
    defm CMP_#s.name : Forms<"CMP", s, "cmp" # s.suffix # " $1, $0", !or(0x3a, s.wide, Reverses),
                             [Use<r, InReg>], r, s.bytes, Alu>;
    defm CMP_IMM_#s.name : Forms<"CMP_IMM", s, "cmp" # s.suffix # " $0, $1",
                                 !or(0x80, s.wide, Digit<7>.mark, HasAccumulatorForm),
                                 [Imm<ShortNumber>], r, s.bytes, Alu>;
    defm TEST_#s.name : Forms<"TEST", s, "test" # s.suffix # " $0, $1", !or(0x84, s.wide),
                              [Use<r, InReg>], r, s.bytes, Alu>;
    defm TEST_IMM_#s.name : Forms<"TEST_IMM", s, "test" # s.suffix # " $0, $1",
                                  !or(0xf6, s.wide, HasAccumulatorForm), [Imm<Number>], r, s.bytes,
                                  Alu>;
    // `TEST` of a register with itself, whose users read only the zero and sign flags.
    def TEST_SIGN_#s.name : Row<"TEST_SIGN", s, "test" # s.suffix # " $0, $1", !or(0x84, s.wide),
                                [Use<r, InReg>, Use<r, InRm>], Alu>;
  }
}

defm NOT : InPlace<"not", 0xf7, 2>;

// `[result, amount, source]`. These leave the flags alone.
multiclass ShiftBy<string mnemonic, int bits_, OperandKind amount = R8> {
  foreach s = Words in
  defm _#s.name : Forms<NAME, s, mnemonic # s.suffix # " $1, $2, $0", !or(bits_, Vex),
                        [Result<s.register>, !if(!eq(amount, Byte), Imm<>, First<s.register>)],
                        s.register, s.bytes, Shift>;
}

defm SHLX : ShiftBy<"shlx", !or(0xf7, M38, P66)>;
defm SHRX : ShiftBy<"shrx", !or(0xf7, M38, PF2)>;
defm SARX : ShiftBy<"sarx", !or(0xf7, M38, PF3)>;
defm RORX : ShiftBy<"rorx", !or(0xf0, M3A, PF2), Byte>;

// `[high half, low half, rdx, source]`
foreach s = Words in
defm MULX_#s.name : Forms<"MULX", s, "mulx" # s.suffix # " $3, $1, $0", !or(0xf6, M38, PF2, Vex),
                          [Def<s.register, InReg>, Def<s.register, InVex>, Hidden<s.register>],
                          s.register, s.bytes, Timing<4, Port1>>;

foreach s = Words in {
  defvar r = s.register;
  let selects = ["ByteSwap"], laneBits = !mul(8, s.bytes) in
  def BSWAP_#s.name : Row<"BSWAP", s, "bswap" # s.suffix # " $0", !or(0xc8, M0F),
                          [Overwrites<s, InOpcode>, Hidden<r>], Alu>;
  def LEA_#s.name : Row<"LEA", s, "lea" # s.suffix # " $1, $0", 0x8d,
                        !listconcat([Result<r>], Address), Alu>;
  defm MOV_#s.name : Forms<"MOV", s, "mov" # s.suffix # " $1, $0", !or(0x8b, Reverses), [Result<r>],
                           r, s.bytes, Alu>;
  // `[result, if not, condition, if so]`
  let statusReads = Flags in
  defm CMOV_#s.name : Forms<"CMOV", s, "cmov$2 $3, $0", !or(0x40, M0F),
                            [Overwrites<s>, Hidden<r>, Use<Condition, InOpcode>], r, s.bytes, Shift>;
}

// `[result, its upper bits, condition]`
let statusReads = Flags in
def SETCC : Encoded<"set$2 $0", !or(0x90, M0F),
                    [Overwrites<B, InRm>, Hidden<R8>, Use<Condition, InOpcode>], Shift>;

// `[rdx, rax]`: the sign.
let family = "SIGN_FILL" in {
  let member = D.member in def CLTD : Fixed<"cltd", 0x99, 1, [Def<R32>, Use<R32>], Shift>;
  let member = Q.member in def CQTO : Fixed<"cqto", 0x9948, 2, [Def<R64>, Use<R64>], Shift>;
}

// A family for each size of result, with a member for each size of source.
multiclass Extend<string mnemonic, Size to, int opcode> {
  foreach s = [B, W] in
  defm _#s.name : Forms<NAME, Shape<s.name, s.member, s.bytes, s.register, to.mark>,
                        mnemonic # s.suffix # to.suffix # " $1, $0", !or(opcode, s.wide, M0F),
                        [Result<to.register>], s.register, s.bytes, Alu>;
}

defm MOVZX : Extend<"movz", D, 0xb6>;
defm MOVSX : Extend<"movs", D, 0xbe>;
defm MOVSX_64 : Extend<"movs", Q, 0xbe>;
defm MOVSX_64_D : Forms<"MOVSX_64", D, "movslq $1, $0", !or(0x63, W1), [Result<R64>], R32, 4, Alu>;

def MOV_IMM_D : Row<"", D, "movl $1, $0", 0xb8, [Def<R32, InOpcode>, Imm<Number>], Alu>;
def MOV_IMM_Q : Row<"", Q, "movq $1, $0", 0xc7, [Def<R64, InRm>, Imm<Number>], Alu>;
def MOVABS : Row<"", Q, "movabsq $1, $0", 0xb8, [Def<R64, InOpcode>, Imm<Quad>], Alu>;
// The one exchange of registers whose bytes assemblers agree on.
def XCHG_RAX : Row<"", Q, "xchgq $0, %rax", 0x90, [Use<R64, InOpcode>], Alu>;
