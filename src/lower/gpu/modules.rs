//! Finds the device code in a host's module.

use melior::ir::{Attribute, OperationRef, attribute::StringAttribute, operation::OperationLike};
use melior::pass::PassManager;
use rustc_hash::FxHashMap;

use crate::{
    failure::{Reported, report},
    lower::build::set_attribute,
    native::string_ref,
    ops::{borrow_context, string_attribute, structure},
    target,
};

/// The `gpu.module`s in `host`, once each `gpu.launch` has been outlined into one.
pub fn device_modules<'c, 'a>(
    host: OperationRef<'c, 'a>,
) -> Result<Vec<OperationRef<'c, 'a>>, Reported> {
    let list = || structure::children(host).filter(|&child| target::is_gpu_module(child));
    let written: Vec<_> = list().collect();
    let has_launch = |function| {
        structure::name(function) == "func.func"
            && (structure::descendants(function).into_iter())
                .any(|operation| structure::name(operation) == "gpu.launch")
    };
    if target::is_gpu_module(host) || !structure::children(host).any(has_launch) {
        return Ok(written);
    }
    outline_kernels(host)?;
    Ok(list().collect())
}

/// Moves the body of each `gpu.launch` into a `gpu.module`.
pub fn outline_kernels(host: OperationRef) -> Result<(), Reported> {
    let context = borrow_context(host.context());
    // SAFETY: the context outlives its module, and the manager owns the passes.
    let outcome = unsafe {
        let passes = PassManager::new(context);
        for pass in [
            mlir_sys::mlirCreateGPUGpuLaunchSinkIndexComputationsPass(),
            mlir_sys::mlirCreateGPUGpuKernelOutliningPass(),
        ] {
            mlir_sys::mlirPassManagerAddOwnedPass(passes.to_raw(), pass);
        }
        mlir_sys::mlirPassManagerRunOnOp(passes.to_raw(), host.to_raw())
    };
    (outcome.value != 0).then_some(()).ok_or(Reported)
}

/// Moves the contents of all the modules into the first.
///
/// A definition whose name is taken gets its module's name in front. A kernel keeps its name, but
/// for those outlined from one function, which share one: the later take their modules' names.
pub fn merge<'c, 'a>(
    modules: &[OperationRef<'c, 'a>],
) -> Result<Option<OperationRef<'c, 'a>>, Reported> {
    let [first, rest @ ..] = modules else {
        return Ok(None);
    };
    let name_of = |symbol| string_attribute(symbol, "sym_name");
    let named = structure::children(*first).filter_map(|symbol| Some((name_of(symbol)?, symbol)));
    let mut taken: FxHashMap<_, _> = named.collect();
    for &module in rest {
        let module_name = name_of(module).unwrap_or_default();
        let mut symbols: Vec<_> = structure::children(module).collect();
        for symbol in std::mem::take(&mut symbols) {
            let clash = name_of(symbol).and_then(|name| Some((name, *taken.get(name)?)));
            match clash {
                Some((_, earlier)) if is_declaration(symbol) && is_declaration(earlier) => continue,
                Some((name, earlier)) => {
                    let new_name = match is_kernel(symbol) {
                        true => module_name.to_owned(),
                        false => format!("{module_name}.{name}"),
                    };
                    let may_rename = !is_declaration(symbol)
                        && !is_declaration(earlier)
                        && (!is_kernel(symbol) || module_name.starts_with(name));
                    if !may_rename || taken.contains_key(new_name.as_str()) {
                        return Err(report(symbol, &taken_message(name)));
                    }
                    rename(module, symbol, name, &new_name);
                }
                None => {}
            }
            symbols.push(symbol);
        }
        for symbol in symbols {
            taken.extend(name_of(symbol).map(|name| (name, symbol)));
            // SAFETY: the symbol goes from one live block to another.
            unsafe {
                let region = mlir_sys::mlirOperationGetRegion(first.to_raw(), 0);
                let block = mlir_sys::mlirRegionGetFirstBlock(region);
                mlir_sys::mlirOperationRemoveFromParent(symbol.to_raw());
                mlir_sys::mlirBlockAppendOwnedOperation(block, symbol.to_raw());
            }
        }
    }
    Ok(Some(*first))
}

fn taken_message(name: &str) -> String {
    format!(
        "another gpu.module has `{name}` too; rename it, or run rust-codegen without `output` to \
         compile each module alone"
    )
}

fn is_kernel(symbol: OperationRef) -> bool {
    symbol.has_attribute("gpu.kernel") || symbol.has_attribute("rocdl.kernel")
}

fn is_declaration(symbol: OperationRef) -> bool {
    structure::children(symbol).next().is_none()
        && !symbol.has_attribute("initial_value")
        && !symbol.has_attribute("value")
}

fn rename(module: OperationRef, symbol: OperationRef, old: &str, new: &str) {
    let context = borrow_context(module.context());
    // SAFETY: the context outlives its module, whose symbols we may change.
    let name: Attribute = unsafe {
        for user in structure::children(module) {
            let (old, new) = (string_ref(old), string_ref(new));
            mlir_sys::mlirSymbolTableReplaceAllSymbolUses(old, new, user.to_raw());
        }
        StringAttribute::new(context, new).into()
    };
    set_attribute(symbol, "sym_name", name);
}
