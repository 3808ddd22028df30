//! Allocates one instruction. Most find their uses in registers and room for their result.

use super::{
    Allocator, Banks,
    value::{Recovery, result, vreg_at},
};
use crate::{
    Result,
    mir::{Constraint, Inst, Operand, Properties, Reg, RegSet, Role, VReg, pseudo},
};

impl Allocator<'_> {
    #[inline]
    pub(super) fn allocate_instruction(&mut self, mut inst: Inst) -> Result<()> {
        self.loc = inst.loc;
        let is_call = self.function.info(inst).is(Properties::CALL);
        let mut is_simple = !is_call;
        let (mut definition, mut missing) = (None, 0);
        self.step.leaving.clear();
        for (index, operand) in self.function.operand_pool[inst].iter_mut().enumerate() {
            let Operand::Reg(reg) = operand else { continue };
            let Some(vreg) = reg.vreg.expand() else {
                continue;
            };
            let value = &mut self.values[vreg];
            if !value.is_allocated {
                continue;
            }
            if reg.role != Role::Use {
                is_simple &= definition.is_none()
                    && reg.role == Role::Def
                    && reg.constraint != Constraint::Fixed;
                definition = Some((index, vreg, reg.constraint));
                continue;
            }
            if self.liveness.pass_use(value, self.position) {
                self.step.leaving.push(vreg);
            }
            match value.register {
                Some(register) => {
                    value.is_original_read |= !value.is_saved;
                    if reg.constraint == Constraint::Fixed {
                        is_simple &= reg.phys.index == register;
                    } else {
                        reg.phys = value.physical(register);
                    }
                }
                None => missing += 1,
            }
        }

        if self.run == Banks::PerLane {
            for index in 0..self.function.operands(inst).len() {
                if let Some((_, vreg)) = self.allocated_operand(inst, index)
                    && let Some(register) = self.values[vreg].register
                {
                    self.postpone_store(vreg, register);
                }
            }
        }
        if inst.opcode.0 <= pseudo::SPLIT.0 && self.allocate_pseudo(&mut inst)? {
            return Ok(());
        }
        if is_call {
            self.next_call = self.liveness.call_after(self.position);
        }
        let folded = (missing > 0).then(|| self.fold_use(inst)).flatten();
        is_simple &= missing == usize::from(folded.is_some());
        if !(is_simple && self.try_in_place(inst, definition)) {
            self.satisfy_constraints(inst)?;
        }
        if let Some((index, operand)) = folded {
            self.function.operands_mut(inst)[index] = operand;
        }
        Ok(())
    }

    /// Says whether that is all that the instruction needs.
    fn allocate_pseudo(&mut self, inst: &mut Inst) -> Result<bool> {
        if inst.opcode == pseudo::ENTRY {
            if self.run == Banks::Uniform {
                self.code.push(*inst);
            }
            for index in 0..self.function.operands(*inst).len() {
                if let Some((reg, vreg)) = self.allocated_operand(*inst, index) {
                    self.define(vreg, reg.phys.index);
                }
            }
            self.rehouse_strays(*inst)?;
            return Ok(true);
        }
        let value = &self.values[result(self.function, *inst)];
        if inst.opcode == pseudo::COPY
            && value.bank != self.values[vreg_at(self.function, *inst, 1)].bank
        {
            inst.opcode = pseudo::MOVE;
            return Ok(false);
        }
        if !value.is_allocated {
            self.code.push(*inst);
        } else if value.recovery != Recovery::Undefined {
            self.transfer(*inst)?;
        }
        Ok(true)
    }

    /// Allocates an instruction whose uses are in place, if that takes no move.
    #[inline]
    fn try_in_place(&mut self, inst: Inst, definition: Option<(usize, VReg, Constraint)>) -> bool {
        let mut chosen = None;
        if let Some((index, vreg, constraint)) = definition {
            let bank = self.values[vreg].bank;
            let mut free = self.bank(bank).free;
            for &leaving in &self.step.leaving {
                let value = &self.values[leaving];
                if let Some(start) = value.register.filter(|_| value.bank == bank) {
                    (0..value.size).for_each(|offset| free.insert(start + offset));
                }
            }
            let register_of = |index: u8| {
                let reg = self.function.operands(inst)[usize::from(index)].as_reg()?;
                (reg.phys.bank == bank).then_some(reg.phys.index)
            };
            let start = match constraint {
                Constraint::Tied(index) => {
                    register_of(index).filter(|&start| self.fits(vreg, start, free))
                }
                Constraint::Prefer(index) => self.choose(vreg, free, register_of(index)),
                _ => self.choose(vreg, free, None),
            };
            let Some(start) = start else { return false };
            self.assign(inst, index, vreg, start);
            chosen = Some((vreg, start));
        }
        for index in 0..self.step.leaving.len() {
            self.release(self.step.leaving[index]);
        }
        self.code.push(inst);
        if let Some((vreg, start)) = chosen {
            self.define(vreg, start);
        }
        true
    }

    /// Whether the value may be at `start`, taking only `free` registers.
    #[inline]
    pub(super) fn fits(&self, vreg: VReg, start: u8, free: RegSet) -> bool {
        self.class_of(vreg).starts.contains(start)
            && (0..self.values[vreg].size).all(|offset| free.contains(start + offset))
    }

    /// The operand, if it is a virtual register that this run allocates.
    #[inline]
    pub(super) fn allocated_operand(&self, inst: Inst, index: usize) -> Option<(Reg, VReg)> {
        let reg = self.function.operands(inst)[index].as_reg()?;
        let vreg = reg.vreg.expand()?;
        self.values[vreg].is_allocated.then_some((reg, vreg))
    }

    #[inline]
    pub(super) fn assign(&mut self, inst: Inst, index: usize, vreg: VReg, start: u8) {
        if let Operand::Reg(reg) = &mut self.function.operands_mut(inst)[index] {
            reg.phys = self.values[vreg].physical(start);
        }
    }
}
