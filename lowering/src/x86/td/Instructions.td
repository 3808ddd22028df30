// x86-64-v3, in AT&T syntax. Timings are those of Intel's cores since Skylake.

include "Instruction.td"

include "Operands.td"
include "Formats.td"
include "Timings.td"

include "Pseudos.td"
include "Control.td"
include "Integer.td"
include "Memory.td"
include "Float.td"
include "Vector.td"
include "Lanes.td"
