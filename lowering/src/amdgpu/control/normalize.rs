//! The shape that the analysis needs: two-way branches, one return, one edge into and one back
//! round each loop, no critical edge, and no phi without a join.

use dialects::{IntCondition, Op, Type};

use crate::{
    Error, Result,
    cfg::{Block, Dominators, Order},
    ir::{Builder, Function, Opcode, Position, SwitchId, Value},
};

pub fn normalize(function: &mut Function) -> Result<()> {
    if function.cfg().successors(Block::ENTRY).is_empty() {
        return Ok(());
    }
    let blocks: Vec<Block> = function.blocks().collect();
    for &block in &blocks {
        if let Some(Opcode::Switch(id)) = function.last(block).map(|last| function.opcode(last)) {
            lower_switch(function, block, id);
        }
    }
    join_returns(function, &blocks);
    join_loop_edges(function)?;
    for block in function.cfg().blocks() {
        if function.cfg().predecessors(block).len() == 1 {
            for phi in function.phis(block).collect::<Vec<_>>() {
                function.replace_uses(phi, function.operand(phi, 0));
                function.remove(phi);
            }
        }
    }
    function.split_critical_edges();
    Ok(())
}

/// One test for each successor. Lanes may need them all, so a search would gain nothing.
fn lower_switch(function: &mut Function, block: Block, id: SwitchId) {
    let switch = function.terminator(block);
    let (selector, loc) = (function.operand(switch, 0), function.loc(switch));
    let successors = function.cfg().successors(block).to_vec();
    // With a block of its own on each edge, no phi is disturbed.
    let targets: Vec<Block> = successors
        .iter()
        .map(|&to| function.split_edge(block, to))
        .collect();
    targets
        .iter()
        .for_each(|&target| function.remove_edge(block, target));
    function.remove(switch);
    let mut cases = vec![Vec::new(); targets.len()];
    for &(bits, target) in &function.switches[id].cases {
        cases[target as usize].push(bits);
    }
    let mut builder = Builder::new(function, Position::End(block), loc);
    for (&target, cases) in targets.iter().zip(cases).skip(1) {
        let mut matches = None;
        for bits in cases {
            let ty = builder.ty(selector);
            let case = builder.bits(ty, bits);
            let is_case = builder.compare(IntCondition::Eq, selector, case);
            matches =
                Some(matches.map_or(is_case, |earlier| builder.binary(Op::Or, earlier, is_case)));
        }
        let (matches, rest) = (
            matches.unwrap_or_else(|| builder.int(Type::I1, 0)),
            builder.add_block(),
        );
        builder.branch(matches, target, rest);
        builder.position = Position::End(rest);
    }
    builder.jump(targets[0]);
}

/// A wave can leave only once, with all its lanes. Those that cannot get here come along too.
fn join_returns(function: &mut Function, blocks: &[Block]) {
    let is_last = |&block: &Block| function.cfg().successors(block).is_empty();
    let lasts: Vec<Block> = blocks.iter().copied().filter(is_last).collect();
    if lasts.len() < 2 {
        return;
    }
    let (exit, loc) = (
        function.add_block(),
        function.loc(function.terminator(lasts[0])),
    );
    let signature = function.signature.clone();
    let mut builder = Builder::new(function, Position::End(exit), loc);
    let phis: Vec<Value> = signature
        .results
        .iter()
        .map(|result| builder.emit(Opcode::Phi, result.ty, &[]))
        .collect();
    builder.emit(Opcode::Return, Type::VOID, &phis);
    for block in lasts {
        let old = builder.terminator(block);
        for (index, &phi) in phis.iter().enumerate() {
            let (returned, ty) = (builder.operands(old).get(index).copied(), builder.ty(phi));
            let input = returned.unwrap_or_else(|| builder.undefined(ty));
            builder.push_operand(phi, input);
        }
        builder.remove(old);
        builder.position = Position::End(block);
        builder.jump(exit);
    }
}

fn join_loop_edges(function: &mut Function) -> Result<()> {
    let order = Order::new(function.cfg());
    let dominators = Dominators::new(function.cfg(), &order);
    for &header in order.blocks() {
        let predecessors = function.cfg().predecessors(header).iter();
        let (latches, entries): (Vec<Block>, Vec<Block>) =
            predecessors.partition(|&&from| order.position(from) >= order.position(header));
        if let Some(&from) = latches
            .iter()
            .find(|&&from| !dominators.dominates(header, from))
        {
            let message =
                "this branch closes a loop that has several entries, which AMDGPU cannot run";
            return Err(Error::new(function.loc(function.terminator(from)), message));
        }
        if !latches.is_empty() {
            join_edges(function, &entries, header);
            join_edges(function, &latches, header);
        }
    }
    Ok(())
}

/// Routes several edges into `to` through one new block.
fn join_edges(function: &mut Function, sources: &[Block], to: Block) {
    if sources.len() < 2 {
        return;
    }
    let (join, loc) = (function.add_block(), function.loc(function.terminator(to)));
    let phis: Vec<Value> = function.phis(to).collect();
    let mut builder = Builder::new(function, Position::End(join), loc);
    let mut joined = Vec::new();
    for &phi in &phis {
        let inputs: Vec<Value> = sources
            .iter()
            .map(|&from| builder.incoming(phi, from))
            .collect();
        joined.push(builder.emit(Opcode::Phi, builder.ty(phi), &inputs));
    }
    sources
        .iter()
        .for_each(|&from| builder.redirect_edge(from, to, join));
    builder.jump(to);
    phis.into_iter()
        .zip(joined)
        .for_each(|(phi, input)| builder.push_operand(phi, input));
}
