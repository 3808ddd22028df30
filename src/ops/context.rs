//! A safe reference to the context of an operation or a location.
//!
//! melior's `ContextRef::to_ref` points into the handle that it is called on, with a lifetime that
//! outlasts that handle. Here it is called on a copy that the context owns.

use melior::{Context, ContextRef};
use mlir_sys::MlirContext;

use crate::native;

/// The context, for as long as what `handle` came from.
pub fn borrow_context(handle: ContextRef<'_>) -> &Context {
    const { assert!(size_of::<ContextRef>() == size_of::<MlirContext>()) };
    // SAFETY: the first reference is used at once. A `ContextRef` holds only the C handle.
    #[expect(clippy::disallowed_methods)]
    unsafe {
        let kept = native::rustOptKeptHandle(handle.to_ref().to_raw());
        (*kept.cast::<ContextRef>()).to_ref()
    }
}
