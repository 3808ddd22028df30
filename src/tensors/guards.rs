//! Keeps the one-shot analysis from the decisions that it gets wrong.

use std::iter;

use melior::ir::{BlockLike, TypeLike, ValueLike, operation::OperationLike};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    chains,
    edit::{self, Builder, Key, key, operation_key},
    fuse::has_no_effects,
    maps::Map,
};
use crate::{
    ops::structure::{ancestors, definition, descendants, name, users},
    walk::properties::{MlirBlockRef, Operand, Operation, Properties},
};

const MATERIALIZE: &str = "bufferization.materialize_in_destination";

pub fn run(function: Operation) {
    let operations = descendants(function);
    keep_safe_destinations(&operations);
    for operation in operations {
        match name(operation) {
            // It writes to a loop's arguments, whatever the body has passed for them.
            "scf.for" | "scf.while" => {
                yield_own_tensors(edit::blocks(operation).last().expect("it has a body"))
            }
            // It takes the results for new buffers.
            "scf.index_switch" => edit::blocks(operation).for_each(yield_own_tensors),
            "vector.transfer_write" if operation.result_count() == 1 => keep_rest(operation),
            _ => {}
        }
    }
}

/// Copies each yielded tensor that may share a buffer with one from outside the block, or with
/// another that is yielded.
fn yield_own_tensors(block: MlirBlockRef) {
    let exit = block.terminator().expect("it was verified");
    let mut claimed = FxHashSet::default();
    for (index, tensor) in edit::operands(exit).into_iter().enumerate() {
        if !tensor.r#type().is_tensor() {
            continue;
        }
        match own_aliases(tensor, block).filter(|aliases| aliases.is_disjoint(&claimed)) {
            Some(aliases) => claimed.extend(aliases),
            None => {
                let builder = Builder::before(exit);
                let (ty, only_copy) = ([tensor.r#type()], [builder.segments(&[0, 1, 0])]);
                let copy = builder.create("bufferization.alloc_tensor", &[tensor], &ty, &only_copy);
                edit::set_operand(exit, index, copy.output());
            }
        }
    }
}

/// The tensors whose buffer `tensor` may have, unless one is not the block's to give.
fn own_aliases<'c>(tensor: Operand<'c>, block: MlirBlockRef<'c>) -> Option<FxHashSet<Key>> {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![tensor]);
    let arguments = FxHashSet::from_iter(edit::arguments(block).into_iter().map(key));
    while let Some(tensor) = pending.pop() {
        if !tensor.r#type().is_tensor()
            || !seen.insert(key(tensor))
            || arguments.contains(&key(tensor))
        {
            continue;
        }
        let source = definition(tensor)?;
        ancestors(source).find(|each| each.block() == Some(block))?;
        match (name(source), chains::earlier_state(tensor)) {
            (_, Some(earlier)) => pending.push(earlier),
            ("bufferization.to_tensor", _) => drop(edit::made_by(source.input(0), "func.call")?),
            ("bufferization.alloc_tensor" | "tensor.concat" | "tensor.pad", _) => {}
            ("scf.if" | "scf.execute_region", _) => {
                let position = edit::results(source)
                    .iter()
                    .position(|&each| each == tensor)?;
                for exit in edit::blocks(source).filter_map(|arm| arm.terminator()) {
                    pending.push((name(exit) == "scf.yield").then(|| exit.input(position))?);
                }
            }
            _ => pending.extend(edit::operands(source)),
        }
    }
    Some(seen)
}

/// The analysis takes a large enough vector at index zero to replace the whole tensor, whatever
/// its mask and its map are. It sees no zero in a sum.
fn keep_rest(write: Operation) {
    let rank = edit::sizes(write.output().r#type()).len();
    let is_plain = write.operand_count() == 2 + rank
        && write.property("permutation_map").map(Map::of)
            == Some(Map::identity(edit::context(write), rank));
    if !is_plain && rank > 0 {
        let (builder, first) = (Builder::before(write), write.input(2));
        edit::set_operand(
            write,
            2,
            builder.value("arith.addi", &[first, builder.index(0)], first.r#type()),
        );
    }
}

/// `restrict` lets a tensor be computed in the memref that it is copied to. The analysis then
/// misses each other access to that memref, and the copy's own effect on the tensor's earlier states.
fn keep_safe_destinations<'c>(operations: &[Operation<'c>]) {
    let is_restricted = |&each: &Operation| name(each) == MATERIALIZE && each.has("restrict");
    if !operations.iter().any(is_restricted) {
        return;
    }
    let (mut effects_before, mut count) = (FxHashMap::default(), 0);
    for operation in operations {
        effects_before.insert(operation_key(*operation), count);
        count += usize::from(!is_restricted(operation) && !has_no_effects(*operation));
    }
    for copy in operations.iter().copied().filter(is_restricted) {
        let block = copy.block().expect("it is in a function");
        let earlier_in_block = |&state: &Operand<'c>| {
            definition(state).filter(|each| each.block() == Some(block))?;
            chains::earlier_state(state)
        };
        let history = Vec::from_iter(iter::successors(Some(copy.input(0)), earlier_in_block));
        let (&origin, states) = history.split_last().expect("it starts with one");
        let first_write = states.last().and_then(|&state| definition(state));
        let is_safe = edit::made_by(origin, "tensor.empty").is_some()
            && states.iter().all(|&state| users(state).nth(1).is_none())
            && first_write.is_some_and(|write| {
                effects_before[&operation_key(write)] == effects_before[&operation_key(copy)]
            });
        if !is_safe {
            edit::remove_attribute(copy, "restrict");
        }
    }
}
