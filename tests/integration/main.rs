//! The one test binary that links MLIR. Each module is a topic.

mod abi;
mod batch;
mod both_hosts;
mod c_api;
mod cli;
mod docs;
mod explain;
mod input;
mod installed;
mod invocation;
mod kernels;
mod library;
mod passes;
mod plugin;
mod run;
mod syntax;
