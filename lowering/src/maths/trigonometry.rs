//! The circular functions of singles, computed in doubles, for an angle of any size.

use dialects::{FloatCondition, Op, Type};

use super::{
    coefficients::{HUGE_TURNS, TURNS, WIDE_SINE},
    term::Term,
};

/// From here a single is a multiple of `2^53`, so the first bits of `1 / 2π` give it whole turns.
const HUGE: f64 = (1_u128 << 76) as f64;

/// A sum with this is rounded to a half, and its last bit says whether that is odd.
const HALVES: f64 = (3_u64 << 50) as f64;

/// `sin(|x|)`, or the cosine, as a double.
fn wave(x: Term, is_cosine: bool) -> Term {
    let a = x.abs().resize(Type::F64);
    let is_huge = a.is(FloatCondition::Oge, HUGE);
    let [first, second, third] = [0, 1, 2].map(|i| a.like(TURNS[i]).unless(is_huge, HUGE_TURNS[i]));
    // This product is exact, and the next is below `2^45`, so the last is a sliver of a turn.
    let product = a * first;
    let coarse = product - product.round();
    let turns = a.fma(second, coarse);
    let shifted = if is_cosine { turns + 0.25 } else { turns } + HALVES;
    let halves = shifted - HALVES;
    let nearest_zero = if is_cosine { halves - 0.25 } else { halves };
    let rest = a.fma(third, a.fma(second, coarse - nearest_zero));
    let sine = rest * (rest * rest).polynomial(&WIDE_SINE);
    let sign = shifted.to_bits().binary(Op::Shl, 63);
    sine.to_bits().binary(Op::Xor, sign).to_float()
}

pub fn sin(x: Term) -> Term {
    wave(x, false).resize(Type::F32).flipped_by(x.to_bits())
}

pub fn cos(x: Term) -> Term {
    wave(x, true).resize(Type::F32)
}

pub fn tan(x: Term) -> Term {
    let quotient = wave(x, false) / wave(x, true);
    quotient.resize(Type::F32).flipped_by(x.to_bits())
}
