//! Counted loops: `scf.for`, `scf.parallel` and `scf.forall`, and those that other operations need.
//!
//! Each comes out as a guard, and a body whose last instruction tests a counter that cannot wrap.

use dialects::{Flags, IntCondition, Op, Signedness, Type};
use lowering::ir::Value;
use melior::ir::{BlockLike, ValueLike, operation::OperationLike};

use super::{
    attributes::list,
    function::{Lowerer, operands_from},
    host::{Leaves, Transfer},
    numbers::SAFE_MAGNITUDE,
};
use crate::{
    failure::Reading,
    ops::{
        Parts,
        properties::{Operation, Properties},
    },
};

/// No program lives through two to this power of rounds.
const ENDLESS_LOG2: u32 = 48;
/// Steps below two to this power take that long to cover a quarter of an `i64`'s range.
const SMALL_STEP_LOG2: u32 = 13;

/// From `lower` up to, but without, `upper`. The step is positive.
#[derive(Clone, Copy)]
pub struct Range {
    pub lower: Value,
    pub upper: Value,
    pub step: Value,
    pub signedness: Signedness,
    /// Whether the rounds may run in any order.
    pub is_parallel: bool,
}

impl Range {
    pub fn new(lower: Value, upper: Value, step: Value) -> Self {
        Self {
            lower,
            upper,
            step,
            signedness: Signedness::Signed,
            is_parallel: false,
        }
    }

    pub fn parallel(self, is_parallel: bool) -> Self {
        Self {
            is_parallel,
            ..self
        }
    }
}

/// Builds a round from the counters and the carried values, and gives the next of those.
pub type Body<'f, 'a, 'c> =
    &'f mut dyn FnMut(&mut Lowerer<'a, 'c>, &[Value], &[Value]) -> Reading<Leaves>;

/// How a loop knows that it is done.
enum Exit {
    /// The next value has reached the upper bound.
    AtBound,
    /// A second counter has reached this number of rounds.
    Counted(Value),
    /// A second counter, which starts at this distance to the upper bound, has one step left.
    Distance(Value),
}

impl<'a, 'c> Lowerer<'a, 'c> {
    /// Each index below `count`.
    pub fn up_to(&mut self, count: Value) -> Range {
        Range::new(self.index(0), count, self.index(1))
    }

    /// Builds a loop for each range, the first outermost. Gives the last carried values.
    pub fn nest(
        &mut self,
        ranges: &[Range],
        start: &[Value],
        body: Body<'_, 'a, 'c>,
    ) -> Reading<Leaves> {
        ranges.iter().for_each(|range| self.require_progress(range));
        self.nest_within(&mut Leaves::new(), ranges, start, body)
    }

    fn nest_within(
        &mut self,
        counters: &mut Leaves,
        ranges: &[Range],
        start: &[Value],
        body: Body<'_, 'a, 'c>,
    ) -> Reading<Leaves> {
        let Some((&range, inner)) = ranges.split_first() else {
            return body(self, counters, start);
        };
        crate::stack::growing(|| {
            self.repeat(range, start, &mut |l, counter, carried| {
                counters.push(counter[0]);
                let next = l.nest_within(counters, inner, carried, body);
                counters.pop();
                next
            })
        })
    }

    fn repeat(&mut self, range: Range, start: &[Value], body: Body<'_, 'a, 'c>) -> Reading<Leaves> {
        let Range {
            lower, upper, step, ..
        } = range;
        let (below, no_wrap) = match range.signedness {
            Signedness::Signed => (IntCondition::Slt, Flags::NSW),
            Signedness::Unsigned => (IntCondition::Ult, Flags::NUW),
        };
        let runs = self.compare(below, lower, upper);
        if self.as_bits(runs) == Some(0) {
            return Ok(start.into());
        }
        let (exit, mut first) = (self.exit_test(range), Leaves::from_slice(start));
        first.push(lower);
        first.extend(match exit {
            Exit::AtBound => None,
            Exit::Counted(_) => Some(self.int(self.ty(lower), 0)),
            Exit::Distance(span) => Some(span),
        });
        let [round, after] = [(); 2].map(|()| self.host.new_block());
        match self.as_bits(runs) {
            Some(_) => self.jump(round, &first),
            None => {
                (self.host).terminate(Transfer::Branch(runs), &[(round, &first), (after, start)])
            }
        }

        let parameters = self.host.enter(round);
        let (carried, counters) = parameters.split_at(start.len());
        let magnitude = self.counter_magnitude(range);
        self.magnitudes
            .extend(magnitude.map(|bits| (counters[0], bits)));
        if range.is_parallel {
            self.host.mark_parallel(counters[0]);
        }
        let results = body(self, &counters[..1], carried)?;
        let mut again = results.clone();
        let next = self.flagged(Op::Add, &[counters[0], step], no_wrap);
        again.push(next);
        let goes_on = match exit {
            Exit::AtBound => self.compare(below, next, upper),
            Exit::Distance(_) => {
                let goes_on = self.compare(IntCondition::Ugt, counters[1], step);
                again.push(self.sub(counters[1], step));
                goes_on
            }
            Exit::Counted(count) => {
                let one = self.int(self.ty(count), 1);
                let done = self.flagged(Op::Add, &[counters[1], one], Flags::NUW);
                again.push(done);
                self.compare(IntCondition::Ult, done, count)
            }
        };
        (self.host).terminate(
            Transfer::Branch(goes_on),
            &[(round, &again), (after, &results)],
        );
        Ok(self.host.enter(after))
    }

    /// A power of two that an `i64` counter stays below, if it is never negative.
    fn counter_magnitude(&self, range: Range) -> Option<u32> {
        let lower = (self.magnitude(range.lower)).filter(|_| self.ty(range.lower) == Type::I64)?;
        let in_a_lifetime = (self.magnitude(range.step))
            .filter(|&step| step <= SMALL_STEP_LOG2)
            .map(|step| lower.max(step + ENDLESS_LOG2) + 1);
        let bounds = [self.magnitude(range.upper), in_a_lifetime];
        bounds
            .into_iter()
            .flatten()
            .min()
            .filter(|&bits| bits <= SAFE_MAGNITUDE)
    }

    fn exit_test(&mut self, range: Range) -> Exit {
        let Range {
            lower, upper, step, ..
        } = range;
        let ty = self.ty(lower);
        // Flipping the sign bit orders signed numbers as unsigned ones.
        let least = match range.signedness {
            Signedness::Signed => 1 << (ty.bits() - 1),
            Signedness::Unsigned => 0,
        };
        let room = self
            .as_bits(upper)
            .map_or(0, |upper| ty.lane_mask() - (upper ^ least));
        let is_small =
            |magnitude: Option<u32>| magnitude.is_some_and(|bits| bits <= SAFE_MAGNITUDE);
        let has_room = self
            .as_bits(step)
            .is_some_and(|step| step.saturating_sub(1) <= room)
            || is_small(self.counter_magnitude(range)) && is_small(self.magnitude(step));
        if has_room {
            Exit::AtBound
        } else if self.as_bits(step).is_some() {
            let span = self.sub(upper, lower);
            let last = self.binary_int(Op::Sub, span, 1);
            let repeats = self.binary(Op::UDiv, last, step);
            Exit::Counted(self.binary_int(Op::Add, repeats, 1))
        } else {
            Exit::Distance(self.sub(upper, lower))
        }
    }

    /// A round of a loop whose region takes the counters and then the carried values.
    pub fn round(
        &mut self,
        owner: Operation<'c>,
        counters: &[Value],
        carried: &[Value],
    ) -> Reading<Leaves> {
        self.in_scope(owner, &mut |l| {
            l.inline(owner, 0, &[counters, carried].concat())
        })
    }

    pub fn scf_for(&mut self, operation: Operation<'c>) -> Reading<()> {
        self.lanes_of(operation.input(0).r#type())?;
        let [lower, upper, step] = [0, 1, 2].map(|index| self.input(operation, index));
        let mut range = Range::new(lower, upper, step);
        if operation.has("unsignedCmp") {
            range.signedness = Signedness::Unsigned;
        }
        let start = self.gather(operands_from(operation, 3));
        let results = self.nest(&[range], &start, &mut |l, counters, carried| {
            l.round(operation, counters, carried)
        })?;
        self.give_all(operation, &results)
    }

    /// Reductions take their terms in the order of a plain nest.
    pub fn scf_parallel(&mut self, operation: Operation<'c>) -> Reading<()> {
        let body = operation.entry_of(0).expect("it has a body");
        let depth = body.argument_count();
        let reduce = body.terminator().expect("it has an end");
        let bounds = [0, 1, 2].map(|list| self.inputs(operation, list * depth, depth));
        let ranges = self.parallel_ranges(operation, &bounds);
        let start = self.gather(operands_from(operation, 3 * depth));
        let results = self.nest(&ranges, &start, &mut |l, counters, totals| {
            let (terms, mut next) = (l.round(operation, counters, &[])?, Leaves::new());
            let (mut totals, mut terms) = (totals, &terms[..]);
            for (region, source) in reduce.operands().enumerate() {
                let count = l.form(source)?.leaf_count;
                let pair = [&mut totals, &mut terms].map(|list| list.split_off(..count));
                let pair = pair.map(|leaves| leaves.expect("it was verified")).concat();
                next.extend(l.in_scope(reduce, &mut |l| l.inline(reduce, region, &pair))?);
            }
            Ok(next)
        })?;
        self.give_all(operation, &results)
    }

    pub fn scf_forall(&mut self, operation: Operation<'c>) -> Reading<()> {
        if operation.result_count() > 0 {
            return Err(self.form(operation.output())?.unsupported());
        }
        let mut next = 0;
        let bounds = ["staticLowerBound", "staticUpperBound", "staticStep"]
            .map(|name| self.mixed(operation, &list(operation, name), &mut next));
        let ranges = self.parallel_ranges(operation, &bounds);
        self.nest(&ranges, &[], &mut |l, counters, _| {
            l.round(operation, counters, &[])
        })?;
        Ok(())
    }

    pub fn parallel_ranges(
        &self,
        owner: Operation<'c>,
        [lower, upper, step]: &[Leaves; 3],
    ) -> Vec<Range> {
        let is_parallel = !self.shares_stack_between_rounds(owner);
        let range = |at: usize| Range::new(lower[at], upper[at], step[at]).parallel(is_parallel);
        (0..lower.len()).map(range).collect()
    }
}
