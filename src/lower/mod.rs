//! The automatic lowering of upstream dialects to `llvm`, `rarith` and `amdgcn`.
//!
//! Most of it is upstream's patterns, but not upstream's passes, since those fold float
//! arithmetic in ways that the floating-point contract forbids. [`expand`] sees each operation
//! first, and rewrites it where upstream would lose accuracy or has no pattern.
//!
//! A few `math` operations have no twin in `llvm`. They stay, on scalars and flat vectors, for the
//! back end to read.

mod access;
mod build;
mod expand;
mod functions;
pub(crate) mod gpu;
mod math;
mod memref;
mod reductions;
mod switch;
mod unroll;
mod vector;

use std::ffi::c_void;

use melior::ir::{OperationRef, TypeLike, ValueLike, operation::OperationLike};
use mlir_sys::MlirOperation;

use crate::{
    codegen::{Reported, report},
    native,
    ops::{NameTable, borrow_context, structure},
    stack::check_nesting,
    walk::{is_read_directly, refusal},
};
use expand::Stage;

/// How to lower.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Passes static memrefs as plain pointers, and not as descriptors.
    pub bare_pointers: bool,
    /// Leaves no `math` operation behind, but calls libm. LLVM IR needs this.
    pub calls_libm: bool,
    /// For a GPU, the lanes in a wave.
    pub wave_size: Option<u32>,
}

const UPSTREAM_DIALECTS: [&str; 10] = [
    "affine", "arith", "cf", "func", "index", "math", "memref", "scf", "ub", "vector",
];
/// These go with the operation that they end.
const SCF_TERMINATORS: [&str; 5] = [
    "scf.yield",
    "scf.condition",
    "scf.reduce",
    "scf.reduce.return",
    "scf.forall.in_parallel",
];
const CAST: &str = "builtin.unrealized_conversion_cast";

/// Whether the module must change before the back end can read it.
pub fn has_work(module: OperationRef) -> bool {
    !unfinished(module, &Options::default()).is_empty()
}

/// Lowers what the back end cannot read yet. A failure has been reported.
pub fn to_llvm_dialect(module: OperationRef, options: &Options) -> Result<(), Reported> {
    let pending = unfinished(module, options);
    if !pending.is_empty() {
        lower_pending(module, pending, options)?;
    }
    if options.calls_libm && options.wave_size.is_some() {
        expand::each(module, "llvm.alloca", gpu::allocate_privately);
    }
    Ok(())
}

fn lower_pending<'c, 'a>(
    module: OperationRef<'c, 'a>,
    mut pending: Vec<OperationRef<'c, 'a>>,
    options: &Options,
) -> Result<(), Reported> {
    let is_lowerable = |&operation: &OperationRef| {
        let name = structure::name(operation);
        name == CAST
            || is_read_directly(name)
            || UPSTREAM_DIALECTS.contains(&dialect(name))
            || options.wave_size.is_some() && gpu::is_lowered(name)
    };
    if let Some(&stranger) = pending.iter().find(|operation| !is_lowerable(operation)) {
        return Err(report(stranger, &refusal(structure::name(stranger))));
    }
    check_nesting(module)?;
    check_types(&pending)?;
    // SAFETY: the module's context is alive.
    unsafe { native::rustOptLoadLoweringDialects(borrow_context(module.context()).to_raw()) };
    if let Some(wave_size) = options.wave_size {
        // SAFETY: as above.
        unsafe { native::rustOptLoadGpuDialects(borrow_context(module.context()).to_raw()) };
        gpu::run(&pending, wave_size);
        pending = unfinished(module, options);
    }
    functions::prepare(module, &pending, options)?;

    let contains = |name| {
        let mut operations = structure::descendants(module).into_iter();
        operations.any(|operation| dialect(structure::name(operation)) == name)
    };
    if contains("affine") {
        convert(module, native::RustOptConversionAffine)?;
    }
    expand::run(module, Stage::Reductions, options);
    expand::run(module, Stage::DataMovement, options);
    // Transfers and views have become `affine` arithmetic and `scf`.
    if contains("affine") {
        convert(module, native::RustOptConversionAffine)?;
    }
    if contains("scf") {
        expand::each(module, "scf.index_switch", switch::branch_on_whole_index);
        convert(module, native::RustOptConversionScf)?;
    }
    let steps_back = structure::descendants(module)
        .into_iter()
        .any(memref::may_step_back);
    convert(module, native::RustOptConversionLlvm)?;
    if steps_back {
        expand::each(module, "llvm.getelementptr", memref::allow_negative_offset);
    }
    expand::each(module, "llvm.cmpxchg", memref::exchange_as_integers);

    // A cast is only left beside an operation that is, which says more.
    let left = unfinished(module, options);
    let culprit = left.iter().find(|&&left| structure::name(left) != CAST);
    match culprit.or(left.first()) {
        Some(&culprit) => Err(report(culprit, &refusal(structure::name(culprit)))),
        None => Ok(()),
    }
}

fn dialect(name: &str) -> &str {
    name.split_once('.').map_or(name, |(dialect, _)| dialect)
}

/// The operations that are not as the back end reads them.
fn unfinished<'c, 'a>(
    module: OperationRef<'c, 'a>,
    options: &Options,
) -> Vec<OperationRef<'c, 'a>> {
    #[derive(Clone, Copy)]
    enum Finished {
        Always,
        IfFlat,
        IfConverted,
        Never,
    }
    let table = NameTable::new();
    let classify = |name: &str| match dialect(name) {
        "rocdl" if gpu::is_lowered(name) => Finished::Never,
        "llvm" | "rocdl" => Finished::Always,
        "math" if options.calls_libm => Finished::Never,
        // MLIR's translation to LLVM IR embeds the one, and calls its runtime for the other.
        "gpu" if options.calls_libm && matches!(name, "gpu.binary" | "gpu.launch_func") => {
            Finished::IfConverted
        }
        _ if is_read_directly(name) => Finished::IfFlat,
        _ => Finished::Never,
    };
    let mut operations = structure::descendants(module);
    operations.retain(|&operation| match table.get(operation, classify) {
        Finished::Always => false,
        Finished::IfFlat => !unroll::is_flat(operation),
        Finished::IfConverted => (operation.operands())
            .any(|operand| operand.r#type().is_index() || operand.r#type().is_mem_ref()),
        Finished::Never => true,
    });
    operations
}

/// Refuses the types that upstream's patterns would assert on, or take too long to unroll.
fn check_types(operations: &[OperationRef]) -> Result<(), Reported> {
    for &operation in operations {
        let results = operation.results().map(|result| result.r#type());
        let mut types = results.chain(operation.operands().map(|operand| operand.r#type()));
        if let Some(reason) = types
            .find_map(build::objection)
            .or_else(|| reductions::objection(operation))
        {
            return Err(report(operation, &reason));
        }
    }
    Ok(())
}

/// Whether a conversion leaves operations of this name as they are.
fn is_kept(conversion: native::RustOptConversion, name: &str) -> bool {
    match (conversion, dialect(name)) {
        (native::RustOptConversionAffine, dialect) => dialect != "affine",
        (native::RustOptConversionScf, dialect) => {
            dialect != "scf" || SCF_TERMINATORS.contains(&name)
        }
        (_, "llvm" | "rocdl") => true,
        _ => is_read_directly(name),
    }
}

fn convert(module: OperationRef, conversion: native::RustOptConversion) -> Result<(), Reported> {
    type Question = (native::RustOptConversion, NameTable<bool>);
    unsafe extern "C" fn keeps(operation: MlirOperation, question: *mut c_void) -> bool {
        // SAFETY: this is the question below, and the driver holds the operation.
        let ((conversion, answers), operation) = unsafe {
            (
                &*question.cast::<Question>(),
                OperationRef::from_raw(operation),
            )
        };
        answers.get(operation, |name| is_kept(*conversion, name))
    }
    let mut question: Question = (conversion, NameTable::new());
    let data = (&raw mut question).cast();
    // SAFETY: the module is alive, and `data` is what `keeps` expects.
    let converted =
        unsafe { native::rustOptConvert(module.to_raw(), conversion, Some(keeps), data) };
    converted.then_some(()).ok_or(Reported)
}
