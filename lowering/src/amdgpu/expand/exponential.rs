//! The exponentials, and the hyperbolic and error functions that are built on them.

use dialects::Op;

use super::{
    coefficients::{ERF, ERF_FAR, ERFC, EXP2, EXPM1, LN_2, LOG2_E, Precise, SINH, TANH},
    term::{Pair, Term},
};
use crate::ir::GpuOp;

/// `2^(whole + fraction)`. The fraction is at most about 1/2, unless the result is out of range.
struct Power<'f> {
    whole: Term<'f>,
    fraction: Term<'f>,
}

impl<'f> Power<'f> {
    /// `2^(x * factor)`, where no factor means one.
    fn new(x: Term<'f>, factor: Option<Precise>) -> Self {
        // The hardware takes a single's fraction to zero or infinity, but a polynomial does not.
        let x = if x.is_single() { x } else { within(x, 1100.0) };
        let parts = factor.map(|factor| x.split(factor));
        let mut whole = parts.map_or(x, |[high, _]| x * high).round();
        if x.is_single() {
            let operands = [whole, x.like(-160.0), x.like(160.0)].map(|term| term.value);
            whole = x.emit(Op::FMed3, x.ty(), &operands);
        }
        Self {
            whole: whole.to_word(),
            fraction: match parts {
                Some([high, low]) => x.fma(low, x.fma(high, -whole)),
                None => x - whole,
            },
        }
    }

    fn significand(&self) -> Term<'f> {
        match self.fraction {
            x if x.is_single() => x.hardware(GpuOp::Exp2),
            x => x.polynomial(&EXP2).fma(x, 1.0),
        }
    }

    fn value(&self) -> Term<'f> {
        self.significand().scale(self.whole)
    }

    /// `e^x`, for a pair whose low part is tiny.
    fn of_pair(x: Pair<'f>) -> Self {
        let mut power = Self::new(x.high, Some(LOG2_E));
        power.fraction = x.low.fma(LOG2_E.0, power.fraction);
        power
    }
}

/// `x`, brought to within `limit` of zero. A NaN stays.
fn within(x: Term, limit: f64) -> Term {
    x.unless(x.abs().is_above(limit), x.like(limit).with_sign_of(x))
}

/// `2^(x * factor)`, where no factor means one.
pub fn exp(x: Term, factor: Option<Precise>) -> Term {
    match factor {
        Some(factor) if x.is_approximate() => (x * factor.0).hardware(GpuOp::Exp2),
        None if x.is_approximate() || x.is_single() && x.formula.flushes => x.hardware(GpuOp::Exp2),
        _ => Power::new(x, factor).value(),
    }
}

pub fn exp_of_pair(x: Pair) -> Term {
    // Beside a huge high part, the low one may be anything.
    let low = x.low.like(0.0).unless(x.high.abs().is_below(1024.0), x.low);
    Power::of_pair(Pair { low, ..x }).value()
}

pub fn expm1(x: Term) -> Term {
    let bounded = within(x, x.by_precision(128.0, 1024.0));
    let whole = (bounded * LOG2_E.0).round();
    let [high, low] = x.split(LN_2);
    let rest = whole.fma(-low, whole.fma(-high, bounded));
    let small = (rest * rest).fma(rest.polynomial(&EXPM1), rest);
    // Past 2^64 the one no longer counts, and scaling in two steps cannot overflow early.
    let whole = whole.to_word();
    let first = whole.binary(Op::SMin, 64);
    let power = x.like(1.0).scale(first);
    let result = power.fma(small, power - 1.0).scale(whole - first);
    result.with_sign_of(x)
}

/// `(e^|x| + sign * e^-|x|) / 2`
fn mean_of_powers(x: Term, sign: f64) -> Term {
    let half = if x.is_approximate() {
        x.abs().fma(LOG2_E.0, -1.0).hardware(GpuOp::Exp2)
    } else {
        let power = Power::new(x.abs(), Some(LOG2_E));
        power.significand().scale(power.whole - 1)
    };
    finite_reciprocal(half).fma(sign / 4.0, half)
}

/// The reciprocal of a positive number, or something negligible if that is huge.
pub fn finite_reciprocal(x: Term) -> Term {
    match x.is_single() {
        true => x.reciprocal(),
        false => x.binary(Op::MinNum, 2_f64.powi(128)).reciprocal(),
    }
}

pub fn cosh(x: Term) -> Term {
    mean_of_powers(x, 1.0)
}

pub fn sinh(x: Term) -> Term {
    let near = x.odd_polynomial(x * x, &SINH);
    let far = mean_of_powers(x, -1.0);
    far.unless(x.abs().is_below(1.0), near).with_sign_of(x)
}

pub fn tanh(x: Term) -> Term {
    // The power's error shrinks faster than it grows, so a single needs no care.
    let power = match x.is_single() {
        true => (x.abs() * (2.0 * LOG2_E.0)).hardware(GpuOp::Exp2),
        false => exp(x.abs() * 2.0, Some(LOG2_E)),
    };
    let far = finite_reciprocal(power + 1.0).fma(-2.0, 1.0);
    if x.is_approximate() {
        return far.with_sign_of(x);
    }
    let near = x.odd_polynomial(x * x, &TANH);
    // A double's reciprocal has lost a NaN.
    near.unless(x.abs().is_above(0.625), far).with_sign_of(x)
}

/// `erfc(|x|)`
fn upper_tail(x: Term) -> Term {
    let a = within(x, x.by_precision(10.25, 27.5)).abs();
    let shape = (a - 3.0).over(a + 3.0).polynomial(&ERFC);
    let power = Power::of_pair(Pair::product(-a, a));
    // `(1 + shape) / (1 + 2a)`. The residual rounds neither sum.
    let reciprocal = a.fma(2.0, 1.0).rough_reciprocal();
    let rough = shape.fma(reciprocal, reciprocal);
    let residual = rough.fma(-a, 0.5).fma(2.0, shape - rough);
    (residual.fma(reciprocal, rough) * power.significand()).scale(power.whole)
}

pub fn erfc(x: Term) -> Term {
    let tail = upper_tail(x);
    tail.unless(x.is_below(0.0), 2.0 - tail)
}

pub fn erf(x: Term) -> Term {
    let tail = if x.is_single() {
        let past_one = (x.abs() - 1.0).binary(Op::MinNum, 3.0);
        past_one.polynomial(&ERF_FAR).hardware(GpuOp::Exp2)
    } else {
        upper_tail(x)
    };
    let near = x.fma((x * x).polynomial(&ERF), x);
    (near.unless(x.abs().is_above(1.0), 1.0 - tail)).with_sign_of(x)
}
