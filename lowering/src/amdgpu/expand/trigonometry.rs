//! The circular functions of a reduced angle, and their inverses.

use std::f64::consts::{FRAC_PI_2, TAU};

use dialects::{FloatClasses, IntCondition, Op, Type};

use super::{
    coefficients::{ASIN, ATAN, COS, HALF_PI, SIN, TAN},
    exponential::finite_reciprocal,
    reduction::Angle,
    square_root::quick_root,
    term::Term,
};
use crate::ir::GpuOp;

/// `sin(quadrant * π/2 + rest)`
fn sine<'f>(rest: Term<'f>, quadrant: Term<'f>) -> Term<'f> {
    let square = rest * rest;
    let cosine = square.fma(square.polynomial(&COS), 1.0);
    let value = (rest.odd_polynomial(square, &SIN)).unless(is_odd(quadrant), cosine);
    flip_sign(value, quadrant.binary(Op::Shl, 30))
}

fn is_odd(word: Term) -> Term {
    word.binary(Op::And, 1).compare(IntCondition::Ne, 0)
}

/// `x`, negated where the top bit of `word` is set.
fn flip_sign<'f>(x: Term<'f>, word: Term<'f>) -> Term<'f> {
    let mut sign = word.binary(Op::And, i32::MIN);
    if !x.is_single() {
        sign = sign.convert(Op::ZExt, Type::I64).binary(Op::Shl, 32);
    }
    let bits = x.convert(Op::Bitcast, sign.ty()).binary(Op::Xor, sign);
    bits.convert(Op::Bitcast, x.ty())
}

/// The word of a float that has its sign and exponent.
pub fn top_word(x: Term) -> Term {
    let bits = x.convert(Op::Bitcast, x.ty().as_int());
    match x.is_single() {
        true => bits,
        false => bits.binary(Op::LShr, 32).convert(Op::Trunc, Type::I32),
    }
}

/// `op` of `x`, given the reduction of `|x|`.
pub fn circular<'f>(op: Op, x: Term<'f>, angle: Angle) -> Term<'f> {
    let [rest, quadrant] = [angle.rest, angle.quadrant].map(|value| x.formula.term(value));
    let of_magnitude = match op {
        Op::Cos => return sine(rest, quadrant + 1),
        Op::Sin => sine(rest, quadrant),
        _ => {
            let tangent = rest.odd_polynomial(rest * rest, &TAN);
            tangent.unless(is_odd(quadrant), x.like(-1.0).over(tangent))
        }
    };
    flip_sign(of_magnitude, top_word(x))
}

/// The hardware's sine or cosine. Some chips take only a few turns.
pub fn approximate(op: Op, x: Term) -> Term {
    let turns = (x * TAU.recip()).unary(Op::Fract);
    turns.hardware(if op == Op::Sin {
        GpuOp::Sin
    } else {
        GpuOp::Cos
    })
}

/// `quarters * π/2 + factor * x`, with the constant's low part too.
fn from_quarter_turns(quarters: f64, factor: f64, x: Term) -> Term {
    let nearest = x.by_precision((FRAC_PI_2 as f32).into(), FRAC_PI_2);
    let rest = HALF_PI.0 - nearest + HALF_PI.1;
    x.fma(factor, quarters * nearest) + quarters * rest
}

/// Whether `|x|` is past 1/2, and then `acos(|x|) / 2`. Otherwise `asin(|x|)`.
fn half_arc(x: Term) -> [Term; 2] {
    let a = x.abs();
    let is_far = a.is_above(0.5);
    let square = (x * x).unless(is_far, a.fma(-0.5, 0.5));
    let root = a.unless(is_far, quick_root(square));
    [is_far, root.odd_polynomial(square, &ASIN)]
}

pub fn asin(x: Term) -> Term {
    let [is_far, arc] = half_arc(x);
    (arc.unless(is_far, from_quarter_turns(1.0, -2.0, arc))).with_sign_of(x)
}

pub fn acos(x: Term) -> Term {
    let [is_far, arc] = half_arc(x);
    let far = (arc * 2.0).unless(x.is_below(0.0), from_quarter_turns(2.0, -2.0, arc));
    from_quarter_turns(1.0, -1.0, arc.with_sign_of(x)).unless(is_far, far)
}

/// The angle with this slope, from 0 to 1, against the axis that `is_steep` chooses.
fn first_quadrant<'f>(slope: Term<'f>, is_steep: Term<'f>) -> Term<'f> {
    let arc = slope.odd_polynomial(slope * slope, &ATAN);
    arc.unless(is_steep, from_quarter_turns(1.0, -1.0, arc))
}

pub fn atan(x: Term) -> Term {
    let (a, is_steep) = (x.abs(), x.abs().is_above(1.0));
    first_quadrant(a.unless(is_steep, finite_reciprocal(a)), is_steep).with_sign_of(x)
}

pub fn atan2<'f>(y: Term<'f>, x: Term<'f>) -> Term<'f> {
    let (rise, run) = (y.abs(), x.abs());
    let is_steep = rise.is_above(run);
    let slope = (rise.unless(is_steep, run)).binary(Op::FDiv, run.unless(is_steep, rise));
    // Two zeros and two infinities have no quotient.
    let slope = slope.unless(rise.equals(run), x.like(1.0).unless(x.equals(0.0), 0.0));
    let arc = first_quadrant(slope, is_steep);
    let is_behind = x.is_in(FloatClasses::NEGATIVE);
    (arc.unless(is_behind, from_quarter_turns(2.0, -1.0, arc))).with_sign_of(y)
}
