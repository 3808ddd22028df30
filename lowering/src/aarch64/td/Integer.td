// Arithmetic on general registers.

multiclass Unary<string mnemonic, int bits_, int field_ = 5> {
  foreach w = Widths in
  def _#w.name : Row<NAME, w, mnemonic # " $0, $1", !or(bits_, w.mark),
                     [Rd<w.register>, Use<w.register, field_>], Alu>;
}

multiclass Binary<string mnemonic, int bits_, list<Timing> timings = [Alu, Alu]> {
  foreach w = Widths in
  def _#w.name : Row<NAME, w, mnemonic # " $0, $1, $2", !or(bits_, w.mark),
                     [Rd<w.register>, Rn<w.register>, Rm<w.register>], timings[w.is64]>;
}

// Additions and bitwise operations, whose second source has several forms. A comparison is one
// that keeps only the flags.

class Result<Width w, bit isKept> {
  list<Operand> operands = !if(isKept, [Rd<w.register>], []<Operand>);
  int mark = !or(w.mark, !if(isKept, 0, 31));
  string syntax = !if(isKept, " $0, $1, $2", " $0, $1");
  string modifier = !if(isKept, ", $3", ", $2");
}

multiclass RegisterForms<string mnemonic, int bits_, bit isKept, Timing shifted> {
  foreach w = Widths in {
    defvar result = Result<w, isKept>;
    defvar operands = result.operands # [Rn<w.register>, Rm<w.register>];
    def _#w.name : Row<NAME, w, mnemonic # result.syntax, !or(bits_, result.mark), operands, Alu>;
    def _SHIFTED_#w.name : Row<NAME # "_SHIFTED", w, mnemonic # result.syntax # result.modifier,
                               !or(bits_, result.mark),
                               operands # [Use<Sized<"Shift", w>.kind, 10>], shifted>;
  }
}

multiclass Additive<string mnemonic, int opcode, bit isKept = true> {
  defm NAME : RegisterForms<mnemonic, !or(opcode, 0x0b000000), isKept, Alu>;
  foreach w = Widths in {
    defvar result = Result<w, isKept>;
    defvar setsFlags = !and(opcode, 0x20000000);
    defvar first = !if(isKept, [Rd<!if(setsFlags, w.register, w.orSp)>], []<Operand>) # [Rn<w.orSp>];
    def _IMM_#w.name : Row<NAME # "_IMM", w, mnemonic # result.syntax,
                           !or(opcode, 0x11000000, result.mark), first # [Use<Arithmetic, 10>], Alu>;
    def _EXTENDED_#w.name : Row<NAME # "_EXTENDED", w, mnemonic # result.syntax # result.modifier,
                                !or(opcode, 0x0b200000, result.mark),
                                first # [Rm<W>, Use<Extend, 10>], SlowAlu>;
  }
}

multiclass Bitwise<string mnemonic, int opcode, bit isKept = true> {
  defm NAME : RegisterForms<mnemonic, !or(opcode, 0x0a000000), isKept, Alu>;
  foreach w = Widths in {
    defvar result = Result<w, isKept>;
    def _IMM_#w.name : Row<NAME # "_IMM", w, mnemonic # result.syntax,
                           !or(opcode, 0x12000000, result.mark),
                           !if(isKept, [Rd<w.orSp>], []<Operand>) #
                               [Rn<w.register>, Use<Sized<"Bitmask", w>.kind, 10>], Alu>;
  }
}

defm ADD : Additive<"add", 0x00000000>;
defm SUB : Additive<"sub", 0x40000000>;
defm AND : Bitwise<"and", 0x00000000>;
defm ORR : Bitwise<"orr", 0x20000000>;
defm EOR : Bitwise<"eor", 0x40000000>;
defm BIC : RegisterForms<"bic", 0x0a200000, true, Alu>;
defm ORN : RegisterForms<"orn", 0x2a200000, true, Alu>;
defm EON : RegisterForms<"eon", 0x4a200000, true, Alu>;
let statusWrites = Flags in {
  defm ADDS : Additive<"adds", 0x20000000>;
  defm SUBS : Additive<"subs", 0x60000000>;
  defm CMN : Additive<"cmn", 0x20000000, false>;
  defm CMP : Additive<"cmp", 0x60000000, false>;
  defm TST : Bitwise<"tst", 0x60000000, false>;
}

// The forms that take the stack pointer and a whole register.
def ADD_SP : Instruction<"add $0, $1, $2, uxtx", 0x8b206000, [Rd<XSp>, Rn<XSp>, Rm<X>], Alu>;
def SUB_SP : Instruction<"sub $0, $1, $2, uxtx", 0xcb206000, [Rd<XSp>, Rn<XSp>, Rm<X>], Alu>;
let properties = ["BARRIER"] in {
  def GET_SP : Instruction<"mov $0, sp", 0x910003e0, [Rd<XSp>], Alu>;
  def SET_SP : Instruction<"mov sp, $0", 0x9100001f, [Rn<XSp>], Alu>;
}

defm MOV : Unary<"mov", 0x2a0003e0, 16>;
defm MVN : Unary<"mvn", 0x2a2003e0, 16>;
defm NEG : Unary<"neg", 0x4b0003e0, 16>;
let selects = ["Ctlz"] in
defm CLZ : Unary<"clz", 0x5ac01000>;
let selects = ["BitReverse"] in
defm RBIT : Unary<"rbit", 0x5ac00000>;
let selects = ["ByteSwap"] in {
  def REV_W : Row<"REV", Word, "rev $0, $1", 0x5ac00800, [Rd<W>, Rn<W>], Alu>;
  def REV_X : Row<"REV", Doubleword, "rev $0, $1", 0xdac00c00, [Rd<X>, Rn<X>], Alu>;
}

multiclass MoveWide<string mnemonic, int bits_> {
  foreach w = Widths in
  def _#w.name : Row<NAME, w, mnemonic # " $0, $1", !or(bits_, w.mark),
                     [Rd<w.register>, Use<Sized<"Halfword", w>.kind, 5>], Alu>;
}

defm MOVN : MoveWide<"movn", 0x12800000>;
defm MOVZ : MoveWide<"movz", 0x52800000>;
// It also reads its register, so it appears only after allocation.
defm MOVK : MoveWide<"movk", 0x72800000>;

// Multiplication and division.

defvar Multiply = [SlowAlu, Timing<4, MultiplyPipe, 3>];
defvar Divide = [Timing<12, MultiplyPipe, 5>, Timing<20, MultiplyPipe, 5>];

multiclass MultiplyAdd<string mnemonic, int bits_> {
  foreach w = Widths in
  def _#w.name : Row<NAME, w, mnemonic # " $0, $1, $2, $3", !or(bits_, w.mark),
                     [Rd<w.register>, Rn<w.register>, Rm<w.register>, Use<w.register, 10, 1>],
                     Multiply[w.is64]>;
}

defm MUL : Binary<"mul", 0x1b007c00, Multiply>;
defm MADD : MultiplyAdd<"madd", 0x1b000000>;
defm MSUB : MultiplyAdd<"msub", 0x1b008000>;
let selects = ["UDiv"] in
defm UDIV : Binary<"udiv", 0x1ac00800, Divide>;
let selects = ["SDiv"] in
defm SDIV : Binary<"sdiv", 0x1ac00c00, Divide>;

multiclass WideMultiplies<string sign, int bits_> {
  defvar factors = [Rd<X>, Rn<W>, Rm<W>];
  def MULL_X : Instruction<sign # "mull $0, $1, $2", !or(bits_, 0x207c00), factors, SlowAlu>;
  def MADDL : Instruction<sign # "maddl $0, $1, $2, $3", !or(bits_, 0x200000),
                          factors # [Use<X, 10, 1>], SlowAlu>;
  def MSUBL : Instruction<sign # "msubl $0, $1, $2, $3", !or(bits_, 0x208000),
                          factors # [Use<X, 10, 1>], SlowAlu>;
  def MULH : Instruction<sign # "mulh $0, $1, $2", !or(bits_, 0x407c00), [Rd<X>, Rn<X>, Rm<X>],
                         Timing<5, MultiplyPipe, 3>>;
}

defm S : WideMultiplies<"s", 0x9b000000>;
defm U : WideMultiplies<"u", 0x9b800000>;

// Shifts and bitfields.

defm LSL : Binary<"lsl", 0x1ac02000>;
defm LSR : Binary<"lsr", 0x1ac02400>;
defm ASR : Binary<"asr", 0x1ac02800>;
defm ROR : Binary<"ror", 0x1ac02c00>;

multiclass Bitfield<string mnemonic, int bits_, string stem> {
  foreach w = Widths in
  def _#w.name : Row<NAME, w, mnemonic # " $0, $1, $2", !or(bits_, w.bitfieldMark),
                     [Rd<w.register>, Rn<w.register>, Use<Sized<stem, w>.kind, 10>], Alu>;
}

multiclass BitfieldMerge<string mnemonic, string stem> {
  foreach w = Widths in
  def _#w.name : Row<NAME, w, mnemonic # " $0, $2, $3", !or(0x33000000, w.bitfieldMark),
                     Updated<w.register>.operands # [Rn<w.register>, Use<Sized<stem, w>.kind, 10>],
                     SlowAlu>;
}

multiclass ShiftRight<string mnemonic, int bits_> {
  foreach w = Widths in
  def _#w.name : Row<NAME, w, mnemonic # " $0, $1, #$2",
                     !or(bits_, w.bitfieldMark, !shl(!sub(w.laneBits, 1), 10)),
                     [Rd<w.register>, Rn<w.register>, Use<w.bitNumber, 16>], Alu>;
}

defm LSL_IMM : Bitfield<"lsl", 0x53000000, "Left">;
defm LSR_IMM : ShiftRight<"lsr", 0x53000000>;
defm ASR_IMM : ShiftRight<"asr", 0x13000000>;
defm UBFX : Bitfield<"ubfx", 0x53000000, "Extracted">;
defm SBFX : Bitfield<"sbfx", 0x13000000, "Extracted">;
defm UBFIZ : Bitfield<"ubfiz", 0x53000000, "Inserted">;
defm SBFIZ : Bitfield<"sbfiz", 0x13000000, "Inserted">;
defm BFXIL : BitfieldMerge<"bfxil", "Extracted">;
defm BFI : BitfieldMerge<"bfi", "Inserted">;

foreach w = Widths in {
  def EXTR_#w.name : Row<"EXTR", w, "extr $0, $1, $2, #$3", !or(0x13800000, w.bitfieldMark),
                         [Rd<w.register>, Rn<w.register>, Rm<w.register>, Use<w.bitNumber, 10>],
                         Alu>;
  def SXTB_#w.name : Row<"SXTB", w, "sxtb $0, $1", !or(0x13001c00, w.bitfieldMark),
                         [Rd<w.register>, Rn<W>], Alu>;
  def SXTH_#w.name : Row<"SXTH", w, "sxth $0, $1", !or(0x13003c00, w.bitfieldMark),
                         [Rd<w.register>, Rn<W>], Alu>;
}
def SXTW : Instruction<"sxtw $0, $1", 0x93407c00, [Rd<X>, Rn<W>], Alu>;

// Conditional instructions.

multiclass Choose<string mnemonic, int bits_> {
  foreach w = Widths in
  def _#w.name : Row<NAME, w, mnemonic # " $0, $1, $2, $3", !or(bits_, w.mark),
                     [Rd<w.register>, Rn<w.register>, Rm<w.register>, Use<Condition, 12>], Alu>;
}

multiclass Set<string mnemonic, int bits_> {
  foreach w = Widths in
  def _#w.name : Row<NAME, w, mnemonic # " $0, $1", !or(bits_, w.mark),
                     [Rd<w.register>, Use<InverseCondition, 12>], Alu>;
}

multiclass CompareIf<string syntax_, int bits_, bit isImmediate> {
  foreach w = Widths in
  def _#w.name : Row<NAME, w, syntax_ # ", #$2, $3", !or(bits_, w.mark),
                     [Rn<w.register>, Rm<!if(isImmediate, U5, w.register)>, Use<U4, 0>,
                      Use<Condition, 12>], Alu>;
}

let statusReads = Flags in {
  defm CSEL : Choose<"csel", 0x1a800000>;
  defm CSINC : Choose<"csinc", 0x1a800400>;
  defm CSINV : Choose<"csinv", 0x5a800000>;
  defm CSNEG : Choose<"csneg", 0x5a800400>;
  defm CSET : Set<"cset", 0x1a9f07e0>;
  defm CSETM : Set<"csetm", 0x5a9f03e0>;
  let statusWrites = Flags in {
    defm CCMP : CompareIf<"ccmp $0, $1", 0x7a400000, false>;
    defm CCMP_IMM : CompareIf<"ccmp $0, #$1", 0x7a400800, true>;
    defm CCMN_IMM : CompareIf<"ccmn $0, #$1", 0x3a400800, true>;
  }
}
