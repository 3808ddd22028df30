//! Control-flow graphs and their analyses, shared by the SSA and the machine IR.

mod dominators;
mod loops;
mod order;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;

pub use dominators::Dominators;
pub use loops::{Loop, Loops};
pub use order::Order;

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "b");

impl Block {
    /// Where a function starts. No edge leads to it.
    pub const ENTRY: Self = Self(0);
}

/// Blocks and the edges between them. At most one edge leads from one block to another.
///
/// Order matters: a phi has an operand for each predecessor, and a branch names its successors
/// by position.
#[derive(Clone, Default)]
pub struct Cfg {
    edges: PrimaryMap<Block, Edges>,
}

#[derive(Default)]
struct Edges {
    predecessors: SmallVec<[Block; 4]>,
    successors: SmallVec<[Block; 4]>,
}

/// `SmallVec`'s own `clone` goes block by block.
impl Clone for Edges {
    fn clone(&self) -> Self {
        Self {
            predecessors: SmallVec::from_slice(&self.predecessors),
            successors: SmallVec::from_slice(&self.successors),
        }
    }
}

impl Cfg {
    pub fn add_block(&mut self) -> Block {
        self.edges.push(Edges::default())
    }

    /// One more than the highest block number.
    pub fn block_count(&self) -> usize {
        self.edges.len()
    }

    /// A table with room for every block so far, so that filling it never has to grow it.
    pub fn block_table<T: Clone + Default>(&self) -> SecondaryMap<Block, T> {
        let mut table = SecondaryMap::new();
        table.resize(self.block_count());
        table
    }

    /// Every block ever added, reachable or not.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + use<> {
        self.edges.keys()
    }

    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.edges[block].predecessors
    }

    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        &self.edges[block].successors
    }

    /// The position of `from` among the predecessors of `to`.
    pub fn predecessor_index(&self, from: Block, to: Block) -> usize {
        position(self.predecessors(to), from)
    }

    /// Adds the last successor of `from` and the last predecessor of `to`.
    pub fn add_edge(&mut self, from: Block, to: Block) {
        self.edges[from].successors.push(to);
        self.edges[to].predecessors.push(from);
    }

    /// Removes an edge. The last predecessor of `to` moves to the position that is returned.
    pub fn remove_edge(&mut self, from: Block, to: Block) -> usize {
        let successors = &mut self.edges[from].successors;
        successors.remove(position(successors, to));
        self.forget_predecessor(from, to)
    }

    /// The same for the last successor of `from`, which takes no search.
    pub fn remove_last_edge(&mut self, from: Block) -> usize {
        let to = self.edges[from].successors.pop().expect("the edge exists");
        self.forget_predecessor(from, to)
    }

    /// Points an edge at `new`, as its last predecessor. Returns what `remove_edge` would.
    pub fn redirect_edge(&mut self, from: Block, old: Block, new: Block) -> usize {
        replace(&mut self.edges[from].successors, old, new);
        self.edges[new].predecessors.push(from);
        self.forget_predecessor(from, old)
    }

    /// Routes an edge through `middle`, which has none, keeping its position at both ends.
    pub fn split_edge(&mut self, from: Block, to: Block, middle: Block) {
        replace(&mut self.edges[from].successors, to, middle);
        replace(&mut self.edges[to].predecessors, from, middle);
        self.edges[middle].predecessors.push(from);
        self.edges[middle].successors.push(to);
    }

    /// Hands the outgoing edges of `old` to `new`, which has none, keeping their positions.
    pub fn move_successors(&mut self, old: Block, new: Block) {
        let successors = std::mem::take(&mut self.edges[old].successors);
        for &successor in &successors {
            replace(&mut self.edges[successor].predecessors, old, new);
        }
        self.edges[new].successors = successors;
    }

    /// Exchanges the two successors of `block`.
    pub fn swap_successors(&mut self, block: Block) {
        self.edges[block].successors.swap(0, 1);
    }

    fn forget_predecessor(&mut self, from: Block, to: Block) -> usize {
        let index = self.predecessor_index(from, to);
        self.edges[to].predecessors.swap_remove(index);
        index
    }
}

fn position(blocks: &[Block], block: Block) -> usize {
    let found = blocks.iter().position(|&other| other == block);
    found.expect("the edge exists")
}

fn replace(blocks: &mut [Block], old: Block, new: Block) {
    blocks[position(blocks, old)] = new;
}
