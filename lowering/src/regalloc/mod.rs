//! Register allocation.

use crate::{Result, mir};

/// Gives every register operand a physical register.
pub fn allocate(_function: &mut mir::Function) -> Result<()> {
    Ok(())
}

/// Checks that `after` computes what `before` does. Describes the first fault.
pub fn check(_before: &mir::Function, _after: &mir::Function) -> Result<(), String> {
    Err("the allocation checker is not written yet".into())
}
