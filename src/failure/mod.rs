//! How a failure travels: as a message until its place is known, then as one of MLIR's diagnostics,
//! and to a library's caller as an [`Error`](error::Error).

#[warn(missing_docs)]
pub mod error;
mod refusal;

use std::{
    ffi::CString,
    panic::{AssertUnwindSafe, catch_unwind},
};

use melior::ir::{OperationRef, operation::OperationLike};
pub use refusal::refusal;

use crate::{native, ops::string_attribute};

/// A result, or why the input is refused. The caller knows where.
pub type Reading<T> = Result<T, String>;

/// A failure whose diagnostic has been emitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reported;

/// How the diagnostic for a panic begins.
pub const INTERNAL_ERROR: &str = "internal error in rust-opt";

/// Turns a panic into a diagnostic at `operation`, so that it never unwinds into C++ or a host.
pub(crate) fn catch_panic<T>(
    operation: OperationRef,
    work: impl FnOnce() -> T,
) -> Result<T, Reported> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = (panic.downcast_ref::<String>().map(String::as_str))
            .or(panic.downcast_ref::<&str>().copied());
        let text = text.unwrap_or("a panic");
        report(operation, &format!("{INTERNAL_ERROR}: {text}"))
    })
}

/// Emits an error at `operation`. If that has no line, the message names its function or global.
pub fn report(operation: OperationRef, message: &str) -> Reported {
    let message = placed(operation, message).replace('\0', "\\0");
    let message = CString::new(message).expect("the zeros are gone");
    // SAFETY: the location's context is alive, and the text is copied.
    unsafe { mlir_sys::mlirEmitError(operation.location().to_raw(), message.as_ptr()) };
    Reported
}

fn placed(operation: OperationRef, message: &str) -> String {
    // SAFETY: the location's context is alive.
    let has_line = unsafe { native::rustOptFindPosition(operation.location().to_raw()) }.line != 0;
    let mut owners = std::iter::successors(Some(operation), |inner| inner.parent_operation());
    match owners.find_map(|owner| string_attribute(owner, "sym_name")) {
        Some(name) if !has_line => format!("in `{name}`: {message}"),
        _ => message.to_owned(),
    }
}
