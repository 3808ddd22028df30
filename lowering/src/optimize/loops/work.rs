//! Measures the work in a loop, apart from the counting and addressing that unrolling removes.

use dialects::Op;
use rustc_hash::FxHashSet;

use crate::analysis::{Effect, Flow, LoopShape, Object, may_trap};
use crate::{
    ir::{Function, Opcode, Value},
    optimize::{Context, size::instruction_size},
};

/// An operation this slow hides a loop's overhead.
const SLOW_LATENCY: u32 = 10;
const STEERING_DEPTH: u32 = 4;

#[derive(Default)]
pub(super) struct Work {
    /// In machine instructions.
    pub size: u32,
    /// Whether a counter picks a lane, a part of a slot, or an entry of a constant table, all of
    /// which are free once it is a constant.
    pub gains_from_constants: bool,
    /// Whether what a counter picks from memory is an offset or the amount of a shift.
    pub is_steered: bool,
    /// Whether that comes from a constant table, as in a permutation.
    pub is_table_driven: bool,
    /// Or vectors.
    pub has_floats: bool,
    /// Whether there is a call, an ordered access or a slow operation.
    pub is_slow: bool,
    pub has_effects: bool,
    /// Whether it matters which of a GPU's lanes run an iteration together.
    pub is_convergent: bool,
}

impl Work {
    /// `None` as soon as the size passes `limit`.
    pub fn of(
        function: &Function,
        flow: &Flow,
        shape: &LoopShape,
        context: &Context,
        limit: u32,
    ) -> Option<Self> {
        let tuning = context.target.tuning();
        let mut work = Self::default();
        let mut counting = FxHashSet::<Value>::default();
        let blocks = flow.loops.blocks(shape.id).iter();
        for value in blocks.flat_map(|&block| function.instructions(block)) {
            let (opcode, operands) = (function.opcode(value), function.operands(value));
            let is_known = |v: &Value| counting.contains(v) || !shape.defines(function, flow, *v);
            let counts = match opcode {
                Opcode::Phi => shape.induction(function, flow, value).is_some(),
                Opcode::Pure(Op::ICmp(_)) | Opcode::Branch => {
                    function.block_of(value) == Some(shape.latch) && operands.iter().all(is_known)
                }
                Opcode::Pure(op) => {
                    is_linear(op)
                        && !function.ty(value).is_vector()
                        && operands.iter().all(is_known)
                }
                _ => false,
            };
            if counts {
                counting.insert(value);
                continue;
            }
            work.size += instruction_size(function, value, tuning.limits());
            if work.size > limit {
                return None;
            }
            work.is_convergent |= matches!(opcode, Opcode::Gpu(op) if op.is_convergent());
            work.has_floats |= function.ty(value).is_float() || function.ty(value).is_vector();
            work.has_effects |= opcode.has_effect() && !opcode.is_terminator();
            match (opcode, Effect::of(function, value)) {
                (Opcode::Pure(Op::ExtractLane | Op::InsertLane), _) => {
                    work.gains_from_constants |= counting.contains(&operands[operands.len() - 1]);
                }
                (Opcode::Pure(op), _)
                    if op.info().may_trap
                        && !may_trap(function, value)
                        && !function.ty(value).is_vector()
                        && !tuning.limits().has_divergent_branches => {}
                (Opcode::Pure(op), _) => {
                    work.is_slow |= tuning.latency(op, function.ty(value)) >= SLOW_LATENCY;
                }
                (_, Effect::Load | Effect::Store) if counting.contains(&operands[0]) => {
                    let object = Object::of(function, operands[0]);
                    work.gains_from_constants |=
                        matches!(object, Object::Slot(_)) || context.data.holds(object);
                    let is_steering = steers(function, value, STEERING_DEPTH);
                    work.is_steered |= is_steering;
                    work.is_table_driven |= is_steering && context.data.holds(object);
                }
                (_, Effect::ReadsAll | Effect::WritesAll) => work.is_slow = true,
                _ => {}
            }
        }
        Some(work)
    }
}

/// Whether `value` soon becomes an offset or the amount of a shift.
fn steers(function: &Function, value: Value, depth: u32) -> bool {
    (function.uses(value).take(2)).any(|(user, index)| match (function.op(user), index) {
        (Some(Op::PtrAdd | Op::Shl | Op::LShr | Op::AShr), 1)
        | (Some(Op::FunnelShl | Op::FunnelShr), 2) => true,
        (Some(op), _) if is_linear(op) && depth > 0 => steers(function, user, depth - 1),
        _ => false,
    })
}

/// Whether `op` can be part of an address that moves evenly.
pub(super) fn is_linear(op: Op) -> bool {
    use Op::*;
    matches!(op, Add | Sub | Mul | Shl | Or | PtrAdd | SExt | ZExt)
}
