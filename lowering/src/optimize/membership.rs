//! Bit tests: one bit of a mask says whether a value is among several close constants.

use dialects::{IntCondition, Op, Type};
use smallvec::{SmallVec, smallvec};

use crate::{
    analysis::{Comparison, WrappingRange},
    cfg::Order,
    ir::{Builder, Function, Value},
};

const FEWEST_TESTS: usize = 3;
const MOST_TESTS: usize = 32;

/// Returns whether anything changed.
pub(super) fn run(function: &mut Function, order: &Order) -> bool {
    let mut changed = false;
    for &block in order.blocks() {
        let mut next = function.last(block);
        while let Some(root) = next {
            next = function.previous(root);
            if let Some(op @ (Op::And | Op::Or)) = function.op(root)
                && function.ty(root) == Type::I1
                && function
                    .users(root)
                    .next()
                    .is_some_and(|user| function.op(user) != Some(op))
                && let Some((subject, members)) = members(function, root, op)
            {
                let found = build(&mut Builder::before(function, root), subject, members, op);
                function.replace_uses(root, found);
                changed = true;
            }
        }
    }
    changed
}

/// The numbers from `first` on, each of which is in the set if its bit is.
#[derive(Clone, Copy)]
pub struct Members {
    pub first: i64,
    pub mask: u64,
}

impl Members {
    /// From ranges with both their ends, if they are close enough.
    pub fn of(ranges: impl Iterator<Item = (i64, i64)> + Clone) -> Option<Self> {
        let low = ranges.clone().map(|range| range.0).min()?;
        let high = ranges.clone().map(|range| range.1).max()?;
        let first = if low >= 0 && high < 64 { 0 } else { low };
        (high.abs_diff(first) < 64).then_some(())?;
        let bits = |(low, high): (i64, i64)| (u64::MAX >> (63 - (high - low))) << (low - first);
        let mask = ranges.map(bits).fold(0, |all, bits| all | bits);
        Some(Self { first, mask })
    }

    /// How far the last member is from `first`.
    pub fn span(self) -> i64 {
        self.mask.ilog2().into()
    }

    /// Compares with zero the bit of the number that is `distance` from `first`, within the span.
    pub fn test(self, b: &mut Builder, distance: Value, condition: IntCondition) -> Value {
        let place = b.resize(distance, Type::I64, Op::ZExt);
        let place = b.binary_int(Op::And, place, 63);
        let (mask, zero) = (b.bits(Type::I64, self.mask.into()), b.int(Type::I64, 0));
        let shifted = b.binary(Op::LShr, mask, place);
        let bit = b.binary_int(Op::And, shifted, 1);
        b.compare(condition, bit, zero)
    }
}

/// The value that all of a junction tests, and where an `Or` is true or an `And` is false.
fn members(function: &Function, root: Value, op: Op) -> Option<(Value, Members)> {
    let mut pending: SmallVec<[Value; 8]> = smallvec![root];
    let (mut ranges, mut subject) = (SmallVec::<[(i64, i64); 8]>::new(), None);
    while let Some(value) = pending.pop() {
        (ranges.len() + pending.len() < MOST_TESTS).then_some(())?;
        if let Some(parts) = function.matches::<2>(value, op) {
            pending.extend(parts);
            continue;
        }
        let test = Comparison::of(function, value, op == Op::Or)?;
        let ty = Some(function.ty(test.left)).filter(|ty| (8..=64).contains(&ty.bits()))?;
        let range = WrappingRange::satisfying(test.condition, function.as_bits(test.right)?, ty)?;
        let sum = function.matches(test.left, Op::Add);
        let moved = sum.and_then(|[value, offset]| Some((value, function.as_bits(offset)?)));
        let (tested, offset) = moved.unwrap_or((test.left, 0));
        (*subject.get_or_insert(tested) == tested && range.span < 64).then_some(())?;
        let low = ty.signed(range.first.wrapping_sub(offset) & ty.lane_mask()) as i64;
        ranges.push((low, low.checked_add(range.span as i64)?));
    }
    (ranges.len() >= FEWEST_TESTS).then_some(())?;
    subject.zip(Members::of(ranges.iter().copied()))
}

/// What stands for the junction by `op`.
fn build(b: &mut Builder, subject: Value, members: Members, op: Op) -> Value {
    let distance = match members.first {
        0 => subject,
        first => b.binary_int(Op::Add, subject, first.wrapping_neg()),
    };
    let (near, set, join) = match op {
        Op::Or => (IntCondition::Ule, IntCondition::Ne, Op::And),
        _ => (IntCondition::Ugt, IntCondition::Eq, Op::Or),
    };
    let ty = b.ty(subject);
    let span = b.int(ty, members.span());
    let tests = [
        b.compare(near, distance, span),
        members.test(b, distance, set),
    ];
    b.binary(join, tests[0], tests[1])
}
