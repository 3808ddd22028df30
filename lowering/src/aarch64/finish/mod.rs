//! What remains after allocation: the frame, the pseudo-instructions, and then merging accesses
//! into pairs and with the additions that step their addresses.

mod errata;
mod exclusives;
mod frame;
mod pseudos;
mod writeback;

use super::{
    AArch64,
    access::{Stage, list_length},
    feature,
    fields::Condition,
    pairing,
    registers::{GENERAL_BANK, SCRATCH, SIMD_BANK},
    shape::Transfer,
    table::op,
};
use crate::{
    Result,
    cfg::Block,
    cpu::{self, Finishing},
    ir::{Slot, Symbols},
    mir::{self, Inst, Opcode, Operand, PhysReg, Properties, Reg},
    operands,
};
use frame::Frame;

type Writer<'f> = cpu::Writer<'f, Frame>;

pub fn finish(function: &mut mir::Function, symbols: &Symbols, target: &AArch64) -> Result<()> {
    let frame = Frame::new(function)?;
    cpu::finish(function, symbols, &frame);
    if target.0.has(feature::FIX_835769) {
        errata::separate_multiply_adds(function);
    }
    Ok(())
}

impl Finishing for Writer<'_> {
    const JUMP: Opcode = op::B_ALWAYS;

    fn expand(&mut self, inst: Inst, operands: [Operand; 8]) {
        self.expand_pseudo(inst, operands);
    }

    fn copy(&mut self, to: Reg, from: PhysReg) {
        let opcode = match (to.phys.bank, from.bank) {
            (GENERAL_BANK, GENERAL_BANK) => op::MOV_X,
            (SIMD_BANK, SIMD_BANK) => op::MOV_16B,
            (GENERAL_BANK, _) => op::FMOV_TO_GENERAL_D,
            _ => op::FMOV_FROM_GENERAL_D,
        };
        self.put(opcode, operands![to.phys, from]);
    }

    fn swap(&mut self, a: Reg, b: Reg) {
        match a.phys.bank {
            GENERAL_BANK => self.swap_through(SCRATCH, op::MOV_X, [a.phys, b.phys]),
            _ => self.swap_in_place(op::EOR_16B, [a.phys, b.phys]),
        }
    }

    fn transfer_spill(&mut self, is_load: bool, register: Reg, slot: Slot, offset: i32) {
        let transfer = match register.phys.bank {
            GENERAL_BANK => Transfer::X,
            _ => Transfer::simd(self.function.frame.slots[slot].size.min(16) as u32),
        };
        match list_length(self.function, register) {
            1 => self.transfer_slot(is_load, transfer, Operand::Reg(register), slot, offset),
            length => (0..length).for_each(|index| {
                let (member, offset) = (
                    PhysReg {
                        index: register.phys.index + index,
                        ..register.phys
                    },
                    offset + 16 * i32::from(index),
                );
                self.transfer_slot(is_load, transfer, member.into(), slot, offset);
            }),
        }
    }

    #[inline]
    fn rewrite(&mut self, inst: Inst) {
        match self.function.operands(inst).last() {
            Some(&Operand::Slot(slot, offset)) => self.access_slot(inst, slot, offset),
            _ => self.code.push(inst),
        }
    }

    fn merge(&mut self, _: Block, original: &[Inst]) {
        let is_access = |&&inst: &&Inst| {
            let info = self.function.info(inst);
            info.is(Properties::LOADS | Properties::STORES) || inst.opcode == op::ARGUMENT
        };
        let accesses = original.iter().filter(is_access).take(2).count();
        if accesses > 1 {
            pairing::pair_accesses(self.function, &mut self.code, Stage::Allocated);
        }
        if accesses > 0 {
            writeback::merge_steps(self.function, &mut self.code);
        }
    }
}

pub fn invert_branch(function: &mut mir::Function, branch: &mut Inst) -> bool {
    if branch.opcode == op::B_IF {
        let condition = &mut function.operands_mut(*branch)[0];
        *condition = Condition::of(*condition).inverse().into();
        return true;
    }
    let opposites = [
        (op::CBZ, op::CBNZ),
        (op::CBNZ, op::CBZ),
        (op::TBZ, op::TBNZ),
        (op::TBNZ, op::TBZ),
    ];
    let opposite = opposites
        .iter()
        .find_map(|(own, other)| other.member(own.position(branch.opcode)?));
    opposite.map(|opcode| branch.opcode = opcode).is_some()
}
