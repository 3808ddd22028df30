// What `finish/pseudos.rs` replaces once registers and the frame are known.

class Expanded<string text, list<Operand> operands_, Timing timing_>
    : Instruction<"", 0, operands_, timing_> {
  string summary = text;
}

let properties = ["REMATERIALIZABLE"] in {
  def INTEGER : Expanded<"`[to, bits]`", [Rd<X>], Alu>;
  def VIA_GENERAL : Expanded<"`[to, bits, lane bits]`: a splat that one `mov` can start",
                             [Rd<Q>], Timing<4, MultiplyPipe>>;
  def LITERAL : Expanded<"`[to, constant]`: loads from the pool", [Rd<Q>], Load<6>>;
  def SLOT_ADDRESS : Expanded<"`[to, slot]`", [Rd<X>], Alu>;
  def NEAR_ADDRESS : Expanded<"`[to, address]`", [Rd<X>], Timing<2, IntegerPipes>>;
  def TABLE_ADDRESS : Expanded<"`[to, jump table]`", [Rd<X>], Alu>;
  def FAR_ADDRESS : Expanded<"`[to, symbol]`: loads from the GOT", [Rd<X>], Load<5>>;
  // Nothing overwrites the caller's arguments, so one need never be spilled.
  def ARGUMENT : Expanded<"`[to, slot, transfer]`: a parameter on the stack", [], Load<4>>;
}

def NOTHING : Expanded<"Marks a gap, until the pass that left it ends", [], Free>;

def BLEND : Expanded<"`[to, mask, if set, if clear]`: `bsl`, `bit` or `bif`",
                     [HintedDef<V16B, 0, 1>, Use<V16B>, Use<V16B>, Use<V16B>], Simd>;

let properties = ["BARRIER"] in {
  def ALLOCATE : Expanded<"`[address, bytes]`: grows the frame", [Rd<X>, Rm<X>], Alu>;
  // Loops around an exclusive load and store. Each ends in its transfer and its order.
  def EXCLUSIVE_UPDATE : Expanded<"`[old, new, address, operand, the combining row or 0]`",
                                  [EarlyDef<X>, EarlyDef<X>, Use<X>, Use<X>], Load<12>>;
  let statusWrites = Flags in
  def EXCLUSIVE_EXCHANGE : Expanded<"`[old, address, expected, new]`",
                                    [EarlyDef<X>, Use<X>, Use<X>, Use<X>], Load<12>>;
  def KEEP_ORDER : Expanded<"A fence for the compiler alone", [], Free>;
}

let properties = ["CALL"], statusWrites = Flags in
def THREAD_ADDRESS : Expanded<"`[x0, symbol]`: asks the TLS descriptor", [Rd<X>], Load<10>>;

let properties = ["TERMINATOR", "NO_FALLTHROUGH", "RETURN"] in {
  def RETURN : Expanded<"`[results...]`: takes down the frame and returns", [], Branch>;
  def TAIL_CALL : Expanded<"`[callee, arguments...]`: takes down the frame and jumps", [], Branch>;
}
