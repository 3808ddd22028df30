//! The JIT's functions in `include/rust-opt.h`, which says what each does and asks of its caller.

use std::{ffi::c_void, ptr, slice};

use mlir_sys::{MlirLogicalResult, MlirModule, MlirStringCallback, MlirStringRef};
use rust_opt::{
    Jit, JitOptions, Packed,
    internal::{
        jit::load_copy,
        native::{path, string_ref, text},
    },
    melior::ir::OperationRef,
};

#[repr(C)]
struct MlirRustOptSymbol {
    name: MlirStringRef,
    address: *const (),
}

#[repr(C)]
struct MlirRustOptJitOptions {
    library_count: isize,
    libraries: *const MlirStringRef,
    symbol_count: isize,
    symbols: *const MlirRustOptSymbol,
    bare_pointers: bool,
    skip_verifier: bool,
    checked: bool,
}

#[repr(C)]
struct MlirRustOptJit(*mut Jit);

#[unsafe(no_mangle)]
unsafe extern "C" fn mlirRustOptJitCreate(
    module: MlirModule,
    options: *const MlirRustOptJitOptions,
) -> MlirRustOptJit {
    // That is what a failed parse gives, which has had its diagnostic.
    if module.ptr.is_null() {
        return MlirRustOptJit(ptr::null_mut());
    }
    // SAFETY: the host passes a live module that it means to run, and live options or none.
    let jit = unsafe {
        let module = OperationRef::from_raw(mlir_sys::mlirModuleGetOperation(module));
        load_copy(
            module,
            &options.as_ref().map(|raw| read(raw)).unwrap_or_default(),
        )
    };
    MlirRustOptJit(jit.map_or(ptr::null_mut(), |jit| Box::into_raw(jit.into())))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mlirRustOptJitDestroy(jit: MlirRustOptJit) {
    if !jit.0.is_null() {
        // SAFETY: `mlirRustOptJitCreate` made it from a box.
        drop(unsafe { Box::from_raw(jit.0) });
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mlirRustOptJitLookup(jit: MlirRustOptJit, name: MlirStringRef) -> *mut () {
    // SAFETY: the host passes a live JIT and a live name.
    let found = unsafe { (*jit.0).lookup(&text(name).unwrap_or_default()) };
    found.map_or(ptr::null_mut(), |address| address.as_ptr())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mlirRustOptJitLookupPacked(
    jit: MlirRustOptJit,
    name: MlirStringRef,
) -> *mut () {
    // SAFETY: the host passes a live JIT and a live name.
    let found = unsafe { (*jit.0).lookup_packed(&text(name).unwrap_or_default()) };
    (found.map(Packed::address)).map_or(ptr::null_mut(), |address| address.as_ptr())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mlirRustOptJitInvokePacked(
    jit: MlirRustOptJit,
    name: MlirStringRef,
    arguments: *mut *mut (),
    on_error: MlirStringCallback,
    data: *mut c_void,
) -> MlirLogicalResult {
    // SAFETY: the host passes a live JIT and name, arguments that fit, and a callback for `data`.
    unsafe {
        let outcome = (*jit.0).invoke_packed_raw(&text(name).unwrap_or_default(), arguments);
        if let (Err(error), Some(on_error)) = (&outcome, on_error) {
            on_error(string_ref(&error.to_string()), data);
        }
        MlirLogicalResult {
            value: outcome.is_ok().into(),
        }
    }
}

/// # Safety
///
/// The lists and their strings must be alive.
unsafe fn read(raw: &MlirRustOptJitOptions) -> JitOptions {
    let mut options = JitOptions::new()
        .bare_pointers(raw.bare_pointers)
        .checked(raw.checked)
        .verify(!raw.skip_verifier);
    // SAFETY: the caller vouches for them.
    unsafe {
        for &library in list(raw.libraries, raw.library_count) {
            options = path(library)
                .into_iter()
                .fold(options, JitOptions::shared_library);
        }
        for symbol in list(raw.symbols, raw.symbol_count) {
            options = options.symbol(text(symbol.name).unwrap_or_default(), symbol.address);
        }
    }
    options
}

unsafe fn list<'a, T>(first: *const T, count: isize) -> &'a [T] {
    match count {
        ..=0 => &[],
        // SAFETY: the caller vouches for the list.
        _ => unsafe { slice::from_raw_parts(first, count as usize) },
    }
}
