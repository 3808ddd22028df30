//! The one test binary that links MLIR. Each module is a topic.

mod abi;
mod batch;
mod cli;
mod input;
mod invocation;
mod kernels;
mod passes;
mod plugin;
mod run;
mod syntax;
