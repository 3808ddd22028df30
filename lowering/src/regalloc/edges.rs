//! Makes what a block leaves in registers and slots into what its successor expects.
//!
//! Stores come first, while the registers are intact. Copies between slots follow, and then one
//! parallel move. A slot that the edge both reads and writes is copied aside before any of that.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Allocator,
    flow::Rank,
    value::{Recovery, result, vreg_at},
};
use crate::mir::{RegSet, VReg};

/// A phi and its input on one edge.
#[derive(Clone, Copy)]
struct Input {
    phi: VReg,
    value: VReg,
    from: Option<u8>,
    to: Option<u8>,
}

impl Allocator<'_> {
    /// Adds the moves at the end of each predecessor of a join.
    pub(super) fn resolve_joins(&mut self) {
        let flow = self.flow;
        self.adopt(0..0);
        for to in flow.ranks().filter(|&to| flow.is_join(to)) {
            // The registers that the join expects are not spare.
            self.adopt(self.boundaries.entries[to as usize].clone());
            for &phi in flow.phis(to) {
                let phi = result(self.function, phi);
                if let Some(start) = self.values[phi].birth_register {
                    self.place(phi, start);
                }
            }
            for from in flow.predecessors(to) {
                let span = flow.span(from);
                (self.rank, self.position) = (from, span.end);
                self.loc = self.function.blocks[span.block]
                    .last()
                    .map_or(self.loc, |inst| inst.loc);
                self.resolve_edge(from, to);
                if !self.code.is_empty() {
                    assert_eq!(flow.successors(from).count(), 1, "an edge is critical");
                    let index = self.function.terminators_start(span.block);
                    self.function.blocks[span.block].splice(index..index, self.code.drain(..));
                }
            }
        }
    }

    /// Emits the moves for one edge. The registers hold what its target expects.
    pub(super) fn resolve_edge(&mut self, from: Rank, to: Rank) {
        let exit = self.boundaries.exits[from as usize].clone();
        for index in exit.clone() {
            let resident = self.boundaries.residents[index];
            let value = &mut self.values[resident.vreg];
            (value.is_moved, value.origin) = (true, Some(resident.register));
            // A phi of the target is another value by then, though it has the same name.
            let is_kept = value.register.is_some() && value.rank != to;
            let expects_saved = value.is_saved;
            if resident.is_saved || is_kept && !expects_saved {
                continue;
            }
            if is_kept || self.liveness.is_live_in(self.flow, value, to) {
                value.is_original_read |= is_kept;
                value.is_saved = false;
                self.save(resident.vreg, resident.register);
                self.values[resident.vreg].is_saved = expects_saved;
            }
        }
        for index in self.boundaries.entries[to as usize].clone() {
            let resident = self.boundaries.residents[index];
            self.move_value(
                resident.vreg,
                self.register_at_exit(resident.vreg),
                resident.register,
            );
        }
        self.resolve_phis(from, to);
        for index in exit {
            self.values[self.boundaries.residents[index].vreg].is_moved = false;
        }
        self.emit_moves();
    }

    fn register_at_exit(&self, vreg: VReg) -> Option<u8> {
        self.values[vreg]
            .origin
            .filter(|_| self.values[vreg].is_moved)
    }

    fn resolve_phis(&mut self, rank: Rank, to: Rank) {
        let column = self.flow.span(rank).column as usize;
        let mut through_slots = Vec::new();
        for &inst in self.flow.phis(to) {
            let (phi, value) = (
                result(self.function, inst),
                vreg_at(self.function, inst, 1 + column),
            );
            if self.values[phi].is_unused() || self.values[value].recovery == Recovery::Undefined {
                continue;
            }
            let (mut from, to) = (
                self.register_at_exit(value),
                self.values[phi].birth_register,
            );
            let input = &self.values[value];
            if to.is_some()
                && from != to
                && input.recovery == Recovery::Rematerialize
                && input.rank == rank
                && !input.is_original_read
            {
                // Building it in place saves the move, and may break a cycle.
                from = None;
            }
            self.values[value].is_original_read |= from.is_some();
            match (from, to) {
                (Some(_), Some(to)) => self.move_value(value, from, to),
                _ => through_slots.push(Input {
                    phi,
                    value,
                    from,
                    to,
                }),
            }
        }
        if !through_slots.is_empty() {
            self.resolve_through_slots(rank, through_slots);
        }
    }

    fn resolve_through_slots(&mut self, from: Rank, mut inputs: Vec<Input>) {
        inputs.retain(|input| {
            let value = &self.values[input.value];
            let is_in_slot = value.recovery == Recovery::Reload
                && (input.from.is_none() || value.is_saved_at_birth);
            input.to.is_some()
                || !is_in_slot
                || self.slot_owner(input.value) != self.slot_owner(input.phi)
        });
        let mut written = FxHashSet::default();
        for input in inputs.iter().filter(|input| input.to.is_none()) {
            written.insert(self.slot_owner(input.phi));
        }
        let mut set_aside = FxHashMap::default();
        let mut copies = Vec::new();
        for input in inputs.iter_mut().filter(|input| input.from.is_none()) {
            let value = input.value;
            if self.values[value].recovery == Recovery::Reload
                && written.contains(&self.slot_owner(value))
            {
                input.value = *set_aside.entry(value).or_insert_with(|| {
                    let aside = self.temporary(self.values[value].class);
                    copies.push((value, aside));
                    aside
                });
            }
        }
        self.copy_slots(from, &copies);
        copies.clear();
        for Input {
            phi,
            value,
            from,
            to,
        } in inputs
        {
            match (from, to) {
                (_, Some(to)) => self.move_value(value, from, to),
                (Some(from), None) => self.store(phi, from, phi, 0),
                (None, None) => copies.push((value, phi)),
            }
        }
        self.copy_slots(from, &copies);
    }

    /// Recovers each first value into the slot of the second, through registers that are free at
    /// the end of `rank` or else borrowed.
    fn copy_slots(&mut self, rank: Rank, copies: &[(VReg, VReg)]) {
        if copies.is_empty() {
            return;
        }
        let mut busy = vec![RegSet::default(); self.banks.len()];
        for resident in &self.boundaries.residents[self.boundaries.exits[rank as usize].clone()] {
            let value = &self.values[resident.vreg];
            busy[usize::from(value.bank.0)] |= value.span(resident.register);
        }
        let mut borrowed = Vec::new();
        for &(from, to) in copies {
            let value = self.values[from].clone();
            let (bank, busy) = (self.bank(value.bank), &mut busy[usize::from(value.bank.0)]);
            let starts = self.class_of(from).starts;
            let cheap = bank.allocatable - (bank.costly - bank.used);
            let start = [cheap - *busy, bank.allocatable - *busy, bank.allocatable]
                .into_iter()
                .find_map(|free| (starts & free.run_starts(value.size)).lowest())
                .expect("the class has a register");
            let span = value.span(start);
            for register in (span & *busy).iter() {
                let unit = self.unit(value.bank);
                let keeper = self.temporary(self.values[unit].class);
                self.store(keeper, register, keeper, 0);
                borrowed.push((keeper, register));
            }
            *busy = *busy - span;
            self.bank_mut(value.bank).used |= span;
            self.recover(from, 0, from, start);
            self.store(to, start, to, 0);
        }
        for (keeper, register) in borrowed {
            self.recover(keeper, 0, keeper, register);
        }
    }
}
