//! Tests of what only a GPU's lanes get.

use std::sync::Arc;

use super::{allocated, machine::*, random::random_function};
use crate::{
    cfg::Block,
    mir::{Function, Launch, Occupancy, Opcode, VReg, pseudo},
    operands,
};

/// Makes it a kernel that should do with the first `count` of the lanes' registers.
fn limit(function: &mut Function, count: u32) {
    let class = REGISTERS.class(LANE);
    let level = |(waves, count)| Occupancy {
        waves,
        bank: class.bank,
        registers: u32::from(class.order[0]) + count,
    };
    function.launch = Some(Box::new(Launch {
        kernel: Some(Arc::default()),
        occupancies: [(2, count), (1, class.order.len() as u32)]
            .map(level)
            .into(),
        ..Launch::default()
    }));
}

fn used(function: &Function) -> u32 {
    function.frame.used[usize::from(REGISTERS.class(LANE).bank.0)].len()
}

fn position(function: &Function, opcode: Opcode) -> Option<usize> {
    (function.blocks[Block::ENTRY].iter()).position(|inst| inst.opcode == opcode)
}

fn loads(function: &mut Function, count: usize) -> Vec<VReg> {
    (0..count)
        .map(|_| build(function, 0, LOAD, LANE, &[]))
        .collect()
}

/// Of eight values every other one dies, and then a tuple of four is made.
fn leaving_gaps() -> Function {
    let mut f = function(1, &[]);
    let words = loads(&mut f, 8);
    push(
        &mut f,
        0,
        STORE,
        words.iter().step_by(2).map(|&word| word.into()),
    );
    let quad = build(&mut f, 0, LOAD, QUAD, &[]);
    let rest = words.iter().skip(1).step_by(2).chain([&quad]);
    push(&mut f, 0, RETURN, rest.map(|&value| value.into()));
    f
}

#[test]
fn values_move_to_close_the_gaps_under_a_ceiling() {
    let mut f = leaving_gaps();
    assert_eq!(used(&allocated(&f)), 12);
    limit(&mut f, 8);
    let after = allocated(&f);
    assert_eq!(used(&after), 8);
    assert_eq!(position(&after, pseudo::SPILL), None);
}

#[test]
fn a_ceiling_gives_way_before_anything_spills() {
    let mut f = leaving_gaps();
    limit(&mut f, 6);
    assert_eq!(position(&allocated(&f), pseudo::SPILL), None);
}

#[test]
fn a_spill_does_not_follow_its_load_at_once() {
    let mut f = function(1, &[]);
    let early = build(&mut f, 0, LOAD, LANE, &[]);
    let crowd = loads(&mut f, 24);
    push(&mut f, 0, STORE, crowd.into_iter().map(Into::into));
    push(&mut f, 0, RETURN, operands![early]);
    limit(&mut f, 8);
    assert_eq!(position(&allocated(&f), pseudo::SPILL), Some(24));
}

#[test]
fn random_functions_are_allocated_correctly_under_a_ceiling() {
    for seed in 0..120 {
        println!("seed {seed}");
        let mut f = random_function(seed);
        limit(&mut f, 12 + seed as u32 % 12);
        allocated(&f);
    }
}
