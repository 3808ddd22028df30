//! Comparisons that give masks, of which a CPU has only some and gets the rest by inversion.

use dialects::{FloatCondition, IntCondition, Op};

use super::{Selection, Selector};
use crate::{ir::Value, mir::VReg};

/// What differs between the CPUs' masks.
pub trait Masks: Selection {
    /// Whether this comparison of integers has an instruction only for its inverse.
    fn lacks(s: &Selector<Self>, condition: IntCondition, comparison: Value) -> bool;

    /// The mask of a comparison, or its inverse if it `needs_inversion`.
    fn positive_mask(s: &mut Selector<Self>, comparison: Value) -> VReg;
}

impl<T: Masks> Selector<'_, T> {
    /// Whether the inverse of `value` is cheaper than `value` itself.
    pub fn is_inverted_mask(&self, value: Value) -> bool {
        self.as_not(value).is_some() || (self.can_absorb(value) && self.needs_inversion(value))
    }

    /// The inverse of such a value.
    pub fn inverse_mask(&mut self, value: Value) -> VReg {
        match self.as_not(value) {
            Some(inner) => self.reg(inner),
            None => T::positive_mask(self, value),
        }
    }

    /// Whether `value` is a comparison that has an instruction only for its inverse.
    pub fn needs_inversion(&self, value: Value) -> bool {
        use FloatCondition::*;
        match self.function.op(value) {
            Some(Op::ICmp(condition)) => T::lacks(self, condition, value),
            Some(Op::FCmp(_)) => matches!(
                self.float_condition(value),
                Ueq | Ugt | Uge | Ult | Ule | Une | Unordered
            ),
            _ => false,
        }
    }
}
