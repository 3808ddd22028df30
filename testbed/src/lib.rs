//! What the tests of every crate share: outside tools, cross toolchains and seeds.

pub mod chips;
mod cross;
pub mod seeds;
pub mod tool;

pub use cross::Toolchain;
