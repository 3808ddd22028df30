// The instructions of POWER9 that the selector uses.
//
// Rows that differ only in type are named `FAMILY_TYPE`; `shape.rs` numbers the members.

include "Instruction.td"
include "Operands.td"
include "Timings.td"
include "Pseudos.td"
include "Integer.td"
include "Control.td"
include "Memory.td"
include "Float.td"
include "Vector.td"
include "Lanes.td"
