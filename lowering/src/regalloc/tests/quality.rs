//! Code that the allocator must leave free of moves and spills.

use cranelift_entity::EntityRef;

use super::{allocated, machine::*};
use crate::{
    cfg::Block,
    mir::{Constraint, Function, Opcode, Operand, RegClass, Role, VReg, pseudo},
    operands,
};

const TRAFFIC: [Opcode; 4] = [pseudo::MOVE, pseudo::SWAP, pseudo::SPILL, pseudo::RELOAD];

fn count(function: &Function, blocks: &[usize], opcodes: &[Opcode]) -> usize {
    let code = blocks
        .iter()
        .flat_map(|&block| &function.blocks[Block::new(block)]);
    code.filter(|inst| opcodes.contains(&inst.opcode)).count()
}

/// Block 1 is the loop, 2 its back edge, and 3 follows it.
fn one_loop() -> Function {
    function(4, &[(0, 1), (1, 2), (1, 3), (2, 1)])
}

fn close_loop(f: &mut Function, condition: VReg) {
    push(f, 0, pseudo::JUMP, operands![Block::new(1)]);
    push(f, 1, BRANCH, operands![condition]);
    push(f, 2, pseudo::JUMP, operands![Block::new(1)]);
}

fn inputs<const N: usize>(f: &mut Function, class: RegClass) -> [VReg; N] {
    std::array::from_fn(|_| build(f, 0, LOAD, class, &[]))
}

/// A phi of the loop, and the value that is to replace it.
fn carried(f: &mut Function, class: RegClass) -> (VReg, VReg) {
    let ([first], next) = (inputs(f, class), f.new_vreg(class));
    (build(f, 1, pseudo::PHI, class, &[first, next]), next)
}

fn tied(vreg: VReg, index: u8) -> Operand {
    constrained(vreg, Role::Def, Constraint::Tied(index))
}

#[test]
fn accumulating_loop_has_no_moves() {
    let mut f = one_loop();
    let (pointer, next_pointer) = carried(&mut f, BASE);
    let (counter, next_counter) = carried(&mut f, INTEGER);
    let (sum, next_sum) = carried(&mut f, VECTOR);
    let (element, partial) = (f.new_vreg(VECTOR), f.new_vreg(VECTOR));
    push(
        &mut f,
        1,
        LOAD,
        [def(element), tied(next_pointer, 2), pointer.into()],
    );
    push(
        &mut f,
        1,
        COMPUTE,
        [tied(partial, 1), sum.into(), element.into()],
    );
    push(
        &mut f,
        1,
        COMPUTE,
        [tied(next_sum, 1), partial.into(), element.into()],
    );
    // The counter's register is free here, but this must not take it.
    let bystander = build(&mut f, 1, COMPUTE, INTEGER, &[counter]);
    push(&mut f, 1, COMPUTE, [def(next_counter), bystander.into()]);
    close_loop(&mut f, bystander);
    let returned = fixed(&f, next_sum, 6);
    push(&mut f, 3, RETURN, [returned]);
    assert_eq!(count(&allocated(&f), &[0, 1, 2, 3], &TRAFFIC), 0);
}

#[test]
fn returned_chain_has_no_trailing_move() {
    let mut f = function(1, &[]);
    let parameters: [VReg; 3] = std::array::from_fn(|_| f.new_vreg(FLOAT));
    let entry: Vec<_> = (0..)
        .zip(parameters)
        .map(|(index, vreg)| fixed(&f, vreg, index).defined())
        .collect();
    push(&mut f, 0, pseudo::ENTRY, entry);
    let [a, b, mut sum] = parameters;
    for _ in 0..3 {
        let next = f.new_vreg(FLOAT);
        let result = constrained(next, Role::Def, Constraint::Prefer(3));
        push(&mut f, 0, COMPUTE, [result, a.into(), b.into(), sum.into()]);
        sum = next;
    }
    let returned = fixed(&f, sum, 0);
    push(&mut f, 0, RETURN, [returned]);
    assert_eq!(count(&allocated(&f), &[0], &TRAFFIC), 0);
}

#[test]
fn values_that_pass_through_a_loop_are_spilled_outside_it() {
    let mut f = one_loop();
    let [invariant] = inputs(&mut f, INTEGER);
    let bystanders: [VReg; 6] = inputs(&mut f, INTEGER);
    let temporaries: [VReg; 5] =
        std::array::from_fn(|_| build(&mut f, 1, LOAD, INTEGER, &[invariant]));
    let condition = build(&mut f, 1, COMPUTE, INTEGER, &temporaries);
    close_loop(&mut f, condition);
    for vreg in bystanders {
        push(&mut f, 3, STORE, operands![vreg]);
    }
    let after = allocated(&f);
    assert_eq!(count(&after, &[1, 2], &TRAFFIC), 0);
    assert_eq!(count(&after, &[3], &[pseudo::RELOAD]), 5);
}

#[test]
fn a_call_preserves_floats_but_not_vectors() {
    let mut f = function(1, &[]);
    let ([float], [vector]) = (inputs(&mut f, FLOAT), inputs(&mut f, VECTOR));
    push(&mut f, 0, CALL, []);
    push(&mut f, 0, STORE, operands![float, vector]);
    let after = allocated(&f);
    assert_eq!(count(&after, &[0], &TRAFFIC), 2);
    assert_eq!(
        after
            .frame
            .slots
            .values()
            .map(|slot| slot.size)
            .collect::<Vec<_>>(),
        [16]
    );
}

#[test]
fn constants_are_rebuilt_and_slots_reused() {
    let mut f = function(1, &[]);
    for _ in 0..3 {
        let constant = build(&mut f, 0, CONSTANT, VECTOR, &[]);
        let [loaded] = inputs(&mut f, VECTOR);
        push(&mut f, 0, CALL, []);
        push(&mut f, 0, STORE, operands![constant, loaded]);
    }
    let after = allocated(&f);
    assert_eq!(count(&after, &[0], &[CONSTANT]), 3);
    assert_eq!(count(&after, &[0], &[pseudo::SPILL]), 3);
    assert_eq!(after.frame.slots.len(), 1);
}

#[test]
fn parts_are_built_in_their_tuple() {
    let mut f = function(1, &[]);
    let [bystander, a, other, b, c, d] = inputs(&mut f, LANE);
    let tuple = build(&mut f, 0, pseudo::COLLECT, QUAD, &[d, b, c, a]);
    push(&mut f, 0, STORE, operands![tuple, bystander, other]);
    assert_eq!(count(&allocated(&f), &[0], &TRAFFIC), 0);
}

#[test]
fn fragmentation_is_resolved_without_spills() {
    let mut f = function(1, &[]);
    let singles: [VReg; 24] = inputs(&mut f, LANE);
    push(
        &mut f,
        0,
        STORE,
        singles.iter().step_by(2).map(|&vreg| vreg.into()),
    );
    let quads: [VReg; 3] = inputs(&mut f, QUAD);
    for &vreg in quads.iter().chain(singles.iter().skip(1).step_by(2)) {
        push(&mut f, 0, STORE, operands![vreg]);
    }
    assert_eq!(count(&allocated(&f), &[0], &[pseudo::SPILL]), 0);
}

#[test]
fn parts_of_a_live_tuple_are_read_in_place() {
    let mut f = function(1, &[]);
    let [tuple] = inputs(&mut f, PAIR);
    let (low, high) = (f.new_vreg(LANE), f.new_vreg(LANE));
    push(
        &mut f,
        0,
        pseudo::SPLIT,
        [def(low), def(high), tuple.into()],
    );
    push(&mut f, 0, STORE, operands![high, low]);
    push(&mut f, 0, STORE, operands![tuple]);
    assert_eq!(count(&allocated(&f), &[0], &TRAFFIC), 0);
}

#[test]
fn sums_that_are_read_after_the_loop_stay_in_registers() {
    let mut f = one_loop();
    let sums: [_; 6] = std::array::from_fn(|_| carried(&mut f, VECTOR));
    for (sum, next) in sums {
        push(&mut f, 2, COMPUTE, [tied(next, 1), sum.into()]);
        push(&mut f, 3, STORE, operands![sum]);
    }
    let condition = build(&mut f, 1, LOAD, INTEGER, &[]);
    close_loop(&mut f, condition);
    assert_eq!(count(&allocated(&f), &[0, 1, 2, 3], &TRAFFIC), 0);
}
