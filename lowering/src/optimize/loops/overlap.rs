//! What is computed ahead of a nest: trip counts, where its streams start, and the tests for overlap.

use dialects::{IntCondition, Op, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::detour::Guard;
use crate::{
    analysis::{
        Flow,
        nest::{
            Nest,
            dependence::{Check, dimensions},
        },
    },
    cfg::Loop,
    ir::{Builder, Value},
};

pub(super) struct Bounds {
    /// One less than each count that is known. A loop that its guard skips may have any.
    repeats: FxHashMap<Loop, Value>,
    pub bases: SmallVec<[Value; 8]>,
    steps: FxHashMap<(usize, Loop), Value>,
}

impl Bounds {
    pub fn new(b: &mut Builder, flow: &Flow, nest: &Nest) -> Self {
        let mut bounds = Self {
            repeats: FxHashMap::default(),
            bases: SmallVec::new(),
            steps: FxHashMap::default(),
        };
        for level in &nest.levels {
            if let Some(count) = &level.count {
                bounds
                    .repeats
                    .insert(level.shape.id, count.build_repeats(b, flow));
            }
        }
        for (index, stream) in nest.streams.iter().enumerate() {
            let base = stream.start.build(b, flow, Type::I64, Some(stream.root));
            bounds.bases.push(base);
            for (id, step) in &stream.steps {
                let step = step.build(b, flow, Type::I64, None);
                bounds.steps.insert((index, *id), step);
            }
        }
        bounds
    }

    pub fn count(&self, b: &mut Builder, id: Loop) -> Value {
        b.binary_int(Op::Add, self.repeats[&id], 1)
    }

    pub fn step(&self, stream: usize, id: Loop) -> Value {
        self.steps[&(stream, id)]
    }
}

/// Builds the checks that let the iterations of a nest's `axes` change their order.
pub(super) struct Tester<'a, 'f> {
    pub b: &'a mut Builder<'f>,
    pub nest: &'a Nest,
    pub bounds: &'a Bounds,
    pub axes: &'a [Loop],
}

impl Tester<'_, '_> {
    /// The bounds of what never runs may be poison, and then either answer is right.
    pub fn is_at_least(&mut self, a: Value, b: Value) -> Value {
        let shape = &self.nest.top().shape;
        let [a, b] = match shape.header == shape.latch {
            true => [a, b],
            false => [a, b].map(|bound| self.b.unary(Op::Freeze, bound)),
        };
        self.b.compare(IntCondition::Uge, a, b)
    }

    pub fn require(&mut self, check: &Check, guard: &mut Guard) {
        match *check {
            Check::Distance(pair, ref unsafe_at) => {
                let [first, second] = pair.map(|stream| self.bounds.bases[stream]);
                let distance = self.b.binary(Op::Sub, second, first);
                let beyond = self.b.binary_int(Op::Add, distance, -unsafe_at.start);
                let length = self.b.int(Type::I64, unsafe_at.end - unsafe_at.start);
                guard.require(self.is_at_least(beyond, length));
            }
            Check::Disjoint(pair) => {
                let [[low, high], [other_low, other_high]] = pair.map(|s| self.range(s));
                let is_below = self.is_at_least(other_low, high);
                let is_above = self.is_at_least(low, other_high);
                guard.require(self.b.binary(Op::Or, is_below, is_above));
            }
            Check::InOneRow(stream, [down, across]) => {
                let [row, step] =
                    [down, across].map(|id| self.b.unary(Op::Abs, self.bounds.step(stream, id)));
                let count = self.bounds.count(self.b, across);
                let width = self.b.binary(Op::Mul, count, step);
                guard.require(self.is_at_least(row, width));
            }
            Check::Private(stream) => {
                let [low, high] = self.nest.span(stream);
                let mut covered = self.b.int(Type::I64, high - low);
                for (id, must_clear) in dimensions(self.nest, stream, self.axes) {
                    let step = self.b.unary(Op::Abs, self.bounds.step(stream, id));
                    if must_clear {
                        guard.require(self.is_at_least(step, covered));
                    }
                    let travel = self.b.binary(Op::Mul, self.bounds.repeats[&id], step);
                    covered = self.b.binary(Op::Add, covered, travel);
                }
            }
        }
    }

    /// The address of the first byte that a stream covers, and of the one after its last.
    fn range(&mut self, stream: usize) -> [Value; 2] {
        let (nest, base) = (self.nest, self.bounds.bases[stream]);
        let mut ends = (nest.span(stream)).map(|offset| self.b.binary_int(Op::Add, base, offset));
        for (id, step) in &nest.streams[stream].steps {
            let (repeats, each) = (self.bounds.repeats[id], self.bounds.step(stream, *id));
            let travel = self.b.binary(Op::Mul, repeats, each);
            for (end, side) in ends.iter_mut().zip([Op::SMin, Op::SMax]) {
                let part = match step.as_constant() {
                    None => self.b.binary_int(side, travel, 0),
                    Some(step) if (step > 0) == (side == Op::SMax) => travel,
                    Some(_) => continue,
                };
                *end = self.b.binary(Op::Add, *end, part);
            }
        }
        ends
    }
}
