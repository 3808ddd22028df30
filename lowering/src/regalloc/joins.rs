//! What is in the registers when a block starts. A live value that is in none is in its slot.

use std::ops::Range;

use super::{
    Allocator,
    flow::Rank,
    value::{Recovery, result, vreg_at},
};
use crate::mir::{Inst, VReg};

/// A way into a join with at most this share of its runs pays for what the others keep.
const RARE_SHARE: f32 = 0.36;

/// A value in a register at the start or end of a block.
#[derive(Clone, Copy)]
pub struct Resident {
    pub vreg: VReg,
    pub register: u8,
    pub is_saved: bool,
}

/// The residents at both ends of each block so far. Those at a start leave out its phis, and are
/// only kept where an edge has to be resolved.
#[derive(Default)]
pub struct Boundaries {
    pub residents: Vec<Resident>,
    pub entries: Vec<Range<usize>>,
    pub exits: Vec<Range<usize>>,
    /// The phis being placed, each with the register that its input comes in.
    pub phis: Vec<(VReg, Option<u8>)>,
    pub survey: super::loops::Survey,
}

impl Allocator<'_> {
    /// `code` is the block's own, which is out of the function for now.
    pub(super) fn enter_block(&mut self, code: &[Inst]) {
        let (flow, rank) = (self.flow, self.rank);
        self.loc = code.first().map_or(self.loc, |inst| inst.loc);
        let earlier = flow.predecessors(rank).filter(|&from| from < rank);
        // Of the usual ways here the one that lost least, so that a path with a call pays for its
        // own reloads.
        let model = earlier.max_by_key(|&from| {
            let kept = self.boundaries.exits[from as usize].len();
            (!self.is_rare_way(from), kept, from)
        });
        if model.is_none_or(|model| model + 1 != rank) {
            self.adopt(model.map_or(0..0, |model| self.boundaries.exits[model as usize].clone()));
        }
        let mut phis = std::mem::take(&mut self.boundaries.phis);
        for &phi in flow.phis(rank) {
            let vreg = result(self.function, phi);
            let input = model
                .map(|model| vreg_at(self.function, phi, 1 + flow.span(model).column as usize));
            if !self.values[vreg].is_unused() {
                phis.push((vreg, input.and_then(|input| self.values[input].register)));
            }
        }
        self.for_each_resident(|this, vreg, _| {
            if !this.liveness.is_live_in(flow, &this.values[vreg], rank) {
                this.release(vreg);
            }
        });

        let is_join = flow.is_join(rank);
        if is_join {
            self.merge_predecessors(model);
        }
        match flow.cycle(rank).filter(|cycle| cycle.first == rank) {
            Some(cycle) => self.enter_loop(cycle, code, &mut phis),
            None => self.place_phis(&phis, false),
        }
        let entry = if is_join || !phis.is_empty() {
            self.snapshot(true)
        } else {
            0..0
        };
        self.boundaries.entries.push(entry);
        if let Some(from) = model.filter(|_| !is_join && !phis.is_empty()) {
            // Any slot that it borrows must be clear of the inputs, which end with that block.
            self.position = flow.span(from).end;
            self.resolve_edge(from, rank);
            self.position = flow.span(rank).start;
        }
        for (phi, _) in phis.drain(..) {
            let value = &mut self.values[phi];
            value.birth_index = self.code.len() as u32;
            value.is_saved = false;
            value.is_saved_at_birth |= value.birth_register.is_none();
        }
        self.boundaries.phis = phis;
    }

    pub(super) fn leave_block(&mut self) {
        let column = self.flow.span(self.rank).column as usize;
        for to in self.flow.successors(self.rank) {
            for &phi in self.flow.phis(to) {
                let input = vreg_at(self.function, phi, 1 + column);
                self.liveness
                    .pass_use(&mut self.values[input], self.position);
                // A GPU's many sums leave their loop in place, and the way round it follows them.
                let (register, phi) = (self.values[input].register, result(self.function, phi));
                let phi = &mut self.values[phi];
                if self.registers.banks[usize::from(phi.bank.0)].is_per_lane {
                    phi.home = phi.home.or(register);
                }
            }
        }
        let exit = self.snapshot(false);
        self.boundaries.exits.push(exit);
    }

    fn snapshot(&mut self, is_entry: bool) -> Range<usize> {
        let first = self.boundaries.residents.len();
        self.for_each_resident(|this, vreg, register| {
            let value = &this.values[vreg];
            if !is_entry || value.start != this.position {
                let is_saved = value.is_saved;
                this.boundaries.residents.push(Resident {
                    vreg,
                    register,
                    is_saved,
                });
            }
        });
        first..self.boundaries.residents.len()
    }

    /// Replaces the contents of the registers.
    pub(super) fn adopt(&mut self, residents: Range<usize>) {
        self.for_each_resident(|this, vreg, _| this.release(vreg));
        for index in residents {
            let resident = self.boundaries.residents[index];
            self.place(resident.vreg, resident.register);
            self.values[resident.vreg].is_saved = resident.is_saved;
        }
    }

    /// Drops the values that another predecessor would have to reload in vain.
    fn merge_predecessors(&mut self, model: Option<Rank>) {
        let (flow, rank) = (self.flow, self.rank);
        for from in flow
            .predecessors(rank)
            .filter(|&from| from < rank && Some(from) != model)
        {
            let exit = self.boundaries.exits[from as usize].clone();
            for resident in &self.boundaries.residents[exit] {
                let value = &mut self.values[resident.vreg];
                if value.register.is_some() {
                    value.is_required = true;
                    value.is_saved &= resident.is_saved;
                }
            }
            let is_rare = self.is_rare_way(from);
            self.for_each_resident(|this, vreg, _| {
                let is_kept = std::mem::take(&mut this.values[vreg].is_required)
                    || this.is_needed_soon(vreg)
                    || is_rare && this.is_expected_by_loop(vreg);
                if !is_kept {
                    this.release(vreg);
                }
            });
        }
    }

    fn is_rare_way(&self, from: Rank) -> bool {
        (self.flow.share(from, self.rank)).is_some_and(|share| share <= RARE_SHARE)
    }

    /// Whether the value is read again before the current loop is left.
    fn is_expected_by_loop(&self, vreg: VReg) -> bool {
        let value = &self.values[vreg];
        self.flow.cycle(self.rank).is_some_and(|cycle| {
            self.liveness.next_use(value) <= cycle.end
                || value.start < cycle.start && value.last_use >= cycle.start
        })
    }

    fn is_needed_soon(&self, vreg: VReg) -> bool {
        let value = &self.values[vreg];
        let next = self.liveness.next_use(value);
        match self.flow.cycle(self.rank) {
            // The loop's header expects what it was given.
            Some(cycle) => {
                next < self.next_call.min(cycle.end + 1)
                    || value.start < cycle.start && self.next_call > cycle.end
            }
            None => {
                value.recovery == Recovery::Reload
                    && next < self.next_call.min(self.flow.span(self.rank).end)
            }
        }
    }

    /// Gives each phi the register of its input if it can, and any other if there is one.
    pub(super) fn place_phis(&mut self, phis: &[(VReg, Option<u8>)], has_calls: bool) {
        for &(phi, input) in phis {
            let value = &self.values[phi];
            let needs_preserved = has_calls && self.crosses_call(value);
            // A result that is returned at once arrives where it is returned.
            let is_returned = self.flow.successors(self.rank).next().is_none()
                && self.flow.span(self.rank).runs.is_some()
                && value.end < self.next_call;
            let input = value.wanted.filter(|_| is_returned).or(input);
            if let Some(start) = input
                && self.fits(phi, start, self.bank(value.bank).free)
                && (!needs_preserved || self.class_of(phi).preserved.contains(start))
            {
                self.define(phi, start);
            }
        }
        for &(phi, input) in phis {
            let value = &mut self.values[phi];
            if value.register.is_none() {
                value.home = None;
                let free = self.banks[usize::from(value.bank.0)].free;
                if let Some(start) = self.choose(phi, free, input) {
                    self.define(phi, start);
                }
            }
        }
    }
}
