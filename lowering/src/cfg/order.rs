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
        let mut path = vec![(Block::ENTRY, cfg.successors(Block::ENTRY).iter())];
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
        Self::from_blocks(blocks)
    }

    /// Another such order.
    pub fn from_blocks(blocks: Vec<Block>) -> Self {
        let mut positions = SecondaryMap::with_default(UNREACHED);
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

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.positions[block] != UNREACHED
    }
}
