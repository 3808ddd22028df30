//! The automatic lowering of upstream dialects to `llvm`, `rarith` and `amdgcn`.

use melior::{
    ir::{BlockLike, OperationRef, RegionLike, operation::OperationLike},
    pass::PassManager,
    utility::parse_pass_pipeline,
};

use crate::{codegen::Reported, ops::NameTable};

/// How to lower.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Passes static memrefs as plain pointers, and not as descriptors.
    pub bare_pointers: bool,
}

/// Lowers what is not in the `llvm` dialect or in ours yet. A failure has been reported.
pub fn to_llvm_dialect(module: OperationRef, options: &Options) -> Result<(), Reported> {
    if !needs_lowering(module) {
        return Ok(());
    }
    let bare = options.bare_pointers;
    let pipeline = format!(
        "builtin.module(func.func(lower-vector-mask,lower-vector-multi-reduction,\
         convert-vector-to-scf{{full-unroll}}),expand-strided-metadata,lower-affine,\
         convert-scf-to-cf,convert-vector-to-llvm{{vector-contract-lowering=outerproduct}},\
         convert-func-to-llvm{{use-bare-ptr-memref-call-conv={bare}}},\
         convert-to-llvm,reconcile-unrealized-casts)"
    );
    let context = module.context();
    // SAFETY: the context outlives its module.
    let passes = PassManager::new(unsafe { context.to_ref() });
    parse_pass_pipeline(passes.as_operation_pass_manager(), &pipeline).expect("the passes exist");
    // SAFETY: both are alive.
    let outcome = unsafe { mlir_sys::mlirPassManagerRunOnOp(passes.to_raw(), module.to_raw()) };
    (outcome.value != 0).then_some(()).ok_or(Reported)
}

fn needs_lowering(module: OperationRef) -> bool {
    let (is_low, mut pending) = (NameTable::new(), vec![module]);
    while let Some(parent) = pending.pop() {
        for region in parent.regions() {
            for block in std::iter::successors(region.first_block(), |b| b.next_in_region()) {
                for child in std::iter::successors(block.first_operation(), |o| o.next_in_block()) {
                    let dialects = ["llvm.", "rarith.", "amdgcn."];
                    if !is_low.get(child, |name| dialects.iter().any(|d| name.starts_with(d))) {
                        return true;
                    }
                    pending.extend((child.region_count() > 0).then_some(child));
                }
            }
        }
    }
    false
}
