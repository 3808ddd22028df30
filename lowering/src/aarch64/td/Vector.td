// Integer arithmetic on vectors.

// Turns a signed instruction into its unsigned twin.
defvar AsUnsigned = 0x20000000;

multiclass VectorUnary<string mnemonic, int bits_, list<Arrangement> types, string zero = ""> {
  foreach a = types in
  def _#a.name : Row<NAME, a, mnemonic # " $0, $1" # zero, !or(bits_, a.mark),
                     [Rd<a.register>, Rn<a.register>], Simd>;
}

multiclass VectorBinary<string mnemonic, int bits_, list<Arrangement> types, Timing timing_ = Simd> {
  foreach a = types in
  def _#a.name : Row<NAME, a, mnemonic # " $0, $1, $2", !or(bits_, a.mark),
                     [Rd<a.register>, Rn<a.register>, Rm<a.register>], timing_>;
}

// `SNAME` and `UNAME`, which may select the ops `Sop` and `Uop`.
multiclass BothSigns<string mnemonic, int bits_, list<Arrangement> types, Timing timing_ = Simd,
                     string op = ""> {
  let selects = !if(!empty(op), []<string>, ["S" # op]) in
  defm S#NAME : VectorBinary<"s" # mnemonic, bits_, types, timing_>;
  let selects = !if(!empty(op), []<string>, ["U" # op]) in
  defm U#NAME : VectorBinary<"u" # mnemonic, !or(bits_, AsUnsigned), types, timing_>;
}

defm ADD : VectorBinary<"add", 0x0e208400, Vectors>;
defm SUB : VectorBinary<"sub", 0x2e208400, Vectors>;
defm QADD : BothSigns<"qadd", 0x0e200c00, Vectors, op = "AddSat">;
defm QSUB : BothSigns<"qsub", 0x0e202c00, Vectors, op = "SubSat">;
defm SHL : BothSigns<"shl", 0x0e204400, Vectors, SimdShift>;
defm MAX : BothSigns<"max", 0x0e206400, NarrowVectors, op = "Max">;
defm MIN : BothSigns<"min", 0x0e206c00, NarrowVectors, op = "Min">;
defm ABD : BothSigns<"abd", 0x0e207400, NarrowVectors>;
defm HADD : BothSigns<"hadd", 0x0e200400, NarrowVectors>;
defm RHADD : BothSigns<"rhadd", 0x0e201400, NarrowVectors>;
defm ADDP : VectorBinary<"addp", 0x0e20bc00, Vectors>;
defm MAXP : BothSigns<"maxp", 0x0e20a400, NarrowVectors>;
defm MINP : BothSigns<"minp", 0x0e20ac00, NarrowVectors>;
let selects = ["Abs"] in
defm ABS : VectorUnary<"abs", 0x0e20b800, Vectors>;
defm NEG : VectorUnary<"neg", 0x2e20b800, Vectors>;
let selects = ["Ctlz"] in
defm CLZ : VectorUnary<"clz", 0x2e204800, NarrowVectors>;
defm CNT : VectorUnary<"cnt", 0x0e205800, ByteVectors>;
defm RBIT : VectorUnary<"rbit", 0x2e605800, ByteVectors>;

defm AND : VectorBinary<"and", 0x0e201c00, ByteVectors>;
defm BIC : VectorBinary<"bic", 0x0e601c00, ByteVectors>;
defm ORR : VectorBinary<"orr", 0x0ea01c00, ByteVectors>;
defm ORN : VectorBinary<"orn", 0x0ee01c00, ByteVectors>;
defm EOR : VectorBinary<"eor", 0x2e201c00, ByteVectors>;
defm MVN : VectorUnary<"mvn", 0x2e205800, ByteVectors>;
// These also read their first register, so they appear only after allocation.
defm BSL : VectorBinary<"bsl", 0x2e601c00, [A16B]>;
defm BIT : VectorBinary<"bit", 0x2ea01c00, [A16B]>;
defm BIF : VectorBinary<"bif", 0x2ee01c00, [A16B]>;
def MOV_16B : Instruction<"mov $0, $1", 0x4ea01c00, [Rd<V16B>, Rn<Twice>], Simd>;

defm CMEQ : VectorBinary<"cmeq", 0x2e208c00, Vectors>;
defm CMGE : VectorBinary<"cmge", 0x0e203c00, Vectors>;
defm CMGT : VectorBinary<"cmgt", 0x0e203400, Vectors>;
defm CMHI : VectorBinary<"cmhi", 0x2e203400, Vectors>;
defm CMHS : VectorBinary<"cmhs", 0x2e203c00, Vectors>;
defm CMTST : VectorBinary<"cmtst", 0x0e208c00, Vectors>;
defm CMEQ_ZERO : VectorUnary<"cmeq", 0x0e209800, Vectors, ", #0">;
defm CMGE_ZERO : VectorUnary<"cmge", 0x2e208800, Vectors, ", #0">;
defm CMGT_ZERO : VectorUnary<"cmgt", 0x0e208800, Vectors, ", #0">;
defm CMLE_ZERO : VectorUnary<"cmle", 0x2e209800, Vectors, ", #0">;
defm CMLT_ZERO : VectorUnary<"cmlt", 0x0e20a800, Vectors, ", #0">;

// Multiplications: by a vector or by element; alone or into an accumulator, which is read late.

multiclass Product<string mnemonic, int bits_, int byElement, bit accumulates, bit widens> {
  foreach a = NarrowVectors in {
    defvar register = !if(widens, a.wide, a.register);
    defvar first = !if(accumulates, Updated<register, 3>.operands, [Rd<register>]) # [Rn<a.register>];
    defvar syntax_ = mnemonic # !if(widens, a.half, "") #
                     !if(accumulates, " $0, $2, $3", " $0, $1, $2");
    defvar timing_ = !if(widens, WideningMultiply, Timing<!add(4, a.q), VectorPipe0, !add(1, a.q)>);
    def _#a.name : Row<NAME, a, syntax_, !or(bits_, a.mark), first # [Rm<a.register>], timing_>;
    if a.size then
    def _LANE_#a.name : Row<NAME # "_LANE", a, syntax_ # !if(accumulates, "[$4]", "[$3]"),
                            !or(byElement, a.mark), first # Factor<a>.operands, timing_>;
  }
}

defm MUL : Product<"mul", 0x0e209c00, 0x0f008000, false, false>;
defm MLA : Product<"mla", 0x0e209400, 0x2f000000, true, false>;
defm MLS : Product<"mls", 0x2e209400, 0x2f004000, true, false>;

// Instructions that widen or narrow are numbered by their narrow side. A whole register there
// means its high half.

defm SMULL : Product<"smull", 0x0e20c000, 0x0f00a000, false, true>;
defm UMULL : Product<"umull", 0x2e20c000, 0x2f00a000, false, true>;
defm SMLAL : Product<"smlal", 0x0e208000, 0x0f002000, true, true>;
defm UMLAL : Product<"umlal", 0x2e208000, 0x2f002000, true, true>;
defm SMLSL : Product<"smlsl", 0x0e20a000, 0x0f006000, true, true>;
defm UMLSL : Product<"umlsl", 0x2e20a000, 0x2f006000, true, true>;

// The bit that tells a shift by an immediate its lanes' width, and the amounts that it takes.
class Shifted<Arrangement a> {
  int mark = !or(a.qMark, !shl(0x80000, a.size));
  Operand left = Use<!cast<OperandKind>("U" # !add(3, a.size)), 16>;
  Operand right = Use<Sized<"Right", a>.kind, 16>;
}

multiclass Widening<string sign, int unsigned> {
  foreach a = NarrowVectors in {
    foreach i = !range(5) in {
      defvar name = ["ADDL", "SUBL", "ABDL", "ADDW", "SUBW"][i];
      def name#_#a.name
          : Row<NAME # name, a, sign # !tolower(name) # a.half # " $0, $1, $2",
                !or(0x0e200000, !shl(Pick<[0, 2, 7, 1, 3], i>.number, 12), unsigned, a.mark),
                [Rd<a.wide>, Rn<!if(!ge(i, 3), a.wide, a.register)>, Rm<a.register>], Simd>;
    }
    def SHLL_#a.name : Row<NAME # "SHLL", a, sign # "shll" # a.half # " $0, $1, #$2",
                           !or(0x0f00a400, unsigned, Shifted<a>.mark),
                           [Rd<a.wide>, Rn<a.register>, Shifted<a>.left], SimdShift>;
  }
  // Adds neighbouring lanes of a whole register.
  foreach a = [A16B, A8H, A4S] in
  def ADDLP_#a.name : Row<NAME # "ADDLP", a, sign # "addlp $0, $1", !or(0x0e202800, unsigned, a.mark),
                          [Rd<a.wide>, Rn<a.register>], Simd>;
}

defm S : Widening<"s", 0>;
defm U : Widening<"u", AsUnsigned>;

// `NAME` narrows, and `NAME_SHIFTED` shifts right first.
multiclass Narrowing<string mnemonic, int bits_, string shifting, int shiftingBits, Timing timing_> {
  foreach a = NarrowVectors in {
    defvar operands = !if(a.q, Updated<a.register>.operands, [Rd<a.register>]) # [Rn<a.wide>];
    defvar syntax_ = !if(a.q, "2 $0, $2", " $0, $1");
    if !not(!empty(mnemonic)) then
    def _#a.name : Row<NAME, a, mnemonic # syntax_, !or(bits_, a.mark), operands, timing_>;
    def _SHIFTED_#a.name : Row<NAME # "_SHIFTED", a, shifting # syntax_ # !if(a.q, ", $3", ", $2"),
                               !or(shiftingBits, Shifted<a>.mark), operands # [Shifted<a>.right],
                               timing_>;
  }
}

defm XTN : Narrowing<"xtn", 0x0e212800, "shrn", 0x0f008400, Simd>;
defm SQXTN : Narrowing<"sqxtn", 0x0e214800, "sqshrn", 0x0f009400, SlowSimd>;
defm UQXTN : Narrowing<"uqxtn", 0x2e214800, "uqshrn", 0x2f009400, SlowSimd>;
defm SQXTUN : Narrowing<"sqxtun", 0x2e212800, "sqshrun", 0x2f008400, SlowSimd>;
defm ROUNDING_XTN : Narrowing<"", 0, "rshrn", 0x0f008c00, SlowSimd>;

// The high half of each lane of a sum.
foreach a = NarrowVectors in
def ADDHN_#a.name : Row<"ADDHN", a, !if(a.q, "addhn2 $0, $2, $3", "addhn $0, $1, $2"), !or(0x0e204000, a.mark),
                        !if(a.q, Updated<a.register>.operands, [Rd<a.register>]) # [Rn<a.wide>, Rm<a.wide>], Simd>;

// Converts numbers with a fraction of so many bits.
def SCVTF_FIXED : Instruction<"scvtf $0, $1, $2", !or(0x0f00e400, Shifted<A4S>.mark),
                              [Rd<A4S.register>, Rn<A4S.register>, Shifted<A4S>.right], Rounding<A4S.lanePairs>>;

// Shifts by an immediate.

foreach a = Vectors in {
  defvar shifted = Shifted<a>;
  defvar plain = [Rd<a.register>, Rn<a.register>];
  defvar adding = Updated<a.register, 3>.operands # [Rn<a.register>, shifted.right];
  def LSL_IMM_#a.name : Row<"LSL_IMM", a, "shl $0, $1, #$2", !or(0x0f005400, shifted.mark),
                            plain # [shifted.left], SimdShift>;
  def ASR_IMM_#a.name : Row<"ASR_IMM", a, "sshr $0, $1, $2", !or(0x0f000400, shifted.mark),
                            plain # [shifted.right], SimdShift>;
  def LSR_IMM_#a.name : Row<"LSR_IMM", a, "ushr $0, $1, $2", !or(0x2f000400, shifted.mark),
                            plain # [shifted.right], SimdShift>;
  def SSRA_#a.name : Row<"SSRA", a, "ssra $0, $2, $3", !or(0x0f001400, shifted.mark), adding, SlowSimd>;
  def USRA_#a.name : Row<"USRA", a, "usra $0, $2, $3", !or(0x2f001400, shifted.mark), adding, SlowSimd>;
}

// Constants.

let properties = ["REMATERIALIZABLE"] in {
  foreach a = ByteVectors in
  def MOVI_#a.name : Row<"MOVI", a, "movi $0, $1", !or(0x0f00e400, a.qMark),
                         [Rd<a.register>, Use<VectorByte>], Simd>;
  def MOVI_MASK_D : Row<"MOVI_MASK", Double, "movi $0, $1", 0x2f00e400, [Rd<D>, Use<VectorMask>], Simd>;
  def MOVI_MASK_2D : Row<"MOVI_MASK", A2D, "movi $0, $1", 0x6f00e400, [Rd<V2D>, Use<VectorMask>], Simd>;
  foreach inverts = [0, 1] in {
    defvar name = !if(inverts, "MVNI", "MOVI");
    defvar start = !tolower(name) # " $0, $1";
    foreach a = [A4H, A8H, A2S, A4S] in {
      defvar bits_ = !or(0x0f000400, a.qMark, !shl(inverts, 29));
      defvar operands = [Rd<a.register>, Use<VectorByte>];
      def name#_#a.name : Row<name, a, start # "$2", !or(bits_, !if(!eq(a.size, 1), 0x8000, 0)),
                              operands # [Use<Sized<"ByteShift", a>.kind, 13>], Simd>;
      // These shift ones in.
      if !eq(a.size, 2) then
      foreach ones = [8, 16] in
      def name#_ONES#ones#_#a.name : Row<name # "_ONES" # ones, a, start # ", msl #" # ones,
                                         !or(bits_, !if(!eq(ones, 8), 0xc000, 0xd000)), operands, Simd>;
    }
  }
}

// Puts each lane in the upper half of one twice as wide.
foreach a = NarrowVectors in
def RAISE_#a.name : Row<"RAISE", a, "shll" # a.half # " $0, $1, #" # a.laneBits,
                        !or(0x2e213800, a.mark), [Rd<a.wide>, Rn<a.register>], SimdShift>;
