//! Scalar integer arithmetic.

use dialects::{IntCondition, Op, Signedness, Type};

use super::{Selector, both_orders};
use crate::{
    cpu::Integers,
    ir::Value,
    mir::VReg,
    operands,
    powerpc::{
        fields::{Bit, Condition, halves},
        shape::{Width, is_short},
        table::op,
    },
};

impl Integers for Selector<'_> {
    fn integer(&mut self, op: Op, value: Value) -> Option<VReg> {
        let (width, first) = (
            Width::of_register(self.ty(value)),
            self.function.operand(value, 0),
        );
        Some(match op {
            Op::Add | Op::PtrAdd => self.add(value),
            Op::Sub => self.subtract(value),
            Op::Mul => self.multiply(value),
            Op::MulWide(Signedness::Signed) => self.direct::<2>(op::MUL_W, value),
            Op::MulWide(unsigned) => {
                let factors = self
                    .function
                    .operand_array::<2>(value)
                    .map(|factor| self.extended(factor, unsigned).into());
                self.build(op::MUL_D, factors)
            }
            Op::SMin => self.pick(value, IntCondition::Sgt),
            Op::SMax => self.pick(value, IntCondition::Slt),
            Op::UMin => self.pick(value, IntCondition::Ugt),
            Op::UMax => self.pick(value, IntCondition::Ult),
            Op::Abs => {
                let (register, negated) = (self.reg(first), self.apply(op::NEG, [first]));
                let compare = if width == Width::D {
                    op::CMPDI_0
                } else {
                    op::CMPWI_0
                };
                self.emit(compare, operands![register, 0]);
                self.build(op::ISEL, operands![negated, register, Bit::Less as i64])
            }
            Op::SExt if self.is_comparison(first) && self.can_absorb(first) => {
                self.truth_or_zero(first, -1)
            }
            Op::SExt => self.extended(first, Signedness::Signed),
            Op::ZExt => self.extended(first, Signedness::Unsigned),
            Op::Trunc => self.reg(first),
            _ => return self.bitwise(op, value),
        })
    }
}

impl Selector<'_> {
    fn add(&mut self, value: Value) -> VReg {
        let operands @ [a, b] = self.function.operand_array(value);
        if let Some(number) = self.function.as_signed(b) {
            if let Some(address) = self.fixed_address(a, number) {
                return self.build_fixed_address(address);
            }
            let a = self.reg(a);
            return self.add_number(a, number);
        }
        for [addend, other] in both_orders(operands) {
            // A running sum would wait for the multiplier on every turn.
            if let Some([x, y]) = self.absorb(other, Op::Mul)
                && !self.function.is_phi(addend)
                && (self.is_in_loop() || self.function.as_constant(y).is_none())
            {
                return self.apply(op::MADDLD, [x, y, addend]);
            }
        }
        self.apply(op::ADD, operands)
    }

    pub(super) fn add_number(&mut self, register: VReg, number: i64) -> VReg {
        match halves(number) {
            Some([0, low]) => self.build(op::ADDI, operands![register, low]),
            Some([high, 0]) => self.build(op::ADDIS, operands![register, high]),
            Some([high, low]) if !self.is_in_loop() => {
                let partial = self.build(op::ADDIS, operands![register, high]);
                self.build(op::ADDI, operands![partial, low])
            }
            _ => {
                let number = self.number(number);
                self.build(op::ADD, operands![register, number])
            }
        }
    }

    fn subtract(&mut self, value: Value) -> VReg {
        let [a, b] = self.function.operand_array(value);
        match [a, b].map(|operand| self.function.as_signed(operand)) {
            [Some(0), _] => self.apply(op::NEG, [b]),
            [Some(number), _] if is_short(number) => {
                let b = self.reg(b);
                self.build(op::SUBFIC, operands![b, number])
            }
            [_, Some(number)] => {
                let a = self.reg(a);
                self.add_number(a, number.wrapping_neg())
            }
            _ => self.apply(op::SUBF, [b, a]),
        }
    }

    fn multiply(&mut self, value: Value) -> VReg {
        let (ty, factors @ [a, b]) = (self.ty(value), self.function.operand_array(value));
        if let Some(number) = self
            .function
            .as_signed(b)
            .filter(|&number| is_short(number))
        {
            let a = self.reg(a);
            return self.build(op::MULLI, operands![a, number]);
        }
        let words = factors.map(|factor| {
            let [word] = self.function.matches(factor, Op::SExt)?;
            (self.ty(word) == Type::I32).then_some(word)
        });
        match words {
            [Some(a), Some(b)] => self.apply(op::MUL_W, [a, b]),
            _ => self.apply(op::MUL.row(Width::of_register(ty)), factors),
        }
    }

    /// The second operand if the first compares to it as `condition` says, and else the first.
    fn pick(&mut self, value: Value, condition: IntCondition) -> VReg {
        let operands @ [a, b] = self.function.operand_array(value);
        let Condition { bit, .. } = self.compare(condition, operands, 0);
        let operands = operands![self.reg_or_zero(b), self.reg(a), bit as i64];
        self.build(op::ISEL, operands)
    }
}
