//! An MLIR optimizer and a fast back end that keeps floating-point results exact.
//!
//! This crate holds all that touches MLIR. [`register_dialects`] and [`register_passes`] add us to
//! a host, and [`compile()`] turns a module into machine code.

pub mod codegen;
mod compile;
pub mod explain;
mod graph;
pub mod lower;
#[doc(hidden)]
pub mod native;
pub mod ops;
pub mod output;
mod passes;
mod source;
pub mod target;
mod walk;

pub use codegen::Reported;
pub use compile::{Emit, Lowered, Options, compile, lower_for_target, to_llvm_ir};
pub use passes::{full_registry, register_dialects, register_dialects_raw, register_passes};
pub use source::Source;
