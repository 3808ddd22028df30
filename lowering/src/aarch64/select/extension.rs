//! Extensions of scalars, and what is known about the bits above a value in its register.
//!
//! That knowledge rests on one rule for all patterns: unless listed in [`Selector::used_bits`],
//! an integer of 32 bits or fewer comes from an instruction that writes a `W` register.

use dialects::{Op, Signedness, Type};

use super::{Selector, by_sign};
use crate::{
    aarch64::{
        fields::Bitfield,
        shape::{Shape, Transfer},
        table::op,
    },
    ir::{Opcode, Value},
    mir::VReg,
    operands,
};

const SEARCH_DEPTH: u32 = 3;

impl Selector<'_> {
    /// The register of `narrow`, with its bits extended to fill `width`.
    pub(super) fn extended(&mut self, narrow: Value, signedness: Signedness, width: Shape) -> VReg {
        let ty = self.ty(narrow);
        let (bits, is_signed) = (ty.bits(), signedness == Signedness::Signed);
        let wide = if width == Shape::X {
            Type::I64
        } else {
            Type::I32
        };
        if bits >= wide.bits() {
            return self.reg(narrow);
        }
        if let Some(constant) = self.function.as_bits(narrow) {
            let number = by_sign(signedness, ty.signed(constant) as u128, constant);
            return self.literal(wide, number & wide.lane_mask());
        }
        if self.used_bits(narrow) + u32::from(is_signed) <= bits {
            return self.reg(narrow);
        }
        if !is_signed {
            let register = self.reg(narrow);
            return match bits {
                32 => self.apply(op::MOV, Shape::W, operands![register]),
                _ => self.apply(
                    op::AND_IMM,
                    Shape::W,
                    operands![register, (1_i64 << bits) - 1],
                ),
            };
        }
        if let Some(address) = self.absorb_load(narrow) {
            return self.load_from(address, Transfer::signed(ty.bytes(), width));
        }
        if self.can_absorb(narrow) {
            if self.is_comparison(narrow) {
                let condition = self.test(narrow);
                return self.apply(op::CSETM, width, operands![condition]);
            }
            if let Some((vector, lane)) = self.as_lane(narrow) {
                let family = if width == Shape::X {
                    op::SMOV_TO_X
                } else {
                    op::SMOV_TO_W
                };
                let vector = self.reg(vector);
                return self.apply(family, Shape::lane_of(ty), operands![vector, lane]);
            }
            if let Some(field) = self.sign_extended_field(narrow, width) {
                return field;
            }
        }
        let register = self.reg(narrow);
        match bits {
            8 => self.apply(op::SXTB, width, operands![register]),
            16 => self.apply(op::SXTH, width, operands![register]),
            32 => self.build(op::SXTW, operands![register]),
            _ => self.apply(
                op::SBFX,
                width,
                operands![
                    register,
                    Bitfield {
                        start: 0,
                        width: bits
                    }
                ],
            ),
        }
    }

    /// `sext(trunc(x >> n))` and `sext(x >> n)` are signed fields of `x`.
    fn sign_extended_field(&mut self, narrow: Value, width: Shape) -> Option<VReg> {
        let bits = self.ty(narrow).bits();
        let (source, field) = match self.function.matches(narrow, Op::Trunc) {
            Some([wide]) => {
                let shift = self
                    .absorb_shift(wide, Op::LShr)
                    .or(self.absorb_shift(wide, Op::AShr));
                let (source, start) = shift?;
                let room = self
                    .ty(wide)
                    .bits()
                    .min(if width == Shape::X { 64 } else { 32 });
                (start + bits <= room).then_some((source, Bitfield { start, width: bits }))?
            }
            None => {
                let (source, start) = self.as_shift(narrow, Op::AShr)?;
                (
                    source,
                    Bitfield {
                        start,
                        width: bits - start,
                    },
                )
            }
        };
        let source = self.reg(source);
        Some(self.apply(op::SBFX, width, operands![source, field]))
    }

    /// Whether `extended` would emit nothing beyond the code for `narrow` itself.
    pub(super) fn extends_freely(&self, narrow: Value, signedness: Signedness) -> bool {
        let sign_bits = by_sign(signedness, 1, 0);
        self.can_absorb_load(narrow) || self.used_bits(narrow) + sign_bits <= self.ty(narrow).bits()
    }

    /// How many low bits of the register that holds `value` may be set.
    pub(super) fn used_bits(&self, value: Value) -> u32 {
        self.used_bits_within(value, SEARCH_DEPTH)
    }

    fn used_bits_within(&self, value: Value, depth: u32) -> u32 {
        let function = self.function;
        let bits = self.ty(value).bits();
        let written = bits.max(32);
        let of = |index| match depth {
            0 => 64,
            _ => self.used_bits_within(function.operand(value, index), depth - 1),
        };
        let op = match function.opcode(value) {
            Opcode::Pure(op) => op,
            Opcode::Constant(_) => {
                return 128 - function.as_bits(value).map_or(0, u128::leading_zeros);
            }
            Opcode::Load(_) | Opcode::Atomic(..) | Opcode::CompareExchange(_) => return bits,
            Opcode::Phi if function.operands(value).len() <= 3 => {
                return (0..function.operands(value).len())
                    .map(of)
                    .max()
                    .unwrap_or(64);
            }
            _ => return 64,
        };
        let operand_bits = self.ty(function.operand(value, 0)).bits();
        match op {
            Op::Trunc | Op::Freeze | Op::IntToPtr => of(0),
            Op::Bitcast => 64,
            Op::ICmp(_) | Op::FCmp(_) => 1,
            Op::ExtractLane => bits,
            Op::ZExt => of(0).min(operand_bits),
            Op::And => of(0).min(of(1)).min(written),
            Op::Or | Op::Xor => of(0).max(of(1)).min(written),
            Op::Select => of(1).max(of(2)).min(written),
            Op::LShr => {
                let amount = self.as_shift(value, op).map_or(0, |(_, amount)| amount);
                of(0).min(written).saturating_sub(amount)
            }
            _ => written,
        }
    }
}
