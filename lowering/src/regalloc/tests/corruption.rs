//! The checker must reject wrong allocations.

use super::{allocated, machine::*, random::random_function};
use crate::{
    cfg::Block,
    mir::{Constraint, Function, Operand, Role, pseudo},
    operands,
    regalloc::check,
};

fn set_register(function: &mut Function, inst: usize, operand: usize, index: u8) {
    let inst = function.blocks[Block::ENTRY][inst];
    if let Operand::Reg(reg) = &mut function.operand_pool[inst][operand] {
        reg.phys.index = index;
        function.frame.used[usize::from(reg.phys.bank.0)].insert(index);
    }
}

/// The fault that is found once some operands, as `(instruction, operand, register)`, are changed.
fn fault(before: &Function, changes: &[(usize, usize, u8)]) -> String {
    let mut after = allocated(before);
    for &(inst, operand, index) in changes {
        set_register(&mut after, inst, operand, index);
    }
    check(before, &after).expect_err("the allocation is wrong")
}

#[test]
fn broken_constraints_are_rejected() {
    let mut f = function(1, &[]);
    let input = build(&mut f, 0, LOAD, BASE, &[]);
    let (early, tied) = (f.new_vreg(INTEGER), f.new_vreg(INTEGER));
    push(
        &mut f,
        0,
        COMPUTE,
        [
            constrained(early, Role::EarlyDef, Constraint::Any),
            input.into(),
        ],
    );
    push(
        &mut f,
        0,
        COMPUTE,
        [
            constrained(tied, Role::Def, Constraint::Tied(1)),
            early.into(),
        ],
    );
    let returned = fixed(&f, tied, 2);
    push(&mut f, 0, RETURN, [returned]);
    assert!(fault(&f, &[(0, 0, 0), (1, 1, 0)]).contains("outside its class"));
    assert!(fault(&f, &[(0, 0, 2), (1, 1, 2)]).contains("another operand has"));
    assert!(fault(&f, &[(2, 1, 3), (1, 0, 3)]).contains("breaks a tie"));
    assert!(fault(&f, &[(3, 0, 3)]).contains("misses a fixed register"));
    assert!(fault(&f, &[(0, 0, 3)]).contains("does not find"));
}

#[test]
fn values_lost_in_a_call_are_rejected() {
    let mut f = function(1, &[]);
    let value = build(&mut f, 0, LOAD, FLOAT, &[]);
    push(&mut f, 0, CALL, []);
    push(&mut f, 0, STORE, operands![value]);
    assert!(fault(&f, &[(0, 0, 7), (2, 0, 7)]).contains("does not find"));

    // The same registers do not keep a vector.
    let mut after = allocated(&f);
    f.classes[value] = VECTOR;
    after.classes[value] = VECTOR;
    assert!(check(&f, &after).is_err());
}

#[test]
fn deleted_instructions_are_rejected() {
    let (mut deleted, mut rejected) = (0, 0);
    for before in (0..40).map(random_function).filter(|f| f.layout.len() < 12) {
        let after = allocated(&before);
        for &block in &after.layout {
            for (index, inst) in after.blocks[block].iter().enumerate().step_by(5) {
                let mut corrupted = after.clone();
                corrupted.blocks[block].remove(index);
                let is_rejected = check(&before, &corrupted).is_err();
                if matches!(
                    inst.opcode,
                    pseudo::MOVE | pseudo::SWAP | pseudo::SPILL | pseudo::RELOAD | CONSTANT
                ) {
                    deleted += 1;
                    rejected += u32::from(is_rejected);
                } else {
                    assert!(is_rejected, "{} is missed", after.display(*inst));
                }
            }
        }
    }
    // A few feed only phis or copies that nothing reads.
    assert!(
        deleted > 100 && rejected * 3 > deleted * 2,
        "{rejected} of {deleted}"
    );
}
