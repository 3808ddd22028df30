// Moves between lanes, and between the register files. The immediates count from the left, which
// is where the high lanes are.

// Interleaves the low or the high halves. The second source gives the even lanes.
let properties = ["REPEATED"] in {
  def MERGE_LOW_B : Vmx2<"vmrglb", 0x1000010c, Permute>;
  def MERGE_LOW_H : Vmx2<"vmrglh", 0x1000014c, Permute>;
  def MERGE_HIGH_B : Vmx2<"vmrghb", 0x1000000c, Permute>;
  def MERGE_HIGH_H : Vmx2<"vmrghh", 0x1000004c, Permute>;
  def MERGE_LOW_W : Vsx2<"xxmrglw", 0xf0000190, Permute>;
  def MERGE_LOW_D : Vsx2<"xxmrgld", 0xf0000350, Permute>;
  def MERGE_HIGH_W : Vsx2<"xxmrghw", 0xf0000090, Permute>;
  def MERGE_HIGH_D : Vsx2<"xxmrghd", 0xf0000050, Permute>;
}
def MERGE_EVEN : Vmx2<"vmrgow", 0x1000068c, Simd>;
def MERGE_ODD : Vmx2<"vmrgew", 0x1000078c, Simd>;
def XXPERMDI : Row<"xxpermdi", 0xf0000050, [T<Vsr>, A<Vsr>, B<Vsr>, Use<U2, 8>], Permute>;
def XXSLDWI : Row<"xxsldwi", 0xf0000010, [T<Vsr>, A<Vsr>, B<Vsr>, Use<U2, 8>], Permute>;
def VSLDOI : Row<"vsldoi", 0x1000002c, [T<Vr>, A<Vr>, B<Vr>, C<U4>], Permute>;
// The table counts bytes from the right, starting in the second source.
def VBPERMQ : Vmx2<"vbpermq", 0x1000054c, Permute>;
def VPERMR : Vmx3<"vpermr", 0x1000003b, Permute>;
def REVERSE_H : VectorUnary<"xxbrh", 0xf007076c, Permute>;
def REVERSE_W : VectorUnary<"xxbrw", 0xf00f076c, Permute>;
def REVERSE_D : VectorUnary<"xxbrd", 0xf017076c, Permute>;
def XXBRQ : VectorUnary<"xxbrq", 0xf01f076c, Permute>;

def SPLAT_B : Row<"vspltb", 0x1000020c, [T<Vr>, B<Vr>, A<U4>], Permute>;
def SPLAT_H : Row<"vsplth", 0x1000024c, [T<Vr>, B<Vr>, A<U3>], Permute>;
def SPLAT_W : Row<"xxspltw", 0xf0000290, [T<Vsr>, B<Vsr>, A<U2>], Permute>;
let properties = ["REMATERIALIZABLE"] in {
  def XXSPLTIB : Row<"xxspltib", 0xf00002d0, [T<Vsr>, B<U8>], Permute>;
  def VSPLTIS_H : Row<"vspltish", 0x1000034c, [T<Vr>, A<S5>], Permute>;
  def VSPLTIS_W : Row<"vspltisw", 0x1000038c, [T<Vr>, A<S5>], Permute>;
}

// Takes the low bits of its source's left half.
class Insert<string mnemonic, int bits_, OperandKind kind_>
    : Row<mnemonic, bits_, [TiedDef<kind_, 21, 1>, S<kind_>, B<kind_>, A<BytePosition>], Permute> {
  let syntax = mnemonic # " $0, $2, $3";
}

def INSERT_B : Insert<"vinsertb", 0x1000030d, Vr>;
def INSERT_H : Insert<"vinserth", 0x1000034d, Vr>;
def INSERT_W : Insert<"xxinsertw", 0xf00002d4, Vsr>;

// The lane at a number of bytes from the right, extended with zeros.
class Extract<string mnemonic, int bits_>
    : Row<mnemonic, bits_, [T<Gpr>, A<Gpr>, B<Vr>], Permute>;

def EXTRACT_B : Extract<"vextubrx", 0x1000070d>;
def EXTRACT_H : Extract<"vextuhrx", 0x1000074d>;
def EXTRACT_W : Extract<"vextuwrx", 0x1000078d>;

def MTVSRD : Row<"mtvsrd", 0x7c000166, [T<Scalar>, A<Gpr>], Alu>;
def MTVSRWA : Row<"mtvsrwa", 0x7c0001a6, [T<Scalar>, A<Gpr>], Alu>;
def MTVSRWZ : Row<"mtvsrwz", 0x7c0001e6, [T<Scalar>, A<Gpr>], Alu>;
def MTVSRWS : Row<"mtvsrws", 0x7c000326, [T<Vsr>, A<Gpr>], Permute>;
def MTVSRDD : Row<"mtvsrdd", 0x7c000366, [T<Vsr>, A<Base>, B<Gpr>], Simd>;
def MFVSRD : Row<"mfvsrd", 0x7c000066, [ToA, S<Scalar>], Alu>;
def MFVSRWZ : Row<"mfvsrwz", 0x7c0000e6, [ToA, S<Scalar>], Alu>;
def MFVSRLD : Row<"mfvsrld", 0x7c000266, [ToA, S<Vsr>], Permute>;
