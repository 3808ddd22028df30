//! Removes the jumps that allocation turned out not to need.
//!
//! Every edge had a block for its moves. Those that got none are skipped, the rest are put in
//! order, and a jump to the next block becomes a fall through. The CFG is not kept up to date.

use cranelift_entity::SecondaryMap;

use super::{
    FrameState, Function, Operand, placement, shrink_wrap,
    tails::{self, jump_target},
};
use crate::{Target, cfg::Block};

pub fn tidy_branches(function: &mut Function, target: &dyn Target) {
    if function.frequencies.is_some() {
        tails::speculate_moves(function);
        function.frame.states = shrink_wrap::plan(function, target);
    }
    let onward = skip_empty_blocks(function);
    if let Some(frequencies) = &function.frequencies {
        function.layout = placement::order(function, frequencies, &onward);
        tails::duplicate(function, shrink_wrap::is_frameless(function, target));
    }
    for position in 1..function.layout.len() {
        let (block, next) = (function.layout[position - 1], function.layout[position]);
        fall_through(function, block, next, target);
    }
}

/// Returns where each skipped block led.
fn skip_empty_blocks(function: &mut Function) -> SecondaryMap<Block, Option<Block>> {
    let mut onward = SecondaryMap::<Block, Option<Block>>::new();
    let destination = |onward: &SecondaryMap<Block, Option<Block>>, mut block: Block| {
        while let Some(next) = onward[block] {
            block = next;
        }
        block
    };
    // Backwards, so that a run of empty blocks is skipped in one step. An endless empty loop
    // keeps one block.
    for &block in function.layout[1..].iter().rev() {
        if let [only] = function.blocks[block][..]
            && function.frame.state_in(block) != FrameState::Opens
            && let Some(to) = jump_target(function, only)
        {
            onward[block] = Some(destination(&onward, to)).filter(|&to| to != block);
        }
    }
    function.layout.retain(|&block| onward[block].is_none());
    let skip = |block: &mut Block| *block = destination(&onward, *block);
    for &block in &function.layout {
        for &inst in &function.blocks[block][function.terminators_start(block)..] {
            for operand in &mut function.operand_pool[inst] {
                if let Operand::Block(to) = operand {
                    skip(to);
                }
            }
        }
    }
    function
        .data
        .jump_tables
        .iter_mut()
        .flatten()
        .for_each(skip);
    for block in function.cfg.blocks() {
        onward[block] = onward[block].map(|next| destination(&onward, next));
    }
    onward
}

fn fall_through(function: &mut Function, block: Block, next: Block, target: &dyn Target) {
    let Some((&last, rest)) = function.blocks[block].split_last() else {
        return;
    };
    let Some(to) = jump_target(function, last) else {
        return;
    };
    if to != next {
        // `if c goto next; goto to` becomes `if !c goto to`.
        let Some(mut branch) = rest.last().copied() else {
            return;
        };
        let goes_next = function.operands(branch).last() == Some(&Operand::Block(next));
        if !goes_next || !target.invert_branch(function, &mut branch) {
            return;
        }
        *function
            .operands_mut(branch)
            .last_mut()
            .expect("it has a target") = to.into();
        let index = function.blocks[block].len() - 2;
        function.blocks[block][index] = branch;
    }
    function.blocks[block].pop();
}
