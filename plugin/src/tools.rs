//! The entry points that `mlir-opt --load-dialect-plugin` and `--load-pass-plugin` look for.

use std::ffi::{c_char, c_void};

/// MLIR's `DialectPluginLibraryInfo` and `PassPluginLibraryInfo`, which differ in the callback.
#[repr(C)]
pub struct PluginInfo<Register> {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: Register,
}

impl<Register> PluginInfo<Register> {
    fn new(register: Register) -> Self {
        Self {
            api_version: 1,
            name: c"rust-opt".as_ptr(),
            version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
            register,
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn mlirGetDialectPluginInfo() -> PluginInfo<unsafe extern "C" fn(*mut c_void)> {
    unsafe extern "C" fn register(ptr: *mut c_void) {
        // SAFETY: MLIR passes its registry, whose address is also its handle in the C API.
        unsafe { rust_opt::internal::register_dialects_raw(mlir_sys::MlirDialectRegistry { ptr }) }
    }
    PluginInfo::new(register)
}

#[unsafe(no_mangle)]
pub extern "C" fn mlirGetPassPluginInfo() -> PluginInfo<extern "C" fn()> {
    extern "C" fn register() {
        rust_opt::register_passes();
    }
    PluginInfo::new(register)
}
