//! Selects, and the integer minima, maxima and absolute values that they spell.

use dialects::{IntCondition, Op, Signedness};

use super::{Folder, bitwise::negated};
use crate::{
    analysis::{Comparison, GREATER, LESS, orders, sign_bit},
    ir::Value,
};

pub(super) fn fold(f: &mut Folder, root: Value) -> Option<Value> {
    let [condition, a, b] = f.operand_array(root);
    let (ty, flags) = (f.ty(root), f.flags(root));
    if let Some(truth) = f.facts.truth(f, condition) {
        return Some(if truth { a } else { b });
    }
    if a == b || f.is_undefined(b) || f.is_undefined(condition) {
        return Some(a);
    }
    if f.is_undefined(a) {
        return Some(b);
    }
    if let Some(inverse) = negated(f, condition) {
        return Some(f.make_flagged(Op::Select, ty, &[inverse, b, a], flags));
    }
    // An inner select on the same condition has only one side that matters.
    let side = |value, index: usize| match f.matches::<3>(value, Op::Select) {
        Some(inner) if inner[0] == condition => inner[index],
        _ => value,
    };
    let sides = [condition, side(a, 1), side(b, 2)];
    if sides[1..] != [a, b] {
        return Some(f.make_flagged(Op::Select, ty, &sides, flags));
    }
    if ty.is_float() || f.ty(condition).lanes() != ty.lanes() {
        return None;
    }
    if f.ty(condition).is_vector() != ty.is_vector() {
        return None;
    }
    as_logic(f, condition, a, b)
        .or_else(|| as_extreme(f, condition, a, b))
        .or_else(|| as_clamp(f, condition, a, b))
        .or_else(|| as_floor_remainder(f, condition, a, b))
        .or_else(|| super::saturation::as_conversion(f, root))
        .or_else(|| as_masked_update(f, condition, a, b))
}

/// `x > high ? high : max(x, low)` may test the maximum instead, and is then a minimum.
fn as_clamp(f: &mut Folder, condition: Value, a: Value, b: Value) -> Option<Value> {
    let test = Comparison::of(f, condition, true)?;
    let (limit, half) = if a == test.right { (a, b) } else { (b, a) };
    let (op, ty) = (f.op(half)?, f.ty(half));
    let (signedness, is_floor) = match op {
        Op::SMax | Op::SMin => (Signedness::Signed, op == Op::SMax),
        Op::UMax | Op::UMin => (Signedness::Unsigned, op == Op::UMax),
        _ => return None,
    };
    let (x, bound) = f.with_constant(half, op)?;
    let flip = if signedness == Signedness::Signed {
        sign_bit(ty)
    } else {
        0
    };
    let (bound, tested) = (bound ^ flip, f.as_bits(limit)? ^ flip);
    let is_beyond = if is_floor {
        bound < tested
    } else {
        bound > tested
    };
    if [x, limit] != [test.left, test.right]
        || test.condition.signedness() != Some(signedness)
        || !is_beyond
    {
        return None;
    }
    let condition = f.compare(test.condition, half, limit);
    Some(f.make(Op::Select, ty, &[condition, a, b]))
}

/// `c ? x + y : x` on vectors as `x + (y & c)`, which takes the blend off a sum's chain.
fn as_masked_update(f: &mut Folder, condition: Value, a: Value, b: Value) -> Option<Value> {
    let ty = Some(f.ty(a)).filter(|ty| ty.is_vector())?;
    let (op, update, kept) = [(a, b), (b, a)].into_iter().find_map(|(changed, kept)| {
        let op = f.op(changed).filter(|_| f.has_one_use(changed))?;
        match (op, f.operands(changed)) {
            (Op::Add | Op::Sub | Op::Or | Op::Xor, &[x, y]) if x == kept => Some((op, y, kept)),
            (Op::Add | Op::Or | Op::Xor, &[y, x]) if x == kept => Some((op, y, kept)),
            _ => None,
        }
    })?;
    let is_updated = if kept == b {
        condition
    } else {
        f.not(condition)
    };
    let mask = f.resize(is_updated, ty, Op::SExt);
    if op == Op::Add && f.as_bits(update) == Some(1) {
        return Some(f.binary(Op::Sub, kept, mask));
    }
    let masked = f.binary(Op::And, mask, update);
    Some(f.binary(op, kept, masked))
}

fn as_logic(f: &mut Folder, condition: Value, a: Value, b: Value) -> Option<Value> {
    let ty = f.ty(a);
    let all = ty.lane_mask();
    Some(match (f.as_bits(a), f.as_bits(b)) {
        (Some(1), Some(0)) => f.resize(condition, ty, Op::ZExt),
        (Some(ones), Some(0)) if ones == all => f.resize(condition, ty, Op::SExt),
        (Some(0), Some(1)) if f.has_one_use(condition) => {
            let inverse = f.not(condition);
            f.resize(inverse, ty, Op::ZExt)
        }
        // A deciding operand hides poison in the other, in an `And` or `Or` as in a select.
        (_, Some(0)) if all == 1 => f.binary(Op::And, condition, a),
        (Some(1), _) if all == 1 => f.binary(Op::Or, condition, b),
        (Some(0), _) if all == 1 => {
            let inverse = f.not(condition);
            f.binary(Op::And, inverse, b)
        }
        (_, Some(1)) if all == 1 => {
            let inverse = f.not(condition);
            f.binary(Op::Or, inverse, a)
        }
        _ => return None,
    })
}

fn as_extreme(f: &mut Folder, condition: Value, a: Value, b: Value) -> Option<Value> {
    let test = Comparison::of(f, condition, true)?;
    let Comparison { left: x, right, .. } = test;
    // From here on the select reads `x test right ? x : other`.
    let (test, other) = match () {
        _ if a == x => (test.condition, b),
        _ if b == x => (test.condition.inverse(), a),
        _ => return None,
    };
    let ty = f.ty(x);
    let Some(signedness) = test.signedness() else {
        // Equal addresses may belong to different objects, and nothing tells them from numbers.
        let (kept, lost) = if test == IntCondition::Eq {
            (other, x)
        } else {
            (x, other)
        };
        let keeps_object = !matches!(ty.lane_bits(), 32 | 64)
            || f.as_constant(kept).is_some()
            || f.as_bits(lost) == Some(0);
        return (other == right && keeps_object).then_some(kept);
    };
    let keeps_lower = orders(test) & LESS != 0;
    // `x < c` is also `x <= c - 1`, and so on; the comparison is not constant, so none wraps.
    let is_strict = matches!(orders(test), LESS | GREATER);
    let neighbour = f.as_bits(right).map(|bound| {
        let step = if keeps_lower == is_strict { -1 } else { 1 };
        bound.wrapping_add_signed(step) & ty.lane_mask()
    });
    if other == right || neighbour.is_some() && neighbour == f.as_bits(other) {
        let op = match (signedness, keeps_lower) {
            (Signedness::Signed, true) => Op::SMin,
            (Signedness::Signed, false) => Op::SMax,
            (Signedness::Unsigned, true) => Op::UMin,
            (Signedness::Unsigned, false) => Op::UMax,
        };
        return Some(f.binary(op, x, other));
    }
    let [zero, negation_of] = f.matches(other, Op::Sub)?;
    let turns_at_zero = f.as_bits(right) == Some(0) || neighbour == Some(0);
    let is_abs = signedness == Signedness::Signed && !keeps_lower && turns_at_zero;
    (is_abs && negation_of == x && f.as_bits(zero) == Some(0)).then(|| f.make(Op::Abs, ty, &[x]))
}

/// `r < 0 ? r + m : r` with `r = x % m`, which is how `affine` spells `mod`, is a mask for a
/// power of two.
fn as_floor_remainder(f: &mut Folder, condition: Value, a: Value, b: Value) -> Option<Value> {
    let (x, modulus) = f.with_constant(b, Op::SRem)?;
    let fits = f.with_constant(condition, Op::ICmp(IntCondition::Slt)) == Some((b, 0))
        && f.with_constant(a, Op::Add) == Some((b, modulus))
        && modulus.is_power_of_two()
        && modulus != sign_bit(f.ty(x));
    fits.then(|| f.with_bits(Op::And, x, modulus - 1))
}

pub(super) fn fold_extreme(f: &mut Folder, root: Value, op: Op) -> Option<Value> {
    let [a, b] = f.operand_array(root);
    if a == b {
        return Some(a);
    }
    let bound = f.as_bits(b)?;
    if let Some((x, _)) = f.with_constant(a, op) {
        let tighter = f.binary(op, f.operand(a, 1), b);
        return Some(f.binary(op, x, tighter));
    }
    let keeps_a = match op {
        Op::SMin => IntCondition::Sle,
        Op::SMax => IntCondition::Sge,
        Op::UMin => IntCondition::Ule,
        _ => IntCondition::Uge,
    };
    let range = super::compare::range_of(f, a);
    let always = |condition| range.decides(condition, bound, f.ty(a)) == Some(true);
    (always(keeps_a).then_some(a)).or_else(|| always(keeps_a.swapped()).then_some(b))
}
