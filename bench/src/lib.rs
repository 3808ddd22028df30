//! What the benchmarks share with the tests: outside tools, the kernels and generated modules.

pub mod generate;
pub mod kernel;
pub mod machine;
pub mod tool;
