//! The operations that move or combine lanes.

use super::{Certainty, Outcome, compute_lane, dot};
use crate::{Constant, Op, Type};

pub(super) fn compute(op: Op, ty: Type, operands: &[(Type, &Constant)]) -> Outcome<Constant> {
    let (source, first) = operands[0];
    let source_lanes = u128::from(source.lanes());
    let operand = |index: usize, lane: u128| operands[index].1.lane(lane as usize);
    let of_both = |lane: u128| operand((lane / source_lanes) as usize, lane % source_lanes);
    let each_lane = |bits: &dyn Fn(u128) -> u128| {
        Certainty::Exact.of((0..ty.lanes().into()).map(bits).collect())
    };
    let poison = Certainty::Poison.of(Constant::Splat(0));
    match op {
        Op::Bitcast if ty.lane_bits() != source.lane_bits() => {
            each_lane(&|lane| bits_at(source, first, lane as u32 * ty.lane_bits()) & ty.lane_mask())
        }
        Op::Bitcast | Op::Splat => Certainty::Exact.of(first.clone()),
        Op::ExtractLane | Op::Slice => match operand(1, 0) {
            start if start.saturating_add(ty.lanes().into()) > source_lanes => poison,
            start => each_lane(&|lane| operand(0, start + lane)),
        },
        Op::InsertLane => match operand(2, 0) {
            index if index >= source_lanes => poison,
            index => each_lane(&|lane| operand(usize::from(lane == index), lane)),
        },
        Op::Lookup => each_lane(&|lane| match operand(1, lane) {
            index if index < source_lanes => operand(0, index),
            _ => 0,
        }),
        Op::MatrixDot(factors) => each_lane(&|lane| {
            (0..2).fold(operand(0, lane), |sum, step| {
                let [row, column] = [lane & 2, lane % 2 * 2].map(|start| start + step);
                dot::compute(factors, [sum, operand(1, row), operand(2, column)])
            })
        }),
        Op::Concat => each_lane(&of_both),
        Op::SignBits => each_lane(&|_| {
            let sign = |lane| operand(0, lane) >> (source.lane_bits() - 1) << lane;
            (0..source_lanes).map(sign).sum()
        }),
        Op::Shuffle => {
            let pick = |lane| Some(operand(2, lane)).filter(|&index| index != Constant::ANY_LANE);
            // A free lane repeats a listed one, so that a splat stays a splat.
            let filler = (0..ty.lanes().into()).find_map(pick).unwrap_or(0);
            each_lane(&|lane| of_both(pick(lane).unwrap_or(filler)))
        }
        _ => {
            let combiner = op.info().combiner.expect("the rest are reductions");
            let combine = |a, b| compute_lane(combiner, ty, &[(ty, a), (ty, b)]).value;
            let value = (1..source_lanes).fold(first.lane(0), |a, i| combine(a, operand(0, i)));
            let certainty = match combiner {
                Op::FAdd | Op::FMul if source_lanes > 2 => Certainty::Approximate,
                _ => Certainty::Exact,
            };
            certainty.of(Constant::Splat(value))
        }
    }
}

/// Up to 128 bits of a vector, from bit `start` on.
fn bits_at(ty: Type, vector: &Constant, start: u32) -> u128 {
    let width = ty.lane_bits();
    let first = start / width;
    let mut bits = vector.lane(first as usize) >> (start % width);
    for lane in (first + 1..ty.lanes()).take_while(|lane| lane * width - start < 128) {
        bits |= vector.lane(lane as usize) << (lane * width - start);
    }
    bits
}
