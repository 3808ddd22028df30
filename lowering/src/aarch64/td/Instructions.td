// The instructions of Armv8-A and its extensions that the selector uses, timed for Neoverse N1.
//
// Rows that differ only in type are named `FAMILY_TYPE`. A family may span files: `ADD` has the
// members `W` and `X` as well as every vector arrangement.

include "Instruction.td"

include "Operands.td"
include "Timings.td"
include "Shapes.td"

include "Pseudos.td"
include "Integer.td"
include "Control.td"
include "Memory.td"
include "Float.td"
include "Vector.td"
include "Lanes.td"
include "Dots.td"
