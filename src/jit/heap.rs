//! Frees what a packed call has allocated, if a check fails in it.
//!
//! The module's `malloc` and `free` are bound to these, which keep a list for the call. That is done
//! only if its buffers cannot get where something else might keep or free them.

use std::{cell::Cell, ffi::c_void, ptr};

use melior::ir::{TypeLike, ValueLike, operation::OperationLike};
use rustc_hash::FxHashSet;

use crate::{
    lower::types::{element, function_parts, is_memref},
    ops::{
        NameTable, Parts,
        properties::{Operation, Properties},
        string_attribute, structure,
    },
};

type Addresses = FxHashSet<usize>;

thread_local! {
    /// What the innermost packed call has allocated and not freed. Null outside of one.
    static LIVE: Cell<*mut Addresses> = const { Cell::new(ptr::null_mut()) };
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
            let parameters = ty.filter(TypeLike::is_function).map(function_parts);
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

fn update(change: impl FnOnce(&mut Addresses) -> bool) {
    // SAFETY: the list is in a frame below this one, and nothing else borrows it meanwhile.
    unsafe { LIVE.get().as_mut() }.map(change);
}

pub fn is_in_packed_call() -> bool {
    !LIVE.get().is_null()
}

/// `call` must not unwind.
#[inline]
pub fn as_packed_call<E>(call: impl FnOnce() -> Result<(), E>) -> Result<(), E> {
    let mut list = Addresses::default();
    let outcome = LIVE.with(|live| {
        let outer = live.replace(&raw mut list);
        let outcome = call();
        live.set(outer);
        outcome
    });
    if outcome.is_err() {
        // SAFETY: only the frames that are gone knew of them.
        list.into_iter()
            .for_each(|address| unsafe { libc::free(address as _) });
    }
    outcome
}
