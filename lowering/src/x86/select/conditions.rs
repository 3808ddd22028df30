//! Comparisons of scalars, and what reads their flags.

use dialects::{FloatCondition, IntCondition, Op, Signedness, Type};

use super::{Selector, sources::Source};
use crate::{
    cpu::{Conditions, Masks},
    ir::Value,
    mir::{Opcode, VReg},
    operands,
    select::{both_orders, by_sign},
    x86::{fields::Condition, shape::Size, table::op},
};

impl Conditions for Selector<'_> {
    type Condition = Condition;

    fn opposite(condition: Condition) -> Condition {
        condition.inverse()
    }

    fn test_comparison(&mut self, comparison: Value) -> Condition {
        let operands = self.function.operand_array(comparison);
        if let Some(Op::ICmp(condition)) = self.function.op(comparison) {
            return self.compare(comparison, condition, operands);
        }
        let condition = self.float_condition(comparison);
        self.compare_floats(comparison, condition)
            .unwrap_or_else(|| {
                let mask = self.float_mask(condition, operands);
                let bits = self.build(op::TO_GENERAL_D, operands![mask]);
                self.test_low_bit(bits)
            })
    }

    fn test_low_bit(&mut self, register: VReg) -> Condition {
        self.emit(op::TEST_IMM_B, operands![1, register]);
        Condition::Ne
    }

    /// Setting a byte of a cleared register waits for nothing, and needs no extension.
    fn boolean(&mut self, value: Value) -> VReg {
        let cleared = self.build(op::INTEGER, operands![0]);
        let condition = self.test(value);
        self.build(op::SETCC, operands![cleared, condition])
    }

    fn choose(&mut self, value: Value) -> VReg {
        let (ty, [flag, if_true, if_false]) = (self.ty(value), self.function.operand_array(value));
        if ty.is_float() {
            return self.choose_float(value);
        }
        if let Some(([_, other], is_and)) =
            self.function.as_junction(value).filter(|_| ty == Type::I1)
        {
            let flag = self.extended(flag, Signedness::Unsigned, Size::D);
            return self.apply_to(
                if is_and { op::AND_D } else { op::OR_D },
                operands![flag],
                other,
            );
        }
        let is_constant = |arm| self.function.as_constant(arm).is_some();
        let is_free = |arm| self.is_last_use(arm) || is_constant(arm);
        let keeps_true = is_free(if_true) && !self.is_last_use(if_false);
        let [kept, taken] = if keeps_true {
            [if_true, if_false]
        } else {
            [if_false, if_true]
        };
        let (kept, taken, condition) = (self.reg(kept), self.reg(taken), self.test(flag));
        let condition = if keeps_true {
            condition.inverse()
        } else {
            condition
        };
        self.build(
            op::CMOV.row(self.word(value)),
            operands![kept, condition, taken],
        )
    }
}

impl Selector<'_> {
    /// The last operand of a comparison. One that is repeated does not repeat its load.
    fn compared(&mut self, comparison: Value, row: Opcode, value: Value) -> Source {
        match self.function.use_count(comparison) {
            1 => self.source(row, value),
            _ => self.reg(value).into(),
        }
    }

    fn compare(&mut self, root: Value, condition: IntCondition, [a, b]: [Value; 2]) -> Condition {
        use IntCondition::*;
        if let Some(condition) = self.compare_narrow(root, condition, [a, b]) {
            return condition;
        }
        let size = Size::of_lane(self.ty(a));
        let (with_register, with_number) = (op::CMP.row(size), op::CMP_IMM.row(size));
        let number = self.as_immediate(b);
        if matches!((condition, number), (Eq | Ne, Some(0)))
            && let Some(is_zero) = self.test_bits(a)
        {
            return if condition == Eq {
                is_zero
            } else {
                is_zero.inverse()
            };
        }
        let sign_test = match (condition, number) {
            _ if self.folds(with_number, a) => None,
            (Eq, Some(0)) => Some(Condition::E),
            (Ne, Some(0)) => Some(Condition::Ne),
            (Slt, Some(0)) | (Sle, Some(-1)) => Some(Condition::S),
            (Sge, Some(0)) | (Sgt, Some(-1)) => Some(Condition::Ns),
            _ => None,
        };
        if let Some(condition) = sign_test {
            let register = self.reg(a);
            self.emit(op::TEST_SIGN.row(size), operands![register, register]);
            return condition;
        }
        match number {
            Some(0) if !self.folds(with_number, a) => {
                let register = self.reg(a);
                self.emit(op::TEST.row(size), operands![register, register]);
            }
            // An immediate of 16 bits stalls Intel's decoders.
            Some(number) if size != Size::W || i8::try_from(number).is_ok() => {
                let last = self.compared(root, with_number, a);
                self.emit_with(with_number, operands![number], last);
            }
            _ if self.folds(with_register, a) && !self.folds(with_register, b) => {
                let (first, last) = (self.reg(b), self.compared(root, with_register, a));
                self.emit_with(with_register, operands![first], last);
                return Condition::for_integers(condition.swapped());
            }
            _ => {
                let (first, last) = (self.reg(a), self.compared(root, with_register, b));
                self.emit_with(with_register, operands![first], last);
            }
        }
        Condition::for_integers(condition)
    }

    /// Compares two extended values, or a loaded one and a number, without extending them.
    fn compare_narrow(
        &mut self,
        root: Value,
        condition: IntCondition,
        [a, b]: [Value; 2],
    ) -> Option<Condition> {
        let (x, signedness) = self.as_extension(a).filter(|_| self.can_absorb(a))?;
        let ty = Some(self.ty(x)).filter(|ty| matches!(ty.bits(), 8 | 16))?;
        let condition = match signedness {
            Signedness::Signed => condition,
            Signedness::Unsigned => condition.unsigned(),
        };
        if let Some(number) = self.function.as_signed(b) {
            let low = number as u128 & ty.lane_mask();
            let (row, short) = (op::CMP_IMM.row(Size::of_lane(ty)), ty.signed(low) as i64);
            let fits = number == by_sign(signedness, short, low as i64)
                && i8::try_from(short).is_ok()
                && self.folds(row, x);
            fits.then_some(())?;
            let last = self.compared(root, row, x);
            self.emit_with(row, operands![short], last);
            return Some(Condition::for_integers(condition));
        }
        let (y, other) = self.as_extension(b)?;
        (other == signedness && self.ty(y) == ty && self.can_absorb(b))
            .then(|| self.compare(root, condition, [x, y]))
    }

    /// Tests a conjunction without computing it, and returns what says that it is zero.
    fn test_bits(&mut self, value: Value) -> Option<Condition> {
        let (size, [a, b]) = (Size::of_lane(self.ty(value)), self.absorb(value, Op::And)?);
        let is_one = |value| self.function.as_bits(value) == Some(1);
        let single_bit = both_orders([a, b]).into_iter().find_map(|[x, y]| {
            let shifted_one = self.absorb(y, Op::Shl).filter(|&[one, _]| is_one(one));
            let shifted_down = self.absorb(x, Op::LShr).filter(|_| is_one(y));
            shifted_one.map(|[_, bit]| [x, bit]).or(shifted_down)
        });
        if let Some([bits, bit]) = single_bit
            && self.function.as_constant(bit).is_none()
        {
            let operands = operands![self.reg(bits), self.amount(bit, self.word(value))];
            self.emit(op::BT.row(self.word(value)), operands);
            return Some(Condition::Ae);
        }
        let (row, first) = match self.function.as_bits(b) {
            Some(mask @ ..=0xff) => (op::TEST_IMM_B, i64::from(mask as i8).into()),
            Some(mask @ ..=0xffff_ffff) => (op::TEST_IMM_D, i64::from(mask as i32).into()),
            _ => (op::TEST.row(size), self.reg(b).into()),
        };
        let tested = match self.as_extension(a) {
            Some((narrow, _))
                if row == op::TEST_IMM_B && self.can_absorb(a) && self.ty(narrow).bits() >= 8 =>
            {
                narrow
            }
            _ => a,
        };
        let last = self.source(row, tested);
        self.emit_with(row, [first], last);
        Some(Condition::E)
    }

    /// Emits `ucomiss` if one condition then says whether `condition` holds, and returns that.
    pub(super) fn compare_floats(
        &mut self,
        comparison: Value,
        condition: FloatCondition,
    ) -> Option<Condition> {
        let [a, b] = self.function.operand_array(comparison);
        let is_number = self
            .function
            .flags(comparison)
            .contains(dialects::Flags::NNAN);
        let condition = match condition {
            FloatCondition::Oeq if is_number => FloatCondition::Ueq,
            FloatCondition::Une if is_number => FloatCondition::One,
            _ => condition,
        };
        let (flags, [a, b]) = match Condition::for_floats(condition) {
            Some(flags) => (flags, [a, b]),
            None => (Condition::for_floats(condition.swapped())?, [b, a]),
        };
        let row = op::UCOMI.row(Size::of_lane(self.ty(a)));
        let (first, last) = (self.reg(a), self.compared(comparison, row, b));
        self.emit_with(row, operands![first], last);
        Some(flags)
    }
}
