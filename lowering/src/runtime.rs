//! Keeps the calls that the compiler invents away from the module's own symbols.
//!
//! A module's `pow` may mean anything, and may even be what asks for the power. A local symbol with
//! such a name is renamed. An exported one cannot be, so we do without the function or call it by
//! its second name in glibc. Names that start with `__` are reserved for the runtime, and whoever
//! defines one means to provide it.

use dialects::OPS;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Target,
    ir::{Callee, Function, Linkage, Module, Opcode, Signature, Symbol, SymbolKind},
};

const BLOCK_FUNCTIONS: [&str; 3] = ["memcpy", "memmove", "memset"];

/// Each with its second name, and its numbers of parameters and results.
const ALLOCATOR: [(&str, &str, [usize; 2]); 3] = [
    ("malloc", "__libc_malloc", [1, 1]),
    ("aligned_alloc", "__libc_memalign", [2, 1]),
    ("free", "__libc_free", [1, 0]),
];

/// The functions of libc and libm that a module can reach.
#[derive(Default)]
pub struct Runtime {
    exists: bool,
    /// The names that the module exports, each with the one to call instead if there is any.
    taken: FxHashMap<String, Option<String>>,
}

impl Runtime {
    /// Renames the local symbols that are in the way, and notes the others.
    pub fn claim_names(module: &mut Module, target: &dyn Target) -> Self {
        let mut runtime = Self::default();
        if !target.legality().has_runtime() {
            return runtime;
        }
        runtime.exists = true;
        let libm = OPS.iter().filter_map(|info| info.libm);
        let libm: FxHashSet<_> = libm.chain(["sqrt", "sincos"]).collect();
        let mut local = Vec::new();
        for (id, symbol) in module.symbols.iter().filter(|(_, each)| each.is_defined) {
            let name = &*symbol.name;
            let allocator = ALLOCATOR.iter().find(|each| each.0 == name);
            let second = if libm.contains(name) {
                Some(format!("{name}f64"))
            } else if (name.strip_suffix('f')).is_some_and(|stem| libm.contains(stem)) {
                Some(format!("{name}32"))
            } else if allocator.is_some() || BLOCK_FUNCTIONS.contains(&name) {
                allocator.map(|each| each.1.to_owned())
            } else {
                continue;
            };
            let replaces_allocator = |&(.., counts): &(_, _, _)| {
                let own = module.functions.iter().find(|each| each.symbol == id);
                own.map_or(is_function(symbol), |own| {
                    passes_words(&own.signature, counts)
                })
            };
            if symbol.linkage == Linkage::Local {
                local.push(id);
            } else if !allocator.is_some_and(replaces_allocator) {
                runtime.taken.insert(name.to_owned(), second);
            }
        }
        for id in local {
            let mut name = format!("{}.local", module.symbols[id].name);
            while module.symbols.values().any(|symbol| symbol.name == name) {
                name.push('_');
            }
            module.symbols[id].name = name;
        }
        runtime
    }

    pub fn has_sincos(&self) -> bool {
        self.exists && !self.taken.contains_key("sincos") && !self.taken.contains_key("sincosf")
    }

    /// Marks the copies and fills whose function the module has taken.
    pub fn keep_copies_in_line(&self, function: &mut Function) {
        if self.taken.is_empty() {
            return;
        }
        for value in function.values().collect::<Vec<_>>() {
            let mut opcode = function.opcode(value);
            let (name, access) = match &mut opcode {
                Opcode::MemoryCopy(access) => ("memcpy", access),
                Opcode::MemoryMove(access) => ("memmove", access),
                Opcode::MemorySet(access) => ("memset", access),
                _ => continue,
            };
            access.in_line |= self.taken.contains_key(name);
            function.set_opcode(value, opcode);
        }
    }

    pub fn redirect_calls(&self, function: &mut Function) {
        for site in function.calls.values_mut() {
            if let Callee::Runtime(name) = &mut site.callee
                && let Some(Some(second)) = self.taken.get(&**name)
            {
                *name = second.clone().into();
            }
        }
    }
}

fn is_function(symbol: &Symbol) -> bool {
    symbol.kind == SymbolKind::Function
}

/// A `malloc` or `free` with libc's signature replaces libc's in the whole program, as C intends.
fn passes_words(signature: &Signature, counts: [usize; 2]) -> bool {
    let lists = [&signature.parameters, &signature.results];
    let mut passed = lists.into_iter().flatten();
    lists.map(Vec::len) == counts && passed.all(|each| each.ty == dialects::Type::I64)
}
