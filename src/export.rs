//! `--emit=llvm`: from a module in any dialects that we accept to LLVM's text.

use lowering::Target;
use melior::{
    ir::{AttributeLike, OperationRef, attribute::StringAttribute, operation::OperationLike},
    pass::PassManager,
    utility::parse_pass_pipeline,
};

use crate::{
    compile::{Options, lower, unit},
    failure::{Reported, report},
    lower::gpu::features,
    native,
    ops::borrow_context,
    passes, target,
};

/// Writes a module as LLVM's text, and runs no rule. The context needs LLVM's translations.
///
/// Without a target in `options`, `triple` may name a machine that only LLVM has.
pub fn to_llvm_ir(
    module: OperationRef,
    options: &Options,
    triple: Option<&str>,
) -> Result<Vec<u8>, Reported> {
    let own = || target::of_module(module).ok().filter(|_| triple.is_none());
    let target = options.target.or_else(own);
    let identity = target.map(Target::identity);
    let module = unit(module, target)?;
    if let Some(target) = target {
        target::check_module(module, target).map_err(|message| report(module, &message))?;
    }
    let triple = (triple.or(target::triple_of(module))).or(identity.map(|known| known.triple));
    if let Some(triple) = triple {
        set_text(module, "llvm.target_triple", triple);
        passes::raise_amdgpu_intrinsics(module);
    }
    if let Some(feature) = target.and_then(Target::chosen_feature) {
        features::impose(module, feature)?;
    }
    lower(module, options, target, true)?;
    let option = identity.map_or(String::new(), |known| format!("{{target={}}}", known.name));
    let pipeline = format!("any(convert-rarith-to-llvm{option},reconcile-unrealized-casts)");
    run_pipeline(module, &pipeline)?;
    passes::guard_strict_chains(module);
    if let Some(identity) = identity
        && !module.has_attribute("llvm.data_layout")
    {
        set_text(module, "llvm.data_layout", identity.data_layout);
    }

    let mut text = Vec::<u8>::new();
    let buffer = (&raw mut text).cast();
    // SAFETY: the module is alive, and `append` takes this buffer.
    let done = unsafe { native::rustOptExportLlvm(module.to_raw(), Some(native::append), buffer) };
    done.then_some(text).ok_or(Reported)
}

fn run_pipeline(module: OperationRef, pipeline: &str) -> Result<(), Reported> {
    passes::register_passes();
    let context = borrow_context(module.context());
    let manager = PassManager::new(context);
    parse_pass_pipeline(manager.as_operation_pass_manager(), pipeline)
        .map_err(|error| report(module, &error.to_string()))?;
    // SAFETY: both are alive.
    let outcome = unsafe { mlir_sys::mlirPassManagerRunOnOp(manager.to_raw(), module.to_raw()) };
    (outcome.value != 0).then_some(()).ok_or(Reported)
}

fn set_text(module: OperationRef, name: &str, text: &str) {
    let context = borrow_context(module.context());
    // SAFETY: the context outlives its module, and the caller lets us change that.
    unsafe {
        let value = StringAttribute::new(context, text).to_raw();
        mlir_sys::mlirOperationSetAttributeByName(module.to_raw(), native::string_ref(name), value);
    }
}
