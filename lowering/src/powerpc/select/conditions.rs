//! Turns an `i1` into a bit of the first condition field, and selects what reads it.
//!
//! A comparison is repeated for each user rather than kept in a register.

use dialects::{Flags, FloatCondition, IntCondition, Op, Signedness, Type};

use super::{Selector, both_orders, by_sign};
use crate::{
    ir::Value,
    mir::{Operand, VReg},
    operands,
    powerpc::{
        fields::{Bit, Condition},
        registers::ZERO,
        shape::is_short,
        table::op,
    },
};

/// The most `and`, `or` and `not` that are done in the condition register at once.
const LONGEST_CHAIN: u32 = 6;

/// The number of a bit in the whole condition register.
fn position(field: usize, bit: Bit) -> i64 {
    4 * field as i64 + bit as i64
}

impl Selector<'_> {
    /// Whether `value` inverts or combines comparisons in a way that the condition register can.
    pub(super) fn is_compound_comparison(&self, value: Value) -> bool {
        self.ty(value) == Type::I1
            && (self
                .as_not(value)
                .is_some_and(|inner| self.is_comparison(inner))
                || self
                    .as_chain(value)
                    .is_some_and(|([rest, _], _)| self.is_comparison(rest)))
    }

    /// `truth` if `value` holds, and else zero.
    pub(super) fn boolean(&mut self, value: Value, truth: i64) -> VReg {
        let (condition, truth) = (self.test(value), self.number(truth));
        let [set, clear] = match condition.is_set {
            true => operands![truth, self.number(0)],
            false => operands![ZERO, truth],
        };
        self.build(op::ISEL, operands![set, clear, condition.bit as i64])
    }

    /// A `Select` between general registers.
    pub(super) fn choose(&mut self, value: Value) -> VReg {
        if self.is_compound_comparison(value) {
            return self.boolean(value, 1);
        }
        let [flag, if_true, if_false] = self.function.operand_array(value);
        let condition = self.test(flag);
        let [set, clear] = if condition.is_set {
            [if_true, if_false]
        } else {
            [if_false, if_true]
        };
        let operands = operands![self.reg_or_zero(set), self.reg(clear), condition.bit as i64];
        self.build(op::ISEL, operands)
    }

    /// Sets the first field, and returns the condition that holds if `value` is true.
    pub(super) fn test(&mut self, value: Value) -> Condition {
        self.test_within(value, LONGEST_CHAIN)
    }

    fn test_within(&mut self, value: Value, links: u32) -> Condition {
        if self.is_comparison(value) {
            return self.comparison(value, 0);
        }
        if links > 0 {
            if let Some(inner) = self.as_not(value) {
                return self.test_within(inner, links - 1).inverse();
            }
            if let Some(([rest, last], is_and)) = self.as_chain(value) {
                let (rest, last) = (self.test_within(rest, links - 1), self.comparison(last, 1));
                return match is_and {
                    true => self.both(rest, last),
                    false => self.both(rest.inverse(), last.inverse()).inverse(),
                };
            }
        }
        let register = self.reg(value);
        self.build(op::ANDI, operands![register, 1]);
        Condition::UNEQUAL
    }

    /// `value` as a junction whose last operand is a comparison.
    fn as_chain(&self, value: Value) -> Option<([Value; 2], bool)> {
        let (pair, is_and) = self.as_junction(value)?;
        let can_follow = |&[_, last]: &[Value; 2]| {
            self.is_comparison(last) && self.function.block_of(last) == Some(self.block())
        };
        let pair = both_orders(pair).into_iter().find(can_follow)?;
        (value == self.root() || self.can_absorb(value)).then_some((pair, is_and))
    }

    /// Combines a condition in the first field with one in the second.
    fn both(&mut self, first: Condition, second: Condition) -> Condition {
        let [a, b] = [position(0, first.bit), position(1, second.bit)];
        let (opcode, a, b) = match (first.is_set, second.is_set) {
            (true, true) => (op::CRAND, a, b),
            (true, false) => (op::CRANDC, a, b),
            (false, true) => (op::CRANDC, b, a),
            (false, false) => (op::CROR, a, b),
        };
        self.emit(opcode, operands![position(0, Bit::Equal), a, b]);
        Condition {
            bit: Bit::Equal,
            is_set: first.is_set || second.is_set,
        }
    }

    fn comparison(&mut self, value: Value, field: usize) -> Condition {
        match self.function.op(value) {
            Some(Op::ICmp(condition)) => {
                self.compare(condition, self.function.operand_array(value), field)
            }
            _ => self.compare_floats(value, field),
        }
    }

    pub(super) fn compare(
        &mut self,
        condition: IntCondition,
        [a, b]: [Value; 2],
        field: usize,
    ) -> Condition {
        let ty = self.ty(a);
        if condition.signedness().is_none()
            && field == 0
            && self.is_zero(b)
            && let Some([source, mask]) = self.absorb(a, Op::And)
            && self.and_immediate(source, mask).is_some()
        {
            return Condition::for_integers(condition);
        }
        let signedness = condition.signedness().unwrap_or_else(|| {
            let prefers_signed = match ty.bits() {
                32.. => self.function.as_signed(b).is_none_or(is_short),
                _ => {
                    !self.is_extended(a, Signedness::Unsigned)
                        && self.is_extended(a, Signedness::Signed)
                }
            };
            if prefers_signed {
                Signedness::Signed
            } else {
                Signedness::Unsigned
            }
        });
        let immediate = self.function.as_bits(b).and_then(|bits| match signedness {
            Signedness::Signed => i16::try_from(ty.signed(bits)).ok().map(i64::from),
            Signedness::Unsigned => u16::try_from(bits).ok().map(i64::from),
        });
        let [registers, with_immediate] = match ty.bits() {
            64 => by_sign(signedness, [op::CMPD, op::CMPDI], [op::CMPLD, op::CMPLDI]),
            _ => by_sign(signedness, [op::CMPW, op::CMPWI], [op::CMPLW, op::CMPLWI]),
        };
        let first = self.comparable(a, signedness);
        let (family, second): (_, Operand) = match immediate {
            Some(number) => (with_immediate, number.into()),
            None => (registers, self.comparable(b, signedness).into()),
        };
        self.emit(family.row(field), operands![first, second]);
        Condition::for_integers(condition)
    }

    fn compare_floats(&mut self, value: Value, field: usize) -> Condition {
        use FloatCondition::*;
        let operands = self
            .function
            .operand_array::<2>(value)
            .map(|operand| self.reg(operand).into());
        self.emit(op::FCMPU.row(field), operands);
        let condition = match self.float_condition(value) {
            Ole if self.function.flags(value).contains(Flags::NNAN) => Ule,
            Oge if self.function.flags(value).contains(Flags::NNAN) => Uge,
            condition => condition,
        };
        let is_set = matches!(condition, Oeq | Ogt | Oge | Olt | Ole | One | Unordered);
        let (bit, other) = match if is_set {
            condition
        } else {
            condition.inverse()
        } {
            Oeq => (Bit::Equal, None),
            Ogt => (Bit::Greater, None),
            Olt => (Bit::Less, None),
            Oge => (Bit::Greater, Some(Bit::Equal)),
            Ole => (Bit::Less, Some(Bit::Equal)),
            One => (Bit::Less, Some(Bit::Greater)),
            _ => (Bit::Unordered, None),
        };
        if let Some(other) = other {
            let [bit, other] = [bit, other].map(|bit| position(field, bit));
            self.emit(op::CROR, operands![bit, bit, other]);
        }
        Condition { bit, is_set }
    }
}
