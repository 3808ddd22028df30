// Loads, stores and atomics. Their families are numbered by `Transfer`, in the order of `shape.rs`.

class Transfer<int index_, string name_, OperandKind register_, int size_, string suffix_,
               int loadMark_, int pairMark_ = -1> {
  int index = index_;
  string name = name_;
  OperandKind register = register_;
  int size = size_;
  string suffix = suffix_;
  bit isSimd = !ne(register_.registerClass, "GENERAL");
  int sizeMark = !or(!shl(!and(size_, 3), 30), !shl(isSimd, 26));
  int loadMark = !or(sizeMark, !shl(loadMark_, 22));
  int storeMark = !xor(loadMark, 0x400000);
  bit hasPair = !ge(pairMark_, 0);
  int pairMark = !or(!shl(!and(pairMark_, 3), 30), !shl(isSimd, 26));
  string bytes = !cast<string>(!shl(1, size_));
  int latency = !add(4, isSimd);
}

defvar GeneralTransfers = [
  Transfer<0, "U8", W, 0, "b", 1>, Transfer<1, "U16", W, 1, "h", 1>,
  Transfer<2, "W", W, 2, "", 1, 0>, Transfer<3, "X", X, 3, "", 1, 2>];
defvar SimdTransfers = [
  Transfer<4, "B", B, 0, "", 1>, Transfer<5, "H", H, 1, "", 1>, Transfer<6, "S", S, 2, "", 1, 0>,
  Transfer<7, "D", D, 3, "", 1, 1>, Transfer<8, "Q", Q, 4, "", 3, 2>];
defvar SignedTransfers = [
  Transfer<9, "S8W", W, 0, "sb", 3>, Transfer<10, "S16W", W, 1, "sh", 3>,
  Transfer<11, "S8X", X, 0, "sb", 2>, Transfer<12, "S16X", X, 1, "sh", 2>,
  Transfer<13, "S32X", X, 2, "sw", 2, 1>];

class Access<string family_, Transfer t, string syntax_, int bits_, list<Operand> operands_,
             Timing timing_> : Instruction<syntax_, bits_, operands_, timing_> {
  let family = family_;
  let member = t.index;
}

// The forms that write the base back appear only after allocation. They read it too.
defvar Stepped = Def<XSp, 5>;

multiclass AddressingModes<string stem, Transfer t, int mark, Operand data, Timing timing_> {
  defvar start = stem # "r" # t.suffix # " $0, [$1";
  defvar based = [data, Rn<XSp>];
  defvar offset = Use<!cast<OperandKind>("Offset" # t.bytes), 10>;
  def _#t.name : Access<NAME, t, start # "$2]", !or(mark, 0x39000000), based # [offset], timing_>;
  // The same, for accesses that may not be paired.
  def _VOLATILE_#t.name : Access<NAME # "_VOLATILE", t, start # "]", !or(mark, 0x39000000), based,
                                 timing_>;
  def _UNSCALED_#t.name : Access<NAME # "_UNSCALED", t, stem # "ur" # t.suffix # " $0, [$1, $2]",
                                 !or(mark, 0x38000000), based # [Use<Unscaled, 12>], timing_>;
  def _POST_#t.name : Access<NAME # "_POST", t, start # "], $2", !or(mark, 0x38000400),
                             [data, Stepped, Use<Unscaled, 12>], timing_>;
  def _PRE_#t.name : Access<NAME # "_PRE", t, start # ", $2]!", !or(mark, 0x38000c00),
                            [data, Stepped, Use<Unscaled, 12>], timing_>;
  foreach i = [0, 1, 2] in {
    defvar mode = ["_INDEXED", "_UXTW", "_SXTW"][i];
    defvar extension = ["lsl", "uxtw", "sxtw"][i];
    defvar bits_ = !or(mark, 0x38200800, Pick<[0x6000, 0x4000, 0xc000], i>.number);
    defvar operands = based # [Rm<!if(i, W, X)>];
    def mode#_#t.name : Access<NAME # mode, t, start # ", $2" # !if(i, ", " # extension, "") # "]",
                               bits_, operands, timing_>;
    def mode#_SCALED_#t.name : Access<NAME # mode # "_SCALED", t,
                                      start # ", $2, " # extension # " #" # t.size # "]",
                                      !or(bits_, 0x1000), operands, timing_>;
  }
}

multiclass Pair<string stem, Transfer t, int mark, list<Operand> data, Timing timing_> {
  if t.hasPair then {
    defvar start = stem # "p" # t.suffix # " $0, $1, [$2";
    defvar offset = Use<!cast<OperandKind>("PairOffset" # t.bytes), 15>;
    defvar bits_ = !or(mark, t.pairMark);
    def _#t.name : Access<NAME, t, start # ", $3]", !or(bits_, 0x29000000),
                          data # [Rn<XSp>, offset], timing_>;
    def _POST_#t.name : Access<NAME # "_POST", t, start # "], $3", !or(bits_, 0x28800000),
                               data # [Stepped, offset], timing_>;
    def _PRE_#t.name : Access<NAME # "_PRE", t, start # ", $3]!", !or(bits_, 0x29800000),
                              data # [Stepped, offset], timing_>;
  }
}

let properties = ["LOADS"] in
foreach t = GeneralTransfers # SimdTransfers # SignedTransfers in {
  defm LDR : AddressingModes<"ld", t, t.loadMark, Rd<t.register>, Load<t.latency>>;
  defm LDP : Pair<"ld", t, 0x400000, [Rd<t.register>, Def<t.register, 10>], Load<t.latency>>;
}

let properties = ["STORES"] in
foreach t = GeneralTransfers # SimdTransfers in {
  defm STR : AddressingModes<"st", t, t.storeMark, Use<t.register>, Store>;
  defm STP : Pair<"st", t, 0, [Use<t.register>, Use<t.register, 10>], Store>;
}

// One lane, or one value for all lanes. These are numbered by `Shape`.

foreach a = WholeVectors in {
  defvar bits_ = !or(0x0d000000, Pick<[0x0000, 0x4000, 0x8000, 0x8400], a.size>.number);
  defvar place = [Use<!cast<OperandKind>("Moved" # a.scalar)>, Rn<XSp>];
  defvar splatBits = !or(0x4d40c000, !shl(a.size, 10));
  let properties = ["LOADS"] in {
    def LD1R_#a.name : Row<"LD1R", a, "ld1r { $0 }, [$1]", splatBits, [Rd<a.register>, Rn<XSp>],
                           Load<7>>;
    def LD1R_POST_#a.name : Row<"LD1R_POST", a, "ld1r { $0 }, [$1], #" # !shl(1, a.size),
                                !or(splatBits, 0x9f0000), [Rd<a.register>, Stepped], Load<7>>;
    def LD1_#a.name : Row<"LD1", a, "ld1 { $0 }[$2], [$3]", !or(bits_, 0x400000),
                          Updated<a.lane, 5>.operands # place, Load<7>>;
  }
  let properties = ["STORES"] in
  def ST1_#a.name : Row<"ST1", a, "st1 { $0 }[$1], [$2]", bits_, [Use<a.lane>] # place, Store>;
}

// Records of two to four fields, with a register for each field. Also numbered by `Shape`.

foreach a = WholeVectors in
foreach fields = [2, 3, 4] in {
  defvar bits_ = !or(0x4c000000, !shl(!sub(4, fields), 14), !shl(a.size, 10));
  defvar list_ = !cast<OperandKind>("List" # fields # a.scalar);
  defvar syntax_ = fields # " { $0 }, [$1]";
  defvar step = ", #" # !mul(16, fields);
  let properties = ["LOADS"] in {
    def LD#fields#_#a.name : Row<"LD" # fields, a, "ld" # syntax_, !or(bits_, 0x400000),
                                 [Rd<list_>, Rn<XSp>], Load<8>>;
    def LD#fields#_POST_#a.name : Row<"LD" # fields # "_POST", a, "ld" # syntax_ # step,
                                      !or(bits_, 0xdf0000), [Rd<list_>, Stepped], Load<8>>;
  }
  let properties = ["STORES"] in {
    def ST#fields#_#a.name : Row<"ST" # fields, a, "st" # syntax_, bits_, [Use<list_>, Rn<XSp>], Store>;
    def ST#fields#_POST_#a.name : Row<"ST" # fields # "_POST", a, "st" # syntax_ # step,
                                      !or(bits_, 0x9f0000), [Use<list_>, Stepped], Store>;
  }
}

// Atomics.

multiclass Update<string mnemonic, int opcode> {
  let requires = ["LSE"] in
  foreach t = GeneralTransfers in
  def _#t.name : Access<NAME, t, mnemonic # "$3" # t.suffix # " $1, $0, [$2]",
                        !or(0x38200000, t.sizeMark, !shl(opcode, 12)),
                        [Rd<t.register>, Rm<t.register>, Rn<XSp>, Use<UpdateOrder, 22>], Load<8>>;
}

let properties = ["BARRIER"] in {
  foreach t = GeneralTransfers in {
    def LDAR_#t.name : Access<"LDAR", t, "ldar" # t.suffix # " $0, [$1]",
                              !or(0x08dffc00, t.sizeMark), [Rd<t.register>, Rn<XSp>], Load<4>>;
    def STLR_#t.name : Access<"STLR", t, "stlr" # t.suffix # " $0, [$1]",
                              !or(0x089ffc00, t.sizeMark), [Use<t.register>, Rn<XSp>], Store>;
    def LDXR_#t.name : Access<"LDXR", t, "ldxr" # t.suffix # " $0, [$1]",
                              !or(0x085f7c00, t.sizeMark), [Rd<t.register>, Rn<XSp>], Load<4>>;
    def LDAXR_#t.name : Access<"LDAXR", t, "ldaxr" # t.suffix # " $0, [$1]",
                               !or(0x085ffc00, t.sizeMark), [Rd<t.register>, Rn<XSp>], Load<4>>;
    // These write their status to the scratch register.
    def STXR_#t.name : Access<"STXR", t, "stxr" # t.suffix # " w16, $0, [$1]",
                              !or(0x08107c00, t.sizeMark), [Use<t.register>, Rn<XSp>], Store>;
    def STLXR_#t.name : Access<"STLXR", t, "stlxr" # t.suffix # " w16, $0, [$1]",
                               !or(0x0810fc00, t.sizeMark), [Use<t.register>, Rn<XSp>], Store>;
    let requires = ["LSE"] in
    def CAS_#t.name : Access<"CAS", t, "cas$4" # t.suffix # " $0, $2, [$3]",
                             !or(0x08a07c00, t.sizeMark),
                             [TiedDef<t.register, 16, 1>, Rm<t.register>, Use<t.register>, Rn<XSp>,
                              Use<SwapOrder>], Load<8>>;
  }
  defm LDADD : Update<"ldadd", 0>;
  defm LDCLR : Update<"ldclr", 1>;
  defm LDEOR : Update<"ldeor", 2>;
  defm LDSET : Update<"ldset", 3>;
  defm LDSMAX : Update<"ldsmax", 4>;
  defm LDSMIN : Update<"ldsmin", 5>;
  defm LDUMAX : Update<"ldumax", 6>;
  defm LDUMIN : Update<"ldumin", 7>;
  defm SWP : Update<"swp", 8>;
  def DMB_ALL : Instruction<"dmb ish", 0xd5033bbf, [], Store>;
  def DMB_LOADS : Instruction<"dmb ishld", 0xd50339bf, [], Store>;
}
