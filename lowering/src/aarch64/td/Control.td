// Branches, calls, and the addresses of code and data.

multiclass CompareAndBranch<string mnemonic, int bits_> {
  foreach w = Widths in
  def _#w.name : Row<NAME, w, mnemonic # " $0, $1", !or(bits_, w.mark),
                     [Use<w.register>, Use<Target19, 5>], Branch>;
}

// The `X` member tests the high 32 bits.
multiclass TestAndBranch<string mnemonic, int bits_> {
  foreach w = Widths in
  def _#w.name : Row<NAME, w, mnemonic # " $0, #$1, $2", !or(bits_, w.mark),
                     [Use<w.register>, Use<!if(w.is64, HighBit, U5), 19>, Use<Target14, 5>],
                     Branch>;
}

let properties = ["TERMINATOR"] in {
  let reachBits = 21 in {
    let statusReads = Flags in
    def B_IF : Instruction<"b.$0 $1", 0x54000000, [Use<Condition>, Use<Target19, 5>], Branch>;
    defm CBZ : CompareAndBranch<"cbz", 0x34000000>;
    defm CBNZ : CompareAndBranch<"cbnz", 0x35000000>;
  }
  let reachBits = 16 in {
    defm TBZ : TestAndBranch<"tbz", 0x36000000>;
    defm TBNZ : TestAndBranch<"tbnz", 0x37000000>;
  }
}

let properties = ["TERMINATOR", "NO_FALLTHROUGH"] in {
  let reachBits = 28 in
  def B_ALWAYS : Instruction<"b $0", 0x14000000, [Use<Target26>], Branch>;
  def B_TAIL : Instruction<"b $0", 0x14000000, [Use<TailCallee>], Branch>;
  def BR : Instruction<"br $0", 0xd61f0000, [Rn<X>], Branch>;
  def RET : Instruction<"ret", 0xd65f03c0, [], Branch>;
  def UNREACHABLE : Instruction<"udf #0", 0x00000000, [], Branch>;
}

let properties = ["CALL"], statusWrites = Flags in {
  def BL : Instruction<"bl $0", 0x94000000, [Use<Callee>], Branch>;
  def BLR : Instruction<"blr $0", 0xd63f0000, [Rn<X>], Branch>;
}

// The protections of branches. They are encoded as hints, which an older processor skips.
let properties = ["BARRIER"] in {
  def SIGN_RETURN : Instruction<"paciasp", 0xd503233f, [], Alu>;
  def CHECK_RETURN : Instruction<"autiasp", 0xd50323bf, [], Alu>;
  def LAND_CALL : Instruction<"bti c", 0xd503245f, [], Alu>;
  def LAND_JUMP : Instruction<"bti j", 0xd503249f, [], Alu>;
}

def NOP : Instruction<"nop", 0xd503201f, [], Alu>;

let properties = ["BARRIER"] in
def TRAP : Instruction<"brk #1", 0xd4200020, [], Branch>;

let properties = ["REMATERIALIZABLE"] in
def ADRP : Instruction<"adrp $0, $1", 0x90000000, [Rd<X>, Use<Page>], Alu>;
def ADR : Instruction<"adr $0, $1", 0x10000000, [Rd<X>, Use<NearTable, 5>], Alu>;
def ADD_LOW : Instruction<"add $0, $1, $2", 0x91000000, [Rd<XSp>, Rn<XSp>, Use<Low12>], Alu>;
def ADRP_GOT : Instruction<"adrp $0, $1", 0x90000000, [Rd<X>, Use<GotPage>], Alu>;
def LDR_GOT : Instruction<"ldr $0, [$1, $2]", 0xf9400000, [Rd<X>, Rn<XSp>, Use<GotLow12>], Load<4>>;

// The call of a TLS descriptor. Linkers rewrite it, so its registers are fixed.
def TLS_PAGE : Instruction<"adrp x0, $0", 0x90000000, [Use<TlsPage>], Alu>;
def TLS_LOAD : Instruction<"ldr x1, [x0, $0]", 0xf9400001, [Use<TlsLoadLow12>], Load<4>>;
def TLS_ADD : Instruction<"add x0, x0, $0", 0x91000000, [Use<TlsLow12>], Alu>;
let properties = ["CALL"] in
def TLS_CALL : Instruction<".tlsdesccall $0\n\tblr x1", 0xd63f0020, [Use<TlsCallee>], Branch>;
def THREAD_POINTER : Instruction<"mrs $0, tpidr_el0", 0xd53bd040, [Rd<X>], Alu>;
