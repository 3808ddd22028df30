//! Replaces each pseudo-instruction.

use super::Writer;
use crate::{
    mir::{Inst, Opcode, Operand, PhysReg},
    operands,
    x86::{
        encoding::memory_form,
        fields::{Address, based, fixed},
        registers::{GENERAL_BANK, RSP, xmm},
        shape::{Size, Width, moving},
        table::op,
    },
};

impl Writer<'_> {
    pub(super) fn expand_pseudo(&mut self, inst: Inst, [first, second, ..]: [Operand; 8]) {
        match inst.opcode {
            op::KEEP_ORDER => {}
            op::INTEGER => self.put_integer(first, second.imm()),
            op::ZEROS => self.put(op::FXOR_X, [first, xmm(0).into(), xmm(0).into()]),
            op::ONES => {
                let row = op::PCMPEQ.row(self.width_of(first.reg()).with_lanes(Size::D));
                self.put(row, [first; 3]);
            }
            op::LITERAL | op::ARGUMENT => self.expand_load(inst),
            op::SLOT_ADDRESS | op::NEAR_ADDRESS => {
                self.put_access(op::LEA_Q, [first], fixed(second))
            }
            op::ALIGNED_ADDRESS => {
                let Operand::Slot(slot, _) = second else {
                    unreachable!("only slots are aligned here");
                };
                let align = 1_i32 << self.function.frame.slots[slot].align_log2;
                self.put_access(op::LEA_Q, [first], fixed(Operand::Slot(slot, align - 16)));
                self.put(op::AND_IMM_Q, [first, first, i64::from(-align).into()]);
            }
            op::FAR_ADDRESS => self.put(op::LOAD_GOT, [first, second]),
            op::THREAD_ADDRESS => {
                let finder = self.function.data.runtime_function("__tls_get_addr".into());
                self.put(op::TLS_ARGUMENT, [second]);
                self.put(op::TLS_CALL, [finder.into()]);
            }
            op::ALLOCATE => {
                self.put(op::SUB_Q, [RSP.into(), RSP.into(), second]);
                self.align_stack();
                self.put_access(op::LEA_Q, [first], based(RSP, self.frame.outgoing_bytes));
            }
            op::GET_STACK => self.put(op::MOV_Q, [first, RSP.into()]),
            op::SET_STACK => self.put(op::MOV_Q, [RSP.into(), first]),
            op::RETURN => self.leave(op::RET, None),
            op::TAIL_CALL if first.as_reg().is_some() => self.leave(op::JMP_INDIRECT, Some(first)),
            op::TAIL_CALL => self.leave(op::JMP_TAIL, Some(first)),
            _ => unreachable!("`{}` outlived allocation", self.function.display(inst)),
        }
    }

    fn put_integer(&mut self, to: Operand, number: i64) {
        let (row, number) = match (u32::try_from(number), i32::try_from(number)) {
            (Ok(word), _) => (op::MOV_IMM_D, (word as i32).into()),
            (_, Ok(_)) => (op::MOV_IMM_Q, number),
            _ => (op::MOVABS, number),
        };
        self.put(row, operands![to, number]);
    }

    /// Replaces a `LITERAL` or an `ARGUMENT`, or leaves it for its user to take back.
    pub(super) fn expand_load(&mut self, load: Inst) {
        let operands = self.function.operands(load);
        let (to, bytes) = (operands[0].reg().phys, operands[1].imm() as u32);
        if to.index == PhysReg::IN_MEMORY {
            return self.code.push(load);
        }
        let (row, read) = match load.opcode {
            op::LITERAL => literal_loader(&literal_bytes(operands), bytes),
            _ if to.bank == GENERAL_BANK => {
                (memory_form(op::MOV.row(Size::of_bytes(bytes))), bytes)
            }
            _ => (op::VLOAD.row(moving(bytes)), bytes),
        };
        let address = self.address_of(load, read);
        self.put_access(row, [to.into()], address);
    }

    /// Where `bytes` of what such a load gives are found.
    pub(super) fn address_of(&mut self, load: Inst, bytes: u32) -> Address {
        let operands = self.function.operands(load);
        if load.opcode == op::ARGUMENT {
            return fixed(operands[2]);
        }
        let contents = literal_bytes(operands);
        fixed(
            self.function
                .data
                .constant(&contents[..bytes as usize])
                .into(),
        )
    }
}

fn literal_bytes(operands: &[Operand]) -> [u8; 32] {
    std::array::from_fn(|byte| operands[2 + byte / 8].imm().to_le_bytes()[byte % 8])
}

/// The row that fills `bytes` of a register from the least memory, and how much that is.
fn literal_loader(contents: &[u8; 32], bytes: u32) -> (Opcode, u32) {
    let repeats = |&period: &u32| {
        let (whole, period) = (&contents[..bytes as usize], period as usize);
        whole.chunks(period).all(|chunk| *chunk == whole[..period])
    };
    let period = [4, 8, 16].into_iter().find(repeats).unwrap_or(32);
    let row = match period {
        _ if period == bytes => op::VLOAD.row(moving(bytes)),
        16 => op::VBROADCASTF128,
        _ => {
            memory_form(op::BROADCAST.row(Width::holding(bytes).with_lanes(Size::of_bytes(period))))
        }
    };
    (row, period)
}
