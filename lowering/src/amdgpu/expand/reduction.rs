//! Takes whole quarter turns off an angle of any size.
//!
//! A moderate angle loses them in three fused steps. A huge one takes a branch, where its
//! significand is multiplied by just those bits of `1 / 2π` that give a fraction of a turn.

use std::f64::consts::FRAC_2_PI;

use dialects::{Op, Type};
use smallvec::SmallVec;

use super::{
    coefficients::{HALF_PI, HALF_PI_TERMS, TURN_BITS},
    term::{Pair, Term},
    trigonometry::top_word,
};
use crate::ir::{Access, GpuOp, Opcode, Position, Value, space};

/// `quadrant * π/2 + rest`, where only the quadrant's low two bits count.
#[derive(Clone, Copy)]
pub struct Angle {
    pub rest: Value,
    pub quadrant: Value,
}

/// Low word first.
type Words<'f> = SmallVec<[Term<'f>; 8]>;

/// Reduces `|x|`, and moves `user` and all that follows it to a new block.
pub fn reduce(x: Term, user: Value) -> Angle {
    let builder = || x.formula.builder.borrow_mut();
    let moderate = reduce_moderate(x);
    let is_huge = x.abs().is_above(2_f64.powi(x.by_precision(15, 30)));
    let start = builder().block();
    let [rare, join] = [(); 2].map(|()| builder().add_block());
    builder().move_tail(user, join);
    builder().position = Position::End(start);
    builder().branch(is_huge.value, rare, join);
    builder().position = Position::End(rare);
    let huge = reduce_huge(x);
    builder().jump(join);
    let [rest, quadrant] = [0, 1].map(|index| {
        let (ty, inputs) = (huge[index].ty(), [moderate[index].value, huge[index].value]);
        builder().add_phi(join, ty, &inputs)
    });
    Angle { rest, quadrant }
}

fn reduce_moderate(x: Term) -> [Term; 2] {
    let quarters = (x.abs() * FRAC_2_PI).round();
    let terms = x.terms_of(&HALF_PI_TERMS).into_iter();
    let rest = terms.fold(x.abs(), |rest, term| quarters.fma(-term, rest));
    [rest, quarters.to_word()]
}

fn reduce_huge(x: Term) -> [Term; 2] {
    let turn = fraction_of_turn(x);
    let top = turn[turn.len() - 1];
    let quadrant = (top + (1 << 29)).binary(Op::LShr, 30);
    // The words are summed from the top, so that any cancellation is exact.
    let unit = |index: i32| 2_f64.powi(-32 * index);
    let first = (top.binary(Op::Shl, 2).convert(Op::SIToFP, Type::F64)) * unit(1);
    let mut parts = (turn.iter().rev().zip(1..).skip(1).take(4))
        .map(|(word, index)| (word.convert(Op::UIToFP, Type::F64), 4.0 * unit(index)));
    let rest = if x.is_single() {
        (parts.fold(first, |sum, (word, unit)| word.fma(unit, sum)) * HALF_PI.0).resize(Type::F32)
    } else {
        let (word, unit) = parts.next().expect("there are more words");
        let sum = parts.fold(Pair::sum(first, word * unit), |sum, (word, unit)| {
            let next = Pair::sum(sum.high, word * unit);
            let low = next.low + sum.low;
            Pair { low, ..next }
        });
        (sum.high).fma(HALF_PI.0, sum.low.fma(HALF_PI.0, sum.high * HALF_PI.1))
    };
    // An infinity has no angle.
    [x.fma(0.0, rest), quadrant]
}

/// `|x| / 2π` modulo one, in enough words for the floats that are nearest to a quarter turn.
fn fraction_of_turn(x: Term) -> Words {
    let (format, count) = (x.ty().format(), x.by_precision(3, 6));
    let top = top_word(x);
    let in_top = format.fraction_bits() as i32 % 32;
    let biased = (top.binary(Op::LShr, in_top)).binary(Op::And, 2 * format.max_exponent() + 1);
    let bias = format.max_exponent() + format.fraction_bits() as i32;
    let window = table_window(x.word(TURN_BITS + bias - 32 * count) - biased, count as u32);

    let mut significand = Words::new();
    if !x.is_single() {
        significand.push((x.convert(Op::Bitcast, Type::I64)).convert(Op::Trunc, Type::I32));
    }
    significand.push((top.binary(Op::And, (1 << in_top) - 1)).binary(Op::Or, 1 << in_top));
    low_product(&significand, &window)
}

/// `count` words of the table, from bit `start` on.
fn table_window(start: Term, count: u32) -> Words {
    let table = start.emit(Opcode::Gpu(GpuOp::TurnsPerRadian), Type::I64, &[]);
    let offset = start.binary(Op::LShr, 5).binary(Op::Shl, 2);
    let address = table.binary(Op::PtrAdd, offset.convert(Op::ZExt, Type::I64));
    let access = Access {
        align_log2: 2,
        space: space::CONSTANT,
        ..Access::default()
    };
    let mut words = Words::new();
    for first in (0..=count).step_by(4) {
        let (mut builder, lanes) = (start.formula.builder.borrow_mut(), 4.min(count + 1 - first));
        let address = builder.offset(address.value, 4 * i64::from(first));
        let tuple = builder.load(Type::I32.vector(lanes), address, access);
        words.extend((0..lanes).map(|lane| start.formula.term(builder.extract_lane(tuple, lane))));
    }
    let shifted = words.windows(2).map(|pair| {
        let operands = [pair[1].value, pair[0].value, start.value];
        start.emit(Op::FunnelShr, Type::I32, &operands)
    });
    shifted.collect()
}

/// As many words of the product as `long` has.
fn low_product<'f>(short: &[Term<'f>], long: &[Term<'f>]) -> Words<'f> {
    let widen = |word: Term<'f>| word.convert(Op::ZExt, Type::I64);
    let mut product = Words::new();
    for (row, &factor) in short.iter().enumerate() {
        let mut carry = None;
        for (column, &word) in (row..long.len()).zip(long) {
            let addends = [product.get(column).copied().map(widen), carry];
            let sum = (addends.into_iter().flatten())
                .fold(widen(factor) * widen(word), |sum, addend| sum + addend);
            carry = Some(sum.binary(Op::LShr, 32));
            let low = sum.convert(Op::Trunc, Type::I32);
            match product.get_mut(column) {
                Some(earlier) => *earlier = low,
                None => product.push(low),
            }
        }
    }
    product
}
