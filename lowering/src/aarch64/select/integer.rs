//! Scalar integer arithmetic.

use dialects::{Op, Signedness};

use super::{Selector, both_orders};
use crate::{
    aarch64::{
        fields::{Bitfield, Condition, Direction, Extend, Shift},
        immediates,
        registers::ZERO,
        shape::Shape,
        table::op,
    },
    cpu::Integers,
    ir::Value,
    mir::{self, Family, Operand, VReg},
    operands,
};

/// The families of an addition, a subtraction or a comparison, by the form of the last source.
pub struct Additive {
    register: Family,
    shifted: Family,
    extended: Family,
    immediate: Family,
    /// The opposite operation, for a negative immediate.
    negated_immediate: Family,
}

pub const ADD: Additive = Additive::new([
    op::ADD,
    op::ADD_SHIFTED,
    op::ADD_EXTENDED,
    op::ADD_IMM,
    op::SUB_IMM,
]);
pub const SUB: Additive = Additive::new([
    op::SUB,
    op::SUB_SHIFTED,
    op::SUB_EXTENDED,
    op::SUB_IMM,
    op::ADD_IMM,
]);
pub const ADDS: Additive = Additive::new([
    op::ADDS,
    op::ADDS_SHIFTED,
    op::ADDS_EXTENDED,
    op::ADDS_IMM,
    op::SUBS_IMM,
]);
pub const SUBS: Additive = Additive::new([
    op::SUBS,
    op::SUBS_SHIFTED,
    op::SUBS_EXTENDED,
    op::SUBS_IMM,
    op::ADDS_IMM,
]);
pub const CMP: Additive = Additive::new([
    op::CMP,
    op::CMP_SHIFTED,
    op::CMP_EXTENDED,
    op::CMP_IMM,
    op::CMN_IMM,
]);
pub const CMN: Additive = Additive::new([
    op::CMN,
    op::CMN_SHIFTED,
    op::CMN_EXTENDED,
    op::CMN_IMM,
    op::CMP_IMM,
]);

impl Additive {
    const fn new([register, shifted, extended, immediate, negated_immediate]: [Family; 5]) -> Self {
        Self {
            register,
            shifted,
            extended,
            immediate,
            negated_immediate,
        }
    }

    /// The form with `number` as its immediate, if there is one.
    pub fn holding(&self, number: i64, width: Shape) -> Option<LastSource> {
        let family = if number < 0 {
            self.negated_immediate
        } else {
            self.immediate
        };
        immediates::is_arithmetic(number.wrapping_abs())
            .then(|| LastSource::new(family.row(width), number.abs(), None))
    }
}

/// An instruction's last source, with the row that takes that form.
pub struct LastSource {
    pub opcode: mir::Opcode,
    source: Operand,
    modifier: Option<Operand>,
}

impl LastSource {
    pub fn new(opcode: mir::Opcode, source: impl Into<Operand>, modifier: Option<Operand>) -> Self {
        Self {
            opcode,
            source: source.into(),
            modifier,
        }
    }

    pub fn after(&self, first: impl Into<Operand>) -> impl Iterator<Item = Operand> {
        [first.into(), self.source].into_iter().chain(self.modifier)
    }
}

impl Integers for Selector<'_> {
    fn integer(&mut self, op: Op, value: Value) -> Option<VReg> {
        let (width, first) = (self.shape(value), self.function.operand(value, 0));
        Some(match op {
            Op::Add | Op::PtrAdd => self.add(value),
            Op::Sub => self.subtract(value),
            Op::Mul | Op::MulWide(_) => self.multiply(value),
            Op::SMulHigh => self.multiply_high(value, Signedness::Signed),
            Op::UMulHigh => self.multiply_high(value, Signedness::Unsigned),
            Op::SMin => self.pick(value, Condition::Lt),
            Op::SMax => self.pick(value, Condition::Gt),
            Op::UMin => self.pick(value, Condition::Lo),
            Op::UMax => self.pick(value, Condition::Hi),
            Op::Abs => {
                let register = self.reg(first);
                self.emit(op::CMP_IMM.row(width), operands![register, 0]);
                self.apply(
                    op::CSNEG,
                    width,
                    operands![register, register, Condition::Pl],
                )
            }
            Op::UAddSat => {
                let sum = self.additive(&ADDS, self.function.operand_array(value));
                self.apply(op::CSINV, width, operands![sum, ZERO, Condition::Lo])
            }
            Op::USubSat => {
                let difference = self.additive(&SUBS, self.function.operand_array(value));
                self.apply(op::CSEL, width, operands![difference, ZERO, Condition::Hs])
            }
            Op::SExt => self.extended(first, Signedness::Signed, width),
            Op::ZExt => self.extended(first, Signedness::Unsigned, width),
            Op::Trunc => self.reg(first),
            _ => return self.bitwise(op, value),
        })
    }
}

impl Selector<'_> {
    fn add(&mut self, value: Value) -> VReg {
        let (width, operands @ [a, b]) = (self.shape(value), self.function.operand_array(value));
        if let Some(number) = self.function.as_signed(b) {
            if let Some(address) = self.fixed_address(a, number) {
                return self.build_fixed_address(address);
            }
            if immediates::is_arithmetic(number.wrapping_abs()) {
                return self.additive(&ADD, operands);
            }
        }
        for [addend, other] in both_orders(operands) {
            if let Some(product) = self.absorb_product(other) {
                return self.accumulate(product, addend, op::MADD, [op::SMADDL, op::UMADDL]);
            }
            if let Some([flag]) = self.absorb(other, Op::ZExt)
                && self.is_comparison(flag)
            {
                let (addend, condition) = (self.reg(addend), self.test(flag).inverse());
                return self.apply(op::CSINC, width, operands![addend, addend, condition]);
            }
        }
        self.additive(
            &ADD,
            if self.folds(a) && !self.folds(b) {
                [b, a]
            } else {
                operands
            },
        )
    }

    fn subtract(&mut self, value: Value) -> VReg {
        let (width, [a, b]) = (self.shape(value), self.function.operand_array(value));
        if let Some(product) = self.absorb_product(b) {
            return self.accumulate(product, a, op::MSUB, [op::SMSUBL, op::UMSUBL]);
        }
        if !self.is_zero(a) {
            return self.additive(&SUB, [a, b]);
        }
        match self.shifted_source(b, false) {
            Some((source, shift)) => {
                let source = self.reg(source);
                self.apply(op::SUB_SHIFTED, width, operands![ZERO, source, shift])
            }
            None => self.apply_to(op::NEG, width, [b]),
        }
    }

    fn additive(&mut self, forms: &Additive, [a, b]: [Value; 2]) -> VReg {
        let (first, last) = (self.reg(a), self.additive_source(forms, b));
        self.build(last.opcode, last.after(first))
    }

    /// `value` in the best form that an addition or comparison has for it.
    pub(super) fn additive_source(&mut self, forms: &Additive, value: Value) -> LastSource {
        let width = self.shape(value);
        if let Some(last) = self
            .function
            .as_signed(value)
            .and_then(|number| forms.holding(number, width))
        {
            last
        } else if let Some((source, extend)) = self.extended_source(value) {
            LastSource::new(
                forms.extended.row(width),
                self.reg(source),
                Some(extend.into()),
            )
        } else if let Some((source, shift)) = self.shifted_source(value, false) {
            LastSource::new(
                forms.shifted.row(width),
                self.reg(source),
                Some(shift.into()),
            )
        } else {
            LastSource::new(forms.register.row(width), self.reg(value), None)
        }
    }

    /// Whether `value` is better as the last source of an addition than as the first.
    pub(super) fn folds(&self, value: Value) -> bool {
        self.function.as_constant(value).is_some()
            || self.shifted_source(value, false).is_some()
            || self.extended_source(value).is_some()
    }

    /// `value` as a shifted register. A shift that costs its user nothing may be repeated.
    pub(super) fn shifted_source(&self, value: Value, is_bitwise: bool) -> Option<(Value, Shift)> {
        let op = self.function.op(value)?;
        let direction = match op {
            Op::Shl => Direction::Left,
            Op::LShr => Direction::Right,
            Op::AShr => Direction::SignedRight,
            Op::FunnelShl | Op::FunnelShr if is_bitwise && self.can_absorb(value) => {
                let [high, low, _] = self.function.operand_array(value);
                let amount = self.funnel_amount(value).filter(|_| high == low)?;
                return Some((
                    high,
                    Shift {
                        direction: Direction::RotateRight,
                        amount,
                    },
                ));
            }
            _ => return None,
        };
        let (source, amount) = self.as_shift(value, op)?;
        let is_free = is_bitwise || (direction == Direction::Left && amount <= 4);
        let is_here = self.function.block_of(value) == Some(self.block());
        (is_here && (is_free || self.can_absorb(value)))
            .then_some((source, Shift { direction, amount }))
    }

    /// `value` as an extended register, unless the extension is free anyway.
    fn extended_source(&self, value: Value) -> Option<(Value, Extend)> {
        let scaled = self
            .absorb_shift(value, Op::Shl)
            .filter(|&(_, shift)| shift <= 4);
        let (extension, shift) = scaled.unwrap_or((value, 0));
        let (source, signedness, bits) = match self.as_extension(extension) {
            Some((source, signedness)) if !self.extends_freely(source, signedness) => {
                (source, signedness, self.ty(source).bits())
            }
            Some(_) => return None,
            None => {
                let [source, mask] = self.function.matches(extension, Op::And)?;
                let field = Bitfield::of_mask(self.function.as_bits(mask)? as u64)?;
                let is_plain = field.start == 0 && self.absorb_shift(source, Op::LShr).is_none();
                is_plain.then_some((source, Signedness::Unsigned, field.width))?
            }
        };
        (matches!(bits, 8 | 16 | 32) && bits < self.ty(value).bits() && self.can_absorb(extension))
            .then_some((
                source,
                Extend {
                    signedness,
                    bits,
                    shift,
                },
            ))
    }

    /// The first operand if it compares to the second as `condition` says, and else the second.
    fn pick(&mut self, value: Value, condition: Condition) -> VReg {
        let (width, [a, b]) = (self.shape(value), self.function.operand_array(value));
        let first = self.reg(a);
        if self.is_zero(b) && matches!(condition, Condition::Lt | Condition::Gt) {
            let family = if condition == Condition::Lt {
                op::AND_SHIFTED
            } else {
                op::BIC_SHIFTED
            };
            let sign = Shift {
                direction: Direction::SignedRight,
                amount: self.ty(a).bits() - 1,
            };
            return self.apply(family, width, operands![first, first, sign]);
        }
        let second = self.reg(b);
        self.emit(op::CMP.row(width), operands![first, second]);
        self.apply(op::CSEL, width, operands![first, second, condition])
    }
}
