//! How many times a loop runs, if its latch compares a counter with a bound.

use dialects::{Flags, IntCondition, Op, Signedness, Type};

use super::{
    Comparison, Counters, EQUAL, Flow, KnownBits, LESS, LoopShape, Polynomial, Widening,
    condition_on_entry, orders, sign_bit, split_offset,
};
use crate::ir::{Builder, Function, Opcode, Value};

/// How many dominators are searched for the loop's guard.
const SEARCH_DEPTH: usize = 24;

/// The loop goes round again while `phi + step` passes a test against `bound`.
pub struct ExitTest {
    pub phi: Value,
    pub next: Value,
    pub start: Value,
    pub step: i64,
    pub bound: Value,
    /// The instruction that compares.
    pub test: Value,
    condition: IntCondition,
    /// What the counter's step promises about the values that are tested.
    flags: Flags,
    /// What the first value tested is one step beyond.
    origin: Value,
}

/// `(distance - slack) / stride + 1` iterations.
#[derive(Clone)]
pub struct TripCount {
    ty: Type,
    /// From the origin to the bound, in the counter's direction.
    distance: Polynomial,
    stride: u64,
    /// One if the bound itself ends the loop.
    slack: u64,
    /// Without a guard: the test that the origin must pass for the distance to count.
    precondition: Option<Comparison>,
}

impl LoopShape {
    /// The comparison that the latch branches on, and what must hold of it for another round, with
    /// the side that does not change on the right.
    pub fn latch_test(&self, function: &Function, flow: &Flow) -> Option<(Value, Comparison)> {
        let branch = function.terminator(self.latch);
        (function.opcode(branch) == Opcode::Branch).then_some(())?;
        let test = function.operand(branch, 0);
        let repeats_if = function.cfg().successors(self.latch)[0] == self.header;
        let comparison = Comparison::of(function, test, repeats_if)?;
        let mut both_ways = [comparison, comparison.swapped()].into_iter();
        Some((
            test,
            both_ways.find(|c| !self.defines(function, flow, c.right))?,
        ))
    }
}

impl ExitTest {
    pub fn of(function: &mut Function, flow: &Flow, shape: &LoopShape) -> Option<Self> {
        shape.exit?;
        Self::at_latch(function, flow, shape)
    }

    /// The same for a loop that may have other exits, which can only make it shorter.
    pub fn at_latch(function: &mut Function, flow: &Flow, shape: &LoopShape) -> Option<Self> {
        let (test, repeats_if) = shape.latch_test(function, flow)?;
        let Comparison {
            condition,
            left: tested,
            right: bound,
        } = repeats_if;
        let phi = match function.opcode(tested) {
            Opcode::Pure(Op::Add | Op::PtrAdd) => function.operand(tested, 0),
            _ => tested,
        };
        let ty = function.ty(phi);
        (2..=64).contains(&ty.bits()).then_some(())?;
        let counter = shape.induction(function, flow, phi)?;
        let (start, next) = (counter.start, counter.next);
        let step = function.as_signed(counter.step)?;
        let (origin, flags) = match function.as_bits(start) {
            _ if tested == next => (start, function.flags(next)),
            Some(bits) if tested == phi => {
                let origin = function.bits(ty, bits.wrapping_sub(step as u128));
                (origin, Flags::NONE)
            }
            None if tested == phi
                && let Some([origin, first_step]) = function.matches(start, Op::Add)
                && function.as_signed(first_step) == Some(step) =>
            {
                (origin, Flags::NONE)
            }
            _ => return None,
        };
        (step != 0 && condition != IntCondition::Eq).then_some(Self {
            phi,
            next,
            start,
            step,
            bound,
            test,
            condition,
            flags,
            origin,
        })
    }

    /// `bytes_swept` is how far some access moves in every iteration, or zero.
    pub fn trip_count(&self, counters: &Counters, bytes_swept: u64) -> Option<TripCount> {
        let function = counters.function;
        let (ty, stride) = (function.ty(self.phi), self.step.unsigned_abs());
        let direction = self.step.signum();
        let expand = |end| {
            let (base, offset) = split_offset(function, end);
            counters
                .expand(base, Widening::None)
                .plus(&Polynomial::constant(offset), 1)
        };
        let mut distance = Polynomial::default()
            .plus(&expand(self.bound)?, direction)?
            .plus(&expand(self.origin)?, -direction)?;
        distance.constant = (distance.constant as u128 & ty.lane_mask()) as i64;
        let is_aligned = |value| KnownBits::of(function, value).trailing_zeros() >= stride.ilog2();
        let is_exact = match distance.as_constant() {
            Some(distance) => (distance as u64).is_multiple_of(stride),
            None => stride.is_power_of_two() && is_aligned(self.origin) && is_aligned(self.bound),
        };
        // A 64-bit counter that misses its bound goes round all its values, and the access with
        // it would have to cover more memory than any machine can address.
        let cannot_go_round = ty == Type::I64 && stride / 16 < bytes_swept;
        let mut count = TripCount {
            ty,
            distance,
            stride,
            slack: u64::from(orders(self.condition) & EQUAL == 0),
            precondition: None,
        };
        let Some(signedness) = self.condition.signedness() else {
            return (is_exact || cannot_go_round && stride.is_power_of_two()).then_some(count);
        };
        if (orders(self.condition) & LESS != 0) != (self.step > 0) {
            return None;
        }
        let entry = Comparison {
            condition: self.condition,
            left: self.origin,
            right: self.bound,
        };
        let is_guarded = holds_on_entry(counters, entry);
        count.precondition = (!is_guarded).then_some(entry);
        let is_promised = match signedness {
            Signedness::Signed => self.flags.contains(Flags::NSW),
            Signedness::Unsigned => self.flags.contains(Flags::NUW) && self.step > 0,
        };
        let room = |value| self.room_beyond(function, value, signedness);
        let first_step_fits = is_guarded || room(self.origin) >= stride.into();
        let last_step_fits = cannot_go_round
            || is_exact && count.slack == 1
            || room(self.bound) >= (stride - count.slack).into();
        (is_promised || first_step_fits && last_step_fits).then_some(count)
    }

    /// A bound on the count, if it is a constant or the counter falls to zero as a signed number.
    pub fn most_trips(&self, counters: &Counters) -> Option<u64> {
        let (function, count) = (counters.function, self.trip_count(counters, 0)?);
        let falls_to_zero =
            self.condition == IntCondition::Sgt && function.as_bits(self.bound) == Some(0);
        let greatest = (function.ty(self.phi).lane_mask() >> 1) as u64;
        count.as_constant().or(falls_to_zero.then_some(greatest))
    }

    /// The order in which the counter rises from its start and is always less than the bound.
    pub fn stays_below_bound(&self, counters: &Counters) -> Option<Signedness> {
        let function = counters.function;
        (self.origin == self.start && self.step > 0).then_some(())?;
        let cannot_wrap = |promise| self.step == 1 || self.flags.contains(promise);
        let enters_if = |condition| {
            holds_on_entry(
                counters,
                Comparison {
                    condition,
                    left: self.start,
                    right: self.bound,
                },
            )
        };
        let is_from_zero =
            || function.as_bits(self.start) == Some(0) && enters_if(IntCondition::Ne);
        let is_signed = || enters_if(IntCondition::Slt);
        let is_unsigned = || enters_if(IntCondition::Ult) || is_from_zero();
        match self.condition {
            IntCondition::Slt if cannot_wrap(Flags::NSW) && is_signed() => Some(Signedness::Signed),
            IntCondition::Ne if self.step == 1 && is_signed() => Some(Signedness::Signed),
            IntCondition::Ult if cannot_wrap(Flags::NUW) && is_unsigned() => {
                Some(Signedness::Unsigned)
            }
            IntCondition::Ne if self.step == 1 && is_unsigned() => Some(Signedness::Unsigned),
            _ => None,
        }
    }

    /// How far the counter can surely go past `value` before it wraps.
    fn room_beyond(&self, function: &Function, value: Value, signedness: Signedness) -> u128 {
        let (ty, known) = (function.ty(value), KnownBits::of(function, value));
        // Flipping the sign bit orders signed numbers as unsigned ones.
        let flip = match signedness {
            Signedness::Signed => sign_bit(ty),
            Signedness::Unsigned => 0,
        };
        let (towards_room, other) = if self.step > 0 {
            (known.zeros, known.ones)
        } else {
            (known.ones, known.zeros)
        };
        towards_room & !flip | other & flip
    }

    /// Records that a counter whose trip count is known does not wrap, so that its extensions are
    /// counters too. Returns that count.
    pub fn promise_no_wrap(
        &self,
        function: &mut Function,
        flow: &Flow,
        shape: &LoopShape,
    ) -> Option<TripCount> {
        let counters = Counters {
            function,
            flow,
            shape,
        };
        let count = self.trip_count(&counters, 0)?;
        let promise = match self.condition.signedness() {
            _ if self.origin != self.start || function.op(self.next) != Some(Op::Add) => {
                Flags::NONE
            }
            Some(Signedness::Signed) => Flags::NSW,
            Some(Signedness::Unsigned) if self.step > 0 => Flags::NUW,
            _ => Flags::NONE,
        };
        function.set_flags(self.next, function.flags(self.next) | promise);
        Some(count)
    }

    /// Whether the count could be two to the counter's width, which does not fit in it.
    pub fn may_take_every_value(&self, function: &Function) -> bool {
        self.condition == IntCondition::Ne && function.ty(self.phi) != Type::I64
    }
}

fn holds_on_entry(counters: &Counters, query: Comparison) -> bool {
    let function = counters.function;
    if let (Some(left), Some(right)) = (function.as_bits(query.left), function.as_bits(query.right))
    {
        let ty = function.ty(query.left);
        let operands = [(ty, left), (ty, right)];
        let op = Op::ICmp(query.condition);
        return dialects::semantics::evaluate_lane(op, Type::I1, &operands) == Some(1);
    }
    if let Some(truth) = query.by_offset(function) {
        return truth;
    }
    let parent = |&block: &_| counters.flow.dominators.parent(block);
    let dominators = std::iter::successors(Some(counters.shape.preheader), parent);
    (dominators.take(SEARCH_DEPTH))
        .filter_map(|block| condition_on_entry(function, block))
        .filter_map(|(condition, truth)| Comparison::of(function, condition, truth))
        .any(|fact| fact.decides(function, query) == Some(true))
}

impl TripCount {
    pub fn as_constant(&self) -> Option<u64> {
        let distance = (self.distance.as_constant()).filter(|_| self.precondition.is_none())?;
        ((distance as u64).checked_sub(self.slack)? / self.stride).checked_add(1)
    }

    /// Whether the two are sure to be equal.
    pub fn matches(&self, other: &Self) -> bool {
        let parts = |count: &Self| {
            (
                count.ty,
                count.stride,
                count.slack,
                count.precondition.is_none(),
            )
        };
        match self.as_constant() {
            Some(count) => other.as_constant() == Some(count),
            None => {
                self.precondition.is_none()
                    && parts(self) == parts(other)
                    && self.distance == other.distance
            }
        }
    }

    /// What it is computed from.
    pub fn operands(&self) -> impl Iterator<Item = Value> {
        let tested = self
            .precondition
            .iter()
            .flat_map(|test| [test.left, test.right]);
        self.distance.factors().map(|each| each.value).chain(tested)
    }

    /// One less than the count, in 64 bits. A narrow counter that takes every value counts to zero.
    pub fn build_repeats(&self, b: &mut Builder, flow: &Flow) -> Value {
        if let Some(count) = self.as_constant() {
            return b.bits(Type::I64, u128::from(count - 1));
        }
        let count = self.build(b, flow);
        let repeats = b.binary_int(Op::Add, count, -1);
        b.resize(repeats, Type::I64, Op::ZExt)
    }

    pub fn build(&self, b: &mut Builder, flow: &Flow) -> Value {
        let distance = self.distance.build(b, flow, self.ty, None);
        let stride = b.bits(self.ty, self.stride.into());
        let count = if self.slack == 1 && self.stride == 1 {
            distance
        } else {
            let short = b.binary_int(Op::Add, distance, -(self.slack as i64));
            let repeats = b.binary(Op::UDiv, short, stride);
            b.binary_int(Op::Add, repeats, 1)
        };
        let Some(test) = self.precondition else {
            return count;
        };
        let passes = b.compare(test.condition, test.left, test.right);
        let once = b.int(self.ty, 1);
        b.select(passes, count, once)
    }
}
