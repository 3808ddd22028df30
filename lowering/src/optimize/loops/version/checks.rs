//! The side exits of a nest, and a test ahead of it that none will be taken.
//!
//! An index that moves evenly is within a bound throughout if its least and greatest values are.

use dialects::{IntCondition, Op, Signedness, Type};
use smallvec::SmallVec;

use crate::{
    analysis::{
        Comparison, Counters, ExitTest, Flow, LESS, LoopShape, Polynomial, TripCount, Widening,
        is_tracked, orders,
    },
    cfg::Loop,
    ir::{Builder, Function, Opcode, Value},
};

const MOST_CONDITIONS: usize = 24;
/// A step has at most this many bits, and a loop's travel twice as many, so no sum of them wraps.
const STEP_BITS: u32 = 30;

#[derive(Default)]
pub(super) struct Checks {
    /// Each branch that may leave a loop early, with the value of its condition that does not.
    pub exits: Vec<(Value, bool)>,
    /// Conditions that do not change in the nest, each with the value that it must have.
    fixed: Vec<(Value, bool)>,
    moving: Vec<Moving>,
    counts: Vec<(Loop, TripCount)>,
}

/// `start`, plus each step times its loop's iteration number, must pass a test against `bound`.
#[derive(PartialEq)]
struct Moving {
    start: Polynomial,
    steps: SmallVec<[(Loop, Polynomial); 2]>,
    condition: IntCondition,
    bound: Value,
}

impl Checks {
    /// `None` unless every loop of the nest would then be counted.
    pub fn of(
        function: &mut Function,
        flow: &Flow,
        shapes: &[LoopShape],
        top: &LoopShape,
    ) -> Option<Self> {
        let mut checks = Self::default();
        for &block in flow.loops.blocks(top.id) {
            let shape = LoopShape::find(shapes, flow.loops.innermost(block)?)?;
            if block == shape.header {
                let test = ExitTest::at_latch(function, flow, shape)?;
                let count = test.promise_no_wrap(function, flow, shape);
                let is_fixed = |count: &TripCount| {
                    !count
                        .operands()
                        .any(|each| top.defines(function, flow, each))
                };
                checks
                    .counts
                    .extend(count.filter(is_fixed).map(|count| (shape.id, count)));
            }
            let successors = function.cfg().successors(block).iter();
            let stays = SmallVec::<[bool; 2]>::from_iter(
                successors.map(|&to| flow.loops.contains(shape.id, to)),
            );
            if block != shape.latch && stays.contains(&false) {
                let branch = function.terminator(block);
                (function.opcode(branch) == Opcode::Branch).then_some(())?;
                checks.exits.push((branch, stays[0]));
                checks.add(
                    function,
                    flow,
                    shapes,
                    [shape, top],
                    (function.operand(branch, 0), stays[0]),
                )?;
            }
        }
        Some(checks)
    }

    pub fn is_empty(&self) -> bool {
        self.exits.is_empty()
    }

    /// Takes in a condition of the loop `shape`, with the value that it must have.
    fn add(
        &mut self,
        function: &Function,
        flow: &Flow,
        shapes: &[LoopShape],
        [shape, top]: [&LoopShape; 2],
        wanted: (Value, bool),
    ) -> Option<()> {
        let mut pending = SmallVec::<[(Value, bool); 4]>::from_elem(wanted, 1);
        for _ in 0..MOST_CONDITIONS {
            let Some((condition, truth)) = pending.pop() else {
                return (self.fixed.len() + self.moving.len() <= MOST_CONDITIONS).then_some(());
            };
            if !top.defines(function, flow, condition) {
                self.fixed.push((condition, truth));
            } else if let Some(parts) =
                function.matches::<2>(condition, if truth { Op::And } else { Op::Or })
            {
                pending.extend(parts.map(|part| (part, truth)));
            } else {
                let test = Comparison::of(function, condition, truth)?;
                let mut sides = [test, test.swapped()].into_iter();
                let test = sides.find(|side| !top.defines(function, flow, side.right))?;
                let moving = self.follow(function, flow, shapes, [shape, top], test)?;
                if !self.moving.contains(&moving) {
                    self.moving.push(moving);
                }
            }
        }
        None
    }

    fn follow<'s>(
        &self,
        function: &Function,
        flow: &Flow,
        shapes: &'s [LoopShape],
        [mut shape, top]: [&'s LoopShape; 2],
        test: Comparison,
    ) -> Option<Moving> {
        test.condition
            .signedness()
            .filter(|_| is_tracked(function.ty(test.left)))?;
        let mut start = Counters {
            function,
            flow,
            shape,
        }
        .expand(test.left, Widening::None);
        let mut steps = SmallVec::new();
        loop {
            let step;
            (start, step) = Counters {
                function,
                flow,
                shape,
            }
            .evolution(&start)?;
            if step != Polynomial::default() {
                self.counts.iter().find(|(id, _)| *id == shape.id)?;
                let is_small = step.constant.unsigned_abs() < 1 << STEP_BITS;
                let step = Counters {
                    function,
                    flow,
                    shape: top,
                }
                .if_invariant(step);
                steps.push((shape.id, step.filter(|_| is_small)?));
            }
            if shape.id == top.id {
                return Some(Moving {
                    start,
                    steps,
                    condition: test.condition,
                    bound: test.right,
                });
            }
            shape = LoopShape::find(shapes, flow.loops.parent(shape.id)?)?;
        }
    }

    /// What must all be true.
    pub fn build(&self, b: &mut Builder, flow: &Flow) -> Vec<Value> {
        let mut tests = Vec::new();
        for &(condition, truth) in &self.fixed {
            tests.push(b.binary_int(Op::Xor, condition, (!truth).into()));
        }
        for moving in &self.moving {
            self.test_extremes(b, flow, moving, &mut tests);
        }
        tests
    }

    fn test_extremes(&self, b: &mut Builder, flow: &Flow, moving: &Moving, tests: &mut Vec<Value>) {
        let ty = b.ty(moving.bound);
        let mut has_at_most = |b: &mut Builder, bits: u32, number| {
            let limit = b.bits(Type::I64, 1 << bits);
            tests.push(b.compare(IntCondition::Ult, number, limit));
        };
        let mut travels = [b.int(Type::I64, 0); 2];
        for (id, step) in &moving.steps {
            let count = self.counts.iter().find(|(each, _)| each == id);
            let repeats = count.expect("the loop is counted").1.build_repeats(b, flow);
            let (size, bits) = match step.as_constant() {
                Some(step) => (
                    b.int(Type::I64, step.abs()),
                    step.unsigned_abs().ilog2() + 1,
                ),
                None => {
                    let step = step.build(b, flow, ty, None);
                    let size = b.resize(step, Type::I64, Op::ZExt);
                    has_at_most(b, STEP_BITS, size);
                    (size, STEP_BITS)
                }
            };
            has_at_most(b, 2 * STEP_BITS - bits, repeats);
            let side = usize::from(step.as_constant().is_none_or(|step| step > 0));
            let travel = b.binary(Op::Mul, repeats, size);
            travels[side] = b.binary(Op::Add, travels[side], travel);
        }
        if ty != Type::I64 {
            let whole = b.binary(Op::Add, travels[0], travels[1]);
            has_at_most(b, ty.bits(), whole);
        }
        let start = moving.start.build(b, flow, ty, None);
        let [down, up] = travels.map(|travel| b.resize(travel, ty, Op::ZExt));
        let (least, greatest) = (b.binary(Op::Sub, start, down), b.binary(Op::Add, start, up));
        let in_order = match moving.condition.signedness() {
            Some(Signedness::Signed) => IntCondition::Sle,
            _ => IntCondition::Ule,
        };
        tests.push(b.compare(in_order, least, greatest));
        let is_upper_bound = orders(moving.condition) & LESS != 0;
        tests.push(b.compare(
            moving.condition,
            if is_upper_bound { greatest } else { least },
            moving.bound,
        ));
    }
}
