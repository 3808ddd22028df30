//! Lookup tables: constant data in the place of a switch that only picks numbers, and of a loop
//! that takes a CRC one bit at a time.
//!
//! A table is a new global, so this runs between inlining and the work on single functions.

mod checksums;
mod choices;

use dialects::{Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{
    Access, Builder, Function, Global, Linkage, Module, Opcode, Symbol, SymbolId, SymbolKind,
    Symbols, Value,
};

/// False if [`run`] would find nothing in it.
pub(super) fn may_gain(function: &Function) -> bool {
    !function.attributes.shuns_jump_tables
        && (!function.switches.is_empty() || checksums::may_occur(function))
}

/// The functions that may gain are clean.
pub(super) fn run(module: &mut Module) {
    let mut tables = Tables {
        symbols: &mut module.symbols,
        globals: &mut module.globals,
        known: FxHashMap::default(),
        taken_names: None,
    };
    for function in module.functions.iter_mut().filter(|each| may_gain(each)) {
        if choices::run(function, &mut tables) | checksums::run(function, &mut tables) {
            function.attributes.is_clean = false;
        }
    }
}

struct Tables<'m> {
    symbols: &'m mut Symbols,
    globals: &'m mut Vec<Global>,
    /// By the log2 of an entry's size, and the contents.
    known: FxHashMap<(u8, Vec<u8>), SymbolId>,
    /// The input's names that ours might be mistaken for.
    taken_names: Option<FxHashSet<String>>,
}

const PREFIX: &str = "lookup.";

impl Tables<'_> {
    /// Builds `entries[index]`, of type `ty`. The index is an `i64` within the table.
    fn look_up(&mut self, b: &mut Builder, ty: Type, entries: &[u128], index: Value) -> Value {
        let fits = |narrow: Type, extension| {
            entries.iter().all(|&entry| match extension {
                Op::ZExt => entry <= narrow.lane_mask(),
                _ => narrow.signed(entry & narrow.lane_mask()) == ty.signed(entry),
            })
        };
        let forms = [Type::I8, Type::I16, Type::I32]
            .into_iter()
            .flat_map(|narrow| [(narrow, Op::ZExt), (narrow, Op::SExt)]);
        let (stored, extension) = (forms.filter(|_| !ty.is_float()))
            .find(|&(narrow, extension)| fits(narrow, extension))
            .unwrap_or((ty, Op::ZExt));
        let size = stored.bytes() as usize;
        let bytes = (entries.iter()).flat_map(|entry| entry.to_le_bytes().into_iter().take(size));
        let align_log2 = size.ilog2() as u8;
        let symbol = self.symbol_for(align_log2, bytes.collect());
        let table = b.floating(Opcode::Symbol(symbol), Type::I64);
        let offset = b.binary_int(Op::Shl, index, align_log2.into());
        let address = b.binary(Op::PtrAdd, table, offset);
        let access = Access {
            align_log2,
            ..Access::default()
        };
        let entry = b.load(stored, address, access);
        b.resize(entry, ty, extension)
    }

    fn symbol_for(&mut self, align_log2: u8, bytes: Vec<u8>) -> SymbolId {
        let key = (align_log2, bytes);
        if let Some(&symbol) = self.known.get(&key) {
            return symbol;
        }
        let taken = self.taken_names.get_or_insert_with(|| {
            let names = self.symbols.values().map(|symbol| &symbol.name);
            let alike = names.filter(|name| name.starts_with(PREFIX));
            alike.cloned().collect()
        });
        let mut name = format!("{PREFIX}{}", self.known.len());
        while taken.contains(&name) {
            name.push('_');
        }
        let symbol = self.symbols.push(Symbol {
            is_constant: true,
            align_log2,
            ..Symbol::new(name, SymbolKind::Data, Linkage::Local)
        });
        self.globals.push(Global {
            symbol,
            size: key.1.len() as u64,
            bytes: key.1.clone(),
            addresses: Vec::new(),
        });
        self.known.insert(key, symbol);
        symbol
    }
}
