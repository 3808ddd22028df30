//! Operands that are read straight from memory, on a machine whose instructions can.
//!
//! Such a value is recovered into [`PhysReg::IN_MEMORY`] just ahead of its user, and the finishing
//! pass makes one instruction of the two. So it takes no register, and evicts nothing.

use super::{Allocator, value::Recovery};
use crate::mir::{Inst, Operand, PhysReg, Properties, Reg, VReg};

impl Allocator<'_> {
    /// Leaves one of the instruction's uses in memory, if that is better than loading it. Hides it
    /// from the rest of the allocator, and returns its index and what to put back there.
    pub(super) fn fold_use(&mut self, inst: Inst) -> Option<(usize, Operand)> {
        let info = Some(self.function.info(inst)).filter(|info| !info.is(Properties::LOADS))?;
        let (listed, operands) = (info.operands, self.function.operands(inst));
        let (index, vreg) = (0..listed.len()).rev().find_map(|index| {
            let vreg = operands[index]
                .as_vreg()
                .filter(|_| listed[index].may_fold)?;
            let mentions = operands
                .iter()
                .filter(|other| other.as_vreg() == Some(vreg));
            (self.is_better_folded(vreg) && mentions.count() == 1).then_some((index, vreg))
        })?;
        let reg = operands[index].reg();
        let value = &self.values[vreg];
        let phys = value.physical(PhysReg::IN_MEMORY);
        self.step.leaving.retain(|&other| other != vreg);
        self.bank_mut(phys.bank).used.insert(phys.index);
        self.recover(vreg, 0, vreg, phys.index);
        self.function.operands_mut(inst)[index] = Operand::Imm(0);
        Some((index, Operand::Reg(Reg { phys, ..reg })))
    }

    fn is_better_folded(&self, vreg: VReg) -> bool {
        let value = &self.values[vreg];
        let is_in_memory = value.register.is_none()
            && match value.recovery {
                Recovery::Reload => true,
                Recovery::Rematerialize => {
                    (self.function.info(self.liveness.recipes[&vreg])).is(Properties::LOADS)
                }
                Recovery::Undefined => false,
            };
        // The result needs a register too.
        let has_room = || (self.bank(value.bank).free & self.class_of(vreg).starts).len() > 1;
        let is_needed_again = self.liveness.next_use(value) <= self.flow.span(self.rank).end;
        is_in_memory && !(is_needed_again && has_room())
    }
}
