//! Scalar bitwise operations, shifts and bitfields.

use dialects::{Op, Signedness};

use super::{Selector, both_orders, by_sign, integer::LastSource};
use crate::{
    aarch64::{fields::Bitfield, immediates, shape::Shape, table::op},
    ir::Value,
    mir::{Family, VReg},
    operands,
};

/// The families of a bitwise operation: plain and shifted, and then with an immediate.
pub struct Bitwise {
    registers: [Family; 2],
    /// The forms that invert their last source.
    inverting: Option<[Family; 2]>,
    immediate: Family,
}

const AND: Bitwise = Bitwise {
    registers: [op::AND, op::AND_SHIFTED],
    inverting: Some([op::BIC, op::BIC_SHIFTED]),
    immediate: op::AND_IMM,
};
const OR: Bitwise = Bitwise {
    registers: [op::ORR, op::ORR_SHIFTED],
    inverting: Some([op::ORN, op::ORN_SHIFTED]),
    immediate: op::ORR_IMM,
};
const XOR: Bitwise = Bitwise {
    registers: [op::EOR, op::EOR_SHIFTED],
    inverting: Some([op::EON, op::EON_SHIFTED]),
    immediate: op::EOR_IMM,
};
pub const TEST: Bitwise = Bitwise {
    registers: [op::TST, op::TST_SHIFTED],
    inverting: None,
    immediate: op::TST_IMM,
};

impl Selector<'_> {
    pub(super) fn bitwise(&mut self, op: Op, value: Value) -> Option<VReg> {
        let (width, first) = (self.shape(value), self.function.operand(value, 0));
        Some(match op {
            Op::And => self
                .masked_shift(value)
                .unwrap_or_else(|| self.combine(&AND, value)),
            Op::Or => self
                .merged_field(value)
                .unwrap_or_else(|| self.combine(&OR, value)),
            Op::Xor if self.as_wide_not(value).is_some() => self.apply_to(op::MVN, width, [first]),
            Op::Xor => self.combine(&XOR, value),
            Op::Shl => self
                .shifted_field(value)
                .unwrap_or_else(|| self.shift(value, op::LSL, op::LSL_IMM)),
            Op::LShr => self
                .field(value, op, op::UBFX)
                .unwrap_or_else(|| self.shift(value, op::LSR, op::LSR_IMM)),
            Op::AShr => self
                .field(value, op, op::SBFX)
                .unwrap_or_else(|| self.shift(value, op::ASR, op::ASR_IMM)),
            Op::FunnelShl | Op::FunnelShr => self.funnel_shift(value, op == Op::FunnelShl),
            Op::Cttz => {
                let reversed = self.direct::<1>(op::RBIT, value);
                self.apply(op::CLZ, width, operands![reversed])
            }
            Op::Ctpop => {
                let float = Shape::float(self.ty(value).bits());
                let bytes = self.apply_to(op::FMOV_FROM_GENERAL, float, [first]);
                let counts = self.apply(op::CNT, Shape::V8B, operands![bytes]);
                let total = self.apply(op::ADDV, Shape::V8B, operands![counts]);
                self.apply(op::FMOV_TO_GENERAL, Shape::S, operands![total])
            }
            _ => return None,
        })
    }

    /// Inverting a narrower value as a word would set bits that `used_bits` counts as clear.
    pub(super) fn as_wide_not(&self, value: Value) -> Option<Value> {
        self.as_not(value).filter(|_| self.ty(value).bits() >= 32)
    }

    fn combine(&mut self, forms: &Bitwise, value: Value) -> VReg {
        let (first, last) = self.bitwise_sources(forms, self.function.operand_array(value));
        self.build(last.opcode, last.after(first))
    }

    /// Two operands, in the order and the form that suits `forms` best.
    pub(super) fn bitwise_sources(
        &mut self,
        forms: &Bitwise,
        [a, b]: [Value; 2],
    ) -> (VReg, LastSource) {
        let width = self.shape(a);
        if let Some(mask) = self.function.as_bits(b)
            && immediates::bitmask(mask as u64, width).is_some()
        {
            return (
                self.reg(a),
                LastSource::new(forms.immediate.row(width), mask as i64, None),
            );
        }
        let gain = |value| {
            (
                self.as_wide_not(value).is_some(),
                self.shifted_source(value, true).is_some(),
            )
        };
        let [first, last] = if gain(a) > gain(b) { [b, a] } else { [a, b] };
        let (last, [plain, shifted]) = self
            .as_wide_not(last)
            .zip(forms.inverting)
            .unwrap_or((last, forms.registers));
        let last = match self.shifted_source(last, true) {
            Some((source, shift)) => {
                LastSource::new(shifted.row(width), self.reg(source), Some(shift.into()))
            }
            None => LastSource::new(plain.row(width), self.reg(last), None),
        };
        (self.reg(first), last)
    }

    /// The operand of `value` and the run of bits that it keeps, if it is such an `and`.
    fn as_masked(&self, value: Value) -> Option<(Value, Bitfield)> {
        let [source, mask] = self.function.matches(value, Op::And)?;
        Some((
            source,
            Bitfield::of_mask(self.function.as_bits(mask)? as u64)?,
        ))
    }

    /// `(x >> n) & low_bits` as `x` and a field of it.
    fn as_extracted(&self, value: Value) -> Option<(Value, Bitfield)> {
        let (masked, mask) = self.as_masked(value).filter(|(_, mask)| mask.start == 0)?;
        let shifted = self
            .function
            .matches(masked, Op::Trunc)
            .map_or(masked, |[wide]| wide);
        let shift = self
            .as_shift(shifted, Op::LShr)
            .or(self.as_shift(shifted, Op::AShr));
        let (source, start) =
            shift.filter(|_| self.function.block_of(shifted) == Some(self.block()))?;
        (start + mask.width <= self.ty(source).bits())
            .then_some((source, Bitfield { start, ..mask }))
    }

    /// A value that is the low bits of `x` moved to a field, with zeros around it.
    fn as_inserted(&self, value: Value) -> Option<(Value, Bitfield)> {
        if let Some((shifted, field)) = self.as_masked(value) {
            let (source, start) = self.absorb_shift(shifted, Op::Shl)?;
            return (start == field.start).then_some((source, field));
        }
        let (narrow, start) = self.as_shift(value, Op::Shl)?;
        let (source, width) = match (self.as_masked(narrow), self.as_extension(narrow)) {
            (Some((source, Bitfield { start: 0, width })), _) => (source, width),
            (_, Some((source, Signedness::Unsigned))) => (source, self.ty(source).bits()),
            _ => return None,
        };
        let width = width.min(self.ty(value).bits() - start);
        self.can_absorb(narrow)
            .then_some((source, Bitfield { start, width }))
    }

    fn masked_shift(&mut self, value: Value) -> Option<VReg> {
        let (family, (source, field), width) = match self.as_extracted(value) {
            Some(found) => (op::UBFX, found, self.shape(found.0)),
            None => (op::UBFIZ, self.as_inserted(value)?, self.shape(value)),
        };
        let source = self.reg(source);
        Some(self.apply(family, width, operands![source, field]))
    }

    /// A left shift of a masked or extended value.
    fn shifted_field(&mut self, value: Value) -> Option<VReg> {
        let (family, source, field) = match self.as_inserted(value) {
            Some((source, field)) => (op::UBFIZ, source, field),
            None => {
                let (extension, start) = self.as_shift(value, Op::Shl)?;
                let (source, signedness) = self
                    .as_extension(extension)
                    .filter(|_| self.can_absorb(extension))?;
                let width = self.ty(source).bits().min(self.ty(value).bits() - start);
                (
                    by_sign(signedness, op::SBFIZ, op::UBFIZ),
                    source,
                    Bitfield { start, width },
                )
            }
        };
        let source = self.reg(source);
        Some(self.apply(family, self.shape(value), operands![source, field]))
    }

    /// A right shift, `op`, of a value whose high bits are cut off or extended.
    fn field(&mut self, value: Value, op: Op, family: Family) -> Option<VReg> {
        let (inner, amount) = self
            .as_shift(value, op)
            .filter(|&(inner, _)| self.can_absorb(inner))?;
        let (bits, is_signed) = (self.ty(value).bits(), op == Op::AShr);
        let (source, start, end) = if let Some((source, left)) = self.as_shift(inner, Op::Shl) {
            (source, amount.checked_sub(left)?, bits - left)
        } else if let Some((source, signedness)) = self.as_extension(inner) {
            ((signedness == Signedness::Signed) == is_signed).then_some((
                source,
                amount,
                self.ty(source).bits(),
            ))?
        } else {
            let (source, mask) = self.as_masked(inner)?;
            (!is_signed && mask.start <= amount).then_some((
                source,
                amount,
                mask.start + mask.width,
            ))?
        };
        let field = Bitfield {
            start,
            width: end.checked_sub(start).filter(|&width| width > 0)?,
        };
        let source = self.reg(source);
        Some(self.apply(family, self.shape(value), operands![source, field]))
    }

    /// `x & !field | bits within the field` as `bfi` or `bfxil`.
    fn merged_field(&mut self, value: Value) -> Option<VReg> {
        // A narrower target would keep high bits that `used_bits` counts as clear.
        let all = Some(self.ty(value))
            .filter(|ty| ty.bits() >= 32)?
            .lane_mask();
        let found = both_orders(self.function.operand_array(value))
            .into_iter()
            .find_map(|[kept, new]| {
                let [target, mask] = self
                    .absorb(kept, Op::And)
                    .filter(|_| self.can_absorb(new))?;
                let hole = Bitfield::of_mask((!self.function.as_bits(mask)? & all) as u64)?;
                if hole.start > 0 {
                    let (source, field) = self.as_inserted(new)?;
                    return (field == hole).then_some((op::BFI, target, source, field));
                }
                let extracted = self
                    .as_extracted(new)
                    .filter(|&(source, _)| self.ty(source) == self.ty(new));
                let (source, field) =
                    extracted.or(self.as_masked(new).filter(|(_, field)| field.start == 0))?;
                (field.width == hole.width).then_some((op::BFXIL, target, source, field))
            });
        let (family, target, source, field) = found?;
        let (target, source) = (self.reg(target), self.reg(source));
        Some(self.apply(family, self.shape(value), operands![target, source, field]))
    }

    fn shift(&mut self, value: Value, by_register: Family, by_immediate: Family) -> VReg {
        let (width, [source, amount]) = (self.shape(value), self.function.operand_array(value));
        let (source, bits) = (self.reg(source), self.ty(value).bits().max(32));
        match self.function.as_bits(amount) {
            Some(amount) => self.apply(
                by_immediate,
                width,
                operands![source, (amount % u128::from(bits)) as i64],
            ),
            None => {
                let amount = self.shift_amount(amount, bits);
                self.apply(by_register, width, operands![source, amount])
            }
        }
    }

    /// A register that equals `amount` modulo `bits`, which is all that a shift reads.
    fn shift_amount(&mut self, amount: Value, bits: u32) -> VReg {
        let amount = match self.as_extension(amount) {
            Some((narrow, _)) if self.ty(narrow).bits() >= 8 => narrow,
            _ => amount,
        };
        match self.as_masked(amount) {
            Some((unmasked, Bitfield { start: 0, width })) if width >= bits.ilog2() => {
                self.reg(unmasked)
            }
            _ => self.reg(amount),
        }
    }

    /// How far to the right a funnel shift goes, if that is a constant other than zero.
    pub(super) fn funnel_amount(&self, value: Value) -> Option<u32> {
        let bits = self.ty(value).bits();
        let amount =
            (self.function.as_bits(self.function.operand(value, 2))? % u128::from(bits)) as u32;
        let is_left = self.function.op(value) == Some(Op::FunnelShl);
        (amount != 0).then_some(if is_left { bits - amount } else { amount })
    }

    fn funnel_shift(&mut self, value: Value, is_left: bool) -> VReg {
        let (width, [a, b, amount]) = (self.shape(value), self.function.operand_array(value));
        let (high, low) = (self.reg(a), self.reg(b));
        if let Some(amount) = self.funnel_amount(value) {
            return self.apply(op::EXTR, width, operands![high, low, i64::from(amount)]);
        }
        let mut amount = self.shift_amount(amount, self.ty(value).bits());
        if a == b {
            if is_left {
                amount = self.apply(op::NEG, width, operands![amount]);
            }
            return self.apply(op::ROR, width, operands![high, amount]);
        }
        // The far half moves by one and then by `!amount`, so that zero moves it out entirely.
        let (near, far, [toward, away, away_by]) = if is_left {
            (high, low, [op::LSL, op::LSR, op::LSR_IMM])
        } else {
            (low, high, [op::LSR, op::LSL, op::LSL_IMM])
        };
        let rest = self.apply(op::MVN, width, operands![amount]);
        let far = self.apply(away_by, width, operands![far, 1]);
        let far = self.apply(away, width, operands![far, rest]);
        let near = self.apply(toward, width, operands![near, amount]);
        self.apply(op::ORR, width, operands![near, far])
    }
}
