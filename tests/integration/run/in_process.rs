//! The checks that look at the back end's SSA, which the command line does not write.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use lowering::{Observer, Options, Output, Target, interpret::Interpreter, ir, optimize};
use rust_opt::internal;

use super::{
    call::{Call, Seen},
    listing::Listing,
};

/// The file's SSA, as it is before any pass of the back end.
pub fn read(path: &Path, target: &'static dyn Target) -> Result<ir::Module> {
    let context = melior::Context::new_with_registry(&internal::full_registry(), false);
    let source = internal::Source::open(path).map_err(anyhow::Error::msg)?;
    let module = source.parse(&context).map_err(reported)?;
    let options = internal::Options {
        target: Some(target),
        ..Default::default()
    };
    let lowered = internal::lower_for_target(module.as_operation(), &options).map_err(reported)?;
    internal::read(lowered.module, target).map_err(reported)
}

fn reported(_: internal::Reported) -> anyhow::Error {
    anyhow!("it cannot be read; the diagnostic is above")
}

pub fn interpret(path: &Path, target: &'static dyn Target, calls: &[Call]) -> Result<Vec<Seen>> {
    let module = read(path, target)?;
    let mut interpreter = Interpreter::new(&module);
    interpreter.target = Some(target);
    let mut run = |call: &Call| {
        let function = interpreter.function_named(&call.run.function);
        let function = function.context("the function has no body")?;
        let effects = interpreter.call(function.symbol, &call.arguments)?;
        anyhow::Ok(Seen {
            results: effects.results,
            buffers: effects.buffers,
        })
    };
    let with_place = |call| run(call).with_context(|| format!("in the interpreter: {}", call.run));
    calls.iter().map(with_place).collect()
}

/// Runs every pass that comes before the legalizer.
pub fn optimize_module(module: &mut ir::Module, target: &'static dyn Target) {
    let options = Options {
        target,
        output: Output::Object,
        parallel: false,
        verify: true,
        print: false,
    };
    let observer = Observer::new(&options);
    optimize::optimize(module, observer);
}

/// The SSA that the legalizer gets.
pub fn optimize(path: &Path, target: &'static dyn Target) -> Result<Listing> {
    let mut module = read(path, target)?;
    optimize_module(&mut module, target);
    let mut listing = Listing::default();
    for function in &module.functions {
        let name = &module.symbols[function.symbol].name;
        for value in function
            .blocks()
            .flat_map(|block| function.instructions(block))
        {
            listing.add(name, &function.display(value).to_string());
        }
    }
    Ok(listing)
}
