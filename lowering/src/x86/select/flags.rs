//! Drops the comparisons whose flags are already set, or that arithmetic sets on the way.

use crate::{
    mir::{self, Family, Inst, Operand},
    select::drop_repeats,
    x86::table::op,
};

/// How far back to look for the arithmetic.
const WINDOW: usize = 12;

/// The rows that set the zero and sign flags from their result.
const SETTERS: [Family; 10] = [
    op::ADD,
    op::ADD_IMM,
    op::SUB,
    op::NEG,
    op::AND,
    op::AND_IMM,
    op::OR,
    op::XOR,
    op::ANDN,
    op::BLSR,
];

pub fn share(function: &mut mir::Function) {
    drop_repeats(function, merge);
}

/// Moves the one of the `earlier` instructions that computes what `test` looks at into its place,
/// where it also fuses with a branch.
fn merge(function: &mir::Function, earlier: &mut [Inst], test: Inst) -> bool {
    let Some(size) = op::TEST_SIGN.position(test.opcode) else {
        return false;
    };
    let tested = function.operands(test)[0].as_vreg();
    let names_it = |operand: &Operand| operand.as_vreg() == tested;
    let stops = |&inst: &Inst| {
        function.info(inst).status_reads != 0 || function.operands(inst).iter().any(names_it)
    };
    let start = earlier.len().saturating_sub(WINDOW);
    let Some(found) = earlier[start..].iter().rposition(stops) else {
        return false;
    };
    let inst = earlier[start + found];
    let sets = SETTERS
        .iter()
        .any(|family| family.member(size) == Some(inst.opcode))
        && names_it(&function.operands(inst)[0]);
    if sets {
        earlier[start + found..].rotate_left(1);
    }
    sets
}
