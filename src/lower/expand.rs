//! Decides what happens to each operation before upstream's patterns see it.

use std::{
    ffi::c_void,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use melior::ir::{OperationRef, TypeLike, ValueLike, operation::OperationLike};
use mlir_sys::{MlirOperation, MlirRewriterBase};

use super::{
    Options, access,
    build::{Builder, element},
    dialect, math, memref, reductions, unroll, vector,
};
use crate::{
    native,
    ops::{NameTable, borrow_context, structure},
    walk::{is_read_directly, properties::Operation},
};

/// Reductions go first, so that the transposes and broadcasts which they make can fold away.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Reductions,
    DataMovement,
}

/// Replaces the builder's root, or gives `None` and builds nothing.
pub type Expansion = for<'c> fn(Builder<'c>) -> Option<()>;

#[derive(Clone, Copy)]
struct Plan {
    expansion: Option<Expansion>,
    folding: Folding,
    /// Whether the stage starts from such operations.
    is_root: bool,
}

#[derive(Clone, Copy)]
enum Folding {
    Always,
    WithoutFloats,
    Never,
}

struct Expander {
    stage: Stage,
    calls_libm: bool,
    plans: NameTable<Plan>,
    has_unseen_regions: bool,
    panic: Option<Box<dyn std::any::Any + Send>>,
}

impl Expander {
    fn plan(&self, operation: OperationRef) -> Plan {
        self.plans.get(operation, |name| {
            let expansion = match self.stage {
                Stage::Reductions => reductions::expansion(name),
                Stage::DataMovement if is_read_directly(name) => Some(match dialect(name) {
                    "math" if self.calls_libm => math::call_libm as Expansion,
                    _ => unroll::flatten,
                }),
                Stage::DataMovement => (math::expansion(name))
                    .or(vector::expansion(name))
                    .or(access::expansion(name))
                    .or(memref::expansion(name)),
            };
            let has_upstream_patterns = match (self.stage, name.split_once('.')) {
                (Stage::Reductions, Some(("vector", "scan" | "outerproduct"))) => true,
                (Stage::Reductions, Some(("memref", "realloc" | "reshape"))) => true,
                (Stage::Reductions, _) => false,
                (_, Some(("memref", "load" | "store"))) => false,
                (_, split) => matches!(split, Some(("vector" | "memref", _))),
            };
            Plan {
                expansion,
                folding: folding(name),
                is_root: expansion.is_some() || has_upstream_patterns,
            }
        })
    }

    fn visit(&mut self, builder: Builder) -> native::RustOptVerdict {
        let (operation, plan) = (builder.root, self.plan(builder.root));
        self.has_unseen_regions |= !plan.is_root && operation.region_count() > 0;
        // A masked operation is rewritten with its mask.
        if (operation.parent_operation()).is_some_and(|p| structure::name(p) == "vector.mask") {
            return native::RustOptVerdictMustNotFold;
        }
        if plan.expansion.and_then(|expand| expand(builder)).is_some() {
            return native::RustOptVerdictRewritten;
        }
        match plan.folding {
            Folding::Always => native::RustOptVerdictMayFold,
            Folding::WithoutFloats if !touches_floats(operation) => native::RustOptVerdictMayFold,
            _ => native::RustOptVerdictMustNotFold,
        }
    }
}

/// Upstream's folders are exact where they move data or work on integers.
fn folding(name: &str) -> Folding {
    match name.split_once('.') {
        Some(("vector", "reduction" | "multi_reduction" | "contract" | "scan")) => Folding::Never,
        // Its folder never finishes with a full mask around a write.
        Some(("vector", "mask")) => Folding::Never,
        Some(("vector" | "memref" | "affine", _)) => Folding::Always,
        Some(("arith", _)) => Folding::WithoutFloats,
        _ => Folding::Never,
    }
}

fn touches_floats(operation: Operation) -> bool {
    let results = operation.results().map(|result| result.r#type());
    (results.chain(operation.operands().map(|operand| operand.r#type())))
        .any(|ty| element(ty).is_float())
}

pub fn run(module: OperationRef, stage: Stage, options: &Options) {
    unsafe extern "C" fn visit(
        operation: MlirOperation,
        rewriter: MlirRewriterBase,
        expander: *mut c_void,
    ) -> native::RustOptVerdict {
        // SAFETY: this is the expander below, and the driver holds the operation and its context.
        let (expander, root) = unsafe {
            (
                &mut *expander.cast::<Expander>(),
                OperationRef::from_raw(operation),
            )
        };
        let context = borrow_context(root.context());
        let builder = Builder {
            root,
            context,
            rewriter,
        };
        if expander.panic.is_none() {
            match catch_unwind(AssertUnwindSafe(|| expander.visit(builder))) {
                Ok(verdict) => return verdict,
                Err(panic) => expander.panic = Some(panic),
            }
        }
        native::RustOptVerdictMustNotFold
    }
    let mut expander = Expander {
        stage,
        calls_libm: options.calls_libm,
        plans: NameTable::new(),
        has_unseen_regions: true,
        panic: None,
    };
    let patterns = match stage {
        Stage::Reductions => native::RustOptPatternsReductions,
        Stage::DataMovement => native::RustOptPatternsDataMovement,
    };
    // The driver misses what a pattern builds inside a new region. Another round finds it.
    while std::mem::take(&mut expander.has_unseen_regions) {
        let operations = structure::descendants(module);
        let roots: Vec<_> = (operations.into_iter().rev())
            .filter(|&operation| expander.plan(operation).is_root)
            .map(|operation| operation.to_raw())
            .collect();
        let (count, data) = (roots.len(), (&raw mut expander).cast());
        // SAFETY: the operations are alive, and `data` is what `visit` expects.
        unsafe { native::rustOptApplyPatterns(roots.as_ptr(), count, patterns, Some(visit), data) };
        if let Some(panic) = expander.panic {
            resume_unwind(panic);
        }
    }
}

/// Applies one expansion to each operation of that name, and nothing else.
pub fn each(module: OperationRef, name: &str, expansion: Expansion) {
    let operations = structure::descendants(module).into_iter();
    for root in operations.filter(|&operation| structure::name(operation) == name) {
        rewrite(root, expansion);
    }
}

/// Applies an expansion to one operation.
pub fn rewrite(root: OperationRef, expansion: impl FnOnce(Builder) -> Option<()>) {
    let context = borrow_context(root.context());
    // SAFETY: the operation and its context are alive, and the rewriter is ours alone.
    unsafe {
        let rewriter = mlir_sys::mlirIRRewriterCreateFromOp(root.to_raw());
        let root = OperationRef::from_raw(root.to_raw());
        expansion(Builder {
            root,
            context,
            rewriter,
        });
        mlir_sys::mlirIRRewriterDestroy(rewriter);
    }
}
