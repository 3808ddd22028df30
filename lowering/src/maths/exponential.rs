//! The exponentials, and the hyperbolic and error functions that are built on them.

use dialects::{Op, Type};

use super::{
    coefficients::{COSH, ERF, ERF_FAR, EXP, EXP2, EXPM1, SINH, TANH, WIDE_ERFC, WIDE_EXP2},
    constants::{LN_2, LN_10, LOG2_10, LOG2_E, LOG10_2},
    term::{Pair, Term},
};

/// A whole number `k`, found by adding a constant so large that the sum has no fraction.
#[derive(Clone, Copy)]
struct Whole<'f> {
    value: Term<'f>,
    /// Its low bits are `k` plus twice the exponent's bias.
    bits: Term<'f>,
}

impl<'f> Whole<'f> {
    /// The nearest to `x * factor`.
    fn nearest(x: Term<'f>, factor: f64) -> Self {
        let format = x.ty().format();
        let shift = ((3_i64 << (format.fraction_bits() - 1)) + 2 * i64::from(bias(x))) as f64;
        let shifted = if factor == 1.0 {
            x + shift
        } else {
            x.fma(factor, shift)
        };
        Self {
            value: shifted - shift,
            bits: shifted.to_bits(),
        }
    }

    /// The float whose exponent field has the low bits of `bits`.
    fn with_field(self, bits: Term<'f>) -> Term<'f> {
        let position = self.value.ty().format().fraction_bits() as i32;
        bits.binary(Op::Shl, position).to_float()
    }

    /// `2^(k + offset)`, which must be normal.
    fn power(self, offset: i32) -> Term<'f> {
        self.with_field(self.bits + (offset - bias(self.value)))
    }

    /// `2^-k`, which must be normal.
    fn inverse_power(self) -> Term<'f> {
        self.with_field(self.bits.like(3 * bias(self.value)) - self.bits)
    }

    /// `x * 2^k` in two steps, of which only the second can round, overflow or underflow.
    fn scale(self, x: Term<'f>) -> Term<'f> {
        let half = self.bits.binary(Op::LShr, 1);
        x * self.with_field(half) * self.with_field(self.bits - half)
    }

    /// `x - k ln(2)`. The high part is exact, and the low part may be far above its last place.
    fn remainder(self, x: Term<'f>) -> Pair<'f> {
        let [high, low] = x.nearest(LN_2);
        Pair {
            high: self.value.fma(-high, x),
            low: self.value * -low,
        }
    }

    /// The same, rounded.
    fn rounded_remainder(self, x: Term<'f>) -> Term<'f> {
        let [high, low] = x.nearest(LN_2);
        self.value.fma(-low, self.value.fma(-high, x))
    }
}

fn bias(x: Term) -> i32 {
    x.ty().format().max_exponent()
}

/// Limits `x` so that `2^(x * factor)` can be scaled, but still overflows or underflows.
fn within_range(x: Term, factor: f64) -> Term {
    let limit = (1.5 * f64::from(bias(x)) / factor).round();
    x.at_most(limit).at_least(-limit)
}

/// `e^r`, for a remainder.
fn small_exp(r: Term) -> Term {
    r.polynomial(&EXP).fma(r, 1.0).fma(r, 1.0)
}

/// `e^r - 1`, whose high part is the rounded remainder.
fn small_expm1(remainder: Pair) -> Pair {
    let Pair { high: r, low } = Pair::sum(remainder.high, remainder.low);
    Pair {
        high: r,
        low: (r * r).fma(r.polynomial(&EXPM1), low.fma(r, low)),
    }
}

pub fn exp(x: Term) -> Term {
    let x = within_range(x, LOG2_E.0);
    let k = Whole::nearest(x, LOG2_E.0);
    k.scale(small_exp(k.rounded_remainder(x)))
}

pub fn exp2(x: Term) -> Term {
    let x = within_range(x, 1.0);
    let k = Whole::nearest(x, 1.0);
    let r = x - k.value;
    k.scale(r.polynomial(&EXP2).fma(r, 1.0))
}

pub fn exp10(x: Term) -> Term {
    let x = within_range(x, LOG2_10.0);
    let k = Whole::nearest(x, LOG2_10.0);
    let ([unit, unit_rest], [high, low]) = (x.nearest(LOG10_2), x.nearest(LN_10));
    let r = k.value.fma(-unit, x);
    k.scale(small_exp(
        r.fma(high, r.fma(low, k.value * (-unit_rest * high))),
    ))
}

/// `2^x` in doubles, with the precision and the range that a single needs.
pub fn wide_exp2(x: Term) -> Term {
    let x = x.at_most(200.0).at_least(-200.0);
    let k = Whole::nearest(x, 1.0);
    let r = x - k.value;
    r.polynomial(&WIDE_EXP2).fma(r, 1.0) * k.power(0)
}

pub fn exp_of_pair(x: Pair) -> Term {
    let high = within_range(x.high, LOG2_E.0);
    // Beside a huge high part, the low one may be anything.
    let low = high.like(0.0).unless(high.equals(x.high), x.low);
    let k = Whole::nearest(high, LOG2_E.0);
    let excess = small_expm1(k.remainder(high).and(low));
    let sum = Pair::sum(high.like(1.0), excess.high);
    k.scale(sum.high + (sum.low + excess.low))
}

/// `2^k ((1 - 2^-k) + (e^r - 1))`
pub fn expm1(x: Term) -> Term {
    let bounded = x.at_most(x.by_precision(89.0, 710.0)).at_least(-40.0);
    let k = Whole::nearest(bounded, LOG2_E.0);
    let excess = small_expm1(k.remainder(bounded));
    // Far enough out, the one no longer counts.
    let inverse = Whole::nearest(bounded.at_most(64.0), LOG2_E.0).inverse_power();
    let base = Pair::sum(x.like(1.0), -inverse);
    let sum = Pair::sum(base.high, excess.high);
    let unscaled = sum.high + (excess.low + (sum.low + base.low));
    (unscaled * 2.0 * k.power(-1)).with_sign_of(x)
}

/// `(e^a + sign * e^-a) / 2`, as `2^(k-1) ((1 + u) cosh(r) + (1 - u) sinh(r))` for `u = sign / 4^k`.
fn mean_of_powers(a: Term, sign: f64) -> Term {
    let a = a.at_most(a.by_precision(90.0, 711.0));
    let k = Whole::nearest(a, LOG2_E.0);
    let remainder = k.remainder(a);
    let Pair { high: r, low } = Pair::sum(remainder.high, remainder.low);
    let inverse = Whole::nearest(a.at_most(32.0), LOG2_E.0).inverse_power();
    let [even, odd] = [sign, -sign].map(|sign| {
        let signed = if sign < 0.0 { -inverse } else { inverse };
        Pair::fused(signed, inverse, a.like(1.0))
    });
    let square = r * r;
    let cosh_rest = square.fma(square.polynomial(&COSH), low * r);
    let sinh_rest = (square * r).fma(square.polynomial(&SINH), low);
    let sum = Pair::fused(odd.high, r, even.high)
        .nudge(odd.low, r)
        .and(even.low);
    let sum = sum.nudge(odd.high, sinh_rest).nudge(even.high, cosh_rest);
    sum.rounded() * 4.0 * k.power(-3)
}

pub fn cosh(x: Term) -> Term {
    mean_of_powers(x.abs(), 1.0)
}

pub fn sinh(x: Term) -> Term {
    mean_of_powers(x.abs(), -1.0).with_sign_of(x)
}

/// `1 - 2 / (e^2a + 1)`, from where the quotient is below 1/4 and so rounds finely enough.
pub fn tanh(x: Term) -> Term {
    let a = x.abs().at_most(20.0);
    let twice = a + a;
    let k = Whole::nearest(twice, LOG2_E.0);
    let (r, power) = (k.rounded_remainder(twice), k.power(0));
    let excess = (r * r).fma(r.polynomial(&EXP), r);
    let far = 1.0 - x.like(2.0) / power.fma(excess, power + 1.0);
    let near = a.odd_polynomial(a * a, &TANH);
    far.unless(a.is_below(0.98), near).with_sign_of(x)
}

/// Away from zero, `1 - 2^P(a)`.
pub fn erf(x: Term) -> Term {
    let a = x.abs().at_most(x.by_precision(4.0, 6.0));
    let logarithm = (a - 0.875).polynomial(&ERF_FAR);
    let k = Whole::nearest(logarithm, 1.0);
    let r = logarithm - k.value;
    let far = (-r.polynomial(&EXP2).fma(r, 1.0)).fma(k.power(-2), 1.0);
    let near = a.fma((a * a).polynomial(&ERF), a);
    far.unless(a.is_below(0.875), near).with_sign_of(x)
}

/// For singles.
pub fn erfc(x: Term) -> Term {
    let a = x.abs().at_most(10.25).resize(Type::F64);
    let t = a.like(2.0) / (a + 2.0);
    let tail = t * wide_exp2((a * a).fma(-LOG2_E.0, t.polynomial(&WIDE_ERFC)));
    let is_negative = x.resize(Type::F64).is_below(0.0);
    tail.unless(is_negative, 2.0 - tail).resize(Type::F32)
}
