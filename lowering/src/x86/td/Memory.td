// Stores, updates of memory, and the loads that are no row's twin. The address always comes last.

class Loading<string family_, Shape shape, string syntax_, int bits_, list<Operand> leading,
              Timing timing_ = Load>
    : Row<family_, shape, syntax_, bits_, !listconcat(leading, Address), timing_> {
  let properties = ["LOADS"];
}

class Storing<string family_, Shape shape, string syntax_, int bits_, list<Operand> leading>
    : Row<family_, shape, syntax_, bits_, !listconcat(leading, Address), Store> {
  let properties = ["STORES"];
}

class Updating<string family_, Size s, string syntax_, int bits_, list<Operand> leading,
               Timing timing_ = Timing<6, StorePort>>
    : Row<family_, s, syntax_, !or(bits_, s.wide), !listconcat(leading, Address), timing_> {
  let properties = ["LOADS", "STORES"];
  let statusWrites = Flags;
}

multiclass Update<string mnemonic, int digit> {
  foreach s = Sizes in {
    defvar text = mnemonic # s.suffix # " $0, $1";
    def _#s.name : Updating<NAME, s, text, !shl(digit, 3), [Use<s.register, InReg>]>;
    def _IMM_#s.name : Updating<NAME # "_IMM", s, text, !or(0x80, Digit<digit>.mark),
                                [Imm<ShortNumber>]>;
  }
}

defm ADD_TO : Update<"add", 0>;
defm OR_TO : Update<"or", 1>;
defm AND_TO : Update<"and", 4>;
defm SUB_FROM : Update<"sub", 5>;
defm XOR_TO : Update<"xor", 6>;

foreach s = Sizes in {
  defvar r = s.register;
  defvar text = "mov" # s.suffix # " $0, $1";
  def STORE_#s.name : Storing<"STORE", s, text, !or(0x88, s.wide), [Use<r, InReg>]>;
  def STORE_IMM_#s.name : Storing<"STORE_IMM", s, text, !or(0xc6, s.wide), [Imm<Number>]>;

  // `[old, new]`
  def XCHG_#s.name : Updating<"XCHG", s, "xchg" # s.suffix # " $0, $2", 0x86,
                              [Overwrites<s>, Hidden<r>], Locked>;
  def XADD_#s.name : Updating<"XADD", s, "lock xadd" # s.suffix # " $0, $2", !or(0xc0, M0F, Lock),
                              [Overwrites<s>, Hidden<r>], Locked>;
  // `[old in rax, expected in rax, new]`
  def CMPXCHG_#s.name : Updating<"CMPXCHG", s, "lock cmpxchg" # s.suffix # " $2, $3",
                                 !or(0xb0, M0F, Lock), [Def<r>, Hidden<r>, Use<r, InReg>], Locked>;
}

let properties = ["BARRIER"] in
def MFENCE : Fixed<"mfence", 0xf0ae0f, 3, [], Timing<33, StorePort, 33>>;

def LOAD_GOT : Row<"", Q, "movq $1, $0", 0x8b, [Result<R64>, Use<GotEntry, InRm>], Load>;

// A vector register's low 4, 8, 16 or 32 bytes.
foreach f = !listconcat(ScalarFloats, [Float<X, "ups", 0, false>, Float<Y, "ups", 0, false>]) in {
  def VLOAD_#f.name : Loading<"VLOAD", f, "vmov" # f.suffix # " $1, $0", !or(0x10, M0F, f.prefix),
                              [Result<f.register>]>;
  def VSTORE_#f.name : Storing<"VSTORE", f, "vmov" # f.suffix # " $0, $1", !or(0x11, M0F, f.prefix),
                               [Use<f.register, InReg>]>;
}

def VBROADCASTF128 : Loading<"", Y, "vbroadcastf128 $1, $0", !or(0x1a, M38, P66), [Result<Ymm>]>;

// `[vector, lane]`
foreach s = Sizes in
def STORE_LANE_#s.name
    : Storing<"STORE_LANE", LaneOf<s>, "vpextr" # !tolower(s.name) # " $1, $0, $2",
              !or(LaneOf<s>.extracts, M3A, P66), [Use<Xmm, InReg>, Imm<>]>;
def STORE_HALF : Storing<"", Y, "vextractf128 $1, $0, $2", !or(0x19, M3A, P66),
                         [Use<Ymm, InReg>, Imm<>]>;

// Lanes that are off load as zero.
foreach f = PackedFloats in {
  defvar mnemonic = "vmaskmov" # f.suffix;
  defvar r = f.register;
  def MASKED_LOAD_#f.name : Loading<"MASKED_LOAD", f, mnemonic # " $2, $1, $0",
                                    !or(0x2c, f.isDouble, M38, P66), [Result<r>, First<r>],
                                    Timing<8, LoadPorts>>;
  def MASKED_STORE_#f.name : Storing<"MASKED_STORE", f, mnemonic # " $0, $1, $2",
                                     !or(0x2e, f.isDouble, M38, P66), [Use<r, InReg>, First<r>]>;
}

// `[result, the mask afterwards, lanes that are off, mask]`. The three vectors must all differ.
class Gathering<string family_, Shape shape, string mnemonic, int bits_, OperandKind data,
                OperandKind index>
    : Row<family_, shape, mnemonic # " $1, $4, $0", !or(bits_, M38, P66),
          [TiedDef<data, InReg, 2>, TiedDef<data, InVex, 3>, Hidden<data>, Hidden<data>,
           Use<Base, InRm>, Use<index>, Use<ScaleLog2>, Use<Displacement>], Gather> {
  let properties = ["LOADS"];
}

// A member's width is that of the wider of its data and its indices.
foreach w = Widths in {
  defvar index = !if(w.member, YmmIndex, XmmIndex);
  def GATHER_D_D#w.name : Gathering<"GATHER_D", Lanes<"D", w>, "vgatherdps", 0x92, w.register, index>;
  def GATHER_D_Q#w.name : Gathering<"GATHER_D", Lanes<"Q", w>, "vgatherdpd", !or(0x92, W1),
                                    w.register, XmmIndex>;
  def GATHER_Q_D#w.name : Gathering<"GATHER_Q", Lanes<"D", w>, "vgatherqps", 0x93, Xmm, index>;
  def GATHER_Q_Q#w.name : Gathering<"GATHER_Q", Lanes<"Q", w>, "vgatherqpd", !or(0x93, W1),
                                    w.register, index>;
}

// The x87's stack serves only the third and fourth floats that a function returns.
class X87<string family_, Size s, string mnemonic, int digit>
    : Encoded<mnemonic # !if(!eq(s, Q), "l", "s") # " $0",
              !or(!if(!eq(s, Q), 0xdd, 0xd9), Digit<digit>.mark), Address, Load> {
  let properties = ["BARRIER"];
  let family = family_;
  let member = s.member;
}

foreach s = Words in {
  def FLD_#s.name : X87<"FLD", s, "fld", 0>;
  def FSTP_#s.name : X87<"FSTP", s, "fstp", 3>;
}
