//! Frees what a packed call has allocated, if a check fails in it.
//!
//! The module's `malloc` and `free` are bound to these, which keep a list for the call. That is done
//! only if its buffers cannot get where something else might keep or free them.

use std::{cell::RefCell, ffi::c_void};

use melior::ir::{ValueLike, operation::OperationLike};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::{
    lower::types::{element, function_parts, is_memref},
    ops::{NameTable, Parts, string_attribute, structure},
    walk::properties::{Operation, Properties},
};

thread_local! {
    /// What the innermost packed call has allocated and not freed. `None` outside of one.
    static LIVE: RefCell<Option<FxHashSet<usize>>> = const { RefCell::new(None) };
}

/// `supplied` gives the symbols that the caller has its own of.
pub fn can_track(module: Operation, supplied: impl Fn(&str) -> Option<usize>) -> bool {
    let own = [
        ("malloc", libc::malloc as *const ()),
        ("free", libc::free as _),
    ];
    let is_libcs = |(name, own): (_, *const ())| supplied(name).is_none_or(|it| it == own.addr());
    let kinds = NameTable::new();
    let lets_out = |(operation, _): (Operation, _)| match kinds.get(operation, Exit::named) {
        Some(Exit::Symbol) => {
            let is_allocator = matches!(
                string_attribute(operation, "sym_name"),
                Some("malloc" | "free")
            );
            let ty = operation.type_property("function_type");
            let parameters = ty
                .filter(melior::ir::TypeLike::is_function)
                .map(function_parts);
            let takes_buffers = parameters.is_some_and(|[all, _]| all.into_iter().any(is_memref));
            is_allocator || takes_buffers && operation.entry_of(0).is_none()
        }
        Some(Exit::Operands) => operation.operands().any(|each| is_memref(each.r#type())),
        Some(Exit::Store) => (operation.operands().map(|each| each.r#type()))
            .any(|ty| is_memref(ty) && is_memref(element(ty))),
        None => false,
    };
    own.into_iter().all(is_libcs) && !structure::nested(module).any(lets_out)
}

/// A way for a buffer to get out of the module's sight.
#[derive(Clone, Copy)]
enum Exit {
    Symbol,
    Operands,
    /// Into a memref of memrefs.
    Store,
}

impl Exit {
    fn named(name: &str) -> Option<Self> {
        match name {
            "func.func" | "llvm.func" => Some(Self::Symbol),
            "builtin.unrealized_conversion_cast"
            | "func.call_indirect"
            | "memref.extract_aligned_pointer_as_index" => Some(Self::Operands),
            "memref.store" | "affine.store" => Some(Self::Store),
            _ => name.starts_with("linalg.").then_some(Self::Store),
        }
    }
}

pub fn function(name: &str) -> Option<usize> {
    unsafe extern "C" fn malloc(bytes: usize) -> *mut c_void {
        // SAFETY: any size will do.
        let address = unsafe { libc::malloc(bytes) };
        update(|live| live.insert(address.expose_provenance()));
        address
    }
    unsafe extern "C" fn free(address: *mut c_void) {
        update(|live| live.remove(&address.addr()));
        // SAFETY: the module vouches for it.
        unsafe { libc::free(address) }
    }
    let address = match name {
        "malloc" => malloc as *const (),
        "free" => free as _,
        _ => return None,
    };
    Some(address.expose_provenance())
}

/// A thread that is ending has no list, and no packed call either.
fn update(change: impl FnOnce(&mut FxHashSet<usize>) -> bool) {
    let _ = LIVE.try_with(|live| live.borrow_mut().as_mut().map(change));
}

pub fn freeing_on_failure<E>(call: impl FnOnce() -> Result<(), E>) -> Result<(), E> {
    let swap = |list| LIVE.try_with(|live| live.replace(list)).ok().flatten();
    let outer = swap(Some(FxHashSet::with_hasher(FxBuildHasher)));
    let outcome = call();
    for address in swap(outer)
        .filter(|_| outcome.is_err())
        .into_iter()
        .flatten()
    {
        // SAFETY: only the frames that are gone knew of it.
        unsafe { libc::free(address as _) };
    }
    outcome
}
