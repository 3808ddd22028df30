//! Extensions of scalars, and what is known about the bits above a value in its register.
//!
//! Each claim here is a promise that the operation's patterns keep. One that leaves exactly the
//! value, extended with zeros, keeps any claim of [`Selector::used_bits`].

use dialects::{Op, Signedness};

use super::{Selector, by_sign, constants::in_register};
use crate::{
    ir::{Opcode, Value},
    mir::VReg,
    operands,
    powerpc::{
        shape::{Transfer, Width},
        table::op,
    },
};

const SEARCH_DEPTH: u32 = 3;

impl Selector<'_> {
    /// The register of `narrow`, with its bits extended to fill it.
    pub(super) fn extended(&mut self, narrow: Value, signedness: Signedness) -> VReg {
        let ty = self.ty(narrow);
        if let Some(bits) = self.function.as_bits(narrow) {
            return self.number(by_sign(signedness, ty.signed(bits) as i64, bits as i64));
        }
        if self.is_extended(narrow, signedness) {
            return self.reg(narrow);
        }
        if signedness == Signedness::Unsigned {
            return self.rotated(narrow, 0).expect("the low bits are a field");
        }
        if ty.bits() >= 16
            && let Some(address) = self.absorb_load(narrow)
        {
            let transfer = if ty.bits() == 16 {
                Transfer::S16
            } else {
                Transfer::S32
            };
            return self.load_from(address, transfer);
        }
        if ty.bits() == 1 {
            let bit = self.extended(narrow, Signedness::Unsigned);
            return self.build(op::NEG, operands![bit]);
        }
        self.apply(op::EXTS.row(Width::of_lane(ty)), [narrow])
    }

    /// The same as far as an instruction on words or doublewords reads it.
    pub(super) fn comparable(&mut self, value: Value, signedness: Signedness) -> VReg {
        if self.ty(value).bits() >= 32 {
            self.reg(value)
        } else {
            self.extended(value, signedness)
        }
    }

    pub(super) fn is_extended(&self, value: Value, signedness: Signedness) -> bool {
        let bits = self.ty(value).bits();
        match signedness {
            _ if bits == 64 => true,
            Signedness::Unsigned => self.used_bits(value) <= bits,
            Signedness::Signed => {
                self.signed_bits(value, SEARCH_DEPTH) <= bits || self.used_bits(value) < bits
            }
        }
    }

    /// How many low bits of the register that holds `value` may be set.
    pub(super) fn used_bits(&self, value: Value) -> u32 {
        self.used_bits_within(value, SEARCH_DEPTH)
    }

    fn used_bits_within(&self, value: Value, depth: u32) -> u32 {
        let (function, bits) = (self.function, self.ty(value).bits());
        let of = |index| match depth {
            0 => 64,
            _ => self.used_bits_within(function.operand(value, index), depth - 1),
        };
        let op = match function.opcode(value) {
            Opcode::Pure(op) => op,
            Opcode::Constant(_) => return 64 - self.held(value).leading_zeros(),
            Opcode::Load(_) | Opcode::Atomic(..) | Opcode::CompareExchange(_) => return bits,
            Opcode::Phi => return self.widest_input(value, of),
            _ if self.arrives_extended(value) == Some(Signedness::Unsigned) => return bits,
            _ => return 64,
        };
        let amount = || self.as_shift(value, op).map(|(_, amount)| amount);
        match op {
            Op::Trunc | Op::Freeze | Op::IntToPtr => of(0),
            Op::ICmp(_) | Op::FCmp(_) => 1,
            Op::Ctlz | Op::Cttz => 7,
            Op::ExtractLane if self.as_lane(value).is_some_and(|(_, lane)| lane > 0) => bits,
            Op::ZExt => of(0).min(self.ty(function.operand(value, 0)).bits()),
            Op::And => of(0).min(of(1)),
            Op::Or | Op::Xor | Op::SMin | Op::SMax | Op::UMin | Op::UMax => of(0).max(of(1)),
            Op::Select => of(1).max(of(2)),
            Op::Shl => amount().map_or(bits.max(32), |amount| bits.min(of(0) + amount)),
            Op::LShr => of(0).min(bits).saturating_sub(amount().unwrap_or(0)),
            Op::FunnelShl | Op::FunnelShr => bits,
            _ => 64,
        }
    }

    /// How many low bits the register that holds `value` is the sign extension of.
    fn signed_bits(&self, value: Value, depth: u32) -> u32 {
        let (function, bits) = (self.function, self.ty(value).bits());
        let of = |index| match depth {
            0 => 64,
            _ => self.signed_bits(function.operand(value, index), depth - 1),
        };
        match function.opcode(value) {
            Opcode::Constant(_) => 65 - (self.held(value) ^ self.held(value) >> 63).leading_zeros(),
            Opcode::Phi => self.widest_input(value, of),
            Opcode::Pure(Op::Trunc | Op::Freeze) => of(0),
            Opcode::Pure(Op::SExt) => self.ty(function.operand(value, 0)).bits(),
            Opcode::Pure(Op::AShr) => {
                bits - self
                    .as_shift(value, Op::AShr)
                    .map_or(0, |(_, amount)| amount)
            }
            Opcode::Pure(Op::SMin | Op::SMax) => of(0).max(of(1)),
            Opcode::Pure(Op::Select) if bits > 1 => of(1).max(of(2)),
            _ if self.arrives_extended(value) == Some(Signedness::Signed) => bits,
            _ => 64,
        }
    }

    /// What the register of a scalar constant holds.
    fn held(&self, constant: Value) -> i64 {
        let bits = self.function.as_bits(constant).expect("it is a scalar");
        in_register(self.ty(constant), bits)
    }

    /// How the sender extended `value`, if it is a parameter or the result of a call.
    fn arrives_extended(&self, value: Value) -> Option<Signedness> {
        let function = self.function;
        match function.opcode(value) {
            Opcode::Parameter(index) => function.signature.parameters[index as usize].extension,
            Opcode::CallResult(index) => match function.opcode(function.operand(value, 0)) {
                Opcode::Call(site) => {
                    function.calls[site].signature.results[index as usize].extension
                }
                _ => None,
            },
            _ => None,
        }
    }
}
