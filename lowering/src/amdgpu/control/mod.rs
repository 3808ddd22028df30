//! Control flow for a wave whose lanes may go different ways.
//!
//! Blocks run in one fixed order, in which each loop and each dominator subtree is consecutive.
//! When lanes part, those bound for a later block *wait* there while the others go on. A block
//! that lanes may wait at is *gathered*: it starts by making them the active ones, and is skipped
//! if there are none. All other edges stay real jumps, so uniform branches stay scalar. This is
//! partial linearization, with the masks in scalar registers.
//!
//! The original CFG remains the one that each lane follows, and vector registers are allocated
//! along it.

mod descriptors;
mod elect;
mod escapes;
mod linearize;
mod normalize;
mod tuples;
mod unchanging;
mod uniformity;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

pub use linearize::linearize;
pub use tuples::words_of;
pub use uniformity::Uniformity;

use crate::{
    Result,
    cfg::{Block, Dominators, Loop, Loops, Order},
    ir::{Function, Symbols, Value},
};

/// Blocks, as positions in the order, rising.
type Positions = SmallVec<[u32; 4]>;

/// How a wave moves through a function.
pub struct Waves {
    loops: Loops,
    positions: SecondaryMap<Block, u32>,
    values: SecondaryMap<Value, Uniformity>,
    blocks: SecondaryMap<Block, Visit>,
    /// The loops that lanes may leave at different times.
    divergent_loops: SecondaryMap<Loop, bool>,
    overwritten_loads: FxHashSet<Value>,
}

/// What holds when a wave comes to a block.
#[derive(Clone, Default)]
struct Visit {
    /// The later blocks that lanes may be waiting at.
    waiting: Positions,
    is_gathered: bool,
    /// An earlier block, all of whose lanes are sure to come here, and no others.
    anchor: Option<Block>,
}

/// Brings a legal function into the shape that `linearize` needs, and analyzes it.
pub fn analyze(function: &mut Function, symbols: &Symbols, chip: super::Chip) -> Result<Waves> {
    let mut waves = survey(function, symbols)?;
    if elect::add_in_one_lane(function, &waves, chip) {
        waves = survey(function, symbols)?;
    }
    if descriptors::take_in_turns(function, &waves) {
        waves = survey(function, symbols)?;
    }
    waves.keep_in_lanes(function);
    Ok(waves)
}

fn survey(function: &mut Function, symbols: &Symbols) -> Result<Waves> {
    normalize::normalize(function)?;
    tuples::confine(function);
    let cfg = function.cfg();
    let dominators = Dominators::new(cfg, &Order::new(cfg));
    let loops = Loops::new(
        cfg,
        &Order::from_blocks(dominators.preorder().to_vec()),
        &dominators,
    );
    let mut waves = Waves {
        loops,
        positions: SecondaryMap::new(),
        values: function.value_table(),
        blocks: SecondaryMap::new(),
        divergent_loops: SecondaryMap::new(),
        overwritten_loads: FxHashSet::default(),
    };
    for (position, &block) in (0..).zip(waves.loops.nested_order()) {
        waves.positions[block] = position;
    }
    waves.find_anchors(function, &dominators);
    waves.propagate(function, symbols);
    Ok(waves)
}

impl Waves {
    fn order(&self) -> &[Block] {
        self.loops.nested_order()
    }

    fn block_at(&self, position: u32) -> Block {
        self.order()[position as usize]
    }

    /// A block has an anchor if no edge between the two leads past it.
    fn find_anchors(&mut self, function: &Function, dominators: &Dominators) {
        // The positions whose edges may still lead past the current one, each with its furthest.
        let mut open = Vec::<(u32, u32)>::new();
        for (position, &block) in (0..).zip(self.loops.nested_order()) {
            while open
                .pop_if(|&mut (_, furthest)| furthest <= position)
                .is_some()
            {}
            let mut anchor = dominators.parent(block);
            while let Some(left) = anchor.and_then(|anchor| self.loops.innermost(anchor))
                && !self.loops.contains(left, block)
            {
                anchor = dominators.parent(self.loops.header(left));
            }
            let is_enclosed = |&anchor: &Block| {
                open.last()
                    .is_none_or(|&(from, _)| from < self.positions[anchor])
            };
            self.blocks[block].anchor = anchor.filter(is_enclosed);
            let successors = function.cfg().successors(block).iter();
            open.extend(
                successors
                    .map(|&to| self.positions[to])
                    .max()
                    .map(|furthest| (position, furthest)),
            );
        }
    }
}

/// Adds to a rising list.
fn insert(positions: &mut Positions, position: u32) {
    if let Err(index) = positions.binary_search(&position) {
        positions.insert(index, position);
    }
}
