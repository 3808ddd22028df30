//! Cleans up after the one-shot bufferization, which counts on `canonicalize` for it.

use melior::ir::{BlockLike, Type, TypeLike, ValueLike, operation::OperationLike};
use mlir_sys::*;
use rustc_hash::FxHashSet;

use super::{
    edit::{self, Builder, Key, operation_key},
    release,
};
use crate::ops::{
    properties::{Operand, Operation, Properties},
    structure::{descendants, name},
};

/// The function's `memref.cast`s. Its author vouches for those that are there at first.
pub fn casts(function: Operation) -> FxHashSet<Key> {
    let all = descendants(function).into_iter();
    let casts = all.filter(|&each| name(each) == "memref.cast");
    casts.map(operation_key).collect()
}

pub fn run(function: Operation, asserted: &FxHashSet<Key>) {
    let yields = descendants(function).into_iter();
    (yields.filter(|&each| name(each) == "scf.yield")).for_each(match_result_types);
    // A terminator comes after all that its block holds, so inner loops go first.
    for operation in descendants(function) {
        if matches!(name(operation), "scf.yield" | "affine.yield") {
            forward_buffers(operation);
        }
    }
    let mut idle = Vec::new();
    for operation in descendants(function) {
        match name(operation) {
            "memref.copy" if is_same_view(operation.input(0), operation.input(1)) => {
                edit::erase(operation);
            }
            "linalg.generic" if changes_nothing(operation) => idle.push(operation),
            "memref.cast" if !asserted.contains(&operation_key(operation)) => make_dense(operation),
            _ => {}
        }
    }
    idle.into_iter().for_each(edit::erase);
}

/// Upstream works out a branch's layouts before and after it rewrites the arms, and the two can differ.
fn match_result_types(terminator: Operation) {
    let owner = terminator.parent_operation().expect("it is in a region");
    if !matches!(
        name(owner),
        "scf.if" | "scf.index_switch" | "scf.execute_region"
    ) {
        return;
    }
    let yielded = edit::operands(terminator).into_iter().enumerate();
    for ((index, value), result) in yielded.zip(edit::results(owner)) {
        if value.r#type() != result.r#type() {
            let cast = Builder::before(terminator).value("memref.cast", &[value], result.r#type());
            edit::set_operand(terminator, index, cast);
        }
    }
}

/// Whether the body only yields its outputs.
fn changes_nothing(generic: Operation) -> bool {
    let body = edit::body(generic).expect("it was verified");
    let first = body.first_operation().expect("it has a terminator");
    name(first) == "linalg.yield" && edit::arguments(body).ends_with(&edit::operands(first))
}

/// A buffer that is updated in place need not be passed along.
fn forward_buffers(terminator: Operation) {
    let owner = terminator.parent_operation().expect("it is in a region");
    let (yielded, results) = (edit::operands(terminator), edit::results(owner));
    let blocks = Vec::from_iter(edit::blocks(owner));
    if !yielded.iter().any(|&each| edit::is_buffer(each))
        || blocks.last().copied() != terminator.block()
    {
        return;
    }
    let arguments = Vec::from_iter(blocks.iter().map(|&block| edit::arguments(block)));
    let exits = blocks.iter().filter_map(BlockLike::terminator);
    let exits = Vec::from_iter(exits.map(edit::operands));
    for (index, &value) in yielded.iter().enumerate() {
        // The buffer, and the arguments that always hold it.
        let (same, carriers) = match name(owner) {
            _ if !edit::is_buffer(value) => continue,
            "scf.for" | "affine.for" if value == arguments[0][index + 1] => {
                let first = owner.operand_count() - results.len();
                (owner.input(first + index), vec![value])
            }
            "scf.while"
                if arguments[1].get(index) == Some(&value)
                    && exits[0][index + 1] == arguments[0][index] =>
            {
                (owner.input(index), vec![arguments[0][index], value])
            }
            "scf.if" | "affine.if" | "scf.index_switch"
                if exits.len() > 1 && exits.iter().all(|exit| exit[index] == value) =>
            {
                (value, vec![])
            }
            _ => continue,
        };
        for carrier in carriers.into_iter().chain([results[index]]) {
            edit::replace_uses(carrier, same);
        }
    }
}

/// Whether both are the same elements, as an extracted slice and the place that it goes back to are.
fn is_same_view(a: Operand, b: Operand) -> bool {
    let Some((x, y)) = edit::made_by(a, "memref.subview").zip(edit::made_by(b, "memref.subview"))
    else {
        return a == b;
    };
    let is_same = |name| x.property(name) == y.property(name);
    a.r#type() == b.r#type()
        && edit::operands(x) == edit::operands(y)
        && ["static_offsets", "static_sizes", "static_strides"]
            .into_iter()
            .all(is_same)
}

fn has_identity_layout(ty: Type) -> bool {
    // SAFETY: only a ranked memref is asked for its map.
    ty.is_mem_ref() && unsafe { mlirAffineMapIsIdentity(mlirMemRefTypeGetAffineMap(ty.to_raw())) }
}

/// Upstream casts a slice to the identity layout if no static stride differs. Where a size is
/// dynamic, its rows may still have gaps between them.
fn make_dense(cast: Operation) {
    let (source, ty) = (cast.input(0), cast.output().r#type());
    let has_rows = || edit::sizes(ty).len() > 1;
    if has_identity_layout(ty)
        && source.r#type().is_mem_ref()
        && !has_identity_layout(source.r#type())
        && has_rows()
    {
        let copy = Builder::before(cast).copy_of(source, ty);
        release::mark(copy, &[0]);
        edit::replace(cast, copy.output());
    }
}
