//! Bitwise operations and shifts.

use dialects::{IntCondition, Op};

use super::Folder;
use crate::{
    analysis::{Comparison, WrappingRange},
    ir::{Function, Value},
};

pub(super) fn fold(f: &mut Folder, root: Value, op: Op) -> Option<Value> {
    let [a, b] = f.operand_array(root);
    match (op, f.as_bits(b)) {
        (Op::Shl | Op::LShr | Op::AShr, Some(amount)) => shift(f, op, a, amount),
        (Op::Shl | Op::LShr | Op::AShr, None) => (f.as_bits(a) == Some(0)).then_some(a),
        (_, Some(bits)) => with_constant(f, op, a, bits),
        (_, None) => with_variable(f, op, a, b),
    }
}

/// What `value` is the complement of.
pub(super) fn negated(function: &Function, value: Value) -> Option<Value> {
    let [a, b] = function.matches(value, Op::Xor)?;
    (function.as_bits(b)? == function.ty(value).lane_mask()).then_some(a)
}

fn with_constant(f: &mut Folder, op: Op, a: Value, bits: u128) -> Option<Value> {
    let ty = f.ty(a);
    let all = ty.lane_mask();
    // Undefined bits may be taken as zeros.
    if f.is_undefined(a) {
        return Some(f.bits(ty, if op == Op::And { 0 } else { bits }));
    }
    if let Some((x, inner)) = f.with_constant(a, op) {
        let combined = match op {
            Op::And => inner & bits,
            Op::Or => inner | bits,
            _ => inner ^ bits,
        };
        return Some(f.with_bits(op, x, combined));
    }
    if op == Op::Xor {
        let inverse = match f.op(a) {
            _ if bits == 0 => return Some(a),
            Some(Op::ICmp(condition)) => Op::ICmp(condition.inverse()),
            Some(Op::FCmp(condition)) => Op::FCmp(condition.inverse()),
            _ => return None,
        };
        let (operands, flags) = (f.operand_array::<2>(a), f.flags(a));
        return (bits == all && f.has_one_use(a))
            .then(|| f.make_flagged(inverse, ty, &operands, flags));
    }
    let known = f.known_bits(a);
    if op == Op::Or {
        return match () {
            _ if bits & !known.ones == 0 => Some(a),
            _ if known.zeros | bits == all => Some(f.bits(ty, bits)),
            _ => None,
        };
    }
    if known.zeros | bits == all {
        return Some(a);
    }
    if bits & !(known.zeros | known.ones) == 0 {
        return Some(f.bits(ty, known.ones & bits));
    }
    let needed = without_unread_bits(f, a, bits)?;
    Some(f.with_bits(Op::And, needed, bits))
}

/// One side of an `Or` or `Xor`, if the other side has nothing in the bits that are `read`.
pub(super) fn without_unread_bits(f: &Folder, value: Value, read: u128) -> Option<Value> {
    matches!(f.op(value)?, Op::Or | Op::Xor).then_some(())?;
    let [a, b] = f.operand_array(value);
    let is_unread = |side| read & !f.known_bits(side).zeros == 0;
    match () {
        _ if is_unread(b) => Some(a),
        _ if is_unread(a) => Some(b),
        _ => None,
    }
}

fn with_variable(f: &mut Folder, op: Op, a: Value, b: Value) -> Option<Value> {
    let ty = f.ty(a);
    if a == b {
        return Some(if op == Op::Xor { f.bits(ty, 0) } else { a });
    }
    for (a, b) in [(a, b), (b, a)] {
        if negated(f, a) == Some(b) {
            return Some(f.bits(ty, if op == Op::And { 0 } else { u128::MAX }));
        }
        if let Some(inner @ (Op::And | Op::Or | Op::Xor)) = f.op(a)
            && let [x, other] = f.operand_array(a)
            && (x == b || other == b)
        {
            match (op, inner) {
                (Op::Xor, Op::Xor) => return Some(if x == b { other } else { x }),
                (Op::And, Op::And) | (Op::Or, Op::Or) => return Some(a),
                (Op::And, Op::Or) | (Op::Or, Op::And) => return Some(b),
                _ => {}
            }
        }
        if op != Op::And
            && let Some(rotated) = funnel_shift(f, a, b)
        {
            return Some(rotated);
        }
        if op == Op::Or
            && let Some(rotated) = variable_rotation(f, a, b)
        {
            return Some(rotated);
        }
    }
    range_check(f, op, a, b)
}

/// `x << n | y >> (width - n)`, for scalars, where machines have an instruction for it.
fn funnel_shift(f: &mut Folder, high: Value, low: Value) -> Option<Value> {
    let ty = f.ty(high);
    let (x, left) = f.with_constant(high, Op::Shl)?;
    let (y, right) = f.with_constant(low, Op::LShr)?;
    let width = u128::from(ty.bits());
    let is_rotation = x == y && left < width && right == width - left;
    (is_rotation && !ty.is_vector() && matches!(width, 32 | 64))
        .then(|| f.make(Op::FunnelShl, ty, &[x, y, f.operand(high, 1)]))
}

/// `x << n | x >> (width - n)` and its mirror image, where the amounts may be masked or extended.
fn variable_rotation(f: &mut Folder, high: Value, low: Value) -> Option<Value> {
    let ([x, left], [y, right]) = (f.matches(high, Op::Shl)?, f.matches(low, Op::LShr)?);
    let (ty, width) = (f.ty(x), u128::from(f.ty(x).bits()));
    (x == y && !ty.is_vector() && matches!(width, 32 | 64)).then_some(())?;
    // Each step keeps the amount's remainder by the width, and a larger amount gives poison.
    let core = |mut amount: Value| {
        for _ in 0..3 {
            amount = match f.with_constant(amount, Op::And) {
                Some((inner, mask)) if mask == width - 1 => inner,
                _ if f.op(amount) == Some(Op::ZExt) && f.ty(f.operand(amount, 0)).bits() >= 8 => {
                    f.operand(amount, 0)
                }
                _ => break,
            };
        }
        amount
    };
    let is_opposite = |own, other| {
        f.matches(core(other), Op::Sub)
            .is_some_and(|[whole, part]| {
                f.as_bits(whole).is_some_and(|bits| bits % width == 0) && core(part) == core(own)
            })
    };
    let (op, amount) = match () {
        _ if is_opposite(left, right) => (Op::FunnelShl, left),
        _ if is_opposite(right, left) => (Op::FunnelShr, right),
        _ => return None,
    };
    Some(f.make(op, ty, &[x, x, amount]))
}

/// Two bounds on one value → one unsigned comparison of its distance from the lower.
fn range_check(f: &mut Folder, op: Op, a: Value, b: Value) -> Option<Value> {
    let inside = match op {
        Op::And => true,
        Op::Or => false,
        _ => return None,
    };
    let (a_test, b_test) = (Comparison::of(f, a, inside)?, Comparison::of(f, b, inside)?);
    let (x, ty) = (a_test.left, f.ty(a_test.left));
    if x != b_test.left || ty.is_vector() || !f.has_one_use(a) || !f.has_one_use(b) {
        return None;
    }
    let range =
        |test: Comparison| WrappingRange::satisfying(test.condition, f.as_bits(test.right)?, ty);
    let (a_range, b_range) = (range(a_test)?, range(b_test)?);
    // The overlap is one range if the second starts inside the first, and ends before the first
    // starts again.
    let overlap = |first: WrappingRange, second: WrappingRange| {
        let start = second.first.wrapping_sub(first.first) & ty.lane_mask();
        (start <= first.span && second.span <= ty.lane_mask() - start)
            .then(|| (second.first, second.span.min(first.span - start)))
    };
    let (first, span) = overlap(a_range, b_range).or_else(|| overlap(b_range, a_range))?;
    let distance = f.with_bits(Op::Add, x, first.wrapping_neg());
    let condition = if inside {
        IntCondition::Ule
    } else {
        IntCondition::Ugt
    };
    Some(f.compare_bits(condition, distance, span))
}

fn shift(f: &mut Folder, op: Op, a: Value, amount: u128) -> Option<Value> {
    let ty = f.ty(a);
    let (width, all) = (u128::from(ty.lane_bits()), ty.lane_mask());
    if amount == 0 {
        return Some(a);
    }
    if amount >= width {
        return Some(f.bits(ty, 0));
    }
    let inner = f
        .op(a)
        .filter(|op| matches!(op, Op::Shl | Op::LShr | Op::AShr | Op::Mul));
    match (op, inner, inner.and_then(|op| f.with_constant(a, op))) {
        (Op::Shl, Some(Op::Mul), Some((x, factor))) if f.has_one_use(a) => {
            return Some(f.with_bits(Op::Mul, x, factor << amount));
        }
        (_, Some(inner), Some((x, first))) if inner == op && first < width => {
            // Every bit is gone, or a copy of the sign, once the total reaches the width.
            let limit = if op == Op::AShr { width - 1 } else { width };
            return Some(match (first + amount).min(limit) {
                total if total == width => f.bits(ty, 0),
                total => f.with_bits(op, x, total),
            });
        }
        (Op::LShr, Some(Op::Shl), Some((x, first))) if first == amount => {
            return Some(f.with_bits(Op::And, x, all >> amount));
        }
        (Op::Shl, Some(Op::LShr | Op::AShr), Some((x, first))) if first == amount => {
            return Some(f.with_bits(Op::And, x, all << amount));
        }
        _ => {}
    }
    if op == Op::Shl {
        return None;
    }
    let known = f.known_bits(a);
    if known.maximum(ty) >> amount == 0 {
        return Some(f.bits(ty, 0));
    }
    if op == Op::AShr && known.is_non_negative(ty) {
        return Some(f.with_bits(Op::LShr, a, amount));
    }
    let needed = without_unread_bits(f, a, all << amount & all)?;
    Some(f.with_bits(op, needed, amount))
}
