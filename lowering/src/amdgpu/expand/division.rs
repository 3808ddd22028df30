//! 32-bit integer division, through the float reciprocal.

use dialects::{IntCondition, Op, Type};

use super::term::Term;

pub fn divide<'f>(op: Op, dividend: Term<'f>, divisor: Term<'f>) -> Term<'f> {
    let [a, b] = match op {
        Op::SDiv | Op::SRem => [dividend, divisor].map(|operand| operand.unary(Op::Abs)),
        _ => [dividend, divisor],
    };
    let [quotient, remainder] = divide_unsigned(a, b);
    let (magnitude, signed) = match op {
        Op::UDiv => return quotient,
        Op::URem => return remainder,
        Op::SDiv => (quotient, dividend.binary(Op::Xor, divisor)),
        _ => (remainder, dividend),
    };
    let sign = signed.binary(Op::AShr, 31);
    magnitude.binary(Op::Xor, sign) - sign
}

/// The quotient and the remainder. An underestimate of `2^32 / divisor`, refined by one step of
/// Newton's iteration, gives a quotient that is at most two too small.
fn divide_unsigned<'f>(dividend: Term<'f>, divisor: Term<'f>) -> [Term<'f>; 2] {
    // Just below 2^32, so that the reciprocal's error cannot make it an overestimate.
    let scaled = divisor.convert(Op::UIToFP, Type::F32).reciprocal() * 4_294_966_784.0;
    let estimate = scaled.convert(Op::FPToUISat, Type::I32);
    let error = (divisor.word(0) - divisor) * estimate;
    let inverse = estimate + estimate.binary(Op::UMulHigh, error);

    let mut quotient = dividend.binary(Op::UMulHigh, inverse);
    let mut remainder = dividend - quotient * divisor;
    for _ in 0..2 {
        let is_short = remainder.compare(IntCondition::Uge, divisor);
        quotient = quotient + is_short.convert(Op::ZExt, Type::I32);
        // The difference wraps to something larger exactly when nothing is to be taken off.
        remainder = remainder.binary(Op::UMin, remainder - divisor);
    }
    [quotient, remainder]
}
