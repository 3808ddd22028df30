//! Block placement: the order of blocks in which the fewest branches are taken.
//!
//! Each block is followed by its likeliest successor, once nearly all that leads there is placed.
//! A loop stays together, and cold blocks go to the end of the function.

use cranelift_entity::SecondaryMap;

use super::Function;
use crate::{
    analysis::Frequencies,
    cfg::{Block, Loop},
};

/// Taking a block early sends its other predecessors out of line, where each costs two branches.
/// So the edge must run this many times as often as theirs.
const LEAD: f32 = 2.5;
/// The same after one arm of a diamond, where the usual order costs both arms a branch.
const LEAD_OF_AN_ARM: f32 = 1.4;
/// A latch goes ahead of its header if no one way to it has more than this share of its runs.
const LARGEST_SHARE: f32 = 0.65;

/// `onward` says where each skipped block leads.
pub fn order(
    function: &Function,
    frequencies: &Frequencies,
    onward: &SecondaryMap<Block, Option<Block>>,
) -> Vec<Block> {
    let mut placement = Placement {
        function,
        frequencies,
        onward,
        awaited: function.cfg.block_table(),
        is_placed: function.cfg.block_table(),
        open: vec![(None, &function.layout)],
        order: Vec::with_capacity(function.layout.len()),
    };
    for &block in &function.layout {
        placement.count_edges(block, 1.0);
    }
    let mut next = Some(Block::ENTRY);
    while let Some(block) = next {
        placement.enter(block);
        next = placement.follower(block);
    }
    let cold = (function.layout.iter()).filter(|&&block| !placement.is_placed[block]);
    placement.order.extend(cold);
    placement.order
}

struct Placement<'a> {
    function: &'a Function,
    frequencies: &'a Frequencies,
    onward: &'a SecondaryMap<Block, Option<Block>>,
    /// How often each block is entered from those not yet placed, other than round its loop.
    awaited: SecondaryMap<Block, f32>,
    is_placed: SecondaryMap<Block, bool>,
    /// The function and the loops being placed, each with the blocks that may be left in it.
    open: Vec<(Option<Loop>, &'a [Block])>,
    order: Vec<Block>,
}

impl<'a> Placement<'a> {
    /// The successors of `block`, and how often it goes to each.
    fn edges(&self, block: Block) -> impl Iterator<Item = (Block, f32)> + use<'a> {
        let (runs, onward) = (&self.frequencies.runs, self.onward);
        let successors = self.function.cfg.successors(block).iter();
        successors.map(move |&to| (onward[to].unwrap_or(to), runs[to].min(runs[block])))
    }

    fn count_edges(&mut self, block: Block, sign: f32) {
        let loops = &self.function.loops;
        for (to, runs) in self.edges(block) {
            if loops
                .headed_by(to)
                .is_none_or(|id| !loops.contains(id, block))
            {
                self.awaited[to] += sign * runs;
            }
        }
    }

    fn is_waiting(&self, block: Block) -> bool {
        !self.is_placed[block] && self.onward[block].is_none() && !self.frequencies.is_cold[block]
    }

    fn place(&mut self, block: Block) {
        self.is_placed[block] = true;
        self.order.push(block);
        self.count_edges(block, -1.0);
    }

    fn enter(&mut self, block: Block) {
        let loops = &self.function.loops;
        if let Some(id) = loops.headed_by(block) {
            self.open.push((Some(id), loops.blocks(id)));
            if let Some(latch) = self.latch_to_put_first(id) {
                if let Some(arm) = self.arm_before(latch, id) {
                    self.place(arm);
                }
                self.place(latch);
            }
        }
        self.place(block);
    }

    /// A block that goes back to the header, and that a branch mostly has to be taken to anyway.
    /// Ahead of the header it falls into that.
    fn latch_to_put_first(&self, id: Loop) -> Option<Block> {
        let (cfg, loops) = (&self.function.cfg, &self.function.loops);
        let (header, runs) = (loops.header(id), &self.frequencies.runs);
        let leaves = |from| (cfg.successors(from).iter()).any(|&to| !loops.contains(id, to));
        let gains = |last: Block| {
            let ways = cfg.predecessors(last);
            match (self.onward[last], ways) {
                (None, &[only]) => leaves(only).then_some(last),
                (None, _) => Some(last),
                // Its branch also leaves the loop, which then costs a branch taken.
                (Some(_), &[latch]) => self.is_mostly_jumped_to(latch).then_some(latch),
                (Some(_), _) => None,
            }
        };
        let may_move = |&latch: &Block| {
            latch != header
                && self.is_waiting(latch)
                && loops.innermost(latch) == Some(id)
                && runs[latch] * 3.0 > runs[header]
        };
        let inside =
            (cfg.predecessors(header).iter().copied()).filter(|&from| loops.contains(id, from));
        let latches = inside.filter_map(gains).filter(may_move);
        latches.max_by(|&a, &b| runs[a].total_cmp(&runs[b]))
    }

    /// Whether most ways to `block` must take a branch, whichever of them falls into it.
    fn is_mostly_jumped_to(&self, block: Block) -> bool {
        let runs = &self.frequencies.runs;
        let mut ways = self.function.cfg.predecessors(block).iter();
        ways.all(|&from| runs[from] <= LARGEST_SHARE * runs[block])
    }

    /// The only way to `latch`, if that is mostly jumped to as well, or is one arm of the header's
    /// branch. The other arm then follows the header, and each way round takes one branch.
    fn arm_before(&self, latch: Block, id: Loop) -> Option<Block> {
        let (cfg, loops) = (&self.function.cfg, &self.function.loops);
        let (&[arm], header) = (cfg.predecessors(latch), loops.header(id)) else {
            return None;
        };
        let is_inside = |&to: &Block| loops.contains(id, to);
        let fits = match cfg.predecessors(arm) {
            &[only] => only == header && cfg.successors(header).iter().all(is_inside),
            _ => arm != header && loops.innermost(arm) == Some(id) && self.is_mostly_jumped_to(arm),
        };
        (fits && self.is_waiting(arm)).then_some(arm)
    }

    /// The block to place after `last`.
    fn follower(&mut self, last: Block) -> Option<Block> {
        let loops = &self.function.loops;
        loop {
            let (around, mut left) = self.open.pop()?;
            while left.first().is_some_and(|&block| !self.is_waiting(block)) {
                left = &left[1..];
            }
            let Some(&earliest) = left.first() else {
                continue;
            };
            self.open.push((around, left));
            let lead = match self.function.cfg.successors(last) {
                [_] => LEAD_OF_AN_ARM,
                _ => LEAD,
            };
            let is_ready = |&(to, runs): &(Block, f32)| {
                self.is_waiting(to)
                    && around.is_none_or(|id| loops.contains(id, to))
                    && runs >= lead * self.awaited[to]
            };
            let likeliest = (self.edges(last).filter(is_ready))
                .reduce(|best, edge| if edge.1 > best.1 { edge } else { best });
            return Some(likeliest.map_or(earliest, |(to, _)| to));
        }
    }
}
