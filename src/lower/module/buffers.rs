//! What a function's body shows about the memrefs that it is given.

use melior::ir::{Type, TypeLike, ValueLike, operation::OperationLike};

use crate::{
    lower::{
        function::results,
        types::{DYNAMIC, element, has_identity_layout, is_memref, sizes},
    },
    ops::{
        self, Parts, arguments,
        properties::{Operand, Operation, Properties},
        structure,
    },
};

const DISTINCT: &str = "memref.distinct_objects";

pub fn is_static(memref: Type) -> bool {
    has_identity_layout(memref) && !sizes(memref).contains(&DYNAMIC)
}

/// Whether one `memref.distinct_objects` stands between the function and all memory that it did
/// not allocate. Then each of its memrefs is as good as `noalias`.
pub fn are_distinct(function: Operation) -> bool {
    let Some(entry) = function.entry_of(0) else {
        return false;
    };
    let mut memrefs = arguments(entry).filter(|argument| is_memref(argument.r#type()));
    let promise = (memrefs.next())
        .and_then(only_user)
        .filter(|&user| structure::name(user) == DISTINCT && user.block() == Some(entry));
    let may_reach_more = |(operation, _): (Operation, _)| match structure::name(operation)
        .split_once('.')
    {
        Some(
            ("llvm" | "builtin", _) | ("func", "call" | "call_indirect") | ("memref", "get_global"),
        ) => true,
        Some(("memref" | "affine", "load")) => is_memref(operation.output().r#type()),
        Some((
            "arith" | "math" | "index" | "complex" | "vector" | "memref" | "affine" | "scf" | "cf"
            | "func" | "ub" | "rarith",
            _,
        )) => false,
        Some(("linalg", _)) => operation
            .operands()
            .any(|each| is_memref(element(each.r#type()))),
        _ => true,
    };
    promise.is_some()
        && memrefs.all(|memref| only_user(memref) == promise)
        && !structure::nested(function).any(may_reach_more)
}

fn only_user(value: Operand<'_>) -> Option<Operation<'_>> {
    let mut users = structure::users(value);
    users.next().filter(|_| users.next().is_none())
}

/// Whether nothing can reach a memref's memory by its allocated pointer, as freeing it would.
pub fn stays_aligned(argument: Operand) -> bool {
    const VIEWS: [&str; 6] = [
        "memref.assume_alignment",
        "memref.cast",
        "memref.collapse_shape",
        "memref.expand_shape",
        "memref.subview",
        "memref.transpose",
    ];
    let mut pending = vec![argument];
    while let Some(memref) = pending.pop() {
        for user in structure::users(memref) {
            let name = structure::name(user);
            if VIEWS.contains(&name) {
                pending.push(user.output());
            } else if name == DISTINCT {
                let pairs = user.operands().zip(results(user));
                pending.extend(pairs.filter(|&(from, _)| from == memref).map(|(_, to)| to));
            } else if !only_uses_elements(user) {
                return false;
            }
        }
    }
    true
}

fn only_uses_elements(user: Operation) -> bool {
    match structure::name(user).split_once('.') {
        Some(("vector", "type_cast")) => false,
        Some(("linalg" | "vector", _) | ("memref", "dim" | "copy")) => true,
        _ => is_access(user),
    }
}

/// Whether it reaches just the elements that its indices name. A memref that is itself stored could
/// be read back and viewed in any way.
fn is_access(user: Operation) -> bool {
    const ACCESSES: [&str; 8] = [
        "memref.load",
        "memref.store",
        "memref.atomic_rmw",
        "memref.generic_atomic_rmw",
        "affine.load",
        "affine.store",
        "vector.load",
        "vector.store",
    ];
    let memrefs = user
        .operands()
        .filter(|operand| operand.r#type().is_mem_ref());
    ACCESSES.contains(&structure::name(user)) && memrefs.count() == 1
}

/// Whether `argument` is a memref of at most 2 GiB, and only its own elements are reached.
pub fn is_small_buffer(argument: Operand) -> bool {
    let ty = argument.r#type();
    let element = is_static(ty).then(|| ops::ty(element(ty))).flatten();
    let bytes = element.map(|each| {
        (sizes(ty).into_iter()).fold(each.bytes().next_power_of_two().into(), i64::saturating_mul)
    });
    bytes.is_some_and(|bytes| bytes <= 1 << 31) && structure::users(argument).all(is_access)
}
