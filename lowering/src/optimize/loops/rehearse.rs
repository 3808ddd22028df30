//! Finds a short trip count by running the loop's exit test on constants.

use dialects::semantics;
use smallvec::SmallVec;

use crate::{
    analysis::LoopShape,
    ir::{Function, Opcode, Value},
};

const MOST_ROUNDS: u32 = 16;
const SEARCH_DEPTH: u32 = 5;

/// The header's phis that are constants in one round.
type Known = SmallVec<[(Value, u128); 4]>;

pub(super) fn count(function: &Function, shape: &LoopShape) -> Option<u32> {
    let (exit, branch) = (shape.exit?, function.terminator(shape.latch));
    (function.opcode(branch) == Opcode::Branch).then_some(())?;
    let leaves_on = u128::from(function.cfg().successors(shape.latch)[0] == exit);
    let start = |phi| {
        Some((
            phi,
            function.as_bits(function.incoming(phi, shape.preheader))?,
        ))
    };
    let mut known: Known = function
        .phis(shape.header)
        .filter_map(start)
        .take(4)
        .collect();
    for round in 1..=MOST_ROUNDS {
        let now = |value| evaluate(function, &known, value);
        if now(function.operand(branch, 0))? == leaves_on {
            return Some(round);
        }
        let step =
            |&(phi, _): &(Value, u128)| Some((phi, now(function.incoming(phi, shape.latch))?));
        known = known.iter().filter_map(step).collect();
    }
    None
}

/// What `value` is where some phis have these bits.
pub(in crate::optimize) fn evaluate(
    function: &Function,
    known: &[(Value, u128)],
    value: Value,
) -> Option<u128> {
    search(function, known, value, SEARCH_DEPTH)
}

fn search(function: &Function, known: &[(Value, u128)], value: Value, depth: u32) -> Option<u128> {
    let Some(op) = function.op(value).filter(|op| op.info().lanewise) else {
        let found = known.iter().find(|&&(phi, _)| phi == value);
        return found.map(|&(_, bits)| bits).or(function.as_bits(value));
    };
    // The rules may change how a float rounds once it is unrolled.
    let ty = Some(function.ty(value)).filter(|ty| !ty.is_float())?;
    let depth = depth.checked_sub(1)?;
    let typed = |&operand: &Value| {
        Some((
            function.ty(operand),
            search(function, known, operand, depth)?,
        ))
    };
    let operands: SmallVec<[_; 3]> = function
        .operands(value)
        .iter()
        .map(typed)
        .collect::<Option<_>>()?;
    semantics::evaluate_lane(op, ty, &operands)
}
