//! Turns a select into a branch where one arm is so slow that skipping it pays for mispredictions.
//!
//! It only makes a block for the arm. Sinking then moves the arm's instructions there.

use dialects::{Flags, Op};
use smallvec::{SmallVec, smallvec};

use super::Tuning;
use crate::{
    cfg::Block,
    ir::{Builder, Function, Opcode, Position, Value},
};

/// How many of an arm's instructions are looked at.
const REACH: usize = 16;

/// Returns whether anything changed.
pub(super) fn run(function: &mut Function, tuning: &dyn Tuning) -> bool {
    let Some(worth) = tuning.limits().cycles_worth_a_branch else {
        return false;
    };
    if !function.may_have(Op::Select) {
        return false;
    }
    let mut changed = false;
    for block in function.cfg().blocks() {
        let mut next = function.last(block);
        while let Some(value) = next {
            next = function.previous(value);
            if let Some([condition, if_true, if_false]) = function.matches(value, Op::Select)
                && !function.ty(condition).is_vector()
            {
                let is_slow = [if_true, if_false]
                    .map(|arm| own_cycles(function, arm, block, tuning) >= worth);
                if is_slow != [false; 2] {
                    branch_around(function, value, block, is_slow);
                    changed = true;
                }
            }
        }
    }
    changed
}

/// The cycles of the instructions in `block` that only `arm` needs.
fn own_cycles(function: &Function, arm: Value, block: Block, tuning: &dyn Tuning) -> u32 {
    let mut pending: SmallVec<[Value; REACH]> = smallvec![arm];
    let (mut total, mut slowest) = (0, 0);
    for _ in 0..REACH {
        let Some(value) = pending.pop() else { break };
        if let Some(op) = function.op(value).filter(|&op| op != Op::Select)
            && function.block_of(value) == Some(block)
            && function.use_count(value) == 1
        {
            let cycles = tuning.latency(op, function.ty(value));
            (total, slowest) = (total + cycles, slowest.max(cycles));
            let operands = function.operands(value).iter();
            pending.extend(
                operands
                    .filter(|&&operand| function.op(operand).is_some())
                    .copied(),
            );
        }
    }
    // Quick instructions overlap with their neighbours, so their sum overstates what they cost.
    if slowest > super::if_convert::SLOWEST_LATENCY {
        total
    } else {
        0
    }
}

fn branch_around(function: &mut Function, select: Value, head: Block, is_slow: [bool; 2]) {
    let [condition, if_true, if_false] = function.matches(select, Op::Select).expect("a select");
    let (ty, loc) = (function.ty(select), function.loc(select));
    let join = function.add_block();
    function.move_tail(select, join);
    let arms = is_slow.map(|is_slow| if is_slow { function.add_block() } else { join });
    let mut builder = Builder::new(function, Position::End(head), loc);
    let condition = defined(&mut builder, condition);
    builder.branch(condition, arms[0], arms[1]);
    for arm in arms.into_iter().filter(|&arm| arm != join) {
        Builder::new(function, Position::End(arm), loc).jump(join);
    }
    let true_side = if is_slow[0] { arms[0] } else { head };
    let inputs: SmallVec<[Value; 2]> = (function.cfg().predecessors(join).iter())
        .map(|&from| if from == true_side { if_true } else { if_false })
        .collect();
    let phi = function.add_phi(join, ty, &inputs);
    function.replace(select, phi);
}

/// A select may have a poison condition, and a branch may not.
fn defined(builder: &mut Builder, condition: Value) -> Value {
    let Some(op @ (Op::ICmp(_) | Op::FCmp(_))) = builder.op(condition) else {
        return builder.unary(Op::Freeze, condition);
    };
    // Freezing the operands leaves the comparison where the branch can absorb it.
    let operands = [0, 1].map(|index| match builder.operand(condition, index) {
        operand if builder.as_bits(operand).is_some() => operand,
        operand => builder.unary(Op::Freeze, operand),
    });
    let ty = builder.ty(condition);
    builder.emit_flagged(Opcode::Pure(op), ty, &operands, Flags::NONE)
}
