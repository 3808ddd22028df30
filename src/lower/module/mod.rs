//! The step that goes before either host. It gives each function and global its form in the `llvm`
//! dialect, and leaves the bodies as they are, with marks for what they need from outside.
//!
//! So names, linkage, attributes and calling conventions are read in one place for every input.

mod buffers;
mod functions;
mod globals;
mod survey;
mod wrappers;

use melior::ir::operation::OperationLike;
pub use survey::{has_work, is_lowered};

use super::{Options, build::erase};
use crate::{
    failure::{Reported, report},
    layout::shapes::TypeShapes,
    native,
    ops::{borrow_context, properties::Operation, structure},
};

/// On an operation of the module: its regions need lowering.
pub const NEEDS_LOWERING: &str = "rust_opt.needs_lowering";
/// On a kernel's pointer: every access through it is within 2 GiB above it.
pub const SMALL_BUFFER: &str = "rust_opt.small_buffer";
/// On a function: a plain pointer stands for each memref. Users may write it too.
pub const BARE_POINTERS: &str = "llvm.bareptr";
/// On an operation: the global that was made for it.
pub const GLOBAL: &str = "rust_opt.global";
/// On a scope: each run of its region must free what it adds to the stack.
pub const GROWS_STACK: &str = "rust_opt.grows_stack";
/// On any operation: something in it uses the stack.
pub const USES_STACK: &str = "rust_opt.uses_stack";

pub fn prepare<'c>(
    module: Operation<'c>,
    options: &Options,
    shapes: &mut TypeShapes,
) -> Result<(), Reported> {
    let survey = survey::Survey::of(module, options)?;
    let context = borrow_context(module.context());
    if survey.has_guests {
        melior::utility::register_all_llvm_translations(context);
    }
    if survey.is_empty() {
        return Ok(());
    }
    context.get_or_load_dialect("llvm");
    if options.wave_size.is_some() {
        // SAFETY: the context is alive.
        unsafe { native::rustOptLoadGpuDialects(context.to_raw()) };
    }
    let mut names = globals::Names::new(module);
    for &operation in &survey.symbols {
        match structure::name(operation) {
            "func.func" | "gpu.func" => functions::convert(operation, options, &mut names),
            "memref.global" => globals::convert(operation, shapes),
            _ => Ok(()),
        }
        .map_err(|message| report(operation, &message))?;
        erase(operation);
    }
    survey.mark(options, &mut names)
}
