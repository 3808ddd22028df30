//! The options of a compile, and what prints and verifies between its passes.

use crate::{
    Journal, Target,
    emit::Output,
    ir::{self, Symbols},
    mir, timing,
};

/// How to compile.
#[derive(Clone, Copy)]
pub struct Options {
    pub target: &'static dyn Target,
    pub output: Output,
    /// Whether functions are compiled on several threads. The bytes are the same either way.
    pub parallel: bool,
    /// Checks the SSA after each pass, and every allocation.
    pub verify: bool,
    /// Prints each function to standard error after each pass.
    pub print: bool,
}

/// Prints and verifies functions between passes, if the options ask for it.
#[derive(Clone, Copy)]
pub struct Observer<'a> {
    pub options: &'a Options,
    pub(crate) symbols: Option<&'a Symbols>,
    pub(crate) journal: Option<&'a Journal>,
}

impl<'a> Observer<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            symbols: None,
            journal: None,
        }
    }

    pub fn after(&self, pass: &'static str, function: &ir::Function) {
        timing::end_lap(pass);
        if self.options.print {
            eprintln!("; {} after {pass}\n{function}", self.name(function.symbol));
        }
        self.verify(pass, function);
    }

    pub fn verify(&self, pass: &str, function: &ir::Function) {
        if self.options.verify
            && let Err(fault) = ir::verify(function)
        {
            panic!(
                "`{}` is malformed after {pass}: {fault}",
                self.name(function.symbol)
            );
        }
    }

    pub(crate) fn after_machine(&self, pass: &'static str, function: &mir::Function) {
        timing::end_lap(pass);
        if self.options.print {
            eprintln!("; {} after {pass}\n{function}", self.name(function.symbol));
        }
    }

    pub(crate) fn name(&self, symbol: ir::SymbolId) -> &str {
        let symbol = self.symbols.and_then(|symbols| symbols.get(symbol));
        symbol.map_or("a function", |symbol| &symbol.name)
    }
}
