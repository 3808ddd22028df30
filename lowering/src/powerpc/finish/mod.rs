//! What remains after allocation: the frame, the pseudo-instructions, the forms that depend on
//! which registers were given, and the global entry point.

mod frame;
mod pseudos;
mod updates;

use super::{
    fields::Condition,
    registers::{GENERAL_BANK, SCRATCH, SP, VSX_BANK, ZERO},
    shape::{LOADS, Modes, STORES, Transfer},
    table::{Kind, op},
};
use crate::{
    Result, SourceLoc,
    cfg::Block,
    cpu::{self, Finishing},
    ir::{Slot, Symbols},
    mir::{self, Inst, Opcode, Operand, PhysReg, Properties, Reg},
    operands,
};
use frame::Frame;

type Writer<'f> = cpu::Writer<'f, Frame>;

pub fn finish(function: &mut mir::Function, symbols: &Symbols) -> Result<()> {
    let entry = function.blocks[Block::ENTRY].first();
    let loc = entry.map(|inst| inst.loc).unwrap_or_default();
    let frame = Frame::new(function)?;
    cpu::finish(function, symbols, &frame);
    add_global_entry(function, loc);
    Ok(())
}

/// Points `r2` at the TOC, if anything needs that.
fn add_global_entry(function: &mut mir::Function, loc: SourceLoc) {
    let uses_toc = |inst: &Inst| {
        matches!(
            inst.opcode,
            op::TOC_HIGH | op::GOT_HIGH | op::TLS_HIGH | op::BL | op::B_TAIL
        )
    };
    if function.blocks.values().flatten().any(uses_toc) {
        let toc = function.data.runtime_function(".TOC.".into());
        let entry = [(op::ENTRY_HIGH, 0), (op::ENTRY_LOW, 4)]
            .map(|(row, offset)| function.make(row, [Operand::Address(toc, offset)], loc));
        function.blocks[Block::ENTRY].splice(..0, entry);
    }
}

impl Finishing for Writer<'_> {
    const JUMP: Opcode = op::B_ALWAYS;

    fn expand(&mut self, inst: Inst, operands: [Operand; 8]) {
        self.expand_pseudo(inst, operands);
    }

    fn copy(&mut self, to: Reg, from: PhysReg) {
        let class = to.vreg.expand().map(|vreg| self.function.classes[vreg]);
        let is_scalar =
            class.is_some_and(|class| self.function.registers.class(class).spill_bytes == 8);
        self.copy_bits(to.phys, from, is_scalar);
    }

    fn swap(&mut self, a: Reg, b: Reg) {
        match a.phys.bank {
            GENERAL_BANK => self.swap_through(SCRATCH, op::MR, [a.phys, b.phys]),
            _ => self.swap_in_place(op::XXLXOR, [a.phys, b.phys]),
        }
    }

    fn transfer_spill(&mut self, is_load: bool, register: Reg, slot: Slot, offset: i32) {
        let transfer = match (register.phys.bank, self.function.frame.slots[slot].size) {
            (GENERAL_BANK, _) => Transfer::U64,
            (_, 8) => Transfer::Double,
            _ => Transfer::Vector,
        };
        let modes = if is_load { LOADS } else { STORES };
        self.access(
            modes,
            transfer,
            register.phys,
            SP,
            Operand::Slot(slot, offset),
        );
    }

    #[inline]
    fn rewrite(&mut self, inst: Inst) {
        let info = self.function.info(inst);
        if info.is(Properties::LOADS | Properties::STORES)
            && let [data, base, last] = *self.function.operands(inst)
            && (matches!(last, Operand::Slot(..))
                || Kind::of(&info.operands[0]) == Kind::MovedFpr && data.reg().phys.index >= 32)
        {
            let modes = if info.is(Properties::LOADS) {
                LOADS
            } else {
                STORES
            };
            let transfer = modes.transfer(inst.opcode).expect("the row is an access");
            return self.access(modes, transfer, data.reg().phys, base.reg().phys, last);
        }
        self.code.push(inst);
    }

    fn merge(&mut self, block: Block, _: &[Inst]) {
        if self.function.loops.innermost(block).is_some() {
            updates::merge_steps(self.function, &mut self.code);
        }
    }
}

impl Writer<'_> {
    /// If `is_scalar`, no more than the left half of a VSX register matters.
    fn copy_bits(&mut self, to: PhysReg, from: PhysReg, is_scalar: bool) {
        match (to.bank, from.bank) {
            _ if to == from => {}
            (GENERAL_BANK, GENERAL_BANK) => self.put(op::MR, operands![to, from]),
            (GENERAL_BANK, VSX_BANK) => self.put(op::MFVSRD, operands![to, from]),
            (VSX_BANK, GENERAL_BANK) => self.put(op::MTVSRD, operands![to, from]),
            _ if is_scalar => self.put(op::FCPSGN_D, operands![to, from, from]),
            _ => self.put(op::XXLOR, operands![to, from, from]),
        }
    }

    /// A load or store of any register at `base` plus an index, an offset or the low half of an
    /// address; or else in a slot.
    fn access(
        &mut self,
        modes: Modes,
        transfer: Transfer,
        data: PhysReg,
        base: PhysReg,
        last: Operand,
    ) {
        let transfer = match transfer {
            Transfer::Single if data.index >= 32 => Transfer::HighSingle,
            Transfer::Double if data.index >= 32 => Transfer::HighDouble,
            _ => transfer,
        };
        let (family, base, last) = match last {
            Operand::Slot(slot, offset) => {
                let (base, offset) = self.frame.locate(slot, offset);
                return self.access(modes, transfer, data, base, offset.into());
            }
            Operand::Reg(_) => (modes.indexed, base, last),
            Operand::Imm(offset) if transfer.holds(offset) => (modes.offset, base, last),
            Operand::Imm(0) => (modes.indexed, ZERO, base.into()),
            Operand::Imm(offset) => {
                self.put_integer(SCRATCH, offset);
                (modes.indexed, base, SCRATCH.into())
            }
            _ => (modes.offset, base, last),
        };
        self.put(family.row(transfer), operands![data, base, last]);
    }
}

pub fn invert_branch(function: &mut mir::Function, branch: &mut Inst) -> bool {
    match branch.opcode {
        op::B_IF => {
            let condition = &mut function.operands_mut(*branch)[0];
            *condition = Condition::of(*condition).inverse().into();
        }
        op::BDNZ => branch.opcode = op::BDZ,
        op::BDZ => branch.opcode = op::BDNZ,
        _ => return false,
    }
    true
}
