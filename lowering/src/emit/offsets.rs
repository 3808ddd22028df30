//! Where each block lands, once the branches that cannot reach are lengthened.

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use super::Assembler;
use crate::{
    Error, Result, Target,
    cfg::Block,
    mir::{self, Inst},
};

/// Byte offsets from the function's start.
pub(super) struct Offsets {
    pub blocks: SecondaryMap<Block, u32>,
    pub jump_tables: Vec<u32>,
    pub end: u32,
}

impl Offsets {
    fn new(function: &mut mir::Function, assembler: &dyn Assembler) -> Self {
        assembler.pad(function);
        let (mut blocks, mut end) = (function.cfg.block_table(), 0);
        for &block in &function.layout {
            blocks[block] = end;
            let code = function.blocks[block].iter();
            end += code
                .map(|&inst| assembler.size(function, inst))
                .sum::<u32>();
        }
        let mut jump_tables = Vec::new();
        for table in &function.data.jump_tables {
            jump_tables.push(end);
            end += 4 * table.len() as u32;
        }
        Self {
            blocks,
            jump_tables,
            end,
        }
    }
}

pub(super) fn relax_branches(
    function: &mut mir::Function,
    assembler: &dyn Assembler,
) -> Result<Offsets> {
    let mut offsets = Offsets::new(function, assembler);
    // Lengthening one branch can push another out of reach. After the first round, branches near
    // their limit are lengthened too, so that the rounds stay few.
    let mut margin = 0;
    loop {
        let mut changed = false;
        for position in 0..function.layout.len() {
            let block = function.layout[position];
            changed |= relax_block(function, block, &offsets, margin, assembler)?;
        }
        if !changed {
            return Ok(offsets);
        }
        offsets = Offsets::new(function, assembler);
        margin = 4;
    }
}

/// Lengthens the branches that use more than all but `margin` sixteenths of their reach.
fn relax_block(
    function: &mut mir::Function,
    block: Block,
    offsets: &Offsets,
    margin: i64,
    assembler: &dyn Assembler,
) -> Result<bool> {
    // No target's shortest branch reaches less far than this.
    const ALWAYS_IN_REACH: u32 = 1 << 14;
    if offsets.end < ALWAYS_IN_REACH {
        return Ok(false);
    }
    let code = std::mem::take(&mut function.blocks[block]);
    let mut relaxed = Vec::with_capacity(code.len());
    let mut at = offsets.blocks[block];
    for &inst in &code {
        let size = assembler.size(function, inst);
        let used = sixteenths_of_reach(function, inst, at, offsets);
        match (used + margin >= 16)
            .then(|| assembler.lengthen(function, inst))
            .flatten()
        {
            Some(longer) => relaxed.extend(longer),
            None if used >= 16 => {
                return Err(Error::new(
                    inst.loc,
                    "the function is too large for this target's branches",
                ));
            }
            None => relaxed.push(inst),
        }
        at += size;
    }
    let changed = relaxed.len() != code.len();
    function.blocks[block] = relaxed;
    Ok(changed)
}

fn sixteenths_of_reach(function: &mir::Function, inst: Inst, at: u32, offsets: &Offsets) -> i64 {
    let bits = function.info(inst).reach_bits;
    match function
        .operands(inst)
        .last()
        .and_then(|last| last.as_block())
    {
        // The extra word covers targets that count from the next instruction.
        Some(to) if bits > 0 => (i64::from(offsets.blocks[to].abs_diff(at) + 4) * 16) >> (bits - 1),
        _ => 0,
    }
}

/// Lengthens a conditional branch into the opposite one over `jump`. Both take four bytes.
pub fn skip_over_jump(
    function: &mut mir::Function,
    target: &dyn Target,
    branch: Inst,
    jump: mir::Opcode,
) -> Option<SmallVec<[Inst; 4]>> {
    let mut skip = branch;
    if !target.invert_branch(function, &mut skip) {
        return None;
    }
    let to = std::mem::replace(function.operands_mut(skip).last_mut()?, 8.into());
    Some(smallvec![skip, function.make(jump, [to], branch.loc)])
}
