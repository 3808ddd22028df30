//! One lane of a float operation.

use std::cmp::Ordering;

use rustc_apfloat::{Float, Round, Status};

use super::{Certainty, Outcome};
use crate::{FloatCondition, Format, Op, Type, format::with_float_type};

/// An operation whose operands and result all have one format. Operands that it lacks are ignored.
pub fn compute_float(op: Op, format: Format, operands: [u128; 3]) -> Outcome<u128> {
    let [a, b, _] = operands;
    Certainty::Exact.of(match op {
        Op::FNeg => a ^ format.sign_bit(),
        Op::FAbs => format.magnitude(a),
        Op::CopySign => format.magnitude(a) | b & format.sign_bit(),
        // A double has over twice the precision of each narrower format, so rounding twice is harmless.
        Op::Sqrt => format.round(format.to_f64(a).sqrt()),
        _ => {
            let exact = with_float_type!(format, F => {
                arithmetic(op, operands.map(F::from_bits)).map(F::to_bits)
            });
            let Some(exact) = exact else {
                let value = approximate(op, format.to_f64(a), format.to_f64(b));
                return Certainty::Approximate.of(format.round(value));
            };
            exact
        }
    })
}

/// The result of an operation that is specified to the bit.
fn arithmetic<F: Float>(op: Op, [a, b, c]: [F; 3]) -> Option<F> {
    let has_zero_factor = a.is_zero() || b.is_zero();
    let integral = |round| a.round_to_integral(round).value;
    Some(match op {
        Op::FAdd => (a + b).value,
        Op::FSub => (a - b).value,
        Op::FMulLegacy if has_zero_factor => F::ZERO,
        Op::FMul | Op::FMulLegacy => (a * b).value,
        Op::FDiv => (a / b).value,
        Op::FRem => a.c_fmod(b).value,
        Op::FmaLegacy if has_zero_factor => (F::ZERO + c).value,
        Op::Fma | Op::FMulAdd | Op::FmaLegacy => a.mul_add(b, c).value,
        Op::Fmad => flush((flush((flush(a) * flush(b)).value) + flush(c)).value),
        Op::MinNum => min_num(a, b),
        Op::MaxNum => -min_num(-a, -b),
        Op::Minimum | Op::Maximum if a.is_nan() || b.is_nan() => F::NAN,
        Op::Minimum => a.minimum(b),
        Op::Maximum => a.maximum(b),
        Op::FMed3 if a.is_nan() || b.is_nan() || c.is_nan() => min_num(min_num(a, b), c),
        Op::FMed3 => a.minimum(b).maximum(a.maximum(b).minimum(c)),
        Op::Floor => integral(Round::TowardNegative),
        Op::Ceil => integral(Round::TowardPositive),
        Op::RoundToZero => integral(Round::TowardZero),
        Op::RoundAway => integral(Round::NearestTiesToAway),
        Op::RoundEven => integral(Round::NearestTiesToEven),
        Op::Fract => {
            let below_one = F::from_u128(1).value.next_down().value;
            (a - integral(Round::TowardNegative))
                .value
                .minimum(below_one)
        }
        _ => return None,
    })
}

/// The result in double precision, from a library that gives the same bits on every host.
fn approximate(op: Op, a: f64, b: f64) -> f64 {
    match op {
        Op::Rcp => 1.0 / a,
        Op::Rsq => 1.0 / a.sqrt(),
        Op::Exp => libm::exp(a),
        Op::Exp2 => libm::exp2(a),
        Op::Exp10 => libm::exp10(a),
        Op::Expm1 => libm::expm1(a),
        Op::Log => libm::log(a),
        Op::Log2 => libm::log2(a),
        Op::Log10 => libm::log10(a),
        Op::Log1p => libm::log1p(a),
        Op::Sin => libm::sin(a),
        Op::Cos => libm::cos(a),
        Op::Tan => libm::tan(a),
        Op::Asin => libm::asin(a),
        Op::Acos => libm::acos(a),
        Op::Atan => libm::atan(a),
        Op::Atan2 => libm::atan2(a, b),
        Op::Sinh => libm::sinh(a),
        Op::Cosh => libm::cosh(a),
        Op::Tanh => libm::tanh(a),
        Op::Asinh => libm::asinh(a),
        // `libm` gives a number for some large negative operands.
        Op::Acosh if a < 1.0 => f64::NAN,
        Op::Acosh => libm::acosh(a),
        Op::Atanh => libm::atanh(a),
        Op::Pow => power(a, b),
        Op::Erf => libm::erf(a),
        Op::Erfc => libm::erfc(a),
        Op::Cbrt => libm::cbrt(a),
        _ => unreachable!("{op:?} is no lanewise float operation"),
    }
}

/// `libm` is hundreds of ulps off for a base near one and an exponent past 2^31.
fn power(base: f64, exponent: f64) -> f64 {
    let estimate = libm::pow(base, exponent);
    if exponent.abs() <= 2_f64.powi(31) || estimate == 0.0 || !estimate.is_finite() {
        return estimate;
    }
    // The result is in range, so `t` is below 2^-21, and four terms give `ln(1 + t)`.
    let t = base.abs() - 1.0;
    let product = exponent * t;
    let rest = libm::fma(exponent, t, -product) - product * t * (0.5 - t * (1.0 / 3.0 - t / 4.0));
    let logarithm = product + rest;
    let magnitude = libm::exp(logarithm);
    let corrected = libm::fma(magnitude, rest - (logarithm - product), magnitude);
    // An infinite exponent gives no number here.
    if corrected.is_nan() {
        estimate
    } else {
        corrected.copysign(estimate)
    }
}

/// The minimum that ignores a NaN of either kind, and orders -0.0 below +0.0.
fn min_num<F: Float>(a: F, b: F) -> F {
    match (a.is_nan(), b.is_nan()) {
        (true, true) => F::NAN,
        (true, false) => b,
        (false, true) => a,
        (false, false) => a.minimum(b),
    }
}

fn flush<F: Float>(value: F) -> F {
    if value.is_denormal() {
        F::ZERO.copy_sign(value)
    } else {
        value
    }
}

pub(super) fn compare(condition: FloatCondition, format: Format, a: u128, b: u128) -> bool {
    use FloatCondition::*;
    match with_float_type!(format, F => F::from_bits(a).partial_cmp(&F::from_bits(b))) {
        None => condition as u8 >= Ueq as u8,
        Some(Ordering::Less) => matches!(
            condition,
            Olt | Ole | One | Ordered | Ult | Ule | Une | Always
        ),
        Some(Ordering::Equal) => matches!(
            condition,
            Oeq | Oge | Ole | Ordered | Ueq | Uge | Ule | Always
        ),
        Some(Ordering::Greater) => matches!(
            condition,
            Ogt | Oge | One | Ordered | Ugt | Uge | Une | Always
        ),
    }
}

pub(super) fn exact_product(format: Format, a: u128, b: u128) -> Option<u128> {
    let product =
        with_float_type!(format, F => (F::from_bits(a) * F::from_bits(b)).map(F::to_bits));
    (!product.status.contains(Status::INEXACT)).then_some(product.value)
}

pub(super) fn from_signed(format: Format, value: i128) -> u128 {
    with_float_type!(format, F => F::from_i128(value).value.to_bits())
}

pub(super) fn from_unsigned(format: Format, value: u128) -> u128 {
    with_float_type!(format, F => F::from_u128(value).value.to_bits())
}

pub(super) fn to_integer(op: Op, ty: Type, value: f64) -> Outcome<u128> {
    let whole = value.trunc();
    let end = libm::ldexp(1.0, ty.lane_bits() as i32);
    let (range, saturated) = if matches!(op, Op::FPToSI | Op::FPToSISat) {
        let max = (ty.lane_mask() >> 1) as i128;
        let saturated = (whole as i128).clamp(!max, max) as u128 & ty.lane_mask();
        (-end / 2.0..end / 2.0, saturated)
    } else {
        (0.0..end, (whole as u128).min(ty.lane_mask()))
    };
    if range.contains(&whole) || matches!(op, Op::FPToSISat | Op::FPToUISat) {
        Certainty::Exact.of(saturated)
    } else {
        Certainty::Poison.of(0)
    }
}

/// `bits * 2^exponent`, rounded once.
pub(super) fn scale(format: Format, bits: u128, exponent: i128) -> u128 {
    // Far enough to take any finite value to zero or to infinity.
    let limit = i128::from(4 * format.max_exponent());
    let exponent = exponent.clamp(-limit, limit) as i32;
    with_float_type!(format, F => F::from_bits(bits).scalbn(exponent).to_bits())
}
