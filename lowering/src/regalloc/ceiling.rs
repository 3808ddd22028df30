//! Keeps a kernel within the registers of its occupancy, where gaps between tuples would take it past.
//!
//! Under such a ceiling, values move to close the gaps. If one would have to spill, the attempt is
//! dropped for a higher ceiling, and at last for none.

use super::{Allocator, Banks, allocate_banks, constraints::Phases};
use crate::{
    Result,
    cfg::Cfg,
    mir::{Function, Occupancy, RegSet, VReg},
};

/// How many ceilings are tried.
const ATTEMPTS: usize = 2;
/// Spilled scalars take the lanes of a register, of which even a narrow wave has 32.
const SPILLED_BYTES: u64 = 32 * 4;
/// What it costs to move a value that nothing has read yet, which may still be loading.
const UNREAD_COST: u32 = 4;

pub fn allocate_for_waves(function: &mut Function, cfg: &Cfg, lane_cfg: &Cfg) -> Result<()> {
    let slots = function.frame.slots.len();
    allocate_banks(function, cfg, Banks::Uniform, None)?;
    let spilled = function.frame.slots.values().skip(slots);
    let taken = (spilled.map(|slot| slot.size).sum::<u64>()).div_ceil(SPILLED_BYTES) as u32;
    for mut ceiling in ceilings(function) {
        if taken > ceiling.registers / 2 {
            continue;
        }
        ceiling.registers -= taken;
        let mut attempt = function.clone();
        if let Ok(true) = allocate_banks(&mut attempt, lane_cfg, Banks::PerLane, Some(ceiling)) {
            *function = attempt;
            return Ok(());
        }
    }
    allocate_banks(function, lane_cfg, Banks::PerLane, None).map(drop)
}

/// The calling convention has registers of its own, and the lowest occupancy is no ceiling.
fn ceilings(function: &Function) -> Vec<Occupancy> {
    let launch = function.launch.as_ref();
    let launch = launch.filter(|launch| launch.kernel.is_some() && !function.frame.has_calls);
    let levels = launch.and_then(|launch| Some(launch.occupancies.split_last()?.1));
    levels
        .into_iter()
        .flatten()
        .copied()
        .take(ATTEMPTS)
        .collect()
}

impl Allocator<'_> {
    /// The one of `starts` that the fewest moves make `free` for a tuple in a GPU's lanes, if moves
    /// alone can.
    pub(super) fn cheapest_to_clear(
        &self,
        tuple: VReg,
        starts: RegSet,
        free: RegSet,
    ) -> Option<u8> {
        let value = &self.values[tuple];
        if self.run != Banks::PerLane || self.step.is_call || free.len() < value.size.into() {
            return None;
        }
        let bank = self.bank(value.bank);
        let cost = |start: u8| {
            let mut gaps = self.available(value.bank, Phases::Both) - value.span(start);
            let (mut cost, mut previous) = (0, None);
            for register in (value.span(start) - free).iter() {
                let vreg = bank.occupant(register);
                if previous.replace(vreg) != Some(vreg) {
                    let occupant = &self.values[vreg];
                    let homes = self.class_of(vreg).starts & gaps.run_starts(occupant.size);
                    gaps = gaps - occupant.span(homes.lowest()?);
                    let each = if occupant.last_use == 0 {
                        UNREAD_COST
                    } else {
                        1
                    };
                    cost += each * u32::from(occupant.size);
                }
            }
            Some((cost, start))
        };
        Some(starts.iter().filter_map(cost).min()?.1)
    }
}
