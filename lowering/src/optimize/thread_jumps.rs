//! Gives a predecessor its own copy of a small block whose branch it decides.
//!
//! Short-circuit conditions and inlined predicates leave such blocks. The next simplification
//! folds the branch in each copy.

use dialects::Op;

use super::duplicate::{duplicate_targets, is_duplicable};
use crate::{
    analysis::Flow,
    cfg::Block,
    ir::{Function, Opcode, Value},
};

const LARGEST_BLOCK: usize = 4;
const MOST_PREDECESSORS: usize = 16;

/// Returns whether anything changed.
pub(super) fn run(function: &mut Function, flow: &Flow) -> bool {
    let mut edges = Vec::new();
    for &block in flow.order.blocks() {
        let predecessors = function.cfg().predecessors(block);
        // Going around a loop's header would give the loop a second entry.
        if (2..=MOST_PREDECESSORS).contains(&predecessors.len())
            && flow.loops.headed_by(block).is_none()
            && let Some(phi) = deciding_phi(function, block)
            && is_duplicable(function, block, LARGEST_BLOCK)
            && (predecessors.iter()).all(|&p| flow.order.position(p) < flow.order.position(block))
        {
            let decided = (predecessors.iter().zip(function.operands(phi)))
                .filter(|&(_, &value)| function.as_bits(value).is_some())
                .map(|(&from, _)| (from, block));
            edges.extend(decided.take(predecessors.len() - 1));
        }
    }
    // Later blocks first, so that each copy is made while its block has the edges seen above.
    edges.reverse();
    if !edges.is_empty() {
        duplicate_targets(function, &edges);
    }
    !edges.is_empty()
}

/// The phi of `block` that its branch tests, directly or against a constant.
fn deciding_phi(function: &Function, block: Block) -> Option<Value> {
    let branch = function.terminator(block);
    if function.opcode(branch) != Opcode::Branch {
        return None;
    }
    let mut tested = function.operand(branch, 0);
    if let Some(Op::ICmp(_)) = function.op(tested) {
        function.as_bits(function.operand(tested, 1))?;
        tested = function.operand(tested, 0);
    }
    (function.is_phi(tested) && function.block_of(tested) == Some(block)).then_some(tested)
}
