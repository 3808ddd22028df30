//! What the benchmarks share with the tests: outside tools, kernels, programs and generated modules.

pub mod generate;
pub mod gpu_kernel;
pub mod kernel;
pub mod launch;
pub mod machine;
pub mod real_program;

pub use testbed::{Toolchain, chips, seeds, tool};
