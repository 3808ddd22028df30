//! Value ranges: bounds on scalar integers, from one forward sweep. Exit tests bound the counters.

use cranelift_entity::SecondaryMap;
use dialects::{IntCondition, Op, Signedness, Type};

use super::{EQUAL, GREATER, Induction, LESS, orders};
use crate::{
    cfg::{Block, Order},
    ir::{Function, GpuOp, Kernel, Opcode, Value},
};

/// The least and the greatest that a value can be, read as signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    pub fn new(low: i64, high: i64) -> Self {
        Self { low, high }
    }

    pub fn exactly(number: i64) -> Self {
        Self::new(number, number)
    }

    pub fn signed(bits: u32) -> Self {
        Self::new(i64::MIN >> (64 - bits), i64::MAX >> (64 - bits))
    }

    /// For fewer than 64 bits.
    pub fn unsigned(bits: u32) -> Self {
        Self::new(0, ((1_u64 << bits) - 1) as i64)
    }

    pub fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    /// The outcome of a comparison, if it is the same for all numbers of the two ranges.
    pub fn decides(self, condition: IntCondition, other: Self) -> Option<bool> {
        let is_unsigned = condition.signedness() == Some(Signedness::Unsigned);
        if is_unsigned && self.low.min(other.low) < 0 {
            return None;
        }
        let possible = (LESS * u8::from(self.low < other.high))
            | (GREATER * u8::from(self.high > other.low))
            | (EQUAL * u8::from(self.low <= other.high && other.low <= self.high));
        match possible & orders(condition) {
            0 => Some(false),
            wanted => (wanted == possible).then_some(true),
        }
    }

    fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The range of a sum, difference, product or left shift, unless it can leave 64 bits.
    pub fn combine(self, op: Op, other: Self) -> Option<Self> {
        let apply = |a: i64, b: i64| match op {
            Op::Add | Op::PtrAdd => a.checked_add(b),
            Op::Sub => a.checked_sub(b),
            Op::Mul => a.checked_mul(b),
            Op::Shl if (0..63).contains(&b) => a.checked_mul(1 << b),
            _ => None,
        };
        let corner = |a, b| apply(a, b).map(Self::exactly);
        let lows = corner(self.low, other.low)?.union(corner(self.low, other.high)?);
        Some(
            lows.union(corner(self.high, other.low)?)
                .union(corner(self.high, other.high)?),
        )
    }
}

pub struct Ranges {
    known: SecondaryMap<Value, Option<Range>>,
}

pub fn is_tracked(ty: Type) -> bool {
    !ty.is_vector() && !ty.is_float() && (1..=64).contains(&ty.lane_bits())
}

impl Ranges {
    pub fn new(function: &Function, order: &Order) -> Self {
        let mut ranges = Self {
            known: function.value_table(),
        };
        for &block in order.blocks() {
            for value in function
                .instructions(block)
                .filter(|&value| is_tracked(function.ty(value)))
            {
                let holds = Range::signed(function.ty(value).lane_bits());
                ranges.known[value] = ranges
                    .derive(function, block, value)
                    .filter(|range| range.is_within(holds));
            }
        }
        ranges
    }

    /// For a value of a tracked type.
    pub fn of(&self, function: &Function, value: Value) -> Range {
        let constant = || function.as_signed(value).map(Range::exactly);
        self.known[value]
            .or_else(constant)
            .unwrap_or(Range::signed(function.ty(value).lane_bits()))
    }

    /// Whether `value` was bounded, and so cannot have wrapped.
    pub fn is_bounded(&self, value: Value) -> bool {
        self.known[value].is_some()
    }

    fn derive(&self, function: &Function, block: Block, value: Value) -> Option<Range> {
        match function.opcode(value) {
            Opcode::Pure(op) => self.derive_pure(function, op, function.operands(value)),
            Opcode::Phi => match Induction::of(function, value) {
                Some(induction) => self.derive_counter(function, block, value, induction),
                None => function
                    .operands(value)
                    .iter()
                    .map(|&input| self.of(function, input))
                    .reduce(Range::union),
            },
            Opcode::Gpu(id @ (GpuOp::WorkItemId(_) | GpuOp::WorkgroupId(_))) => Some(Range::new(
                0,
                Kernel::highest_id(function.attributes.kernel.as_deref(), id).into(),
            )),
            Opcode::Gpu(GpuOp::CountLowLanes | GpuOp::CountHighLanes) => self
                .of(function, function.operand(value, 1))
                .combine(Op::Add, Range::new(0, 32)),
            _ => None,
        }
    }

    fn derive_pure(&self, function: &Function, op: Op, operands: &[Value]) -> Option<Range> {
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        if !is_tracked(function.ty(first)) {
            return None;
        }
        let (a, b) = (self.of(function, first), self.of(function, last));
        let bits = function.ty(first).lane_bits();
        let natural = |range: Range| Some(range).filter(|range| range.low >= 0);
        let shift = || b.is_within(Range::new(0, i64::from(bits) - 1)).then_some(b);
        Some(match op {
            Op::Add | Op::Sub | Op::Mul | Op::Shl => a.combine(op, b)?,
            Op::SExt | Op::Trunc => a,
            Op::ZExt => natural(a).unwrap_or(Range::unsigned(bits)),
            Op::Select => self.of(function, operands[1]).union(b),
            Op::And | Op::UMin => Range::new(
                0,
                natural(a)
                    .into_iter()
                    .chain(natural(b))
                    .map(|r| r.high)
                    .min()?,
            ),
            Op::Or | Op::Xor => {
                let highest = natural(a)?.high | natural(b)?.high;
                Range::unsigned(64 - highest.leading_zeros())
            }
            Op::LShr if a.low < 0 => {
                Range::unsigned(bits - shift().filter(|by| by.low > 0)?.low as u32)
            }
            Op::LShr | Op::AShr => {
                let by = shift()?;
                Range::new(
                    (a.low >> by.low).min(a.low >> by.high),
                    (a.high >> by.low).max(a.high >> by.high),
                )
            }
            Op::UDiv | Op::SDiv => Range::new(0, natural(a)?.high / natural(b)?.low.max(1)),
            Op::URem if b.low > 0 => Range::new(0, b.high - 1),
            Op::SRem if b.low > 0 => Range::new(if a.low < 0 { 1 - b.high } else { 0 }, b.high - 1),
            Op::SMin => Range::new(a.low.min(b.low), a.high.min(b.high)),
            Op::SMax => Range::new(a.low.max(b.low), a.high.max(b.high)),
            Op::UMax => natural(a)?.union(natural(b)?),
            Op::Ctlz | Op::Cttz | Op::Ctpop => Range::new(0, bits.into()),
            _ => return None,
        })
    }

    fn derive_counter(
        &self,
        function: &Function,
        header: Block,
        phi: Value,
        induction: Induction,
    ) -> Option<Range> {
        let (condition, tested, bound) = back_edge_test(function, header, induction.back_edge)?;
        let step = function.as_signed(induction.step)?;
        let (start, bound) = (self.of(function, induction.start), self.of(function, bound));
        // What the phi takes next, less what is tested.
        let ahead = match tested {
            _ if tested == induction.next => 0,
            _ if tested == phi => step,
            _ => return self.derive_follower(function, header, induction, tested),
        };
        let is_natural = start.low >= 0 && bound.low >= 0;
        let last_tested = match condition {
            IntCondition::Slt if step > 0 => bound.high.checked_sub(1)?,
            IntCondition::Ult if step > 0 && is_natural => bound.high - 1,
            IntCondition::Sle if step > 0 => bound.high,
            IntCondition::Sgt if step < 0 => bound.low.checked_add(1)?,
            IntCondition::Sge if step < 0 => bound.low,
            IntCondition::Ne if start.low == start.high && bound.low == bound.high => {
                let distance = bound.low.checked_sub(start.low)?.checked_add(ahead)?;
                let arrives = distance.checked_rem(step)? == 0 && distance / step > 0;
                arrives.then_some(bound.low.checked_sub(step)?)?
            }
            _ => return None,
        };
        let last = last_tested.checked_add(ahead)?;
        let range = match step > 0 {
            true => Range::new(start.low, start.high.max(last)),
            false => Range::new(start.low.min(last), start.high),
        };
        let holds = Range::signed(function.ty(phi).lane_bits());
        range
            .combine(Op::Add, Range::exactly(step))?
            .is_within(holds)
            .then_some(range)
    }

    /// For a counter that stays a constant away from the one that is `tested`, as rotation leaves it.
    fn derive_follower(
        &self,
        function: &Function,
        header: Block,
        own: Induction,
        tested: Value,
    ) -> Option<Range> {
        let stepped = function.matches(tested, Op::Add).map(|[phi, _]| phi);
        let phi = stepped.unwrap_or(tested);
        let leader = Induction::of(function, phi).filter(|leader| {
            function.block_of(phi) == Some(header)
                && leader.step == own.step
                && [phi, leader.next].contains(&tested)
        })?;
        let distance =
            (function.as_signed(own.start)?).checked_sub(function.as_signed(leader.start)?)?;
        (self.derive_counter(function, header, phi, leader)?)
            .combine(Op::Add, Range::exactly(distance))
    }
}

/// The comparison that holds whenever control takes an edge into `header`.
fn back_edge_test(
    function: &Function,
    header: Block,
    edge: usize,
) -> Option<(IntCondition, Value, Value)> {
    let cfg = function.cfg();
    let (mut from, mut to) = (cfg.predecessors(header)[edge], header);
    if let (&[before], [_]) = (cfg.predecessors(from), cfg.successors(from)) {
        (from, to) = (before, from);
    }
    let branch = function.terminator(from);
    let test = (function.opcode(branch) == Opcode::Branch).then(|| function.operand(branch, 0))?;
    let Some(Op::ICmp(condition)) = function.op(test) else {
        return None;
    };
    let [tested, bound] = function.operand_array(test);
    let is_taken_if_true = cfg.successors(from)[0] == to;
    Some((
        if is_taken_if_true {
            condition
        } else {
            condition.inverse()
        },
        tested,
        bound,
    ))
}
