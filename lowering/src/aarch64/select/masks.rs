//! Comparisons of vectors, and selects between them.

use dialects::{FloatCondition, IntCondition, Op, Type};

use super::Selector;
use crate::{
    aarch64::{registers::class_for, shape::Shape, table::op},
    cpu::Masks,
    ir::Value,
    mir::VReg,
    operands,
};

impl Masks for Selector<'_> {
    fn lacks(&self, condition: IntCondition, comparison: Value) -> bool {
        condition == IntCondition::Ne && !self.is_zero(self.function.operand(comparison, 1))
    }

    fn invert_mask(&mut self, ty: Type, mask: VReg) -> VReg {
        self.apply(op::MVN, Shape::bytes_of(ty), operands![mask])
    }

    fn unite_masks(&mut self, ty: Type, [a, b]: [VReg; 2]) -> VReg {
        self.apply(op::ORR, Shape::bytes_of(ty), operands![a, b])
    }

    fn integer_mask(&mut self, condition: IntCondition, [a, b]: [Value; 2]) -> VReg {
        use IntCondition::*;
        let shape = self.shape(a);
        let against_zero = match (condition, self.function.as_signed(b)) {
            (Ne, Some(0)) => {
                return self.apply_to(op::CMTST, shape, self.absorb(a, Op::And).unwrap_or([a, a]));
            }
            (Eq, Some(0)) => Some(op::CMEQ_ZERO),
            (Sgt, Some(0)) | (Sge, Some(1)) => Some(op::CMGT_ZERO),
            (Sge, Some(0)) | (Sgt, Some(-1)) => Some(op::CMGE_ZERO),
            (Slt, Some(0)) | (Sle, Some(-1)) => Some(op::CMLT_ZERO),
            (Sle, Some(0)) | (Slt, Some(1)) => Some(op::CMLE_ZERO),
            _ => None,
        };
        if let Some(family) = against_zero {
            return self.apply_to(family, shape, [a]);
        }
        let (family, operands) = match condition {
            Eq | Ne => (op::CMEQ, [a, b]),
            Sgt => (op::CMGT, [a, b]),
            Sge => (op::CMGE, [a, b]),
            Ugt => (op::CMHI, [a, b]),
            Uge => (op::CMHS, [a, b]),
            Slt => (op::CMGT, [b, a]),
            Sle => (op::CMGE, [b, a]),
            Ult => (op::CMHI, [b, a]),
            Ule => (op::CMHS, [b, a]),
        };
        self.apply_to(family, shape, operands)
    }

    fn float_mask(&mut self, condition: FloatCondition, [a, b]: [Value; 2]) -> VReg {
        use FloatCondition::*;
        let (shape, is_against_zero) = (self.shape(a), self.is_float_zero(b));
        let (against_zero, family, operands) = match condition {
            Oeq => (op::FCMEQ_ZERO, op::FCMEQ, [a, b]),
            Ogt => (op::FCMGT_ZERO, op::FCMGT, [a, b]),
            Oge => (op::FCMGE_ZERO, op::FCMGE, [a, b]),
            Olt => (op::FCMLT_ZERO, op::FCMGT, [b, a]),
            Ole => (op::FCMLE_ZERO, op::FCMGE, [b, a]),
            _ => unreachable!("{condition:?} is made of others"),
        };
        if is_against_zero {
            self.apply_to(against_zero, shape, [a])
        } else {
            self.apply_to(family, shape, operands)
        }
    }

    fn blend(&mut self, value: Value) -> VReg {
        let (ty, [condition, if_true, if_false]) =
            (self.ty(value), self.function.operand_array(value));
        let (mask, [set, clear]) = if !self.ty(condition).is_vector() {
            if ty.bits() <= 64 {
                let operands =
                    operands![self.reg(if_true), self.reg(if_false), self.test(condition)];
                return self.apply(op::FCSEL, Shape::D, operands);
            }
            let condition = self.test(condition);
            let word = self.apply(op::CSETM, Shape::W, operands![condition]);
            (
                self.apply(op::DUP, Shape::V4S, operands![word]),
                [if_true, if_false],
            )
        } else {
            self.mask_and_arms(value)
        };
        let (family, other) = match [set, clear].map(|arm| self.function.as_signed(arm)) {
            [_, Some(0)] => (op::AND, set),
            [Some(0), _] => (op::BIC, clear),
            [Some(-1), _] => (op::ORR, clear),
            [_, Some(-1)] => (op::ORN, set),
            _ => {
                let operands = operands![mask, self.reg(set), self.reg(clear)];
                return self.build_in(class_for(ty), op::BLEND, operands);
            }
        };
        let other = self.reg(other);
        self.apply(family, Shape::bytes_of(ty), operands![other, mask])
    }
}
