//! Legalization: rewrites a function into the types and operations that its target can select.
//!
//! [`legality`] describes the result. One scan finds out whether there is anything to do. Then
//! `control` replaces the instructions that need branches, and `sweep` replaces the rest through
//! `builder`, which knows a remedy for each type and operation.

mod bits;
mod builder;
mod calls;
mod check;
mod control;
mod conversions;
mod division;
mod dots;
mod floats;
mod fold;
mod halves;
mod integers;
mod lanes;
mod lanewise;
pub mod legality;
mod machine;
mod masked;
mod masks;
mod memory;
mod parts;
mod promote;
mod reductions;
mod results;
mod shuffles;
mod sine_cosine;
mod sweep;
#[cfg(test)]
pub(crate) mod tests;

use dialects::Op;
pub use legality::Legality;
use machine::Machine;
pub use sine_cosine::pair_sines_with_cosines;

use crate::{
    Result, Target,
    ir::{Function, Value},
};

/// Returns whether anything changed.
pub fn legalize(function: &mut Function, target: &dyn Target) -> Result<bool> {
    legalize_for(function, target.legality())
}

fn legalize_for(function: &mut Function, rules: &dyn Legality) -> Result<bool> {
    let machine = Machine::new(rules);
    let moved_results = results::move_to_memory(function, machine);
    let mut needs_sweep = !machine.accepts_signature(&function.signature);
    let mut needs_control = false;
    let mut accepted = check::Accepted::new(machine);
    for value in function.values() {
        if function.block_of(value).is_none() {
            continue;
        }
        if accepted.is_like(function, value) {
            continue;
        }
        if control::handles(function.opcode(value), machine) {
            // The sweep follows, and takes what is left.
            needs_control |= !machine.accepts(function, value);
        } else if !needs_sweep {
            needs_sweep = !accepted.check(function, value) || starts_shuffle(function, value);
        }
    }
    if needs_control {
        control::expand(function, machine)?;
    }
    if needs_sweep || needs_control {
        sweep::sweep(function, machine)?;
    }
    Ok(needs_sweep || needs_control || moved_results)
}

/// Whether `value` moves a lane between vectors, and another insertion follows.
fn starts_shuffle(function: &Function, value: Value) -> bool {
    lanes::continues_chain(function, value)
        && function.op(function.operand(value, 1)) == Some(Op::ExtractLane)
}
