// Branches, calls, fences, and the addresses of code and data.

let properties = ["TERMINATOR"], reachBits = 16 in {
  let statusReads = Cr0 in
  def B_IF : Instruction<"b$0 $1", 0x40000000, [A<Condition>, Use<Target14>], Branch>;
  let statusReads = Counter, statusWrites = Counter in {
    def BDNZ : Row<"bdnz", 0x42000000, [Use<Target14>], Branch>;
    def BDZ : Row<"bdz", 0x42400000, [Use<Target14>], Branch>;
  }
}

let properties = ["TERMINATOR", "NO_FALLTHROUGH"] in {
  let reachBits = 26 in
  def B_ALWAYS : Row<"b", 0x48000000, [Use<Target24>], Branch>;
  def B_TAIL : Row<"b", 0x48000000, [Use<Callee>], Branch>;
  let statusReads = Counter in
  def BCTR : Instruction<"bctr", 0x4e800420, [], Branch>;
  def BLR : Instruction<"blr", 0x4e800020, [], Branch>;
  def UNREACHABLE : Instruction<"trap", 0x7fe00008, [], Branch>;
}

let properties = ["CALL"] in {
  def BL : Row<"bl", 0x48000001, [Use<Callee>], Branch>;
  def BCTRL : Instruction<"bctrl", 0x4e800421, [], Branch>;
  def TLS_CALL : Instruction<"bl $1($0)", 0x48000001, [Use<TlsMark>, Use<TlsCallee>], Branch>;
}

let statusWrites = Counter in
def MTCTR : Row<"mtctr", 0x7c0903a6, [S<Gpr>], Timing<5, Slices>>;
def MTLR : Row<"mtlr", 0x7c0803a6, [S<Gpr>], Timing<5, Slices>>;
def MFLR : Row<"mflr", 0x7c0802a6, [T<Gpr>], Timing<5, Slices>>;
def NOP : Instruction<"nop", 0x60000000, [], Alu>;

let properties = ["BARRIER"] in {
  def TRAP : Instruction<"trap", 0x7fe00008, [], Branch>;
  def SYNC : Instruction<"sync", 0x7c0004ac, [], Store>;
  def LWSYNC : Instruction<"lwsync", 0x7c2004ac, [], Store>;
}

// The global entry point finds the TOC from its own address.
def ENTRY_HIGH : Instruction<"addis %r2, %r12, ($0-.)@ha", 0x3c4c0000, [Use<EntryHigh>], Alu>;
def ENTRY_LOW : Instruction<"addi %r2, %r2, ($0-.)@l", 0x38420000, [Use<EntryLow>], Alu>;

let properties = ["REMATERIALIZABLE"] in
def TOC_HIGH : Instruction<"addis $0, %r2, $1", 0x3c020000, [T<Base>, Use<TocHigh>], Alu>;
def TOC_LOW : Row<"addi", 0x38000000, [T<Gpr>, A<Base>, Use<TocLow>], Alu>;
def GOT_HIGH : Instruction<"addis $0, %r2, $1", 0x3c020000, [T<Base>, Use<GotHigh>], Alu>;
def GOT_LOW : Instruction<"ld $0, $2($1)", 0xe8000000, [T<Gpr>, A<Base>, Use<GotLow>], Load<4>>;
// Linkers rewrite the call of `__tls_get_addr`, so its registers are fixed.
def TLS_HIGH : Instruction<"addis %r3, %r2, $0", 0x3c620000, [Use<TlsHigh>], Alu>;
def TLS_LOW : Instruction<"addi %r3, %r3, $0", 0x38630000, [Use<TlsLow>], Alu>;
