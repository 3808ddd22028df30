// Float arithmetic. A register holds a scalar single as a double, in its left half.

// The members of a float family: a single, a double, and a vector of each.
defvar FloatNames = ["S", "D", "4S", "2D"];
defvar FloatKinds = [Scalar, Scalar, Vsr, Vsr];

class FloatRow<string family_, int shape, string syntax_, int bits_, list<Operand> operands_,
               int latency_>
    : Instruction<syntax_, bits_, operands_,
                  Timing<latency_, !cond(!gt(latency_, 7) : DividePipes, !lt(shape, 2) : Slices,
                                         true : SlicePairs), !if(!gt(latency_, 7), 6, 1)>> {
  let family = family_;
  let member = shape;
  let laneBits = !if(!and(shape, 1), 64, 32);
  let lanes = !if(!lt(shape, 2), 1, !div(128, laneBits));
}

multiclass FloatUnary<list<string> mnemonics, list<int> bits_, int latency_> {
  foreach i = !range(4) in {
    defvar suffix = FloatNames[i];
    def _#suffix : FloatRow<NAME, i, mnemonics[i] # " $0, $1", bits_[i],
                            [T<FloatKinds[i]>, B<FloatKinds[i]>], latency_>;
  }
}

multiclass FloatBinary<list<string> mnemonics, list<int> bits_, int latency_> {
  foreach i = !range(4) in {
    defvar suffix = FloatNames[i];
    def _#suffix : FloatRow<NAME, i, mnemonics[i] # " $0, $1, $2", bits_[i],
                            [T<FloatKinds[i]>, A<FloatKinds[i]>, B<FloatKinds[i]>], latency_>;
  }
}

let selects = ["FAdd"] in
defm FADD : FloatBinary<["xsaddsp", "xsadddp", "xvaddsp", "xvadddp"],
                        [0xf0000000, 0xf0000100, 0xf0000200, 0xf0000300], 7>;
let selects = ["FSub"] in
defm FSUB : FloatBinary<["xssubsp", "xssubdp", "xvsubsp", "xvsubdp"],
                        [0xf0000040, 0xf0000140, 0xf0000240, 0xf0000340], 7>;
let selects = ["FMul"] in
defm FMUL : FloatBinary<["xsmulsp", "xsmuldp", "xvmulsp", "xvmuldp"],
                        [0xf0000080, 0xf0000180, 0xf0000280, 0xf0000380], 7>;
let selects = ["FDiv"] in
defm FDIV : FloatBinary<["xsdivsp", "xsdivdp", "xvdivsp", "xvdivdp"],
                        [0xf00000c0, 0xf00001c0, 0xf00002c0, 0xf00003c0], 24>;
let selects = ["Sqrt"] in
defm FSQRT : FloatUnary<["xssqrtsp", "xssqrtdp", "xvsqrtsp", "xvsqrtdp"],
                        [0xf000002c, 0xf000012c, 0xf000022c, 0xf000032c], 27>;

// These ignore a quiet NaN. Each user of a value quiets it, by the maximum with itself.
defm FMIN : FloatBinary<["xsmindp", "xsmindp", "xvminsp", "xvmindp"],
                        [0xf0000540, 0xf0000540, 0xf0000640, 0xf0000740], 3>;
let properties = ["REPEATED"] in
defm FMAX : FloatBinary<["xsmaxdp", "xsmaxdp", "xvmaxsp", "xvmaxdp"],
                        [0xf0000500, 0xf0000500, 0xf0000600, 0xf0000700], 3>;

// The sign is the first source's.
defm FCPSGN : FloatBinary<["xscpsgndp", "xscpsgndp", "xvcpsgnsp", "xvcpsgndp"],
                          [0xf0000580, 0xf0000580, 0xf0000680, 0xf0000780], 2>;
let selects = ["FNeg"] in
defm FNEG : FloatUnary<["xsnegdp", "xsnegdp", "xvnegsp", "xvnegdp"],
                       [0xf00005e4, 0xf00005e4, 0xf00006e4, 0xf00007e4], 2>;
let selects = ["FAbs"] in
defm FABS : FloatUnary<["xsabsdp", "xsabsdp", "xvabssp", "xvabsdp"],
                       [0xf0000564, 0xf0000564, 0xf0000664, 0xf0000764], 2>;
defm FNABS : FloatUnary<["xsnabsdp", "xsnabsdp", "xvnabssp", "xvnabsdp"],
                        [0xf00005a4, 0xf00005a4, 0xf00006a4, 0xf00007a4], 2>;

let selects = ["Floor"] in
defm FLOOR : FloatUnary<["xsrdpim", "xsrdpim", "xvrspim", "xvrdpim"],
                        [0xf00001e4, 0xf00001e4, 0xf00002e4, 0xf00003e4], 7>;
let selects = ["Ceil"] in
defm CEIL : FloatUnary<["xsrdpip", "xsrdpip", "xvrspip", "xvrdpip"],
                       [0xf00001a4, 0xf00001a4, 0xf00002a4, 0xf00003a4], 7>;
let selects = ["RoundToZero"] in
defm ROUND_TO_ZERO : FloatUnary<["xsrdpiz", "xsrdpiz", "xvrspiz", "xvrdpiz"],
                                [0xf0000164, 0xf0000164, 0xf0000264, 0xf0000364], 7>;
let selects = ["RoundAway"] in
defm ROUND_AWAY : FloatUnary<["xsrdpi", "xsrdpi", "xvrspi", "xvrdpi"],
                             [0xf0000124, 0xf0000124, 0xf0000224, 0xf0000324], 7>;
let selects = ["RoundEven"] in
defm ROUND_EVEN : FloatUnary<["xsrdpic", "xsrdpic", "xvrspic", "xvrdpic"],
                             [0xf00001ac, 0xf00001ac, 0xf00002ac, 0xf00003ac], 7>;

// Masks.
defm FCMPEQ : FloatBinary<["xscmpeqdp", "xscmpeqdp", "xvcmpeqsp", "xvcmpeqdp"],
                          [0xf0000018, 0xf0000018, 0xf0000218, 0xf0000318], 3>;
defm FCMPGT : FloatBinary<["xscmpgtdp", "xscmpgtdp", "xvcmpgtsp", "xvcmpgtdp"],
                          [0xf0000058, 0xf0000058, 0xf0000258, 0xf0000358], 3>;
defm FCMPGE : FloatBinary<["xscmpgedp", "xscmpgedp", "xvcmpgesp", "xvcmpgedp"],
                          [0xf0000098, 0xf0000098, 0xf0000298, 0xf0000398], 3>;
defm FCMPU : Compare<"xscmpudp", 0xf0000118, [A<Scalar>, B<Scalar>], SlowAlu>;

// The `A` forms add to their target, and the `M` forms multiply it by their first source.
defm FMADD_A : FloatBinary<["xsmaddasp", "xsmaddadp", "xvmaddasp", "xvmaddadp"],
                           [0xf0000008, 0xf0000108, 0xf0000208, 0xf0000308], 7>;
defm FMADD_M : FloatBinary<["xsmaddmsp", "xsmaddmdp", "xvmaddmsp", "xvmaddmdp"],
                           [0xf0000048, 0xf0000148, 0xf0000248, 0xf0000348], 7>;
defm FMSUB_A : FloatBinary<["xsmsubasp", "xsmsubadp", "xvmsubasp", "xvmsubadp"],
                           [0xf0000088, 0xf0000188, 0xf0000288, 0xf0000388], 7>;
defm FMSUB_M : FloatBinary<["xsmsubmsp", "xsmsubmdp", "xvmsubmsp", "xvmsubmdp"],
                           [0xf00000c8, 0xf00001c8, 0xf00002c8, 0xf00003c8], 7>;
defm FNMADD_A : FloatBinary<["xsnmaddasp", "xsnmaddadp", "xvnmaddasp", "xvnmaddadp"],
                            [0xf0000408, 0xf0000508, 0xf0000608, 0xf0000708], 7>;
defm FNMADD_M : FloatBinary<["xsnmaddmsp", "xsnmaddmdp", "xvnmaddmsp", "xvnmaddmdp"],
                            [0xf0000448, 0xf0000548, 0xf0000648, 0xf0000748], 7>;
defm FNMSUB_A : FloatBinary<["xsnmsubasp", "xsnmsubadp", "xvnmsubasp", "xvnmsubadp"],
                            [0xf0000488, 0xf0000588, 0xf0000688, 0xf0000788], 7>;
defm FNMSUB_M : FloatBinary<["xsnmsubmsp", "xsnmsubmdp", "xvnmsubmsp", "xvnmsubmdp"],
                            [0xf00004c8, 0xf00005c8, 0xf00006c8, 0xf00007c8], 7>;

// The classic forms overwrite nothing, but reach only the low registers.
multiclass Classic<string mnemonic, int single, int double> {
  defvar operands_ = [T<Fpr>, A<Fpr>, C<Fpr>, B<Fpr>];
  def _S : FloatRow<NAME, 0, mnemonic # "s $0, $1, $2, $3", single, operands_, 7>;
  def _D : FloatRow<NAME, 1, mnemonic # " $0, $1, $2, $3", double, operands_, 7>;
}

defm FMADD : Classic<"fmadd", 0xec00003a, 0xfc00003a>;
defm FMSUB : Classic<"fmsub", 0xec000038, 0xfc000038>;
defm FNMADD : Classic<"fnmadd", 0xec00003e, 0xfc00003e>;
defm FNMSUB : Classic<"fnmsub", 0xec00003c, 0xfc00003c>;

class ScalarBinary<string mnemonic, int bits_>
    : Row<mnemonic, bits_, [T<Scalar>, A<Scalar>, B<Scalar>], SlowAlu>;
class ScalarUnary<string mnemonic, int bits_, Timing timing_>
    : Row<mnemonic, bits_, [T<Scalar>, B<Scalar>], timing_>;
class VectorUnary<string mnemonic, int bits_, Timing timing_>
    : Row<mnemonic, bits_, [T<Vsr>, B<Vsr>], timing_>;

// `a > b ? a : b` and its like; then the extremes that keep a NaN.
def XSMAXCDP : ScalarBinary<"xsmaxcdp", 0xf0000400>;
def XSMINCDP : ScalarBinary<"xsmincdp", 0xf0000440>;
def XSMAXJDP : ScalarBinary<"xsmaxjdp", 0xf0000480>;
def XSMINJDP : ScalarBinary<"xsminjdp", 0xf00004c0>;

// Between formats. The two that end in `n` keep every bit of a single in the leftmost word.
def XSCVSPDPN : ScalarUnary<"xscvspdpn", 0xf000052c, SlowAlu>;
def XSCVDPSPN : ScalarUnary<"xscvdpspn", 0xf000042c, FloatMath>;
def XSRSP : ScalarUnary<"xsrsp", 0xf0000464, FloatMath>;
def XSCVHPDP : ScalarUnary<"xscvhpdp", 0xf010056c, FloatMath>;
def XSCVDPHP : ScalarUnary<"xscvdphp", 0xf011056c, FloatMath>;
def XVCVSPDP : VectorUnary<"xvcvspdp", 0xf0000724, SimdMath>;
def XVCVDPSP : VectorUnary<"xvcvdpsp", 0xf0000624, SimdMath>;
def XVCVHPSP : VectorUnary<"xvcvhpsp", 0xf018076c, SimdMath>;
def XVCVSPHP : VectorUnary<"xvcvsphp", 0xf019076c, SimdMath>;

// From doublewords, or from lanes of the float's width.
defm FROM_SIGNED : FloatUnary<["xscvsxdsp", "xscvsxddp", "xvcvsxwsp", "xvcvsxddp"],
                              [0xf00004e0, 0xf00005e0, 0xf00002e0, 0xf00007e0], 7>;
defm FROM_UNSIGNED : FloatUnary<["xscvuxdsp", "xscvuxddp", "xvcvuxwsp", "xvcvuxddp"],
                                [0xf00004a0, 0xf00005a0, 0xf00002a0, 0xf00007a0], 7>;
def FCFIDS : Row<"fcfids", 0xec00069c, [T<Fpr>, B<Fpr>], FloatMath>;
def FCFIDUS : Row<"fcfidus", 0xec00079c, [T<Fpr>, B<Fpr>], FloatMath>;
// To integers of the shape's width, saturating. A scalar source may be of either type.
defm TO_SIGNED : FloatUnary<["xscvdpsxws", "xscvdpsxds", "xvcvspsxws", "xvcvdpsxds"],
                            [0xf0000160, 0xf0000560, 0xf0000260, 0xf0000760], 7>;
defm TO_UNSIGNED : FloatUnary<["xscvdpuxws", "xscvdpuxds", "xvcvspuxws", "xvcvdpuxds"],
                              [0xf0000120, 0xf0000520, 0xf0000220, 0xf0000720], 7>;
