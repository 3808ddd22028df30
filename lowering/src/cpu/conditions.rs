//! Turns an `i1` into a condition on the CPU's flags.
//!
//! A comparison is repeated for each user rather than kept in a register. What reads the flags is
//! emitted together with what sets them, so they are not live from one root to the next.

use dialects::Type;

use crate::{
    ir::Value,
    mir::VReg,
    select::{Selection, Selector, both_orders},
};

/// The most `and`, `or` and `not` that are done in the flags at once.
const LONGEST_CHAIN: u32 = 6;

/// `rest && last` or `rest || last`, where `last` is a comparison.
pub struct Chain {
    pub rest: Value,
    pub last: Value,
    pub is_and: bool,
}

pub trait Conditions {
    /// Something that the flags may say.
    type Condition: Copy;

    fn opposite(condition: Self::Condition) -> Self::Condition;

    /// Sets the flags for a scalar `ICmp` or `FCmp`. Returns what they say if it is true.
    fn test_comparison(&mut self, comparison: Value) -> Self::Condition;

    /// The same for the lowest bit of a register.
    fn test_low_bit(&mut self, register: VReg) -> Self::Condition;

    /// Whether `continue_chain` can end with this comparison.
    fn can_continue_chain(&self, _comparison: Value) -> bool {
        false
    }

    /// Combines the flags, in which `so_far` stands for the chain's rest, with its last comparison.
    fn continue_chain(&mut self, _so_far: Self::Condition, _chain: &Chain) -> Self::Condition {
        unreachable!("this CPU continues no chain")
    }

    /// An `i1`, as zero or one in a register.
    fn boolean(&mut self, value: Value) -> VReg;

    /// A `Select` between scalars.
    fn choose(&mut self, value: Value) -> VReg;
}

impl<T: Selection> Selector<'_, T>
where
    Self: Conditions,
{
    /// Sets the flags, and returns the condition that holds if `value` is true.
    pub fn test(&mut self, value: Value) -> <Self as Conditions>::Condition {
        self.test_within(value, LONGEST_CHAIN)
    }

    fn test_within(&mut self, value: Value, links: u32) -> <Self as Conditions>::Condition {
        if self.is_comparison(value) {
            return self.test_comparison(value);
        }
        if links > 0 {
            if let Some(inner) = self.as_not(value) {
                return Self::opposite(self.test_within(inner, links - 1));
            }
            if let Some(chain) = self.as_chain(value) {
                let so_far = self.test_within(chain.rest, links - 1);
                return self.continue_chain(so_far, &chain);
            }
        }
        let register = self.reg(value);
        self.test_low_bit(register)
    }

    /// Whether `value` inverts or combines comparisons in a way that the flags can.
    pub(super) fn is_compound_comparison(&self, value: Value) -> bool {
        let compares = |inner| self.is_comparison(inner);
        self.ty(value) == Type::I1
            && (self.as_not(value).is_some_and(compares)
                || (self.as_chain(value)).is_some_and(|chain| compares(chain.rest)))
    }

    pub fn as_chain(&self, value: Value) -> Option<Chain> {
        let (pair, is_and) = self.function.as_junction(value)?;
        let can_end = |&[_, last]: &[Value; 2]| {
            self.is_comparison(last)
                && self.can_continue_chain(last)
                && self.function.block_of(last) == Some(self.block())
        };
        let [rest, last] = both_orders(pair).into_iter().find(can_end)?;
        (value == self.root() || self.can_absorb(value)).then_some(Chain { rest, last, is_and })
    }
}
