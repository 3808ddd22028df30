//! Which value is in each register.

use cranelift_entity::EntityRef;

use super::{Allocator, flow::Position};
use crate::mir::{Function, Occupancy, RegClass, RegSet, VReg};

/// A class as this function may use it. The sets hold the first register of each tuple.
pub struct Class {
    pub starts: RegSet,
    /// Where a value survives a call.
    pub preserved: RegSet,
    /// Whether the lowest register is always the best.
    pub is_rising: bool,
}

/// A register is kept for a value to come from whatever would be live in it after `from`.
#[derive(Clone, Copy, Default)]
pub struct Claim {
    pub from: Position,
    pub until: Position,
}

pub struct BankState {
    pub allocatable: RegSet,
    /// The registers that some class keeps across calls.
    pub preserved: RegSet,
    /// Those that the function has to save if it uses them.
    pub costly: RegSet,
    /// Its widest class of single registers.
    pub unit_class: Option<RegClass>,
    pub used: RegSet,
    pub free: RegSet,
    /// The first register of each value.
    pub heads: RegSet,
    /// Meaningful for registers that are not free.
    pub occupants: [VReg; 256],
    pub claimed: RegSet,
    pub claims: [Claim; 256],

    // These are empty between instructions.
    /// Occupied while the uses are read, but not after.
    pub leaving: RegSet,
    /// Promised to an operand while the uses are read.
    pub locked_in: RegSet,
    /// Promised to a result.
    pub locked_out: RegSet,
}

pub fn describe(function: &Function, ceiling: Option<Occupancy>) -> (Vec<Class>, Vec<BankState>) {
    let registers = function.registers;
    let mut banks: Vec<_> = registers.banks.iter().map(|_| BankState::new()).collect();
    let mut unreserved = vec![RegSet([u64::MAX; 4]); banks.len()];
    for reserved in &function.frame.reserved {
        unreserved[usize::from(reserved.bank.0)].remove(reserved.index);
    }
    if let Some(ceiling) = ceiling {
        let open = &mut unreserved[usize::from(ceiling.bank.0)];
        (ceiling.registers..256).for_each(|index| open.remove(index as u8));
    }
    let classes = (0..)
        .map(RegClass)
        .zip(&registers.classes)
        .map(|(id, info)| {
            let bank = &mut banks[usize::from(info.bank.0)];
            let starts = info.allowed & unreserved[usize::from(info.bank.0)].run_starts(info.size);
            if info.size == 1 {
                bank.allocatable |= starts;
                bank.preserved |= info.preserved & starts;
                let width = |class| {
                    (
                        registers.class(class).spill_bytes,
                        registers.class(class).order.len(),
                    )
                };
                if bank.unit_class.is_none_or(|other| width(id) > width(other)) {
                    bank.unit_class = Some(id);
                }
            }
            Class {
                starts,
                preserved: starts & info.preserved.run_starts(info.size),
                is_rising: info.order.is_sorted(),
            }
        });
    let classes = classes.collect();
    for bank in &mut banks {
        bank.free = bank.allocatable;
        if !function.frame.preserves_nothing {
            bank.costly = bank.preserved;
        }
    }
    (classes, banks)
}

impl BankState {
    fn new() -> Self {
        let none = RegSet::default();
        Self {
            allocatable: none,
            preserved: none,
            costly: none,
            unit_class: None,
            used: none,
            free: none,
            heads: none,
            occupants: [VReg::new(0); 256],
            claimed: none,
            claims: [Claim::default(); 256],
            leaving: none,
            locked_in: none,
            locked_out: none,
        }
    }

    #[inline]
    pub fn occupant(&self, register: u8) -> VReg {
        self.occupants[usize::from(register)]
    }

    pub fn claim(&mut self, registers: RegSet, claim: Claim) {
        self.claimed |= registers;
        for register in registers.iter() {
            self.claims[usize::from(register)] = claim;
        }
    }
}

impl Allocator<'_> {
    #[inline]
    pub(super) fn place(&mut self, vreg: VReg, start: u8) {
        let value = &mut self.values[vreg];
        let bank = &mut self.banks[usize::from(value.bank.0)];
        value.register = Some(start);
        bank.heads.insert(start);
        for offset in 0..value.size {
            bank.free.remove(start + offset);
            bank.used.insert(start + offset);
            bank.occupants[usize::from(start + offset)] = vreg;
        }
    }

    /// Frees the value's register, if it has one.
    #[inline]
    pub(super) fn release(&mut self, vreg: VReg) {
        let value = &mut self.values[vreg];
        if let Some(start) = value.register.take() {
            let bank = &mut self.banks[usize::from(value.bank.0)];
            bank.heads.remove(start);
            (0..value.size).for_each(|offset| bank.free.insert(start + offset));
        }
    }

    /// Calls `visit` on each value that is in a register now.
    #[inline]
    pub(super) fn for_each_resident(&mut self, mut visit: impl FnMut(&mut Self, VReg, u8)) {
        for bank in 0..self.banks.len() {
            for register in self.banks[bank].heads.iter() {
                visit(self, self.banks[bank].occupant(register), register);
            }
        }
    }

    /// Records that the code so far leaves a new value in a register.
    #[inline]
    pub(super) fn define(&mut self, vreg: VReg, start: u8) {
        self.place(vreg, start);
        let value = &mut self.values[vreg];
        (value.home, value.birth_register) = (Some(start), Some(start));
        value.birth_index = self.code.len() as u32;
        if value.is_unused() {
            self.release(vreg);
        } else if let Some(partner) = value.partner.expand() {
            let planned = start.checked_sub(value.partner_offset);
            let partner = &mut self.values[partner];
            // A phi's other inputs will follow its first.
            if partner.home.is_none() && partner.start == self.flow.span(partner.rank).start {
                partner.home = planned;
            }
        }
    }
}
