//! Extensions of scalars.

use dialects::Signedness;

use super::Selector;
use crate::{
    cpu::ClearsUpperHalf,
    ir::Value,
    mir::VReg,
    operands,
    select::by_sign,
    x86::{shape::Size, table::op},
};

impl ClearsUpperHalf for Selector<'_> {}

impl Selector<'_> {
    /// The register of `narrow`, with its bits extended to fill `size`.
    pub(super) fn extended(&mut self, narrow: Value, signedness: Signedness, size: Size) -> VReg {
        if let Some(register) = self.extended_freely(narrow, signedness, size.bits()) {
            return register;
        }
        let ty = self.ty(narrow);
        if ty.bits() == 1 {
            let clean = self.extended_freely(narrow, Signedness::Unsigned, size.bits());
            let bit = clean.unwrap_or_else(|| {
                let register = self.reg(narrow);
                self.build(op::AND_IMM_D, operands![register, 1])
            });
            return match signedness {
                Signedness::Signed => self.build(op::NEG.row(size), operands![bit]),
                Signedness::Unsigned => bit,
            };
        }
        let from = Size::of_lane(ty);
        let signed = if size == Size::Q {
            op::MOVSX_64
        } else {
            op::MOVSX
        };
        let unsigned = if from == Size::D { op::MOV } else { op::MOVZX };
        self.apply_to(by_sign(signedness, signed, unsigned).row(from), [], narrow)
    }

    /// Clears the bits above the low `size` of a register.
    pub(super) fn cleared_above(&mut self, register: VReg, size: Size) -> VReg {
        match size {
            Size::Q => register,
            Size::D => self.apply(op::MOV_D, [], register),
            _ => self.apply(op::MOVZX.row(size), [], register),
        }
    }
}
