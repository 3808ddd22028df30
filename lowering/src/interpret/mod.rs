//! The reference interpreter: what a module means, before or after any pass.
//!
//! It is slow and strict. Arithmetic comes from [`dialects::semantics`], every access is checked,
//! and each bit remembers whether the program determines it. Fast-math flags that only permit
//! another rounding or order are ignored, so compare such code on inputs that round exactly.

mod arithmetic;
mod datum;
mod execute;
mod memory;
mod runtime;
#[cfg(test)]
mod tests;
mod transfer;

use std::collections::BTreeMap;

use dialects::{Constant, Type};
use rustc_hash::FxHashMap;

pub use datum::{Datum, Lane};

use crate::Target;
use crate::ir::{Function, Linkage, Module, Parameter, SymbolId};
use memory::{Memory, Region};

/// What a function is called with.
#[derive(Clone, Debug)]
pub enum Argument {
    /// A scalar or vector. It fills all the parameters that legalization split it into.
    Value(Constant),
    /// The address of new memory that holds these bytes.
    Buffer(Vec<u8>),
}

/// Why a call did not return.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("undefined behaviour: {0}")]
    Undefined(String),
    #[error("the program trapped")]
    Trap,
    #[error("the program ran past the step limit")]
    StepLimit,
    #[error("the interpreter has no definition of `{0}`")]
    Missing(String),
}

/// All that a caller can see after a call.
#[derive(Clone, Debug)]
pub struct Effects {
    /// The results. Those that legalization split are joined again.
    pub results: Vec<Datum>,
    /// The bytes of each buffer argument, in order.
    pub buffers: Vec<Vec<Lane>>,
    /// The bytes of each global that other modules can see.
    pub globals: BTreeMap<String, Vec<Lane>>,
}

impl Effects {
    /// Checks that `other` agrees on every bit that is determined here.
    pub fn permits(&self, other: &Self) -> Result<(), String> {
        if self.results.len() != other.results.len() {
            return Err("the number of results differs".into());
        }
        for (index, (wanted, got)) in self.results.iter().zip(&other.results).enumerate() {
            if !wanted.permits(got) {
                return Err(format!("result {index} is {got:?}, not {wanted:?}"));
            }
        }
        for (index, (wanted, got)) in self.buffers.iter().zip(&other.buffers).enumerate() {
            compare_bytes(&format!("buffer {index}"), wanted, got)?;
        }
        self.globals.iter().try_for_each(|(name, wanted)| {
            let got = other.globals.get(name).ok_or(format!("`{name}` is gone"))?;
            compare_bytes(name, wanted, got)
        })
    }
}

fn compare_bytes(name: &str, wanted: &[Lane], got: &[Lane]) -> Result<(), String> {
    let mut pairs = wanted.iter().zip(got).enumerate();
    match pairs.find(|(_, (wanted, got))| !wanted.permits(Type::I8, **got)) {
        Some((at, (wanted, got))) => Err(format!("byte {at} of {name} is {got:?}, not {wanted:?}")),
        None => Ok(()),
    }
}

/// Calls `function` in both modules, and checks that `after` does something that `before` permits.
///
/// `Ok(false)` means that the call proves nothing, because `before` has undefined behaviour.
pub fn compare(
    before: &Module,
    after: &Module,
    function: SymbolId,
    arguments: &[Argument],
) -> Result<bool, String> {
    let call = |module, assumes_worst_choice| {
        let mut interpreter = Interpreter::new(module);
        interpreter.assumes_worst_choice = assumes_worst_choice;
        interpreter.call(function, arguments)
    };
    // An expansion may divide by a NaN's payload, which it keeps from being zero.
    match (call(before, true), call(after, false)) {
        (Err(Fault::Undefined(_)), _) => Ok(false),
        (Err(Fault::Trap), Err(Fault::Trap)) => Ok(true),
        (Err(fault), _) => Err(format!("before the change, {fault}")),
        (_, Err(fault)) => Err(format!("after the change, {fault}")),
        (Ok(wanted), Ok(got)) => wanted.permits(&got).map(|()| true),
    }
}

/// A module and its memory, which lasts from one call to the next.
pub struct Interpreter<'m> {
    /// The most instructions that one call may run.
    pub step_limit: u64,
    /// Whether what some choice of the arbitrary bits would leave undefined counts as undefined.
    assumes_worst_choice: bool,
    /// Whose `va_list` to fill. It gets a pointer to the arguments and then zeros, which the
    /// AAPCS64 reads as "all on the stack".
    pub target: Option<&'m dyn Target>,
    module: &'m Module,
    functions: FxHashMap<SymbolId, &'m Function>,
    addresses: FxHashMap<SymbolId, u64>,
    memory: Memory,
}

impl<'m> Interpreter<'m> {
    pub fn new(module: &'m Module) -> Self {
        let mut interpreter = Self {
            step_limit: 1_000_000,
            assumes_worst_choice: true,
            target: None,
            module,
            functions: module.functions.iter().map(|f| (f.symbol, f)).collect(),
            addresses: FxHashMap::default(),
            memory: Memory::default(),
        };
        interpreter.load_globals();
        interpreter
    }

    /// The function of this name, if the module defines one.
    pub fn function_named(&self, name: &str) -> Option<&'m Function> {
        let mut functions = self.module.functions.iter();
        functions.find(|function| self.module.symbols[function.symbol].name == name)
    }

    /// Runs a function that the module defines.
    ///
    /// # Panics
    /// If the number of arguments is wrong.
    pub fn call(&mut self, function: SymbolId, arguments: &[Argument]) -> Result<Effects, Fault> {
        let function = self.functions[&function];
        let wholes: Vec<&[Parameter]> = datum::wholes(&function.signature.parameters).collect();
        assert_eq!(wholes.len(), arguments.len(), "the number of arguments");
        let mut buffers = Vec::new();
        let mut values = Vec::new();
        for (parts, argument) in wholes.into_iter().zip(arguments) {
            let constant = match argument {
                Argument::Value(constant) => constant.clone(),
                Argument::Buffer(bytes) => {
                    let address = self.memory.allocate(Region::Heap, bytes.len() as u64, 8)?;
                    self.memory.initialize(address, bytes);
                    buffers.push(address);
                    Constant::Splat(address.into())
                }
            };
            values.extend(datum::split(&constant, parts));
        }
        let results = self.execute(function, values)?;
        let visible = self.module.globals.iter().filter_map(|global| {
            let symbol = &self.module.symbols[global.symbol];
            let contents = || self.memory.contents(self.addresses[&global.symbol]);
            (symbol.linkage != Linkage::Local).then(|| (symbol.name.clone(), contents()))
        });
        Ok(Effects {
            results: datum::join(&results, &function.signature.results),
            buffers: buffers.iter().map(|&at| self.memory.contents(at)).collect(),
            globals: visible.collect(),
        })
    }

    fn load_globals(&mut self) {
        let globals = &self.module.globals;
        let sizes: FxHashMap<_, _> = globals.iter().map(|g| (g.symbol, g.size)).collect();
        for (id, symbol) in &self.module.symbols {
            let size = sizes.get(&id).copied().unwrap_or(0);
            let address = if symbol.is_defined || symbol.linkage != Linkage::Weak {
                let address = self
                    .memory
                    .allocate(Region::Static, size, symbol.align_log2);
                address.expect("the globals fit in memory")
            } else {
                0
            };
            self.addresses.insert(id, address);
        }
        for alias in &self.module.aliases {
            let address = self.addresses[&alias.target] + alias.offset;
            self.addresses.insert(alias.symbol, address);
        }
        for global in globals {
            let mut bytes = global.bytes.clone();
            bytes.resize(global.size as usize, 0);
            for pointer in &global.addresses {
                let target = self.addresses[&pointer.symbol].wrapping_add_signed(pointer.addend);
                let place = self.addresses[&global.symbol] + pointer.offset;
                let target = target.wrapping_sub(if pointer.is_relative() { place } else { 0 });
                let size = pointer.size() as usize;
                bytes[pointer.offset as usize..][..size]
                    .copy_from_slice(&target.to_le_bytes()[..size]);
            }
            let address = self.addresses[&global.symbol];
            self.memory.initialize(address, &bytes);
            if self.module.symbols[global.symbol].is_constant {
                self.memory.protect(address);
            }
        }
    }
}

fn undefined<T>(reason: impl Into<String>) -> Result<T, Fault> {
    Err(Fault::Undefined(reason.into()))
}
