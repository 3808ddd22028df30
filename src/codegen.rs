//! From a module in `llvm`, `rarith` and `amdgcn` to bytes, with failures as MLIR's diagnostics.

use lowering::{Error, Journal, Options, Target, ir};
use melior::ir::OperationRef;

use crate::{
    explain,
    failure::{Reported, catch_panic, report},
    walk::{self, Locations},
};

/// Compiles a module that [`crate::lower::run`] has prepared.
pub fn compile<'c>(
    module: OperationRef<'c, 'c>,
    options: &Options,
    has_lines: bool,
    own_sections: ir::OwnSections,
) -> Result<Vec<u8>, Reported> {
    generate(module, options, |mut ssa, locations, journal| {
        ssa.source_map = has_lines.then(|| locations.source_map());
        ssa.own_sections = own_sections;
        lowering::compile_explained(ssa, options, journal)
    })
}

/// Reads such a module, and hands its SSA to `back_end`.
pub fn generate<'c, T>(
    module: OperationRef<'c, 'c>,
    options: &Options,
    back_end: impl FnOnce(ir::Module, &mut Locations<'c>, Option<&Journal>) -> Result<T, Error>,
) -> Result<T, Reported> {
    reporting(module, |locations| {
        let ssa = walk::read_module(module, options.target, options.parallel, locations)?;
        let journal = explain::is_enabled().then(Journal::default);
        let product = back_end(ssa, locations, journal.as_ref());
        let locate = |loc| locations.operation(loc).unwrap_or(module);
        if let Some(journal) = journal {
            explain::remarks_in_order(journal.into_entries(), locate);
        }
        product
    })
}

/// Reads such a module into the back end's SSA, and goes no further.
pub fn read<'c>(
    module: OperationRef<'c, 'c>,
    target: &'static dyn Target,
) -> Result<ir::Module, Reported> {
    reporting(module, |locations| {
        walk::read_module(module, target, false, locations)
    })
}

/// Runs `work`, and turns its error or its panic into a diagnostic.
fn reporting<'c, T>(
    module: OperationRef<'c, 'c>,
    work: impl FnOnce(&mut Locations<'c>) -> Result<T, Error>,
) -> Result<T, Reported> {
    let mut locations = Locations::default();
    catch_panic(module, || work(&mut locations))?.map_err(|error| {
        let operation = locations.operation(error.loc).unwrap_or(module);
        report(operation, &error.message)
    })
}
