//! The first 256 bytes of a kernel whose arguments arrive in registers.
//!
//! Firmware that preloads them skips these bytes. Older firmware runs them, and they load the same.

use super::WaitCounts;
use crate::{
    amdgpu::{chip::Chip, registers::sgpr, select::scalar_load_row, table::op},
    cfg::Block,
    ir::GpuOp,
    mir::Function,
    operands,
};

const SKIPPED_WORDS: i64 = 64;

pub fn add_fallback(function: &mut Function, chip: Chip) {
    let launch = function.launch.as_ref().expect("selection made it");
    let (count, inputs) = (launch.preloaded_words, chip.scalar_inputs(launch));
    if count == 0 {
        return;
    }
    let (loc, base) = (
        function.blocks[Block::ENTRY][0].loc,
        inputs.register(GpuOp::KernelArguments),
    );
    let (mut code, mut done) = (Vec::new(), 0);
    while done < count {
        let first = inputs.preloaded + done;
        let words = 1 << (count - done).ilog2().min(first.trailing_zeros());
        let operands = operands![sgpr(first), base, 4 * i64::from(done), 0];
        code.push(function.make(scalar_load_row(words), operands, loc));
        done += words as u8;
    }
    // A load has two words.
    let padding = SKIPPED_WORDS - 2 * code.len() as i64 - 2;
    code.push(function.make(op::S_WAITCNT, operands![WaitCounts::EVERYTHING.pack()], loc));
    code.push(function.make(op::S_BRANCH, operands![padding], loc));
    code.extend((0..padding).map(|_| function.make(op::S_NOP, operands![0], loc)));
    function.blocks[Block::ENTRY].splice(0..0, code);
}
