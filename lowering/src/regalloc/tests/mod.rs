//! Tests of the allocator and its checker, on a small synthetic machine.

mod corruption;
mod lanes;
pub mod machine;
mod quality;
pub mod random;

use super::{allocate, check};
use crate::mir::Function;
use random::random_function;

/// Allocates a function, and checks the result.
pub fn allocated(before: &Function) -> Function {
    let mut after = before.clone();
    allocate(&mut after).unwrap_or_else(|error| panic!("{error}\n{before}"));
    check(before, &after).unwrap_or_else(|fault| panic!("{fault}\n{before}\n{after}"));
    after
}

#[test]
fn random_functions_are_allocated_correctly() {
    // The last one borrows a slot on an edge to a block with one predecessor.
    for seed in (0..120).chain([2993]) {
        println!("seed {seed}");
        allocated(&random_function(seed));
    }
}
