//! The links between operations and values that melior lacks.

use std::{ffi::c_void, iter};

use melior::ir::{
    BlockLike, BlockRef, OperationRef, RegionLike, Value, ValueLike, operation::OperationLike,
};
use mlir_sys::{MlirOpOperand, MlirValue};
use rustc_hash::FxHashSet;

use super::Parts;
use crate::native;

/// The operation's name.
pub fn name<'c>(operation: OperationRef<'c, '_>) -> &'c str {
    // SAFETY: the context owns the text.
    let name = unsafe { native::bytes(mlir_sys::mlirIdentifierStr(operation.name().to_raw())) };
    str::from_utf8(name).unwrap_or_default()
}

/// The first result, which the operation must have.
pub fn result<'c: 'a, 'a>(operation: OperationRef<'c, 'a>) -> Value<'c, 'a> {
    operation.result_at(0).expect("it has a result")
}

/// The operation that computes `value`; none for a block argument.
pub fn definition<'c: 'a, 'a>(value: Value<'c, 'a>) -> Option<OperationRef<'c, 'a>> {
    // SAFETY: the value is a result, and lives no longer than its owner.
    (value.is_operation_result())
        .then(|| unsafe { OperationRef::from_raw(mlir_sys::mlirOpResultGetOwner(value.to_raw())) })
}

/// The owner of each use of `value`.
pub fn users<'c: 'a, 'a>(value: Value<'c, 'a>) -> impl Iterator<Item = OperationRef<'c, 'a>> {
    let present = |usage: MlirOpOperand| (!usage.ptr.is_null()).then_some(usage);
    // SAFETY: the value is alive for `'a`, and so is each operand that refers to it.
    unsafe {
        let first = present(mlir_sys::mlirValueGetFirstUse(value.to_raw()));
        let next = move |&usage: &_| present(mlir_sys::mlirOpOperandGetNextUse(usage));
        iter::successors(first, next)
            .map(|usage| OperationRef::from_raw(mlir_sys::mlirOpOperandGetOwner(usage)))
    }
}

/// Every value that control flow can pass to `value`, if all of them are known.
pub fn incoming<'c: 'a, 'a>(value: Value<'c, 'a>) -> Option<Vec<Value<'c, 'a>>> {
    unsafe extern "C" fn push(source: MlirValue, sources: *mut c_void) {
        // SAFETY: this is the vector below, and the value is in the same function.
        unsafe { (*sources.cast::<Vec<Value>>()).push(Value::from_raw(source)) }
    }
    let mut sources = Vec::new();
    let data = (&raw mut sources).cast();
    // SAFETY: the value is alive, and `data` is what `push` expects.
    unsafe { native::rustOptVisitIncoming(value.to_raw(), Some(push), data) }.then_some(sources)
}

/// The nearest function around `operation`, of any dialect.
pub fn enclosing_function<'c: 'a, 'a>(
    operation: OperationRef<'c, 'a>,
) -> Option<OperationRef<'c, 'a>> {
    // SAFETY: a parent lives as long as its child.
    unsafe { OperationRef::from_option_raw(native::rustOptEnclosingFunction(operation.to_raw())) }
}

/// The operation itself, and then each one around it.
pub fn ancestors<'c: 'a, 'a>(
    operation: OperationRef<'c, 'a>,
) -> impl Iterator<Item = OperationRef<'c, 'a>> {
    iter::successors(Some(operation), OperationLike::parent_operation)
}

/// The operations in the first block of `operation`.
pub fn children<'c: 'a, 'a>(
    operation: OperationRef<'c, 'a>,
) -> impl Iterator<Item = OperationRef<'c, 'a>> {
    let block = operation.entry_of(0);
    let first = block.and_then(|block| block.first_operation());
    iter::successors(first, OperationLike::next_in_block)
}

/// Every operation inside `operation`, in order, each before its own contents.
pub fn descendants<'c: 'a, 'a>(operation: OperationRef<'c, 'a>) -> Vec<OperationRef<'c, 'a>> {
    nested(operation).map(|(inner, _)| inner).collect()
}

/// The same, each with the number of operations between it and `root`. Unlike MLIR's walk, it does
/// not recurse.
pub fn nested<'c: 'a, 'a>(
    root: OperationRef<'c, 'a>,
) -> impl Iterator<Item = (OperationRef<'c, 'a>, usize)> {
    // The next operation of each block that is open or yet to be opened.
    let mut pending = Vec::new();
    let open = |pending: &mut Vec<_>, owner: OperationRef<'c, 'a>, depth| {
        let start = pending.len();
        for region in owner.regions() {
            let blocks = iter::successors(region.first_block(), |block| block.next_in_region());
            pending.extend(blocks.filter_map(|block| Some((block.first_operation()?, depth))));
        }
        pending[start..].reverse();
    };
    open(&mut pending, root, 0);
    iter::from_fn(move || {
        let (operation, depth): (OperationRef, _) = pending.pop()?;
        pending.extend(operation.next_in_block().map(|next| (next, depth)));
        open(&mut pending, operation, depth + 1);
        Some((operation, depth))
    })
}

/// The blocks that `entry` reaches, so that each definition comes before its uses.
pub fn reverse_postorder<'c>(entry: BlockRef<'c, 'c>) -> Vec<BlockRef<'c, 'c>> {
    let unvisited = |block: BlockRef<'c, 'c>| {
        let end = block.terminator();
        (block, end, end.map_or(0, |end| end.successor_count()))
    };
    let (mut order, mut stack) = (Vec::new(), vec![unvisited(entry)]);
    // No branch leads to an entry.
    let mut seen = FxHashSet::default();
    while let Some((block, end, remaining)) = stack.last_mut() {
        let Some(end) = end.filter(|_| *remaining > 0) else {
            order.push(*block);
            stack.pop();
            continue;
        };
        *remaining -= 1;
        let next = end.successor_at(*remaining).expect("it is below the count");
        if seen.insert(next.to_raw().ptr) {
            stack.push(unvisited(next));
        }
    }
    order.reverse();
    order
}
