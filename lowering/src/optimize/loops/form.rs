//! Loop canonicalization: gives each loop one way in, one way round, and a block of its own after
//! an exiting latch.

use smallvec::SmallVec;

use crate::{
    SourceLoc,
    analysis::{Flow, LoopShape, other_successor},
    cfg::Block,
    ir::{Builder, Function, Position, Value},
};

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

impl LoopShape {
    /// Gives a phi of the header its value on entry and its value after an iteration.
    pub(super) fn fill_phi(&self, function: &mut Function, phi: Value, start: Value, next: Value) {
        let enters_first = function.cfg().predecessors(self.header)[0] == self.preheader;
        let operands = if enters_first {
            [start, next]
        } else {
            [next, start]
        };
        function.set_operands(phi, &operands);
    }

    /// Where the source has the loop.
    pub(super) fn location(&self, function: &Function) -> SourceLoc {
        function.loc(function.terminator(self.latch))
    }

    /// Builds at the end of the preheader.
    pub(super) fn before_loop<'f>(&self, function: &'f mut Function) -> Builder<'f> {
        let jump = function.terminator(self.preheader);
        Builder::before(function, jump)
    }
}
