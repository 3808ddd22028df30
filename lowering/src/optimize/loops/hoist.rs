//! Loop-invariant code motion (LICM): moves what is the same in every iteration to the preheader,
//! inner loops first.

use std::cell::OnceCell;

use super::promote;
use crate::{
    analysis::{Flow, LoopShape, Traffic, is_pure, location, may_trap},
    cfg::Block,
    ir::{Function, Opcode, Position, Value},
    optimize::Context,
};

/// In a loop with more blocks, a conditional one runs too seldom to be worth a register.
const MOST_BLOCKS_TO_SPECULATE: usize = 16;
/// Anything slower is hoisted only if the loop is sure to compute it.
const SLOWEST_SPECULATED: u32 = 20;

/// Hoists pure instructions and loads, and keeps in registers what is loaded and stored in one
/// place. It builds only phis. Returns whether anything changed.
pub(in crate::optimize) fn run(
    function: &mut Function,
    flow: &Flow,
    shapes: &[LoopShape],
    context: &Context,
) -> bool {
    let mut changed = false;
    for shape in shapes {
        let hoister = Hoister {
            flow,
            shape,
            context,
            traffic: OnceCell::new(),
        };
        let end = Position::Before(function.terminator(shape.preheader));
        let is_small = flow.loops.blocks(shape.id).len() <= MOST_BLOCKS_TO_SPECULATE;
        let mut stores_in_one_place = false;
        for block in shape.own_blocks(flow) {
            if !is_small && !hoister.is_hot(function, block) {
                continue;
            }
            let mut next = function.first(block);
            while let Some(value) = next {
                next = function.next(value);
                let is_invariant = |&operand: &Value| !shape.defines(function, flow, operand);
                if let Opcode::Store(_) = function.opcode(value) {
                    stores_in_one_place |= is_invariant(&function.operand(value, 0));
                } else if function.operands(value).iter().all(is_invariant)
                    && hoister.may_hoist(function, value, block)
                {
                    function.place(value, end);
                    changed = true;
                }
            }
        }
        if stores_in_one_place {
            changed |= promote::run(function, flow, shape);
        }
    }
    changed
}

struct Hoister<'a> {
    flow: &'a Flow,
    shape: &'a LoopShape,
    context: &'a Context<'a>,
    traffic: OnceCell<Traffic>,
}

impl Hoister<'_> {
    /// Whether each iteration runs `block`, or it leads into an inner loop.
    fn is_hot(&self, function: &Function, block: Block) -> bool {
        let enters_loop = |&to: &Block| self.flow.loops.depth(to) > self.flow.loops.depth(block);
        self.flow.dominators.dominates(block, self.shape.latch)
            || function.cfg().successors(block).iter().any(enters_loop)
    }

    fn may_hoist(&self, function: &Function, value: Value, block: Block) -> bool {
        let traffic =
            || (self.traffic).get_or_init(|| Traffic::of(function, self.flow, self.shape));
        let is_certain = || self.shape.always_reaches(self.flow, block) && !traffic().may_stop;
        match function.opcode(value) {
            Opcode::Pure(op) if op.info().may_trap => !may_trap(function, value) || is_certain(),
            Opcode::Pure(op) => {
                let latency = self.context.target.tuning().latency(op, function.ty(value));
                latency <= SLOWEST_SPECULATED || self.shape.always_reaches(self.flow, block)
            }
            Opcode::Load(how) | Opcode::MaskedLoad(how) if how.is_plain() => {
                let place = location(function, value);
                let is_safe = self.context.data.is_always_readable(function, &place)
                    && self
                        .context
                        .data
                        .is_aligned(function, &place, how.align_log2);
                (is_safe || is_certain())
                    && (self.context.data.holds(place.object)
                        || !traffic().may_write(function, &place))
            }
            other => is_pure(other),
        }
    }
}
