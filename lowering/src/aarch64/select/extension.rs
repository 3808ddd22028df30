//! Extensions of scalars.

use dialects::{Op, Signedness};

use super::{Selector, by_sign};
use crate::{
    aarch64::{
        fields::Bitfield,
        shape::{Shape, Transfer},
        table::op,
    },
    cpu::ClearsUpperHalf,
    ir::Value,
    mir::VReg,
    operands,
};

impl ClearsUpperHalf for Selector<'_> {}

impl Selector<'_> {
    /// The register of `narrow`, with its bits extended to fill `width`.
    pub(super) fn extended(&mut self, narrow: Value, signedness: Signedness, width: Shape) -> VReg {
        let ty = self.ty(narrow);
        let (bits, is_signed) = (ty.bits(), signedness == Signedness::Signed);
        let wide = if width == Shape::X { 64 } else { 32 };
        if let Some(register) = self.extended_freely(narrow, signedness, wide) {
            return register;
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
}
