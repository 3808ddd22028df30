//! The back end of rust-opt: from a compact SSA to assembly or an ELF object.
//!
//! Nothing here links MLIR or LLVM. The modules follow the pipeline, which [`compile`] runs:
//! [`ir`], [`optimize`], [`legalize`], [`select`] into [`mir`], [`schedule`], [`regalloc`], and
//! [`emit`]. They never ask which [`Target`] they serve; each target has a folder of its own.

mod aarch64;
pub mod amdgpu;
mod analysis;
pub mod cfg;
pub mod cpu;
pub mod emit;
mod error;
pub mod interpret;
pub mod ir;
pub mod jit;
mod journal;
pub mod legalize;
mod maths;
pub mod mir;
mod observer;
pub mod optimize;
mod pipeline;
mod powerpc;
pub mod regalloc;
pub mod runtime;
pub mod schedule;
pub mod select;
mod short_hash;
mod source_map;
pub mod subtarget;
mod target;
mod targets;
#[cfg(test)]
mod tests;
mod timing;
mod x86;

pub use emit::Output;
pub use error::{Error, Result, SourceLoc};
pub use journal::{Entries, Journal};
pub use observer::{Observer, Options};
pub use pipeline::{compile, compile_explained};
pub use source_map::{SourceMap, SourcePosition};
pub use target::{Identity, Target};
pub use targets::{target_for_triple, target_named, targets};
pub use timing::time_passes;
