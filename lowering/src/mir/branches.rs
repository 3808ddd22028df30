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
        prefer_likelier_branch(function, block, next, &onward, target);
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

/// Where neither way falls through, the likelier gets the first of the two branches.
fn prefer_likelier_branch(
    function: &mut Function,
    block: Block,
    next: Block,
    onward: &SecondaryMap<Block, Option<Block>>,
    target: &dyn Target,
) {
    let (Some(frequencies), Some(ways)) = (&function.frequencies, two_ways(function, block)) else {
        return;
    };
    let [first, second] = ways.map(|to| {
        let mut edges = function.cfg.successors(block).iter();
        let edge = edges.find(|&&edge| onward[edge] == Some(to));
        frequencies.runs[*edge.unwrap_or(&to)]
    });
    if !ways.contains(&next) && second > first {
        exchange_ways(function, block, target);
    }
}

/// Where `block` goes by its last conditional branch, and by the jump after that.
fn two_ways(function: &Function, block: Block) -> Option<[Block; 2]> {
    let &[.., branch, jump] = &function.blocks[block][..] else {
        return None;
    };
    Some([
        function.operands(branch).last()?.as_block()?,
        jump_target(function, jump)?,
    ])
}

/// `if c goto a; goto b` becomes `if !c goto b; goto a`, if the condition can be reversed.
fn exchange_ways(function: &mut Function, block: Block, target: &dyn Target) -> Option<()> {
    let ([first, second], index) = (two_ways(function, block)?, function.blocks[block].len() - 2);
    let (mut branch, jump) = (
        function.blocks[block][index],
        function.blocks[block][index + 1],
    );
    target.invert_branch(function, &mut branch).then_some(())?;
    *function.operands_mut(branch).last_mut()? = second.into();
    function.operands_mut(jump)[0] = first.into();
    function.blocks[block][index] = branch;
    Some(())
}

fn fall_through(function: &mut Function, block: Block, next: Block, target: &dyn Target) {
    if two_ways(function, block).is_some_and(|[first, second]| first == next && second != next) {
        exchange_ways(function, block, target);
    }
    let last = function.blocks[block].last();
    if last.is_some_and(|&last| jump_target(function, last) == Some(next)) {
        function.blocks[block].pop();
    }
}
