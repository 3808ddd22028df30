//! Integer arithmetic on vectors whose lanes keep their width.

use dialects::{Op, Signedness};

use super::{Selector, both_orders, by_sign};
use crate::{
    aarch64::{registers::class_for, shape::Shape, table::op},
    cpu::Vectors,
    ir::Value,
    mir::{Family, VReg},
    operands,
};

impl Vectors for Selector<'_> {
    fn vector(&mut self, op: Op, value: Value) -> Option<VReg> {
        let (shape, first) = (self.shape(value), self.function.operand(value, 0));
        let bytes = Shape::bytes_of(self.ty(value));
        Some(match op {
            Op::Add => self.add_vectors(value),
            Op::Sub => self.subtract_vectors(value),
            Op::Mul => self.multiply_vectors(
                None,
                self.function.operand_array(value),
                [op::MUL, op::MUL_LANE],
            ),
            Op::And => self.combine_vectors(value, op::AND, op::BIC),
            Op::Or => self
                .merge_bits(value)
                .unwrap_or_else(|| self.combine_vectors(value, op::ORR, op::ORN)),
            Op::Xor if self.as_not(value).is_some() => self.apply_to(op::MVN, bytes, [first]),
            Op::Xor => self.apply_to::<2>(op::EOR, bytes, self.function.operand_array(value)),
            Op::Shl | Op::LShr | Op::AShr => self.shift_vector(op, value),
            Op::Abs => self
                .wide_distance(value)
                .unwrap_or_else(|| self.apply_to(op::ABS, shape, [first])),
            Op::Ctpop => {
                let mut counts = self.apply_to(op::CNT, bytes, [first]);
                for bits in [8, 16, 32]
                    .into_iter()
                    .filter(|&bits| bits < self.function.ty(value).lane_bits())
                {
                    counts = self.apply(op::UADDLP, Shape::vector(bits, true), operands![counts]);
                }
                counts
            }
            Op::ByteSwap | Op::BitReverse => {
                let source = if op == Op::ByteSwap {
                    self.reg(first)
                } else {
                    self.apply_to(op::RBIT, bytes, [first])
                };
                match self.ty(value).lane_bits() {
                    8 => source,
                    16 => self.apply(op::REV16, bytes, operands![source]),
                    32 => self.apply(op::REV32, bytes, operands![source]),
                    _ => self.apply(op::REV64, bytes, operands![source]),
                }
            }
            Op::SExt | Op::ZExt => self.widen(value, 0),
            Op::MulWide(signedness) => self.multiply_wide(value, signedness),
            Op::SMulHigh => self.multiply_vectors_high(value, Signedness::Signed),
            Op::UMulHigh => self.multiply_vectors_high(value, Signedness::Unsigned),
            Op::Dot(factors) => self.dot(value, factors)?,
            Op::Trunc => self.narrow(value),
            _ => return None,
        })
    }
}

impl Selector<'_> {
    fn add_vectors(&mut self, value: Value) -> VReg {
        let orders = both_orders(self.function.operand_array(value));
        for [addend, other] in orders {
            if let Some(sum) = self.accumulate_wide(addend, other, false) {
                return sum;
            }
            if let Some(factors) = self.absorb(other, Op::Mul) {
                return self.multiply_vectors(Some(addend), factors, [op::MLA, op::MLA_LANE]);
            }
        }
        if let Some(sum) = self.add_wide(orders[0], false) {
            return sum;
        }
        for [addend, other] in orders {
            for (shift, family) in [(Op::LShr, op::USRA), (Op::AShr, op::SSRA)] {
                // The instruction overwrites its addend, so sharing that would cost a move.
                if let Some((source, amount)) = self.absorb_shift(other, shift)
                    && self.can_absorb(addend)
                {
                    let operands = operands![self.reg(addend), self.reg(source), i64::from(amount)];
                    return self.apply(family, self.shape(value), operands);
                }
            }
        }
        self.direct::<2>(op::ADD, value)
    }

    fn subtract_vectors(&mut self, value: Value) -> VReg {
        let (shape, operands @ [a, b]) = (self.shape(value), self.function.operand_array(value));
        if self.is_zero(a) {
            return self.apply_to(op::NEG, shape, [b]);
        }
        if let Some(factors) = self.absorb(b, Op::Mul) {
            return self.multiply_vectors(Some(a), factors, [op::MLS, op::MLS_LANE]);
        }
        for (max, min, family) in [
            (Op::SMax, Op::SMin, op::SABD),
            (Op::UMax, Op::UMin, op::UABD),
        ] {
            if let (Some(pair), Some(other)) =
                (self.function.matches(a, max), self.function.matches(b, min))
                && both_orders(pair).contains(&other)
            {
                return self.apply_to(family, shape, pair);
            }
        }
        (self
            .accumulate_wide(a, b, true)
            .or_else(|| self.add_wide(operands, true)))
        .unwrap_or_else(|| self.apply_to(op::SUB, shape, operands))
    }

    fn multiply_vectors(
        &mut self,
        addend: Option<Value>,
        factors: [Value; 2],
        [plain, by_element]: [Family; 2],
    ) -> VReg {
        let (shape, addend) = (
            self.shape(factors[0]),
            addend.map(|addend| self.reg(addend).into()),
        );
        match self.by_element(factors) {
            Some((other, source, lane)) => {
                let factors = operands![self.reg(other), self.reg(source), lane];
                self.build(by_element.row(shape), addend.into_iter().chain(factors))
            }
            None => {
                let factors = factors.map(|factor| self.reg(factor).into());
                self.build(plain.row(shape), addend.into_iter().chain(factors))
            }
        }
    }

    fn multiply_vectors_high(&mut self, value: Value, signedness: Signedness) -> VReg {
        let (ty, factors) = (self.ty(value), self.function.operand_array::<2>(value));
        let (family, half) = (
            by_sign(signedness, op::SMULL, op::UMULL),
            Shape::vector(ty.lane_bits(), false),
        );
        let low = self.apply_to(family, half, factors);
        if ty.bits() <= 64 {
            return self.apply(
                op::XTN_SHIFTED,
                half,
                operands![low, i64::from(ty.lane_bits())],
            );
        }
        let high = self.apply_to(family, Shape::of(ty), factors);
        self.apply(op::UZP2, Shape::of(ty), operands![low, high])
    }

    fn combine_vectors(&mut self, value: Value, plain: Family, inverting: Family) -> VReg {
        let (shape, operands) = (
            Shape::bytes_of(self.ty(value)),
            self.function.operand_array(value),
        );
        for [first, last] in both_orders(operands) {
            if self.is_inverted_mask(last) {
                let operands = operands![self.reg(first), self.inverse_mask(last)];
                return self.apply(inverting, shape, operands);
            }
        }
        self.apply_to(plain, shape, operands)
    }

    /// `a & mask | b & !mask`
    fn merge_bits(&mut self, value: Value) -> Option<VReg> {
        let found = self.absorb_merge(self.function.operand_array(value));
        let operands = found?.map(|operand| self.reg(operand).into());
        Some(self.build_in(class_for(self.ty(value)), op::BLEND, operands))
    }

    fn shift_vector(&mut self, op: Op, value: Value) -> VReg {
        let (shape, [source, amount]) = (self.shape(value), self.function.operand_array(value));
        if let Some((source, amount)) = self.as_shift(value, op) {
            let narrow_bits = self.ty(value).lane_bits() / 2;
            if op == Op::Shl && amount <= narrow_bits && self.as_extension(source).is_some() {
                return self.widen(source, amount);
            }
            let (family, source) = match op {
                Op::Shl if amount == 1 => return self.apply_to(op::ADD, shape, [source, source]),
                Op::AShr if amount == 2 * narrow_bits - 1 => {
                    return self.apply_to(op::CMLT_ZERO, shape, [source]);
                }
                Op::Shl => (op::LSL_IMM, self.reg(source)),
                Op::LShr => (op::LSR_IMM, self.reg(source)),
                _ => (op::ASR_IMM, self.reg(source)),
            };
            return self.apply(family, shape, operands![source, i64::from(amount)]);
        }
        // A negative amount shifts right.
        let amount = if op == Op::Shl {
            self.reg(amount)
        } else {
            self.negated(amount)
        };
        let source = self.reg(source);
        self.apply(
            if op == Op::AShr { op::SSHL } else { op::USHL },
            shape,
            operands![source, amount],
        )
    }

    fn negated(&mut self, value: Value) -> VReg {
        let ty = self.ty(value);
        let Some(constant) = self.function.as_constant(value) else {
            return self.apply_to(op::NEG, Shape::of(ty), [value]);
        };
        let lane = |index: u32| {
            (constant.lane(index as usize).wrapping_neg() & ty.lane_mask())
                << (index * ty.lane_bits())
        };
        self.literal(ty, (0..ty.lanes()).map(lane).sum())
    }
}
