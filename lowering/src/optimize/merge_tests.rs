//! Branch folding: joins consecutive branches that test one value and share a way out.
//!
//! `c >= 'a' && c <= 'z'` is then one condition, which folds to one comparison.

use dialects::Op;

use super::branches;
use crate::{
    analysis::Comparison,
    cfg::{Block, Order},
    ir::{Builder, Function, Opcode, Value},
};

/// The most instructions in the second block, which would always run.
const LARGEST_BLOCK: usize = 20;
const SEARCH_DEPTH: usize = 6;

/// Returns whether anything changed.
pub(super) fn run(function: &mut Function, order: &Order) -> bool {
    let mut changed = false;
    for &block in order.blocks().iter().rev() {
        while (0..2).any(|way| merge(function, block, way).is_some()) {
            changed = true;
        }
    }
    changed
}

/// The value that the branch of `block` compares with constants.
fn subject(function: &Function, block: Block) -> Option<Value> {
    let branch = (function.last(block)).filter(|&end| function.opcode(end) == Opcode::Branch)?;
    let mut condition = function.operand(branch, 0);
    for _ in 0..SEARCH_DEPTH {
        if let Some(Op::And | Op::Or | Op::Xor) = function.op(condition) {
            condition = function.operand(condition, 0);
        }
    }
    let test = Comparison::of(function, condition, true)?;
    function.as_bits(test.right)?;
    function.rare_successor(block).is_none().then_some(())?;
    Some(match function.matches(test.left, Op::Add) {
        Some([value, offset]) if function.as_bits(offset).is_some() => value,
        _ => test.left,
    })
}

/// Merges the successor of `first` with index `way` into it.
fn merge(function: &mut Function, first: Block, way: usize) -> Option<()> {
    let cfg = function.cfg();
    let &[a, b] = cfg.successors(first) else {
        return None;
    };
    let (second, shared) = if way == 0 { (a, b) } else { (b, a) };
    let shared_way = (cfg.successors(second).iter().take(2)).position(|&to| to == shared)?;
    if cfg.predecessors(second).len() > 1 {
        return None;
    }
    let tested = subject(function, first)?;
    let [outer, inner] = [first, second].map(|block| function.terminator(block));
    // Anything but tests of that value is work that the first branch would have saved.
    let is_test = |value: Value| {
        let is_own = |&operand: &Value| {
            operand == tested
                || function.as_bits(operand).is_some()
                || function.block_of(operand) == Some(second)
        };
        matches!(
            function.op(value),
            Some(Op::ICmp(_) | Op::Add | Op::And | Op::Or | Op::Xor)
        ) && function.operands(value).iter().all(is_own)
    };
    let mut body = function.instructions(second).enumerate();
    let agrees = |phi| function.incoming(phi, first) == function.incoming(phi, second);
    let fits = subject(function, second)? == tested
        && body.all(|(index, value)| value == inner || index < LARGEST_BLOCK && is_test(value))
        && function.phis(shared).all(agrees);
    drop(body);
    fits.then_some(())?;

    let b = &mut Builder::before(function, inner);
    let (mut early, late) = (b.operand(outer, 0), b.operand(inner, 0));
    if way == shared_way {
        early = b.binary_int(Op::Xor, early, 1);
    }
    let both = b.binary(if shared_way == 0 { Op::Or } else { Op::And }, early, late);
    function.set_operand(inner, 0, both);
    branches::jump_only_to(function, first, second);
    branches::absorb_successor(function, first).then_some(())
}
