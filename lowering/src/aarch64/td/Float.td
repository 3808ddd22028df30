// Float arithmetic, on scalars and vectors.

// How a vector's type is encoded, in instructions of three registers and of two.
class Precision<Shape s> {
  int q = !shl(s.q, 30);
  int three = !or(q, Pick<[0, 0x60c000, 0, 0x400000], s.size>.number);
  int two = !or(q, Pick<[0, 0x580000, 0, 0x400000], s.size>.number);
  int byElement = !or(q, Pick<[0, 0, 0x800000, 0xc00000], s.size>.number);
}

// Turns a vector instruction into its scalar twin.
defvar AsScalar = 0x50000000;

// Timings that depend on the type are indexed by the log2 of a lane's bytes.
class Always<Timing timing> { list<Timing> bySize = !listsplat(timing, 4); }
defvar FloatDivide = [Free, Timing<7, VectorPipe0, 4>, Timing<10, VectorPipe0, 7>,
                      Timing<15, VectorPipe0, 7>];

// The rounding unit takes two lanes at a time.
class Rounding<int passes> : Timing<!add(2, passes), VectorPipe0, passes>;

multiclass VectorFloatBinary<string mnemonic, int bits_, list<Timing> timings = Always<Simd>.bySize> {
  foreach a = FloatVectors in
  def _#a.name : FloatRow<NAME, a, mnemonic # " $0, $1, $2", !xor(bits_, Precision<a>.three),
                          [Rd<a.register>, Rn<a.register>, Rm<a.register>], timings[a.size]>;
}

multiclass ScalarFloatBinary<string mnemonic, int opcode, list<Timing> timings> {
  foreach s = FloatScalars in
  def _#s.name : FloatRow<NAME, s, mnemonic # " $0, $1, $2", !or(0x1e200800, s.mark, !shl(opcode, 12)),
                          [Rd<s.register>, Rn<s.register>, Rm<s.register>], timings[s.size]>;
}

multiclass FloatBinary<string mnemonic, int opcode, int vectorBits,
                       list<Timing> timings = Always<Simd>.bySize>
    : ScalarFloatBinary<mnemonic, opcode, timings>, VectorFloatBinary<mnemonic, vectorBits, timings>;

let selects = ["FMul"] in
defm FMUL : FloatBinary<"fmul", 0, 0x2e20dc00, Always<FloatMultiply>.bySize>;
let selects = ["FDiv"] in
defm FDIV : FloatBinary<"fdiv", 1, 0x2e20fc00, FloatDivide>;
let selects = ["FAdd"] in
defm FADD : FloatBinary<"fadd", 2, 0x0e20d400>;
let selects = ["FSub"] in
defm FSUB : FloatBinary<"fsub", 3, 0x0ea0d400>;
let selects = ["Maximum"] in
defm FMAX : FloatBinary<"fmax", 4, 0x0e20f400>;
let selects = ["Minimum"] in
defm FMIN : FloatBinary<"fmin", 5, 0x0ea0f400>;
defm FMAXNM : FloatBinary<"fmaxnm", 6, 0x0e20c400>;
defm FMINNM : FloatBinary<"fminnm", 7, 0x0ea0c400>;
defm FNMUL : ScalarFloatBinary<"fnmul", 8, Always<FloatMultiply>.bySize>;
defm FADDP : VectorFloatBinary<"faddp", 0x2e20d400>;
defm FABD : VectorFloatBinary<"fabd", 0x2ea0d400>;
foreach s = FloatScalars in
def FABD_#s.name : FloatRow<"FABD", s, "fabd $0, $1, $2",
                            !xor(!or(0x2ea0d400, AsScalar), Precision<s>.three),
                            [Rd<s.register>, Rn<s.register>, Rm<s.register>], Simd>;

class FloatUnary<string family_, Shape s, string mnemonic, int opcode, int vectorBits, Timing timing_>
    : FloatRow<family_, s, mnemonic # " $0, $1",
               !if(s.isVector, !or(vectorBits, Precision<s>.two),
                   !or(0x1e204000, s.mark, !shl(opcode, 15))),
               [Rd<s.register>, Rn<s.register>], timing_>;

foreach s = FloatShapes in {
  let selects = ["FAbs"] in
  def FABS_#s.name : FloatUnary<"FABS", s, "fabs", 1, 0x0ea0f800, Simd>;
  let selects = ["FNeg"] in
  def FNEG_#s.name : FloatUnary<"FNEG", s, "fneg", 2, 0x2ea0f800, Simd>;
  let selects = ["Sqrt"] in
  def FSQRT_#s.name : FloatUnary<"FSQRT", s, "fsqrt", 3, 0x2ea1f800, FloatDivide[s.size]>;
  let selects = ["RoundEven"] in
  def FRINTN_#s.name : FloatUnary<"FRINTN", s, "frintn", 8, 0x0e218800, Rounding<s.lanePairs>>;
  let selects = ["Ceil"] in
  def FRINTP_#s.name : FloatUnary<"FRINTP", s, "frintp", 9, 0x0ea18800, Rounding<s.lanePairs>>;
  let selects = ["Floor"] in
  def FRINTM_#s.name : FloatUnary<"FRINTM", s, "frintm", 10, 0x0e219800, Rounding<s.lanePairs>>;
  let selects = ["RoundToZero"] in
  def FRINTZ_#s.name : FloatUnary<"FRINTZ", s, "frintz", 11, 0x0ea19800, Rounding<s.lanePairs>>;
  let selects = ["RoundAway"] in
  def FRINTA_#s.name : FloatUnary<"FRINTA", s, "frinta", 12, 0x2e218800, Rounding<s.lanePairs>>;
}

// Fused multiplications. Each reads its addend two cycles late.

multiclass Fused<string mnemonic, int bits_> {
  foreach s = FloatScalars in
  def _#s.name : FloatRow<NAME, s, mnemonic # " $0, $1, $2, $3", !or(bits_, s.mark),
                          [HintedDef<s.register, 0, 3>, Rn<s.register>, Rm<s.register>,
                           Use<s.register, 10, 2>], FusedMultiply>;
}

defm FMADD : Fused<"fmadd", 0x1f000000>;
defm FMSUB : Fused<"fmsub", 0x1f008000>;
defm FNMADD : Fused<"fnmadd", 0x1f200000>;
defm FNMSUB : Fused<"fnmsub", 0x1f208000>;

// The last two operands of a multiplication by element.
class Factor<Shape s> {
  list<Operand> operands = [Rm<!if(!eq(s.size, 1), LowLaneH, s.lane)>,
                            Use<!cast<OperandKind>("Factor" # s.scalar)>];
}

class ByElement<Shape s> {
  int mark = !or(Precision<s>.byElement, !if(s.isVector, 0, AsScalar));
}

multiclass FusedInPlace<string mnemonic, int bits_, int byElement> {
  foreach a = FloatVectors in
  def _#a.name : FloatRow<NAME, a, mnemonic # " $0, $2, $3", !xor(bits_, Precision<a>.three),
                          Updated<a.register, 2>.operands # [Rn<a.register>, Rm<a.register>],
                          FusedMultiply>;
  foreach s = FloatShapes in
  def _LANE_#s.name : FloatRow<NAME # "_LANE", s, mnemonic # " $0, $2, $3[$4]",
                               !or(byElement, ByElement<s>.mark),
                               Updated<s.register, 2>.operands # [Rn<s.register>] # Factor<s>.operands,
                               FusedMultiply>;
}

defm FMLA : FusedInPlace<"fmla", 0x0e20cc00, 0x0f001000>;
defm FMLS : FusedInPlace<"fmls", 0x0ea0cc00, 0x0f005000>;
foreach s = FloatShapes in
def FMUL_LANE_#s.name : FloatRow<"FMUL_LANE", s, "fmul $0, $1, $2[$3]", !or(0x0f009000, ByElement<s>.mark),
                                 [Rd<s.register>, Rn<s.register>] # Factor<s>.operands, FloatMultiply>;

// Comparisons.

foreach s = FloatScalars in {
  defvar sources = [Rn<s.register>, Rm<s.register>];
  let statusWrites = Flags in {
    def FCMP_#s.name : FloatRow<"FCMP", s, "fcmp $0, $1", !or(0x1e202000, s.mark), sources, FloatCompare>;
    def FCMP_ZERO_#s.name : FloatRow<"FCMP_ZERO", s, "fcmp $0, #0.0", !or(0x1e202008, s.mark),
                                     [Rn<s.register>], FloatCompare>;
    let statusReads = Flags in
    def FCCMP_#s.name : FloatRow<"FCCMP", s, "fccmp $0, $1, #$2, $3", !or(0x1e200400, s.mark),
                                 sources # [Use<U4, 0>, Use<Condition, 12>], FloatCompare>;
  }
  let statusReads = Flags in
  def FCSEL_#s.name : FloatRow<"FCSEL", s, "fcsel $0, $1, $2, $3", !or(0x1e200c00, s.mark),
                               [Rd<s.register>] # sources # [Use<Condition, 12>], Simd>;
}

multiclass FloatAgainstZero<string mnemonic, int bits_> {
  foreach a = FloatVectors in
  def _#a.name : FloatRow<NAME, a, mnemonic # " $0, $1, #0.0", !or(bits_, Precision<a>.two),
                          [Rd<a.register>, Rn<a.register>], Simd>;
}

defm FCMEQ : VectorFloatBinary<"fcmeq", 0x0e20e400>;
defm FCMGE : VectorFloatBinary<"fcmge", 0x2e20e400>;
defm FCMGT : VectorFloatBinary<"fcmgt", 0x2ea0e400>;
defm FCMEQ_ZERO : FloatAgainstZero<"fcmeq", 0x0ea0d800>;
defm FCMGE_ZERO : FloatAgainstZero<"fcmge", 0x2ea0c800>;
defm FCMGT_ZERO : FloatAgainstZero<"fcmgt", 0x0ea0c800>;
defm FCMLE_ZERO : FloatAgainstZero<"fcmle", 0x2ea0d800>;
defm FCMLT_ZERO : FloatAgainstZero<"fcmlt", 0x0ea0e800>;

// Conversions. A family with a general register names its width, and is numbered by the float.

multiclass ConvertInPlace<string mnemonic, int bits_> {
  foreach a = FloatVectors in
  def _#a.name : FloatRow<NAME, a, mnemonic # " $0, $1", !or(bits_, Precision<a>.two),
                          [Rd<a.register>, Rn<a.register>], Rounding<a.lanePairs>>;
  foreach s = FloatScalars in
  def _#s.name : FloatRow<NAME, s, mnemonic # " $0, $1", !or(bits_, AsScalar, Precision<s>.two),
                          [Rd<s.register>, Rn<s.register>], Rounding<s.lanePairs>>;
}

multiclass ToInteger<string mnemonic, int opcode, int vectorBits>
    : ConvertInPlace<mnemonic, vectorBits> {
  foreach w = Widths in
  foreach s = FloatScalars in
  def _TO_#w.name#_#s.name : FloatRow<NAME # "_TO_" # w.name, s, mnemonic # " $0, $1",
                                      !or(0x1e200000, w.mark, s.mark, !shl(opcode, 16)),
                                      [Rd<w.register>, Rn<s.register>], Timing<4, VectorPipe0>>;
}

multiclass FromInteger<string mnemonic, int opcode, int vectorBits>
    : ConvertInPlace<mnemonic, vectorBits> {
  foreach w = Widths in
  foreach s = FloatScalars in
  def _FROM_#w.name#_#s.name : FloatRow<NAME # "_FROM_" # w.name, s, mnemonic # " $0, $1",
                                        !or(0x1e200000, w.mark, s.mark, !shl(opcode, 16)),
                                        [Rd<s.register>, Rn<w.register>], Timing<6, MultiplyPipe>>;
}

defm FCVTNS : ToInteger<"fcvtns", 0x00, 0x0e21a800>;
defm FCVTNU : ToInteger<"fcvtnu", 0x01, 0x2e21a800>;
defm FCVTAS : ToInteger<"fcvtas", 0x04, 0x0e21c800>;
defm FCVTAU : ToInteger<"fcvtau", 0x05, 0x2e21c800>;
defm FCVTPS : ToInteger<"fcvtps", 0x08, 0x0ea1a800>;
defm FCVTPU : ToInteger<"fcvtpu", 0x09, 0x2ea1a800>;
defm FCVTMS : ToInteger<"fcvtms", 0x10, 0x0e21b800>;
defm FCVTMU : ToInteger<"fcvtmu", 0x11, 0x2e21b800>;
defm FCVTZS : ToInteger<"fcvtzs", 0x18, 0x0ea1b800>;
defm FCVTZU : ToInteger<"fcvtzu", 0x19, 0x2ea1b800>;
defm SCVTF : FromInteger<"scvtf", 0x02, 0x0e21d800>;
defm UCVTF : FromInteger<"ucvtf", 0x03, 0x2e21d800>;

foreach to = FloatScalars in
foreach from = FloatScalars in
if !ne(to, from) then
def FCVT_TO_#to.name#_#from.name
    : Row<"FCVT_TO_" # to.name, from, "fcvt $0, $1", !or(0x1e224000, from.mark, !srl(to.mark, 7)),
          [Rd<to.register>, Rn<from.register>], Timing<3, VectorPipes>>;

// Numbered by the narrow side, whose whole register means its high half.
foreach a = [A4H, A8H, A2S, A4S] in {
  defvar mark = !or(a.qMark, !shl(!sub(a.size, 1), 22));
  def FCVTL_#a.name : Row<"FCVTL", a, "fcvtl" # a.half # " $0, $1", !or(0x0e217800, mark),
                          [Rd<a.wide>, Rn<a.register>], Rounding<!sub(3, a.size)>>;
  def FCVTN_#a.name : Row<"FCVTN", a, "fcvtn" # !if(a.q, "2 $0, $2", " $0, $1"),
                          !or(0x0e216800, mark),
                          !if(a.q, Updated<a.register>.operands, [Rd<a.register>]) # [Rn<a.wide>],
                          Rounding<!sub(3, a.size)>>;
}

// Moves of bits.

foreach s = FloatScalars in {
  defvar bits_ = !or(0x1e260000, s.mark, !if(!eq(s.size, 3), 0x80000000, 0));
  def FMOV_TO_GENERAL_#s.name : FloatRow<"FMOV_TO_GENERAL", s, "fmov $0, $1", bits_,
                                         [Rd<s.general>, Rn<s.register>], ToGeneral>;
  def FMOV_FROM_GENERAL_#s.name : FloatRow<"FMOV_FROM_GENERAL", s, "fmov $0, $1", !or(bits_, 0x10000),
                                           [Rd<s.register>, Rn<s.general>], FromGeneral>;
}

let properties = ["REMATERIALIZABLE"] in {
  foreach s = FloatScalars in
  def FMOV_IMM_#s.name : FloatRow<"FMOV_IMM", s, "fmov $0, $1", !or(0x1e201000, s.mark),
                                  [Rd<s.register>, Use<Float, 13>], Simd>;
  foreach a = FloatVectors in
  def FMOV_IMM_#a.name : FloatRow<"FMOV_IMM", a, "fmov $0, $1",
                                  !or(0x0f00f400, a.qMark, Pick<[0, 0x800, 0, 0x20000000], a.size>.number),
                                  [Rd<a.register>, Use<VectorFloat>], Simd>;
}
