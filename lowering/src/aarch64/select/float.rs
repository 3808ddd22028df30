//! Float arithmetic, on scalars and vectors. Every pattern here is exact.

use dialects::{Flags, Op, Type};

use super::{Selector, both_orders};
use crate::{
    aarch64::{registers::class_for, shape::Shape, table::op},
    cpu::Floats,
    ir::Value,
    mir::VReg,
    operands,
};

impl Floats for Selector<'_> {
    fn float(&mut self, op: Op, value: Value) -> Option<VReg> {
        let (shape, first) = (self.shape(value), self.function.operand(value, 0));
        Some(match op {
            Op::FAdd => self.add_floats(value),
            Op::FMul => self.multiply_floats(value),
            Op::Fma | Op::FMulAdd => self.fused(value),
            Op::FNeg => match self.absorb::<2>(first, Op::FMul) {
                Some(factors) if !self.ty(value).is_vector() => {
                    self.apply_to(op::FNMUL, shape, factors)
                }
                _ => self.direct::<1>(op::FNEG, value),
            },
            Op::FAbs => match self.absorb::<2>(first, Op::FSub) {
                Some(operands) => self.apply_to(op::FABD, shape, operands),
                None => self.direct::<1>(op::FABS, value),
            },
            Op::MinNum | Op::MaxNum => {
                let operands = self
                    .function
                    .operand_array::<2>(value)
                    .map(|operand| self.quieted(operand).into());
                self.apply(
                    if op == Op::MinNum {
                        op::FMINNM
                    } else {
                        op::FMAXNM
                    },
                    shape,
                    operands,
                )
            }
            Op::CopySign => self.copy_sign(value),
            _ => return None,
        })
    }
}

impl Selector<'_> {
    fn add_floats(&mut self, value: Value) -> VReg {
        let (ty, operands) = (self.ty(value), self.function.operand_array::<2>(value));
        if let [Some((a, first)), Some((b, second))] = operands.map(|operand| self.as_lane(operand))
            && a == b
            && first + second == 1
            && ty != Type::F16
        {
            return self.apply_to(op::FADDV, Shape::vector(ty.bits(), false), [a]);
        }
        self.direct::<2>(op::FADD, value)
    }

    fn multiply_floats(&mut self, value: Value) -> VReg {
        let (shape, factors) = (self.shape(value), self.function.operand_array(value));
        if let Some((other, source, lane)) = self.by_element(factors) {
            let operands = operands![self.reg(other), self.reg(source), lane];
            return self.apply(op::FMUL_LANE, shape, operands);
        }
        match factors.map(|factor| self.without_sign(factor)) {
            [(a, first), (b, second)] if first != second && !self.ty(value).is_vector() => {
                self.apply_to(op::FNMUL, shape, [a, b])
            }
            _ => self.apply_to(op::FMUL, shape, factors),
        }
    }

    fn fused(&mut self, value: Value) -> VReg {
        let (shape, [a, b, addend]) = (self.shape(value), self.function.operand_array(value));
        let [(a, first), (b, second)] = [a, b].map(|factor| self.without_sign(factor));
        let (plain_addend, negates_addend) = self.without_sign(addend);
        let is_vector = self.ty(value).is_vector();
        // On scalars that form overwrites its addend, and cannot negate it.
        if let Some((other, source, lane)) = self
            .by_element([a, b])
            .filter(|_| is_vector || !negates_addend)
        {
            let is_scalar = !self.ty(source).is_vector();
            let (source, third) = if is_scalar {
                self.without_sign(source)
            } else {
                (source, false)
            };
            let family = if first ^ second ^ third {
                op::FMLS_LANE
            } else {
                op::FMLA_LANE
            };
            let operands = operands![self.reg(addend), self.reg(other), self.reg(source), lane];
            return self.apply(family, shape, operands);
        }
        if is_vector {
            return self.apply_to(
                if first != second { op::FMLS } else { op::FMLA },
                shape,
                [addend, a, b],
            );
        }
        let family = match (first != second, negates_addend) {
            (false, false) => op::FMADD,
            (true, false) => op::FMSUB,
            (false, true) => op::FNMSUB,
            (true, true) => op::FNMADD,
        };
        self.apply_to(family, shape, [a, b, plain_addend])
    }

    /// One factor, and the register and lane that stand for all lanes of the other.
    #[inline]
    pub(super) fn by_element(&self, factors: [Value; 2]) -> Option<(Value, Value, i64)> {
        both_orders(factors)
            .into_iter()
            .find_map(|[other, factor]| {
                let (source, lane) = match self.ty(factor).is_vector() {
                    true => self.as_splatted_lane(factor)?,
                    false => self
                        .as_lane(factor)
                        .filter(|&(_, lane)| lane > 0 && self.can_absorb(factor))?,
                };
                (self.ty(factor).lane_bits() > 8).then_some((other, source, lane))
            })
    }

    /// `value`, made a quiet NaN if it is a signalling one, which `fminnm` would not ignore.
    pub(super) fn quieted(&mut self, value: Value) -> VReg {
        if self.function.flags(self.root()).contains(Flags::NNAN) || self.never_signals(value, &[])
        {
            self.reg(value)
        } else {
            self.apply_to(op::FMAXNM, self.shape(value), [value, value])
        }
    }

    fn copy_sign(&mut self, value: Value) -> VReg {
        let (ty, [magnitude, sign]) = (self.ty(value), self.function.operand_array(value));
        let signs = (0..ty.lanes()).fold(0, |signs, lane| {
            signs | 1 << ((lane + 1) * ty.lane_bits() - 1)
        });
        let operands = operands![self.literal(ty, signs), self.reg(sign), self.reg(magnitude)];
        self.build_in(class_for(ty), op::BLEND, operands)
    }
}
