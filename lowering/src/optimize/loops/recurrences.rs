//! Shortens the chains that run from one iteration to the next (reassociation by critical path).
//!
//! `min(min(a, carried), b)` becomes `min(carried, min(a, b))`, whose inner part need not wait for
//! the iteration before. Only integers are regrouped.

use cranelift_entity::SecondaryMap;
use dialects::{Flags, Op};

use crate::{
    analysis::{Flow, Induction},
    ir::{Function, Position, Value},
    optimize::Tuning,
};

const LOAD_CYCLES: u32 = 4;

/// The cycles from a loop's carried values to each of its others, or zero for one that needs none.
type Delays = SecondaryMap<Value, u32>;

/// Returns whether anything changed.
pub(in crate::optimize) fn run(function: &mut Function, flow: &Flow, tuning: &dyn Tuning) -> bool {
    let (mut changed, mut delays) = (false, Delays::new());
    for id in flow.loops.iter() {
        let &[block] = flow.loops.blocks(id) else {
            continue;
        };
        if function.phis(block).all(|phi| is_counter(function, phi)) {
            continue;
        }
        let body = Vec::from_iter(function.instructions(block));
        for &value in &body {
            if let Some(inner) = regroup(function, value, &delays) {
                delays[inner] = delay(function, inner, &delays, tuning);
                changed = true;
            }
            delays[value] = delay(function, value, &delays, tuning);
        }
        body.into_iter().for_each(|value| delays[value] = 0);
    }
    changed
}

/// A counter runs ahead of the loop's other work.
fn is_counter(function: &Function, phi: Value) -> bool {
    Induction::of(function, phi)
        .is_some_and(|counter| function.block_of(counter.step) != function.block_of(phi))
}

fn delay(function: &Function, value: Value, delays: &Delays, tuning: &dyn Tuning) -> u32 {
    if function.is_phi(value) {
        return (!is_counter(function, value)).into();
    }
    let operands = function.operands(value).iter();
    match (operands.map(|&each| delays[each]).max(), function.op(value)) {
        (None | Some(0), _) => 0,
        (Some(latest), Some(op)) => latest + tuning.latency(op, function.ty(value)),
        (Some(latest), None) => latest + LOAD_CYCLES,
    }
}

/// `(late op early) op other` → `late op (early op other)`. Returns the inner operation.
fn regroup(function: &mut Function, root: Value, delays: &Delays) -> Option<Value> {
    use Op::*;
    let op = function.op(root)?;
    matches!(op, Add | And | Or | Xor | SMin | SMax | UMin | UMax).then_some(())?;
    let by_delay = |[a, b]: [Value; 2]| {
        if delays[a] < delays[b] {
            [b, a]
        } else {
            [a, b]
        }
    };
    let [inner, other] = by_delay(function.operand_array(root));
    let [late, early] = by_delay(function.matches(inner, op)?);
    // A sum takes in a product, and a constant stays outermost, where selection finds it.
    let is_absorbed = |term| function.op(term) == Some(Mul) || function.as_constant(term).is_some();
    if delays[late] <= delays[early].max(delays[other])
        || function.use_count(inner) > 1
        || function.ty(root).lane_bits() == 1
        || is_absorbed(early)
        || is_absorbed(other)
    {
        return None;
    }
    function.set_operands(inner, &[early, other]);
    function.set_operands(root, &[late, inner]);
    function.place(inner, Position::Before(root));
    for value in [inner, root] {
        function.set_flags(value, Flags::NONE);
    }
    Some(inner)
}
