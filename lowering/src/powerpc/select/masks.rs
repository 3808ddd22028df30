//! Comparisons that give masks, and selects between floats or vectors.

use dialects::{Flags, FloatCondition, IntCondition, Op, Type};

use super::{Selector, by_sign};
use crate::{
    cpu::Masks,
    ir::Value,
    mir::VReg,
    operands,
    powerpc::{
        registers::class_for,
        shape::{Shape, Width},
        table::op,
    },
};

impl Masks for Selector<'_> {
    fn lacks(&self, condition: IntCondition, _: Value) -> bool {
        use IntCondition::{Ne, Sge, Sle, Uge, Ule};
        matches!(condition, Ne | Sle | Sge | Ule | Uge)
    }

    fn invert_mask(&mut self, _: Type, mask: VReg) -> VReg {
        self.build(op::XXLNOR, operands![mask, mask])
    }

    fn unite_masks(&mut self, ty: Type, [a, b]: [VReg; 2]) -> VReg {
        self.build_in(class_for(ty), op::XXLOR, operands![a, b])
    }

    fn integer_mask(&mut self, condition: IntCondition, [a, b]: [Value; 2]) -> VReg {
        let family = condition.signedness().map_or(op::VCMPEQ, |signedness| {
            by_sign(signedness, op::VCMPGTS, op::VCMPGTU)
        });
        let is_less = matches!(condition, IntCondition::Slt | IntCondition::Ult);
        let row = family.row(Width::of_lane(self.ty(a)));
        self.apply(row, if is_less { [b, a] } else { [a, b] })
    }

    fn float_mask(&mut self, condition: FloatCondition, [a, b]: [Value; 2]) -> VReg {
        use FloatCondition::*;
        let ty = self.ty(a);
        let (family, operands) = match condition {
            Oeq => (op::FCMPEQ, [a, b]),
            Ogt => (op::FCMPGT, [a, b]),
            Oge => (op::FCMPGE, [a, b]),
            Olt => (op::FCMPGT, [b, a]),
            Ole => (op::FCMPGE, [b, a]),
            _ => unreachable!("{condition:?} is made of others"),
        };
        self.apply(family.row(Shape::of(ty)), operands)
    }

    /// It serves scalar floats too.
    fn blend(&mut self, value: Value) -> VReg {
        let (ty, [condition, if_true, if_false]) =
            (self.ty(value), self.function.operand_array(value));
        if let Some(extreme) = self.scalar_extreme(value) {
            return extreme;
        }
        let (mask, [set, clear]) = match self.function.op(condition) {
            _ if ty.is_vector() => self.mask_and_arms(value),
            Some(Op::FCmp(_)) if self.needs_inversion(condition) => {
                (self.positive_mask(condition), [if_false, if_true])
            }
            Some(Op::FCmp(_)) => (self.positive_mask(condition), [if_true, if_false]),
            _ => {
                let ones = self.truth_or_zero(condition, -1);
                (self.build(op::MTVSRD, operands![ones]), [if_true, if_false])
            }
        };
        let (opcode, other) = match [set, clear].map(|arm| self.is_zero(arm)) {
            [_, true] => (op::XXLAND, set),
            [true, _] => (op::XXLANDC, clear),
            _ => {
                let operands = operands![self.reg(clear), self.reg(set), mask];
                return self.build_in(class_for(ty), op::XXSEL, operands);
            }
        };
        let other = self.reg(other);
        self.build_in(class_for(ty), opcode, operands![other, mask])
    }
}

impl Selector<'_> {
    /// `vbpermq` picks bits by their distance from the top, and a zero for any that is too far.
    pub(super) fn sign_bits(&mut self, vector: Value) -> VReg {
        let ty = self.ty(vector);
        let pick = |lane: usize| match lane as u32 {
            lane if lane < ty.lanes() => (128 - (lane + 1) * ty.lane_bits()) as u8,
            _ => 128,
        };
        let picks = self.table(u128::from_le_bytes(std::array::from_fn(pick)));
        let vector = self.reg(vector);
        let bits = self.build(op::VBPERMQ, operands![vector, picks]);
        self.build(op::MFVSRD, operands![bits])
    }

    /// `a > b ? a : b` and `a < b ? a : b`, on scalars.
    fn scalar_extreme(&mut self, select: Value) -> Option<VReg> {
        let [condition, a, b] = self.function.operand_array(select);
        let arms = [a, b];
        let Op::FCmp(_) = self
            .function
            .op(condition)
            .filter(|_| !self.ty(a).is_vector())?
        else {
            return None;
        };
        let test = match self.function.operand_array(condition) {
            compared if compared == arms => self.float_condition(condition),
            compared if compared == [b, a] => self.float_condition(condition).swapped(),
            _ => return None,
        };
        let (opcode, operands) = match test {
            FloatCondition::Ogt => (op::XSMAXCDP, arms),
            FloatCondition::Olt => (op::XSMINCDP, arms),
            FloatCondition::Ule => (op::XSMINCDP, [b, a]),
            FloatCondition::Uge => (op::XSMAXCDP, [b, a]),
            _ => return None,
        };
        // Of two zeros, qemu 7.2's `xsmaxcdp` takes the wrong one.
        let is_nonzero = |arm| {
            let bits = self.function.as_bits(arm);
            bits.is_some_and(|bits| self.ty(arm).format().magnitude(bits) != 0)
        };
        let is_safe = opcode == op::XSMINCDP
            || self.function.flags(select).contains(Flags::NSZ)
            || arms.into_iter().any(is_nonzero);
        is_safe.then(|| self.apply(opcode, operands))
    }
}
