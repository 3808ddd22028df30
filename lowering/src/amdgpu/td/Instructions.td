// AMDGPU's instructions. The table is generated once for each line of `variants`, as `variant`.
//
// Every chip has the same rows. A row that a chip lacks has no syntax there.

include "Instruction.td"
include "Operands.td"
include "Formats.td"
include "Scalar.td"
include "Vector.td"
include "Memory.td"
include "Intrinsics.td"
include "Matrix.td"

// Pseudo-instructions.

// `[mask]`: a branch whose lanes may differ, until the control flow is made linear.
def DIVERGE : Instruction<"", 0, [Use<Mask>], Salu> {
  let properties = ["TERMINATOR", "NO_FALLTHROUGH"];
}

// 64-bit arithmetic, which stays whole through allocation so that it can work in place.
let statusWrites = Scc in
foreach name = ["S_ADD_U64", "S_SUB_U64"] in
def name : Instruction<"", 0, [HintedDef<S64, 0, 1>, Use<SSrc64>, Use<SSrc64>], Salu>;
foreach name = ["V_ADD_U64", "V_SUB_U64"] in
def name : Instruction<"", 0, [HintedDef<V64, 0, 2>, EarlyDef<Mask>, Use<Src64>, Use<Src64>], Valu>;

let properties = ["REMATERIALIZABLE"] in {
  def S_CONSTANT_B64 : Instruction<"", 0, [Def<S64>, Use<SSrc64>], Salu>;
  def V_CONSTANT_B64 : Instruction<"", 0, [Def<V64>, Use<Src64>], Valu>;
  // `[to, slot]`
  def V_SLOT_ADDRESS : Instruction<"", 0, [Def<V32>, Use<Hidden>], Valu>;
}

// `[to, symbol]`: its address, or that of its entry in the global offset table.
let statusWrites = Scc in
foreach name = ["S_ADDRESS", "S_GOT_ENTRY"] in
def name : Instruction<"", 0, [Def<S64>, Use<Hidden>], Salu>;
