//! rust-opt.

pub mod codegen;
pub mod lower;
#[doc(hidden)]
pub mod native;
pub mod ops;
mod walk;
