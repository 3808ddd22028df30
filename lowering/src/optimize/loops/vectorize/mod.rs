//! Runs several iterations of a loop in step, so that they share vectors and loaded values.
//!
//! The loop that fills the lanes need not be innermost. Then the loops inside it stay as they are,
//! and each lane follows them alone, so a strict sum keeps its order. The loop around it may add
//! rows, which makes a *tile* of registers.
//!
//! | Step | Finds |
//! | --- | --- |
//! | [`nest`] | counters, trip counts, and how each address moves |
//! | [`roles`], [`carried`] | which values differ across the tile, and what passes between iterations |
//! | [`searches`], [`sums`] | the reductions that are more than one operation |
//! | [`transfers`], [`packing`] | how each access fills or empties a vector |
//! | [`dependence`] | whether that order is safe, and what only a test at run time can tell |
//! | [`cost`], [`plan`], [`tiling`] | the best of a bounded number of tiles, none of which is built |
//! | [`emit`] | the new loops, ahead of the original, which stays for whatever they cannot do |

mod carried;
mod cost;
mod emit;
mod packing;
mod plan;
mod roles;
mod searches;
mod sums;
mod tiling;
mod transfers;

use std::{cmp::Reverse, rc::Rc};

use dialects::Flags;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{
    Flow, LoopShape,
    nest::{self, Nest, Obstacle, dependence},
};
use crate::{SourceLoc, cfg::Loop, ir::Function, optimize::Context};

use plan::{Plan, Planner};

pub(in crate::optimize) struct Outcome {
    pub changed: bool,
    /// The innermost loops that stay scalar.
    pub declined: Vec<(SourceLoc, Obstacle)>,
}

/// What is known of the loops just inside one.
#[derive(Default)]
struct Inside {
    nests: Vec<Rc<Nest>>,
    plans: Vec<Plan>,
    declined: Vec<(SourceLoc, Obstacle)>,
    /// The cycles that those plans save, in one iteration of the loop around them.
    saving: f32,
    /// Whether a tile might do better than they do.
    invites_tile: bool,
}

pub(in crate::optimize) fn run(
    function: &mut Function,
    flow: &Flow,
    shapes: &[LoopShape],
    context: &Context,
) -> Outcome {
    let mut insides = FxHashMap::<Option<Loop>, Inside>::default();
    for shape in shapes {
        let inside = insides.remove(&Some(shape.id)).unwrap_or_default();
        let around = insides.entry(flow.loops.parent(shape.id)).or_default();
        around.add(function, flow, shape, context, inside);
    }
    let (mut plans, mut declined) = (Vec::new(), Vec::new());
    for inside in insides.into_values() {
        plans.extend(inside.plans);
        declined.extend(inside.declined);
    }
    // The other version of a loop that became vectors needs no excuse.
    if context.journal.is_some() {
        let done = FxHashSet::from_iter(
            plans
                .iter()
                .flat_map(|plan| &plan.nest.levels)
                .map(|level| level.shape.location(function)),
        );
        declined.retain(|(loc, _)| !done.contains(loc));
    }
    sort_for_emission(&mut plans, flow);
    for plan in &plans {
        context.note_loop(function, &plan.lane_level().shape, || plan.summary());
        emit::run(
            function,
            flow,
            plan,
            context.target.tuning().limits().vector_bits,
        );
    }
    Outcome {
        changed: !plans.is_empty(),
        declined,
    }
}

/// A plan may name values of an earlier loop, whose uses that loop's detour then mends.
fn sort_for_emission(plans: &mut [Plan], flow: &Flow) {
    plans.sort_by_key(|plan| Reverse(flow.order.position(plan.nest.top().shape.header)));
}

impl Inside {
    /// Takes in the loop of `shape`, with the best plans for it and for those inside it.
    fn add(
        &mut self,
        function: &mut Function,
        flow: &Flow,
        shape: &LoopShape,
        context: &Context,
        mut inside: Self,
    ) {
        if (function.flags(function.terminator(shape.latch))).contains(Flags::VECTORIZED) {
            return;
        }
        let vector_bits = context.target.tuning().limits().vector_bits;
        let is_innermost = !flow.loops.has_inner_loop(shape.id);
        let nest = match is_innermost || inside.invites_tile {
            true => Nest::around(function, flow, shape, &inside.nests, vector_bits).map(Rc::new),
            false => Err(Obstacle::NoGain),
        };
        let trips = nest.as_ref().map_or(1.0, |nest| nest.top().likely_trips());
        inside.saving *= trips;
        let planned = nest.and_then(|nest| {
            let planner = Planner {
                function,
                flow,
                context,
                nest: &nest,
            };
            if nest.vector_bits > 0 {
                return planner.widened().ok_or(Obstacle::HasVectors);
            }
            self.nests.push(nest.clone());
            let alone = is_innermost.then(|| planner.innermost());
            if let Some(plan) = &alone {
                inside.invites_tile = !(plan.as_ref())
                    .is_ok_and(|plan| plan.only_streams() && !plan.rereads(function, flow));
            }
            let mut plan = alone.unwrap_or_else(|| planner.tiled(inside.saving, true))?;
            if plan.may_outgrow_panel() {
                plan.fallbacks = match planner.tiled(inside.saving, false) {
                    Ok(unpacked) => vec![unpacked],
                    Err(_) => std::mem::take(&mut inside.plans),
                };
                sort_for_emission(&mut plan.fallbacks, flow);
            }
            Ok(plan)
        });
        match planned {
            Ok(plan) => {
                (inside.saving, inside.plans) = (plan.saving, vec![plan]);
                inside.declined.clear();
            }
            Err(Obstacle::HasVectors) => {}
            Err(why) if is_innermost => inside.declined.push((shape.location(function), why)),
            Err(_) => {}
        }
        self.plans.extend(inside.plans);
        self.declined.extend(inside.declined);
        self.saving += inside.saving;
        self.invites_tile |= inside.invites_tile;
    }
}
