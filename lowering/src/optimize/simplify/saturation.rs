//! Saturating conversions of floats to integers, as front ends spell them with selects.

use dialects::{FloatCondition, Op};

use super::Folder;
use crate::ir::Value;

/// A conversion that gives way to the ends of its range beyond them, and to zero for a NaN.
pub(super) fn as_conversion(f: &mut Folder, root: Value) -> Option<Value> {
    use FloatCondition::*;
    let [is_nan, zero, mut rest] = f.operand_array(root);
    let [x, other] = f.matches(is_nan, Op::FCmp(Unordered))?;
    let (format, ty) = (f.ty(x).format(), f.ty(root));
    let only_tests_x = other == x || f.as_bits(other).is_some_and(|bits| !format.is_nan(bits));
    (only_tests_x && f.as_bits(zero) == Some(0) && ty.lane_bits() <= 64).then_some(())?;
    // For each end: the bound that is tested, and what is given beyond it.
    let mut ends = [None; 2];
    for _ in 0..ends.len() {
        let [test, given, inner] = f.matches(rest, Op::Select)?;
        let (side, op) = match f.op(test)? {
            op @ Op::FCmp(Ole | Olt | Ule | Ult) => (0, op),
            op @ Op::FCmp(Oge | Uge) => (1, op),
            _ => return None,
        };
        let (_, bound) = f.with_constant(test, op).filter(|&(left, _)| left == x)?;
        (ends[side], rest) = (Some((format.to_f64(bound), f.as_bits(given)?)), inner);
    }
    let (op, highest) = match f.op(rest).filter(|_| f.operand(rest, 0) == x)? {
        Op::FPToSI => (Op::FPToSISat, ty.lane_mask() >> 1),
        Op::FPToUI => (Op::FPToUISat, ty.lane_mask()),
        _ => return None,
    };
    let [(low, below), (high, above)] = [ends[0]?, ends[1]?];
    let lowest = ty.lane_mask() - highest;
    // The greatest integer may have been rounded up to the next, which saturates alike.
    let is_range =
        low == -(lowest as f64) && [highest, highest + 1].map(|end| end as f64).contains(&high);
    (is_range && [below, above] == [lowest, highest]).then(|| f.make(op, ty, &[x]))
}
