//! Powers, whose logarithm needs more bits than their result: an error in it is magnified by up to the
//! largest exponent. Singles take doubles for that, and doubles take pairs.

use dialects::{FloatCondition, Op, Type};

use super::{
    coefficients::{ATANH_TAIL, WIDE_LOG2},
    constants::{LN_2, TWO_FIFTHS, TWO_THIRDS},
    exponential::{exp_of_pair, wide_exp2},
    logarithm::{Decomposed, or_special_of_magnitude},
    term::{Pair, Term},
};

pub fn pow<'f>(x: Term<'f>, y: Term<'f>) -> Term<'f> {
    let a = x.abs();
    let power = if x.is_single() {
        wide_exp2(y.resize(Type::F64) * wide_log2(a)).resize(Type::F32)
    } else {
        let logarithm = precise_log(a);
        exp_of_pair(Pair::product(y, logarithm.high).nudge(y, logarithm.low))
    };
    with_special_cases(power, x, y)
}

/// `x^y` as C has it, given `e^(y ln|x|)`.
pub fn with_special_cases<'f>(power: Term<'f>, x: Term<'f>, y: Term<'f>) -> Term<'f> {
    let a = x.abs();
    let magnitude = power.unless(y.equals(0.0).binary(Op::Or, a.equals(1.0)), 1.0);
    let half = y * 0.5;
    let is_odd = (half - half.unary(Op::RoundToZero)).abs().equals(0.5);
    let has_fraction = y.is(FloatCondition::Une, y.unary(Op::RoundToZero));
    let is_complex = has_fraction.binary(Op::And, (-x).is_positive_finite());
    (magnitude.with_sign_of(x.like(0.0).unless(is_odd, x))).unless(is_complex, f64::NAN)
}

/// For singles.
pub fn cbrt(x: Term) -> Term {
    let a = x.abs();
    let root = wide_exp2(wide_log2(a) * (1.0 / 3.0)).resize(Type::F32);
    root.with_sign_of(x)
}

/// One step of Newton's method, from a root that is as good as a single's.
pub fn cbrt_of_double(x: Term) -> Term {
    let a = x.abs();
    let Decomposed { fraction, exponent } = Decomposed::new(a);
    let thirds = (exponent * (1.0 / 3.0)).round();
    // This is -1, 0 or 1, for which the quadratic is the power of two.
    let rest = thirds.fma(-3.0, exponent);
    let reduced = (fraction + 1.0) * rest.fma(rest.fma(0.25, 0.75), 1.0);
    let guess = wide_exp2(log2_of_parts(fraction, rest) * (1.0 / 3.0));
    let square = Pair::product(guess, guess);
    let excess = square.low.fma(guess, square.high.fma(guess, -reduced));
    let root = guess - excess / (square.high * 3.0);
    let field = (thirds + (2_f64.powi(52) + 1023.0)).to_bits();
    let scaled = root * field.binary(Op::Shl, 52).to_float();
    (x + x).unless(a.is_positive_finite(), scaled.with_sign_of(x))
}

/// The logarithm of a single that has no sign, as a double.
fn wide_log2(a: Term) -> Term {
    let Decomposed { fraction, exponent } = Decomposed::new(a);
    let exponent = or_special_of_magnitude(exponent, a).resize(Type::F64);
    log2_of_parts(fraction.resize(Type::F64), exponent)
}

fn log2_of_parts<'f>(f: Term<'f>, exponent: Term<'f>) -> Term<'f> {
    let s = f / (f + 2.0);
    s.fma((s * s).polynomial(&WIDE_LOG2), exponent)
}

/// `ln(1 + f) = 2s + 2s³/3 + 2s⁵/5 + ...`, for `s = f / (2 + f)`.
fn precise_log(a: Term) -> Pair {
    let Decomposed {
        fraction: f,
        exponent,
    } = Decomposed::new(a);
    let reciprocal = f.like(1.0) / (f + 2.0);
    let high = f * reciprocal;
    let low = (-high).fma(f, high.fma(-2.0, f)) * reciprocal;
    let twice = Pair {
        high: high * 2.0,
        low: low * 2.0,
    };
    let square = Pair::product(high, high).nudge(high, twice.low);
    let innermost = square.high.polynomial(&ATANH_TAIL);
    let [fifths, thirds] = [TWO_FIFTHS, TWO_THIRDS].map(|term| Pair::constant(a, term));
    let inner = Pair::fused(square.high, innermost, fifths.high);
    let series = Pair::fused(square.high, inner.high, thirds.high)
        .nudge(square.high, inner.low + fifths.low)
        .nudge(square.low, inner.high)
        .and(thirds.low);
    let whole = Pair::product(exponent, LN_2.0).nudge(exponent, LN_2.1);
    let sum = whole.plus(twice.plus(square.times(Pair { high, low }).times(series)));
    Pair {
        high: or_special_of_magnitude(sum.high, a),
        ..sum
    }
}
