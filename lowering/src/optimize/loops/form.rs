//! Gives each loop one way in, one way round, and a block of its own after an exiting latch.

use cranelift_entity::SecondaryMap;
use dialects::Flags;
use smallvec::SmallVec;

use crate::{
    cfg::{Block, Loop},
    ir::{Builder, Function, Position, Value},
    optimize::flow::Flow,
};

/// Loops with more levels inside them are left alone, so a pass may scan each loop whole.
const MOST_LEVELS: u32 = 8;

/// The landmarks of a loop in normal form.
#[derive(Clone, Copy)]
pub(in crate::optimize) struct Shape {
    pub id: Loop,
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    /// Where the latch leaves to, if that is the only way out.
    pub exit: Option<Block>,
    /// The last block that every iteration reaches.
    pub last_certain: Block,
}

/// Returns whether anything changed.
pub(in crate::optimize) fn normalize(function: &mut Function, flow: &Flow) -> bool {
    let blocks_before = function.cfg().block_count();
    let mut only_latches = Vec::new();
    for id in flow.loops.iter() {
        let header = flow.loops.header(id);
        let (latches, entries): (SmallVec<[Block; 4]>, SmallVec<[Block; 4]>) =
            (function.cfg().predecessors(header).iter().copied())
                .partition(|&from| flow.loops.contains(id, from));
        if entries.len() > 1 || function.cfg().successors(entries[0]).len() > 1 {
            funnel(function, &entries, header);
        }
        match latches[..] {
            [latch] if flow.loops.innermost(latch) == Some(id) => {
                only_latches.push((latch, header));
            }
            _ => funnel(function, &latches, header),
        }
    }
    for (latch, header) in only_latches {
        if let Some(exit) = other_successor(function, latch, header)
            && function.cfg().predecessors(exit).len() > 1
        {
            function.split_edge(latch, exit);
        }
    }
    function.cfg().block_count() != blocks_before
}

/// Routes the edges from `sources` to `to` through one new block.
fn funnel(function: &mut Function, sources: &[Block], to: Block) {
    if let &[only] = sources {
        function.split_edge(only, to);
        return;
    }
    let middle = function.add_block();
    let loc = function.loc(function.terminator(sources[0]));
    let phis: Vec<Value> = function.phis(to).collect();
    let merged: Vec<Value> = (phis.iter())
        .map(|&phi| function.add_phi(middle, function.ty(phi), &[]))
        .collect();
    for &from in sources {
        let column = function.cfg().predecessor_index(from, to);
        for (&phi, &merged) in phis.iter().zip(&merged) {
            function.push_operand(merged, function.operand(phi, column));
        }
        function.redirect_edge(from, to, middle);
    }
    Builder::new(function, Position::End(middle), loc).jump(to);
    for (phi, merged) in phis.into_iter().zip(merged) {
        function.push_operand(phi, merged);
    }
}

fn other_successor(function: &Function, block: Block, known: Block) -> Option<Block> {
    match *function.cfg().successors(block) {
        [a, other] | [other, a] if a == known => Some(other),
        _ => None,
    }
}

/// The loops that are in normal form, inner ones first.
pub(in crate::optimize) fn shapes(function: &Function, flow: &Flow) -> Vec<Shape> {
    let mut levels = SecondaryMap::<Loop, u32>::new();
    let mut shapes = Vec::new();
    for id in flow.loops.iter() {
        if let Some(parent) = flow.loops.parent(id) {
            levels[parent] = levels[parent].max(levels[id] + 1);
        }
        if levels[id] < MOST_LEVELS {
            shapes.extend(Shape::of(function, flow, id));
        }
    }
    shapes
}

impl Shape {
    fn of(function: &Function, flow: &Flow, id: Loop) -> Option<Self> {
        let (cfg, loops) = (function.cfg(), &flow.loops);
        let header = loops.header(id);
        let (preheader, latch) = match *cfg.predecessors(header) {
            [outside, latch] | [latch, outside] if !loops.contains(id, outside) => (outside, latch),
            _ => return None,
        };
        if cfg.successors(preheader).len() != 1 || loops.innermost(latch) != Some(id) {
            return None;
        }
        let mut exit = other_successor(function, latch, header)
            .filter(|&to| !loops.contains(id, to) && cfg.predecessors(to).len() == 1);
        let mut last_certain = latch;
        for &block in loops.blocks(id).iter().filter(|&&block| block != latch) {
            if (cfg.successors(block).iter()).any(|&to| !loops.contains(id, to)) {
                last_certain = flow.dominators.common(last_certain, block);
                exit = None;
            }
        }
        Some(Self {
            id,
            preheader,
            header,
            latch,
            exit,
            last_certain,
        })
    }

    /// Whether `value` is computed in the loop.
    #[inline]
    pub fn defines(&self, function: &Function, flow: &Flow, value: Value) -> bool {
        (function.block_of(value)).is_some_and(|block| flow.loops.contains(self.id, block))
    }

    /// The blocks that are in no inner loop, each after its dominators.
    pub fn own_blocks<'a>(&self, flow: &'a Flow) -> impl Iterator<Item = Block> + use<'a> {
        let id = self.id;
        let blocks = flow.loops.blocks(id).iter().copied();
        blocks.filter(move |&block| flow.loops.innermost(block) == Some(id))
    }

    /// Whether every iteration reaches `block`, unless a call on the way does not return.
    pub fn always_reaches(&self, flow: &Flow, block: Block) -> bool {
        flow.dominators.dominates(block, self.last_certain)
    }

    /// Whether another version of the loop does nearly all its work.
    pub fn runs_seldom(&self, function: &Function) -> bool {
        (function.flags(function.terminator(self.latch))).contains(Flags::SELDOM)
    }

    /// Gives a phi of the header its value on entry and its value after an iteration.
    pub fn fill_phi(&self, function: &mut Function, phi: Value, start: Value, next: Value) {
        let enters_first = function.cfg().predecessors(self.header)[0] == self.preheader;
        let operands = if enters_first {
            [start, next]
        } else {
            [next, start]
        };
        function.set_operands(phi, &operands);
    }

    /// Builds at the end of the preheader.
    pub fn before_loop<'f>(&self, function: &'f mut Function) -> Builder<'f> {
        let jump = function.terminator(self.preheader);
        Builder::before(function, jump)
    }
}
