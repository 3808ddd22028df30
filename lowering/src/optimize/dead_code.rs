//! Deletes what no effect depends on, including cycles of phis that only feed each other.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::ir::{Function, Value};

/// How many users are followed from a phi in search of an effect.
const SEARCH_STEPS: usize = 24;

/// For after a simplification, which leaves nothing dead but cycles of phis. Most functions are
/// soon seen to have none.
pub(super) fn remove_cycles(function: &mut Function) {
    let is_plainly_live = |phi: Value| {
        let mut pending = SmallVec::<[Value; 32]>::from_slice(&[phi]);
        for visited in 0..SEARCH_STEPS {
            let Some(&value) = pending.get(visited) else {
                break;
            };
            if function.opcode(value).has_effect() {
                return true;
            }
            pending.extend(function.users(value).take(3));
        }
        false
    };
    if !(function.blocks().flat_map(|block| function.phis(block))).all(is_plainly_live) {
        remove(function);
    }
}

pub(super) fn remove(function: &mut Function) {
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
