//! Interprocedural constant propagation: a parameter that every call gives the same constant, or
//! the same symbol's address, becomes that.

use cranelift_entity::SecondaryMap;
use dialects::Constant;

use super::calls::CallGraph;
use crate::{
    cfg::Block,
    ir::{Callee, Function, Linkage, Opcode, Passing, Retention, SymbolId, Symbols, Value},
};

/// What the calls so far pass for one parameter.
#[derive(Clone, PartialEq)]
enum Argument {
    Unseen,
    Constant(Constant),
    Address(SymbolId),
    Varies,
}

#[derive(Clone, Default)]
struct Calls {
    count: u32,
    arguments: Vec<Argument>,
}

/// Callers come first, and `clean` is applied to each that changes, so that constants pass on.
/// Returns whether anything changed.
pub(super) fn propagate(
    functions: &mut [Function],
    symbols: &Symbols,
    graph: &CallGraph,
    clean: impl Fn(&mut Function),
) -> bool {
    let mut any_changed = false;
    let mut seen = SecondaryMap::<SymbolId, Calls>::new();
    for &index in graph.callees_first.iter().rev() {
        let symbol = functions[index].symbol;
        // The calls are noted as the graph counted them, before cleaning up can add or drop any.
        let calls = direct_calls(&functions[index], symbols, graph);
        for &(call, _) in calls.iter().filter(|&&(_, callee)| callee == index) {
            note(
                &mut seen[symbol],
                &functions[index],
                call,
                &functions[index],
                symbols,
            );
        }
        let own = std::mem::take(&mut seen[symbol]);
        let changed =
            own.count == graph.uses[symbol] && substitute(&mut functions[index], &own.arguments);
        for (call, callee) in calls.into_iter().filter(|&(_, callee)| callee != index) {
            let callee = &functions[callee];
            note(
                &mut seen[callee.symbol],
                &functions[index],
                call,
                callee,
                symbols,
            );
        }
        if changed {
            functions[index].attributes.is_clean = false;
            clean(&mut functions[index]);
            any_changed = true;
        }
    }
    any_changed
}

/// The calls of functions that only this module can call, each with its callee's index.
fn direct_calls(caller: &Function, symbols: &Symbols, graph: &CallGraph) -> Vec<(Value, usize)> {
    let callee = |call| {
        let Opcode::Call(id) = caller.opcode(call) else {
            return None;
        };
        let Callee::Symbol(symbol) = caller.calls[id].callee else {
            return None;
        };
        let own = &symbols[symbol];
        let is_private = own.linkage == Linkage::Local
            && own.retention == Retention::IfUsed
            && own.section.is_none();
        Some((call, graph.indices[symbol].filter(|_| is_private)?))
    };
    caller.values().filter_map(callee).collect()
}

fn note(calls: &mut Calls, caller: &Function, call: Value, callee: &Function, symbols: &Symbols) {
    // Not every function may name a member of a group, or what a GPU lays out for each kernel.
    let is_global =
        |symbol: SymbolId| symbols[symbol].group.is_none() && symbols[symbol].space == 0;
    let (operands, parameters) = (caller.operands(call), &callee.signature.parameters);
    calls.count += 1;
    calls.arguments.resize(parameters.len(), Argument::Unseen);
    for (index, (known, parameter)) in calls.arguments.iter_mut().zip(parameters).enumerate() {
        let fits = |&&operand: &&Value| {
            caller.ty(operand) == parameter.ty && parameter.passing == Passing::Value
        };
        let passed = match operands.get(index).filter(fits) {
            None => Argument::Varies,
            Some(&operand) => match (caller.opcode(operand), caller.as_constant(operand)) {
                (_, Some(constant)) => Argument::Constant(constant.clone()),
                (Opcode::Symbol(symbol), _) if is_global(symbol) => Argument::Address(symbol),
                (Opcode::Parameter(own), _)
                    if caller.symbol == callee.symbol && own as usize == index =>
                {
                    continue;
                }
                _ => Argument::Varies,
            },
        };
        let agrees = *known == Argument::Unseen || *known == passed;
        *known = if agrees { passed } else { Argument::Varies };
    }
}

/// Returns whether anything changed.
fn substitute(function: &mut Function, arguments: &[Argument]) -> bool {
    let mut changed = false;
    let mut next = function
        .first(Block::ENTRY)
        .filter(|_| !arguments.is_empty());
    while let Some(parameter) = next
        && let Opcode::Parameter(index) = function.opcode(parameter)
    {
        next = function.next(parameter);
        let ty = function.ty(parameter);
        let known = match &arguments[index as usize] {
            Argument::Constant(constant) => function.constant(ty, constant.clone()),
            // The promise of `noalias` says more than the symbol does.
            Argument::Address(symbol)
                if !function.signature.parameters[index as usize].no_alias =>
            {
                function.floating(Opcode::Symbol(*symbol), ty)
            }
            _ => continue,
        };
        function.replace(parameter, known);
        changed = true;
    }
    changed
}
