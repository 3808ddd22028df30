//! rust-opt.

#[doc(hidden)]
pub mod native;
pub mod ops;
