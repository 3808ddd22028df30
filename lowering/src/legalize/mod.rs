//! Rewrites a function into the types and operations that its target can select.

use dialects::{Element, Type};

use crate::{Result, Target, ir};

/// What a target's selector accepts.
pub trait Legality: Sync {
    /// The most lanes of `element` in one register; 1 if it has no vectors of them. Vectors with
    /// fewer lanes, if a power of two and at least 2, are legal too, in the register's low lanes.
    fn max_lanes(&self, element: Element) -> u32;

    /// Whether the selector accepts `opcode` on legal types: that of its result, and that of the
    /// operand that tells most about it (the first; for a store, the value).
    fn supports(&self, opcode: ir::Opcode, result: Type, operand: Type) -> bool;
}

/// Returns whether anything changed.
pub fn legalize(_function: &mut ir::Function, _target: &dyn Target) -> Result<bool> {
    Ok(false)
}
