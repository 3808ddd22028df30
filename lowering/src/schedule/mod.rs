//! Instruction scheduling: orders each block's instructions before allocation.
//!
//! Blocks are cut into regions at barriers. One sweep over a region ([`lifetimes`]) tells whether
//! anything can be gained, and only then is its dependence [`graph`] built. If the region would
//! spill, or overwrites a value that it still needs, [`pressure`] finds a better order. Then, on
//! an in-order machine, [`latency`] moves instructions ahead into stalls, as far as there are
//! registers to spare. An out-of-order core does that itself, except in long loops if its window
//! is short. A GPU first chooses its [`occupancy`], which is the limit for all regions.

mod demand;
mod graph;
mod latency;
mod lifetimes;
mod occupancy;
mod pressure;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::{
    Target,
    cfg::Block,
    mir::{Function, Inst, Occupancy, Properties, pseudo},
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
        occupancies: &target.occupancies(function),
    };
    schedule_for(function, &machine);
}

/// What the scheduler asks of a [`Target`].
struct Machine<'a> {
    issue_width: u8,
    is_in_order: bool,
    has_short_window: bool,
    occupancies: &'a [Occupancy],
}

impl Machine<'_> {
    fn is_gpu(&self) -> bool {
        !self.occupancies.is_empty()
    }
}

/// A run of instructions that may change places.
struct Region {
    block: Block,
    range: Range<usize>,
    /// Of its first instruction, in the whole layout.
    position: u32,
}

impl Region {
    fn code<'a>(&self, function: &'a Function) -> &'a [Inst] {
        &function.blocks[self.block][self.range.clone()]
    }

    fn code_mut<'a>(&self, function: &'a mut Function) -> &'a mut [Inst] {
        &mut function.blocks[self.block][self.range.clone()]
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
    let (mut regions, mut position) = (Vec::new(), 0);
    for &block in &function.layout {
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
                regions.push(Region {
                    block,
                    range: start..start + size,
                    position: position + start as u32,
                });
            }
            start += size.max(1);
        }
        position += length as u32;
    }
    let mut scheduler = Scheduler::new(function, machine);
    if machine.is_gpu() {
        scheduler.schedule_for_occupancy(function, regions);
    } else {
        for region in &regions {
            scheduler.schedule_region(function, region);
        }
    }
}

struct Scheduler<'a> {
    machine: &'a Machine<'a>,
    lifetimes: Lifetimes,
    /// The registers of each bank.
    capacity: Pressure,
    /// Those of them that need no saving.
    unsaved: Pressure,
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
            graph: Graph::default(),
            orders: Default::default(),
            timeline: Default::default(),
        }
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

    fn schedule_region(&mut self, function: &mut Function, region: &Region) {
        let (code, block, position) = (region.code(function), region.block, region.position);
        let survey = self.lifetimes.survey(function, code, position);
        let limit = self.capacity;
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
        let mut order = self.orders.best(&self.graph, &survey, limit, None);
        if hides_latency {
            let needed = self.timeline.measure(&self.graph, order, survey.at_start);
            let limit = if self.machine.is_in_order {
                limit
            } else {
                self.interleaving_limit(needed)
            };
            order = self
                .timeline
                .fill_stalls(&self.graph, limit, self.machine.issue_width);
        }
        self.graph.write(order, region.code_mut(function));
    }
}
