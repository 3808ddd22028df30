//! The interprocedural passes, and their order.
//!
//! Functions are cleaned up first, so that their sizes are true and their arguments are constants.
//! Then constants go down the call graph, and bodies and what they do to memory come up it.

use cranelift_entity::SecondaryMap;

use super::{
    ConstantData, arguments, for_each, inline::Inliner, order::clean_up, tail_calls,
    unused_symbols::references,
};
use crate::{
    Target,
    analysis::{Effect, Object, location},
    ir::{Callee, Function, Linkage, MemoryEffect, Module, SymbolId},
    observer::Observer,
};

/// Inlining can show what an indirect call calls, which may then be inlined too.
const INLINING_ROUNDS: usize = 2;

/// Who refers to whom.
pub(super) struct CallGraph {
    /// Where each function is among the module's.
    pub indices: SecondaryMap<SymbolId, Option<usize>>,
    /// How often each symbol is called. An address may be called many times, and counts as two.
    pub uses: SecondaryMap<SymbolId, u32>,
    /// A postorder. In a cycle, one callee comes after its caller.
    pub callees_first: Vec<usize>,
}

impl CallGraph {
    fn new(module: &Module) -> Self {
        let mut indices = SecondaryMap::new();
        for (index, function) in module.functions.iter().enumerate() {
            indices[function.symbol] = Some(index);
        }
        let mut uses = SecondaryMap::<SymbolId, u32>::new();
        for address in module.globals.iter().flat_map(|global| &global.addresses) {
            uses[address.symbol] += 2;
        }
        for alias in &module.aliases {
            uses[alias.target] += 2;
        }
        let count = module.functions.len();
        let (mut callees_first, mut is_seen) = (Vec::with_capacity(count), vec![false; count]);
        let mut pending: Vec<_> = (0..count).rev().map(|index| (index, false)).collect();
        while let Some((index, is_finished)) = pending.pop() {
            if is_finished {
                callees_first.push(index);
            } else if !std::mem::replace(&mut is_seen[index], true) {
                pending.push((index, true));
                for (symbol, is_call) in references(&module.functions[index]) {
                    uses[symbol] += if is_call { 1 } else { 2 };
                    pending.extend(indices[symbol].map(|callee| (callee, false)));
                }
            }
        }
        Self {
            indices,
            uses,
            callees_first,
        }
    }
}

pub(super) fn optimize(module: &mut Module, target: &dyn Target, observer: Observer) {
    let mut is_defined = SecondaryMap::<SymbolId, bool>::new();
    (module.functions.iter()).for_each(|function| is_defined[function.symbol] = true);
    let mut sites = module.functions.iter().flat_map(|f| f.calls.values());
    if !sites.any(|site| matches!(site.callee, Callee::Symbol(callee) if is_defined[callee])) {
        return;
    }
    let data = ConstantData::of(&module.globals, &module.symbols);
    let clean = |function: &mut Function| clean_up(function, &data, observer);
    let prepare = |function: &mut Function| {
        clean(function);
        if tail_calls::eliminate_recursion(function, &module.symbols) {
            function.attributes.is_clean = false;
            clean(function);
        }
    };
    for_each(&mut module.functions, observer, prepare);

    let mut graph = CallGraph::new(module);
    if arguments::propagate(&mut module.functions, &module.symbols, &graph, clean) {
        // A function that was passed by its address may now be called by its name.
        graph = CallGraph::new(module);
    }
    let (functions, symbols) = (&mut module.functions[..], &module.symbols);
    let mut inliner = Inliner::new(functions, symbols, &graph, target.tuning());
    let mut effects = SecondaryMap::with_default(MemoryEffect::Writes);
    for &index in &graph.callees_first {
        for _ in 0..INLINING_ROUNDS {
            if !inliner.inline_into(functions, index) {
                break;
            }
            let function = &mut functions[index];
            observer.after("inlining", function);
            function.attributes.is_clean = false;
            let indirect = indirect_calls(function);
            if indirect > 0 || inliner.needs_true_size(function) {
                clean(function);
            }
            if indirect_calls(function) == indirect {
                break;
            }
        }
        let function = &mut functions[index];
        for site in function.calls.values_mut() {
            if let Callee::Symbol(callee) = site.callee
                && effects[callee] < site.memory
            {
                site.memory = effects[callee];
                function.attributes.is_clean = false;
            }
        }
        // Another module's copy of a mergeable function may have a store that this one has lost.
        let own = &symbols[function.symbol];
        if own.is_definitive() && own.linkage != Linkage::Mergeable {
            effects[function.symbol] = memory_effect(function);
        }
        inliner.finish(function);
    }
}

fn indirect_calls(function: &Function) -> usize {
    let sites = function.calls.values();
    sites.filter(|site| site.callee == Callee::Indirect).count()
}

/// The most that a call of `function` does to the memory that its caller can see.
fn memory_effect(function: &Function) -> MemoryEffect {
    let writes = |value| match Effect::of(function, value) {
        Effect::Store => !matches!(location(function, value).object, Object::Slot(_)),
        effect => matches!(effect, Effect::WritesAll),
    };
    match (function.blocks()).any(|block| function.instructions(block).any(writes)) {
        true => MemoryEffect::Writes,
        false => MemoryEffect::Reads,
    }
}
