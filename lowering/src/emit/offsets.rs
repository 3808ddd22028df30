//! Branch relaxation: where each block lands, once the branches that cannot reach are lengthened.

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use super::{Assembler, code::Ahead};
use crate::{
    Error, Result, Target,
    cfg::Block,
    mir::{self, Inst},
};

/// Lengthening one branch can push another out of reach. After so many rounds, branches near their
/// limit are lengthened too, so that the rounds stay few.
const EXACT_ROUNDS: usize = 3;

/// Byte offsets from the function's start.
#[derive(Default)]
pub(super) struct Offsets {
    pub blocks: SecondaryMap<Block, u32>,
    /// Without the padding that follows.
    sizes: SecondaryMap<Block, u32>,
    pub jump_tables: Vec<u32>,
    pub end: u32,
}

impl Offsets {
    fn measure(
        &mut self,
        function: &mir::Function,
        block: Block,
        ahead: &Ahead,
        assembler: &dyn Assembler,
    ) {
        let (count, bytes) = ahead.extent(block);
        let rest = function.blocks[block][count..].iter();
        self.sizes[block] = bytes
            + rest
                .map(|&inst| assembler.size(function, inst))
                .sum::<u32>();
    }

    fn place(&mut self, function: &mir::Function) {
        self.end = 0;
        for &block in &function.layout {
            self.blocks[block] = (self.end).next_multiple_of(1 << function.block_align_log2[block]);
            self.end = self.blocks[block] + self.sizes[block];
        }
        self.jump_tables.clear();
        for table in &function.data.jump_tables {
            self.jump_tables.push(self.end);
            self.end += 4 * table.len() as u32;
        }
    }
}

pub(super) fn relax_branches(
    function: &mut mir::Function,
    ahead: &Ahead,
    assembler: &dyn Assembler,
) -> Result<Offsets> {
    let mut offsets = Offsets {
        blocks: function.cfg.block_table(),
        sizes: function.cfg.block_table(),
        jump_tables: Vec::new(),
        end: 0,
    };
    for round in 0.. {
        if assembler.pad(function) || round == 0 {
            for &block in &function.layout {
                offsets.measure(function, block, ahead, assembler);
            }
        }
        offsets.place(function);
        let margin = if round < EXACT_ROUNDS { 0 } else { 4 };
        let mut changed = false;
        for position in 0..function.layout.len() {
            let block = function.layout[position];
            let (start, _) = ahead.extent(block);
            changed |= relax_block(function, (block, start), &mut offsets, margin, assembler)?;
        }
        if !changed {
            break;
        }
    }
    for position in 1..function.layout.len() {
        let (block, next) = (function.layout[position - 1], function.layout[position]);
        if let gap @ 1.. = offsets.blocks[next] - offsets.blocks[block] - offsets.sizes[block] {
            assembler.fill(function, block, gap);
        }
    }
    Ok(offsets)
}

/// Lengthens the branches that use more than all but `margin` sixteenths of their reach. None
/// comes before `start`.
fn relax_block(
    function: &mut mir::Function,
    (block, start): (Block, usize),
    offsets: &mut Offsets,
    margin: i64,
    assembler: &dyn Assembler,
) -> Result<bool> {
    let may_fall_short = |&inst: &Inst| {
        let bits = function.info(inst).reach_bits;
        bits > 0 && u64::from(offsets.end) >= 1 << (bits - 2)
    };
    let Some(first) = function.blocks[block][start..]
        .iter()
        .position(may_fall_short)
    else {
        return Ok(false);
    };
    // Branches come last, so working back from the end measures few instructions.
    let (mut end, mut changed) = (offsets.blocks[block] + offsets.sizes[block], false);
    for index in (start + first..function.blocks[block].len()).rev() {
        let inst = function.blocks[block][index];
        let size = assembler.size(function, inst);
        end -= size;
        let used = sixteenths_of_reach(function, inst, end..end + size, offsets);
        match (used + margin >= 16)
            .then(|| assembler.lengthen(function, inst))
            .flatten()
        {
            Some(longer) => {
                let sizes = longer.iter().map(|&inst| assembler.size(function, inst));
                offsets.sizes[block] += sizes.sum::<u32>() - size;
                function.blocks[block].splice(index..=index, longer);
                changed = true;
            }
            None if used >= 16 => {
                let message = "the function is too large for this target's branches";
                return Err(Error::new(inst.loc, message));
            }
            None => {}
        }
    }
    Ok(changed)
}

/// Some targets count from the branch's start and some from its end, so the further one decides.
fn sixteenths_of_reach(
    function: &mir::Function,
    inst: Inst,
    place: std::ops::Range<u32>,
    offsets: &Offsets,
) -> i64 {
    let bits = function.info(inst).reach_bits;
    match function
        .operands(inst)
        .last()
        .and_then(|last| last.as_block())
    {
        Some(to) if bits > 0 => {
            let to = offsets.blocks[to];
            let distance = to.abs_diff(place.start).max(to.abs_diff(place.end));
            (i64::from(distance) * 16) >> (bits - 1)
        }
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
