//! What is known about the bits above an integer in its register.

use dialects::{Op, Signedness, Type};

use crate::{
    analysis::KnownBits,
    ir::{Opcode, Value},
    mir::VReg,
    select::{Selection, Selector, by_sign},
};

const SEARCH_DEPTH: u32 = 3;

/// A promise of all a CPU's patterns: unless [`Selector::used_bits`] lists its op, an integer of
/// 32 bits or fewer comes from an instruction that clears the upper half of its register.
pub trait ClearsUpperHalf {}

impl<T: Selection> Selector<'_, T>
where
    Self: ClearsUpperHalf,
{
    /// The register of `narrow`, extended to `width` bits, if that takes no instruction.
    pub fn extended_freely(
        &mut self,
        narrow: Value,
        signedness: Signedness,
        width: u32,
    ) -> Option<VReg> {
        let (ty, wide) = (self.ty(narrow), Type::int(width));
        if ty.bits() >= width {
            return Some(self.reg(narrow));
        }
        if let Some(constant) = self.function.as_bits(narrow) {
            let number = by_sign(signedness, ty.signed(constant) as u128, constant);
            return Some(self.literal(wide, number & wide.lane_mask()));
        }
        let used = self.used_bits(narrow);
        let is_positive = || KnownBits::of(self.function, narrow).is_non_negative(ty);
        let fits = used < ty.bits()
            || used == ty.bits() && (signedness == Signedness::Unsigned || is_positive());
        fits.then(|| self.reg(narrow))
    }

    /// How many low bits of the register that holds `value` may be set.
    pub fn used_bits(&self, value: Value) -> u32 {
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
            Opcode::Phi => return self.widest_input(value, of),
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

impl<T: Selection> Selector<'_, T> {
    /// The most bits that `of` finds in a phi's operands, by their numbers, if they are few.
    pub fn widest_input(&self, phi: Value, of: impl Fn(usize) -> u32) -> u32 {
        match self.function.operands(phi).len() {
            count @ ..=3 => (0..count).map(of).max().unwrap_or(64),
            _ => 64,
        }
    }
}
