//! Conditional branches and jump tables.

use dialects::{Flags, FloatCondition, Op, Type};

use super::Selector;
use crate::{
    cfg::Block,
    cpu::Branches,
    ir::{Builder, Function, Opcode, Position, Value},
    mir::{Reference, VReg},
    operands,
    x86::{encoding::memory_form, fields::Condition, table::op},
};

/// It keeps the work on a long chain of tests linear.
const MOST_MOVED: usize = 16;

impl Branches for Selector<'_> {
    fn branch(&mut self, flag: Value, if_true: Block, if_false: Block) -> Block {
        let is_of_floats = matches!(self.function.op(flag), Some(Op::FCmp(_)));
        let (unequal, equal) = match is_of_floats.then(|| self.float_condition(flag)) {
            Some(FloatCondition::Oeq) => (if_false, if_true),
            Some(FloatCondition::Une) => (if_true, if_false),
            _ => {
                let condition = self.test(flag);
                self.emit(op::JCC, operands![condition, if_true]);
                return if_false;
            }
        };
        self.compare_floats(flag, FloatCondition::One);
        for condition in [Condition::Ne, Condition::P] {
            self.emit(op::JCC, operands![condition, unequal]);
        }
        equal
    }

    fn table_jump(&mut self, index: VReg, table: Reference) {
        let start = self.build(op::NEAR_ADDRESS, operands![table]);
        let distance = self.build(memory_form(op::MOVSX_64_D), operands![start, index, 2, 0]);
        let target = self.combine(op::ADD_Q, distance, start);
        self.emit(op::JMP_INDIRECT, operands![target, table]);
    }
}

/// Turns a branch on `a && b` or `a || b` into two. A comparison and its branch run as one
/// operation, while combining two takes five more.
pub fn split_junctions(function: &mut Function) {
    let mut pending: Vec<Block> = function.blocks().collect();
    while let Some(block) = pending.pop() {
        let branch = function.terminator(block);
        if function.opcode(branch) != Opcode::Branch {
            continue;
        }
        let flag = function.operand(branch, 0);
        let is_private =
            |value| function.use_count(value) == 1 && function.block_of(value) == Some(block);
        let is_test = |value| {
            let compares = matches!(function.op(value), Some(Op::ICmp(_) | Op::FCmp(_)));
            compares || is_private(value) && function.as_junction(value).is_some()
        };
        let Some(([first, second], is_and)) = function.as_junction(flag) else {
            continue;
        };
        if function.ty(flag) != Type::I1 || !is_private(flag) || !is_test(first) || !is_test(second)
        {
            continue;
        }
        let successors = function.cfg().successors(block);
        let (open, settled) = (
            successors[usize::from(!is_and)],
            successors[usize::from(is_and)],
        );
        let (moves_second, loc) = (is_private(second), function.loc(branch));
        let rare = function.rare_successor(block);
        let rest = function.split_edge(block, open);
        let jump = function.terminator(rest);
        function.remove(jump);
        function.set_operand(branch, 0, first);
        function.remove(flag);
        if moves_second {
            move_test(function, second, block, rest);
        }
        Builder::new(function, Position::End(rest), loc).terminate(
            Opcode::Branch,
            &[second],
            &[settled],
        );
        if !is_and {
            function.swap_successors(rest);
        }
        for phi in function.phis(settled).collect::<Vec<_>>() {
            function.push_operand(phi, function.incoming(phi, block));
        }
        if let Some(rare) = rare {
            function.expect_not(rest, rare);
            // Which of the two tests sends control away from a rare way is not known.
            if rare != usize::from(is_and) {
                let flags = function.flags(branch) - Flags::RARELY_TRUE - Flags::RARELY_FALSE;
                function.set_flags(branch, flags);
            }
        }
        pending.extend([block, rest]);
    }
}

/// Moves `test` into the empty block `to`, with the arithmetic in `from` that only it uses.
fn move_test(function: &mut Function, test: Value, from: Block, to: Block) {
    let (mut pending, mut position) = (vec![test], Position::End(to));
    for _ in 0..MOST_MOVED {
        let Some(value) = pending.pop() else { break };
        function.place(value, position);
        position = Position::Before(value);
        pending.extend(function.operands(value).iter().filter(|&&operand| {
            function.use_count(operand) == 1
                && function.block_of(operand) == Some(from)
                && function.op(operand).is_some()
        }));
    }
}
