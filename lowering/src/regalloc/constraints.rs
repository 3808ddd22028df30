//! Instructions that need values moved, reloaded or evicted first.
//!
//! An instruction has two phases: its uses are read, and its results are written. Each operand
//! locks registers for the phases that it needs, and displaces what is there. A displaced value
//! takes a free register or is spilled. All of it becomes one parallel move ahead of the
//! instruction. Nothing that is locked is displaced, so this ends.

use super::{Allocator, value::vreg_at};
use crate::{
    Error, Result,
    mir::{Bank, Constraint, Inst, Properties, RegSet, Role, VReg},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phases {
    Reading,
    Writing,
    Both,
}

/// The work on the current instruction.
#[derive(Default)]
pub struct Step {
    /// The values whose registers are free after the uses are read.
    pub leaving: Vec<VReg>,
    /// Live values that are looking for a register.
    homeless: Vec<VReg>,
    moved: Vec<VReg>,
    /// Values that an operand needs in a register that is not their own.
    pub copies: Vec<(VReg, u8)>,
    /// The operands that have no register yet, and the results that have one.
    open: Vec<usize>,
    pub results: Vec<(VReg, u8)>,
    pub is_call: bool,
}

impl Allocator<'_> {
    pub(super) fn satisfy_constraints(&mut self, inst: Inst) -> Result<()> {
        self.step.is_call = self.function.info(inst).is(Properties::CALL);
        for index in 0..self.step.leaving.len() {
            self.mark_leaving(self.step.leaving[index]);
        }
        self.lock_fixed(inst);
        self.keep_ties_in_place(inst);
        if self.step.is_call {
            self.for_each_resident(|this, vreg, register| {
                if !this.values[vreg].is_leaving
                    && !this.class_of(vreg).preserved.contains(register)
                {
                    this.displace(vreg);
                }
            });
        }
        self.house_homeless()?;
        let mut open = std::mem::take(&mut self.step.open);
        open.sort_by_key(|&index| {
            let reg = self.function.operands(inst)[index].reg();
            let is_late = reg.role == Role::Def && !matches!(reg.constraint, Constraint::Tied(_));
            (
                is_late,
                std::cmp::Reverse(self.values[vreg_at(self.function, inst, index)].size),
            )
        });
        for index in open.drain(..) {
            self.place_result(inst, index)?;
            self.house_homeless()?;
        }
        self.step.open = open;

        for index in 0..self.function.operands(inst).len() {
            if let Some((reg, vreg)) = self.allocated_operand(inst, index)
                && self.is_free_use(inst, index)
            {
                debug_assert_eq!(reg.role, Role::Use);
                let value = &mut self.values[vreg];
                value.is_required = false;
                let register = value.register.expect("a required value is housed");
                self.assign(inst, index, vreg, register);
            }
        }
        self.finish_step(Some(inst));
        self.rehouse_strays(inst)
    }

    /// Moves each fixed result that arrived outside its class into it.
    pub(super) fn rehouse_strays(&mut self, inst: Inst) -> Result<()> {
        for index in 0..self.function.operands(inst).len() {
            if let Some((reg, vreg)) = self.allocated_operand(inst, index)
                && reg.role != Role::Use
                && !self.class_of(vreg).starts.contains(reg.phys.index)
            {
                if self.values[vreg].register.is_some() {
                    self.displace(vreg);
                }
                let bank = self.bank_mut(reg.phys.bank);
                bank.free = bank.free & bank.allocatable;
            }
        }
        if !self.step.homeless.is_empty() {
            self.step.is_call = false;
            self.house_homeless()?;
            self.finish_step(None);
        }
        Ok(())
    }

    /// Whether the operand is a use that may be in any register of its class.
    fn is_free_use(&self, inst: Inst, index: usize) -> bool {
        let operands = self.function.operands(inst);
        let reg = operands[index].reg();
        let mut results = operands
            .iter()
            .map_while(|operand| operand.as_reg().filter(|reg| reg.role != Role::Use));
        reg.role == Role::Use
            && reg.constraint != Constraint::Fixed
            && !results.any(|result| matches!(result.constraint, Constraint::Tied(tied) if usize::from(tied) == index))
    }

    fn lock_fixed(&mut self, inst: Inst) {
        for index in 0..self.function.operands(inst).len() {
            let Some((reg, vreg)) = self.allocated_operand(inst, index) else {
                continue;
            };
            let tied_to = match reg.constraint {
                Constraint::Tied(tied) => {
                    Some(self.function.operands(inst)[usize::from(tied)].reg())
                }
                _ => None,
            };
            let fixed = [Some(reg), tied_to]
                .into_iter()
                .flatten()
                .find(|reg| reg.constraint == Constraint::Fixed);
            match (reg.role, fixed.map(|reg| reg.phys.index)) {
                (Role::Use, Some(start)) => {
                    if self.values[vreg].register != Some(start) {
                        self.vacate(vreg, start, Phases::Reading);
                    }
                    self.lock(vreg, start, Phases::Reading);
                    self.step.copies.push((vreg, start));
                }
                (Role::Use, None) => {
                    if self.is_free_use(inst, index) {
                        let value = &mut self.values[vreg];
                        value.is_required = true;
                        if value.register.is_none() && !value.is_moved {
                            self.displace(vreg);
                        }
                    }
                }
                (role, Some(start)) => {
                    let phases = if role == Role::Def {
                        Phases::Writing
                    } else {
                        Phases::Both
                    };
                    self.vacate(vreg, start, phases);
                    self.lock_result(vreg, start, phases);
                    self.assign(inst, index, vreg, start);
                }
                (_, None) => self.step.open.push(index),
            }
        }
    }

    /// Gives each tied result the register of its use, if that dies or the result is expected there.
    fn keep_ties_in_place(&mut self, inst: Inst) {
        let mut open = std::mem::take(&mut self.step.open);
        open.retain(|&index| {
            let Constraint::Tied(tied) = self.function.operands(inst)[index].reg().constraint
            else {
                return true;
            };
            let output = vreg_at(self.function, inst, index);
            let input = vreg_at(self.function, inst, tied.into());
            let (value, bank) = (&self.values[input], self.bank(self.values[input].bank));
            let unlocked = bank.allocatable - bank.locked_in - bank.locked_out;
            let Some(start) = value
                .register
                .filter(|&start| self.fits(output, start, unlocked))
            else {
                return true;
            };
            if !value.is_leaving {
                let partner = self.values[output].partner.expand();
                if partner.is_none_or(|partner| self.values[partner].birth_register != Some(start))
                {
                    return true;
                }
                self.displace(input);
            }
            self.tie(inst, index, tied.into(), start);
            false
        });
        self.step.open = open;
    }

    fn tie(&mut self, inst: Inst, index: usize, tied: usize, start: u8) {
        let output = vreg_at(self.function, inst, index);
        let input = vreg_at(self.function, inst, tied);
        self.lock_result(output, start, Phases::Both);
        self.step.copies.push((input, start));
        self.assign(inst, index, output, start);
        self.assign(inst, tied, input, start);
    }

    fn place_result(&mut self, inst: Inst, index: usize) -> Result<()> {
        let reg = self.function.operands(inst)[index].reg();
        let vreg = vreg_at(self.function, inst, index);
        let preferred = match reg.constraint {
            Constraint::Tied(tied) => {
                let start = self.acquire(vreg, Phases::Both, None)?;
                self.tie(inst, index, tied.into(), start);
                return Ok(());
            }
            Constraint::Prefer(other) => (self.allocated_operand(inst, other.into()))
                .and_then(|(_, other)| self.values[other].register),
            _ => None,
        };
        let phases = if reg.role == Role::Def {
            Phases::Writing
        } else {
            Phases::Both
        };
        let start = self.acquire(vreg, phases, preferred)?;
        self.lock_result(vreg, start, phases);
        self.assign(inst, index, vreg, start);
        Ok(())
    }

    /// Finds a register for each displaced value, or spills it. Operands go first, the largest and
    /// most confined ahead; then the values that are needed soonest.
    pub(super) fn house_homeless(&mut self) -> Result<()> {
        let mut sorted = 0;
        while !self.step.homeless.is_empty() {
            if self.step.homeless.len() > sorted.max(1) {
                let mut homeless = std::mem::take(&mut self.step.homeless);
                homeless.sort_unstable_by_key(|&vreg| {
                    let value = &self.values[vreg];
                    let urgency = if value.is_required {
                        u32::MAX - self.class_of(vreg).starts.len()
                    } else {
                        self.eviction_cost(value).to_bits()
                    };
                    (value.is_required, value.size, urgency, vreg)
                });
                self.step.homeless = homeless;
            }
            let vreg = self.step.homeless.pop().expect("there is one");
            sorted = self.step.homeless.len();
            self.house(vreg)?;
        }
        Ok(())
    }

    fn house(&mut self, vreg: VReg) -> Result<()> {
        let value = &self.values[vreg];
        let (bank, is_required, origin) = (value.bank, value.is_required, value.origin);
        let mut found = None;
        if !value.is_leaving {
            let mut free = self.available(bank, Phases::Both);
            if self.step.is_call {
                free = free & self.registers.class(value.class).preserved;
                if !self.is_worth_preserving(vreg) {
                    free = RegSet::default();
                }
            }
            found = self.choose(vreg, free, None);
            let reading = self.available(bank, Phases::Reading);
            let can_stay = origin.is_some_and(|start| self.fits(vreg, start, reading));
            if found.is_none() && is_required && !self.step.is_call && !can_stay {
                found = self.evict_for(vreg, Phases::Both);
            }
            if found.is_none() {
                self.evict_after_reading(vreg);
            }
        }
        if found.is_none() && is_required {
            found = Some(self.acquire(vreg, Phases::Reading, origin)?);
        }
        if let Some(start) = found {
            self.place(vreg, start);
            if self.values[vreg].is_leaving {
                self.mark_leaving(vreg);
            }
            if is_required {
                self.lock(vreg, start, Phases::Reading);
            }
        }
        Ok(())
    }

    pub(super) fn available(&self, bank: Bank, phases: Phases) -> RegSet {
        let bank = self.bank(bank);
        match phases {
            Phases::Reading => bank.free - bank.locked_in,
            Phases::Writing => (bank.free | bank.leaving) - bank.locked_out,
            Phases::Both => bank.free - bank.locked_in - bank.locked_out,
        }
    }

    /// Finds or makes room for a value.
    pub(super) fn acquire(
        &mut self,
        vreg: VReg,
        phases: Phases,
        preferred: Option<u8>,
    ) -> Result<u8> {
        let free = self.available(self.values[vreg].bank, phases);
        let found = self.choose(vreg, free, preferred);
        found
            .or_else(|| self.evict_for(vreg, phases))
            .ok_or_else(|| {
                let class = self.registers.class(self.values[vreg].class).name;
                Error::new(
                    self.loc,
                    format!("this operation needs more {class} registers than there are"),
                )
            })
    }

    /// Clears the unlocked registers whose values are cheapest to lose.
    fn evict_for(&mut self, vreg: VReg, phases: Phases) -> Option<u8> {
        let value = &self.values[vreg];
        let bank = self.bank(value.bank);
        let locked = match phases {
            Phases::Reading => bank.locked_in,
            Phases::Writing => bank.locked_out,
            Phases::Both => bank.locked_in | bank.locked_out,
        };
        let free = self.available(value.bank, phases);
        let starts =
            self.class_of(vreg).starts & (bank.allocatable - locked).run_starts(value.size);
        if let Some(start) = self.cheapest_to_clear(vreg, starts, free) {
            self.vacate(vreg, start, phases);
            return Some(start);
        }
        let mut best = (f32::INFINITY, None);
        for start in starts.iter() {
            let (mut cost, mut previous) = (0.0, None);
            for register in (0..value.size).map(|offset| start + offset) {
                let occupant = bank.occupant(register);
                if !free.contains(register) && previous.replace(occupant) != Some(occupant) {
                    cost += self.eviction_cost(&self.values[occupant]);
                }
            }
            if cost < best.0 {
                best = (cost, Some(start));
            }
        }
        self.vacate(vreg, best.1?, phases);
        best.1
    }

    /// Displaces whatever would be in the way of `vreg` at `start`.
    fn vacate(&mut self, vreg: VReg, start: u8, phases: Phases) {
        let (bank, size) = (self.values[vreg].bank, self.values[vreg].size);
        for register in (0..size).map(|offset| start + offset) {
            let bank = self.bank(bank);
            let is_writing = phases == Phases::Writing;
            let is_occupied = (bank.allocatable - bank.free).contains(register);
            if !is_occupied || is_writing && bank.leaving.contains(register) {
                continue;
            }
            let occupant = bank.occupant(register);
            if is_writing && bank.locked_in.contains(register) && self.values[occupant].is_required
            {
                self.evict_after_reading(occupant);
            } else {
                self.displace(occupant);
            }
        }
    }

    fn displace(&mut self, vreg: VReg) {
        self.note_move(vreg);
        let value = &self.values[vreg];
        if let Some(start) = value.register {
            let bank = &mut self.banks[usize::from(value.bank.0)];
            bank.leaving = bank.leaving - value.span(start);
        }
        self.release(vreg);
        self.step.homeless.push(vreg);
    }

    pub(super) fn note_move(&mut self, vreg: VReg) {
        let value = &mut self.values[vreg];
        if !std::mem::replace(&mut value.is_moved, true) {
            value.origin = value.register;
            self.step.moved.push(vreg);
        }
    }

    fn evict_after_reading(&mut self, vreg: VReg) {
        if let Some(register) = self.values[vreg].source() {
            self.save(vreg, register);
        }
        self.step.leaving.push(vreg);
        self.mark_leaving(vreg);
    }

    fn mark_leaving(&mut self, vreg: VReg) {
        let value = &mut self.values[vreg];
        value.is_leaving = true;
        if let Some(start) = value.register {
            self.banks[usize::from(value.bank.0)].leaving |= value.span(start);
        }
    }

    fn lock(&mut self, vreg: VReg, start: u8, phases: Phases) {
        let value = &self.values[vreg];
        let bank = &mut self.banks[usize::from(value.bank.0)];
        let span = value.span(start);
        bank.used |= span;
        if phases != Phases::Writing {
            bank.locked_in |= span;
        }
        if phases != Phases::Reading {
            bank.locked_out |= span;
        }
    }

    pub(super) fn lock_result(&mut self, vreg: VReg, start: u8, phases: Phases) {
        self.lock(vreg, start, phases);
        self.step.results.push((vreg, start));
    }

    /// Emits the moves and the instruction, and brings the state up to date.
    pub(super) fn finish_step(&mut self, inst: Option<Inst>) {
        while let Some((vreg, start)) = self.step.copies.pop() {
            let value = &self.values[vreg];
            if value.register != Some(start) {
                self.move_value(vreg, value.source(), start);
            }
        }
        while let Some(vreg) = self.step.moved.pop() {
            let value = &mut self.values[vreg];
            value.is_moved = false;
            if let Some(start) = value.register {
                let origin = value.origin;
                value.is_saved |= origin.is_none();
                self.move_value(vreg, origin, start);
            }
        }
        self.emit_moves();
        while let Some(vreg) = self.step.leaving.pop() {
            self.values[vreg].is_leaving = false;
            self.release(vreg);
        }
        for bank in &mut self.banks {
            (bank.leaving, bank.locked_in, bank.locked_out) = Default::default();
        }
        self.code.extend(inst);
        while let Some((vreg, start)) = self.step.results.pop() {
            self.define(vreg, start);
        }
    }
}
