//! The one test binary that links MLIR. Each module is a topic.

mod abi;
mod batch;
mod both_hosts;
mod c_api;
mod cli;
mod docs;
mod explain;
mod files;
mod fuzz;
mod gpu_input;
mod gpu_kernels;
mod input;
mod installed;
mod invocation;
mod kernels;
mod library;
mod limits;
mod linking;
mod passes;
mod plugin;
mod real_programs;
mod release;
mod run;
mod stored;
mod syntax;
mod unwind;
