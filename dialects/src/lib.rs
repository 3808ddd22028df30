//! The operations of rust-opt, what they mean, and the rules that rewrite them.
//!
//! Nothing here links MLIR. A rule sees a program through [`Graph`], which MLIR's operations
//! and the back end's SSA both implement.

pub mod analysis;
mod condition;
mod constant;
pub mod costs;
pub mod example;
mod expand;
mod factors;
mod flags;
mod float_classes;
mod format;
mod graph;
mod op;
pub mod rules;
pub mod semantics;
mod types;

pub use condition::{FloatCondition, IntCondition, Signedness};
pub use constant::Constant;
pub use expand::expand;
pub use factors::Factors;
pub use flags::{Denormals, Flags};
pub use float_classes::FloatClasses;
pub use format::Format;
pub use graph::Graph;
pub use op::{OPS, Op, OpInfo};
pub use types::{Element, Type};
