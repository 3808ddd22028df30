//! The circular functions of doubles, for an angle of any size.
//!
//! A moderate angle loses its quarter turns in three fused steps (Cody and Waite's way). A huge one
//! is multiplied by just those bits of `2 / π` that give a fraction of a turn (Payne and Hanek's).
//! Selects pick the bits, so all stays lanewise, and a branch later skips it unless a lane is huge.

use dialects::{Flags, FloatCondition, Op};

use super::{
    coefficients::{COS, QUARTER_TURN, QUARTERS, SIN},
    constants::HALF_PI,
    term::{Pair, Term},
};

const HUGE: f64 = (1 << 30) as f64;
/// The bits in each of [`QUARTERS`].
const CHUNK: i32 = 52;
/// The chunks that give 2^-120 of a turn, as the doubles nearest to a quarter turn need.
const WINDOW: usize = 5;

/// `quarters * π/2 + rest`, where the low two bits of the integer `quarters` count.
#[derive(Clone, Copy)]
struct Angle<'f> {
    rest: Pair<'f>,
    quarters: Term<'f>,
}

/// A sum with this is rounded to a multiple of `2^power`, whose factor is then in its low bits.
fn rounder(power: i32) -> f64 {
    1.5 * 2_f64.powi(CHUNK + power)
}

fn moderate(a: Term) -> Angle {
    let shifted = a.fma(std::f64::consts::FRAC_2_PI, rounder(0));
    let count = shifted - rounder(0);
    let coarse = count.fma(-QUARTER_TURN[0], a);
    let fine = Pair::product(count, -QUARTER_TURN[1]).nudge(count, -QUARTER_TURN[2]);
    Angle {
        rest: Pair::sum(coarse, fine.high).and(fine.low),
        quarters: shifted.to_bits(),
    }
}

/// `a` times a power of two, and the chunks that multiply it: those before them give whole turns.
fn window(mut a: Term) -> (Term, Vec<Term>) {
    let mut chunks = Vec::from(QUARTERS.map(|chunk| a.like(chunk)));
    for skipped in [16, 8, 4, 2, 1] {
        let scale = 2_f64.powi(CHUNK * skipped as i32);
        let skips = a.is(FloatCondition::Oge, scale * 2_f64.powi(CHUNK + 2));
        a = a.unless(skips, a * scale.recip());
        let moved = |at: usize| {
            chunks
                .get(at + skipped)
                .map_or(chunks[at], |&later| chunks[at].unless(skips, later))
        };
        chunks = (0..WINDOW + skipped - 1).map(moved).collect();
    }
    (a, chunks)
}

fn huge(a: Term) -> Angle {
    let (scaled, chunks) = window(a);
    let product =
        |index: usize| Pair::product(scaled * 2_f64.powi(-CHUNK * index as i32), chunks[index]);
    let [first, second, third, fourth] = [0, 1, 2, 3].map(product);
    let last = scaled * 2_f64.powi(-4 * CHUNK) * chunks[4];
    let large =
        [first.high, first.low, second.high].map(|part| (part * 0.25).round().fma(-4.0, part));
    // The sum has three digits. Each takes the multiples of its unit from the parts, and is exact.
    let mut parts = Vec::from(large);
    parts.extend([second.low, third.high]);
    let upper = take_multiples(&mut parts, -40);
    parts.extend([third.low, fourth.high]);
    let middle = take_multiples(&mut parts, -90);
    let lower = parts
        .into_iter()
        .fold(fourth.low + last, |sum, part| sum + part);
    let shifted = upper + rounder(0);
    let fraction = Pair::sum(upper - (shifted - rounder(0)), middle).and(lower);
    Angle {
        rest: fraction.times(Pair::constant(a, HALF_PI)),
        quarters: shifted.to_bits(),
    }
}

/// Takes the nearest multiple of `2^power` from each of `parts`, and gives the sum of those.
fn take_multiples<'f>(parts: &mut [Term<'f>], power: i32) -> Term<'f> {
    let take = |part: &mut Term<'f>| {
        let multiple = (*part + rounder(power)) - rounder(power);
        *part = *part - multiple;
        multiple
    };
    parts
        .iter_mut()
        .map(take)
        .reduce(|a, b| a + b)
        .expect("there are parts")
}

/// `finish` of the angle `|x|`.
fn of_angle<'f>(x: Term<'f>, finish: impl Fn(Angle<'f>) -> Term<'f>) -> Term<'f> {
    let a = x.abs();
    let result = finish(moderate(a)).unless(a.is(FloatCondition::Oge, HUGE), finish(huge(a)));
    (x.formula.builder.borrow_mut()).set_flags(result.value, Flags::SELDOM);
    result
}

/// The sine and the cosine of up to an eighth of a turn.
fn sine_and_cosine(Pair { high, low }: Pair) -> [Pair; 2] {
    let square = high * high;
    let cosine = Pair::fused(high, high * -0.5, high.like(1.0));
    let tail = (high * square).fma(square.polynomial(&SIN), low * cosine.high);
    [
        Pair { high, low: tail },
        cosine
            .nudge(-high, low)
            .nudge(square * square, square.polynomial(&COS)),
    ]
}

fn is_odd(quarters: Term) -> Term {
    quarters
        .binary(Op::And, 1)
        .compare(dialects::IntCondition::Eq, 1)
}

fn wave(Angle { rest, quarters }: Angle) -> Term {
    let [sine, cosine] = sine_and_cosine(rest).map(Pair::rounded);
    sine.unless(is_odd(quarters), cosine)
        .flipped_by(quarters.binary(Op::Shl, 62))
}

pub fn sin(x: Term) -> Term {
    of_angle(x, |angle| wave(angle).flipped_by(x.to_bits()))
}

pub fn cos(x: Term) -> Term {
    of_angle(x, |Angle { rest, quarters }| {
        wave(Angle {
            rest,
            quarters: quarters + 1,
        })
    })
}

pub fn tan(x: Term) -> Term {
    of_angle(x, |Angle { rest, quarters }| {
        let [sine, cosine] = sine_and_cosine(rest).map(|each| Pair::sum(each.high, each.low));
        let is_steep = is_odd(quarters);
        let [rise, run] = [[sine, cosine], [cosine, sine]].map(|[even, odd]| Pair {
            high: even.high.unless(is_steep, odd.high),
            low: even.low.unless(is_steep, odd.low),
        });
        let sign = quarters.binary(Op::Shl, 63).binary(Op::Xor, x.to_bits());
        rise.over(run).rounded().flipped_by(sign)
    })
}
