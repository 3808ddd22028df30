//! Tests of what a three-way comparison gives, however that is spelled.
//!
//! `(x > y) - (x < y)` and `x < y ? -1 : x > y` depend only on the order of `x` and `y`. So a test of
//! one is worked out for each of the three orders, and becomes one comparison.

use dialects::{IntCondition, Op, Signedness, semantics};
use smallvec::SmallVec;

use super::Folder;
use crate::{
    analysis::{Comparison, EQUAL, GREATER, LESS, orders},
    ir::{Function, Value},
};

const ORDERS: [u8; 3] = [LESS, EQUAL, GREATER];
const SEARCH_DEPTH: u32 = 4;

/// `tested condition bound`.
pub(super) fn fold(
    f: &mut Folder,
    condition: IntCondition,
    tested: Value,
    bound: u128,
) -> Option<Value> {
    use IntCondition::*;
    let (ty, mut pair) = (f.ty(tested), Pair::default());
    let values = pair.values_of(f, tested, SEARCH_DEPTH)?;
    let truth = ty.with_int_lanes(1);
    let mut wanted = 0;
    for (order, value) in ORDERS.into_iter().zip(values) {
        let operands = [(ty, value), (ty, bound)];
        if semantics::evaluate_lane(Op::ICmp(condition), truth, &operands)? != 0 {
            wanted |= order;
        }
    }
    let mut signed = [Eq, Ne, Slt, Sle, Sgt, Sge].into_iter();
    let Some(test) = signed.find(|&test| orders(test) == wanted) else {
        return Some(f.bits(truth, (wanted != 0).into()));
    };
    let [x, y] = pair.operands?;
    Some(match pair.signedness {
        Some(Signedness::Unsigned) => f.compare(test.unsigned(), x, y),
        _ => f.compare(test, x, y),
    })
}

/// What the comparisons so far have compared, and how.
#[derive(Default)]
struct Pair {
    operands: Option<[Value; 2]>,
    signedness: Option<Signedness>,
}

impl Pair {
    /// What a scalar is under each of `ORDERS`, if nothing else decides it.
    fn values_of(&mut self, function: &Function, value: Value, depth: u32) -> Option<[u128; 3]> {
        let ty = Some(function.ty(value)).filter(|ty| !ty.is_vector())?;
        if let Some(bits) = function.as_bits(value) {
            return Some([bits; 3]);
        }
        if let Some(test) = Comparison::of(function, value, true) {
            let holds = orders(self.condition_of(test)?);
            return Some(ORDERS.map(|order| (holds & order != 0).into()));
        }
        let (op, depth) = (function.op(value)?, depth.checked_sub(1)?);
        matches!(op, Op::Select | Op::Sub | Op::Add | Op::ZExt | Op::SExt).then_some(())?;
        let mut columns = SmallVec::<[_; 3]>::new();
        for &operand in function.operands(value) {
            let values = self.values_of(function, operand, depth)?;
            columns.push((function.ty(operand), values));
        }
        let [less, equal, greater] = [0, 1, 2].map(|order| {
            let row = columns.iter().map(|&(ty, values)| (ty, values[order]));
            semantics::evaluate_lane(op, ty, &SmallVec::<[_; 3]>::from_iter(row))
        });
        Some([less?, equal?, greater?])
    }

    /// The condition of `test` on the pair in its order, if it compares them as the others do.
    fn condition_of(&mut self, test: Comparison) -> Option<IntCondition> {
        let operands = *self.operands.get_or_insert([test.left, test.right]);
        let mut both_ways = [test, test.swapped()].into_iter();
        let test = both_ways.find(|test| [test.left, test.right] == operands)?;
        let agrees = |own| *self.signedness.get_or_insert(own) == own;
        (test.condition.signedness().is_none_or(agrees)).then_some(test.condition)
    }
}
