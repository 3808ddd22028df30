//! Equality propagation: gives a phi in a loop the constant that a branch has found its input to be.
//!
//! The processor predicts the branch, so what follows need not wait for the value, as in a matcher
//! that is usually in its first state.

use dialects::IntCondition;
use smallvec::SmallVec;

use crate::{
    analysis::{Comparison, Flow},
    ir::{Function, Opcode, Value},
};

/// Returns whether anything changed.
pub(in crate::optimize) fn run(function: &mut Function, flow: &Flow) -> bool {
    let mut changed = false;
    for &block in flow.order.blocks() {
        let branch = function.terminator(block);
        if function.opcode(branch) != Opcode::Branch {
            continue;
        }
        let Some(test) = Comparison::of(function, function.operand(branch, 0), true) else {
            continue;
        };
        let when_equal = match test.condition {
            IntCondition::Eq => function.cfg().successors(block)[0],
            IntCondition::Ne => function.cfg().successors(block)[1],
            _ => continue,
        };
        if function.as_bits(test.right).is_none() || flow.loops.innermost(when_equal).is_none() {
            continue;
        }
        let column = function.cfg().predecessor_index(block, when_equal);
        let takes_it = |&phi: &Value| function.operand(phi, column) == test.left;
        for phi in SmallVec::<[Value; 2]>::from_iter(function.phis(when_equal).filter(takes_it)) {
            function.set_operand(phi, column, test.right);
            changed = true;
        }
    }
    changed
}
