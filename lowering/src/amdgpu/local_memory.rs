//! Gives each variable in LDS its address.
//!
//! A callable function cannot know which kernel it serves, so what any of them uses comes first,
//! in the same place for every kernel that calls. Each kernel's own variables follow. An undefined
//! one stands for the memory that the launch adds at the end.

use std::collections::hash_map::Entry;

use cranelift_entity::SecondaryMap;
use dialects::{Flags, Op};
use rustc_hash::FxHashMap;

use super::chip::Chip;
use crate::{
    Error, Result,
    ir::{Function, Linkage, Module, Opcode, SymbolId, Value, space},
};

#[derive(Clone, Default)]
struct Layout {
    addresses: FxHashMap<SymbolId, u32>,
    end: u64,
}

pub fn assign(module: &mut Module, chip: Chip) -> Result<()> {
    let capacity = u64::from(chip.features().local_bytes);
    let symbols = &module.symbols;
    let is_local = |symbol: SymbolId| symbols[symbol].space == space::LOCAL;
    let mut sizes = SecondaryMap::<SymbolId, u64>::new();
    for global in &module.globals {
        let is_initialized =
            global.bytes.iter().any(|&byte| byte != 0) || !global.addresses.is_empty();
        if is_local(global.symbol) && is_initialized
            || global
                .addresses
                .iter()
                .any(|address| is_local(address.symbol))
        {
            return Err(Error::new(
                symbols[global.symbol].loc,
                "LDS has no initial contents, and no address that data can hold",
            ));
        }
        sizes[global.symbol] = global.size;
    }
    module.globals.retain(|global| !is_local(global.symbol));
    if !symbols.keys().any(is_local) {
        return Ok(());
    }
    let used_by = |function: &Function| -> Vec<SymbolId> {
        addresses_in(function)
            .map(|(_, symbol)| symbol)
            .filter(|&symbol| is_local(symbol))
            .collect()
    };
    // Wide accesses need it, and these leave no gaps for it.
    let align_log2 = |symbol: SymbolId| {
        symbols[symbol]
            .align_log2
            .max(if sizes[symbol].is_multiple_of(16) {
                4
            } else {
                0
            })
    };
    let extend = |layout: &mut Layout, mut variables: Vec<SymbolId>| {
        // The most aligned first, which leaves the fewest gaps.
        variables.sort_by_key(|&symbol| {
            (
                sizes[symbol] == 0,
                std::cmp::Reverse(align_log2(symbol)),
                symbol,
            )
        });
        for symbol in variables {
            if let Entry::Vacant(entry) = layout.addresses.entry(symbol) {
                let address = layout.end.next_multiple_of(1 << align_log2(symbol));
                layout.end = address.saturating_add(sizes[symbol]);
                if layout.end > capacity {
                    return Err(Error::new(
                        symbols[symbol].loc,
                        format!("this takes a kernel past its {} KiB of LDS", capacity >> 10),
                    ));
                }
                entry.insert(address as u32);
            }
        }
        Ok(())
    };
    let callable = module
        .functions
        .iter()
        .filter(|function| function.attributes.kernel.is_none());
    let shared_variables: Vec<SymbolId> = callable.flat_map(used_by).collect();
    if let Some(&dynamic) = shared_variables
        .iter()
        .find(|&&symbol| !symbols[symbol].is_defined)
    {
        return Err(Error::new(
            symbols[dynamic].loc,
            "only a kernel can name dynamic LDS; pass its address to the function",
        ));
    }
    let mut shared = Layout::default();
    extend(&mut shared, shared_variables)?;
    for function in &mut module.functions {
        let variables = used_by(function);
        let sees_shared = function.attributes.kernel.is_none()
            || function
                .values()
                .any(|value| matches!(function.opcode(value), Opcode::Call(_)));
        let mut layout = if sees_shared {
            shared.clone()
        } else {
            Layout::default()
        };
        extend(&mut layout, variables.clone())?;
        function.attributes.local_bytes = layout.end as u32;
        function.attributes.local_addresses = variables
            .into_iter()
            .map(|symbol| (symbol, layout.addresses[&symbol]))
            .collect();
    }
    for symbol in module
        .symbols
        .values_mut()
        .filter(|symbol| symbol.space == space::LOCAL)
    {
        // Nothing of it reaches the object.
        (symbol.is_defined, symbol.linkage) = (false, Linkage::Local);
    }
    Ok(())
}

/// Replaces the variables by their addresses, once the optimizer no longer needs to tell them apart.
pub fn substitute(function: &mut Function) -> bool {
    let addresses: FxHashMap<_, _> = std::mem::take(&mut function.attributes.local_addresses)
        .into_iter()
        .collect();
    if addresses.is_empty() {
        return false;
    }
    for value in function.values() {
        // As plain sums, their constant parts can move into the accesses.
        if function.op(value) == Some(Op::PtrAdd) && function.ty(value).lane_bits() == 32 {
            function.set_opcode(value, Op::Add.into());
            function.set_flags(value, Flags::NONE);
        }
    }
    for (value, symbol) in addresses_in(function).collect::<Vec<_>>() {
        if let Some(&address) = addresses.get(&symbol) {
            let address = function.bits(function.ty(value), address.into());
            function.replace_uses(value, address);
        }
    }
    true
}

fn addresses_in(function: &Function) -> impl Iterator<Item = (Value, SymbolId)> {
    function
        .values()
        .filter_map(|value| match function.opcode(value) {
            Opcode::Symbol(symbol) if function.use_count(value) > 0 => Some((value, symbol)),
            _ => None,
        })
}
