//! Loop distribution (fission): splits an outer loop, so that a nest inside it has it to itself.
//!
//! Only then can the loop add rows to that nest's tile. An innermost loop is distributed by the
//! vectorizer, within each vector.

use dialects::{Flags, Type};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{
    copy::Copier,
    detour::{Guard, fork},
    overlap::{Bounds, Tester},
};
use crate::{
    analysis::{
        Flow, LoopShape,
        nest::{
            Nest, Touch,
            dependence::{self, Check},
        },
    },
    ir::{Function, Opcode, Value},
    optimize::Context,
};

const MOST_INSTRUCTIONS: usize = 200;

struct Split {
    nest: Nest,
    checks: Vec<Check>,
    /// What the second loop does. The first does the rest.
    later: FxHashSet<Value>,
}

/// Adds at most `budget` instructions, and takes them off it. Returns whether anything changed.
pub(in crate::optimize) fn run(
    function: &mut Function,
    flow: &Flow,
    shapes: &[LoopShape],
    context: &Context,
    budget: &mut u32,
) -> bool {
    let mut splits = Vec::<Split>::new();
    for shape in shapes
        .iter()
        .filter(|shape| flow.loops.has_inner_loop(shape.id))
    {
        // Inner loops come first, and the last is the nearest.
        let is_free = splits
            .last()
            .is_none_or(|last| !flow.loops.contains(shape.id, last.nest.top().shape.header));
        if is_free
            && let Some(split) = Split::of(function, flow, shapes, shape)
            && let Some(left) = budget.checked_sub(2 * split.nest.body.len() as u32)
        {
            *budget = left;
            splits.push(split);
        }
    }
    for split in &splits {
        context.note_loop(function, &split.nest.top().shape, || {
            let proviso = if split.checks.is_empty() {
                ""
            } else {
                ", unless its arrays overlap"
            };
            format!("distributed: into two loops{proviso}")
        });
        split.build(function, flow);
    }
    !splits.is_empty()
}

impl Split {
    fn of(
        function: &mut Function,
        flow: &Flow,
        shapes: &[LoopShape],
        top: &LoopShape,
    ) -> Option<Self> {
        let children = SmallVec::<[&LoopShape; 4]>::from_iter(top.children(flow, shapes));
        (children.len() > 1 && !top.stays_rolled(function)).then_some(())?;
        let deep = children
            .iter()
            .rposition(|child| flow.loops.has_inner_loop(child.id))?;
        let is_small = top
            .instructions(function, flow)
            .nth(MOST_INSTRUCTIONS)
            .is_none();
        let is_closed = || {
            children
                .iter()
                .chain([&top])
                .all(|each| !each.has_results(function, flow))
        };
        (is_small && is_closed()).then_some(())?;
        let nest = Nest::whole(function, flow, shapes, top)?;
        let is_reused = |touch: &Touch| {
            let stream = nest.stream_of(touch);
            flow.loops.contains(children[deep].id, touch.block)
                && stream.is_some_and(|each| each.step(top.id).is_none() && each.steps.len() > 1)
        };
        let is_counted = nest.levels.iter().all(|level| level.count.is_some());
        let is_free = nest.top().carried(function).next().is_none();
        (is_counted && is_free && nest.touches.iter().any(is_reused)).then_some(())?;
        let checks = dependence::of_rows(&nest)?;

        let last = children[deep.saturating_sub(1)];
        let ends_first = |&value: &Value| {
            value == function.terminator(last.latch)
                || function.block_of(value) == last.exit
                    && matches!(function.opcode(value), Opcode::Store(_))
        };
        let cut = nest.body.iter().rposition(ends_first)? + 1;
        let later = FxHashSet::from_iter(nest.body[cut..].iter().copied());
        let split = Self {
            nest,
            checks,
            later,
        };
        split.is_clean(function, &children).then_some(split)
    }

    /// Whether no inner loop is cut, and each part can compute all it needs without the other's
    /// loads. Both take every branch, so no load may steer one.
    fn is_clean(&self, function: &Function, children: &[&LoopShape]) -> bool {
        let is_later = |value| self.later.contains(&value);
        let is_whole = |child: &&LoopShape| {
            is_later(function.terminator(child.header))
                == is_later(function.terminator(child.latch))
        };
        let loads = self.nest.touches.iter().filter(|touch| !touch.is_store);
        let mut pending = Vec::from_iter(loads.map(|load| load.value));
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            for user in function.users(value) {
                if is_later(user) != is_later(value) || function.opcode(user) == Opcode::Branch {
                    return false;
                }
                pending.extend(seen.insert(user).then_some(user));
            }
        }
        children.iter().all(is_whole)
    }

    fn build(&self, function: &mut Function, flow: &Flow) {
        let (nest, top) = (&self.nest, &self.nest.top().shape);
        let (b, mut guard) = (&mut top.before_loop(function), Guard::default());
        let bounds = &Bounds::new(b, flow, nest);
        let mut tester = Tester {
            b,
            nest,
            bounds,
            axes: &[top.id],
        };
        self.checks
            .iter()
            .for_each(|check| tester.require(check, &mut guard));
        let is_safe = guard.holds(b);
        let [entry, stay] = fork(function, top, is_safe);

        let (between, exit) = (
            function.add_block(),
            top.exit.expect("a counted loop has one exit"),
        );
        let mut copier = Copier::new(flow);
        for (start, is_later) in [(entry, false), (between, true)] {
            copier.copy_from(function, top, [start, stay], &[]);
            let is_other = |value| self.later.contains(&value) != is_later;
            for store in nest
                .touches
                .iter()
                .filter(|touch| touch.is_store && is_other(touch.value))
            {
                function.remove(copier.twin(store.value));
            }
            for inner in nest
                .levels
                .iter()
                .map(|level| level.shape)
                .filter(|each| each.id != top.id)
            {
                let branch = function.terminator(inner.latch);
                if is_other(branch) {
                    let leaves_if = function.cfg().successors(inner.latch)[0] != inner.header;
                    let leaves = function.bits(Type::I1, leaves_if.into());
                    function.set_operand(copier.twin(branch), 0, leaves);
                }
            }
            if !is_later {
                let latch = function.block_of(copier.twin(function.terminator(top.latch)));
                function.redirect_edge(latch.expect("it was copied"), exit, between);
            }
        }
        for level in &nest.levels {
            let branch = function.terminator(level.shape.latch);
            function.set_flags(branch, Flags::VECTORIZED | Flags::SELDOM);
        }
    }
}
