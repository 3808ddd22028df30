//! A safe reference to the context of an operation or a location.
//!
//! melior's `ContextRef::to_ref` points into the handle that it is called on, with a lifetime that
//! outlasts that handle. Here each handle gets a home that never goes away.

use std::{
    cell::Cell,
    collections::BTreeMap,
    sync::{Mutex, PoisonError},
};

use melior::{Context, ContextRef};

/// It is one address, and so serves any context that later lives there.
struct Handle(&'static Context);

// SAFETY: nothing is done to the context through the table.
unsafe impl Send for Handle {}

/// The context, for as long as what `handle` came from.
pub fn borrow_context(handle: ContextRef<'_>) -> &Context {
    static HOMES: Mutex<BTreeMap<usize, Handle>> = Mutex::new(BTreeMap::new());
    thread_local!(static LATEST: Cell<Option<&'static Context>> = const { Cell::new(None) });

    if let Some(latest) = LATEST.get().filter(|&latest| handle == *latest) {
        return latest;
    }
    // SAFETY: the first reference is used at once, and the second points into a leaked handle.
    #[expect(clippy::disallowed_methods)]
    let home = unsafe {
        let raw = handle.to_ref().to_raw();
        let new_home = || Handle(Box::leak(Box::new(ContextRef::from_raw(raw))).to_ref());
        let mut homes = HOMES.lock().unwrap_or_else(PoisonError::into_inner);
        homes.entry(raw.ptr as usize).or_insert_with(new_home).0
    };
    LATEST.set(Some(home));
    home
}
