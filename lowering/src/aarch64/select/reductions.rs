//! Reductions of a vector that fills a register, or half of one.

use dialects::Op;

use super::{Selector, by_sign};
use crate::{
    aarch64::{shape::Shape, table::op},
    ir::Value,
    mir::VReg,
    operands,
};

impl Selector<'_> {
    pub(super) fn reduction(&mut self, op: Op, value: Value) -> Option<VReg> {
        let (ty, result) = (
            self.ty(value),
            self.reduce_in_place(op, self.function.operand(value, 0))?,
        );
        Some(if ty.is_float() {
            result
        } else {
            self.move_to_general(result, ty)
        })
    }

    /// Leaves the result in the low lane of a SIMD register.
    pub(super) fn reduce_in_place(&mut self, op: Op, vector: Value) -> Option<VReg> {
        let shape = self.shape(vector);
        let (across, pairwise) = match op {
            Op::ReduceAdd => {
                if let Some(sum) = self.sum_widened(vector) {
                    return Some(sum);
                }
                (op::ADDV, op::ADDP)
            }
            Op::ReduceSMin => (op::SMINV, op::SMINP),
            Op::ReduceSMax => (op::SMAXV, op::SMAXP),
            Op::ReduceUMin => (op::UMINV, op::UMINP),
            Op::ReduceUMax => (op::UMAXV, op::UMAXP),
            Op::ReduceFAdd => return Some(self.sum_floats(vector)),
            Op::ReduceMinimum => return Some(self.apply_to(op::FMINV, shape, [vector])),
            Op::ReduceMaximum => return Some(self.apply_to(op::FMAXV, shape, [vector])),
            Op::ReduceMinNum | Op::ReduceMaxNum => {
                let family = if op == Op::ReduceMinNum {
                    op::FMINNMV
                } else {
                    op::FMAXNMV
                };
                let vector = self.quieted(vector);
                return Some(self.apply(family, shape, operands![vector]));
            }
            _ => return None,
        };
        Some(match shape {
            Shape::V2S => self.apply_to(pairwise, shape, [vector, vector]),
            _ => self.apply_to(across, shape, [vector]),
        })
    }

    /// The sum of an extended vector. One that filled a register arrives as its halves' sum.
    fn sum_widened(&mut self, vector: Value) -> Option<VReg> {
        let extension = self.as_extension(vector).or_else(|| {
            let (halves, signedness) =
                self.as_extended_pair(self.function.matches(vector, Op::Add)?)?;
            Some((self.as_halves(halves)?, signedness))
        });
        let (narrow, signedness) = extension.filter(|_| self.ty(vector).bits() == 128)?;
        let opcode = by_sign(signedness, op::SADDLV, op::UADDLV).member(self.shape(narrow))?;
        let narrow = self.reg(narrow);
        Some(self.build(opcode, operands![narrow]))
    }

    fn sum_floats(&mut self, vector: Value) -> VReg {
        let (ty, mut sums) = (self.ty(vector), self.reg(vector));
        let last = op::FADDV.member(Shape::vector(ty.lane_bits(), false));
        for _ in 0..ty.lanes().ilog2() - u32::from(last.is_some()) {
            sums = self.apply(op::FADDP, Shape::of(ty), operands![sums, sums]);
        }
        last.map_or(sums, |last| self.build(last, operands![sums]))
    }
}
