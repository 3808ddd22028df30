//! Packed wrappers: each takes an array of the addresses of its function's arguments, and then
//! that of the result, as those of MLIR's `ExecutionEngine` do.
//!
//! They are built in the SSA, which is quicker, and shows which arguments need not be loaded.

use std::sync::Arc;

use dialects::Type;
use lowering::{
    cfg::Block,
    ir::{
        Access, Builder, CallMarks, CallSite, Callee, Function, FunctionAttributes, Inlining,
        Linkage, MemoryEffect, Module, Opcode, Parameter, Passing, Position, Signature, Symbol,
        SymbolId, SymbolKind,
    },
};
use melior::ir::Type as MlirType;
use rustc_hash::FxHashMap;

use crate::ops::{
    Parts,
    properties::{Makeup, Operation, function_type, llvm_number, makeup},
    string_attribute, structure,
};

/// The room for each argument in a flat call.
pub const FLAT_BYTES: usize = 16;

/// Wraps `only`, or else each public function. Gives what the wrappers' names start with.
///
/// A flat wrapper's array holds the arguments and the result, and not their addresses.
pub fn add_wrappers(
    source: Operation,
    ssa: &mut Module,
    only: Option<&str>,
    is_flat: bool,
) -> String {
    let mut prefix = String::from("packed.");
    while (ssa.symbols.values()).any(|symbol| symbol.name.starts_with(&prefix)) {
        prefix.insert(0, '_');
    }
    let wanted = structure::children(source).filter_map(|function| {
        let is_defined = structure::name(function) == "llvm.func" && function.entry_of(0).is_some();
        let name = string_attribute(function, "sym_name").filter(|_| is_defined)?;
        let ty = function_type(function, "function_type").filter(|ty| !ty.is_variadic)?;
        let is_wanted = only.map_or_else(|| is_exported(function), |only| only == name);
        is_wanted.then_some((name, ty.parameters))
    });
    let wanted = FxHashMap::from_iter(wanted);
    for index in 0..ssa.functions.len() {
        let inner = &ssa.symbols[ssa.functions[index].symbol];
        if let Some(parameters) = wanted.get(&*inner.name) {
            let name = format!("{prefix}{}", inner.name);
            let (loc, symbol) = (
                inner.loc,
                Symbol::new(name, SymbolKind::Function, Linkage::External),
            );
            let symbol = ssa.symbols.push(Symbol { loc, ..symbol });
            let mut wrapper = empty_wrapper(symbol, &ssa.functions[index]);
            let b = Builder::new(&mut wrapper, Position::End(Block::ENTRY), loc);
            call(b, &ssa.functions[index], parameters, is_flat);
            ssa.functions.push(wrapper);
        }
    }
    prefix
}

/// Whether other modules can count on an `llvm.func`'s definition.
pub fn is_exported(function: Operation) -> bool {
    // `available_externally`, both of `linkonce`, `internal` and `private`.
    !matches!(llvm_number(function, "linkage"), Some(1..=3 | 7 | 8))
}

fn empty_wrapper(symbol: SymbolId, inner: &Function) -> Function {
    let signature = Signature {
        parameters: vec![Parameter::new(Type::I64)],
        ..Signature::default()
    };
    let mut wrapper = Function::new(symbol, Arc::new(signature));
    // Where vectors are passed depends on the processor.
    wrapper.attributes = FunctionAttributes {
        subtarget: inner.attributes.subtarget,
        aliases: inner.attributes.aliases.clone(),
        ..FunctionAttributes::default()
    };
    wrapper
}

fn leaf_count(ty: MlirType) -> usize {
    match makeup(ty) {
        Makeup::Array(element, count) => leaf_count(element) * count as usize,
        Makeup::Struct { fields, .. } => fields.into_iter().map(leaf_count).sum(),
        _ => 1,
    }
}

fn call(mut b: Builder, inner: &Function, parameters: &[MlirType], is_flat: bool) {
    let array = b.emit(Opcode::Parameter(0), Type::I64, &[]);
    // A caller in C would not align a vector as LLVM does.
    let unaligned = Access::default();
    let address = |b: &mut Builder, index: usize, leaf: &Parameter| {
        let entry = b.offset(array, (index * if is_flat { FLAT_BYTES } else { 8 }) as i64);
        let start = if is_flat {
            entry
        } else {
            b.load(Type::I64, entry, unaligned)
        };
        b.offset(start, leaf.offset.unwrap_or(0) as i64)
    };
    let leaves = &inner.signature.parameters;
    let mut is_used = vec![false; leaves.len()];
    for value in inner.instructions(Block::ENTRY) {
        if let Opcode::Parameter(index) = inner.opcode(value) {
            is_used[index as usize] = inner.use_count(value) > 0;
        }
    }
    let owners = parameters.iter().enumerate();
    let owners = owners.flat_map(|(index, &ty)| std::iter::repeat_n(index, leaf_count(ty)));
    let arguments = Vec::from_iter(leaves.iter().zip(owners).zip(is_used).map(
        |((leaf, owner), is_used)| match is_used || leaf.passing != Passing::Value {
            true => {
                let address = address(&mut b, owner, leaf);
                b.load(leaf.ty, address, unaligned)
            }
            false => b.undefined(leaf.ty),
        },
    ));
    let site = CallSite {
        callee: Callee::Symbol(inner.symbol),
        signature: inner.signature.clone(),
        memory: MemoryEffect::Writes,
        marks: CallMarks {
            // A second copy of the body would double the time to compile it.
            inlining: Inlining::Never,
            ..CallMarks::default()
        },
    };
    for (result, leaf) in b
        .call(site, &arguments)
        .into_iter()
        .zip(&inner.signature.results)
    {
        let address = address(&mut b, parameters.len(), leaf);
        b.store(address, result, unaligned);
    }
    b.terminate(Opcode::Return, &[], &[]);
}
