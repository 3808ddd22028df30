//! Loop fusion: joins two passes over the same elements, so that the second finds them in registers.
//!
//! It takes only short innermost loops that carry nothing and need no test for overlap. The joined
//! loop is then as easy to vectorize as its parts.

use dialects::Flags;
use rustc_hash::FxHashSet;

use crate::{
    analysis::{
        Flow, Shape, condition_on_entry,
        nest::{Nest, Touch},
    },
    ir::{Function, Position, Value},
    optimize::branches,
};

/// More would crowd the registers.
const MOST_INSTRUCTIONS: usize = 100;
const MOST_STREAMS: usize = 8;

/// Returns whether anything changed.
pub(in crate::optimize) fn run(function: &mut Function, flow: &Flow, shapes: &[Shape]) -> bool {
    let mut joined = FxHashSet::default();
    for first in shapes.iter().filter(|shape| shape.header == shape.latch) {
        if let Some(second) = follower(function, flow, shapes, first)
            && !joined.contains(&first.id)
            && !joined.contains(&second.id)
            && may_fuse(function, flow, [first, second]) == Some(true)
        {
            fuse(function, flow, [first, second]);
            joined.extend([first.id, second.id]);
        }
    }
    !joined.is_empty()
}

/// The loop of one block that runs straight after `first`, and only then.
fn follower<'s>(
    function: &Function,
    flow: &Flow,
    shapes: &'s [Shape],
    first: &Shape,
) -> Option<&'s Shape> {
    let (cfg, exit) = (function.cfg(), first.exit?);
    let only_successor =
        |block| (cfg.successors(block).len() == 1).then(|| cfg.successors(block)[0]);
    let entered_from = |preheader| {
        let second = Shape::find(shapes, flow.loops.headed_by(only_successor(preheader)?)?)?;
        (second.header == second.latch && second.preheader == preheader).then_some(second)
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
                .is_some_and(|at| at == second.preheader || at == second.header)
        };
        let mut moved = function
            .instructions(second.preheader)
            .chain(function.instructions(second.header));
        let is_closed = moved.all(|value| function.users(value).all(is_own));
        (is_empty(exit) && is_empty(join) && is_direct && is_closed).then_some(second)
    })
}

fn may_fuse(function: &mut Function, flow: &Flow, [first, second]: [&Shape; 2]) -> Option<bool> {
    let is_free = |value| function.op(value).is_some() || function.opcode(value).is_terminator();
    let is_adjacent = function.instructions(second.preheader).all(is_free);
    let is_usual = !first.stays_rolled(function) && !second.stays_rolled(function);
    (is_adjacent && is_usual && !first.has_results(function, flow)).then_some(())?;
    let [a, b] = [first, second].map(|shape| Nest::around(function, flow, shape, &[], 0).ok());
    let (a, b) = (a?, b?);
    let carries = |nest: &Nest| nest.top().carried(function).next().is_some();
    let is_small = a.body.len() + b.body.len() <= MOST_INSTRUCTIONS
        && a.streams.len() + b.streams.len() <= MOST_STREAMS;
    let is_alike = a.top().count.as_ref()?.matches(b.top().count.as_ref()?);
    let is_same_element = |x: &Touch, y: &Touch| {
        let Some((one, other)) = a.stream_of(x).zip(b.stream_of(y)) else {
            return false;
        };
        let step = one
            .constant_step(first.id)
            .filter(|step| step.abs() >= x.bytes());
        (one.root, &one.start, x.offset, x.ty) == (other.root, &other.start, y.offset, y.ty)
            && step.is_some()
            && step == other.constant_step(second.id)
    };
    let pairs = || {
        a.touches
            .iter()
            .flat_map(|x| b.touches.iter().map(move |y| (x, y)))
    };
    let is_safe = pairs().all(|(x, y)| is_same_element(x, y) || !x.may_conflict(y));
    let shares = pairs().any(|(x, y)| is_same_element(x, y));
    Some(is_small && is_alike && is_safe && shares && !carries(&a) && !carries(&b))
}

/// Leaves the second loop empty, and running once.
fn fuse(function: &mut Function, flow: &Flow, [first, second]: [&Shape; 2]) {
    for phi in Vec::from_iter(function.phis(second.header)) {
        let counter = second
            .induction(function, flow, phi)
            .expect("it carries nothing else");
        let mut others = function
            .phis(first.header)
            .filter_map(|each| first.induction(function, flow, each));
        let twin = others.find(|each| {
            (each.op, each.start, each.step) == (counter.op, counter.start, counter.step)
        });
        drop(others);
        let own = twin.map(|twin| twin.phi).unwrap_or_else(|| {
            let own = function.add_phi(first.header, function.ty(phi), &[]);
            first.fill_phi(function, own, counter.start, counter.next);
            own
        });
        function.replace_uses(phi, own);
        function.remove(phi);
    }
    // The first loop's promise that its rounds are independent does not cover the second's work.
    for phi in Vec::from_iter(function.phis(first.header)) {
        function.set_flags(phi, function.flags(phi) - Flags::PARALLEL);
    }
    for (from, to) in [
        (second.preheader, first.preheader),
        (second.header, first.header),
    ] {
        let (end, last) = (
            Position::Before(function.terminator(to)),
            function.terminator(from),
        );
        let moved: Vec<Value> = function
            .instructions(from)
            .filter(|&value| value != last)
            .collect();
        moved
            .into_iter()
            .for_each(|value| function.place(value, end));
    }
    branches::jump_only_to(function, second.latch, second.exit.expect("it is counted"));
}
