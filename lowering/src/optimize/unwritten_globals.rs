//! Makes constants of the local globals that are only ever loaded from, as GlobalOpt does. Tables in
//! C often lack their `const`.

use cranelift_entity::SecondaryMap;
use dialects::Op;

use crate::ir::{Function, Linkage, Module, Opcode, Retention, SymbolId, SymbolKind, Value};

pub(super) fn mark(module: &mut Module) {
    let mut is_unwritten = SecondaryMap::<SymbolId, bool>::new();
    for global in &module.globals {
        let symbol = &module.symbols[global.symbol];
        // Zeros take no room in the file while they are writable.
        if (symbol.linkage, symbol.kind) == (Linkage::Local, SymbolKind::Data)
            && !symbol.is_constant
            && !symbol.is_set_from_outside
            && symbol.retention == Retention::IfUsed
            && symbol.section.is_none()
            && !global.is_zero()
        {
            is_unwritten[global.symbol] = true;
        }
    }
    if is_unwritten.is_empty() {
        return;
    }
    let in_data = module.globals.iter().flat_map(|global| &global.addresses);
    let aliased = module.aliases.iter().map(|alias| alias.target);
    for symbol in in_data.map(|address| address.symbol).chain(aliased) {
        is_unwritten[symbol] = false;
    }
    for function in &module.functions {
        for value in function.values() {
            if let Opcode::Symbol(symbol) = function.opcode(value) {
                is_unwritten[symbol] = is_unwritten[symbol] && is_only_loaded(function, value);
            }
        }
    }
    for (symbol, &is_unwritten) in is_unwritten.iter() {
        if is_unwritten {
            module.symbols[symbol].is_constant = true;
        }
    }
}

fn is_only_loaded(function: &Function, address: Value) -> bool {
    let mut pending = vec![address];
    while let Some(address) = pending.pop() {
        for (user, index) in function.uses(address) {
            match (function.opcode(user), index) {
                (Opcode::Pure(Op::PtrAdd), 0) => pending.push(user),
                (Opcode::Load(how), 0) | (Opcode::MemoryCopy(how), 1) if how.is_plain() => {}
                _ => return false,
            }
        }
    }
    true
}
