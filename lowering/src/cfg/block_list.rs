//! A block's predecessors or successors, in which one is found in constant time however many a
//! switch has made.

use std::ops::Deref;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Block;

/// A list up to this long is searched.
const LONGEST_SEARCHED: usize = 32;

#[derive(Default)]
pub(super) struct BlockList {
    blocks: SmallVec<[Block; 4]>,
    /// Once the list has been long: where each block was last put. It may since have left or moved
    /// up, and only then is it searched for.
    hints: Option<Box<FxHashMap<Block, u32>>>,
}

/// `SmallVec`'s own `clone` goes block by block.
impl Clone for BlockList {
    fn clone(&self) -> Self {
        Self {
            blocks: SmallVec::from_slice(&self.blocks),
            hints: self.hints.clone(),
        }
    }
}

impl Deref for BlockList {
    type Target = [Block];

    #[inline]
    fn deref(&self) -> &[Block] {
        &self.blocks
    }
}

impl BlockList {
    #[inline]
    pub fn find(&self, block: Block) -> Option<usize> {
        if let Some(hints) = &self.hints {
            let hint = *hints.get(&block)? as usize;
            if self.blocks.get(hint) == Some(&block) {
                return Some(hint);
            }
        }
        self.blocks.iter().position(|&other| other == block)
    }

    #[inline]
    pub fn position(&self, block: Block) -> usize {
        self.find(block).expect("the edge exists")
    }

    #[inline]
    pub fn push(&mut self, block: Block) {
        self.blocks.push(block);
        if self.hints.is_none() && self.blocks.len() > LONGEST_SEARCHED {
            self.hints = Some(Box::new(self.blocks.iter().copied().zip(0..).collect()));
        }
        self.note(self.blocks.len() - 1);
    }

    pub fn pop(&mut self) -> Option<Block> {
        self.blocks.pop()
    }

    /// Keeps the order of the rest.
    pub fn remove(&mut self, block: Block) {
        self.blocks.remove(self.position(block));
    }

    pub fn swap_remove(&mut self, index: usize) {
        self.blocks.swap_remove(index);
        self.note(index);
    }

    pub fn replace(&mut self, old: Block, new: Block) {
        let index = self.position(old);
        self.blocks[index] = new;
        self.note(index);
    }

    pub fn swap_first_two(&mut self) {
        self.blocks.swap(0, 1);
    }

    #[inline]
    fn note(&mut self, index: usize) {
        if let (Some(hints), Some(&block)) = (&mut self.hints, self.blocks.get(index)) {
            hints.insert(block, index as u32);
        }
    }
}
