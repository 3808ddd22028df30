//! Room for MLIR's recursion, on whatever thread a host calls us from.

use melior::ir::{OperationRef, operation::OperationLike};

use crate::{
    ErrorKind,
    failure::{Reported, report},
    ops::structure,
};

/// The deepest that brackets may nest in text. MLIR's and LLVM's parsers recurse at each one.
pub const MAX_NESTING: usize = 1000;
/// Input that nests as deep as it may takes about half of this.
const NEEDED_BYTES: usize = 6 << 20;
/// More than any one level takes, with all that it calls.
const LEVEL_BYTES: usize = 256 << 10;
/// Only what is used is mapped in.
const NEW_STACK_BYTES: usize = 64 << 20;

/// Runs `work` on a larger stack, if the thread's own is short.
pub fn with_room<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(NEEDED_BYTES, NEW_STACK_BYTES, work)
}

/// The same for one level of our own recursion, which may be on a small thread of a pool.
#[inline]
pub fn growing<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(LEVEL_BYTES, NEEDED_BYTES, work)
}

/// Refuses regions deeper than MLIR can recurse. It may run ahead of the verifier.
pub fn check_nesting(module: OperationRef) -> Result<(), Reported> {
    match structure::nested(module).find(|&(_, depth)| depth > MAX_NESTING) {
        Some((operation, _)) => {
            let message = format!("regions nest more than {MAX_NESTING} deep");
            Err(report(operation, &message))
        }
        None => Ok(()),
    }
}

/// Runs MLIR's verifier, unless the module is too deep for it.
pub fn verify(module: OperationRef) -> Result<(), ErrorKind> {
    check_nesting(module).map_err(|Reported| ErrorKind::Unsupported)?;
    module.verify().then_some(()).ok_or(ErrorKind::Invalid)
}
