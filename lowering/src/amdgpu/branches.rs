//! Branches past 128 KiB, and the one distance that gfx1010 gets wrong.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{
    chip::Chip,
    finish::SALU_HAS_WRITTEN,
    registers::{TEMPORARY_PAIR, sgpr},
    table::op,
};
use crate::{
    Target,
    cfg::Block,
    emit::Assembler,
    mir::{Function, Inst, Operand, Properties},
    operands,
};

impl Chip {
    /// Those between a long branch's `s_getpc` and its first addition.
    pub(super) fn bytes_after_getpc(self) -> u8 {
        if self.is_gfx12() { 4 } else { 0 }
    }
}

/// Jumps through an address. `scc` is never live from one block to the next.
pub fn lengthen(function: &mut Function, mut branch: Inst, chip: Chip) -> SmallVec<[Inst; 4]> {
    let (to, loc) = (function.operands(branch)[0], branch.loc);
    let [low, high] = [TEMPORARY_PAIR, sgpr(TEMPORARY_PAIR.index + 1)];
    let mut code = SmallVec::new();
    let mut add =
        |row, operands: &[Operand]| code.push(function.make(row, operands.iter().copied(), loc));
    add(op::S_GETPC_B64, &operands![low]);
    if chip.is_gfx12() {
        add(op::S_WAITCNT_DEPCTR, &operands![SALU_HAS_WRITTEN]);
    }
    add(op::S_ADD_FAR_LOW, &operands![low, low, to]);
    add(op::S_ADD_FAR_HIGH, &operands![high, high, to]);
    if chip.is_gfx12() {
        add(op::S_WAITCNT_DEPCTR, &operands![SALU_HAS_WRITTEN]);
    }
    add(op::S_SETPC_B64, &operands![low]);
    if chip.invert_branch(function, &mut branch) {
        // The two additions have literals.
        let words = code.len() as i64 + 2;
        code.insert(0, function.make(branch.opcode, operands![words], loc));
    }
    let launch = function.launch.as_mut().expect("selection made it");
    launch.scalar_registers = launch.scalar_registers.max(u32::from(high.index) + 1);
    code
}

/// Puts a no-op after each branch over exactly 63 words. That moves only the branches before it
/// further from their targets, so one sweep from the end is enough.
pub fn avoid_faulty_distance(function: &mut Function, chip: Chip) {
    const FAULTY_BYTES: u32 = 4 * 0x3f;
    let mut bytes_to_end = SecondaryMap::<Block, Option<u32>>::new();
    let mut behind = 0;
    for position in (0..function.layout.len()).rev() {
        let block = function.layout[position];
        for index in (0..function.blocks[block].len()).rev() {
            let inst = function.blocks[block][index];
            if function.info(inst).is(Properties::TERMINATOR)
                && let Some(to) = function.operands(inst).first().and_then(|to| to.as_block())
                && bytes_to_end[to].is_some_and(|rest| behind - rest == FAULTY_BYTES)
            {
                let filler = function.make(op::S_NOP, operands![0], inst.loc);
                function.blocks[block].insert(index + 1, filler);
                behind += 4;
            }
            behind += chip.size(function, inst);
        }
        bytes_to_end[block] = Some(behind);
    }
}
