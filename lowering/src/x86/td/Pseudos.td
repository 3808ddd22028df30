// What `finish/pseudos.rs` replaces once registers and the frame are known. None that can be
// repeated may change the flags.

class Expanded<string text, list<Operand> operands_, Timing timing_>
    : Instruction<"", 0, operands_, timing_> {
  string summary = text;
}

let properties = ["REMATERIALIZABLE"] in {
  def INTEGER : Expanded<"`[to, bits]`", [Def<R64>], Alu>;
  def ZEROS : Expanded<"`[to]`", [Def<Xmm>], Simd>;
  def ONES : Expanded<"`[to]`", [Def<Xmm>], Simd>;
  def SLOT_ADDRESS : Expanded<"`[to, slot]`", [Def<R64>], Alu>;
  def NEAR_ADDRESS : Expanded<"`[to, address]`", [Def<R64>], Alu>;
  def FAR_ADDRESS : Expanded<"`[to, symbol]`: loads from the GOT", [Def<R64>], Load>;
}

// A user may read these from memory instead.
let properties = ["REMATERIALIZABLE", "LOADS"] in {
  def LITERAL : Expanded<"`[to, bytes, four quadwords]`: loads from the pool", [Def<Xmm>], Load>;
  // Nothing overwrites the caller's arguments, so one need never be spilled.
  def ARGUMENT : Expanded<"`[to, bytes, slot]`: a parameter on the stack", [], Load>;
}

let statusWrites = Flags in
def ALIGNED_ADDRESS : Expanded<"`[to, slot]`, for a slot aligned above 16", [Def<R64>], Alu>;

let properties = ["BARRIER"] in {
  let statusWrites = Flags in
  def ALLOCATE : Expanded<"`[address, bytes]`: grows the frame", [Def<R64>, Use<R64>], Alu>;
  def GET_STACK : Expanded<"`[to]`", [Def<R64>], Alu>;
  def SET_STACK : Expanded<"`[from]`", [Use<R64>], Alu>;
  def KEEP_ORDER : Expanded<"A fence for the compiler alone", [], Free>;
}

let properties = ["CALL"], statusWrites = Flags in
def THREAD_ADDRESS : Expanded<"`[rax, symbol]`: asks the loader", [Def<R64>], Timing<10, LoadPorts>>;

let properties = ["TERMINATOR", "NO_FALLTHROUGH", "RETURN"] in {
  def RETURN : Expanded<"`[results...]`: takes down the frame and returns", [], Branch>;
  def TAIL_CALL : Expanded<"`[callee, arguments...]`: takes down the frame and jumps", [], Branch>;
}
