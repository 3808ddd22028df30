//! Rewrites a function into the types and operations that its target can select.

mod legality;

pub use legality::Legality;

use crate::{Result, Target, ir};

/// Returns whether anything changed.
pub fn legalize(_function: &mut ir::Function, _target: &dyn Target) -> Result<bool> {
    Ok(false)
}
