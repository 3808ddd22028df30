//! The conditions that dominating branches have decided.

use dialects::Op;

use crate::{
    analysis::{Comparison, condition_on_entry},
    cfg::{Block, Dominators},
    ir::{Function, Value},
};

/// How many of the nearest facts a query reads. It keeps each query constant in time.
const SEARCH_DEPTH: usize = 12;

#[derive(Default)]
pub(super) struct Facts {
    /// Each holds in the blocks that its block dominates. The outermost come first.
    stack: Vec<(Block, Value, bool)>,
}

impl Facts {
    /// Moves to the next block in dominator preorder.
    pub fn enter(&mut self, function: &Function, dominators: &Dominators, block: Block) {
        let has_ended = |fact: &mut (Block, Value, bool)| !dominators.dominates(fact.0, block);
        while self.stack.pop_if(has_ended).is_some() {}
        let Some((condition, truth)) = condition_on_entry(function, block) else {
            return;
        };
        self.stack.push((block, condition, truth));
        let joint = if truth { Op::And } else { Op::Or };
        if let Some(parts) = function.matches::<2>(condition, joint) {
            self.stack.extend(parts.map(|part| (block, part, truth)));
        }
    }

    /// The outcome of a comparison here, if it is known.
    pub fn outcome(&self, function: &Function, query: Comparison) -> Option<bool> {
        let mut nearest = self.stack.iter().rev().take(SEARCH_DEPTH);
        nearest.find_map(|&(_, known, truth)| {
            Comparison::of(function, known, truth)?.decides(function, query)
        })
    }

    /// The value of a condition here, if it is known.
    pub fn truth(&self, function: &Function, condition: Value) -> Option<bool> {
        if let Some(bits) = function.as_bits(condition) {
            return Some(bits != 0);
        }
        let query = Comparison::of(function, condition, true);
        let mut nearest = self.stack.iter().rev().take(SEARCH_DEPTH);
        nearest.find_map(|&(_, known, truth)| {
            if known == condition {
                return Some(truth);
            }
            Comparison::of(function, known, truth)?.decides(function, query?)
        })
    }
}
