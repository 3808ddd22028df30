//! The lowering of upstream's dialects, written once from each operation's documented meaning.
//!
//! [`module`] turns functions and globals into those of the `llvm` dialect. Then a
//! [`function::Lowerer`] reads each body, does with an operation what [`table`] says, and builds
//! with a [`host::Host`]: the walk's, which makes the SSA, or the one in [`llvm`].
//!
//! A value is a list of leaves, as [`types`] lays out. No float is ever folded here.

mod affine;
mod arith;
mod attributes;
pub(crate) mod build;
mod calls;
mod complex;
mod control;
mod function;
pub(crate) mod gpu;
pub(crate) mod guards;
pub(crate) mod host;
mod linalg;
mod llvm;
mod loops;
mod math;
mod memref;
mod module;
mod numbers;
mod small_floats;
mod table;
pub(crate) mod types;
mod vector;

pub use function::{Caches, lower_body};
pub use module::{NEEDS_LOWERING, SMALL_BUFFER, has_work, is_lowered};
pub use types::converted;

use crate::{
    failure::Reported,
    layout::{DataLayout, shapes::TypeShapes},
    ops::{properties::Operation, string_attribute, structure},
};

/// The sizes and alignments of most machines, for a module that names none.
const USUAL_LAYOUT: &str = "i64:64-i128:128";

/// How to lower.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Passes static memrefs as plain pointers, and not as descriptors.
    pub bare_pointers: bool,
    /// Lowers the bodies of functions too, to the `llvm` dialect. Otherwise the walk will.
    pub builds_llvm: bool,
    /// For a GPU, the lanes in a wave.
    pub wave_size: Option<u32>,
    /// The target's name, or nothing.
    pub processor: &'static str,
    /// The target's, if there is one.
    pub data_layout: Option<&'static str>,
}

/// Makes a module fit for the walk, or for the translation to LLVM IR. A failure has been reported.
pub fn run<'c>(module: Operation<'c>, options: &Options) -> Result<(), Reported> {
    let layout = (options.data_layout).or_else(|| string_attribute(module, "llvm.data_layout"));
    let layout = DataLayout::parse(layout.unwrap_or(USUAL_LAYOUT));
    let shapes = &mut TypeShapes::new(&layout);
    module::prepare(module, options, shapes)?;
    // The walk reads a global's initializer only in the `llvm` dialect.
    let is_wanted = |owner: Operation| options.builds_llvm || structure::name(owner) != "llvm.func";
    llvm::lower(module, shapes, options, is_wanted)?;
    if options.builds_llvm && options.wave_size.is_some() {
        llvm::allocate_privately(module);
    }
    Ok(())
}
