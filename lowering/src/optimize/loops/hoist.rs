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
        let mut hoister = Hoister::new(flow, shape, context);
        let is_small = flow.loops.blocks(shape.id).len() <= MOST_BLOCKS_TO_SPECULATE;
        for block in shape.own_blocks(flow) {
            if is_small || hoister.is_hot(function, block) {
                changed |= hoister.hoist_from(function, block);
            }
        }
        if hoister.stores_in_one_place {
            changed |= promote::run(function, flow, shape);
        }
    }
    changed
}

/// Hoists the bound that a loop loads in its header. Rotation would make two loads of it, which
/// nothing then knows to be equal. Returns whether anything changed.
pub(in crate::optimize) fn run_on_tests(
    function: &mut Function,
    flow: &Flow,
    shapes: &[LoopShape],
    context: &Context,
) -> bool {
    let mut changed = false;
    for shape in shapes.iter().filter(|shape| shape.header != shape.latch) {
        let is_load = |value| matches!(function.opcode(value), Opcode::Load(_));
        if function.instructions(shape.header).any(is_load) {
            changed |= Hoister::new(flow, shape, context).hoist_from(function, shape.header);
        }
    }
    changed
}

struct Hoister<'a> {
    flow: &'a Flow,
    shape: &'a LoopShape,
    context: &'a Context<'a>,
    traffic: OnceCell<Traffic>,
    /// Whether it has passed a store whose address is the same in every iteration.
    stores_in_one_place: bool,
}

impl<'a> Hoister<'a> {
    fn new(flow: &'a Flow, shape: &'a LoopShape, context: &'a Context<'a>) -> Self {
        Self {
            flow,
            shape,
            context,
            traffic: OnceCell::new(),
            stores_in_one_place: false,
        }
    }

    /// Returns whether anything moved.
    fn hoist_from(&mut self, function: &mut Function, block: Block) -> bool {
        let (flow, shape) = (self.flow, self.shape);
        let end = Position::Before(function.terminator(shape.preheader));
        let (mut next, mut changed) = (function.first(block), false);
        while let Some(value) = next {
            next = function.next(value);
            let is_invariant = |&operand: &Value| !shape.defines(function, flow, operand);
            if let Opcode::Store(_) = function.opcode(value) {
                self.stores_in_one_place |= is_invariant(&function.operand(value, 0));
            } else if function.operands(value).iter().all(is_invariant)
                && self.may_hoist(function, value, block)
            {
                function.place(value, end);
                changed = true;
            }
        }
        changed
    }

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
