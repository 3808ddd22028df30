//! Keeps the calls that the compiler invents away from the module's own symbols.
//!
//! A module's `pow` may mean anything, and may even be what asks for the power. A local symbol with
//! such a name is renamed. An exported one cannot be, so we do without the function or call it by
//! its second name in glibc. Names that start with `__` are reserved for the runtime, and whoever
//! exports one means to provide it.

use std::sync::LazyLock;

use dialects::{OPS, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Error, Result, Target,
    ir::{Callee, Function, Linkage, Module, Opcode, Parameter, Signature, SymbolKind},
};

const BLOCK_FUNCTIONS: [&str; 3] = ["memcpy", "memmove", "memset"];

/// The names that the legalizer and the targets may refer to, outside libm and the block functions.
const HELPERS: [&str; 14] = [
    ".TOC.",
    "__atomic_compare_exchange",
    "__atomic_compare_exchange_16",
    "__atomic_load",
    "__atomic_load_16",
    "__atomic_store",
    "__atomic_store_16",
    "__divti3",
    "__modti3",
    "__stack_chk_fail",
    "__stack_chk_guard",
    "__tls_get_addr",
    "__udivti3",
    "__umodti3",
];

/// The function of libm on doubles that an operation becomes where no instruction does its work.
pub fn libm_name(op: Op) -> Option<&'static str> {
    let exact = EXACT_FUNCTIONS.iter().find(|&&(known, _)| known == op);
    op.info().libm.or(exact.map(|&(_, name)| name))
}

/// LLVM calls these on a processor that lacks the instruction.
const EXACT_FUNCTIONS: [(Op, &str); 9] = [
    (Op::Ceil, "ceil"),
    (Op::Floor, "floor"),
    (Op::Fma, "fma"),
    (Op::MaxNum, "fmax"),
    (Op::MinNum, "fmin"),
    (Op::RoundAway, "round"),
    (Op::RoundEven, "roundeven"),
    (Op::RoundToZero, "trunc"),
    (Op::Sqrt, "sqrt"),
];

/// The second name of a function of libm that the compiler may call.
fn second_name_in_libm(name: &str) -> Option<String> {
    static ON_DOUBLES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        let listed = OPS.iter().filter_map(|info| info.libm);
        let exact = EXACT_FUNCTIONS.map(|(_, name)| name);
        listed.chain(exact).chain(["sincos"]).collect()
    });
    if ON_DOUBLES.contains(name) {
        return Some(format!("{name}f64"));
    }
    (ON_DOUBLES.contains(name.strip_suffix('f')?)).then(|| format!("{name}32"))
}

/// What to call for a library's function whose name the module exports, or why nothing will do.
///
/// Outside libm, a function whose signature `fits` is meant to replace the library's, as a
/// program's own `malloc` is.
pub fn substitute(name: &str, fits: bool) -> Result<String, String> {
    match (second_name_in_libm(name), name) {
        (Some(second), _) => Ok(second),
        _ if fits => Ok(name.to_owned()),
        (_, "malloc" | "free") => Ok(format!("__libc_{name}")),
        (_, "puts") => Ok("_IO_puts".to_owned()),
        _ => Err(format!(
            "an operation needs the library's `{name}`; rename this one, or make it private"
        )),
    }
}

/// The functions of the libraries that a module can reach.
#[derive(Default)]
pub(crate) struct Runtime {
    exists: bool,
    /// The names that the module exports, each with the one to call instead if there is any.
    taken: FxHashMap<String, Option<String>>,
}

impl Runtime {
    /// Renames the local symbols that are in the way, and notes the others.
    pub fn claim_names(module: &mut Module, target: &dyn Target) -> Result<Self> {
        let mut runtime = Self::default();
        if !target.legality().has_runtime() {
            return Ok(runtime);
        }
        runtime.exists = true;
        // The calls of libm and of the block functions are yet to be made.
        let sites = module.functions.iter().flat_map(|each| each.calls.values());
        let called: FxHashMap<&str, &Signature> = sites
            .filter_map(|site| match &site.callee {
                Callee::Runtime(name) => Some((&**name, &*site.signature)),
                _ => None,
            })
            .collect();
        let mut local = Vec::new();
        for (id, symbol) in module.symbols.iter().filter(|(_, each)| each.is_defined) {
            let name = &*symbol.name;
            let (wanted, moves_blocks) = (called.get(name), BLOCK_FUNCTIONS.contains(&name));
            if wanted.is_none() && !moves_blocks && second_name_in_libm(name).is_none() {
                continue;
            } else if symbol.linkage == Linkage::Local {
                local.push(id);
                continue;
            }
            // An alias has no signature to look at.
            let fits = match module.functions.iter().find(|each| each.symbol == id) {
                Some(own) => wanted.is_some_and(|wanted| serves(&own.signature, wanted)),
                None => symbol.kind == SymbolKind::Function,
            };
            let second = (!moves_blocks).then(|| substitute(name, fits)).transpose();
            let second = second.map_err(|message| Error::new(symbol.loc, message))?;
            runtime.taken.insert(name.to_owned(), second);
        }
        let seconds = FxHashSet::from_iter(runtime.taken.values().flatten().map(String::as_str));
        for (id, symbol) in module.symbols.iter() {
            let is_wanted = HELPERS.contains(&&*symbol.name) || seconds.contains(&*symbol.name);
            if is_wanted && symbol.linkage == Linkage::Local && !local.contains(&id) {
                local.push(id);
            }
        }
        for id in local {
            let mut name = format!("{}.local", module.symbols[id].name);
            while module.symbols.values().any(|symbol| symbol.name == name) {
                name.push('_');
            }
            module.symbols[id].name = name;
        }
        Ok(runtime)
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

/// Whether a function takes what a call passes, and gives at least what it wants.
fn serves(function: &Signature, call: &Signature) -> bool {
    let types = |list: &[Parameter]| Vec::from_iter(list.iter().map(|each| each.ty));
    types(&function.parameters) == types(&call.parameters)
        && types(&function.results).starts_with(&types(&call.results))
}
