// The shape of every target's instruction table, and the pseudo-instructions that open each one.
//
// One record gives an instruction's syntax, operands, encoding and timing, so that the selector,
// allocator, scheduler, printer and encoder cannot disagree.
#ifndef RUST_OPT_INSTRUCTION_TD
#define RUST_OPT_INSTRUCTION_TD

// How an operand is printed and encoded. Each record is a variant of the target's `Kind`.
class OperandKind<string class_ = ""> {
  // The constant, in the target's `class` module, for the registers that fit. Empty if any do.
  string registerClass = class_;
}

// `shift_` is the lowest bit of the operand's field.
class Operand<OperandKind kind_, int shift_> {
  OperandKind kind = kind_;
  int shift = shift_;
  string role = "Use";
  string constraint = "Any";
  // How many cycles after issue the operand is read, as an accumulator may be.
  int readDelay = 0;
  // Whether the finishing pass can make the instruction read it from its spill slot instead.
  bit mayFold = false;
}

class Use<OperandKind kind_, int shift_ = 0, int delay = 0> : Operand<kind_, shift_> {
  let readDelay = delay;
}

class Def<OperandKind kind_, int shift_ = 0> : Operand<kind_, shift_> { let role = "Def"; }

// Written before the uses are read, so it shares a register with none.
class EarlyDef<OperandKind kind_, int shift_ = 0> : Operand<kind_, shift_> { let role = "EarlyDef"; }

// Overwrites the register of the operand numbered `use`.
class TiedDef<OperandKind kind_, int shift_, int use> : Def<kind_, shift_> {
  let constraint = "Tied(" # use # ")";
}

// Best given the register of the operand numbered `use`, if that one dies here.
class HintedDef<OperandKind kind_, int shift_, int use> : Def<kind_, shift_> {
  let constraint = "Prefer(" # use # ")";
}

// Cycles until the result is ready; a mask of the pipes that can run it; cycles it holds one for.
class Timing<int latency_, int pipes_, int occupancy_ = 1> {
  int latency = latency_;
  int pipes = pipes_;
  int occupancy = occupancy_;
}

// `$0`, `$1` and so on in the syntax are the operands, of which the definitions come first.
class Instruction<string syntax_, int bits_, list<Operand> operands_, Timing timing_> {
  // Empty for a pseudo-instruction, which the target's finishing pass must replace.
  string syntax = syntax_;
  // The encoding with every operand's field zero.
  int encoding = bits_;
  int size = 4;
  list<Operand> operands = operands_;
  Timing timing = timing_;
  // Names of `Properties`.
  list<string> properties = [];
  // Masks of the target's status registers, such as its flags, which are never allocated.
  int statusReads = 0;
  int statusWrites = 0;
  // For a branch, the width of its signed displacement in bytes.
  int reachBits = 0;
  // Rows that differ only in type share a `Family`, in which `member` numbers them.
  string family = "";
  int member = 0;
  // The constants, in the target's `feature` module, for what a processor needs to run it.
  list<string> requires = [];
  // The ops that it computes from their operands' registers, in order, on `lanes` of `laneBits`.
  // A CPU then needs no arm for them, and `Subtarget::row_for` says that they are legal.
  list<string> selects = [];
  int laneBits = 0;
  int lanes = 1;
}

def Free : Timing<0, 0>;

class Pseudo<string text> : Instruction<"", 0, [], Free> { string summary = text; }

let properties = ["BARRIER"] in
def ENTRY : Pseudo<"`[definitions...]`: the parameters, in their registers. Opens the entry block">;
def PHI : Pseudo<"`[to, a value for each predecessor]`. Phis open their block">;
def COPY : Pseudo<"`[to, from]`, of equal size, in any classes">;
let properties = ["REMATERIALIZABLE"] in
def UNDEFINED : Pseudo<"`[to]`: whatever the register holds">;
def COLLECT : Pseudo<"`[tuple, its parts...]`">;
def SPLIT : Pseudo<"`[parts..., their tuple]`">;
let properties = ["TERMINATOR", "NO_FALLTHROUGH"] in
def JUMP : Pseudo<"`[block]`">;

// The allocator replaces all of the above but `JUMP` with these. None may change a status register.
def MOVE : Pseudo<"`[to, from]`">;
def SWAP : Pseudo<"`[a, b]`: exchanges two registers of one class">;
let properties = ["STORES"] in
def SPILL : Pseudo<"`[register, slot]`">;
let properties = ["LOADS"] in
def RELOAD : Pseudo<"`[register, slot]`">;

// The one that a finishing pass leaves, for the unwind tables.
let size = 0, properties = ["BARRIER"] in
def FRAME_CHANGE : Pseudo<"`[index]`: one of the frame's changes holds from here on">;

#endif
