//! What remains after allocation: the frame, the pseudo-instructions, the forms that depend on
//! which registers were given, and the global entry point.

mod frame;
mod pseudos;
mod updates;

use super::{
    fields::Condition,
    registers::{SCRATCH, ZERO},
    shape::{LOADS, Modes, STORES, Transfer},
    table::{Kind, op},
};
use crate::{
    Result, SourceLoc,
    cfg::Block,
    ir::Symbols,
    mir::{self, FrameChange, Inst, Opcode, Operand, PhysReg, Properties},
    operands,
};
use frame::Frame;

/// Appends finished instructions to one block's new code.
struct Writer<'f> {
    function: &'f mut mir::Function,
    symbols: &'f Symbols,
    frame: &'f Frame,
    code: Vec<Inst>,
    loc: SourceLoc,
    /// Whether anything so far needs `r2` to point at the TOC.
    uses_toc: bool,
    is_last_block: bool,
}

pub fn finish(function: &mut mir::Function, symbols: &Symbols) -> Result<()> {
    let frame = Frame::new(function)?;
    let first = function.blocks[Block::ENTRY].first();
    let entry_loc = first.map_or(SourceLoc::default(), |inst| inst.loc);
    let mut writer = Writer {
        function,
        symbols,
        frame: &frame,
        code: Vec::new(),
        loc: entry_loc,
        uses_toc: false,
        is_last_block: false,
    };
    for position in 0..writer.function.layout.len() {
        let block = writer.function.layout[position];
        let mut old = std::mem::take(&mut writer.function.blocks[block]);
        writer.is_last_block = position + 1 == writer.function.layout.len();
        writer.code.reserve(old.len());
        for inst in old.drain(..) {
            writer.rewrite(inst);
        }
        // The old vector's memory serves the next block.
        let mut code = std::mem::replace(&mut writer.code, old);
        if writer.function.loops.innermost(block).is_some() {
            updates::merge_steps(writer.function, &mut code);
        }
        writer.function.blocks[block] = code;
    }
    writer.loc = entry_loc;
    writer.prologue();
    writer.function.blocks[Block::ENTRY].splice(..0, writer.code);
    Ok(())
}

impl Writer<'_> {
    fn put(&mut self, opcode: Opcode, operands: impl IntoIterator<Item = Operand>) {
        self.uses_toc |= matches!(
            opcode,
            op::TOC_HIGH | op::GOT_HIGH | op::TLS_HIGH | op::BL | op::B_TAIL
        );
        self.code
            .push(self.function.make(opcode, operands, self.loc));
    }

    fn describe(&mut self, change: FrameChange) {
        self.code
            .push(self.function.make_frame_change(change, self.loc));
    }

    #[inline]
    fn rewrite(&mut self, inst: Inst) {
        let info = self.function.info(inst);
        self.loc = inst.loc;
        if info.is_pseudo() {
            return self.expand(inst);
        }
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
        self.uses_toc |= inst.opcode == op::TOC_HIGH;
        self.code.push(inst);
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
