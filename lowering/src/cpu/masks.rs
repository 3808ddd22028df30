//! Comparisons that give masks, of which a CPU has only some and gets the rest by inversion.

use dialects::{FloatCondition, IntCondition, Op, Type};

use crate::{
    ir::Value,
    mir::VReg,
    select::{Selection, Selector},
};

pub trait Masks {
    /// Whether `float_mask` takes every condition, and not only `Oeq`, `Ogt`, `Oge`, `Olt` and `Ole`.
    const HAS_EVERY_FLOAT_CONDITION: bool = false;

    /// Whether this comparison of integers has an instruction only for its inverse.
    fn lacks(&self, condition: IntCondition, comparison: Value) -> bool;

    /// For a condition that it does not lack.
    fn integer_mask(&mut self, condition: IntCondition, operands: [Value; 2]) -> VReg;

    fn float_mask(&mut self, condition: FloatCondition, operands: [Value; 2]) -> VReg;

    /// `!mask`, in a register that holds a `ty`.
    fn invert_mask(&mut self, ty: Type, mask: VReg) -> VReg;

    /// `a | b`, likewise.
    fn unite_masks(&mut self, ty: Type, masks: [VReg; 2]) -> VReg;

    /// A `Select` between vectors.
    fn blend(&mut self, value: Value) -> VReg;
}

impl<T: Selection> Selector<'_, T>
where
    Self: Masks,
{
    pub(super) fn mask(&mut self, comparison: Value) -> VReg {
        let mask = self.positive_mask(comparison);
        if self.needs_inversion(comparison) {
            self.invert_mask(self.ty(comparison), mask)
        } else {
            mask
        }
    }

    /// The mask of a comparison, or its inverse if it `needs_inversion`.
    pub fn positive_mask(&mut self, comparison: Value) -> VReg {
        let operands = self.function.operand_array(comparison);
        match (
            self.function.op(comparison),
            self.needs_inversion(comparison),
        ) {
            (Some(Op::ICmp(condition)), true) => self.integer_mask(condition.inverse(), operands),
            (Some(Op::ICmp(condition)), false) => self.integer_mask(condition, operands),
            (_, true) => self.ordered_mask(self.float_condition(comparison).inverse(), operands),
            (_, false) => self.ordered_mask(self.float_condition(comparison), operands),
        }
    }

    fn ordered_mask(&mut self, condition: FloatCondition, [a, b]: [Value; 2]) -> VReg {
        use FloatCondition::*;
        match condition {
            Ordered if a == b || self.is_float_zero(b) => self.float_mask(Oeq, [a, a]),
            Ordered | One if !Self::HAS_EVERY_FLOAT_CONDITION => {
                let less = self.float_mask(Olt, [a, b]);
                let more = self.float_mask(if condition == One { Ogt } else { Oge }, [a, b]);
                self.unite_masks(self.ty(a), [less, more])
            }
            _ => self.float_mask(condition, [a, b]),
        }
    }

    /// For a `Select` on a mask: that or its inverse, whichever is cheaper, and the values to take
    /// where it is set and where it is clear.
    pub fn mask_and_arms(&mut self, select: Value) -> (VReg, [Value; 2]) {
        let [condition, if_true, if_false] = self.function.operand_array(select);
        if self.is_inverted_mask(condition) {
            (self.inverse_mask(condition), [if_false, if_true])
        } else {
            (self.reg(condition), [if_true, if_false])
        }
    }

    /// Whether the inverse of `value` is cheaper than `value` itself.
    pub fn is_inverted_mask(&self, value: Value) -> bool {
        self.as_not(value).is_some() || (self.can_absorb(value) && self.needs_inversion(value))
    }

    /// The inverse of such a value.
    pub fn inverse_mask(&mut self, value: Value) -> VReg {
        match self.as_not(value) {
            Some(inner) => self.reg(inner),
            None => self.positive_mask(value),
        }
    }

    /// Whether `value` is a comparison that has an instruction only for its inverse.
    pub fn needs_inversion(&self, value: Value) -> bool {
        use FloatCondition::*;
        match self.function.op(value) {
            Some(Op::ICmp(condition)) => self.lacks(condition, value),
            Some(Op::FCmp(_)) if !Self::HAS_EVERY_FLOAT_CONDITION => matches!(
                self.float_condition(value),
                Ueq | Ugt | Uge | Ult | Ule | Une | Unordered
            ),
            _ => false,
        }
    }
}
