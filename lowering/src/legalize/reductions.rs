//! Reductions: a tree over a vector's registers, and then one reduction within a register.

use dialects::{Flags, IntCondition, Op, Type};

use super::{
    builder::Legalizer,
    machine::is_odd,
    parts::Values,
    shuffles::{Lane, Lanes},
};
use crate::ir::Value;

impl Legalizer<'_> {
    pub fn reduce(&mut self, op: Op, vector: Value, flags: Flags) -> Value {
        let ty = self.ty(vector);
        let combiner = op.info().combiner.expect("the rest are reductions");
        if self.machine.is_mask(ty) {
            return self.reduce_mask(combiner, vector);
        }
        if is_odd(ty) {
            let is_signed = matches!(combiner, Op::SMin | Op::SMax);
            let extension = if is_signed { Op::SExt } else { Op::ZExt };
            let wide = self.resize(vector, self.part_types(ty).0.lane_bits(), extension);
            let result = self.reduce(op, wide, flags);
            return self.resize(result, ty.lane_bits(), extension);
        }
        if self.machine.converts(op, ty.scalar(), ty) {
            return self.emit(op, ty.scalar(), &[vector], flags);
        }
        let lanes = match self.machine.register_lanes(ty) {
            _ if ty.lanes() <= 3 => 1,
            lanes if lanes == ty.lanes() => lanes / 2,
            lanes => lanes,
        };
        let starts = (0..ty.lanes()).step_by(lanes as usize);
        let piece = |start| match start + lanes <= ty.lanes() {
            true => self.piece(vector, start, lanes),
            false => self.padded_tail(combiner, vector, start, lanes),
        };
        let mut pieces: Values = starts.map(piece).collect();
        while pieces.len() > 1 {
            let combine = |pair: &[Value]| match pair {
                [_, _] => self.build_flagged(combiner, self.ty(pair[0]), pair, flags),
                _ => pair[0],
            };
            pieces = pieces.chunks(2).map(combine).collect();
        }
        match lanes {
            1 => pieces[0],
            _ => self.build_flagged(op, ty.scalar(), &pieces, flags),
        }
    }

    /// The last lanes of `vector`, and after them lanes that do not change the result.
    fn padded_tail(&mut self, combiner: Op, vector: Value, start: u32, lanes: u32) -> Value {
        let ty = self.ty(vector);
        let neutral = match combiner {
            Op::Add | Op::Or | Op::Xor => Some(0),
            Op::Mul => Some(1),
            Op::FAdd => Some(ty.format().negative_zero()),
            Op::FMul => Some(ty.format().one()),
            _ => None,
        };
        let filler = match neutral {
            Some(bits) => Lane::Scalar(self.function.bits(ty.scalar(), bits)),
            None => Lane::Of(vector, start),
        };
        let mut tail: Lanes = (start..ty.lanes()).map(|i| Lane::Of(vector, i)).collect();
        tail.resize(lanes as usize, filler);
        self.gather(ty.vector(lanes), tail)
    }

    fn reduce_mask(&mut self, combiner: Op, mask: Value) -> Value {
        let carrier = self.part(mask, 0);
        let ty = self.ty(carrier);
        let (arithmetic, bitwise) = match combiner {
            Op::Add | Op::Xor => (Op::ReduceAdd, Op::ReduceXor),
            Op::Or | Op::UMax | Op::SMin => (Op::ReduceUMax, Op::ReduceOr),
            _ => (Op::ReduceUMin, Op::ReduceAnd),
        };
        if ty.lanes() <= 64 && self.has_sign_bits(ty.vector(self.machine.register_lanes(ty))) {
            let bits = self.bitcast(mask, Type::int(ty.lanes()));
            return match bitwise {
                Op::ReduceOr => self.compare_bits(IntCondition::Ne, bits, 0),
                Op::ReduceAnd => self.compare_bits(IntCondition::Eq, bits, u128::MAX),
                _ => {
                    let count = self.unary(Op::Ctpop, bits);
                    self.resize(count, 1, Op::ZExt)
                }
            };
        }
        let op = if self.machine.has(arithmetic, ty) {
            arithmetic
        } else {
            bitwise
        };
        let lane = self.build(op, ty.scalar(), &[carrier]);
        self.build(Op::Trunc, Type::I1, &[lane])
    }
}
