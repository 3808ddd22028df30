//! Keeps the one-shot analysis from the decisions that it gets wrong.

use std::iter;

use melior::ir::{BlockLike, TypeLike, ValueLike, operation::OperationLike};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    chains,
    edit::{self, Builder, Key, key, operation_key},
    fuse::{has_no_effects, partly_written},
    maps::Map,
};
use crate::{
    native,
    ops::{
        properties::{MlirBlockRef, Operand, Operation, Properties},
        structure::{ancestors, definition, descendants, name, users},
    },
};

const MATERIALIZE: &str = "bufferization.materialize_in_destination";

pub fn run(function: Operation) {
    let operations = descendants(function);
    keep_safe_destinations(&operations);
    let repeaters = repeaters(&operations);
    for operation in operations {
        // It drops the contents of these, as if the operation were sure to replace them.
        let dropped = match name(operation) {
            "linalg.generic" => partly_written(operation),
            // It compares the bounds as signed numbers, to see whether there is a round.
            "scf.for" if operation.has("unsignedCmp") => written(operation),
            _ => Vec::new(),
        };
        dropped
            .into_iter()
            .for_each(|index| copy_operand(operation, index));
        if let Some(&repeater) = repeaters.get(&operation_key(operation)) {
            let mut shared = written(operation);
            shared.retain(|&index| may_outlast(operation.input(index), repeater));
            shared
                .into_iter()
                .for_each(|index| copy_operand(operation, index));
        }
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

fn copy_operand(user: Operation, index: usize) {
    let (builder, tensor) = (Builder::before(user), user.input(index));
    let (ty, only_copy) = ([tensor.r#type()], [builder.segments(&[0, 1, 0])]);
    let copy = builder.create("bufferization.alloc_tensor", &[tensor], &ty, &only_copy);
    edit::set_operand(user, index, copy.output());
}

/// The tensors among its operands that an operation may update in place.
fn written(operation: Operation) -> Vec<usize> {
    let is_written = |&index: &usize| {
        // SAFETY: the operation is alive, and has this operand.
        operation.input(index).r#type().is_ranked_tensor()
            && unsafe { native::rustOptWritesOperand(operation.to_raw(), index as u32) }
    };
    (0..operation.operand_count()).filter(is_written).collect()
}

/// For each operation, the nearest around it that repeats without the analysis knowing.
fn repeaters<'c>(operations: &[Operation<'c>]) -> FxHashMap<Key, Operation<'c>> {
    let mut nearest = FxHashMap::default();
    for &operation in operations {
        let owner = operation.parent_operation().expect("it is in a function");
        let repeats = matches!(
            name(owner).split_once('.'),
            Some(
                ("affine", "for" | "parallel")
                    | ("scf", "parallel")
                    | ("tensor", "generate" | "pad")
                    | ("memref", "generic_atomic_rmw")
                    | ("linalg", _)
            )
        );
        let around = nearest.get(&operation_key(owner)).copied();
        let repeater = repeats.then_some(owner).or(around);
        nearest.extend(repeater.map(|repeater| (operation_key(operation), repeater)));
    }
    nearest
}

/// Whether a tensor may share its buffer with one that the next round of `repeater` sees too.
/// What an earlier update gives does not, since that has had this guard.
fn may_outlast<'c>(tensor: Operand<'c>, repeater: Operation<'c>) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![tensor]);
    while let Some(tensor) = pending.pop() {
        if !tensor.r#type().is_tensor() || !seen.insert(key(tensor)) {
            continue;
        }
        let maker = definition(tensor);
        // SAFETY: a value that no operation gives is an argument of a live block.
        let owner = maker.unwrap_or_else(|| unsafe {
            let block = mlir_sys::mlirBlockArgumentGetOwner(tensor.to_raw());
            Operation::from_raw(mlir_sys::mlirBlockGetParentOperation(block))
        });
        if !ancestors(owner).any(|each| each == repeater) {
            return true;
        }
        if let Some(maker) = maker
            && name(maker) != "bufferization.alloc_tensor"
            && written(maker).is_empty()
        {
            let exits = edit::blocks(maker).filter_map(|block| block.terminator());
            pending.extend(exits.chain([maker]).flat_map(edit::operands));
        }
    }
    false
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
            None => copy_operand(exit, index),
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
