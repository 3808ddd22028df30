//! Steps around the faults of particular processors.

use crate::{
    aarch64::table::op,
    mir::{Function, Properties},
};

/// Cortex-A53's erratum 835769: a 64-bit multiply-add may be wrong if it directly follows a load
/// or store. A `nop` goes between the two.
pub fn separate_multiply_adds(function: &mut Function) {
    let affected = [
        op::MADD_X,
        op::MSUB_X,
        op::SMADDL,
        op::SMSUBL,
        op::UMADDL,
        op::UMSUBL,
    ];
    let mut follows_access = false;
    for block in function.layout.clone() {
        for inst in std::mem::take(&mut function.blocks[block]) {
            if follows_access && affected.contains(&inst.opcode) {
                let nop = function.make(op::NOP, [], inst.loc);
                function.blocks[block].push(nop);
            }
            function.blocks[block].push(inst);
            // Atomic accesses are barriers, and a few loads are neither.
            follows_access = function
                .info(inst)
                .is(Properties::LOADS | Properties::STORES | Properties::BARRIER)
                || inst.opcode == op::LDR_GOT;
        }
    }
}
