//! What one integer comparison says about another.

use dialects::{Flags, IntCondition, Op, Signedness, Type};

use super::sign_bit;
use crate::{
    cfg::Block,
    ir::{Function, Opcode, Value},
};

#[derive(Clone, Copy)]
pub struct Comparison {
    pub condition: IntCondition,
    pub left: Value,
    pub right: Value,
}

impl Comparison {
    /// What holds when `value` is `truth`, if it is a comparison.
    pub fn of(function: &Function, value: Value, truth: bool) -> Option<Self> {
        let Op::ICmp(condition) = function.op(value)? else {
            return None;
        };
        let [left, right] = function.operand_array(value);
        Some(Self {
            condition: if truth {
                condition
            } else {
                condition.inverse()
            },
            left,
            right,
        })
    }

    pub fn swapped(self) -> Self {
        Self {
            condition: self.condition.swapped(),
            left: self.right,
            right: self.left,
        }
    }

    /// The outcome, if one side is the other plus a constant, and the sum does not wrap.
    pub fn by_offset(self, function: &Function) -> Option<bool> {
        [self, self.swapped()].into_iter().find_map(|test| {
            let (sum, flags) = (test.right, function.flags(test.right));
            let wraps_as = match function.op(sum)? {
                Op::Add if flags.contains(Flags::NSW) => Signedness::Unsigned,
                // An address is unsigned, and its offset signed.
                Op::PtrAdd if flags.contains(Flags::NSW) => Signedness::Signed,
                _ => return None,
            };
            let [base, offset] = function.operand_array(sum);
            let offset = function.as_bits(offset).filter(|&bits| bits != 0)?;
            let is_negative = offset & sign_bit(function.ty(sum)) != 0;
            let order = if is_negative { GREATER } else { LESS };
            (base == test.left && test.condition.signedness() != Some(wraps_as))
                .then_some(orders(test.condition) & order != 0)
        })
    }

    /// The outcome of `query` wherever this one holds, if that follows.
    pub fn decides(self, function: &Function, query: Self) -> Option<bool> {
        let is_shared =
            |value| function.as_bits(value).is_none() && [self.left, self.right].contains(&value);
        let query = [query, query.swapped()]
            .into_iter()
            .find(|q| is_shared(q.left))?;
        let fact = if self.left == query.left {
            self
        } else {
            self.swapped()
        };
        if fact.right == query.right {
            return same_operands(fact.condition, query.condition);
        }
        let ty = function.ty(fact.left);
        let known = WrappingRange::satisfying(fact.condition, function.as_bits(fact.right)?, ty)?;
        known.decides(query.condition, function.as_bits(query.right)?, ty)
    }
}

/// The condition of the only branch into `block`, and its value there.
pub fn condition_on_entry(function: &Function, block: Block) -> Option<(Value, bool)> {
    let &[from] = function.cfg().predecessors(block) else {
        return None;
    };
    let branch = function.terminator(from);
    (function.opcode(branch) == Opcode::Branch).then(|| {
        let is_taken = function.cfg().successors(from)[0] == block;
        (function.operand(branch, 0), is_taken)
    })
}

fn same_operands(fact: IntCondition, query: IntCondition) -> Option<bool> {
    if let (Some(a), Some(b)) = (fact.signedness(), query.signedness())
        && a != b
    {
        return None;
    }
    let (possible, wanted) = (orders(fact), orders(query));
    if possible & !wanted == 0 {
        Some(true)
    } else {
        (possible & wanted == 0).then_some(false)
    }
}

pub const LESS: u8 = 1;
pub const EQUAL: u8 = 2;
pub const GREATER: u8 = 4;

/// The orders of the operands for which `condition` holds.
pub fn orders(condition: IntCondition) -> u8 {
    use IntCondition::*;
    match condition {
        Eq => EQUAL,
        Ne => LESS | GREATER,
        Slt | Ult => LESS,
        Sle | Ule => LESS | EQUAL,
        Sgt | Ugt => GREATER,
        Sge | Uge => GREATER | EQUAL,
    }
}

/// The numbers from `first` to `first + span`, wrapping around.
#[derive(Clone, Copy)]
pub struct WrappingRange {
    pub first: u128,
    pub span: u128,
}

impl WrappingRange {
    /// The values of `x` for which `x condition bound` holds; `None` if there is none.
    pub fn satisfying(condition: IntCondition, bound: u128, ty: Type) -> Option<Self> {
        let mask = ty.lane_mask();
        let lowest = match condition.signedness() {
            Some(Signedness::Signed) => sign_bit(ty),
            _ => 0,
        };
        let below = bound.wrapping_sub(lowest) & mask;
        let after = bound.wrapping_add(1) & mask;
        let (first, span) = match orders(condition) {
            EQUAL => (bound, 0),
            LESS => (lowest, below.checked_sub(1)?),
            GREATER => (after, (mask - below).checked_sub(1)?),
            orders if orders == LESS | EQUAL => (lowest, below),
            orders if orders == GREATER | EQUAL => (bound, mask - below),
            _ => (after, mask - 1),
        };
        Some(Self { first, span })
    }

    /// The outcome of `x condition bound`, if it is the same for every `x` in the range.
    pub fn decides(self, condition: IntCondition, bound: u128, ty: Type) -> Option<bool> {
        let always = |condition| {
            Self::satisfying(condition, bound, ty).is_some_and(|all| {
                let start = self.first.wrapping_sub(all.first) & ty.lane_mask();
                all.span == ty.lane_mask() || start <= all.span && self.span <= all.span - start
            })
        };
        if always(condition) {
            Some(true)
        } else {
            always(condition.inverse()).then_some(false)
        }
    }
}
