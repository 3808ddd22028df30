//! rust-opt as a shared library. A `cdylib` exports only what Rust defines, so it is all here.

mod c_api;
mod dialect_handles;
mod jit;
mod tools;
