//! Scheduling for a GPU, where a function's most crowded point decides how many waves can run.
//!
//! First the crowded regions are ordered for few registers, which gives the highest occupancy that
//! the function can have. Each region then hides latency within the registers of that occupancy.
//! Waves are given up only if those that are left get through their round trips to memory sooner.

use std::cmp::Reverse;

use super::{
    Region, Scheduler,
    graph::{Graph, NodeId},
    lifetimes::{Pressure, Survey},
};
use crate::mir::{Function, Occupancy};

/// How many instructions a wave could issue during a round trip.
const TRIP_INSTRUCTIONS: f32 = 1000.0;
/// How much faster fewer waves must seem, since the estimate is rough.
const LEAST_GAIN: f32 = 1.05;
/// How many occupancies are tried.
const TRIALS: usize = 4;
/// How often a loop is taken to repeat.
const ROUNDS: f32 = 8.0;

struct Plan {
    region: Region,
    survey: Survey,
    graph: Graph,
    /// The order that hiding latency starts from, and the limit that it was made for.
    start: Option<(Vec<NodeId>, Pressure)>,
}

/// A region's final order, for one occupancy.
#[derive(Clone)]
struct Outcome {
    order: Vec<NodeId>,
    trips: u16,
}

/// Without the levels that have no room for `needed` registers, unless that leaves none.
fn holding(levels: &[Occupancy], needed: i32) -> &[Occupancy] {
    let count = levels.partition_point(|level| (level.registers as i32) < needed);
    &levels[count.min(levels.len() - 1)..]
}

impl<'a> Scheduler<'a> {
    pub(super) fn schedule_for_occupancy(&mut self, function: &mut Function, regions: Vec<Region>) {
        let mut plans: Vec<Plan> = (regions.into_iter())
            .map(|region| self.plan(function, region))
            .collect();
        let levels = self.relieve(&mut plans);
        let mut best: Vec<Outcome> = (plans.iter_mut())
            .map(|plan| self.hide_latency(plan, &levels[0]))
            .collect();
        let mut least = time(function, &plans, trips(&best), &levels[0]);
        let mut chosen = 0;
        for (index, level) in levels.iter().enumerate().take(TRIALS).skip(1) {
            let at_best = trips(&best).map(|trips| trips.min(1));
            if time(function, &plans, at_best, level) * LEAST_GAIN >= least {
                break;
            }
            let outcomes: Vec<Outcome> = (plans.iter_mut().zip(&best))
                .map(|(plan, known)| match known.trips {
                    0 | 1 => known.clone(),
                    _ => self.hide_latency(plan, level),
                })
                .collect();
            let time = time(function, &plans, trips(&outcomes), level);
            if time * LEAST_GAIN < least {
                (best, least, chosen) = (outcomes, time, index);
            }
        }
        if let Some(launch) = &mut function.launch {
            launch.occupancies = levels[chosen..].to_vec();
        }
        for (plan, outcome) in plans.iter().zip(best) {
            (plan.graph).write(&outcome.order, plan.region.code_mut(function));
        }
    }

    fn plan(&mut self, function: &Function, region: Region) -> Plan {
        let (code, mut graph) = (region.code(function), Graph::default());
        let survey = self.lifetimes.survey(function, code, region.position);
        graph.build(function, code, region.position, &mut self.lifetimes);
        Plan {
            region,
            survey,
            graph,
            start: None,
        }
    }

    /// Returns the occupancies that are within reach.
    fn relieve(&mut self, plans: &mut [Plan]) -> &'a [Occupancy] {
        let mut levels = self.machine.occupancies;
        let bank = levels[0].bank;
        for plan in &*plans {
            levels = holding(levels, plan.survey.at_start[bank]);
        }
        // What the worst region needs, the others may take.
        plans.sort_by_key(|plan| Reverse(plan.survey.peak[bank]));
        for plan in plans {
            if plan.survey.peak[bank] > levels[0].registers as i32 {
                levels = holding(levels, self.find_start(plan, &levels[0])[bank]);
            }
        }
        levels
    }

    /// Returns the registers that the order needs.
    fn find_start(&mut self, plan: &mut Plan, level: &Occupancy) -> Pressure {
        let limit = self.limit(plan, level);
        if plan.start.as_ref().is_none_or(|start| start.1 != limit) {
            let order = (self.orders).best(&plan.graph, &plan.survey, limit, Some(level.bank));
            plan.start = Some((order.to_vec(), limit));
        }
        let (order, _) = plan.start.as_ref().expect("it was just found");
        (self.timeline).measure(&plan.graph, order, plan.survey.at_start)
    }

    fn hide_latency(&mut self, plan: &mut Plan, level: &Occupancy) -> Outcome {
        self.find_start(plan, level);
        let limit = self.limit(plan, level);
        let order = (self.timeline).fill_stalls(&plan.graph, limit, self.machine.issue_width);
        Outcome {
            order: order.to_vec(),
            trips: self.timeline.trips,
        }
    }

    fn limit(&self, plan: &Plan, level: &Occupancy) -> Pressure {
        let (mut limit, registers) = (self.capacity, level.registers as i32);
        // The tuples that come and go leave gaps between them.
        let gaps = (registers - plan.survey.at_start[level.bank]).max(0) / 16 + 2;
        limit[level.bank] = (registers - gaps).min(limit[level.bank]);
        limit
    }
}

/// What a wave costs its SIMD: its instructions, and its share of the time that all spend waiting.
fn time(
    function: &Function,
    plans: &[Plan],
    trips: impl Iterator<Item = u16>,
    level: &Occupancy,
) -> f32 {
    let trip = TRIP_INSTRUCTIONS / level.waves as f32;
    let times = plans.iter().zip(trips).map(|(Plan { region, .. }, trips)| {
        let rounds = ROUNDS.powi(function.loops.depth(region.block).min(8) as i32);
        rounds * (region.range.len() as f32 + f32::from(trips) * trip)
    });
    // The arguments take a trip of their own, unless they arrive in registers.
    let launch = function.launch.as_ref();
    let loads_arguments = launch.is_some_and(|launch| launch.preloaded_words == 0);
    times.sum::<f32>() + if loads_arguments { trip } else { 0.0 }
}

fn trips(outcomes: &[Outcome]) -> impl Iterator<Item = u16> {
    outcomes.iter().map(|outcome| outcome.trips)
}
