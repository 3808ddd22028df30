//! The analyses of a function's control flow that most passes want together.

use crate::{
    cfg::{Block, Dominators, Loops, Order},
    ir::{Function, Opcode, Value},
};

/// Valid until an edge is added or a block is merged.
pub struct Flow {
    pub order: Order,
    pub dominators: Dominators,
    pub loops: Loops,
}

impl Flow {
    pub fn new(function: &Function) -> Self {
        Self::in_order(function, Order::new(function.cfg()))
    }

    /// Whether control may come to some of `blocks` twice.
    pub fn may_repeat(&self, function: &Function, blocks: &[Block]) -> bool {
        let closes_odd_cycle = |&from: &Block| {
            function.cfg().successors(from).iter().any(|&to| {
                self.order.position(to) <= self.order.position(from)
                    && !self.dominators.dominates(to, from)
            })
        };
        blocks
            .iter()
            .any(|&block| self.loops.innermost(block).is_some())
            || self.order.blocks().iter().any(closes_odd_cycle)
    }

    pub fn in_order(function: &Function, order: Order) -> Self {
        let dominators = Dominators::new(function.cfg(), &order);
        let loops = Loops::new(function.cfg(), &order, &dominators);
        Self {
            order,
            dominators,
            loops,
        }
    }
}

/// Where an operand must be available: a phi reads it at the end of a predecessor.
pub fn block_of_use(function: &Function, user: Value, index: usize) -> Block {
    let block = function.block_of(user).expect("a user is in a block");
    match function.opcode(user) {
        Opcode::Phi => function.cfg().predecessors(block)[index],
        _ => block,
    }
}

/// The first instruction of `block` that is not a phi.
pub fn first_after_phis(function: &Function, block: Block) -> Value {
    let mut instructions = function.instructions(block);
    let first = instructions.find(|&value| !function.is_phi(value));
    first.expect("a block ends in a terminator")
}
