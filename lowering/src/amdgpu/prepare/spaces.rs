//! Finds flat accesses that can only reach global memory, which has cheaper instructions.

use cranelift_entity::SecondaryMap;
use dialects::Op;

use crate::ir::{Function, Opcode, Ordering, Value, space};

/// A launcher can only pass global addresses, and a symbol's flat address is a global one too.
pub fn infer(function: &mut Function) {
    let is_flat = |&value: &Value| {
        function
            .opcode(value)
            .access()
            .is_some_and(|access| access.space == space::FLAT)
    };
    let accesses: Vec<Value> = function.values().filter(is_flat).collect();
    if accesses.is_empty() {
        return;
    }
    let is_unknown = unknown_addresses(function);
    for value in accesses {
        let mut opcode = function.opcode(value);
        let pointers = if matches!(opcode, Opcode::MemoryCopy(_) | Opcode::MemoryMove(_)) {
            2
        } else {
            1
        };
        if let Some(access) = opcode.access_mut()
            && function.operands(value)[..pointers]
                .iter()
                .all(|&address| !is_unknown[address])
        {
            access.space = space::GLOBAL;
            function.set_opcode(value, opcode);
        }
    }
}

/// No other lane can see the stack, so an atomic load or store there may be split.
pub fn unorder_private_accesses(function: &mut Function) {
    for value in function.values() {
        let mut opcode = function.opcode(value);
        if let Opcode::Load(access) | Opcode::Store(access) = &mut opcode
            && access.space == space::PRIVATE
        {
            access.ordering = Ordering::NotAtomic;
            function.set_opcode(value, opcode);
        }
    }
}

/// Hopes for the best, then spreads the doubt from each address of unknown origin.
fn unknown_addresses(function: &Function) -> SecondaryMap<Value, bool> {
    let is_origin = |&value: &Value| match function.opcode(value) {
        Opcode::Pure(Op::PtrAdd | Op::Select | Op::Splat) | Opcode::Phi | Opcode::Symbol(_) => {
            false
        }
        Opcode::Parameter(_) => function.attributes.kernel.is_none(),
        _ => function.ty(value).lane_bits() >= 32 && !function.ty(value).is_float(),
    };
    let mut pending: Vec<Value> = function.values().filter(is_origin).collect();
    let mut is_unknown = SecondaryMap::new();
    pending.iter().for_each(|&value| is_unknown[value] = true);
    while let Some(value) = pending.pop() {
        for (user, index) in function.uses(value) {
            let derives = match function.opcode(user) {
                Opcode::Pure(Op::PtrAdd | Op::Splat) => index == 0,
                Opcode::Pure(Op::Select) | Opcode::Phi => true,
                _ => false,
            };
            if derives && !std::mem::replace(&mut is_unknown[user], true) {
                pending.push(user);
            }
        }
    }
    is_unknown
}
