//! From a module in `llvm`, `rarith` and `amdgcn` to bytes, with failures as MLIR's diagnostics.

use std::{
    ffi::CString,
    panic::{AssertUnwindSafe, catch_unwind},
};

use lowering::{Error, Journal, Options, Target, ir};
use melior::ir::{OperationRef, operation::OperationLike};

use crate::{
    explain, native,
    ops::string_attribute,
    walk::{self, Locations},
};

/// A failure whose diagnostic has been emitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reported;

/// How the diagnostic for a panic begins.
pub const INTERNAL_ERROR: &str = "internal error in rust-opt";

/// Compiles a module that [`crate::lower::run`] has prepared.
pub fn compile<'c>(
    module: OperationRef<'c, 'c>,
    options: &Options,
    has_lines: bool,
    own_sections: ir::OwnSections,
) -> Result<Vec<u8>, Reported> {
    generate(module, options, |mut ssa, locations, journal| {
        ssa.source_map = has_lines.then(|| locations.source_map());
        ssa.own_sections = own_sections;
        lowering::compile_explained(ssa, options, journal)
    })
}

/// Reads such a module, and hands its SSA to `back_end`.
pub fn generate<'c, T>(
    module: OperationRef<'c, 'c>,
    options: &Options,
    back_end: impl FnOnce(ir::Module, &mut Locations<'c>, Option<&Journal>) -> Result<T, Error>,
) -> Result<T, Reported> {
    reporting(module, |locations| {
        let ssa = walk::read_module(module, options.target, options.parallel, locations)?;
        let journal = explain::is_enabled().then(Journal::default);
        let product = back_end(ssa, locations, journal.as_ref());
        let locate = |loc| locations.operation(loc).unwrap_or(module);
        if let Some(journal) = journal {
            explain::remarks_in_order(journal.into_entries(), locate);
        }
        product
    })
}

/// Reads such a module into the back end's SSA, and goes no further.
pub fn read<'c>(
    module: OperationRef<'c, 'c>,
    target: &'static dyn Target,
) -> Result<ir::Module, Reported> {
    reporting(module, |locations| {
        walk::read_module(module, target, false, locations)
    })
}

/// Runs `work`, and turns its error or its panic into a diagnostic.
fn reporting<'c, T>(
    module: OperationRef<'c, 'c>,
    work: impl FnOnce(&mut Locations<'c>) -> Result<T, Error>,
) -> Result<T, Reported> {
    let mut locations = Locations::default();
    catch_panic(module, || work(&mut locations))?.map_err(|error| {
        let operation = locations.operation(error.loc).unwrap_or(module);
        report(operation, &error.message)
    })
}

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
