//! What is computed ahead of a nest: trip counts, where its streams start, and the tests on them.

use dialects::{IntCondition, Op, Type};
use rustc_hash::FxHashMap;

use super::{Cell, Emitter, Values, project};
use crate::{
    analysis::Flow,
    cfg::Loop,
    ir::{Builder, Value},
    optimize::loops::vectorize::{
        dependence::{Check, dimensions},
        nest::Nest,
    },
};

pub(super) struct Bounds {
    /// One less than each count that is known. A loop that its guard skips may have any.
    repeats: FxHashMap<Loop, Value>,
    bases: Values,
    steps: FxHashMap<(usize, Loop), Value>,
}

impl Bounds {
    pub fn new(b: &mut Builder, flow: &Flow, nest: &Nest) -> Self {
        let mut bounds = Self {
            repeats: FxHashMap::default(),
            bases: Values::new(),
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

    pub fn step(&self, stream: usize, id: Loop) -> Value {
        self.steps[&(stream, id)]
    }
}

impl Emitter<'_> {
    pub(super) fn count(&mut self, id: Loop) -> Value {
        self.b.binary_int(Op::Add, self.bounds.repeats[&id], 1)
    }

    /// Whether every check holds, and each of these numbers is at least its bound.
    pub(super) fn is_safe(&mut self, at_least: &[(Value, u32)]) -> Value {
        let mut tests = Values::new();
        for &(number, least) in at_least {
            let least = self.b.int(Type::I64, least.into());
            tests.push(self.is_at_least(number, least));
        }
        for check in &self.plan.checks {
            self.test(check, &mut tests);
        }
        let all = tests
            .into_iter()
            .reduce(|a, b| self.b.binary(Op::And, a, b));
        all.expect("there is a count to test")
    }

    /// The bounds of what never runs may be poison, and then either answer is right.
    fn is_at_least(&mut self, a: Value, b: Value) -> Value {
        let shape = &self.plan.nest.top().shape;
        let [a, b] = match shape.header == shape.latch {
            true => [a, b],
            false => [a, b].map(|bound| self.b.unary(Op::Freeze, bound)),
        };
        self.b.compare(IntCondition::Uge, a, b)
    }

    fn test(&mut self, check: &Check, tests: &mut Values) {
        match *check {
            Check::Distance(pair, ref unsafe_at) => {
                let [first, second] = pair.map(|stream| self.bounds.bases[stream]);
                let distance = self.b.binary(Op::Sub, second, first);
                let beyond = self.b.binary_int(Op::Add, distance, -unsafe_at.start);
                let length = self.b.int(Type::I64, unsafe_at.end - unsafe_at.start);
                tests.push(self.is_at_least(beyond, length));
            }
            Check::Disjoint(pair) => {
                let [[low, high], [other_low, other_high]] = pair.map(|s| self.range(s));
                let is_below = self.is_at_least(other_low, high);
                let is_above = self.is_at_least(low, other_high);
                tests.push(self.b.binary(Op::Or, is_below, is_above));
            }
            Check::InOneRow(stream, [down, across]) => {
                let [row, step] =
                    [down, across].map(|id| self.b.unary(Op::Abs, self.bounds.step(stream, id)));
                let count = self.count(across);
                let width = self.b.binary(Op::Mul, count, step);
                tests.push(self.is_at_least(row, width));
            }
            Check::Private(stream) => {
                let [low, high] = self.plan.nest.span(stream);
                let mut covered = self.b.int(Type::I64, high - low);
                for (id, must_clear) in dimensions(&self.plan.nest, stream, &self.plan.axes.loops())
                {
                    let step = self.b.unary(Op::Abs, self.bounds.step(stream, id));
                    if must_clear {
                        tests.push(self.is_at_least(step, covered));
                    }
                    let travel = self.b.binary(Op::Mul, self.bounds.repeats[&id], step);
                    covered = self.b.binary(Op::Add, covered, travel);
                }
            }
        }
    }

    /// The address of the first byte that a stream covers, and of the one after its last.
    fn range(&mut self, stream: usize) -> [Value; 2] {
        let (nest, base) = (&self.plan.nest, self.bounds.bases[stream]);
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

    /// Where the first lane of a cell has a stream, plus `offset`.
    pub(super) fn address(&mut self, stream: usize, cell: Cell, offset: i64) -> Value {
        let path = &self.plan.nest.streams[stream];
        let moving = self
            .plan
            .axes
            .iter()
            .filter(|&(id, _)| path.step(id).is_some());
        let cell = project(cell, moving.map(|(_, axis)| axis).collect());
        let key = (stream, cell, self.b.block());
        let sum = self.addresses.get(&key).copied().unwrap_or_else(|| {
            let mut sum = self.bounds.bases[stream];
            for &(id, _) in path.steps.iter().rev() {
                let (count, step) = (self.iteration(id, cell), self.bounds.step(stream, id));
                let travel = self.b.binary(Op::Mul, count, step);
                sum = self.b.binary(Op::PtrAdd, sum, travel);
            }
            sum
        });
        self.addresses.insert(key, sum);
        self.b.offset(sum, offset)
    }
}
