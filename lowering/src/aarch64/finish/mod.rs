//! What remains after allocation: the frame, the pseudo-instructions, and then merging accesses
//! into pairs and with the additions that step their addresses.

mod frame;
mod pseudos;
mod writeback;

use super::{access::Stage, fields::Condition, pairing, table::op};
use crate::{
    Result, SourceLoc,
    cfg::Block,
    mir::{self, FrameChange, Inst, Opcode, Operand, Properties},
};
use frame::Frame;

/// Appends finished instructions to one block's new code.
struct Writer<'f> {
    function: &'f mut mir::Function,
    frame: &'f Frame,
    code: Vec<Inst>,
    loc: SourceLoc,
    /// Whether the jump tables, which follow the code, are surely within the reach of `adr`.
    has_near_tables: bool,
    is_last_block: bool,
}

impl Writer<'_> {
    fn put(&mut self, opcode: Opcode, operands: impl IntoIterator<Item = Operand>) {
        self.code
            .push(self.function.make(opcode, operands, self.loc));
    }

    fn describe(&mut self, change: FrameChange) {
        self.code
            .push(self.function.make_frame_change(change, self.loc));
    }
}

pub fn finish(function: &mut mir::Function) -> Result<()> {
    let frame = Frame::new(function)?;
    let has_near_tables = has_near_tables(function);
    let mut writer = Writer {
        function,
        frame: &frame,
        code: Vec::new(),
        loc: SourceLoc::default(),
        has_near_tables,
        is_last_block: false,
    };
    for position in 0..writer.function.layout.len() {
        let block = writer.function.layout[position];
        let mut old = std::mem::take(&mut writer.function.blocks[block]);
        writer.is_last_block = position + 1 == writer.function.layout.len();
        if block == Block::ENTRY {
            writer.loc = old.first().map_or(writer.loc, |inst| inst.loc);
            writer.prologue();
        }
        let mut accesses = 0;
        for inst in old.drain(..) {
            let info = writer.function.info(inst);
            accesses += usize::from(
                info.is(Properties::LOADS | Properties::STORES) || inst.opcode == op::ARGUMENT,
            );
            writer.loc = inst.loc;
            if info.is_pseudo() {
                writer.expand(inst);
            } else if let Some(&Operand::Slot(slot, offset)) = writer.function.operands(inst).last()
            {
                writer.access_slot(inst, slot, offset);
            } else {
                writer.code.push(inst);
            }
        }
        // The old vector's memory serves the next block.
        let mut code = std::mem::replace(&mut writer.code, old);
        if accesses > 1 {
            pairing::pair_accesses(writer.function, &mut code, Stage::Allocated);
        }
        if accesses > 0 {
            writeback::merge_steps(writer.function, &mut code);
        }
        writer.function.blocks[block] = code;
    }
    Ok(())
}

fn has_near_tables(function: &mir::Function) -> bool {
    // No instruction, however it is expanded or lengthened, averages this many bytes.
    const MOST_BYTES: usize = 64;
    let tables = &function.data.jump_tables;
    let instructions: usize = function.blocks.values().map(Vec::len).sum();
    MOST_BYTES * instructions + 4 * tables.iter().map(Vec::len).sum::<usize>() < 1 << 20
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
