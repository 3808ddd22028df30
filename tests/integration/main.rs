//! The one test binary that links MLIR. Each module is a topic.

mod batch;
mod kernels;
mod run;
