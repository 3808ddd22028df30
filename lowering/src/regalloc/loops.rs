//! What is in the registers when a loop starts.
//!
//! The loop is surveyed for the registers that its own values need. What is left goes to the
//! values that it reads, the most often read first, and then to those that only pass through. So
//! spills and reloads happen ahead of the loop and after it, unless the loop itself does not fit.

use cranelift_entity::SecondaryMap;

use super::{
    Allocator,
    banks::Claim,
    flow::{Cycle, Position},
    liveness::Liveness,
    value::{Recovery, Value, result},
};
use crate::mir::{Inst, Operand, Properties, Role, VReg};

/// Loops with more levels than this inside them are not surveyed, which keeps the time linear.
const MAX_HEIGHT: u32 = 5;

/// The weight of a use that runs once in each iteration, where frequencies are known.
const ONCE: f32 = 64.0;

#[derive(Default)]
pub struct Survey {
    /// The values from outside that the loop reads.
    invariants: Vec<VReg>,
    /// For each of them, an estimate of how often. Zero for any other value.
    weights: SecondaryMap<VReg, u32>,
    /// For each position and bank, how many registers the loop's own values give up.
    deaths: Vec<i32>,
    demands: Vec<Demand>,
    /// Whether every iteration makes a call.
    always_calls: bool,
    /// How often it makes one, in the units of `weights`, where frequencies are known.
    calls: u32,
}

/// The registers of one bank that values defined in the loop need.
#[derive(Clone, Copy, Default)]
struct Demand {
    now: i32,
    peak: i32,
    /// The peak in the blocks that every iteration runs, apart from inner loops.
    sure_peak: i32,
    across_calls: i32,
}

impl Allocator<'_> {
    pub(super) fn enter_loop(
        &mut self,
        cycle: &Cycle,
        header: &[Inst],
        phis: &mut [(VReg, Option<u8>)],
    ) {
        let has_calls = self.next_call < cycle.end;
        if cycle.height > MAX_HEIGHT {
            self.place_phis(phis, has_calls);
        } else {
            let mut survey = std::mem::take(&mut self.boundaries.survey);
            self.survey(&mut survey, cycle, header, phis);
            self.share_out(&mut survey, phis, has_calls);
            for vreg in survey.invariants.drain(..) {
                survey.weights[vreg] = 0;
            }
            self.boundaries.survey = survey;
        }
        self.for_each_resident(|this, vreg, register| {
            let value = &mut this.values[vreg];
            value.home = Some(register);
            let is_phi = value.start == cycle.start;
            let claim = Claim {
                from: if is_phi {
                    value.contested_from
                } else {
                    cycle.end - 1
                },
                until: cycle.end,
            };
            if is_phi || has_calls {
                this.banks[usize::from(value.bank.0)].claim(value.span(register), claim);
            }
        });
    }

    fn survey(
        &self,
        survey: &mut Survey,
        cycle: &Cycle,
        header: &[Inst],
        phis: &[(VReg, Option<u8>)],
    ) {
        let banks = self.banks.len();
        (survey.always_calls, survey.calls) = (false, 0);
        survey.demands.clear();
        survey.demands.resize(banks, Demand::default());
        survey.deaths.clear();
        survey
            .deaths
            .resize((cycle.end - cycle.start + 2) as usize * banks, 0);
        for &(phi, _) in phis {
            survey.add_birth(&self.liveness, cycle, &self.values[phi], true);
        }
        for rank in cycle.first..=cycle.last {
            let span = self.flow.span(rank);
            let code = if rank == cycle.first {
                header
            } else {
                &self.function.blocks[span.block]
            };
            let height = self.flow.cycle(rank).map_or(0, |inner| inner.height);
            let share = self.flow.share(rank, cycle.first);
            let weight = match share {
                Some(share) => (share * ONCE).ceil().max(1.0) as u32,
                None => (if span.is_conditional { 2 } else { 4 }) << (3 * (cycle.height - height)),
            };
            let is_sure = share.is_none() || !span.is_conditional && height == cycle.height;
            if rank != cycle.first {
                for &phi in self.flow.phis(rank) {
                    survey.add_birth(
                        &self.liveness,
                        cycle,
                        &self.values[result(self.function, phi)],
                        is_sure,
                    );
                }
            }
            survey.advance(cycle, span.start, false);
            let mut call_weight = 0;
            for (position, &inst) in (span.start + 1..).zip(&code[span.phi_count as usize..]) {
                let is_call = self.function.info(inst).is(Properties::CALL);
                match share {
                    _ if !is_call => {}
                    Some(_) => {
                        survey.always_calls |= is_sure;
                        call_weight = weight;
                    }
                    None => survey.always_calls |= !span.is_conditional,
                }
                survey.advance(cycle, position, is_call);
                for operand in self.function.operands(inst) {
                    let Operand::Reg(reg) = operand else { continue };
                    let Some(vreg) = reg.vreg.expand() else {
                        continue;
                    };
                    let value = &self.values[vreg];
                    if !value.is_allocated || value.recovery == Recovery::Undefined {
                        continue;
                    }
                    if reg.role != Role::Use {
                        survey.add_birth(&self.liveness, cycle, value, is_sure);
                    } else if value.start < cycle.start {
                        let total = &mut survey.weights[vreg];
                        if *total == 0 {
                            survey.invariants.push(vreg);
                        }
                        *total = total.saturating_add(weight);
                    }
                }
            }
            survey.calls = survey.calls.saturating_add(call_weight);
            survey.advance(cycle, span.end, false);
        }
    }

    /// Decides which values start the loop in registers, and in which.
    fn share_out(&mut self, survey: &mut Survey, phis: &mut [(VReg, Option<u8>)], has_calls: bool) {
        let mut candidates = survey.invariants.clone();
        // An irreducible loop can read values that do not reach this entry.
        candidates.retain(|&vreg| {
            self.liveness
                .is_live_in(self.flow, &self.values[vreg], self.rank)
        });
        self.for_each_resident(|_, vreg, _| {
            if survey.weights[vreg] == 0 {
                candidates.push(vreg);
            }
        });
        candidates.sort_by_key(|&vreg| {
            let value = &self.values[vreg];
            let cost = if value.recovery == Recovery::Reload {
                2
            } else {
                1
            };
            let weight = survey.weights[vreg].saturating_mul(cost);
            (
                std::cmp::Reverse((weight, cost)),
                self.liveness.next_use(value),
            )
        });

        // For each bank: the registers left, and the preserved ones among them.
        let mut rooms: smallvec::SmallVec<[(i32, i32); 4]> =
            (self.banks.iter().zip(&survey.demands))
                .map(|(bank, demand)| {
                    (
                        bank.allocatable.len() as i32 - demand.peak,
                        bank.preserved.len() as i32 - demand.across_calls,
                    )
                })
                .collect();
        for (bank, room) in rooms.iter_mut().enumerate() {
            let invariants = survey.invariants.iter().map(|&vreg| &self.values[vreg]);
            let sizes = invariants
                .filter(|value| usize::from(value.bank.0) == bank)
                .map(|value| i32::from(value.size));
            // Those that do not fit need a register to pass through.
            if sizes.clone().sum::<i32>() > room.0 {
                room.0 -= sizes.max().unwrap_or(0);
            }
        }

        // The phis that are read last wait in their slots, if the loop's own values do not fit.
        if rooms.iter().any(|room| room.0 < 0) {
            phis.sort_by_key(|&(phi, _)| self.liveness.next_use(&self.values[phi]));
        }
        let mut kept_phis = phis.to_vec();
        kept_phis.reverse();
        // A block that is not always run makes its own room.
        let mut shortages: smallvec::SmallVec<[i32; 4]> = (rooms.iter().zip(&survey.demands))
            .map(|(room, demand)| -room.0 - (demand.peak - demand.sure_peak))
            .collect();
        kept_phis.retain(|&(phi, _)| {
            let value = &self.values[phi];
            let shortage = &mut shortages[usize::from(value.bank.0)];
            let is_clobbered = survey.always_calls
                && self.crosses_call(value)
                && self.class_of(phi).preserved.is_empty();
            let is_kept = *shortage <= 0 && !is_clobbered;
            *shortage -= i32::from(value.size);
            is_kept
        });
        kept_phis.reverse();

        // Each that is left to place, and whether it is to survive calls.
        let mut unplaced = Vec::new();
        for vreg in candidates {
            let value = &self.values[vreg];
            let size = i32::from(value.size);
            let (room, preserved_room) = &mut rooms[usize::from(value.bank.0)];
            let preserved = self.class_of(vreg).preserved;
            let is_preserved = has_calls && *preserved_room >= size && !preserved.is_empty();
            let outweighs_calls = !survey.always_calls && survey.weights[vreg] > survey.calls;
            if *room < size || has_calls && !is_preserved && !outweighs_calls {
                self.release(vreg);
                continue;
            }
            *room -= size;
            *preserved_room -= if is_preserved { size } else { 0 };
            if value
                .register
                .is_none_or(|start| is_preserved && !preserved.contains(start))
            {
                self.values[vreg].is_saved |= value.register.is_none();
                self.release(vreg);
                unplaced.push((vreg, is_preserved));
            }
        }
        self.place_phis(&kept_phis, has_calls);
        for (vreg, is_preserved) in unplaced {
            let value = &self.values[vreg];
            let mut free = self.bank(value.bank).free;
            if is_preserved {
                free = free & self.registers.class(value.class).preserved;
            }
            if let Some(start) = self.choose(vreg, free, None) {
                self.place(vreg, start);
            }
        }
    }
}

impl Survey {
    #[inline]
    fn add_birth(&mut self, liveness: &Liveness, cycle: &Cycle, value: &Value, is_sure: bool) {
        let bank = usize::from(value.bank.0);
        let demand = &mut self.demands[bank];
        demand.now += i32::from(value.size);
        demand.peak = demand.peak.max(demand.now);
        if is_sure {
            demand.sure_peak = demand.sure_peak.max(demand.now);
        }
        let death = liveness
            .death_by(value, cycle.end)
            .max(value.start + 1)
            .min(cycle.end + 1)
            - cycle.start;
        self.deaths[death as usize * self.demands.len() + bank] += i32::from(value.size);
    }

    #[inline]
    fn advance(&mut self, cycle: &Cycle, position: Position, is_call: bool) {
        let first = (position - cycle.start) as usize * self.demands.len();
        for (demand, deaths) in self.demands.iter_mut().zip(&self.deaths[first..]) {
            demand.now -= deaths;
            if is_call {
                demand.across_calls = demand.across_calls.max(demand.now);
            }
        }
    }
}
