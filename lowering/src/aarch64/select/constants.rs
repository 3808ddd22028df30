//! Constants and addresses. Each is one instruction or pseudo, so that it can be built again
//! instead of spilled.

use dialects::Type;

use super::Selector;
use crate::{
    aarch64::{
        immediates,
        registers::{class, class_for, is_simd, x},
        shape::Shape,
        table::op,
    },
    ir::{Opcode, SymbolKind, Value},
    mir::{Operand, Reference, VReg},
    operands,
};

impl Selector<'_> {
    pub(super) fn build_literal(&mut self, ty: Type, bits: u128) -> VReg {
        if !is_simd(ty) {
            return self.build(op::INTEGER, operands![bits as i64]);
        }
        let class = class_for(ty);
        if !ty.is_vector()
            && let Some(byte) = immediates::float(bits as u64, ty.bits())
        {
            return self.apply(op::FMOV_IMM, Shape::of(ty), operands![byte]);
        }
        // What lies beyond a short value is free, so it may as well repeat.
        let starts = (0..128).step_by(ty.bits() as usize);
        let filled = starts.fold(0, |filled, start| filled | bits << start);
        let pattern = filled as u64;
        if filled >> 64 == pattern.into() {
            if let Some((opcode, operands)) = immediates::vector(pattern, ty.bits() > 64) {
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

    pub(super) fn build_address(&mut self, value: Value) -> VReg {
        if let Some(address) = self.fixed_address(value, 0) {
            return self.build_fixed_address(address);
        }
        match self.function.opcode(value) {
            Opcode::Slot(slot) => self.build(op::SLOT_ADDRESS, [Operand::Slot(slot, 0)]),
            Opcode::Symbol(symbol) if self.symbols[symbol].kind == SymbolKind::ThreadLocal => {
                let address = self.machine.new_vreg(class::GENERAL);
                self.emit(
                    op::THREAD_ADDRESS,
                    [
                        Operand::fixed(address, x(0)),
                        Reference::Symbol(symbol).into(),
                    ],
                );
                address
            }
            Opcode::Symbol(symbol) => {
                self.build(op::FAR_ADDRESS, operands![Reference::Symbol(symbol)])
            }
            _ => unreachable!("only symbols and slots have addresses"),
        }
    }

    pub(super) fn build_fixed_address(&mut self, address: Operand) -> VReg {
        let is_slot = matches!(address, Operand::Slot(..));
        self.build(
            if is_slot {
                op::SLOT_ADDRESS
            } else {
                op::NEAR_ADDRESS
            },
            [address],
        )
    }
}
