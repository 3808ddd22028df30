//! Replaces each pseudo-instruction.

use strum::VariantArray;

use super::Writer;
use crate::{
    aarch64::{
        immediates,
        registers::{SCRATCH, SP, x},
        shape::{Shape, Transfer},
        table::op,
    },
    mir::{Inst, Opcode, Operand, PhysReg, Reference},
    operands,
};

impl Writer<'_> {
    pub(super) fn expand_pseudo(&mut self, inst: Inst, operands: [Operand; 8]) {
        let [first, second, third, ..] = operands;
        let phys = |index: usize| operands[index].reg().phys;
        match (inst.opcode, second) {
            (op::KEEP_ORDER, _) => {}
            (op::ARGUMENT, Operand::Slot(slot, offset)) => {
                self.transfer_slot(
                    true,
                    Transfer::VARIANTS[third.imm() as usize],
                    first,
                    slot,
                    offset,
                );
            }
            (op::INTEGER, _) => self.put_integer(phys(0), second.imm() as u64),
            (op::VIA_GENERAL, _) => {
                self.put_integer(SCRATCH, second.imm() as u64);
                self.put(
                    op::DUP.row(Shape::vector(third.imm() as u32, true)),
                    operands![first, SCRATCH],
                );
            }
            (op::LITERAL, Operand::Address(Reference::Constant(index), _)) => {
                let bytes = self.function.data.constants[index as usize].len();
                self.put(op::ADRP, operands![SCRATCH, second]);
                self.put(
                    op::LDR.row(Transfer::simd(bytes as u32)),
                    operands![first, SCRATCH, second],
                );
            }
            (op::SLOT_ADDRESS, Operand::Slot(slot, offset)) => {
                let (base, offset) = self.frame.locate(slot, offset);
                let align = 1_i64 << self.function.frame.slots[slot].align_log2;
                self.add_offset(phys(0), base, offset + (align - 16).max(0));
                if align > 16 {
                    self.put(op::AND_IMM_X, operands![first, first, -align]);
                }
            }
            (op::TABLE_ADDRESS, _) if self.frame.has_near_tables => {
                self.put(op::ADR, [first, second])
            }
            (op::NEAR_ADDRESS | op::TABLE_ADDRESS, _) => {
                self.paged([op::ADRP, op::ADD_LOW], first, second)
            }
            (op::FAR_ADDRESS, _) => self.paged([op::ADRP_GOT, op::LDR_GOT], first, second),
            (op::THREAD_ADDRESS, _) => {
                for step in [op::TLS_PAGE, op::TLS_LOAD, op::TLS_ADD, op::TLS_CALL] {
                    self.put(step, [second]);
                }
                self.put(op::THREAD_POINTER, operands![SCRATCH]);
                self.put(op::ADD_X, operands![first, SCRATCH, x(0)]);
            }
            (op::EXCLUSIVE_UPDATE, _) => self.update_exclusively(operands),
            (op::EXCLUSIVE_EXCHANGE, _) => self.exchange_exclusively(operands),
            (op::BLEND, _) => self.blend([0, 1, 2, 3].map(phys)),
            (op::ALLOCATE, _) => {
                self.put(op::SUB_SP, operands![SP, SP, second]);
                self.add_offset(phys(0), SP, self.frame.outgoing_bytes);
            }
            (op::RETURN, _) => self.leave(op::RET, None),
            (op::TAIL_CALL, _) if first.as_reg().is_some() => self.leave(op::BR, Some(first)),
            (op::TAIL_CALL, _) => self.leave(op::B_TAIL, Some(first)),
            _ => unreachable!("`{}` outlived allocation", self.function.display(inst)),
        }
    }

    pub(super) fn put_integer(&mut self, to: PhysReg, bits: u64) {
        for (opcode, operands) in immediates::integer(bits) {
            self.put(opcode, std::iter::once(to.into()).chain(operands));
        }
    }

    fn paged(&mut self, [page, within]: [Opcode; 2], to: Operand, address: Operand) {
        self.put(page, [to, address]);
        self.put(within, [to, to, address]);
    }

    /// Each form overwrites a different source.
    fn blend(&mut self, [to, mask, set, clear]: [PhysReg; 4]) {
        if to == clear {
            self.put(op::BIT_16B, operands![to, set, mask]);
        } else if to == set {
            self.put(op::BIF_16B, operands![to, clear, mask]);
        } else {
            self.move_register(Operand::from(to).reg(), mask);
            self.put(op::BSL_16B, operands![to, set, clear]);
        }
    }
}
