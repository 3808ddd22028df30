//! A faster way through some or all of a loop's iterations, and the [`Guard`] that chooses it.
//!
//! Vectorizing and partial unrolling build a main loop there, and leave the remainder of their
//! [`Turns`] to the original. Versioning and distribution put [copies](super::copy) there.
//!
//! ```text
//! preheader ─► entry ─► what the caller builds ─► end ─► exit
//!     └──────────────► rejoin ◄───────────────────┘       ▲
//!                         └────► the original loop ───────┘
//! ```

use dialects::{IntCondition, Op, Type};
use smallvec::SmallVec;

use crate::analysis::LoopShape;
use crate::{
    cfg::Block,
    ir::{Builder, Function, Position, Value},
};

/// What must all hold, ahead of a loop, for a detour to be taken.
#[derive(Default)]
pub(super) struct Guard(SmallVec<[Value; 8]>);

impl Guard {
    pub fn require(&mut self, test: Value) {
        self.0.push(test);
    }

    /// For a test that may be poison where the program would never have used what it reads.
    pub fn require_frozen(&mut self, b: &mut Builder, test: Value) {
        self.require(b.unary(Op::Freeze, test));
    }

    pub fn holds(self, b: &mut Builder) -> Value {
        let all = self.0.into_iter().reduce(|x, y| b.binary(Op::And, x, y));
        all.unwrap_or_else(|| b.bits(Type::I1, 1))
    }
}

/// How a main loop that does several iterations in each turn shares them with the remainder.
#[derive(Clone, Copy)]
pub(super) struct Turns {
    pub count: Value,
    /// The iterations that they do, and those that they leave.
    pub done: Value,
    pub left: Value,
}

impl Turns {
    pub fn new(b: &mut Builder, iterations: Value, each: u32) -> Self {
        let count = b.binary_int(Op::UDiv, iterations, each.into());
        Self {
            count,
            done: b.binary_int(Op::Mul, count, each.into()),
            left: b.binary_int(Op::URem, iterations, each.into()),
        }
    }

    pub fn are_any(self, b: &mut Builder) -> Value {
        is_any(b, self.count)
    }

    pub fn leave_any(self, b: &mut Builder) -> Value {
        is_any(b, self.left)
    }
}

fn is_any(b: &mut Builder, count: Value) -> Value {
    let ty = b.ty(count);
    let zero = b.int(ty, 0);
    b.compare(IntCondition::Ne, count, zero)
}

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
    pub fn open(
        function: &mut Function,
        shape: &LoopShape,
        blocks: &[Block],
        is_taken: Value,
    ) -> Self {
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

    /// Ends a main loop's detour: in the original if it has a remainder to run, and else at the exit.
    pub fn leave(&self, b: &mut Builder, turns: Turns) {
        let has_more = turns.leave_any(b);
        b.branch(has_more, self.rejoin, self.exit);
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
pub(super) fn fork(function: &mut Function, shape: &LoopShape, is_taken: Value) -> [Block; 2] {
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
