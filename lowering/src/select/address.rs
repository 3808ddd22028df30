//! Takes addresses apart, for the targets' addressing modes.

use dialects::Op;

use super::{Selection, Selector};
use crate::ir::{Opcode, Value};

/// How many additions, or users of one, to look at. It keeps each query constant in time.
const SEARCH_LIMIT: usize = 6;

impl<T: Selection> Selector<'_, T> {
    /// `address` as a base and as many constant bytes as `fits` accepts.
    #[inline]
    pub fn split_offset(&self, address: Value, fits: impl Fn(Value, i64) -> bool) -> (Value, i64) {
        let (mut base, mut offset) = (address, 0_i64);
        for _ in 0..SEARCH_LIMIT {
            let Some([inner, step]) = self.as_sum(base) else {
                break;
            };
            match self
                .function
                .as_signed(step)
                .map(|step| offset.wrapping_add(step))
            {
                Some(total) if fits(inner, total) && !self.steps_phi(base, inner) => {
                    (base, offset) = (inner, total);
                }
                _ => break,
            }
        }
        (base, offset)
    }

    /// `address` as a base and an index, if that saves computing their sum, or waiting for it.
    pub fn split_index(&self, address: Value) -> Option<[Value; 2]> {
        let function = self.function;
        let sum = self.as_sum(address)?;
        // A sum that was hoisted from a loop holds one register there, and its parts two.
        let is_close = self.is_in_this_loop(address);
        let accesses = |(user, index)| {
            index == 0 && matches!(function.opcode(user), Opcode::Load(_) | Opcode::Store(_))
        };
        let is_only_accessed = function.use_count(address) as usize <= SEARCH_LIMIT
            && function.uses(address).all(accesses);
        // The parts are live there anyway, and the load need not wait for their sum.
        let is_loaded_at_once = function.next(address) == Some(self.root())
            && matches!(function.opcode(self.root()), Opcode::Load(_));
        (is_close && (is_only_accessed || is_loaded_at_once)).then_some(sum)
    }

    /// `value` as another one that is shifted left, and the amount.
    pub fn split_scale(&self, value: Value) -> Option<(Value, u32)> {
        let [unscaled, amount] = self.function.matches(value, Op::Shl)?;
        Some((unscaled, self.function.as_bits(amount)?.try_into().ok()?))
    }

    #[inline]
    fn as_sum(&self, value: Value) -> Option<[Value; 2]> {
        let is_sum = matches!(self.function.op(value), Some(Op::PtrAdd | Op::Add));
        is_sum.then(|| self.function.operand_array(value))
    }

    /// Whether `sum` is the next value of the phi `base`. Going back to the phi would keep both
    /// alive at once, and so cost a move.
    pub fn steps_phi(&self, sum: Value, base: Value) -> bool {
        self.function.is_phi(base)
            && self
                .function
                .operands(base)
                .iter()
                .take(SEARCH_LIMIT)
                .any(|&input| input == sum)
    }
}
