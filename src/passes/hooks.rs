//! Where C++ calls Rust. Each hook wraps its handles, and turns a panic into a diagnostic.
//! C++ keeps every argument alive, and to this thread, until the hook returns.

use std::slice;

use melior::{
    RewriterBase,
    ir::{Attribute, AttributeLike, OperationRef, Value, ValueLike, operation::OperationLike},
};
use mlir_sys::{MlirAttribute, MlirOperation, MlirRewriterBase, MlirStringRef, MlirValue};

use super::{CLASSIFIER, codegen, convert, rewrite};
use crate::{
    compile::Options,
    explain,
    failure::{Reported, catch_panic, report},
    graph::Classifier,
    native::{self, RustOptCodegenOptions, RustOptHooks},
    ops, stack, target,
};

pub static HOOKS: RustOptHooks = RustOptHooks {
    fold: Some(fold),
    rewrite: Some(rewrite),
    lowerToLlvm: Some(lower_to_llvm),
    chooseTarget: Some(choose_target),
    isUpstreamRoot: Some(is_upstream_root),
    splitChains: Some(split_chains),
    explainNearMisses: Some(explain_near_misses),
    isCarried: Some(crate::langref::stated::is_carried),
    convertToRarith: Some(convert_to_rarith),
    convertToArith: Some(convert_to_arith),
    codegen: Some(codegen),
};

/// Runs `body` on the operation. `None` is a failure that has been reported.
unsafe fn guard<'c, T>(
    raw: MlirOperation,
    body: impl FnOnce(&Classifier, OperationRef<'c, 'c>) -> Result<T, Reported>,
) -> Option<T> {
    // SAFETY: see the top of the file.
    let operation = unsafe { OperationRef::from_raw(raw) };
    let run = || CLASSIFIER.with(|classifier| body(classifier, operation));
    catch_panic(operation, run).flatten().ok()
}

const NO_VALUE: MlirValue = MlirValue {
    ptr: std::ptr::null(),
};

fn raw_value(value: Option<Value>) -> MlirValue {
    value.map_or(NO_VALUE, |value| value.to_raw())
}

unsafe extern "C" fn fold(op: MlirOperation, operands: *const MlirAttribute) -> MlirAttribute {
    // SAFETY: see the top of the file. There is an attribute for each operand.
    unsafe {
        let folded = guard(op, |classifier, op| {
            let operands = slice::from_raw_parts(operands, op.operand_count());
            let operands = operands.iter().map(|&raw| Attribute::from_raw(raw));
            Ok(rewrite::fold(classifier, op, operands))
        });
        let raw = folded.flatten().map(|attribute| attribute.to_raw());
        raw.unwrap_or_else(|| mlir_sys::mlirAttributeGetNull())
    }
}

unsafe extern "C" fn rewrite(
    root: MlirOperation,
    rewriter: MlirRewriterBase,
    target: MlirStringRef,
) -> MlirValue {
    // SAFETY: see the top of the file.
    let replacement = unsafe {
        let (rewriter, target) = (RewriterBase::from_raw(rewriter), native::text(target));
        guard(root, |classifier, root| {
            let target = target.and_then(|name| lowering::target_named(&name));
            Ok(raw_value(rewrite::rewrite(
                classifier, rewriter, root, target,
            )))
        })
    };
    replacement.unwrap_or(NO_VALUE)
}

unsafe extern "C" fn lower_to_llvm(
    op: MlirOperation,
    rewriter: MlirRewriterBase,
    target: MlirStringRef,
) -> MlirValue {
    // SAFETY: see the top of the file.
    let replacement = unsafe {
        let (rewriter, target) = (RewriterBase::from_raw(rewriter), native::text(target));
        guard(op, |classifier, op| {
            let target = target.and_then(|name| lowering::target_named(&name));
            Ok(convert::to_llvm(classifier, rewriter, op, target)?.to_raw())
        })
    };
    replacement.unwrap_or(NO_VALUE)
}

unsafe extern "C" fn choose_target(op: MlirOperation, name: *mut MlirStringRef) -> bool {
    // SAFETY: see the top of the file. A target's name is static.
    unsafe {
        let chosen = guard(op, |_, op| {
            let chosen = match native::text(*name) {
                Some(name) => Some(target::named(&name).map_err(|why| report(op, &why))?),
                None => target::of_module(op).ok(),
            };
            *name = native::string_ref(chosen.map_or("", |target| target.identity().name));
            Ok(())
        });
        chosen.is_some()
    }
}

unsafe extern "C" fn is_upstream_root(name: MlirStringRef) -> bool {
    // SAFETY: see the top of the file.
    let op = unsafe { native::text(name) }.and_then(|name| ops::op_named(&name));
    op.is_some_and(|op| op.info().own_name.is_none() && dialects::rules::has_rules(op))
}

unsafe extern "C" fn split_chains(op: MlirOperation, target: MlirStringRef) -> bool {
    // SAFETY: see the top of the file.
    unsafe {
        let done = guard(op, |classifier, op| {
            if let Some(target) = native::text(target).and_then(|n| lowering::target_named(&n)) {
                rewrite::merge_equal(classifier, op);
                rewrite::split_chains(classifier, op, target);
            }
            Ok(())
        });
        done.is_some()
    }
}

unsafe extern "C" fn explain_near_misses(op: MlirOperation, target: MlirStringRef) {
    if !explain::is_enabled() {
        return;
    }
    // SAFETY: see the top of the file.
    unsafe {
        guard(op, |classifier, op| {
            let target = native::text(target).and_then(|name| lowering::target_named(&name));
            rewrite::explain_near_misses(classifier, op, target);
            Ok(())
        });
    }
}

unsafe extern "C" fn convert_to_rarith(op: MlirOperation) -> bool {
    // SAFETY: see the top of the file.
    unsafe {
        let done = guard(op, |classifier, op| {
            convert::to_rarith(classifier, op);
            Ok(())
        });
        done.is_some()
    }
}

unsafe extern "C" fn convert_to_arith(op: MlirOperation) -> bool {
    // SAFETY: see the top of the file.
    unsafe { guard(op, convert::to_arith).is_some() }
}

unsafe extern "C" fn codegen(module: MlirOperation, raw: *const RustOptCodegenOptions) -> bool {
    // SAFETY: see the top of the file.
    unsafe {
        let done = guard(module, |_, module| {
            let refuse = |why: String| report(module, &why);
            let mut options = Options::from_raw(&*raw).map_err(refuse)?;
            if let Some(emit) = native::text((*raw).emit) {
                options.emit = emit.parse().map_err(refuse)?;
            }
            stack::with_room(|| codegen::run(module, &options, native::path((*raw).output)))
        });
        done.is_some()
    }
}
