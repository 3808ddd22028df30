//! The inverse circular functions. Each is some eighths of a turn, and an arc of at most 1/2.

use std::f64::consts::PI;

use dialects::{FloatClasses, Type};

use super::{
    coefficients::{ASIN, ATAN},
    constants::HALF_PI,
    term::{Pair, Term},
};

/// `quarters * π/2 + factor * arc`, where both products are exact.
fn from_quarter_turns<'f>(quarters: Term<'f>, factor: Term<'f>, arc: Pair<'f>) -> Term<'f> {
    let [high, low] = quarters.nearest(HALF_PI);
    let sum = Pair::sum(quarters * high, factor * arc.high);
    sum.nudge(quarters, low).nudge(factor, arc.low).rounded()
}

/// Whether `|x|` is past 1/2, and then `acos(|x|) / 2`. Otherwise `asin(|x|)`.
fn half_arc(x: Term) -> (Term, Pair) {
    let a = x.abs();
    let (is_far, far_square) = (a.is_above(0.5), a.fma(-0.5, 0.5));
    let root = Pair::exact(far_square).square_root();
    let square = (a * a).unless(is_far, far_square);
    let high = a.unless(is_far, root.high);
    let low = a.like(0.0).unless(is_far, root.low);
    (
        is_far,
        Pair { high, low }.nudge(high * square, square.polynomial(&ASIN)),
    )
}

pub fn asin(x: Term) -> Term {
    let (is_far, arc) = half_arc(x);
    let quarters = x.like(0.0).unless(is_far, 1.0);
    from_quarter_turns(quarters, quarters.fma(-3.0, 1.0), arc).with_sign_of(x)
}

pub fn acos(x: Term) -> Term {
    let (is_far, arc) = half_arc(x);
    let sign = x.like(1.0).with_sign_of(x);
    let quarters = x.like(1.0).unless(is_far, 1.0 - sign);
    from_quarter_turns(quarters, (-sign).unless(is_far, sign + sign), arc)
}

/// Turns the point `(1, |x|)` back by none, one or two eighths of a turn.
pub fn atan(x: Term) -> Term {
    let a = x.abs().at_most(2_f64.powi(60));
    let cosine = a.like(1.0).unless(a.is_above(2.0), 0.0);
    let sine = a.like(0.0).unless(a.is_above(0.5), 1.0);
    let slope = Pair::exact(a.fma(cosine, -sine)).over(Pair::fused(a, sine, cosine));
    let (high, square) = (slope.high, slope.high * slope.high);
    let low = (high * square).fma(
        square.polynomial(&ATAN),
        (-square).fma(slope.low, slope.low),
    );
    let quarters = (sine - cosine).fma(0.5, 0.5);
    from_quarter_turns(quarters, a.like(1.0), Pair { high, low }).with_sign_of(x)
}

/// For singles, whose quotient a double holds.
pub fn atan2<'f>(y: Term<'f>, x: Term<'f>) -> Term<'f> {
    let [rise, run] = [y, x].map(|side| side.resize(Type::F64));
    // Two zeros and two infinities have no quotient.
    let tie = run.like(1.0).unless(run.equals(0.0), 0.0);
    let arc = atan((rise / run).abs().unless(rise.abs().equals(run.abs()), tie));
    let angle = arc.unless(run.is_in(FloatClasses::NEGATIVE), PI - arc);
    angle.resize(Type::F32).with_sign_of(y)
}
