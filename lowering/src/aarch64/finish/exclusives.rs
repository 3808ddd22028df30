//! Atomic updates for processors without LSE.
//!
//! The loops are written after allocation, since a spill inside one could make it fail for ever.

use strum::VariantArray;

use super::Writer;
use crate::{
    aarch64::{fields::Condition, registers::SCRATCH, shape::Transfer, table::op},
    mir::{Opcode, Operand},
    operands,
};

/// The exclusive load and store for a pseudo-instruction's last two operands.
fn rows(transfer: Operand, order: Operand) -> [Opcode; 2] {
    let (transfer, order) = (Transfer::VARIANTS[transfer.imm() as usize], order.imm());
    let load = if order & 2 != 0 { op::LDAXR } else { op::LDXR };
    let store = if order & 1 != 0 { op::STLXR } else { op::STXR };
    [load.row(transfer), store.row(transfer)]
}

impl Writer<'_> {
    pub(super) fn update_exclusively(&mut self, operands: [Operand; 8]) {
        let [old, new, address, operand, combiner, transfer, order, _] = operands;
        let [load, store] = rows(transfer, order);
        self.put(load, [old, address]);
        let (new, back) = match combiner.imm() {
            0 => (operand, -8),
            row => {
                self.put(Opcode(row as u16), [new, old, operand]);
                (new, -12)
            }
        };
        self.put(store, [new, address]);
        self.put(op::CBNZ_W, operands![SCRATCH, back]);
    }

    pub(super) fn exchange_exclusively(&mut self, operands: [Operand; 8]) {
        let [old, address, expected, new, transfer, order, ..] = operands;
        let [load, store] = rows(transfer, order);
        let is_wide = transfer.imm() == Transfer::X as i64;
        self.put(load, [old, address]);
        self.put(if is_wide { op::CMP_X } else { op::CMP_W }, [old, expected]);
        self.put(op::B_IF, operands![Condition::Ne, 12]);
        self.put(store, [new, address]);
        self.put(op::CBNZ_W, operands![SCRATCH, -16]);
    }
}
