//! One lane of a dot product.

use crate::{Factors, Signedness, Type};

pub(super) fn compute(factors: Factors, [sum, a, b]: [u128; 3]) -> u128 {
    let ty = Type::int(factors.bits());
    let starts = (0..32).step_by(factors.bits() as usize);
    let pairs = starts.map(|start| [a, b].map(|word| word >> start & ty.lane_mask()));
    if factors == Factors::BFloats {
        let single = |bits: u128| flushed(f32::from_bits(bits as u32).into());
        let products = pairs.map(|[a, b]| to_odd(single(a << 16) * single(b << 16), 0.0));
        let total = products
            .reduce(add)
            .map_or(0.0, |both| add(single(sum), both));
        return if total.is_nan() {
            0x7fc0_0000
        } else {
            (total as f32).to_bits().into()
        };
    }
    let read = |bits, signedness| match signedness {
        Signedness::Signed => ty.signed(bits),
        Signedness::Unsigned => bits as i128,
    };
    let [first, second] = factors.signs();
    let total: i128 = pairs.map(|[a, b]| read(a, first) * read(b, second)).sum();
    sum.wrapping_add_signed(total) & Type::I32.lane_mask()
}

fn flushed(x: f64) -> f64 {
    if x.abs() < f32::MIN_POSITIVE.into() {
        0.0_f64.copysign(x)
    } else {
        x
    }
}

fn add(a: f64, b: f64) -> f64 {
    let (large, small) = if a.abs() < b.abs() { (b, a) } else { (a, b) };
    let sum = large + small;
    to_odd(sum, small - (sum - large))
}

/// `x + error` as a single: itself if it is one, and else its neighbour whose last bit is set.
fn to_odd(x: f64, error: f64) -> f64 {
    if x.abs() > 2_f64.powi(128) || x.is_nan() {
        return x * f64::INFINITY;
    }
    let nearest = flushed(x) as f32;
    let excess = (flushed(x) - f64::from(nearest)) + error;
    let odd = match nearest.to_bits() & 1 {
        0 if excess > 0.0 => nearest.next_up(),
        0 if excess < 0.0 => nearest.next_down(),
        _ => nearest,
    };
    // Only what is at least 2^128 overflows.
    let overflows = x.abs() == 2_f64.powi(128) && error * x >= 0.0;
    if overflows {
        x * f64::INFINITY
    } else {
        flushed(odd.into())
    }
}
