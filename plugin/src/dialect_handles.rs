//! Our dialects as `mlir-c` hands out its own.

use mlir_sys::{MlirContext, MlirDialect, MlirDialectHandle, MlirDialectRegistry, MlirStringRef};
use rust_opt::{
    internal::{native::string_ref, register_dialects_raw},
    melior::dialect::DialectRegistry,
};

const NAMESPACES: [&str; 2] = ["rarith", "amdgcn"];

/// MLIR's `MlirDialectRegistrationHooks`, which a handle points to.
#[repr(C)]
struct Hooks {
    insert: unsafe extern "C" fn(MlirDialectRegistry),
    load: unsafe extern "C" fn(MlirContext) -> MlirDialect,
    namespace: extern "C" fn() -> MlirStringRef,
}

#[unsafe(no_mangle)]
extern "C" fn mlirGetDialectHandle__rarith__() -> MlirDialectHandle {
    handle::<0>()
}

#[unsafe(no_mangle)]
extern "C" fn mlirGetDialectHandle__amdgcn__() -> MlirDialectHandle {
    handle::<1>()
}

fn handle<const DIALECT: usize>() -> MlirDialectHandle {
    let hooks: &'static Hooks = &const {
        Hooks {
            insert,
            load: load::<DIALECT>,
            namespace: namespace::<DIALECT>,
        }
    };
    MlirDialectHandle {
        ptr: std::ptr::from_ref(hooks).cast(),
    }
}

/// Inserts both, since a rule on one may build the other.
unsafe extern "C" fn insert(registry: MlirDialectRegistry) {
    // SAFETY: the host passes a live registry.
    unsafe { register_dialects_raw(registry) }
}

unsafe extern "C" fn load<const DIALECT: usize>(context: MlirContext) -> MlirDialect {
    let registry = DialectRegistry::new();
    rust_opt::register_dialects(&registry);
    // SAFETY: the host passes a live context.
    unsafe {
        mlir_sys::mlirContextAppendDialectRegistry(context, registry.to_raw());
        for name in NAMESPACES {
            mlir_sys::mlirContextGetOrLoadDialect(context, string_ref(name));
        }
        mlir_sys::mlirContextGetOrLoadDialect(context, namespace::<DIALECT>())
    }
}

extern "C" fn namespace<const DIALECT: usize>() -> MlirStringRef {
    string_ref(NAMESPACES[DIALECT])
}
