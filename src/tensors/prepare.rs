//! Rewrites a function into the operations that fusion and the one-shot analysis take.

use melior::ir::{
    Attribute, AttributeLike, RegionLike, Type, TypeLike, ValueLike, operation::OperationLike,
};
use mlir_sys::*;

use super::{
    edit::{self, Builder},
    fuse,
};
use crate::{
    failure::{Reported, report},
    native,
    ops::{
        properties::{Operand, Operation, Properties},
        structure::{children, descendants, name, users},
    },
};

pub fn run(function: Operation) -> Result<(), Reported> {
    structure_branches(function)?;
    let mut elementwise = Vec::new();
    for operation in on_tensors(function) {
        match name(operation) {
            "tensor.bitcast" => {
                let (source, ty) = ([operation.input(0)], operation.output().r#type());
                let cast = Builder::before(operation).create("arith.bitcast", &source, &[ty], &[]);
                edit::replace(operation, cast.output());
                elementwise.push(cast.to_raw());
            }
            "vector.mask" => unwrap_write(operation),
            "tensor.gather" | "tensor.scatter" => {
                return Err(report(
                    operation,
                    &format!(
                        "`{}` has no bufferization; use `tensor.extract` or `tensor.insert` in a loop",
                        name(operation)
                    ),
                ));
            }
            "ub.poison" => replace_poison(operation)?,
            // SAFETY: the operation is one of these two.
            "linalg.pack" | "linalg.unpack"
                if !unsafe { native::rustOptLowerPacking(operation.to_raw()) } =>
            {
                return Err(report(operation, "packing needs static tile sizes"));
            }
            "linalg.pack" | "linalg.unpack" | "arith.constant" => {}
            // It picks a whole buffer, and copies nothing.
            "arith.select" if !operation.input(0).r#type().is_tensor() => {}
            name if name.starts_with("arith.") || name.starts_with("math.") => {
                elementwise.push(operation.to_raw());
            }
            _ => {}
        }
    }
    // SAFETY: the operations are alive.
    unsafe { native::rustOptElementwiseToLinalg(elementwise.as_ptr(), elementwise.len()) };

    for operation in descendants(function) {
        match name(operation) {
            "tensor.dim" => resolve_size(operation),
            // Every tensor is freed, after its last use.
            "bufferization.dealloc_tensor" => edit::erase(operation),
            _ => {}
        }
    }
    // Fusion works on `linalg.generic`. Contractions keep their names, and their operands whole.
    for operation in on_tensors(function) {
        let is_simple =
            fuse::count_reductions(operation) == Some(0) || name(operation) == "linalg.reduce";
        if is_simple && !matches!(name(operation), "linalg.generic" | "linalg.fill") {
            generalize(operation);
        }
    }
    for operation in on_tensors(function) {
        expose_splat(operation);
    }
    erase_dead(function);
    Ok(())
}

/// The operations whose first result is a tensor.
fn on_tensors<'c>(function: Operation<'c>) -> Vec<Operation<'c>> {
    let mut operations = descendants(function);
    operations.retain(|each| each.result_count() > 0 && each.output().r#type().is_tensor());
    operations
}

/// Buffers are freed along `scf`'s regions, so branches become those.
fn structure_branches(function: Operation) -> Result<(), Reported> {
    for owner in descendants(function).into_iter().rev().chain([function]) {
        for region in owner.regions() {
            // SAFETY: the region is alive. What it holds has been visited.
            if edit::has_branches(&region) && !unsafe { native::rustOptStructure(region.to_raw()) }
            {
                return Err(Reported);
            }
        }
    }
    Ok(())
}

fn replace_poison(poison: Operation) -> Result<(), Reported> {
    let (builder, ty) = (Builder::before(poison), poison.output().r#type());
    if ty.is_unranked_tensor() {
        return Err(report(
            poison,
            "a tensor that crosses a branch or is poison needs a rank",
        ));
    }
    let dynamic = edit::sizes(ty).into_iter().filter(Option::is_none);
    let sizes = Vec::from_iter(dynamic.map(|_| builder.index(0)));
    edit::replace(poison, builder.value("tensor.empty", &sizes, ty));
    Ok(())
}

/// Takes a size from where it was set, so that asking for it does not keep a tensor alive.
fn resolve_size(query: Operation) {
    let Some(axis) = edit::constant_index(query.input(1)).map(|axis| axis as usize) else {
        return;
    };
    /// Bounds the walk up a chain of updates.
    const MAX_STEPS: usize = 64;
    let sources = std::iter::successors(Some(query.input(0)), |&each| fuse::destination_of(each));
    let source = sources.take(MAX_STEPS).last().expect("it starts with one");
    edit::set_operand(query, 0, source);
    if source.r#type().is_unranked_tensor() {
        return;
    }
    let sizes = edit::sizes(source.r#type());
    match (sizes.get(axis), edit::made_by(source, "tensor.empty")) {
        (Some(&Some(size)), _) => edit::replace(query, Builder::before(query).index(size)),
        (Some(None), Some(empty)) => {
            let position = sizes[..axis].iter().filter(|size| size.is_none()).count();
            edit::replace(query, empty.input(position));
        }
        _ => {}
    }
}

fn generalize(operation: Operation) {
    // SAFETY: each caller has found it to be a structured operation.
    unsafe { native::rustOptGeneralize(operation.to_raw()) }
}

/// Turns a tensor of one repeated value into a loop that fusion can merge into its users.
fn expose_splat<'c>(operation: Operation<'c>) {
    let (value, ty) = (operation.output(), operation.output().r#type());
    let is_generic_input = |&(user, index): &(Operation, usize)| {
        name(user) == "linalg.generic" && index < user.operand_count() - user.result_count()
    };
    match name(operation) {
        "linalg.fill" if edit::uses(value).iter().any(is_generic_input) => generalize(operation),
        "tensor.splat" => {
            let operands = edit::operands(operation);
            let filled = fill(Builder::before(operation), operands[0], &operands[1..], ty);
            edit::replace(operation, filled);
        }
        "arith.constant" => {
            let Some(scalar) = operation.property("value").and_then(splat_value) else {
                return;
            };
            for usage @ (user, index) in edit::uses(value) {
                // Filling a destination is cheaper than copying a global into it.
                if is_destination(user, index) || is_generic_input(&usage) {
                    let builder = Builder::before(user);
                    edit::set_operand(
                        user,
                        index,
                        fill(builder, builder.constant(scalar), &[], ty),
                    );
                }
            }
        }
        _ => {}
    }
}

fn splat_value(elements: Attribute<'_>) -> Option<Attribute<'_>> {
    let raw = elements.to_raw();
    // SAFETY: each call checks what the next needs.
    unsafe {
        let element = edit::element_type(elements.r#type());
        let is_plain = element.is_float()
            || element.is_index()
            || element.is_integer() && mlirIntegerTypeIsSignless(element.to_raw());
        (is_plain && elements.is_dense_elements() && mlirDenseElementsAttrIsSplat(raw))
            .then(|| Attribute::from_raw(mlirDenseElementsAttrGetSplatValue(raw)))
    }
}

fn fill<'c>(
    builder: Builder<'c>,
    scalar: Operand<'c>,
    sizes: &[Operand<'c>],
    ty: Type<'c>,
) -> Operand<'c> {
    builder.overwrite(builder.value("tensor.empty", sizes, ty), |_| scalar)
}

fn erase_dead(function: Operation) {
    // From the last, so that users and contents go first.
    on_tensors(function)
        .into_iter()
        .rev()
        .for_each(erase_if_dead);
}

fn erase_if_dead(operation: Operation) {
    // SAFETY: the operation is alive.
    if unsafe { native::rustOptIsDead(operation.to_raw()) } {
        edit::erase(operation);
    }
}

/// Gives each user its own copy of a tensor that is free to make. The analysis is quadratic in the
/// users of one.
pub fn split_shared_tensors(function: Operation) {
    erase_dead(function);
    // From the last, since a `linalg.fill` adds to the users of its destination.
    for shared in on_tensors(function).into_iter().rev() {
        let may_split = |user: Operation, index: usize| match name(shared) {
            "bufferization.to_tensor" => !shared.has("writable"),
            // A copy inside a loop would be allocated on each trip.
            _ if user.block() != shared.block() => false,
            "linalg.fill" => {
                is_destination(user, index)
                    && edit::made_by(shared.input(1), "tensor.empty").is_some()
            }
            name => name == "tensor.empty",
        };
        if users(shared.output()).nth(1).is_none() {
            continue;
        }
        for (user, index) in edit::uses(shared.output()) {
            if may_split(user, index) {
                // A `vector.mask` has no room inside.
                let place = if name(shared) == "bufferization.to_tensor" {
                    shared
                } else {
                    user
                };
                edit::set_operand(
                    user,
                    index,
                    Builder::before(place).clone_of(shared).output(),
                );
            }
        }
        erase_if_dead(shared);
    }
}

fn is_destination(user: Operation, index: usize) -> bool {
    fuse::count_reductions(user).is_some() && index >= user.operand_count() - user.result_count()
}

/// Makes a mask around a transfer the transfer's own. Upstream cannot copy a tensor under it.
fn unwrap_write(masked: Operation) {
    let Some(write) = children(masked)
        .next()
        .filter(|&each| name(each) == "vector.transfer_write")
    else {
        return;
    };
    let builder = Builder::before(masked);
    let (mut operands, mut mask) = (edit::operands(write), masked.input(0));
    let rank = edit::sizes(write.output().r#type()).len();
    if let Some(own) = operands.split_off(2 + rank).pop() {
        mask = builder.value("arith.andi", &[mask, own], mask.r#type());
    }
    operands.push(mask);
    edit::move_before(write, masked);
    edit::set_operands(write, &operands);
    let (name, segments) = builder.segments(&[1, 1, rank, 1]);
    edit::set_attribute(write, name, segments);
    edit::replace(masked, write.output());
}
