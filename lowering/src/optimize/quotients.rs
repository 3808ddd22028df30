//! Takes a remainder from the quotient of the same numbers, so that one division serves both
//! (DivRemPairs). A constant divisor needs no help, since its expansions are merged.

use dialects::{Flags, Op};
use rustc_hash::FxHashMap;

use crate::{
    analysis::Flow,
    ir::{Builder, Function, Position, Value},
};

const PAIRS: [[Op; 2]; 2] = [[Op::SDiv, Op::SRem], [Op::UDiv, Op::URem]];

/// Returns whether anything changed.
pub(super) fn run(function: &mut Function, flow: &Flow) -> bool {
    let mut changed = false;
    for ops in PAIRS {
        if ops.iter().all(|&op| function.may_have(op)) {
            for (quotient, remainder, first) in pairs(function, flow, ops) {
                share(function, quotient, remainder, first);
                changed = true;
            }
        }
    }
    changed
}

/// Each quotient and remainder of which one dominates the other, and that one.
fn pairs(function: &Function, flow: &Flow, ops: [Op; 2]) -> Vec<(Value, Value, Value)> {
    let (mut found, mut latest) = (Vec::new(), FxHashMap::default());
    for &block in flow.dominators.preorder() {
        for value in function.instructions(block) {
            let Some(op) = function.op(value).filter(|op| ops.contains(op)) else {
                continue;
            };
            let operands: [Value; 2] = function.operand_array(value);
            if function.as_constant(operands[1]).is_some() {
                continue;
            }
            match latest.remove(&operands) {
                Some((first, home))
                    if function.op(first) != Some(op) && flow.dominators.dominates(home, block) =>
                {
                    let is_quotient = op == ops[0];
                    let [quotient, remainder] = if is_quotient {
                        [value, first]
                    } else {
                        [first, value]
                    };
                    found.push((quotient, remainder, first));
                }
                _ => drop(latest.insert(operands, (value, block))),
            }
        }
    }
    found
}

/// The two trap alike, so the quotient may take the place of the `first`.
fn share(function: &mut Function, quotient: Value, remainder: Value, first: Value) {
    if first != quotient {
        function.place(quotient, Position::Before(first));
    }
    // Each is now read twice, and must be the same both times.
    let operands: [Value; 2] = function.operand_array(quotient);
    let [a, b] = operands.map(|each| Builder::before(function, quotient).unary(Op::Freeze, each));
    function.set_operands(quotient, &[a, b]);
    function.set_flags(quotient, Flags::NONE);
    let mut builder = Builder::before(function, remainder);
    let product = builder.binary(Op::Mul, quotient, b);
    let rest = builder.binary(Op::Sub, a, product);
    function.replace(remainder, rest);
}
