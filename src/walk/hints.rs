//! Hints on branches: weights, an `llvm.expect` on the condition, and what a loop should be spared.

use dialects::Flags;
use melior::ir::{Attribute, operation::OperationLike};

use super::Operation;
use crate::ops::{
    properties::{Contents, Operand, Properties},
    structure::definition,
};

/// A way is rare if the other is taken this many times as often.
const RARITY: i64 = 16;
/// The numbers of `llvm.icmp`'s predicates.
const EQUAL: i64 = 0;
const UNEQUAL: i64 = 1;

/// The index of the successor that `branch` is expected not to take.
pub fn rare_successor(branch: Operation) -> Option<usize> {
    let Some(weights) = branch.property("branch_weights") else {
        return expected_truth(branch.input(0)).map(usize::from);
    };
    let mut weights = weights.numbers().map(|weight| i64::from(weight as u32));
    let weights = [weights.next()?, weights.next()?];
    (0..2).find(|&way| weights[way] * RARITY < weights[1 - way])
}

fn expected_truth(condition: Operand) -> Option<bool> {
    let test = definition(condition)?;
    if !is_named(test, "llvm.icmp") {
        return Some(expected(test)? != 0);
    }
    let wants_equal = match test.number("predicate")? {
        EQUAL => true,
        UNEQUAL => false,
        _ => return None,
    };
    let is_equal = expected(definition(test.input(0))?)? == constant(test.input(1))?;
    Some(is_equal == wants_equal)
}

fn expected(operation: Operation) -> Option<i64> {
    is_named(operation, "llvm.intr.expect").then(|| constant(operation.input(1)))?
}

fn constant(value: Operand) -> Option<i64> {
    (definition(value).filter(|&constant| is_named(constant, "llvm.mlir.constant")))?
        .number("value")
}

fn is_named(operation: Operation, name: &str) -> bool {
    operation.name().as_string_ref().as_str() == Ok(name)
}

/// The flags that keep a loop as it is, if its annotation asks for that.
pub fn loop_flags(annotation: Attribute) -> Flags {
    let text = annotation.to_string();
    let mut flags = Flags::NONE;
    let is_off = |topic: &str| text.contains(&format!("{topic} = <disable = true"));
    flags.set(
        Flags::VECTORIZED,
        text.contains("isVectorized = true") || is_off("vectorize"),
    );
    flags.set(
        Flags::ROLLED,
        is_off("unroll") || text.contains("runtimeDisable = true"),
    );
    flags
}
