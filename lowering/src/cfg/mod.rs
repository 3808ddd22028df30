//! Control-flow graphs and their analyses, shared by the SSA and the machine IR.

mod block_list;
mod dominators;
mod loops;
mod order;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use block_list::BlockList;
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

#[derive(Clone, Default)]
struct Edges {
    predecessors: BlockList,
    successors: BlockList,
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
        self.edges[to].predecessors.position(from)
    }

    pub fn has_edge(&self, from: Block, to: Block) -> bool {
        self.edges[from].successors.find(to).is_some()
    }

    /// Adds the last successor of `from` and the last predecessor of `to`.
    pub fn add_edge(&mut self, from: Block, to: Block) {
        self.edges[from].successors.push(to);
        self.edges[to].predecessors.push(from);
    }

    /// Removes an edge. The last predecessor of `to` moves to the position that is returned.
    /// The later successors of `from` move up, so remove many from the last to the first.
    pub fn remove_edge(&mut self, from: Block, to: Block) -> usize {
        self.edges[from].successors.remove(to);
        self.forget_predecessor(from, to)
    }

    /// The same for the last successor of `from`.
    pub fn remove_last_edge(&mut self, from: Block) -> usize {
        let to = self.edges[from].successors.pop().expect("the edge exists");
        self.forget_predecessor(from, to)
    }

    /// Points an edge at `new`, as its last predecessor. Returns what `remove_edge` would.
    pub fn redirect_edge(&mut self, from: Block, old: Block, new: Block) -> usize {
        self.edges[from].successors.replace(old, new);
        self.edges[new].predecessors.push(from);
        self.forget_predecessor(from, old)
    }

    /// Routes an edge through `middle`, which has none, keeping its position at both ends.
    pub fn split_edge(&mut self, from: Block, to: Block, middle: Block) {
        self.edges[from].successors.replace(to, middle);
        self.edges[to].predecessors.replace(from, middle);
        self.edges[middle].predecessors.push(from);
        self.edges[middle].successors.push(to);
    }

    /// Hands the outgoing edges of `old` to `new`, which has none, keeping their positions.
    pub fn move_successors(&mut self, old: Block, new: Block) {
        let successors = std::mem::take(&mut self.edges[old].successors);
        for &successor in successors.iter() {
            self.edges[successor].predecessors.replace(old, new);
        }
        self.edges[new].successors = successors;
    }

    /// Exchanges the two successors of `block`.
    pub fn swap_successors(&mut self, block: Block) {
        self.edges[block].successors.swap_first_two();
    }

    fn forget_predecessor(&mut self, from: Block, to: Block) -> usize {
        let index = self.predecessor_index(from, to);
        self.edges[to].predecessors.swap_remove(index);
        index
    }
}
