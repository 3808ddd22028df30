//! Full unrolling: replaces an innermost loop that runs a few times with copies of its body.
//!
//! The original stays as the last copy, so whatever follows the loop needs no repair, unless the
//! loop has other exits.

use std::iter::successors;

use cranelift_entity::SecondaryMap;

use super::{rehearse, work::Work};
use crate::{
    analysis::{Counters, ExitTest, Flow, Location, LoopShape, Object, other_successor},
    cfg::{Block, Loop},
    ir::{Builder, Function, Opcode, Position, Value},
    optimize::{
        Context, branches,
        duplicate::{copy_instruction, restore_ssa},
    },
};

const MOST_ITERATIONS: u64 = 64;
/// A loop this short, inside another, is mostly a way to write its body several times.
const FEW_ITERATIONS: u64 = 4;
/// The most elements in an array that is better kept in scalar registers.
const SMALL_ARRAY: u64 = 8;

/// Adds at most `budget` instructions, and takes them off it. Returns whether anything changed.
pub(in crate::optimize) fn run(
    function: &mut Function,
    flow: &Flow,
    shapes: &[LoopShape],
    context: &Context,
    budget: &mut u32,
) -> bool {
    unroll_each(function, flow, shapes, |function, shape| {
        copies(function, flow, shape, context, budget)
    })
}

/// The same, before vectorizing, for the loops that this would serve badly: one that shifts a
/// constant's bits out, follows a table of positions, or keeps a small array from its registers.
pub(in crate::optimize) fn run_early(
    function: &mut Function,
    flow: &Flow,
    shapes: &[LoopShape],
    context: &Context,
    budget: &mut u32,
) -> bool {
    let mut has_small_array = SecondaryMap::<Loop, Option<bool>>::new();
    unroll_each(function, flow, shapes, |function, shape| {
        (!shape.stays_rolled(function)).then_some(())?;
        let mut limit = context.limits().fully_unrolled_instructions;
        let is_counted = ExitTest::of(function, flow, shape).is_some();
        let count = match is_counted {
            true if context.limits().has_divergent_branches => return None,
            true => constant_count(function, flow, shape).filter(|&n| n <= MOST_ITERATIONS)?,
            false => rehearse::count(function, shape)?.into(),
        };
        let work = Work::of(function, flow, shape, context, limit)?;
        if is_counted {
            (!work.is_slow && !work.has_floats).then_some(())?;
            let around = (flow.loops.parent(shape.id)).and_then(|id| LoopShape::find(shapes, id));
            let nest = around.filter(|around| {
                constant_count(function, flow, around).is_some_and(|n| n <= SMALL_ARRAY)
            });
            let nest = nest.unwrap_or(shape);
            // One vector and a remainder would only scatter what the loop around it keeps.
            let is_ragged = around.is_some() && (FEW_ITERATIONS + 1..SMALL_ARRAY).contains(&count);
            let gains = work.is_table_driven
                || is_ragged
                || work.is_steered && count <= 2 * SMALL_ARRAY
                || count <= SMALL_ARRAY
                    && *has_small_array[nest.id]
                        .get_or_insert_with(|| indexes_small_slot(function, flow, nest));
            gains.then_some(())?;
            limit = limit * 5 / 2;
        }
        let size = count as u32 * work.size.max(1);
        *budget = budget.checked_sub(size).filter(|_| size <= limit)?;
        Some(count)
    })
}

/// Whether the loop picks among the few elements of a slot.
fn indexes_small_slot(function: &Function, flow: &Flow, shape: &LoopShape) -> bool {
    let is_small = |access| {
        let place = Location::of(function, access)?;
        let Object::Slot(slot) = place.object else {
            return None;
        };
        let fits = function.slots[slot].size <= SMALL_ARRAY * u64::from(place.size);
        (fits && shape.defines(function, flow, place.base)).then_some(())
    };
    !function.slots.is_empty()
        && (shape.instructions(function, flow)).any(|value| is_small(value).is_some())
}

fn constant_count(function: &mut Function, flow: &Flow, shape: &LoopShape) -> Option<u64> {
    let test = ExitTest::of(function, flow, shape)?;
    let counters = Counters {
        function,
        flow,
        shape,
    };
    test.trip_count(&counters, 0)?.as_constant()
}

/// Whether it is an innermost loop of so few iterations that unrolling will likely remove it.
pub(super) fn is_brief(function: &mut Function, flow: &Flow, shape: &LoopShape) -> bool {
    let count = constant_count(function, flow, shape);
    !flow.loops.has_inner_loop(shape.id) && count.is_some_and(|count| count <= FEW_ITERATIONS)
}

fn unroll_each(
    function: &mut Function,
    flow: &Flow,
    shapes: &[LoopShape],
    mut copies: impl FnMut(&mut Function, &LoopShape) -> Option<u64>,
) -> bool {
    let innermost = shapes.iter().filter(|s| !flow.loops.has_inner_loop(s.id));
    let chosen: Vec<(&LoopShape, u64)> = innermost
        .filter_map(|shape| Some((shape, copies(function, shape)?)))
        .collect();
    let mut renaming = Renaming::default();
    for &(shape, count) in &chosen {
        unroll(
            function,
            flow.loops.blocks(shape.id),
            shape,
            count,
            &mut renaming,
        );
    }
    if !renaming.escaping.is_empty() {
        restore_ssa(function, renaming.escaping);
    }
    // Last, since it deletes what only the counting needed.
    for (shape, _) in &chosen {
        let exit = other_successor(function, shape.latch, shape.header);
        branches::jump_only_to(
            function,
            shape.latch,
            exit.expect("the latch tests the counter"),
        );
    }
    !chosen.is_empty()
}

/// How many copies replace the loop, if that pays.
fn copies(
    function: &mut Function,
    flow: &Flow,
    shape: &LoopShape,
    context: &Context,
    budget: &mut u32,
) -> Option<u64> {
    let leaves_early = shape.exit.is_none();
    if leaves_early {
        let onward = other_successor(function, shape.latch, shape.header)?;
        (!context.limits().has_divergent_branches && !flow.loops.contains(shape.id, onward))
            .then_some(())?;
    }
    let test = ExitTest::at_latch(function, flow, shape)?;
    let counters = Counters {
        function,
        flow,
        shape,
    };
    let count = test.trip_count(&counters, 0)?.as_constant();
    if count == Some(1) || shape.stays_rolled(function) {
        return count.filter(|&count| count == 1);
    }
    let count = count.filter(|&count| count <= MOST_ITERATIONS);
    let is_store = |value| matches!(function.opcode(value), Opcode::Store(_));
    let mut from_end = successors(function.last(shape.latch), |&value| {
        function.previous(value)
    });
    if count.is_none() && (leaves_early || from_end.any(is_store)) {
        return None;
    }
    let limit = context.target.tuning().limits().fully_unrolled_instructions;
    let work = Work::of(function, flow, shape, context, limit)?;
    if !leaves_early && !work.has_effects && !shape.has_results(function, flow) {
        return Some(1);
    }
    let count = count?;
    let size = count as u32 * work.size.max(1);
    let may_diverge = context.limits().has_divergent_branches;
    let few = context.limits().vector_registers as usize / 4;
    let carries_few = || function.phis(shape.header).nth(few).is_none();
    let is_hot = flow.loops.parent(shape.id).is_some() && !may_diverge;
    let limit = match work {
        _ if leaves_early && work.gains_from_constants && count <= MOST_ITERATIONS / 4 => limit,
        _ if leaves_early => limit / 4,
        _ if is_hot && count <= FEW_ITERATIONS && !work.is_slow => limit * 5 / 2,
        // On a GPU the few rounds' loads can then share one wait, if there are registers for them.
        _ if may_diverge && count <= FEW_ITERATIONS && !work.is_slow && carries_few() => {
            limit * 3 / 2
        }
        _ if work.gains_from_constants => limit,
        _ if work.is_slow => limit / 4,
        _ => limit * 7 / 8,
    };
    *budget = budget.checked_sub(size).filter(|_| size <= limit)?;
    Some(count)
}

/// The latest copy of each value and block.
#[derive(Default)]
struct Renaming {
    values: SecondaryMap<Value, Option<Value>>,
    blocks: SecondaryMap<Block, Option<Block>>,
    /// Each value that is read after an early exit, with one of its copies.
    escaping: Vec<(Value, Value)>,
}

impl Renaming {
    fn value(&self, value: Value) -> Value {
        self.values[value].unwrap_or(value)
    }

    fn block(&self, block: Block) -> Block {
        self.blocks[block].expect("the block is in the loop")
    }
}

fn unroll(
    function: &mut Function,
    body: &[Block],
    shape: &LoopShape,
    count: u64,
    names: &mut Renaming,
) {
    let phis: Vec<Value> = function.phis(shape.header).collect();
    let incoming =
        |from| -> Vec<Value> { phis.iter().map(|&p| function.incoming(p, from)).collect() };
    let (mut current, next) = (incoming(shape.preheader), incoming(shape.latch));
    let jump = function.terminator(shape.preheader);
    let loc = function.loc(jump);
    function.remove(jump);
    function.remove_edge(shape.preheader, shape.header);

    let leaves_early = shape.exit.is_none();
    let is_outside = |user| {
        function
            .block_of(user)
            .is_some_and(|home| !body.contains(&home))
    };
    let values =
        (body.iter().filter(|_| leaves_early)).flat_map(|&block| function.instructions(block));
    let escaping = Vec::from_iter(values.filter(|&value| function.users(value).any(is_outside)));

    let mut end = shape.preheader;
    for _ in 1..count {
        // Every copy of a value must then be an instruction of its own.
        if leaves_early {
            let start = function.add_block();
            Builder::new(function, Position::End(end), loc).jump(start);
            for (value, &phi) in current.iter_mut().zip(&phis) {
                *value = function.add_phi(start, function.ty(phi), &[*value]);
            }
            end = start;
        }
        for (&phi, &value) in phis.iter().zip(&current) {
            names.values[phi] = Some(value);
        }
        end = append_iteration(function, body, shape, end, names);
        current = next.iter().map(|&value| names.value(value)).collect();
        for &value in &escaping {
            names.escaping.push((value, names.value(value)));
        }
    }
    for value in body.iter().flat_map(|&block| function.instructions(block)) {
        names.values[value] = None;
    }
    Builder::new(function, Position::End(end), loc).jump(shape.header);
    for (phi, value) in phis.into_iter().zip(current) {
        if leaves_early {
            function.push_operand(phi, value);
        } else {
            function.replace_uses(phi, value);
            function.remove(phi);
        }
    }
}

/// Continues the unfinished block `end` with one iteration, and returns the new unfinished end.
fn append_iteration(
    function: &mut Function,
    body: &[Block],
    shape: &LoopShape,
    end: Block,
    names: &mut Renaming,
) -> Block {
    let exit_branch = function.terminator(shape.latch);
    for &block in body {
        let is_header = block == shape.header;
        let copy = if is_header { end } else { function.add_block() };
        names.blocks[block] = Some(copy);
        for value in function.instructions(block).collect::<Vec<_>>() {
            names.values[value] = Some(match function.opcode(value) {
                Opcode::Phi if is_header => continue,
                Opcode::Phi => function.add_phi(copy, function.ty(value), &[]),
                _ if value == exit_branch => continue,
                _ => copy_instruction(function, value, Position::End(copy), |v| names.value(v)),
            });
        }
    }
    for &block in body.iter().filter(|&&block| block != shape.latch) {
        for to in function.cfg().successors(block).to_vec() {
            let is_exit = shape.exit.is_none() && !body.contains(&to);
            function.add_edge(
                names.block(block),
                if is_exit { to } else { names.block(to) },
            );
            for phi in function.phis(to).collect::<Vec<_>>() {
                let incoming = names.value(function.incoming(phi, block));
                function.push_operand(names.value(phi), incoming);
            }
        }
    }
    names.block(shape.latch)
}
