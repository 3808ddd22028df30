//! Constants. Each is one instruction or pseudo, so that it can be built again instead of spilled.

use dialects::Type;

use super::Selector;
use crate::{
    aarch64::{
        feature, immediates,
        registers::{class_for, is_simd},
        shape::Shape,
        table::{INSTRUCTIONS, op},
    },
    cpu::Constants,
    mir::VReg,
    operands,
};

impl Constants for Selector<'_> {
    fn build_literal(&mut self, ty: Type, bits: u128) -> VReg {
        if !is_simd(ty) {
            return self.build(op::INTEGER, operands![bits as i64]);
        }
        let class = class_for(ty);
        if !ty.is_vector()
            && (ty != Type::F16 || self.has(feature::FP16))
            && let Some(byte) = immediates::float(bits as u64, ty.bits())
        {
            return self.apply(op::FMOV_IMM, Shape::of(ty), operands![byte]);
        }
        // What lies beyond a short value is free, so it may as well repeat.
        let starts = (0..128).step_by(ty.bits() as usize);
        let filled = starts.fold(0, |filled, start| filled | bits << start);
        let pattern = filled as u64;
        if filled >> 64 == pattern.into() {
            if let Some((opcode, operands)) = immediates::vector(pattern, ty.bits() > 64)
                && self.has(INSTRUCTIONS[usize::from(opcode.0)].requires)
            {
                return self.build_in(class, opcode, operands);
            }
            let lane_bits = if ty.is_vector() {
                immediates::period(pattern)
            } else {
                ty.bits()
            };
            let lane = pattern & u64::MAX >> (64 - lane_bits);
            if immediates::integer(lane).len() == 1 {
                return self.build_in(
                    class,
                    op::VIA_GENERAL,
                    operands![lane as i64, i64::from(lane_bits)],
                );
            }
        }
        let constant = self
            .machine
            .data
            .constant(&bits.to_le_bytes()[..ty.bytes() as usize]);
        self.build_in(class, op::LITERAL, operands![constant])
    }
}
