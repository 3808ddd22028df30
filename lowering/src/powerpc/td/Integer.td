// Arithmetic on general registers. A `W` row reads the low 32 bits of its sources.

class Arithmetic<string mnemonic, int bits_, Timing timing_>
    : Row<mnemonic, bits_, [T<Gpr>, A<Gpr>, B<Gpr>], timing_>;
class Bitwise<string mnemonic, int bits_>
    : Row<mnemonic, bits_, [ToA, S<Gpr>, B<Gpr>], Alu>;
class BitwiseImmediate<string mnemonic, int bits_>
    : Row<mnemonic, bits_, [ToA, S<Gpr>, Use<U16>], Alu>;
class BitwiseUnary<string mnemonic, int bits_, Timing timing_>
    : Row<mnemonic, bits_, [ToA, S<Gpr>], timing_>;
class RotateAndMask<string mnemonic, int bits_>
    : Row<mnemonic, bits_, [ToA, S<Gpr>, Use<Rotation>, Use<MaskEnd>], Rotate>;

def ADD : Arithmetic<"add", 0x7c000214, Alu>;
def SUBF : Arithmetic<"subf", 0x7c000050, Alu>;
def NEG : Row<"neg", 0x7c0000d0, [T<Gpr>, A<Gpr>], Alu>;
def ADDI : Row<"addi", 0x38000000, [T<Gpr>, A<Base>, Use<S16>], Alu>;
def ADDIS : Row<"addis", 0x3c000000, [T<Gpr>, A<Base>, Use<S16>], Alu>;
def LI : Row<"li", 0x38000000, [T<Gpr>, Use<S16>], Alu>;
def LIS : Row<"lis", 0x3c000000, [T<Gpr>, Use<S16>], Alu>;
let statusWrites = Carry in
def SUBFIC : Row<"subfic", 0x20000000, [T<Gpr>, A<Gpr>, Use<S16>], Alu>;

def MUL_W : Arithmetic<"mullw", 0x7c0001d6, Multiply>;
def MUL_D : Arithmetic<"mulld", 0x7c0001d2, Multiply>;
let selects = ["SMulHigh"] in {
  def MULH_W : Arithmetic<"mulhw", 0x7c000096, Multiply>;
  def MULH_D : Arithmetic<"mulhd", 0x7c000092, Multiply>;
}
let selects = ["UMulHigh"] in {
  def MULHU_W : Arithmetic<"mulhwu", 0x7c000016, Multiply>;
  def MULHU_D : Arithmetic<"mulhdu", 0x7c000012, Multiply>;
}
def MULLI : Row<"mulli", 0x1c000000, [T<Gpr>, A<Gpr>, Use<S16>], Multiply>;
def MADDLD : Row<"maddld", 0x10000033, [T<Gpr>, A<Gpr>, B<Gpr>, C<Gpr>], Multiply>;
let selects = ["SDiv"] in {
  def DIV_W : Arithmetic<"divw", 0x7c0003d6, Divide<16>>;
  def DIV_D : Arithmetic<"divd", 0x7c0003d2, Divide<24>>;
}
let selects = ["UDiv"] in {
  def DIVU_W : Arithmetic<"divwu", 0x7c000396, Divide<16>>;
  def DIVU_D : Arithmetic<"divdu", 0x7c000392, Divide<24>>;
}
let selects = ["SRem"] in {
  def MOD_W : Arithmetic<"modsw", 0x7c000616, Divide<16>>;
  def MOD_D : Arithmetic<"modsd", 0x7c000612, Divide<24>>;
}
let selects = ["URem"] in {
  def MODU_W : Arithmetic<"moduw", 0x7c000216, Divide<16>>;
  def MODU_D : Arithmetic<"modud", 0x7c000212, Divide<24>>;
}

def AND : Bitwise<"and", 0x7c000038>;
def ANDC : Bitwise<"andc", 0x7c000078>;
def NAND : Bitwise<"nand", 0x7c0003b8>;
def OR : Bitwise<"or", 0x7c000378>;
def ORC : Bitwise<"orc", 0x7c000338>;
def NOR : Bitwise<"nor", 0x7c0000f8>;
def XOR : Bitwise<"xor", 0x7c000278>;
def EQV : Bitwise<"eqv", 0x7c000238>;
def ORI : BitwiseImmediate<"ori", 0x60000000>;
def ORIS : BitwiseImmediate<"oris", 0x64000000>;
def XORI : BitwiseImmediate<"xori", 0x68000000>;
def XORIS : BitwiseImmediate<"xoris", 0x6c000000>;
let statusWrites = Cr0 in {
  def ANDI : BitwiseImmediate<"andi.", 0x70000000>;
  def ANDIS : BitwiseImmediate<"andis.", 0x74000000>;
}
def EXTS_B : BitwiseUnary<"extsb", 0x7c000774, Alu>;
def EXTS_H : BitwiseUnary<"extsh", 0x7c000734, Alu>;
def EXTS_W : BitwiseUnary<"extsw", 0x7c0007b4, Alu>;
def POPCNT_W : BitwiseUnary<"popcntw", 0x7c0002f4, Alu>;
def POPCNT_D : BitwiseUnary<"popcntd", 0x7c0003f4, Alu>;
def CNTLZ_W : BitwiseUnary<"cntlzw", 0x7c000034, SlowAlu>;
def CNTLZ_D : BitwiseUnary<"cntlzd", 0x7c000074, SlowAlu>;
def CNTTZ_W : BitwiseUnary<"cnttzw", 0x7c000434, SlowAlu>;
def CNTTZ_D : BitwiseUnary<"cnttzd", 0x7c000474, SlowAlu>;
def MR : Instruction<"mr $0, $1", 0x7c000378, [ToA, Use<Twice, 11>], Alu>;

def SL_W : Bitwise<"slw", 0x7c000030>;
def SL_D : Bitwise<"sld", 0x7c000036>;
def SR_W : Bitwise<"srw", 0x7c000430>;
def SR_D : Bitwise<"srd", 0x7c000436>;
def ROTL_D : Bitwise<"rotld", 0x78000010>;
def ROTL_W : Bitwise<"rotlw", 0x5c00003e>;
let statusWrites = Carry in {
  def SRA_W : Bitwise<"sraw", 0x7c000630>;
  def SRA_D : Bitwise<"srad", 0x7c000634>;
  def SRAI_W : Row<"srawi", 0x7c000670, [ToA, S<Gpr>, B<U5>], Rotate>;
  def SRAI_D : Row<"sradi", 0x7c000674, [ToA, S<Gpr>, Use<Rotation>], Alu>;
}
def EXTSWSLI : Row<"extswsli", 0x7c0006f4, [ToA, S<Gpr>, Use<Rotation>], Alu>;

// A mask's ends are numbered from the high bit.
def RLDICL : RotateAndMask<"rldicl", 0x78000000>;
def RLDICR : RotateAndMask<"rldicr", 0x78000004>;
def RLDIC : RotateAndMask<"rldic", 0x78000008>;
def RLWINM : Row<"rlwinm", 0x54000000, [ToA, S<Gpr>, B<U5>, C<U5>, Use<U5, 1>], Rotate>;
def RLDIMI : Instruction<"rldimi $0, $2, $3, $4", 0x7800000c,
                         [TiedDef<Gpr, 16, 1>, A<Gpr>, S<Gpr>, Use<Rotation>, Use<MaskEnd>], Rotate>;

// The members of a comparison's family are the two condition fields that it can set.
multiclass Compare<string mnemonic, int bits_, list<Operand> operands_, Timing timing_> {
  foreach index = [0, 1] in
    let family = NAME, member = index, statusWrites = !shl(Cr0, index) in
    def _#index : Instruction<mnemonic # " %cr" # index # ", $0, $1", !or(bits_, !shl(index, 23)),
                              operands_, timing_>;
}

defm CMPW : Compare<"cmpw", 0x7c000000, [A<Gpr>, B<Gpr>], Alu>;
defm CMPD : Compare<"cmpd", 0x7c200000, [A<Gpr>, B<Gpr>], Alu>;
defm CMPLW : Compare<"cmplw", 0x7c000040, [A<Gpr>, B<Gpr>], Alu>;
defm CMPLD : Compare<"cmpld", 0x7c200040, [A<Gpr>, B<Gpr>], Alu>;
defm CMPWI : Compare<"cmpwi", 0x2c000000, [A<Gpr>, Use<S16>], Alu>;
defm CMPDI : Compare<"cmpdi", 0x2c200000, [A<Gpr>, Use<S16>], Alu>;
defm CMPLWI : Compare<"cmplwi", 0x28000000, [A<Gpr>, Use<U16>], Alu>;
defm CMPLDI : Compare<"cmpldi", 0x28200000, [A<Gpr>, Use<U16>], Alu>;

// These name condition bits: the result, and two sources.
class Logic<string mnemonic, int bits_> : Row<mnemonic, bits_, [S<U3>, A<U3>, B<U3>], Rotate> {
  let statusReads = !or(Cr0, Cr1);
  let statusWrites = !or(Cr0, Cr1);
}

def CRAND : Logic<"crand", 0x4c000202>;
def CRANDC : Logic<"crandc", 0x4c000102>;
def CROR : Logic<"cror", 0x4c000382>;

// The first source if the bit is set, and else the second.
let statusReads = Cr0 in
def ISEL : Row<"isel", 0x7c00001e, [T<Gpr>, A<Base>, B<Gpr>, C<U2>], Rotate>;
