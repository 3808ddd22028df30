//! Integer comparisons. A constant goes on the right, and is compared strictly.

use dialects::{Flags, IntCondition, Op, Signedness, semantics};

use super::Folder;
use crate::{
    analysis::{Comparison, EQUAL, WrappingRange, orders, sign_bit},
    ir::Value,
};

pub(super) fn fold(f: &mut Folder, root: Value, condition: IntCondition) -> Option<Value> {
    let [a, b] = f.operand_array(root);
    let ty = f.ty(root);
    if f.as_constant(a).is_some() {
        return Some(f.compare(condition.swapped(), b, a));
    }
    let truth = (a == b).then_some(orders(condition) & EQUAL != 0);
    let truth = (truth.or_else(|| f.facts.truth(f, root)))
        .or_else(|| range_of(f, a).decides(condition, f.as_bits(b)?, f.ty(a)));
    if let Some(truth) = truth {
        return Some(f.bits(ty, truth.into()));
    }
    match f.as_bits(b) {
        Some(bound) => with_constant(f, condition, a, bound),
        None => with_variable(f, condition, a, b),
    }
}

pub(super) fn range_of(f: &Folder, value: Value) -> WrappingRange {
    if let Some([narrow]) = f.matches(value, Op::SExt) {
        let narrow = f.ty(narrow);
        return WrappingRange {
            first: sign_bit(narrow).wrapping_neg() & f.ty(value).lane_mask(),
            span: narrow.lane_mask(),
        };
    }
    if let Some((inner, low)) = f.with_constant(value, Op::SMax)
        && let Some((_, high)) = f.with_constant(inner, Op::SMin)
        && f.ty(value).signed(low) <= f.ty(value).signed(high)
    {
        let span = high.wrapping_sub(low) & f.ty(value).lane_mask();
        return WrappingRange { first: low, span };
    }
    let known = f.known_bits(value);
    WrappingRange {
        first: known.ones,
        span: known.maximum(f.ty(value)).saturating_sub(known.ones),
    }
}

/// The outcome depends on `a`, so `bound` has a neighbour on the side that matters.
fn with_constant(f: &mut Folder, condition: IntCondition, a: Value, bound: u128) -> Option<Value> {
    use IntCondition::*;
    let ty = f.ty(a);
    let (above, below) = (bound.wrapping_add(1), bound.wrapping_sub(1));
    match (condition, bound) {
        (Sle, _) => return Some(f.compare_bits(Slt, a, above)),
        (Ule, _) => return Some(f.compare_bits(Ult, a, above)),
        (Sge, _) => return Some(f.compare_bits(Sgt, a, below)),
        (Uge, _) => return Some(f.compare_bits(Ugt, a, below)),
        (Ult, 1) => return Some(f.compare_bits(Eq, a, 0)),
        (Ugt, 0) => return Some(f.compare_bits(Ne, a, 0)),
        (Eq | Ne, _) if ty.lane_bits() == 1 => {
            let keeps = (condition == Eq) == (bound == 1);
            return Some(if keeps { a } else { f.not(a) });
        }
        _ => {}
    }
    if matches!(f.op(a)?, Op::Select | Op::Sub | Op::Add | Op::SExt)
        && let Some(test) = super::ordering::fold(f, condition, a, bound)
    {
        return Some(test);
    }
    let is_equality = condition.signedness().is_none();
    match f.op(a)? {
        // The bound lies within the narrow type's range, or the outcome would have been known.
        op @ (Op::ZExt | Op::SExt) if !ty.is_vector() || f.has_one_use(a) => {
            let narrow = f.operand(a, 0);
            let narrow_ty = f.ty(narrow);
            let low = bound & narrow_ty.lane_mask();
            let widened = semantics::evaluate_lane(op, ty, &[(narrow_ty, low)]);
            // A scalar narrower than a register would only have to be extended again.
            let pays = ty.is_vector() || matches!(narrow_ty.bits(), 1 | 32 | 64);
            (widened == Some(bound) && pays)
                .then(|| f.compare_bits(narrowed(condition, op), narrow, low))
        }
        Op::Select => {
            let [chooser, x, y] = f.operand_array(a);
            f.as_constant(x).and(f.as_constant(y))?;
            let [x, y] = [x, y].map(|side| f.compare_bits(condition, side, bound));
            Some(f.make(Op::Select, f.ty(x), &[chooser, x, y]))
        }
        // With another user the sum stays, and testing it is as cheap.
        _ if !f.has_one_use(a) => None,
        Op::Add => {
            let (x, addend) = f.with_constant(a, Op::Add)?;
            let moved = bound.wrapping_sub(addend) & ty.lane_mask();
            let is_ordered = condition.signedness() == Some(Signedness::Signed)
                && f.flags(a).contains(Flags::NSW)
                && ty.signed(bound).checked_sub(ty.signed(addend)) == Some(ty.signed(moved));
            (is_equality || is_ordered).then(|| f.compare_bits(condition, x, moved))
        }
        Op::Sub | Op::Xor if is_equality && bound == 0 => {
            let [x, y] = f.operand_array(a);
            Some(f.compare(condition, x, y))
        }
        _ => None,
    }
}

fn with_variable(f: &mut Folder, condition: IntCondition, a: Value, b: Value) -> Option<Value> {
    let test = Comparison {
        condition,
        left: a,
        right: b,
    };
    if let Some(truth) = test.by_offset(f) {
        let ty = f.ty(a).with_int_lanes(1);
        return Some(f.bits(ty, truth.into()));
    }
    let op @ (Op::ZExt | Op::SExt) = f.op(a)? else {
        return None;
    };
    let (x, [y]) = (f.operand(a, 0), f.matches(b, op)?);
    let ty = f.ty(x);
    (ty == f.ty(y) && (ty.is_vector() || ty.bits() >= 32))
        .then(|| f.compare(narrowed(condition, op), x, y))
}

/// The same test on the operands before `extension`.
fn narrowed(condition: IntCondition, extension: Op) -> IntCondition {
    match extension {
        Op::ZExt => condition.unsigned(),
        _ => condition,
    }
}
