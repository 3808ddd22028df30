// Integer arithmetic on vectors. A widening or narrowing row is named for its narrow lanes.

class Vmx1<string mnemonic, int bits_, Timing timing_>
    : Row<mnemonic, bits_, [T<Vr>, B<Vr>], timing_>;
class Vmx2<string mnemonic, int bits_, Timing timing_>
    : Row<mnemonic, bits_, [T<Vr>, A<Vr>, B<Vr>], timing_>;
class Vmx3<string mnemonic, int bits_, Timing timing_>
    : Row<mnemonic, bits_, [T<Vr>, A<Vr>, B<Vr>, C<Vr>], timing_>;
class Vsx2<string mnemonic, int bits_, Timing timing_>
    : Row<mnemonic, bits_, [T<Vsr>, A<Vsr>, B<Vsr>], timing_>;

def XXLAND : Vsx2<"xxland", 0xf0000410, Simd>;
def XXLANDC : Vsx2<"xxlandc", 0xf0000450, Simd>;
def XXLNAND : Vsx2<"xxlnand", 0xf0000590, Simd>;
def XXLOR : Vsx2<"xxlor", 0xf0000490, Simd>;
def XXLORC : Vsx2<"xxlorc", 0xf0000550, Simd>;
def XXLNOR : Vsx2<"xxlnor", 0xf0000510, Simd>;
def XXLXOR : Vsx2<"xxlxor", 0xf00004d0, Simd>;
def XXLEQV : Vsx2<"xxleqv", 0xf00005d0, Simd>;
// The second source where the third has ones.
def XXSEL : Row<"xxsel", 0xf0000030, [T<Vsr>, A<Vsr>, B<Vsr>, C<Vsr>], Simd>;

def VADD_B : Vmx2<"vaddubm", 0x10000000, Simd>;
def VADD_H : Vmx2<"vadduhm", 0x10000040, Simd>;
def VADD_W : Vmx2<"vadduwm", 0x10000080, Simd>;
def VADD_D : Vmx2<"vaddudm", 0x100000c0, Simd>;
def VSUB_B : Vmx2<"vsububm", 0x10000400, Simd>;
def VSUB_H : Vmx2<"vsubuhm", 0x10000440, Simd>;
def VSUB_W : Vmx2<"vsubuwm", 0x10000480, Simd>;
def VSUB_D : Vmx2<"vsubudm", 0x100004c0, Simd>;
def VSL_B : Vmx2<"vslb", 0x10000104, Simd>;
def VSL_H : Vmx2<"vslh", 0x10000144, Simd>;
def VSL_W : Vmx2<"vslw", 0x10000184, Simd>;
def VSL_D : Vmx2<"vsld", 0x100005c4, Simd>;
def VSR_B : Vmx2<"vsrb", 0x10000204, Simd>;
def VSR_H : Vmx2<"vsrh", 0x10000244, Simd>;
def VSR_W : Vmx2<"vsrw", 0x10000284, Simd>;
def VSR_D : Vmx2<"vsrd", 0x100006c4, Simd>;
def VSRA_B : Vmx2<"vsrab", 0x10000304, Simd>;
def VSRA_H : Vmx2<"vsrah", 0x10000344, Simd>;
def VSRA_W : Vmx2<"vsraw", 0x10000384, Simd>;
def VSRA_D : Vmx2<"vsrad", 0x100003c4, Simd>;
def VRL_B : Vmx2<"vrlb", 0x10000004, Simd>;
def VRL_H : Vmx2<"vrlh", 0x10000044, Simd>;
def VRL_W : Vmx2<"vrlw", 0x10000084, Simd>;
def VRL_D : Vmx2<"vrld", 0x100000c4, Simd>;

let selects = ["SAddSat"] in {
  def VADDS_B : Vmx2<"vaddsbs", 0x10000300, SlowSimd>;
  def VADDS_H : Vmx2<"vaddshs", 0x10000340, SlowSimd>;
  def VADDS_W : Vmx2<"vaddsws", 0x10000380, SlowSimd>;
}
let selects = ["UAddSat"] in {
  def VADDU_B : Vmx2<"vaddubs", 0x10000200, SlowSimd>;
  def VADDU_H : Vmx2<"vadduhs", 0x10000240, SlowSimd>;
  def VADDU_W : Vmx2<"vadduws", 0x10000280, SlowSimd>;
}
let selects = ["SSubSat"] in {
  def VSUBS_B : Vmx2<"vsubsbs", 0x10000700, SlowSimd>;
  def VSUBS_H : Vmx2<"vsubshs", 0x10000740, SlowSimd>;
  def VSUBS_W : Vmx2<"vsubsws", 0x10000780, SlowSimd>;
}
let selects = ["USubSat"] in {
  def VSUBU_B : Vmx2<"vsububs", 0x10000600, SlowSimd>;
  def VSUBU_H : Vmx2<"vsubuhs", 0x10000640, SlowSimd>;
  def VSUBU_W : Vmx2<"vsubuws", 0x10000680, SlowSimd>;
}
def VAVGS_B : Vmx2<"vavgsb", 0x10000502, SlowSimd>;
def VAVGS_H : Vmx2<"vavgsh", 0x10000542, SlowSimd>;
def VAVGS_W : Vmx2<"vavgsw", 0x10000582, SlowSimd>;
def VAVGU_B : Vmx2<"vavgub", 0x10000402, SlowSimd>;
def VAVGU_H : Vmx2<"vavguh", 0x10000442, SlowSimd>;
def VAVGU_W : Vmx2<"vavguw", 0x10000482, SlowSimd>;
let properties = ["REPEATED"] in {
  def VABSDU_B : Vmx2<"vabsdub", 0x10000403, SlowSimd>;
  def VABSDU_H : Vmx2<"vabsduh", 0x10000443, SlowSimd>;
  def VABSDU_W : Vmx2<"vabsduw", 0x10000483, SlowSimd>;
}

let selects = ["SMin"] in {
  def VMINS_B : Vmx2<"vminsb", 0x10000302, SlowSimd>;
  def VMINS_H : Vmx2<"vminsh", 0x10000342, SlowSimd>;
  def VMINS_W : Vmx2<"vminsw", 0x10000382, SlowSimd>;
  def VMINS_D : Vmx2<"vminsd", 0x100003c2, SlowSimd>;
}
let selects = ["SMax"] in {
  def VMAXS_B : Vmx2<"vmaxsb", 0x10000102, SlowSimd>;
  def VMAXS_H : Vmx2<"vmaxsh", 0x10000142, SlowSimd>;
  def VMAXS_W : Vmx2<"vmaxsw", 0x10000182, SlowSimd>;
  def VMAXS_D : Vmx2<"vmaxsd", 0x100001c2, SlowSimd>;
}
let selects = ["UMin"] in {
  def VMINU_B : Vmx2<"vminub", 0x10000202, SlowSimd>;
  def VMINU_H : Vmx2<"vminuh", 0x10000242, SlowSimd>;
  def VMINU_W : Vmx2<"vminuw", 0x10000282, SlowSimd>;
  def VMINU_D : Vmx2<"vminud", 0x100002c2, SlowSimd>;
}
let selects = ["UMax"] in {
  def VMAXU_B : Vmx2<"vmaxub", 0x10000002, SlowSimd>;
  def VMAXU_H : Vmx2<"vmaxuh", 0x10000042, SlowSimd>;
  def VMAXU_W : Vmx2<"vmaxuw", 0x10000082, SlowSimd>;
  def VMAXU_D : Vmx2<"vmaxud", 0x100000c2, SlowSimd>;
}
def VCMPEQ_B : Vmx2<"vcmpequb", 0x10000006, SlowSimd>;
def VCMPEQ_H : Vmx2<"vcmpequh", 0x10000046, SlowSimd>;
def VCMPEQ_W : Vmx2<"vcmpequw", 0x10000086, SlowSimd>;
def VCMPEQ_D : Vmx2<"vcmpequd", 0x100000c7, SlowSimd>;
def VCMPGTS_B : Vmx2<"vcmpgtsb", 0x10000306, SlowSimd>;
def VCMPGTS_H : Vmx2<"vcmpgtsh", 0x10000346, SlowSimd>;
def VCMPGTS_W : Vmx2<"vcmpgtsw", 0x10000386, SlowSimd>;
def VCMPGTS_D : Vmx2<"vcmpgtsd", 0x100003c7, SlowSimd>;
def VCMPGTU_B : Vmx2<"vcmpgtub", 0x10000206, SlowSimd>;
def VCMPGTU_H : Vmx2<"vcmpgtuh", 0x10000246, SlowSimd>;
def VCMPGTU_W : Vmx2<"vcmpgtuw", 0x10000286, SlowSimd>;
def VCMPGTU_D : Vmx2<"vcmpgtud", 0x100002c7, SlowSimd>;

def VNEG_W : Vmx1<"vnegw", 0x10060602, Simd>;
def VNEG_D : Vmx1<"vnegd", 0x10070602, Simd>;
let selects = ["Ctlz"] in {
  def VCLZ_B : Vmx1<"vclzb", 0x10000702, SlowSimd>;
  def VCLZ_H : Vmx1<"vclzh", 0x10000742, SlowSimd>;
  def VCLZ_W : Vmx1<"vclzw", 0x10000782, SlowSimd>;
  def VCLZ_D : Vmx1<"vclzd", 0x100007c2, SlowSimd>;
}
let selects = ["Cttz"] in {
  def VCTZ_B : Vmx1<"vctzb", 0x101c0602, SlowSimd>;
  def VCTZ_H : Vmx1<"vctzh", 0x101d0602, SlowSimd>;
  def VCTZ_W : Vmx1<"vctzw", 0x101e0602, SlowSimd>;
  def VCTZ_D : Vmx1<"vctzd", 0x101f0602, SlowSimd>;
}
let selects = ["Ctpop"] in {
  def VPOPCNT_B : Vmx1<"vpopcntb", 0x10000703, SlowSimd>;
  def VPOPCNT_H : Vmx1<"vpopcnth", 0x10000743, SlowSimd>;
  def VPOPCNT_W : Vmx1<"vpopcntw", 0x10000783, SlowSimd>;
  def VPOPCNT_D : Vmx1<"vpopcntd", 0x100007c3, SlowSimd>;
}

// The manual counts lanes from the other end, so its odd ones are our even ones.
let properties = ["REPEATED"] in {
  def EVEN_SIGNED_B : Vmx2<"vmulosb", 0x10000108, SimdMath>;
  def EVEN_SIGNED_H : Vmx2<"vmulosh", 0x10000148, SimdMath>;
  def EVEN_SIGNED_W : Vmx2<"vmulosw", 0x10000188, SimdMath>;
  def EVEN_UNSIGNED_B : Vmx2<"vmuloub", 0x10000008, SimdMath>;
  def EVEN_UNSIGNED_H : Vmx2<"vmulouh", 0x10000048, SimdMath>;
  def EVEN_UNSIGNED_W : Vmx2<"vmulouw", 0x10000088, SimdMath>;
  def ODD_SIGNED_B : Vmx2<"vmulesb", 0x10000308, SimdMath>;
  def ODD_SIGNED_H : Vmx2<"vmulesh", 0x10000348, SimdMath>;
  def ODD_SIGNED_W : Vmx2<"vmulesw", 0x10000388, SimdMath>;
  def ODD_UNSIGNED_B : Vmx2<"vmuleub", 0x10000208, SimdMath>;
  def ODD_UNSIGNED_H : Vmx2<"vmuleuh", 0x10000248, SimdMath>;
  def ODD_UNSIGNED_W : Vmx2<"vmuleuw", 0x10000288, SimdMath>;
}
def VMULUWM : Vmx2<"vmuluwm", 0x10000089, SimdMath>;
def VMLADDUHM : Vmx3<"vmladduhm", 0x10000022, SimdMath>;
// Each word of the third source, plus the products of the halfwords beside it.
def VMSUMSHM : Vmx3<"vmsumshm", 0x10000028, SimdMath>;
def VMSUMUHM : Vmx3<"vmsumuhm", 0x10000026, SimdMath>;
// The same for bytes. In the second row, those of the first source are signed.
def VMSUMUBM : Vmx3<"vmsumubm", 0x10000024, SimdMath>;
def VMSUMMBM : Vmx3<"vmsummbm", 0x10000025, SimdMath>;

def UNPACK_LOW_B : Vmx1<"vupklsb", 0x1000028e, Permute>;
def UNPACK_LOW_H : Vmx1<"vupklsh", 0x100002ce, Permute>;
def UNPACK_LOW_W : Vmx1<"vupklsw", 0x100006ce, Permute>;
def UNPACK_HIGH_B : Vmx1<"vupkhsb", 0x1000020e, Permute>;
def UNPACK_HIGH_H : Vmx1<"vupkhsh", 0x1000024e, Permute>;
def UNPACK_HIGH_W : Vmx1<"vupkhsw", 0x1000064e, Permute>;
// The second source gives the low lanes.
def PACK_B : Vmx2<"vpkuhum", 0x1000000e, Permute>;
def PACK_H : Vmx2<"vpkuwum", 0x1000004e, Permute>;
def PACK_W : Vmx2<"vpkudum", 0x1000044e, Permute>;
def PACK_SIGNED_B : Vmx2<"vpkshss", 0x1000018e, Permute>;
def PACK_SIGNED_H : Vmx2<"vpkswss", 0x100001ce, Permute>;
def PACK_SIGNED_W : Vmx2<"vpksdss", 0x100005ce, Permute>;
def PACK_UNSIGNED_B : Vmx2<"vpkuhus", 0x1000008e, Permute>;
def PACK_UNSIGNED_H : Vmx2<"vpkuwus", 0x100000ce, Permute>;
def PACK_UNSIGNED_W : Vmx2<"vpkudus", 0x100004ce, Permute>;
def PACK_TO_UNSIGNED_B : Vmx2<"vpkshus", 0x1000010e, Permute>;
def PACK_TO_UNSIGNED_H : Vmx2<"vpkswus", 0x1000014e, Permute>;
def PACK_TO_UNSIGNED_W : Vmx2<"vpksdus", 0x1000054e, Permute>;
