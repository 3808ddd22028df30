//! The passes that improve the SSA before it is legalized.

mod tuning;

use crate::{Target, ir, pipeline::Observer};

pub use tuning::{Limits, Tuning};

/// The work that looks across functions.
pub fn optimize_module(_module: &mut ir::Module, _target: &dyn Target, _observer: Observer) {}

/// The work on one function, before legalization.
pub fn optimize_function(_function: &mut ir::Function, _target: &dyn Target, _observer: Observer) {}
