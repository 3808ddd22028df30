//! Dead code elimination (DCE): deletes what no effect depends on, including cycles of phis that
//! only feed each other.

use std::iter::successors;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::ir::{Function, Value};

/// How many users are followed from a phi in search of an effect.
const SEARCH_STEPS: usize = 24;
/// One such search takes about as long as marking so many values.
const VALUES_FOR_A_SEARCH: usize = 24;

pub(super) fn remove(function: &mut Function) {
    if all_phis(function).count() * VALUES_FOR_A_SEARCH > function.value_count() {
        return mark_and_sweep(function);
    }
    for value in function.values().rev() {
        function.remove_if_dead(value);
    }
    remove_cycles(function);
}

/// For after a simplification, which leaves nothing dead but cycles of phis. A short search from
/// each phi settles most functions.
pub(super) fn remove_cycles(function: &mut Function) {
    let phis = all_phis(function);
    let doubtful =
        SmallVec::<[Value; 8]>::from_iter(phis.filter(|&phi| !is_plainly_live(function, phi)));
    for phi in doubtful {
        if function.block_of(phi).is_some() && !remove_small_cycle(function, phi) {
            return mark_and_sweep(function);
        }
    }
}

fn all_phis(function: &Function) -> impl Iterator<Item = Value> {
    function.blocks().flat_map(|block| function.phis(block))
}

fn is_plainly_live(function: &Function, phi: Value) -> bool {
    let mut path = successors(Some(phi), |&value| function.users(value).next()).take(SEARCH_STEPS);
    if path.any(|value| function.opcode(value).has_effect()) {
        return true;
    }
    let mut pending = SmallVec::<[Value; 32]>::from_slice(&[phi]);
    for visited in 0..SEARCH_STEPS {
        let Some(&value) = pending.get(visited) else {
            break;
        };
        for user in function.users(value).take(3) {
            if function.opcode(user).has_effect() {
                return true;
            }
            if !pending.contains(&user) {
                pending.push(user);
            }
        }
    }
    false
}

/// Returns whether it did, which takes that all that depends on `phi` is little, and has no effect.
fn remove_small_cycle(function: &mut Function, phi: Value) -> bool {
    let mut members = SmallVec::<[Value; SEARCH_STEPS]>::from_slice(&[phi]);
    let mut visited = 0;
    while let Some(&value) = members.get(visited) {
        visited += 1;
        for user in function.users(value) {
            if members.len() == SEARCH_STEPS || function.opcode(user).has_effect() {
                return false;
            }
            if !members.contains(&user) {
                members.push(user);
            }
        }
    }
    let mut operands = Vec::new();
    for member in members {
        operands.extend_from_slice(function.operands(member));
        function.remove(member);
    }
    operands
        .into_iter()
        .for_each(|operand| function.remove_if_dead(operand));
    true
}

fn mark_and_sweep(function: &mut Function) {
    let mut is_live = vec![false; function.value_count()];
    let mut pending = Vec::new();
    // Operands mostly have lower numbers than their users, so one pass downwards marks nearly
    // all; only what that pass has already gone by is followed at once.
    for root in function.values().rev() {
        let is_root = function.block_of(root).is_some() && function.opcode(root).has_effect();
        if !is_root && !is_live[root.index()] {
            continue;
        }
        is_live[root.index()] = true;
        let mut next = Some(root);
        while let Some(value) = next {
            for &operand in function.operands(value) {
                if !std::mem::replace(&mut is_live[operand.index()], true) && operand > root {
                    pending.push(operand);
                }
            }
            next = pending.pop();
        }
    }
    for value in function.values() {
        if !is_live[value.index()] && function.block_of(value).is_some() {
            function.remove(value);
        }
    }
}
