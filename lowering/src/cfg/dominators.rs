//! The dominator tree, by Cooper, Harvey and Kennedy's iteration, with constant-time queries.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};

use super::{Block, Cfg, Order};

/// Which reachable blocks lie on every path to which others.
#[derive(Clone)]
pub struct Dominators {
    nodes: SecondaryMap<Block, Node>,
    preorder: Vec<Block>,
}

#[derive(Clone, Default)]
struct Node {
    parent: PackedOption<Block>,
    /// The subtree is `size` blocks of the preorder, from `start` on.
    start: u32,
    size: u32,
}

impl Dominators {
    pub fn new(cfg: &Cfg, order: &Order) -> Self {
        let mut found = Parents::new(order.blocks().len());
        found.refine(cfg, order);
        let tree = Self::from_parents(cfg, order, &found.parents);
        // An edge back to a dominator changes nothing, and would cost a climb through its loop.
        let is_reducible = order.blocks().iter().all(|&from| {
            let is_harmless =
                |&to| order.position(to) > order.position(from) || tree.dominates(to, from);
            cfg.successors(from).iter().all(is_harmless)
        });
        if is_reducible {
            return tree;
        }
        while found.refine(cfg, order) {}
        Self::from_parents(cfg, order, &found.parents)
    }

    fn from_parents(cfg: &Cfg, order: &Order, parents: &[u32]) -> Self {
        let blocks = order.blocks();
        let mut sizes = vec![1; blocks.len()];
        for index in (1..blocks.len()).rev() {
            sizes[parents[index] as usize] += sizes[index];
        }
        let mut nodes = cfg.block_table::<Node>();
        nodes[Block::ENTRY].size = sizes[0];
        let mut preorder = vec![Block::ENTRY; blocks.len()];
        let mut next_child_start = vec![1; blocks.len()];
        for (index, &block) in blocks.iter().enumerate().skip(1) {
            let parent = parents[index] as usize;
            let (start, size) = (next_child_start[parent], sizes[index]);
            next_child_start[parent] += size;
            next_child_start[index] = start + 1;
            preorder[start as usize] = block;
            let parent = blocks[parent].into();
            nodes[block] = Node {
                parent,
                start,
                size,
            };
        }
        Self { nodes, preorder }
    }

    /// The immediate dominator; `None` for the entry.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent.expand()
    }

    /// Whether every path to `b` passes through `a`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (a, b) = (&self.nodes[a], &self.nodes[b]);
        b.start.wrapping_sub(a.start) < a.size
    }

    /// The nearest block that dominates both.
    pub fn common(&self, mut a: Block, b: Block) -> Block {
        while !self.dominates(a, b) {
            a = self.parent(a).expect("the entry dominates every block");
        }
        a
    }

    /// The tree in preorder, with siblings in reverse postorder.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }
}

/// The parent of each block, both as positions in the order.
struct Parents {
    parents: Vec<u32>,
    /// Marks blocks found to lie below the candidate, so that a wide join climbs each path once.
    climbed: Vec<u32>,
    join: u32,
}

impl Parents {
    const UNKNOWN: u32 = u32::MAX;

    fn new(count: usize) -> Self {
        let mut parents = vec![Self::UNKNOWN; count];
        parents[0] = 0;
        Self {
            parents,
            climbed: vec![0; count],
            join: 0,
        }
    }

    /// One sweep, of which the first sees only forward edges. Returns whether anything changed.
    fn refine(&mut self, cfg: &Cfg, order: &Order) -> bool {
        let Self {
            parents,
            climbed,
            join,
        } = self;
        let mut changed = false;
        for (index, &block) in order.blocks().iter().enumerate().skip(1) {
            *join += 1;
            let mut known = (cfg.predecessors(block).iter())
                .filter(|&&predecessor| order.is_reachable(predecessor))
                .map(|&predecessor| order.position(predecessor))
                .filter(|&predecessor| parents[predecessor as usize] != Self::UNKNOWN);
            let mut candidate = known.next().expect("a predecessor comes earlier");
            for mut other in known {
                while other != candidate && climbed[other as usize] != *join {
                    let lower = if other > candidate {
                        &mut other
                    } else {
                        &mut candidate
                    };
                    climbed[*lower as usize] = *join;
                    *lower = parents[*lower as usize];
                }
            }
            changed |= std::mem::replace(&mut parents[index], candidate) != candidate;
        }
        changed
    }
}
