//! Copies instructions, and whole blocks for some of their predecessors (tail duplication).

use cranelift_entity::SecondaryMap;
use dialects::Type;
use smallvec::{SmallVec, smallvec};

use super::reaching::Reaching;
use crate::{
    analysis::block_of_use,
    cfg::{Block, Dominators, Order},
    ir::{Builder, Function, Opcode, Position, Value},
};

/// Copies an instruction to `position`, with `rename` applied to each operand.
pub(super) fn copy_instruction(
    function: &mut Function,
    value: Value,
    position: Position,
    rename: impl FnMut(Value) -> Value,
) -> Value {
    let operands = function.operands(value).iter().copied();
    let operands: SmallVec<[Value; 4]> = operands.map(rename).collect();
    // Later passes edit these tables in place, so no two instructions share an entry.
    let opcode = match function.opcode(value) {
        Opcode::Call(id) => Opcode::Call(function.calls.push(function.calls[id].clone())),
        Opcode::Switch(id) => Opcode::Switch(function.switches.push(function.switches[id].clone())),
        other => other,
    };
    let (ty, flags) = (function.ty(value), function.flags(value));
    let copy = function.create(opcode, ty, &operands, flags, function.loc(value));
    function.place(copy, position);
    copy
}

/// Whether `block` has at most `limit` instructions besides its phis, and nothing that a GPU's
/// lanes may have to reach together.
pub(super) fn is_duplicable(function: &Function, block: Block, limit: usize) -> bool {
    let opcodes = function.instructions(block).map(|v| function.opcode(v));
    let mut instructions = opcodes.filter(|&opcode| opcode != Opcode::Phi).enumerate();
    instructions.all(|(index, opcode)| match opcode {
        Opcode::Call(_) => false,
        Opcode::Gpu(op) if op.is_convergent() => false,
        _ => index < limit,
    })
}

/// A copy of `block` for some of its predecessors.
pub(super) struct Twin {
    pub block: Block,
    pub sources: SmallVec<[Block; 2]>,
    /// The index of the one successor that the copy goes to, if that is known.
    pub exit: Option<usize>,
}

/// Gives each edge a copy of the block that it leads to.
pub(super) fn duplicate_targets(function: &mut Function, edges: &[(Block, Block)]) {
    let twin = |&(from, block)| Twin {
        block,
        sources: smallvec![from],
        exit: None,
    };
    make_twins(function, &Vec::from_iter(edges.iter().map(twin)));
}

/// Makes the copies, and restores SSA form. No block may lose all its predecessors.
pub(super) fn make_twins(function: &mut Function, twins: &[Twin]) {
    let mut copies = Vec::new();
    let mut latest = SecondaryMap::<Value, Option<Value>>::new();
    for Twin {
        block,
        sources,
        exit,
    } in twins
    {
        let (block, twin) = (*block, function.add_block());
        let originals: Vec<Value> = function.instructions(block).collect();
        for &value in &originals {
            let (end, ty) = (Position::End(twin), function.ty(value));
            let copy = if function.is_phi(value) {
                // It stays a phi, so that its operands are repaired like any other use.
                let inputs = sources.iter().map(|&from| function.incoming(value, from));
                function.add_phi(twin, ty, &SmallVec::<[Value; 4]>::from_iter(inputs))
            } else if exit.is_some() && function.opcode(value).is_terminator() {
                let loc = function.loc(value);
                Builder::new(function, end, loc).emit(Opcode::Jump, Type::VOID, &[])
            } else {
                copy_instruction(function, value, end, |v| latest[v].unwrap_or(v))
            };
            latest[value] = Some(copy);
            if ty != Type::VOID {
                copies.push((value, copy));
            }
        }
        for value in originals {
            latest[value] = None;
        }
        let successors = function.cfg().successors(block);
        let successors = exit.map_or(successors, |index| &successors[index..=index]);
        for to in SmallVec::<[Block; 4]>::from(successors) {
            function.add_edge(twin, to);
            for phi in function.phis(to).collect::<SmallVec<[Value; 8]>>() {
                function.push_operand(phi, function.incoming(phi, block));
            }
        }
        for &from in sources {
            function.redirect_edge(from, block, twin);
        }
    }
    if copies.is_empty() {
        return;
    }
    restore_ssa(function, copies);
}

/// Given values that each have copies, points every use at the version that reaches it.
pub(super) fn restore_ssa(function: &mut Function, mut copies: Vec<(Value, Value)>) {
    copies.sort_unstable();
    let dominators = Dominators::new(function.cfg(), &Order::new(function.cfg()));
    let mut reaching = Reaching::new(function, &dominators);
    for versions in copies.chunk_by(|a, b| a.0 == b.0) {
        repair_uses(function, &mut reaching, versions);
    }
}

/// Points each use of a copied value at the version that reaches it.
fn repair_uses(function: &mut Function, reaching: &mut Reaching, versions: &[(Value, Value)]) {
    let original = versions[0].0;
    let definitions: SmallVec<[(Block, Value); 2]> = (versions.iter().map(|&(_, copy)| copy))
        .chain([original])
        .map(|value| (function.block_of(value).expect("it is placed"), value))
        .collect();
    let mut distant = Vec::new();
    for (user, index) in function.uses(original).collect::<SmallVec<[_; 8]>>() {
        let block = block_of_use(function, user, index);
        match definitions.iter().find(|&&(home, _)| home == block) {
            Some(&(_, version)) => function.set_operand(user, index, version),
            None => distant.push((user, index, block)),
        }
    }
    if !distant.is_empty() {
        let reads = distant.iter().map(|&(.., block)| block);
        let values = reaching.resolve(function, function.ty(original), &definitions, reads);
        for (&(user, index, _), value) in distant.iter().zip(values) {
            function.set_operand(user, index, value);
        }
    }
}
