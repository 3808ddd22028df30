//! Reverse postorder.

use cranelift_entity::SecondaryMap;

use super::{Block, Cfg};

const UNREACHED: u32 = u32::MAX;

/// The reachable blocks, each before its successors except along the edges that close cycles.
#[derive(Clone)]
pub struct Order {
    blocks: Vec<Block>,
    positions: SecondaryMap<Block, u32>,
}

impl Order {
    /// Where there is a choice, a block's first successor comes first.
    pub fn new(cfg: &Cfg) -> Self {
        let mut positions = SecondaryMap::with_default(UNREACHED);
        positions.resize(cfg.block_count());
        let mut blocks = Vec::with_capacity(cfg.block_count());
        let mut path = Vec::with_capacity(cfg.block_count().min(64));
        path.push((Block::ENTRY, cfg.successors(Block::ENTRY).iter()));
        positions[Block::ENTRY] = 0;
        while let Some((block, successors)) = path.last_mut() {
            if let Some(&next) = successors.rfind(|&&next| positions[next] == UNREACHED) {
                positions[next] = 0;
                path.push((next, cfg.successors(next).iter()));
            } else {
                blocks.push(*block);
                path.pop();
            }
        }
        blocks.reverse();
        Self::numbered(blocks, positions)
    }

    /// Another such order.
    pub fn from_blocks(blocks: Vec<Block>) -> Self {
        Self::numbered(blocks, SecondaryMap::with_default(UNREACHED))
    }

    fn numbered(blocks: Vec<Block>, mut positions: SecondaryMap<Block, u32>) -> Self {
        for (position, &block) in (0..).zip(&blocks) {
            positions[block] = position;
        }
        Self { blocks, positions }
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// The index of a reachable block in `blocks`.
    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.positions[block]
    }

    /// Whether some edge leads backwards.
    pub fn has_cycle(&self, cfg: &Cfg) -> bool {
        let leads_back = |(position, &from): (u32, &Block)| {
            (cfg.successors(from).iter()).any(|&to| self.position(to) <= position)
        };
        (0..).zip(&self.blocks).any(leads_back)
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.positions[block] != UNREACHED
    }
}
