//! Which bits of a result are open, given the open bits of its operands.

use dialects::{FloatClasses, Op, Type, semantics::compute_lane};

/// The bits of the result that may change if the operands' bits in `open` do.
pub(super) fn open_bits(op: Op, ty: Type, operands: &[(Type, u128)], open: &[u128]) -> u128 {
    let any = open.iter().fold(0, |any, mask| any | mask);
    if any == 0 {
        return 0;
    }
    let bits = |index: usize| operands[index].1;
    // The operation on the first `count` masks, and on the other operands as they are.
    let on_masks = |count: usize| {
        let mut masks = operands.to_vec();
        (0..count).for_each(|index| masks[index].1 = open[index]);
        compute_lane(op, ty, &masks).value
    };
    let result = match op {
        Op::Xor | Op::FNeg | Op::IntToPtr => any,
        Op::And => any & (bits(0) | open[0]) & (bits(1) | open[1]),
        Op::Or => any & (!bits(0) | open[0]) & (!bits(1) | open[1]),
        // Carries only move up.
        Op::Add | Op::Sub | Op::Mul | Op::PtrAdd => u128::MAX << any.trailing_zeros(),
        Op::Trunc | Op::ZExt | Op::SExt | Op::ByteSwap | Op::BitReverse | Op::FAbs => on_masks(1),
        Op::Shl | Op::LShr | Op::AShr if open[1] == 0 => on_masks(1),
        Op::FunnelShl | Op::FunnelShr if open[2] == 0 => on_masks(2),
        Op::CopySign => on_masks(2),
        // Arithmetic may hand back a signaling NaN as it is.
        Op::IsClass(classes)
            if operands[0].0.format().is_nan(bits(0))
                && classes.contains(FloatClasses::SIGNALING_NAN)
                    != classes.contains(FloatClasses::QUIET_NAN) =>
        {
            1
        }
        _ if (operands.iter().zip(open)).all(|(&operand, &open)| has_two_cases(operand, open)) => {
            differences(op, ty, operands, open)
        }
        _ => u128::MAX,
    };
    result & ty.lane_mask()
}

/// Whether flipping all the open bits at once shows everything that they can do.
fn has_two_cases((ty, bits): (Type, u128), open: u128) -> bool {
    open.count_ones() <= 1 || (ty.is_float() && ty.format().is_nan(bits & !open))
}

fn differences(op: Op, ty: Type, operands: &[(Type, u128)], open: &[u128]) -> u128 {
    let result = |flipped: u32| {
        let mut operands = operands.to_vec();
        for (index, (_, bits)) in operands.iter_mut().enumerate() {
            if flipped >> index & 1 == 1 {
                *bits ^= open[index];
            }
        }
        compute_lane(op, ty, &operands).value
    };
    let unflipped = result(0);
    (1..1 << operands.len()).fold(0, |all, flipped| all | (result(flipped) ^ unflipped))
}
