//! The logarithms, and the powers, roots and inverse hyperbolic functions that are built on them.

use std::f64::consts::FRAC_1_SQRT_2;

use dialects::{Op, Type};

use super::{
    coefficients::{LN_2, LOG, LOG_TAIL, LOG2_E, LOG10_2, LOG10_E, TWO_THIRDS},
    exponential::exp_of_pair,
    square_root::quick_root,
    term::{Pair, Term},
};
use crate::{
    ir::GpuOp,
    maths::{logarithm::Base, power::with_special_cases},
};

/// The hardware's logarithm of a single, which would take a subnormal for zero.
fn single_log2(x: Term) -> Term {
    if x.formula.flushes {
        return x.hardware(GpuOp::Log2);
    }
    let shift = (x.word(0)).unless(x.is_below(f64::from(f32::MIN_POSITIVE)), 32);
    x.scale(shift).hardware(GpuOp::Log2) - shift.convert(Op::SIToFP, Type::F32)
}

/// `[f, e]` for a positive finite `x = (1 + f) 2^e`, with `1 + f` from `√½` to `√2`.
fn decompose(x: Term) -> [Term; 2] {
    let significand = x.hardware(GpuOp::Significand);
    let shift = (significand.is_below(FRAC_1_SQRT_2)).convert(Op::ZExt, Type::I32);
    let exponent = x.hardware(GpuOp::Exponent) - shift;
    [
        significand.scale(shift) - 1.0,
        exponent.convert(Op::SIToFP, x.ty()),
    ]
}

/// `logarithm` if `x` is positive and finite, and else what every logarithm gives.
fn or_special<'f>(logarithm: Term<'f>, x: Term<'f>) -> Term<'f> {
    let single = match x.is_single() {
        true => x,
        false => x.hardware(GpuOp::Significand).resize(Type::F32),
    };
    let special = single.hardware(GpuOp::Log2).resize(x.ty());
    special.unless(x.is_positive_finite(), logarithm)
}

pub fn log(x: Term, base: Base) -> Term {
    if x.is_single() {
        return match base {
            Base::Two => single_log2(x),
            // The nearest single is unusually near.
            Base::E => single_log2(x) * LN_2.0,
            Base::Ten if x.is_approximate() => single_log2(x) * LOG10_2.0,
            Base::Ten => single_log2(x).times(LOG10_2),
        };
    }
    // `ln(1 + f) = 2 atanh(s)`, and `2s = f - sf`.
    let [f, exponent] = decompose(x);
    let s = f.over(f + 2.0);
    let square = s * s;
    let natural = s.fma(square.fma(square.polynomial(&LOG), -f), f);
    let plus_exponent = |rest, unit| {
        let [high, low] = x.split(unit);
        exponent.fma(high, exponent.fma(low, rest))
    };
    let logarithm = match base {
        Base::Two => exponent + natural.times(LOG2_E),
        Base::E => plus_exponent(natural, LN_2),
        Base::Ten => plus_exponent(natural.times(LOG10_E), LOG10_2),
    };
    or_special(logarithm, x)
}

/// Corrects the logarithm of the rounded sum by what the rounding lost.
pub fn log1p(x: Term) -> Term {
    let sum = x + 1.0;
    let rounded = match x.is_single() {
        true => sum.hardware(GpuOp::Log2) * LN_2.0,
        false => log(sum, Base::E),
    };
    let corrected = (x - (sum - 1.0)).fma(sum.reciprocal(), rounded);
    (rounded.unless(sum.is_positive_finite(), corrected)).with_sign_of(x)
}

/// `log1p(excess)`, or `ln(2a)` where `a` is so large that the excess may have overflowed.
fn inverse_hyperbolic<'f>(a: Term<'f>, excess: Term<'f>) -> Term<'f> {
    let is_huge = a.is_above(2_f64.powi(60));
    log1p(excess.unless(is_huge, a)) + a.like(0.0).unless(is_huge, LN_2.0)
}

pub fn asinh(x: Term) -> Term {
    let a = x.abs();
    let excess = a + (a * a).over(quick_root(a.fma(a, 1.0)) + 1.0);
    inverse_hyperbolic(a, excess).with_sign_of(x)
}

pub fn acosh(x: Term) -> Term {
    let past_one = x - 1.0;
    let excess = past_one + quick_root(x.fma(x, -1.0));
    inverse_hyperbolic(x, excess).unless(x.is_below(1.0), f64::NAN)
}

pub fn atanh(x: Term) -> Term {
    let a = x.abs();
    (log1p((a * 2.0).binary(Op::FDiv, 1.0 - a)) * 0.5).with_sign_of(x)
}

/// `ln(x)` to about ten more bits, since a power magnifies its error by up to the largest exponent.
fn precise_log(x: Term) -> Pair {
    let [f, exponent] = decompose(x);
    let reciprocal = (f + 2.0).reciprocal();
    let high = f * reciprocal;
    let low = (-high).fma(f, high.fma(-2.0, f)) * reciprocal;
    let s = Pair { high, low };
    let twice = Pair {
        high: high * 2.0,
        low: low * 2.0,
    };
    let square = Pair::product(high, high).nudge(high, twice.low);
    let [first, rest] = x.split(TWO_THIRDS);
    let mut series = Pair::sum(
        x.like(first),
        square.high.fma(square.high.polynomial(&LOG_TAIL), rest),
    );
    // The slope of the series, for what the square's high part left out.
    series = series.nudge(square.low, 0.4);
    let [unit, unit_rest] = x.split(LN_2);
    let whole = Pair::product(exponent, unit).nudge(exponent, unit_rest);
    let sum = whole.plus(twice.plus(square.times(s).times(series)));
    Pair {
        high: or_special(sum.high, x),
        ..sum
    }
}

pub fn pow<'f>(x: Term<'f>, y: Term<'f>) -> Term<'f> {
    let constant = y.formula.builder.borrow().as_bits(y.value);
    if constant == Some(y.ty().format().power_of_two(1)) {
        return x * x;
    }
    let a = x.abs();
    let power = if x.is_approximate() {
        (y * single_log2(a)).hardware(GpuOp::Exp2)
    } else {
        let logarithm = precise_log(a);
        exp_of_pair(Pair::product(y, logarithm.high).nudge(y, logarithm.low))
    };
    with_special_cases(power, x, y)
}

/// Newton's iteration from the hardware's estimate, on an operand scaled to near one.
pub fn cbrt(x: Term) -> Term {
    let exponent = x.hardware(GpuOp::Exponent).convert(Op::SIToFP, Type::F32);
    let third = (exponent * (1.0 / 3.0)).round();
    let scaled = x.abs().scale((third * -3.0).to_word());
    let logarithm = scaled.resize(Type::F32).hardware(GpuOp::Log2);
    let estimate = (logarithm * (1.0 / 3.0)).hardware(GpuOp::Exp2);
    let slope = (estimate * estimate * -3.0).reciprocal().resize(x.ty());
    let root = (0..x.by_precision(1, 2)).fold(estimate.resize(x.ty()), |root, _| {
        (root * root).fma(root, -scaled).fma(slope, root)
    });
    let root = root.scale(third.to_word()).with_sign_of(x);
    (x + x).unless(x.abs().is_positive_finite(), root)
}
