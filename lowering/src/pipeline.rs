//! The way from a module in SSA form to bytes.

use rayon::prelude::*;

use crate::{
    Journal, Observer, Options, Result, cpu,
    emit::{self, Fragment, Output},
    ir, legalize, maths, mir,
    optimize::{self, ConstantData},
    regalloc,
    runtime::Runtime,
    schedule, timing,
};

/// Compiles a module to assembly text or to an object file.
pub fn compile(module: ir::Module, options: &Options) -> Result<Vec<u8>> {
    compile_explained(module, options, None)
}

/// As [`compile`], and notes in `journal` what the rules do.
pub fn compile_explained(
    mut module: ir::Module,
    options: &Options,
    journal: Option<&Journal>,
) -> Result<Vec<u8>> {
    // The optimizer edits the module while the observer names its functions.
    let names = (options.verify || options.print).then(|| module.symbols.clone());
    let observer = Observer {
        options,
        symbols: names.as_ref(),
        journal,
    };
    timing::end_lap("reading");
    module
        .functions
        .iter()
        .for_each(|function| observer.after("reading", function));
    optimize::optimize_module(&mut module, options.target, observer);
    options.target.prepare_module(&mut module)?;
    cpu::add_property_note(&mut module, options.target);
    if options.output == Output::Loadable {
        module
            .symbols
            .values_mut()
            .for_each(|symbol| symbol.is_dso_local = true);
    }
    let runtime = Runtime::claim_names(&mut module, options.target)?;
    if options.output == Output::Assembly {
        emit::avoid_reserved_names(&mut module.symbols)?;
    }

    timing::end_lap("module preparation");
    let functions = std::mem::take(&mut module.functions);
    let data = ConstantData::new(&module);
    let compile = |function| compile_function(function, &module, &data, &runtime, observer);
    let fragments: Vec<Result<Fragment>> = if options.parallel && functions.len() > 1 {
        functions.into_par_iter().map(compile).collect()
    } else {
        functions.into_iter().map(compile).collect()
    };
    timing::restart();
    // In order, so that the error does not depend on the threads.
    let fragments = fragments.into_iter().collect::<Result<Vec<_>>>()?;
    if options.output != Output::Loadable {
        emit::name_own_sections(&mut module, &fragments);
    }
    let bytes = emit::write_module(module, &fragments, options.target, options.output);
    timing::end_lap("writing");
    bytes
}

fn compile_function(
    mut function: ir::Function,
    module: &ir::Module,
    data: &ConstantData,
    runtime: &Runtime,
    observer: Observer,
) -> Result<Fragment> {
    timing::restart();
    let mut options = *observer.options;
    if let Some(own) = function.attributes.subtarget {
        options.target = own.target();
    }
    let observer = Observer {
        options: &options,
        ..observer
    };
    let Options {
        target,
        output,
        verify,
        ..
    } = options;
    let symbols = &module.symbols;
    optimize::optimize_function(&mut function, data, observer);
    if let Some(journal) = observer.journal {
        journal.note_near_misses(&mut function, target.costs());
    }
    // A target with no libm has expansions of its own.
    let has_maths = target.legality().has_runtime() && maths::expand_vectors(&mut function);
    timing::end_lap("maths");
    if runtime.has_sincos() {
        legalize::pair_sines_with_cosines(&mut function);
    }
    runtime.keep_copies_in_line(&mut function);
    if legalize::legalize(&mut function, target)? | target.expand(&mut function) | has_maths {
        observer.after("legalization", &function);
        optimize::tidy_legal(&mut function, data, observer);
    } else {
        timing::end_lap("legalization");
    }

    runtime.redirect_calls(&mut function);

    let mut machine = target.select(&mut function, symbols)?;
    // Selection reshapes the SSA before it reads it.
    observer.verify("selection", &function);
    drop(function);
    observer.after_machine("selection", &machine);
    let unscheduled = verify.then(|| machine.clone());
    schedule::schedule(&mut machine, target);
    observer.after_machine("scheduling", &machine);
    let unallocated = verify.then(|| machine.clone());
    regalloc::allocate(&mut machine)?;
    observer.after_machine("allocation", &machine);
    let check = |(unscheduled, unallocated)| {
        regalloc::check_statuses(&unscheduled, &unallocated)?;
        regalloc::check(&unallocated, &machine)
    };
    if let Some(Err(fault)) = unscheduled.zip(unallocated).map(check) {
        panic!(
            "wrong allocation in `{}`: {fault}",
            observer.name(machine.symbol)
        );
    }
    mir::tidy_branches(&mut machine, target);
    target.finish(&mut machine, symbols)?;
    observer.after_machine("finishing", &machine);
    if verify && let Some(row) = target.subtarget().and_then(|cpu| machine.missing_row(cpu)) {
        panic!(
            "`{}` has {}, which its processor lacks",
            observer.name(machine.symbol),
            row.name
        );
    }
    let fragment = emit::assemble(machine, module, target, output);
    timing::end_lap("encoding");
    fragment
}
