//! Comparisons that give masks, and selects between floats or vectors.

use dialects::{FloatCondition, IntCondition, Op};

use super::{Selector, State, by_sign};
use crate::{
    ir::Value,
    mir::VReg,
    operands,
    powerpc::{
        registers::class_for,
        shape::{Shape, Width},
        table::op,
    },
    select::Masks,
};

impl Masks for State {
    fn lacks(_: &Selector, condition: IntCondition, _: Value) -> bool {
        use IntCondition::{Ne, Sge, Sle, Uge, Ule};
        matches!(condition, Ne | Sle | Sge | Ule | Uge)
    }

    fn positive_mask(s: &mut Selector, comparison: Value) -> VReg {
        s.positive_mask(comparison)
    }
}

impl Selector<'_> {
    pub(super) fn mask(&mut self, comparison: Value) -> VReg {
        let mask = self.positive_mask(comparison);
        if self.needs_inversion(comparison) {
            self.build(op::XXLNOR, operands![mask, mask])
        } else {
            mask
        }
    }

    fn positive_mask(&mut self, comparison: Value) -> VReg {
        let (operands @ [a, b], is_inverted) = (
            self.function.operand_array(comparison),
            self.needs_inversion(comparison),
        );
        let Some(Op::ICmp(condition)) = self.function.op(comparison) else {
            let condition = self.float_condition(comparison);
            return self.float_mask(
                if is_inverted {
                    condition.inverse()
                } else {
                    condition
                },
                operands,
            );
        };
        let condition = if is_inverted {
            condition.inverse()
        } else {
            condition
        };
        let family = condition.signedness().map_or(op::VCMPEQ, |signedness| {
            by_sign(signedness, op::VCMPGTS, op::VCMPGTU)
        });
        let is_less = matches!(condition, IntCondition::Slt | IntCondition::Ult);
        self.apply(
            family.row(Width::of_lane(self.ty(a))),
            if is_less { [b, a] } else { operands },
        )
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
            Ordered if a == b || self.is_zero(b) => (op::FCMPEQ, [a, a]),
            _ => {
                let less = self.float_mask(Olt, [a, b]);
                let more = self.float_mask(if condition == One { Ogt } else { Oge }, [a, b]);
                return self.build_in(class_for(ty), op::XXLOR, operands![less, more]);
            }
        };
        self.apply(family.row(Shape::of(ty)), operands)
    }

    /// A `Select` between VSX registers.
    pub(super) fn blend(&mut self, value: Value) -> VReg {
        let (ty, [condition, if_true, if_false]) =
            (self.ty(value), self.function.operand_array(value));
        if let Some(extreme) = self.scalar_extreme(condition, [if_true, if_false]) {
            return extreme;
        }
        let (mask, is_inverted) = match self.function.op(condition) {
            _ if ty.is_vector() && self.is_inverted_mask(condition) => {
                (self.inverse_mask(condition), true)
            }
            _ if ty.is_vector() => (self.reg(condition), false),
            Some(Op::FCmp(_)) => (
                self.positive_mask(condition),
                self.needs_inversion(condition),
            ),
            _ => {
                let ones = self.boolean(condition, -1);
                (self.build(op::MTVSRD, operands![ones]), false)
            }
        };
        let [set, clear] = if is_inverted {
            [if_false, if_true]
        } else {
            [if_true, if_false]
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

    /// `a > b ? a : b` and `a < b ? a : b`, on scalars.
    fn scalar_extreme(&mut self, condition: Value, arms @ [a, b]: [Value; 2]) -> Option<VReg> {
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
        Some(self.apply(opcode, operands))
    }
}
