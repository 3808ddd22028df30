//! Which free register a value gets, and which value loses its register.

use super::{
    Allocator,
    banks::Claim,
    liveness::Extent,
    value::{Recovery, Value},
};
use crate::mir::{RegSet, VReg};

/// How many partners of partners to ask for a register.
const PARTNER_DEPTH: usize = 4;
/// How many loops to look out through for a use, and how much further away each puts it.
const LOOP_DEPTH: usize = 4;
const LOOP_EXIT_DISTANCE: f32 = 1e6;

impl Allocator<'_> {
    /// The best place for a value among the `free` registers.
    #[inline]
    pub(super) fn choose(&mut self, vreg: VReg, free: RegSet, preferred: Option<u8>) -> Option<u8> {
        let value = &self.values[vreg];
        let class = self.class_of(vreg);
        let mut starts = class.starts & free.run_starts(value.size);
        if starts.is_empty() {
            return None;
        }
        if let Some(planned) = self.planned(value, starts) {
            return Some(planned);
        }
        let partner_crosses = |partner: VReg| self.values[partner].end > self.next_call;
        if self.crosses_call(value)
            || value.end < self.next_call && value.partner.expand().is_some_and(partner_crosses)
        {
            starts = narrow(starts, class.preserved);
        }
        let fits = |hint: Option<u8>| hint.filter(|&start| starts.contains(start));
        if let Some(wanted) = fits(value.wanted) {
            return Some(wanted);
        }
        if let Some(start) = self.plan_tuple(vreg, free, starts, fits(preferred)) {
            return Some(start);
        }
        let unclaimed = self.unclaimed(vreg, starts);
        if let Some(preferred) = preferred.filter(|&start| unclaimed.contains(start)) {
            return Some(preferred);
        }
        self.first_in_order(vreg, unclaimed)
    }

    /// Whether keeping the value in a register would keep it there during a call.
    #[inline]
    pub(super) fn crosses_call(&self, value: &Value) -> bool {
        value.end > self.next_call
            && (value.recovery == Recovery::Reload
                || value.extent != Extent::LOCAL
                || self
                    .flow
                    .cycle(self.rank)
                    .is_some_and(|cycle| self.next_call < cycle.end))
    }

    /// The register that the value, or one that it flows into, has or is meant to have.
    #[inline]
    fn planned<'a>(&'a self, mut value: &'a Value, starts: RegSet) -> Option<u8> {
        let mut offset = 0_u8;
        for _ in 0..=PARTNER_DEPTH {
            let start = value.home.and_then(|home| home.checked_add(offset));
            if start.is_some_and(|start| starts.contains(start)) {
                return start;
            }
            offset = offset.saturating_add(value.partner_offset);
            value = &self.values[value.partner.expand()?];
        }
        None
    }

    /// Finds room for the whole tuple when the first of its parts is defined.
    #[inline]
    fn plan_tuple(
        &mut self,
        part: VReg,
        free: RegSet,
        starts: RegSet,
        preferred: Option<u8>,
    ) -> Option<u8> {
        let value = &self.values[part];
        let (tuple, offset) = (value.partner.expand()?, value.partner_offset);
        let whole = &self.values[tuple];
        if whole.size <= value.size || whole.home.is_some() {
            return None;
        }
        let claim = Claim {
            from: self.position,
            until: whole.start,
        };
        // A part that overwrites its source is likely to replace a whole tuple, part by part.
        let in_place = preferred
            .and_then(|own| own.checked_sub(offset))
            .filter(|&start| {
                self.class_of(tuple).starts.contains(start)
                    && (whole.span(start) & free).len() == u32::from(value.size)
            });
        let start = in_place.or_else(|| self.choose(tuple, free, None))?;
        let whole = &mut self.values[tuple];
        whole.home = Some(start);
        let (bank, span) = (whole.bank, whole.span(start));
        // A phi's other inputs will follow this one.
        if let Some(phi) = whole.partner.expand().filter(|_| whole.partner_offset == 0) {
            let phi = &mut self.values[phi];
            if phi.home.is_none() && phi.start == self.flow.span(phi.rank).start {
                phi.home = Some(start);
            }
        }
        self.bank_mut(bank).claim(span, claim);
        Some(start + offset).filter(|&start| starts.contains(start))
    }

    /// Those of `starts` that keep clear of values to come, or else all.
    #[inline]
    fn unclaimed(&mut self, vreg: VReg, starts: RegSet) -> RegSet {
        let value = &self.values[vreg];
        let bank = &mut self.banks[usize::from(value.bank.0)];
        let contested = if value.size == 1 {
            bank.claimed & starts
        } else {
            bank.claimed
        };
        if contested.is_empty() {
            return starts;
        }
        let mut clear = bank.allocatable;
        for register in contested.iter() {
            let claim = bank.claims[usize::from(register)];
            if claim.until < self.position {
                bank.claimed.remove(register);
            } else if value.end > claim.from {
                clear.remove(register);
            }
        }
        narrow(starts, clear.run_starts(value.size))
    }

    #[inline]
    fn first_in_order(&self, vreg: VReg, starts: RegSet) -> Option<u8> {
        let value = &self.values[vreg];
        let bank = self.bank(value.bank);
        let cheap = bank.allocatable - (bank.costly - bank.used);
        let starts = narrow(starts, cheap.run_starts(value.size));
        // Leaves the preserved registers to the values that need them.
        let starts = if self.function.frame.has_calls {
            narrow(starts, starts - bank.preserved)
        } else {
            starts
        };
        if self.class_of(vreg).is_rising {
            return starts.lowest();
        }
        let order = &self.registers.class(value.class).order;
        order.iter().copied().find(|&start| starts.contains(start))
    }

    /// Roughly how many instructions run before the value is next read.
    #[inline]
    pub(super) fn distance(&self, value: &Value) -> f32 {
        let next = self.liveness.next_use(value);
        let mut exits = 0.0;
        for cycle in self.flow.cycles_around(self.rank).take(LOOP_DEPTH) {
            if next <= cycle.end {
                break;
            }
            if value.start < cycle.start && value.last_use >= cycle.start {
                return exits + (cycle.end - self.position + value.last_use - cycle.start) as f32;
            }
            exits += LOOP_EXIT_DISTANCE;
        }
        exits + (next - self.position) as f32
    }

    /// What it costs to take the value's register away.
    #[inline]
    pub(super) fn eviction_cost(&self, value: &Value) -> f32 {
        let traffic = match value.recovery {
            Recovery::Undefined => 0.0,
            Recovery::Rematerialize => 0.25,
            Recovery::Reload if value.is_saved || value.is_saved_at_birth => 0.6,
            Recovery::Reload => 1.0,
        };
        let distance = if value.last_use == self.position && value.is_required {
            0.01
        } else {
            self.distance(value) + 1.0
        };
        traffic * f32::from(value.size) / distance
    }
}

/// The members of `set` that are `better`, or all if none is.
#[inline]
fn narrow(set: RegSet, better: RegSet) -> RegSet {
    let both = set & better;
    if both.is_empty() { set } else { both }
}
