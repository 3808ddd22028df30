//! The logarithms, and the inverse hyperbolic functions that are built on them.

use std::f64::consts::FRAC_1_SQRT_2;

use dialects::{Flags, Op};

use super::{
    coefficients::{ATANH, LOG},
    constants::{LN_2, LOG2_E, LOG10_2, LOG10_E},
    term::{Pair, Term},
};

#[derive(Clone, Copy)]
pub enum Base {
    Two,
    E,
    Ten,
}

/// `(1 + fraction) 2^exponent`, with `1 + fraction` from `√½` to `√2`. Both are finite floats,
/// whatever they were made from.
#[derive(Clone, Copy)]
pub struct Decomposed<'f> {
    pub fraction: Term<'f>,
    pub exponent: Term<'f>,
}

impl<'f> Decomposed<'f> {
    /// For a positive finite `x`.
    pub fn new(x: Term<'f>) -> Self {
        let format = x.ty().format();
        let is_subnormal = x.is_below(format.to_f64(format.smallest_normal()));
        let scaled = x.unless(is_subnormal, x * 2_f64.powi(64));
        let offset = Self::offset(x);
        Self::with_offset(scaled, x.like(offset).unless(is_subnormal, offset + 64.0))
    }

    /// For a positive normal `x`.
    fn of_normal(x: Term<'f>) -> Self {
        Self::with_offset(x, x.like(Self::offset(x)))
    }

    /// The exponent field becomes a float as the low bits of a large one, less this.
    fn offset(x: Term) -> f64 {
        let format = x.ty().format();
        2_f64.powi(format.fraction_bits() as i32) + f64::from(format.max_exponent())
    }

    fn with_offset(x: Term<'f>, offset: Term<'f>) -> Self {
        let format = x.ty().format();
        let (width, lowest) = (format.fraction_bits() as i32, format.round(FRAC_1_SQRT_2));
        let moved = x.to_bits() + (format.one() - lowest);
        let significand = moved.binary(Op::And, format.smallest_normal() - 1) + lowest;
        let field = (moved.binary(Op::LShr, width)).binary(Op::Or, format.power_of_two(width));
        Self {
            fraction: significand.to_float() - 1.0,
            exponent: field.to_float() - offset,
        }
    }

    /// `ln(1 + f)`, whose high part is `f - f²/2`.
    fn log_of_significand(self) -> Pair<'f> {
        let f = self.fraction;
        let (square, head) = (f * f, Pair::fused(f * -0.5, f, f));
        if f.is_single() {
            return head.nudge(square * f, f.polynomial(&LOG));
        }
        // It is `2 atanh(s)`, and `2s = f - f²/2 + s f²/2`.
        let s = f / (f + 2.0);
        let z = s * s;
        head.nudge(s, square.fma(0.5, z * z.polynomial(&ATANH)))
    }

    /// The natural logarithm, given that of the significand.
    fn natural(self, Pair { high, low }: Pair<'f>) -> Term<'f> {
        // Where the last sum cancels it is exact, so that two roundings never both count in full.
        let [unit, unit_rest] = high.nearest(LN_2);
        self.exponent
            .fma(unit, high + self.exponent.fma(unit_rest, low))
    }
}

/// `logarithm` if `a` is finite and not zero, and else what every logarithm gives for it.
pub fn or_special_of_magnitude<'f>(logarithm: Term<'f>, a: Term<'f>) -> Term<'f> {
    (a.unless(a.is_below(f64::INFINITY), logarithm)).unless(a.equals(0.0), f64::NEG_INFINITY)
}

/// The same for an `x` that may be negative.
fn or_special<'f>(logarithm: Term<'f>, x: Term<'f>) -> Term<'f> {
    if x.formula.flags.contains(Flags::NNAN | Flags::NINF) {
        return logarithm;
    }
    or_special_of_magnitude(logarithm, x).unless(x.is_below(0.0), f64::NAN)
}

pub fn log(x: Term, base: Base) -> Term {
    let parts = Decomposed::new(x);
    let (natural, exponent) = (parts.log_of_significand(), parts.exponent);
    let times = |factor| natural.times(Pair::constant(x, factor));
    let logarithm = match base {
        Base::E => parts.natural(natural),
        Base::Two => {
            let rest = times(LOG2_E);
            let sum = Pair::sum(exponent, rest.high);
            sum.high + (sum.low + rest.low)
        }
        Base::Ten => {
            let [unit, unit_rest] = x.nearest(LOG10_2);
            let whole = Pair::product(exponent, unit).nudge(exponent, unit_rest);
            whole.plus(times(LOG10_E)).rounded()
        }
    };
    or_special(logarithm, x)
}

/// `ln(x 2^shift)`, for an `x` that is not subnormal: that of the high part, corrected by the low.
fn log_of_pair<'f>(x: Pair<'f>, shift: Option<Term<'f>>) -> Term<'f> {
    let mut parts = Decomposed::of_normal(x.high);
    parts.exponent = shift.map_or(parts.exponent, |shift| parts.exponent + shift);
    let natural = parts.log_of_significand().and(x.low / x.high);
    or_special(parts.natural(natural), x.high)
}

pub fn log1p(x: Term) -> Term {
    log_of_pair(Pair::sum(x.like(1.0), x), None).with_sign_of(x)
}

/// `ln(sum)`, or `ln(2a)` where `a` is so large that the sum may have overflowed.
fn log_or_doubled<'f>(sum: Pair<'f>, a: Term<'f>) -> Term<'f> {
    let is_huge = a.is_above(2_f64.powi(30));
    let (high, low) = (sum.high.unless(is_huge, a), sum.low.unless(is_huge, 0.0));
    log_of_pair(Pair { high, low }, Some(a.like(0.0).unless(is_huge, 1.0)))
}

/// An odd function with a slope of one at zero, given its value at `|x|` away from there.
fn odd_from<'f>(value: Term<'f>, x: Term<'f>) -> Term<'f> {
    let is_tiny = x.abs().is_below(2_f64.powi(x.by_precision(-12, -27)));
    value.with_sign_of(x).unless(is_tiny, x)
}

pub fn asinh(x: Term) -> Term {
    let a = x.abs();
    let square = Pair::product(a, a);
    let root = Pair::sum(a.like(1.0), square.high)
        .and(square.low)
        .square_root();
    odd_from(log_or_doubled(Pair::sum(root.high, a).and(root.low), a), x)
}

pub fn acosh(x: Term) -> Term {
    let square = Pair::product(x, x);
    let root = Pair::sum(square.high - 1.0, square.low).square_root();
    log_or_doubled(Pair::sum(x, root.high).and(root.low), x).unless(x.is_below(1.0), f64::NAN)
}

pub fn atanh(x: Term) -> Term {
    let a = x.abs().at_most(2.0);
    let [above, below] = [a, -a].map(|a| Pair::sum(a.like(1.0), a));
    odd_from(log_of_pair(above.over(below), None) * 0.5, x)
}
