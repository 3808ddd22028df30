//! Global DCE: drops the local functions and globals that nothing visible leads to.

use cranelift_entity::SecondaryMap;

use crate::ir::{Callee, Function, Linkage, Module, Opcode, Retention, Symbol, SymbolId};

pub(super) fn remove(module: &mut Module) {
    (module.functions).retain(|function| module.symbols[function.symbol].is_defined);
    if !(module.symbols.values()).any(|symbol| symbol.linkage == Linkage::Local) {
        return;
    }
    let mut references = SecondaryMap::<SymbolId, Vec<SymbolId>>::new();
    for function in &module.functions {
        references[function.symbol] = referenced_symbols(function).collect();
        references[function.symbol].extend(module.symbols[function.symbol].prefix);
    }
    for global in &module.globals {
        references[global.symbol] = global.addresses.iter().map(|a| a.symbol).collect();
    }
    for alias in &module.aliases {
        references[alias.symbol].push(alias.target);
    }
    // What lies in a section of the user's may be found through that section.
    let is_root = |symbol: &Symbol| {
        symbol.linkage != Linkage::Local
            || symbol.section.is_some()
            || symbol.retention != Retention::IfUsed
    };
    let mut pending: Vec<SymbolId> = (module.symbols.iter())
        .filter(|(_, symbol)| is_root(symbol))
        .map(|(id, _)| id)
        .collect();
    let mut is_used = SecondaryMap::<SymbolId, bool>::new();
    while let Some(symbol) = pending.pop() {
        if !std::mem::replace(&mut is_used[symbol], true) {
            pending.extend(&references[symbol]);
        }
    }
    module.functions.retain(|function| is_used[function.symbol]);
    module.globals.retain(|global| is_used[global.symbol]);
    module.aliases.retain(|alias| is_used[alias.symbol]);
}

/// The symbols that `function` calls, once for each call, and those whose address it takes.
pub(super) fn referenced_symbols(function: &Function) -> impl Iterator<Item = SymbolId> {
    references(function).map(|(symbol, _)| symbol)
}

/// The same, each with whether it is a call.
pub(super) fn references(function: &Function) -> impl Iterator<Item = (SymbolId, bool)> {
    function.values().filter_map(|v| match function.opcode(v) {
        Opcode::Symbol(symbol) if function.use_count(v) > 0 => Some((symbol, false)),
        Opcode::Call(id) => match function.calls[id].callee {
            Callee::Symbol(symbol) => Some((symbol, true)),
            _ => None,
        },
        _ => None,
    })
}
