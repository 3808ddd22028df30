//! 32-bit integer division, through the float reciprocal.

use dialects::{IntCondition, Op, Type};

use crate::ir::{Builder, Value};

pub fn divide(b: &mut Builder, op: Op, dividend: Value, divisor: Value) -> Value {
    let wants_remainder = matches!(op, Op::SRem | Op::URem);
    if matches!(op, Op::UDiv | Op::URem) {
        return divide_unsigned(b, dividend, divisor, wants_remainder);
    }
    let magnitudes = [dividend, divisor].map(|operand| b.unary(Op::Abs, operand));
    let result = divide_unsigned(b, magnitudes[0], magnitudes[1], wants_remainder);
    let signed = if wants_remainder {
        dividend
    } else {
        b.binary(Op::Xor, dividend, divisor)
    };
    let sign = b.binary_int(Op::AShr, signed, 31);
    let flipped = b.binary(Op::Xor, result, sign);
    b.binary(Op::Sub, flipped, sign)
}

/// An underestimate of `2^32 / divisor`, refined by one step of Newton's iteration, gives a
/// quotient that is at most two too small.
fn divide_unsigned(
    b: &mut Builder,
    dividend: Value,
    divisor: Value,
    wants_remainder: bool,
) -> Value {
    let float = b.emit(Op::UIToFP, Type::F32, &[divisor]);
    let reciprocal = b.unary(Op::Rcp, float);
    // Just below 2^32, so that the reciprocal's error cannot make it an overestimate.
    let scale = b.float(Type::F32, 4_294_966_784.0);
    let scaled = b.binary(Op::FMul, reciprocal, scale);
    let estimate = b.emit(Op::FPToUISat, Type::I32, &[scaled]);

    let zero = b.int(Type::I32, 0);
    let negated = b.binary(Op::Sub, zero, divisor);
    let error = b.binary(Op::Mul, negated, estimate);
    let correction = b.binary(Op::UMulHigh, estimate, error);
    let inverse = b.binary(Op::Add, estimate, correction);

    let mut quotient = b.binary(Op::UMulHigh, dividend, inverse);
    let product = b.binary(Op::Mul, quotient, divisor);
    let mut remainder = b.binary(Op::Sub, dividend, product);
    for round in 0..2 {
        if !wants_remainder {
            let is_short = b.compare(IntCondition::Uge, remainder, divisor);
            let more = b.binary_int(Op::Add, quotient, 1);
            quotient = b.select(is_short, more, quotient);
        }
        if wants_remainder || round == 0 {
            // The difference wraps to something larger exactly when nothing is to be taken off.
            let less = b.binary(Op::Sub, remainder, divisor);
            remainder = b.binary(Op::UMin, remainder, less);
        }
    }
    if wants_remainder { remainder } else { quotient }
}
