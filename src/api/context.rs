//! Makes a caller's context ready for us.

use melior::{
    Context,
    dialect::{DialectHandle, DialectRegistry},
    ir::{Location, Module},
};

use crate::{lower::gpu::modules::outline_kernels, native, register_dialects, register_passes};

/// Loads `rarith`, `amdgcn` and each upstream dialect that [`compile`](crate::compile()) accepts,
/// and makes our passes known to pipelines. Further calls do no harm.
pub fn register(context: &Context) {
    let registry = DialectRegistry::new();
    register_dialects(&registry);
    register_passes();
    context.append_dialect_registry(&registry);
    for dialect in ["rarith", "amdgcn"] {
        context.get_or_load_dialect(dialect);
    }
    // SAFETY: the context is alive, and MLIR's handles are static.
    unsafe {
        native::rustOptLoadLoweringDialects(context.to_raw());
        native::rustOptLoadTensorDialects(context.to_raw());
        native::rustOptRegisterLlvmExport(context.to_raw());
        for handle in [
            mlir_sys::mlirGetDialectHandle__gpu__(),
            mlir_sys::mlirGetDialectHandle__index__(),
            mlir_sys::mlirGetDialectHandle__linalg__(),
            mlir_sys::mlirGetDialectHandle__rocdl__(),
        ] {
            DialectHandle::from_raw(handle).load_dialect(context);
        }
    }
    // A pass loads more dialects when it first runs, which threads that share a context must not.
    let empty = Module::new(Location::unknown(context));
    outline_kernels(empty.as_operation()).expect("there is nothing to outline");
}
