//! The functions of `include/rust-opt.h`, which says what each does and asks of its caller.

use std::{ffi::c_uint, ptr};

use mlir_sys::{MlirContext, MlirLogicalResult, MlirModule, MlirStringRef};
use rust_opt::{
    Emit, Options, Target,
    internal::{
        borrow_context, compile_reporting,
        native::{string_ref, text},
        report,
    },
    melior::{ContextRef, ir::OperationRef},
};

#[repr(C)]
struct MlirRustOptOptions {
    target: MlirStringRef,
    emit: c_uint,
    bare_pointers: bool,
    skip_verifier: bool,
    line_tables: bool,
}

#[repr(C)]
struct MlirRustOptBuffer {
    data: *mut u8,
    length: usize,
}

#[unsafe(no_mangle)]
extern "C" fn mlirRustOptRegisterPasses() {
    rust_opt::register_passes();
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mlirRustOptRegister(context: MlirContext) {
    // SAFETY: the host passes a live context.
    rust_opt::register(borrow_context(unsafe { ContextRef::from_raw(context) }));
}

#[unsafe(no_mangle)]
extern "C" fn mlirRustOptGetVersion() -> MlirStringRef {
    string_ref(env!("CARGO_PKG_VERSION"))
}

#[unsafe(no_mangle)]
extern "C" fn mlirRustOptGetNumTargets() -> isize {
    Target::all().len() as isize
}

#[unsafe(no_mangle)]
extern "C" fn mlirRustOptGetTargetName(position: isize) -> MlirStringRef {
    let target = usize::try_from(position).ok();
    let target = target.and_then(|position| Target::all().nth(position));
    string_ref(target.map_or("", Target::name))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mlirRustOptCompile(
    module: MlirModule,
    options: *const MlirRustOptOptions,
    result: *mut MlirRustOptBuffer,
) -> MlirLogicalResult {
    // SAFETY: the host passes a live module, live options or none, and room for the result.
    unsafe {
        result.write(MlirRustOptBuffer {
            data: ptr::null_mut(),
            length: 0,
        });
        // That is what a failed parse gives, which has had its diagnostic.
        if module.ptr.is_null() {
            return MlirLogicalResult { value: 0 };
        }
        let module = OperationRef::from_raw(mlir_sys::mlirModuleGetOperation(module));
        let options = options.as_ref().map_or(Ok(Options::new()), |raw| read(raw));
        let options = options.map_err(|message| report(module, &message)).ok();
        let Some(bytes) = options.and_then(|options| compile_reporting(module, &options).ok())
        else {
            return MlirLogicalResult { value: 0 };
        };
        result.write(MlirRustOptBuffer {
            length: bytes.len(),
            data: Box::into_raw(bytes.into_boxed_slice()).cast(),
        });
        MlirLogicalResult { value: 1 }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn mlirRustOptBufferDestroy(buffer: MlirRustOptBuffer) {
    if !buffer.data.is_null() {
        // SAFETY: `mlirRustOptCompile` made it from a boxed slice of this length.
        drop(unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(buffer.data, buffer.length)) });
    }
}

/// # Safety
///
/// The target's name must be alive.
unsafe fn read(raw: &MlirRustOptOptions) -> Result<Options, String> {
    let emit = match raw.emit {
        0 => Emit::Object,
        1 => Emit::Assembly,
        2 => Emit::LlvmIr,
        3 => Emit::Hsaco,
        other => return Err(format!("{other} is no MlirRustOptEmit")),
    };
    let options = Options::new()
        .emit(emit)
        .bare_pointers(raw.bare_pointers)
        .line_tables(raw.line_tables)
        .verify(!raw.skip_verifier);
    // SAFETY: the caller vouches for the string.
    match unsafe { text(raw.target) } {
        Some(name) => Ok(options.target(Target::named(&name).map_err(|error| error.to_string())?)),
        None => Ok(options),
    }
}
