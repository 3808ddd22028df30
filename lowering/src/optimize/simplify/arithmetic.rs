//! Integer addition, subtraction, multiplication and division.

use dialects::{Flags, Op};

use super::Folder;
use crate::{analysis::sign_bit, ir::Value};

pub(super) fn fold(f: &mut Folder, root: Value, op: Op) -> Option<Value> {
    let [a, b] = f.operand_array(root);
    match op {
        Op::Add => add(f, root, a, b),
        Op::Sub => subtract(f, root, a, b),
        Op::Mul => multiply(f, root, a, b),
        Op::UDiv | Op::URem => divide_unsigned(f, op, a, b),
        _ => divide_signed(f, root, op, a, b),
    }
}

fn add(f: &mut Folder, root: Value, a: Value, b: Value) -> Option<Value> {
    let ty = f.ty(root);
    if let Some(outer) = f.as_bits(b) {
        if outer == 0 {
            return Some(a);
        }
        if let Some((x, inner)) = f.with_constant(a, Op::Add) {
            // The promises hold for the whole if they held for both steps and the constants' sum.
            let sum = inner.wrapping_add(outer) & ty.lane_mask();
            let mut flags = f.flags(root) & f.flags(a);
            if ty.signed(inner).checked_add(ty.signed(outer)) != Some(ty.signed(sum)) {
                flags -= Flags::NSW;
            }
            let sum = f.bits(ty, sum);
            return Some(f.make_flagged(Op::Add, ty, &[x, sum], flags));
        }
        let [minuend, x] = f.matches(a, Op::Sub)?;
        f.as_constant(minuend)?;
        let sum = f.binary(Op::Add, minuend, b);
        return Some(f.binary(Op::Sub, sum, x));
    }
    for (a, b) in [(a, b), (b, a)] {
        match f.matches(a, Op::Sub) {
            Some([x, y]) if y == b => return Some(x),
            Some([zero, y]) if f.as_bits(zero) == Some(0) => return Some(f.binary(Op::Sub, b, y)),
            _ => {}
        }
    }
    None
}

fn subtract(f: &mut Folder, root: Value, a: Value, b: Value) -> Option<Value> {
    let ty = f.ty(root);
    if a == b {
        return Some(f.bits(ty, 0));
    }
    if let Some(bits) = f.as_bits(b) {
        // The lowest number is its own negation, so adding it wraps where subtracting does not.
        let mut flags = f.flags(root) & Flags::NSW;
        flags.set(Flags::NSW, !flags.is_empty() && bits != sign_bit(ty));
        let negated = f.bits(ty, bits.wrapping_neg());
        return Some(f.make_flagged(Op::Add, ty, &[a, negated], flags));
    }
    if let Some([x, y]) = f.matches(a, Op::Add)
        && (x == b || y == b)
    {
        return Some(if x == b { y } else { x });
    }
    match f.op(b)? {
        Op::Add => match f.operand_array(b) {
            [x, y] | [y, x] if x == a => Some(f.negate(y)),
            [x, y] if f.as_constant(a).is_some() && f.as_constant(y).is_some() => {
                let difference = f.binary(Op::Sub, a, y);
                Some(f.binary(Op::Sub, difference, x))
            }
            _ => None,
        },
        Op::Sub => match f.operand_array(b) {
            [x, y] if x == a => Some(y),
            [zero, y] if f.as_bits(zero) == Some(0) => Some(f.binary(Op::Add, a, y)),
            _ => None,
        },
        // `x - (x & m)` clears the mask's bits.
        Op::And => {
            let (_, mask) = f.with_constant(b, Op::And).filter(|&(x, _)| x == a)?;
            Some(f.with_bits(Op::And, a, !mask))
        }
        _ => None,
    }
}

fn multiply(f: &mut Folder, root: Value, a: Value, b: Value) -> Option<Value> {
    let (ty, factor) = (f.ty(root), f.as_bits(b)?);
    match factor {
        0 => return Some(b),
        1 => return Some(a),
        _ if factor == ty.lane_mask() => return Some(f.negate(a)),
        _ => {}
    }
    if factor.is_power_of_two() {
        let mut flags = f.flags(root);
        flags.set(
            Flags::NSW,
            flags.contains(Flags::NSW) && factor != sign_bit(ty),
        );
        let amount = f.bits(ty, factor.trailing_zeros().into());
        return Some(f.make_flagged(Op::Shl, ty, &[a, amount], flags));
    }
    // The sign bit times a number is a mask of that number.
    let top = u128::from(ty.lane_bits() - 1);
    if let Some((x, amount)) = f.with_constant(a, Op::LShr)
        && amount == top
        && f.has_one_use(a)
    {
        let mask = f.with_bits(Op::AShr, x, top);
        return Some(f.binary(Op::And, mask, b));
    }
    let (x, inner) = scaled(f, a)?;
    Some(f.with_bits(Op::Mul, x, inner.wrapping_mul(factor)))
}

/// `value` as something times a constant.
fn scaled(f: &Folder, value: Value) -> Option<(Value, u128)> {
    let shifted = f.with_constant(value, Op::Shl);
    match shifted.filter(|&(_, amount)| amount < f.ty(value).lane_bits().into()) {
        Some((x, amount)) => Some((x, 1 << amount)),
        None => f.with_constant(value, Op::Mul),
    }
}

fn divide_unsigned(f: &mut Folder, op: Op, a: Value, b: Value) -> Option<Value> {
    let ty = f.ty(a);
    let Some(divisor) = f.as_bits(b) else {
        // A divisor of `1 << n` is a power of two, or the division is undefined.
        let [one, amount] = f.matches(b, Op::Shl)?;
        return (f.as_bits(one) == Some(1)).then(|| match op {
            Op::UDiv => f.binary(Op::LShr, a, amount),
            _ => {
                let mask = f.with_bits(Op::Add, b, u128::MAX);
                f.binary(Op::And, a, mask)
            }
        });
    };
    if f.known_bits(a).maximum(ty) < divisor {
        return Some(if op == Op::UDiv { f.bits(ty, 0) } else { a });
    }
    divisor.is_power_of_two().then(|| match op {
        Op::UDiv => f.with_bits(Op::LShr, a, divisor.trailing_zeros().into()),
        _ => f.with_bits(Op::And, a, divisor - 1),
    })
}

fn divide_signed(f: &mut Folder, root: Value, op: Op, a: Value, b: Value) -> Option<Value> {
    if f.is_non_negative(b) && (f.is_non_negative(a) || f.was_tested_non_negative(a)) {
        let unsigned = if op == Op::SDiv { Op::UDiv } else { Op::URem };
        return Some(f.binary(unsigned, a, b));
    }
    let divisor = u64::try_from(f.as_signed(b)?).ok()?;
    let shift = divisor.trailing_zeros();
    let is_exact = divisor.is_power_of_two()
        && (f.flags(root).contains(Flags::EXACT) || f.known_bits(a).trailing_zeros() >= shift);
    is_exact.then(|| match op {
        Op::SDiv => f.with_bits(Op::AShr, a, shift.into()),
        _ => f.with_bits(Op::And, a, 0),
    })
}
