//! Instruction scheduling: orders each block's instructions before allocation.
//!
//! Blocks are cut into regions at barriers. One sweep over a region ([`lifetimes`]) tells whether
//! anything can be gained, and only then is its dependence [`graph`] built. If the region would
//! spill, or overwrites a value that it still needs, [`pressure`] finds a better order. Then, on
//! an in-order machine, [`latency`] moves instructions ahead into stalls, as far as there are
//! registers to spare. An out-of-order core does that itself, except in long loops if its window
//! is short.

mod graph;
mod latency;
mod lifetimes;
mod pressure;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::{
    Target,
    cfg::Block,
    mir::{Bank, Function, Inst, Properties, pseudo},
};
use graph::Graph;
use lifetimes::{Lifetimes, Pressure};

/// Longer runs are cut, which bounds every search.
const MAX_REGION: usize = 2048;
/// A cut keeps all that was loaded before it in registers, and a GPU's spills are far away.
const MAX_GPU_REGION: usize = 1 << 15;
/// A shorter block outside loops does not spill for its order.
const MIN_CROWDED_BLOCK: usize = 24;

/// Even a short window sees past fewer instructions.
const MIN_INTERLEAVED_REGION: usize = 24;

pub fn schedule(function: &mut Function, target: &dyn Target) {
    let machine = Machine {
        issue_width: target.issue_width(),
        is_in_order: target.is_in_order(),
        has_short_window: target.has_short_window(),
        registers_for_far_loads: target.registers_for_far_loads() as i32,
        budget: &|bank, needed| target.register_budget(bank, needed),
    };
    schedule_for(function, &machine);
}

/// What the scheduler asks of a [`Target`].
struct Machine<'a> {
    issue_width: u8,
    is_in_order: bool,
    has_short_window: bool,
    registers_for_far_loads: i32,
    budget: &'a dyn Fn(Bank, u32) -> Option<u32>,
}

impl Machine<'_> {
    fn is_gpu(&self) -> bool {
        self.registers_for_far_loads > 0
    }
}

fn schedule_for(function: &mut Function, machine: &Machine) {
    let may_gain = |function: &Function, block: Block| {
        machine.is_in_order
            || function.blocks[block].len() >= MIN_CROWDED_BLOCK
            || function.loops.innermost(block).is_some()
    };
    if !function
        .layout
        .iter()
        .any(|&block| may_gain(function, block))
    {
        return;
    }
    let mut scheduler = Scheduler::new(function, machine);
    let mut position = 0;
    for index in 0..function.layout.len() {
        let block = function.layout[index];
        let length = function.blocks[block].len();
        let mut start = if may_gain(function, block) { 0 } else { length };
        while start < length {
            let is_movable = |&&inst: &&Inst| {
                let pins = Properties::BARRIER | Properties::CALL | Properties::TERMINATOR;
                inst.opcode != pseudo::PHI && !function.info(inst).is(pins)
            };
            let size = function.blocks[block][start..]
                .iter()
                .take(if machine.is_gpu() {
                    MAX_GPU_REGION
                } else {
                    MAX_REGION
                })
                .take_while(is_movable)
                .count();
            if size > 1 {
                scheduler.schedule_region(
                    function,
                    block,
                    start..start + size,
                    position + start as u32,
                );
            }
            start += size.max(1);
        }
        position += length as u32;
    }
}

struct Scheduler<'a> {
    machine: &'a Machine<'a>,
    lifetimes: Lifetimes,
    /// The registers of each bank.
    capacity: Pressure,
    /// Those of them that need no saving.
    unsaved: Pressure,
    /// The most that any region so far has needed.
    peak: Pressure,
    graph: Graph,
    orders: pressure::Orders,
    timeline: latency::Timeline,
}

impl<'a> Scheduler<'a> {
    fn new(function: &Function, machine: &'a Machine) -> Self {
        let (mut capacity, mut saved) = (Pressure::default(), Pressure::default());
        for class in function
            .registers
            .classes
            .iter()
            .filter(|class| class.size == 1)
        {
            let count = class.order.len() as i32;

            capacity[class.bank] = capacity[class.bank].max(count);
            saved[class.bank] = saved[class.bank].max(class.preserved.len() as i32);
        }
        if machine.is_gpu() {
            // On a GPU, what a kernel may not have is reserved, and tuples leave gaps in the rest.
            function
                .frame
                .reserved
                .iter()
                .for_each(|register| capacity[register.bank] -= 1);
            capacity = Pressure::from_fn(|bank| capacity[bank] - capacity[bank] / 32);
        }
        Self {
            machine,
            lifetimes: Lifetimes::new(function, machine.is_in_order),
            capacity,
            unsaved: capacity - saved,
            peak: Pressure::default(),
            graph: Graph::default(),
            orders: Default::default(),
            timeline: Default::default(),
        }
    }

    /// For each bank the target's budget for `needed` registers, or else all that it has.
    fn budget(&self, needed: Pressure) -> Pressure {
        Pressure::from_fn(|bank| {
            let budget = (self.capacity[bank] > 0)
                .then(|| (self.machine.budget)(bank, needed[bank].max(1) as u32));
            budget
                .flatten()
                .map_or(i32::MAX, |budget| budget as i32)
                .min(self.capacity[bank])
        })
    }

    /// The registers that an out-of-order core's loop may take, if its best order `needed` so many.
    fn interleaving_limit(&self, needed: Pressure) -> Pressure {
        Pressure::from_fn(|bank| {
            let (capacity, slack) = (self.capacity[bank], self.capacity[bank] / 8);
            // An order that only just fits runs one chain at a time. A few spills cost less.
            if needed[bank] > capacity - slack / 2 {
                capacity + slack
            } else {
                needed[bank].max(self.unsaved[bank])
            }
        })
    }

    /// Lets a region have all of its far loads in flight, if that does not take too many registers.
    fn allow_for_far_loads(&mut self, function: &Function, code: &[Inst], at_start: Pressure) {
        /// For their addresses, and for the first work on their results.
        const SCRATCH: i32 = 8;
        /// However crowded the region, as few waves then hide little latency.
        const ALWAYS: i32 = 88;
        let mut loaded = Pressure::default();
        for &inst in code {
            let info = function.info(inst);
            if info.latency >= latency::FAR_LATENCY
                && info.properties == Properties::LOADS
                && let Some(result) = function.operands(inst)[0].as_vreg()
            {
                let value = &self.lifetimes.values[result];
                loaded[value.bank] += i32::from(value.size);
            }
        }
        let wanted = |bank| {
            let most = self
                .machine
                .registers_for_far_loads
                .max(at_start[bank] + ALWAYS);
            (at_start[bank] + loaded[bank] + SCRATCH).min(most)
        };
        self.peak = self.peak.max(at_start).max(Pressure::from_fn(|bank| {
            if loaded[bank] > 0 { wanted(bank) } else { 0 }
        }));
    }

    fn schedule_region(
        &mut self,
        function: &mut Function,
        block: Block,
        range: Range<usize>,
        position: u32,
    ) {
        let code = &function.blocks[block][range.clone()];
        let survey = self.lifetimes.survey(function, code, position);
        if self.machine.is_gpu() {
            self.allow_for_far_loads(function, code, survey.at_start);
        }
        let limit = self.budget(self.peak);
        let is_crowded = survey.peak.excess(limit) > 0;
        let is_long_loop =
            code.len() >= MIN_INTERLEAVED_REGION && function.loops.innermost(block).is_some();
        let hides_latency =
            self.machine.is_in_order || (self.machine.has_short_window && is_long_loop);
        if !is_crowded && !survey.overwrites_early && !hides_latency {
            return;
        }
        self.graph
            .build(function, code, position, &mut self.lifetimes);
        let mut order = self
            .orders
            .best(&self.graph, &survey, limit, self.machine.is_gpu());
        if hides_latency {
            let needed = self.timeline.measure(&self.graph, order, survey.at_start);
            let limit = if self.machine.is_in_order {
                self.peak = self.peak.max(needed);
                self.budget(self.peak)
            } else {
                self.interleaving_limit(needed)
            };
            order = self
                .timeline
                .fill_stalls(&self.graph, limit, self.machine.issue_width);
        }
        self.graph.write(order, &mut function.blocks[block][range]);
    }
}
