//! Turns an `i1` into a bit of the first condition field, and selects what reads it.

use dialects::{Flags, FloatCondition, IntCondition, Op, Signedness};

use super::{Selector, by_sign};
use crate::{
    cpu::{Chain, Conditions, Masks},
    ir::Value,
    mir::{Operand, VReg},
    operands,
    powerpc::{
        fields::{Bit, Condition},
        registers::{ZERO, is_vsx},
        shape::is_short,
        table::op,
    },
};

/// The number of a bit in the whole condition register.
fn position(field: usize, bit: Bit) -> i64 {
    4 * field as i64 + bit as i64
}

impl Conditions for Selector<'_> {
    type Condition = Condition;

    fn opposite(condition: Condition) -> Condition {
        condition.inverse()
    }

    fn test_comparison(&mut self, comparison: Value) -> Condition {
        self.comparison(comparison, 0)
    }

    fn test_low_bit(&mut self, register: VReg) -> Condition {
        self.build(op::ANDI, operands![register, 1]);
        Condition::UNEQUAL
    }

    fn can_continue_chain(&self, _: Value) -> bool {
        true
    }

    fn continue_chain(&mut self, so_far: Condition, chain: &Chain) -> Condition {
        let last = self.comparison(chain.last, 1);
        match chain.is_and {
            true => self.both(so_far, last),
            false => self.both(so_far.inverse(), last.inverse()).inverse(),
        }
    }

    fn boolean(&mut self, value: Value) -> VReg {
        self.truth_or_zero(value, 1)
    }

    fn choose(&mut self, value: Value) -> VReg {
        if is_vsx(self.ty(value)) {
            return self.blend(value);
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
}

impl Selector<'_> {
    /// `truth` if `value` holds, and else zero.
    pub(super) fn truth_or_zero(&mut self, value: Value, truth: i64) -> VReg {
        let (condition, truth) = (self.test(value), self.number(truth));
        let [set, clear] = match condition.is_set {
            true => operands![truth, self.number(0)],
            false => operands![ZERO, truth],
        };
        self.build(op::ISEL, operands![set, clear, condition.bit as i64])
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
