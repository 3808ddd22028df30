//! Loop rotation: moves a loop's test from its top to its bottom.
//!
//! The way in gets a copy of the header, as a guard. The body then runs at least once, so its loads
//! can be hoisted, and an iteration takes one branch instead of two.

use crate::analysis::{Flow, LoopShape};
use crate::{
    ir::{Function, Opcode},
    optimize::duplicate::{duplicate_targets, is_duplicable},
};

const LARGEST_HEADER: usize = 16;

/// Returns whether anything changed.
pub(in crate::optimize) fn run(function: &mut Function, flow: &Flow, shapes: &[LoopShape]) -> bool {
    let leaves = |shape: &LoopShape, block| {
        let mut successors = function.cfg().successors(block).iter();
        successors.any(|&to| !flow.loops.contains(shape.id, to))
    };
    let edges: Vec<_> = (shapes.iter())
        .filter(|shape| {
            leaves(shape, shape.header)
                && !leaves(shape, shape.latch)
                && function.opcode(function.terminator(shape.header)) == Opcode::Branch
                && is_duplicable(function, shape.header, LARGEST_HEADER)
        })
        .map(|shape| (shape.preheader, shape.header))
        .collect();
    if !edges.is_empty() {
        duplicate_targets(function, &edges);
    }
    !edges.is_empty()
}
