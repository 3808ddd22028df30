// What `finish/` replaces once registers and the frame are known.

class Expanded<string text, list<Operand> operands_, Timing timing_>
    : Instruction<"", 0, operands_, timing_> {
  string summary = text;
}

let properties = ["REMATERIALIZABLE"] in {
  def INTEGER : Expanded<"`[to, number]`", [Def<Gpr>], Alu>;
  def VIA_GENERAL : Expanded<"`[to, number, lane bytes]`: a splat", [Def<Vsr>], Timing<5, Slices>>;
  def LITERAL : Expanded<"`[to, constant]`: loads from the pool", [Def<Vsr>], Load<8>>;
  def SLOT_ADDRESS : Expanded<"`[to, slot]`", [Def<Base>], Alu>;
  def NEAR_ADDRESS : Expanded<"`[to, address]`", [Def<Base>], Timing<4, Slices>>;
  def FAR_ADDRESS : Expanded<"`[to, symbol]`: loads from the GOT", [Def<Base>], Load<6>>;
  // Nothing overwrites the caller's arguments, so one need never be spilled.
  def ARGUMENT : Expanded<"`[to, slot, transfer]`: a parameter on the stack", [], Load<4>>;
}

// The VSX forms overwrite a source, and which one is best known once there are registers.
class Fused<string text, int overwritten>
    : Expanded<"`[to, a, b, addend, form, shape]`, best in the register of " # text,
               [HintedDef<Vsr, 0, overwritten>, Use<Vsr>, Use<Vsr>, Use<Vsr>], SimdMath>;
def FUSED_ON_FACTOR : Fused<"`a`", 1>;
def FUSED_ON_ADDEND : Fused<"the addend", 3>;

let properties = ["BARRIER"] in {
  def ALLOCATE : Expanded<"`[address, negated bytes]`: grows the frame", [Def<Gpr>, Use<Gpr>], Alu>;
  def RESTORE_STACK : Expanded<"`[token]`", [Use<Gpr>], Alu>;
  def KEEP_ORDER : Expanded<"A fence for the compiler alone", [], Free>;
  let statusWrites = Cr0 in {
    def UPDATE : Expanded<"`[old, address, operand, width, the combining row or 0]`",
                          [EarlyDef<Gpr>, Use<Gpr>, Use<Gpr>], Load<20>>;
    def COMPARE_EXCHANGE : Expanded<"`[old, address, expected, new, width]`: a reservation loop",
                                    [EarlyDef<Gpr>, Use<Gpr>, Use<Gpr>, Use<Gpr>], Load<20>>;
  }
}

let properties = ["CALL"], statusWrites = !or(Cr0, Cr1, Carry, Counter) in {
  def CALL : Expanded<"`[callee, arguments..., results...]`: keeps the TOC pointer", [], Branch>;
  def THREAD_ADDRESS : Expanded<"`[r3, symbol]`: calls `__tls_get_addr`", [Def<Gpr>], Load<10>>;
}

let properties = ["TERMINATOR", "NO_FALLTHROUGH", "RETURN"] in {
  def RETURN : Expanded<"`[results...]`: takes down the frame and returns", [], Branch>;
  def TAIL_CALL : Expanded<"`[callee, arguments...]`: takes down the frame and jumps", [], Branch>;
}
