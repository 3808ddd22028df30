//! What the tests of every crate share: outside tools, cross toolchains and seeds.

mod cross;
pub mod seeds;
pub mod tool;

pub use cross::Toolchain;
