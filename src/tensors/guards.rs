//! Keeps the one-shot analysis from the decisions that it gets wrong.

use melior::ir::{BlockLike, TypeLike, ValueLike, operation::OperationLike};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    chains,
    edit::{self, Builder, key, operation_key},
    fuse::has_no_effects,
    maps::Map,
};
use crate::{
    ops::structure::{definition, descendants, name, users},
    walk::properties::{MlirBlockRef, Operation, Properties},
};

const MATERIALIZE: &str = "bufferization.materialize_in_destination";

pub fn run(function: Operation) {
    let operations = descendants(function);
    keep_safe_destinations(&operations);
    for operation in operations {
        match name(operation) {
            // It writes to the loop's arguments, whatever the body has passed for them.
            "scf.while" => edit::blocks(operation).skip(1).for_each(yield_own_tensors),
            // It takes the results for new buffers.
            "scf.index_switch" => edit::blocks(operation).for_each(yield_own_tensors),
            "vector.transfer_write" if operation.result_count() == 1 => keep_rest(operation),
            _ => {}
        }
    }
}

/// Copies each yielded tensor that comes from outside the block, or is yielded twice.
fn yield_own_tensors(block: MlirBlockRef) {
    let exit = block.terminator().expect("it was verified");
    let empties = edit::contents(block)
        .into_iter()
        .filter(|&each| name(each) == "tensor.empty");
    let own = edit::arguments(block)
        .into_iter()
        .chain(empties.map(Properties::output));
    let mut unclaimed = FxHashSet::from_iter(own.map(key));
    for (index, tensor) in edit::operands(exit).into_iter().enumerate() {
        let origin = || {
            chains::history(tensor, block)
                .last()
                .expect("it starts with one")
        };
        if tensor.r#type().is_tensor() && !unclaimed.remove(&key(origin())) {
            let builder = Builder::before(exit);
            let only_copy = [builder.segments(&[0, 1, 0])];
            let copy = builder.create(
                "bufferization.alloc_tensor",
                &[tensor],
                &[tensor.r#type()],
                &only_copy,
            );
            edit::set_operand(exit, index, copy.output());
        }
    }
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
fn keep_safe_destinations(operations: &[Operation]) {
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
        let history = Vec::from_iter(chains::history(copy.input(0), block));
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
