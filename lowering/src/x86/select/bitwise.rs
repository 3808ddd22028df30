//! Logic, shifts and rotations of scalar integers.

use dialects::Op;

use super::Selector;
use crate::{
    analysis::KnownBits,
    ir::Value,
    mir::{Family, Operand, VReg},
    operands,
    select::both_orders,
    x86::{registers::RCX, shape::Size, table::op},
};

impl Selector<'_> {
    pub(super) fn bitwise(&mut self, op: Op, value: Value) -> Option<VReg> {
        let (size, first) = (self.word(value), self.function.operand(value, 0));
        Some(match op {
            Op::And => self.and(value),
            Op::Or => (self.pack_by_address(value))
                .unwrap_or_else(|| self.logic([op::OR, op::OR_IMM], value)),
            Op::Xor if self.as_not(value).is_some() && self.ty(value).bits() >= 32 => {
                let source = self.reg(first);
                self.build(op::NOT.row(size), operands![source])
            }
            Op::Xor => self.logic([op::XOR, op::XOR_IMM], value),
            Op::Shl => self.shift([op::SHLX, op::SHL_IMM], value),
            Op::LShr => self.shift([op::SHRX, op::SHR_IMM], value),
            Op::AShr => self.shift([op::SARX, op::SAR_IMM], value),
            Op::FunnelShl | Op::FunnelShr => self.funnel(value, op == Op::FunnelShl),
            Op::ByteSwap => return None,
            _ => return self.direct(op, value),
        })
    }

    /// `lea` for `x << n | y`, where `y` fits in the bits that the shift leaves.
    fn pack_by_address(&mut self, value: Value) -> Option<VReg> {
        let ty = Some(self.ty(value)).filter(|ty| ty.bits() >= 32)?;
        let packs = |[high, low]: [Value; 2]| {
            let (index, scale) = self.as_scaled(high).filter(|_| self.can_absorb(high))?;
            let fits = self.function.as_constant(low).is_none()
                && KnownBits::of(self.function, low).maximum(ty) >> scale == 0;
            fits.then_some((low, index, scale))
        };
        let (low, index, scale) = both_orders(self.function.operand_array(value))
            .into_iter()
            .find_map(packs)?;
        let address = operands![self.reg(low), self.reg(index), i64::from(scale), 0];
        Some(self.build(op::LEA.row(self.word(value)), address))
    }

    /// A constant as an immediate that sets no bit above its type, if it fits in one.
    fn as_mask(&self, value: Value) -> Option<i64> {
        match self.ty(value).bits() {
            32.. => self.as_immediate(value),
            _ => self.function.as_bits(value).map(|bits| bits as i64),
        }
    }

    fn logic(&mut self, [plain, immediate]: [Family; 2], value: Value) -> VReg {
        let (size, [a, b]) = (self.word(value), self.function.operand_array(value));
        match self.as_mask(b) {
            Some(mask) => {
                let first = self.reg(a);
                self.build(immediate.row(size), operands![first, mask])
            }
            None => self.binary(plain.row(size), [a, b]),
        }
    }

    fn and(&mut self, value: Value) -> VReg {
        let (size, [a, b]) = (self.word(value), self.function.operand_array(value));
        match self.function.as_bits(b) {
            Some(0xff) => return self.apply_to(op::MOVZX_B, [], a),
            Some(0xffff) => return self.apply_to(op::MOVZX_W, [], a),
            Some(0xffff_ffff) => return self.apply_to(op::MOV_D, [], a),
            Some(mask @ ..0xffff_ffff) => {
                let first = self.reg(a);
                return self.build(op::AND_IMM_D, operands![first, i64::from(mask as i32)]);
            }
            _ => {}
        }
        for [kept, other] in both_orders([a, b]) {
            // An `i1` is inverted in its lowest bit alone, and says so in `used_bits`.
            let is_whole = self.can_absorb(other) && self.ty(value).bits() >= 32;
            if let Some(inverted) = self.as_not(other).filter(|_| is_whole) {
                let inverted = self.reg(inverted);
                return self.apply_to(op::ANDN.row(size), operands![inverted], kept);
            }
            if let Some([source, step]) = self.absorb(other, Op::Add)
                && (source, self.function.as_signed(step)) == (kept, Some(-1))
            {
                return self.apply_to(op::BLSR.row(size), [], kept);
            }
        }
        self.logic([op::AND, op::AND_IMM], value)
    }

    fn shift(&mut self, [variable, constant]: [Family; 2], value: Value) -> VReg {
        let (size, [source, amount]) = (self.word(value), self.function.operand_array(value));
        match self.function.as_bits(amount) {
            Some(amount) => {
                let operands = operands![self.reg(source), amount as i64 % i64::from(size.bits())];
                self.build(constant.row(size), operands)
            }
            None => {
                let amount = self.amount(amount, size);
                self.apply_to(variable.row(size), operands![amount], source)
            }
        }
    }

    /// A register with a shift's amount in the low bits, which are all that count.
    pub(super) fn amount(&mut self, mut amount: Value, size: Size) -> VReg {
        let counted = u128::from(size.bits() - 1);
        if let Some((narrow, _)) = self.as_extension(amount)
            && self.ty(narrow).bits() >= 8
        {
            amount = narrow;
        }
        if let Some([whole, mask]) = self.function.matches(amount, Op::And)
            && (self.function.as_bits(mask)).is_some_and(|mask| mask & counted == counted)
        {
            amount = whole;
        }
        self.reg(amount)
    }

    fn funnel(&mut self, value: Value, goes_left: bool) -> VReg {
        let (size, [high, low, amount]) = (self.word(value), self.function.operand_array(value));
        let width = i64::from(size.bits());
        if let Some(amount) = self.function.as_bits(amount) {
            let amount = (amount % size.bits() as u128) as i64;
            let left = if goes_left { amount } else { width - amount };
            if high == low || amount == 0 {
                let kept = if goes_left { high } else { low };
                return self.apply_to(op::RORX.row(size), operands![(width - left) % width], kept);
            }
            let operands = operands![self.reg(high), self.reg(low), left];
            return self.build(op::SHLD_IMM.row(size), operands);
        }
        let amount = Operand::fixed(self.amount(amount, size), RCX);
        let [high_bits, low_bits] = [high, low].map(|half| Operand::from(self.reg(half)));
        match (high == low, goes_left) {
            (true, true) => self.build(op::ROL.row(size), [high_bits, amount]),
            (true, false) => self.build(op::ROR.row(size), [low_bits, amount]),
            (false, true) => self.build(op::SHLD.row(size), [high_bits, low_bits, amount]),
            (false, false) => self.build(op::SHRD.row(size), [low_bits, high_bits, amount]),
        }
    }
}
