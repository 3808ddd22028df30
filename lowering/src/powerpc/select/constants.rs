//! Constants. Each is one instruction or pseudo, so that it can be built again instead of spilled.

use dialects::Type;

use super::Selector;
use crate::{
    cpu::Constants,
    mir::VReg,
    operands,
    powerpc::{
        fields,
        registers::{class_for, is_vsx},
        table::op,
    },
};

/// What a general register holds for a constant: its sign is extended, unless it is an `i1`.
#[inline]
pub fn in_register(ty: Type, bits: u128) -> i64 {
    if ty == Type::I1 {
        bits as i64
    } else {
        ty.signed(bits) as i64
    }
}

impl Constants for Selector<'_> {
    fn build_literal(&mut self, ty: Type, bits: u128) -> VReg {
        if !is_vsx(ty) {
            return self.build(op::INTEGER, operands![in_register(ty, bits)]);
        }
        if ty.is_vector() {
            // What lies beyond a short vector is free, so it repeats.
            let starts = (0..128).step_by(ty.bits() as usize);
            return self.build_vector(starts.fold(0, |filled, start| filled | bits << start));
        }
        if bits == 0 {
            return self.build_in(class_for(ty), op::XXSPLTIB, operands![0]);
        }
        let constant = self
            .machine
            .data
            .constant(&bits.to_le_bytes()[..ty.bytes() as usize]);
        self.build_in(class_for(ty), op::LITERAL, operands![constant])
    }
}

impl Selector<'_> {
    fn build_vector(&mut self, bits: u128) -> VReg {
        let period = [8, 16, 32, 64]
            .into_iter()
            .find(|&period| bits.rotate_right(period) == bits);
        let lane = period.map_or(0, |period| Type::int(period).signed(bits) as i64);
        match period {
            Some(8) => self.build(op::XXSPLTIB, operands![lane & 0xff]),
            Some(16) if (-16..16).contains(&lane) => self.build(op::VSPLTIS_H, operands![lane]),
            Some(32) if (-16..16).contains(&lane) => self.build(op::VSPLTIS_W, operands![lane]),
            Some(16 | 32) => self.build(op::VIA_GENERAL, operands![i64::from(bits as i32), 4]),
            Some(64) if fields::integer(lane).len() <= 2 => {
                self.build(op::VIA_GENERAL, operands![lane, 8])
            }
            _ => {
                let constant = self.machine.data.constant(&bits.to_le_bytes());
                self.build(op::LITERAL, operands![constant])
            }
        }
    }

    /// A vector with `byte` in every byte.
    pub(super) fn bytes(&mut self, byte: u8) -> VReg {
        self.table(u128::from_le_bytes([byte; 16]))
    }

    pub(super) fn table(&mut self, bits: u128) -> VReg {
        self.literal(Type::I8.vector(16), bits)
    }
}
