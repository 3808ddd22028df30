//! A faster way through some or all of a loop's iterations.
//!
//! ```text
//! preheader ─► entry ─► what the caller builds ─► end ─► exit
//!     └──────────────► rejoin ◄───────────────────┘       ▲
//!                         └────► the original loop ───────┘
//! ```

use smallvec::SmallVec;

use crate::analysis::Shape;
use crate::{
    cfg::Block,
    ir::{Builder, Function, Position, Value},
};

pub(super) struct Detour {
    /// Empty, for the caller to fill.
    pub entry: Block,
    /// The original loop's new preheader.
    pub rejoin: Block,
    pub exit: Block,
    /// Each phi of the exit, with the loop's value that it passes on to whatever follows.
    pub results: Vec<(Value, Value)>,
    header: Block,
}

impl Detour {
    /// Takes the detour if `is_taken`, which the preheader has. The loop's body is `blocks`.
    pub fn open(function: &mut Function, shape: &Shape, blocks: &[Block], is_taken: Value) -> Self {
        let exit = shape.exit.expect("a counted loop has one exit");
        let results = gather_results(function, blocks, exit);
        let [entry, rejoin] = fork(function, shape, is_taken);
        Self {
            entry,
            rejoin,
            exit,
            results,
            header: shape.header,
        }
    }

    /// After the detour's edge to the exit: says what it has for each of the loop's results.
    pub fn deliver(&self, function: &mut Function, own: impl Fn(Value) -> Value) {
        for &(phi, value) in &self.results {
            function.push_operand(phi, own(value));
        }
    }

    /// After the detour's edge to `rejoin`: says where it leaves one of the loop's phis.
    pub fn resume(&self, function: &mut Function, phi: Value, value: Value) {
        let start = function.incoming(phi, self.rejoin);
        let either = function.add_phi(self.rejoin, function.ty(phi), &[start, value]);
        self.restart(function, phi, either);
    }

    /// The same, with a value that is right whether or not the detour was taken.
    pub fn restart(&self, function: &mut Function, phi: Value, value: Value) {
        let column = function.cfg().predecessor_index(self.rejoin, self.header);
        function.set_operand(phi, column, value);
    }
}

/// Makes the preheader branch. Gives the empty block that it goes to if `is_taken`, and the loop's
/// new preheader.
pub(super) fn fork(function: &mut Function, shape: &Shape, is_taken: Value) -> [Block; 2] {
    let stay = function.split_edge(shape.preheader, shape.header);
    let (entry, jump) = (function.add_block(), function.terminator(shape.preheader));
    let loc = function.loc(jump);
    function.remove(jump);
    function.remove_edge(shape.preheader, stay);
    Builder::new(function, Position::End(shape.preheader), loc).branch(is_taken, entry, stay);
    [entry, stay]
}

/// Routes every use after the loop through a phi of the exit.
fn gather_results(function: &mut Function, blocks: &[Block], exit: Block) -> Vec<(Value, Value)> {
    for phi in function.phis(exit).collect::<Vec<_>>() {
        function.replace_uses(phi, function.operand(phi, 0));
        function.remove(phi);
    }
    let mut results = Vec::new();
    let body = blocks
        .iter()
        .flat_map(|&block| function.instructions(block));
    for value in body.collect::<Vec<_>>() {
        let is_inside = |user| (function.block_of(user)).is_some_and(|at| blocks.contains(&at));
        let outside: SmallVec<[(Value, usize); 4]> = (function.uses(value))
            .filter(|&(user, _)| !is_inside(user))
            .collect();
        if !outside.is_empty() {
            let phi = function.add_phi(exit, function.ty(value), &[value]);
            for (user, index) in outside {
                function.set_operand(user, index, phi);
            }
            results.push((phi, value));
        }
    }
    results
}
