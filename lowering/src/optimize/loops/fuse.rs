//! Loop fusion: joins two passes over the same elements, so that the second finds them in registers.
//!
//! It takes short loops and perfect nests that carry nothing and need no test for overlap. The joined
//! one is then as easy to vectorize as its parts.

use dialects::Flags;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::{
    analysis::{
        Flow, LoopShape, condition_on_entry,
        nest::{Level, Nest, Touch, dependence},
    },
    ir::{Function, Opcode, Position, Value},
    optimize::{Context, branches, duplicate::copy_instruction},
};

/// More would crowd the registers.
const MOST_INSTRUCTIONS: usize = 100;
const MOST_STREAMS: usize = 8;

/// Returns whether anything changed.
pub(in crate::optimize) fn run(
    function: &mut Function,
    flow: &Flow,
    shapes: &[LoopShape],
    context: &Context,
) -> bool {
    let mut joined = FxHashSet::default();
    for first in shapes {
        if let Some(second) = follower(function, flow, shapes, first)
            && !joined.contains(&first.id)
            && !joined.contains(&second.id)
            && let Some(nests) = fusible(function, flow, shapes, [first, second])
        {
            context.note_loop(function, second, || "fused: with the loop before it".into());
            fuse(function, &nests);
            // The shapes of the loops around them are now out of date too.
            joined.extend([first.id, second.id]);
            joined.extend(std::iter::successors(flow.loops.parent(first.id), |&id| {
                flow.loops.parent(id)
            }));
        }
    }
    !joined.is_empty()
}

/// The loop that runs straight after `first`, and only then.
fn follower<'s>(
    function: &Function,
    flow: &Flow,
    shapes: &'s [LoopShape],
    first: &LoopShape,
) -> Option<&'s LoopShape> {
    let (cfg, exit) = (function.cfg(), first.exit?);
    let only_successor =
        |block| (cfg.successors(block).len() == 1).then(|| cfg.successors(block)[0]);
    let entered_from = |preheader| {
        let second = LoopShape::find(shapes, flow.loops.headed_by(only_successor(preheader)?)?)?;
        (second.preheader == preheader).then_some(second)
    };
    entered_from(exit).or_else(|| {
        // Each has a guard, on one condition.
        let (join, guard) = (
            only_successor(exit)?,
            condition_on_entry(function, first.preheader)?,
        );
        let mut arms = cfg.successors(join).iter().copied();
        let second =
            entered_from(arms.find(|&arm| condition_on_entry(function, arm) == Some(guard))?)?;
        let is_empty = |block| function.first(block) == function.last(block);
        let skipped_from = cfg.predecessors(first.preheader)[0];
        let is_direct = cfg
            .predecessors(join)
            .iter()
            .all(|&from| from == exit || from == skipped_from);
        let is_own = |user| {
            function
                .block_of(user)
                .is_some_and(|at| at == second.preheader || flow.loops.contains(second.id, at))
        };
        let mut moved = function.instructions(second.preheader);
        let is_closed = moved.all(|value| function.users(value).all(is_own));
        (is_empty(exit) && is_empty(join) && is_direct && is_closed).then_some(second)
    })
}

/// The two as nests, if they can be joined and share some elements.
fn fusible(
    function: &mut Function,
    flow: &Flow,
    shapes: &[LoopShape],
    [first, second]: [&LoopShape; 2],
) -> Option<[Nest; 2]> {
    let is_free = |value| function.op(value).is_some() || function.opcode(value).is_terminator();
    let is_adjacent = function.instructions(second.preheader).all(is_free);
    let is_plain = |shape: &&LoopShape| {
        is_perfect(function, flow, shape) && !shape.has_results(function, flow)
    };
    (is_adjacent && [first, second].iter().all(is_plain)).then_some(())?;
    let a = Nest::whole(function, flow, shapes, first)?;
    let b = Nest::whole(function, flow, shapes, second)?;
    let levels = || a.levels.iter().zip(&b.levels);
    let only_counts = |level: &Level| {
        let mut inputs = level
            .inductions
            .iter()
            .flat_map(|each| [each.start, each.step]);
        level.carried(function).next().is_none()
            && !level.shape.stays_rolled(function)
            && !inputs.any(|input| second.defines(function, flow, input))
    };
    let are_alike = |(x, y): (&Level, &Level)| {
        let counts = x.count.as_ref().zip(y.count.as_ref());
        counts.is_some_and(|(one, other)| one.matches(other)) && only_counts(x) && only_counts(y)
    };
    let is_small = a.body.len() + b.body.len() <= MOST_INSTRUCTIONS
        && a.streams.len() + b.streams.len() <= MOST_STREAMS;
    (is_small && a.levels.len() == b.levels.len() && levels().all(are_alike)).then_some(())?;
    let is_same_element = |x: &Touch, y: &Touch| {
        a.stream_of(x)
            .zip(b.stream_of(y))
            .is_some_and(|(one, other)| {
                (one.root, &one.start, x.offset, x.ty) == (other.root, &other.start, y.offset, y.ty)
                    && levels().all(|(x, y)| one.step(x.shape.id) == other.step(y.shape.id))
            })
    };
    let loops = SmallVec::<[_; 4]>::from_iter(a.levels.iter().map(|level| level.shape.id));
    let meets_once = |x: &Touch, y: &Touch| {
        let is_private = |stream| dependence::is_surely_private(&a, stream, &loops) == Ok(true);
        is_same_element(x, y) && x.stream.is_some_and(is_private)
    };
    let pairs = || (a.touches.iter()).flat_map(|x| b.touches.iter().map(move |y| (x, y)));
    let is_safe = pairs().all(|(x, y)| !x.may_conflict(y) || meets_once(x, y));
    let shares = pairs().any(|(x, y)| {
        is_same_element(x, y) && a.stream_of(x).is_some_and(|each| !each.steps.is_empty())
    });
    (is_safe && shares).then_some([a, b])
}

/// Whether a nest is short and has no branch but its latches', and only its one innermost loop
/// touches memory.
fn is_perfect(function: &Function, flow: &Flow, top: &LoopShape) -> bool {
    let mut innermost = None;
    let is_plain = |(index, value): (usize, Value)| {
        let block = function.block_of(value).expect("it is in the nest");
        let goes_back = |&to: &_| flow.order.position(to) <= flow.order.position(block);
        let is_inmost =
            (flow.loops.innermost(block)).is_some_and(|id| !flow.loops.has_inner_loop(id));
        match function.opcode(value) {
            _ if index == MOST_INSTRUCTIONS
                || is_inmost && *innermost.get_or_insert(block) != block =>
            {
                false
            }
            Opcode::Branch => function.cfg().successors(block).iter().any(goes_back),
            Opcode::Phi => flow.loops.headed_by(block).is_some(),
            Opcode::Pure(_) | Opcode::Jump => true,
            _ => is_inmost,
        }
    };
    top.instructions(function, flow).enumerate().all(is_plain)
}

/// Copies all the second's work into the first's innermost loop, and leaves it running once, to no effect.
fn fuse(function: &mut Function, [first, second]: &[Nest; 2]) {
    let [to, from] = [first, second].map(|nest| function.terminator(nest.top().shape.preheader));
    let ahead = function.instructions(second.top().shape.preheader);
    let mut twins = FxHashMap::default();
    let twin_of = |twins: &FxHashMap<Value, Value>, value| *twins.get(&value).unwrap_or(&value);
    for value in Vec::from_iter(ahead.filter(|&value| value != from)) {
        let twin = copy_instruction(function, value, Position::Before(to), |each| {
            twin_of(&twins, each)
        });
        twins.insert(value, twin);
    }
    for (own, other) in first.levels.iter().zip(&second.levels) {
        for counter in &other.inductions {
            let [start, step] = [counter.start, counter.step].map(|each| twin_of(&twins, each));
            let mut counters = own.inductions.iter();
            let alike =
                counters.find(|each| (each.op, each.start, each.step) == (counter.op, start, step));
            let add = || own.shape.add_counter(function, counter.op, start, step).0;
            twins.insert(counter.phi, alike.map_or_else(add, |each| each.phi));
        }
        // The first's promise that its rounds are independent does not cover the second's work.
        for phi in own.inductions.iter().map(|each| each.phi) {
            function.set_flags(phi, function.flags(phi) - Flags::PARALLEL);
        }
    }
    let end = Position::Before(function.terminator(first.levels[0].shape.latch));
    for &value in &second.body {
        if !function.is_phi(value) && !function.opcode(value).is_terminator() {
            let twin = copy_instruction(function, value, end, |each| twin_of(&twins, each));
            twins.insert(value, twin);
        }
    }
    for store in second.touches.iter().filter(|touch| touch.is_store) {
        function.remove(store.value);
    }
    for shape in second.levels.iter().map(|level| level.shape) {
        branches::jump_only_to(function, shape.latch, shape.exit.expect("it is counted"));
    }
}
