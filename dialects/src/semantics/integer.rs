//! One lane of an integer operation.

use super::{Certainty, Outcome};
use crate::{IntCondition, Op, Signedness, Type};

pub(super) fn compare(condition: IntCondition, ty: Type, a: u128, b: u128) -> bool {
    use IntCondition::*;
    let order = match condition.signedness() {
        Some(Signedness::Signed) => ty.signed(a).cmp(&ty.signed(b)),
        _ => a.cmp(&b),
    };
    match condition {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Slt | Ult => order.is_lt(),
        Sle | Ule => order.is_le(),
        Sgt | Ugt => order.is_gt(),
        Sge | Uge => order.is_ge(),
    }
}

/// The result on operands of type `ty`. The caller drops the bits above the result's width.
pub(super) fn compute(op: Op, ty: Type, [a, b, c]: [u128; 3]) -> Outcome<u128> {
    let width = ty.lane_bits();
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    let max = (ty.lane_mask() >> 1) as i128;
    let min = !max;
    Certainty::Exact.of(match op {
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem if b == 0 => return Certainty::Undefined.of(0),
        Op::SDiv | Op::SRem if signed_a == min && signed_b == -1 => {
            return Certainty::Undefined.of(0);
        }
        Op::Shl | Op::LShr | Op::AShr if b >= width.into() => return Certainty::Poison.of(0),
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul | Op::MulWide(Signedness::Unsigned) => a.wrapping_mul(b),
        Op::MulWide(Signedness::Signed) => signed_a.wrapping_mul(signed_b) as u128,
        Op::UMulHigh => high_half(a, b, width),
        // Reading a factor as unsigned adds 2^width to it, and so the other factor to the high half.
        Op::SMulHigh => high_half(a, b, width)
            .wrapping_sub(if signed_a < 0 { b } else { 0 })
            .wrapping_sub(if signed_b < 0 { a } else { 0 }),
        Op::SDiv => (signed_a / signed_b) as u128,
        Op::UDiv => a / b,
        Op::SRem => (signed_a % signed_b) as u128,
        Op::URem => a % b,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << b,
        Op::LShr => a >> b,
        Op::AShr => (signed_a >> b) as u128,
        Op::FunnelShl => shift_pair(a, b, width, width - (c % u128::from(width)) as u32),
        Op::FunnelShr => shift_pair(a, b, width, (c % u128::from(width)) as u32),
        Op::SMin => signed_a.min(signed_b) as u128,
        Op::SMax => signed_a.max(signed_b) as u128,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::SAddSat => signed_a.saturating_add(signed_b).clamp(min, max) as u128,
        Op::SSubSat => signed_a.saturating_sub(signed_b).clamp(min, max) as u128,
        Op::UAddSat => a.saturating_add(b).min(ty.lane_mask()),
        Op::USubSat => a.saturating_sub(b),
        Op::Abs => signed_a.unsigned_abs(),
        Op::Ctlz => (a.leading_zeros() - (128 - width)).into(),
        Op::Cttz => a.trailing_zeros().min(width).into(),
        Op::Ctpop => a.count_ones().into(),
        Op::ByteSwap => a.swap_bytes() >> (128 - width),
        Op::BitReverse => a.reverse_bits() >> (128 - width),
        Op::SExt => signed_a as u128,
        Op::ZExt | Op::Trunc => a,
        _ => unreachable!("{op:?} is no lanewise operation on {ty}"),
    })
}

/// `high:low >> shift`, for halves of `width` bits.
fn shift_pair(high: u128, low: u128, width: u32, shift: u32) -> u128 {
    high.unbounded_shl(width - shift) | low.unbounded_shr(shift)
}

/// The unsigned product without its low `width` bits.
fn high_half(a: u128, b: u128, width: u32) -> u128 {
    let (low, high) = a.carrying_mul(b, 0);
    shift_pair(high, low, 128, width)
}
