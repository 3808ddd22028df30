//! The one test binary that links MLIR. Each module is a topic.

mod abi;
mod batch;
mod both_hosts;
mod cli;
mod explain;
mod input;
mod invocation;
mod kernels;
mod passes;
mod plugin;
mod run;
mod syntax;
