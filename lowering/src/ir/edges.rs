//! Edits to a function's control flow that keep its phis in step.

use dialects::{Flags, Type};

use super::{Builder, Function, Opcode, Position, Value};
use crate::cfg::{Block, Order};

const RARE: [Flags; 2] = [Flags::RARELY_TRUE, Flags::RARELY_FALSE];

impl Function {
    pub fn add_block(&mut self) -> Block {
        self.cfg.add_block()
    }

    /// Adds an edge. The caller pushes an operand onto each phi of `to`.
    pub fn add_edge(&mut self, from: Block, to: Block) {
        self.cfg.add_edge(from, to);
    }

    /// Removes an edge and its phi operands. The caller mends the terminator of `from`.
    pub fn remove_edge(&mut self, from: Block, to: Block) {
        let index = self.cfg.remove_edge(from, to);
        self.remove_phi_operands(to, index);
    }

    /// Removes all the edges that leave `from`, in the same way.
    pub fn remove_edges_from(&mut self, from: Block) {
        while let Some(&to) = self.cfg.successors(from).last() {
            let index = self.cfg.remove_last_edge(from);
            self.remove_phi_operands(to, index);
        }
    }

    /// Points an edge at `new`, which `from` does not reach yet. The caller pushes an operand
    /// onto each phi of `new`.
    pub fn redirect_edge(&mut self, from: Block, old: Block, new: Block) {
        let index = self.cfg.redirect_edge(from, old, new);
        self.remove_phi_operands(old, index);
    }

    /// Exchanges the two successors of `block`. The caller inverts the condition.
    pub fn swap_successors(&mut self, block: Block) {
        self.cfg.swap_successors(block);
        if let Some(rare) = self.rare_successor(block) {
            self.expect_not(block, 1 - rare);
        }
    }

    /// The index of the successor that the branch of `block` is expected not to take.
    pub fn rare_successor(&self, block: Block) -> Option<usize> {
        let branch = (self.last(block)).filter(|&last| self.opcode(last) == Opcode::Branch)?;
        RARE.iter()
            .position(|&way| self.flags(branch).contains(way))
    }

    /// Says so of the successor with this index.
    pub fn expect_not(&mut self, block: Block, successor: usize) {
        let branch = self.terminator(block);
        let others = self.flags(branch) - RARE[1 - successor];
        self.set_flags(branch, others | RARE[successor]);
    }

    /// What `phi` takes when control comes from `predecessor`.
    pub fn incoming(&self, phi: Value, predecessor: Block) -> Value {
        let block = self.block_of(phi).expect("a phi is in a block");
        self.operand(phi, self.cfg.predecessor_index(predecessor, block))
    }

    /// Whether control never gets to `block`, since it says so and does nothing first.
    pub fn is_dead_end(&self, block: Block) -> bool {
        (self.first(block)).is_some_and(|first| self.opcode(first) == Opcode::Unreachable)
    }

    /// Puts a new block, which only jumps, on an edge.
    pub fn split_edge(&mut self, from: Block, to: Block) -> Block {
        let middle = self.add_block();
        self.cfg.split_edge(from, to, middle);
        let loc = self.loc(self.terminator(from));
        Builder::new(self, Position::End(middle), loc).emit(Opcode::Jump, Type::VOID, &[]);
        middle
    }

    /// Splits each edge from a block with several successors to one with several predecessors
    /// or with phis, so that every edge has a place for copies.
    pub fn split_critical_edges(&mut self) {
        for from in self.cfg.blocks() {
            let count = self.cfg.successors(from).len();
            for index in (0..count).filter(|_| count > 1) {
                let to = self.cfg.successors(from)[index];
                if self.cfg.predecessors(to).len() > 1 || self.phis(to).next().is_some() {
                    self.split_edge(from, to);
                }
            }
        }
    }

    /// Moves `first` and all after it, and the outgoing edges, to the end of `block`, which has
    /// no successors. The caller ends or deletes the block they leave. Takes time for each moved
    /// instruction, so split one block in many places from its end backwards.
    pub fn move_tail(&mut self, first: Value, block: Block) {
        let old = self.block_of(first).expect("the tail is in a block");
        self.cfg.move_successors(old, block);
        let mut next = Some(first);
        while let Some(value) = next {
            next = self.next(value);
            self.place(value, Position::End(block));
        }
    }

    /// Deletes the blocks that `order` does not reach. Returns whether there were any.
    pub fn remove_unreachable_blocks(&mut self, order: &Order) -> bool {
        let unreachable: Vec<Block> = self.blocks().filter(|&b| !order.is_reachable(b)).collect();
        for &block in &unreachable {
            self.remove_edges_from(block);
            while let Some(value) = self.last(block) {
                self.remove(value);
            }
        }
        !unreachable.is_empty()
    }

    fn remove_phi_operands(&mut self, block: Block, index: usize) {
        let mut next = self.first(block);
        while let Some(phi) = next.filter(|&value| self.is_phi(value)) {
            self.swap_remove_operand(phi, index);
            next = self.next(phi);
        }
    }
}
