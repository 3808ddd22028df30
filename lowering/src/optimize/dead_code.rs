//! Dead code elimination (DCE): deletes what no effect depends on, including cycles of phis that
//! only feed each other.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::ir::{Function, Value};

/// How many users are followed from a phi in search of an effect.
const SEARCH_STEPS: usize = 32;
/// One such search takes about as long as marking so many values.
const VALUES_FOR_A_SEARCH: usize = 24;

pub(super) fn remove(function: &mut Function) {
    if all_phis(function).count() * VALUES_FOR_A_SEARCH > function.value_count() {
        return mark_and_sweep(function);
    }
    function.remove_unused();
    remove_cycles(function);
}

/// For after a simplification, which leaves nothing dead but cycles of phis. A short search from
/// each phi settles most functions.
pub(super) fn remove_cycles(function: &mut Function) {
    let mut dead = Vec::new();
    let is_settled = all_phis(function).all(|phi| match search(function, phi) {
        Fate::Live => true,
        Fate::Dead(members) => {
            dead.extend(members);
            true
        }
        Fate::Unknown => false,
    });
    if !is_settled {
        return mark_and_sweep(function);
    }
    let mut operands = Vec::new();
    for member in dead {
        if function.block_of(member).is_some() {
            operands.extend_from_slice(function.operands(member));
            function.remove(member);
        }
    }
    for operand in operands {
        function.remove_if_dead(operand);
    }
}

fn all_phis(function: &Function) -> impl Iterator<Item = Value> {
    function.blocks().flat_map(|block| function.phis(block))
}

enum Fate {
    Live,
    /// With all that depends on it.
    Dead(SmallVec<[Value; SEARCH_STEPS]>),
    Unknown,
}

/// Follows the users of `phi`, deepest first, which soon comes to an effect if there is one.
fn search(function: &Function, phi: Value) -> Fate {
    let mut members = SmallVec::<[Value; SEARCH_STEPS]>::from_slice(&[phi]);
    let mut open = SmallVec::<[_; SEARCH_STEPS]>::from_iter([function.users(phi)]);
    let mut is_whole = true;
    for _ in 0..3 * SEARCH_STEPS {
        let Some(users) = open.last_mut() else {
            return if is_whole {
                Fate::Dead(members)
            } else {
                Fate::Unknown
            };
        };
        match users.next() {
            None => _ = open.pop(),
            Some(user) if function.opcode(user).has_effect() => return Fate::Live,
            Some(user) if members.contains(&user) => {}
            Some(_) if members.len() == SEARCH_STEPS => is_whole = false,
            Some(user) => {
                members.push(user);
                open.push(function.users(user));
            }
        }
    }
    Fate::Unknown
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
