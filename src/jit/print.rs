//! What `vector.print` calls, for a module that is given no library with those functions.
//!
//! They write through C's `stdout`, so that their text stays in order with a module's `printf`.

use std::{ffi::c_char, ptr};

use libc::{fflush, printf};

/// The address of the function that has this name in MLIR's runner library.
pub fn function(name: &str) -> Option<usize> {
    let address = match name {
        "printI64" => signed as *const (),
        "printU64" => unsigned as _,
        "printF64" => double as _,
        "printF32" => single as _,
        "printF16" => half as _,
        "printBF16" => brain as _,
        "printString" => string as _,
        "printOpen" => open as _,
        "printClose" => close as _,
        "printComma" => comma as _,
        "printNewline" => newline as _,
        _ => return None,
    };
    Some(address.expose_provenance())
}

extern "C" fn signed(number: i64) {
    // SAFETY: the format fits the argument.
    unsafe { printf(c"%ld".as_ptr(), number) };
}

extern "C" fn unsigned(number: u64) {
    // SAFETY: the format fits the argument.
    unsafe { printf(c"%lu".as_ptr(), number) };
}

extern "C" fn double(number: f64) {
    // SAFETY: the format fits the argument.
    unsafe { printf(c"%g".as_ptr(), number) };
}

extern "C" fn single(number: f32) {
    double(number.into());
}

/// The callers of this and the next do not extend the bits.
extern "C" fn half(bits: u32) {
    let magnitude = match bits & 0x7fff {
        special @ 0x7c00.. => f32::from_bits(special << 13 | 0x7f80_0000),
        // Scaling by the difference of the exponents' biases serves subnormals too.
        finite => f32::from_bits(finite << 13) * 2f32.powi(127 - 15),
    };
    single(magnitude.copysign(f32::from_bits(bits << 16)));
}

extern "C" fn brain(bits: u32) {
    single(f32::from_bits(bits << 16));
}

unsafe extern "C" fn string(text: *const c_char) {
    // SAFETY: the module passes a string that ends in a zero.
    unsafe { printf(c"%s".as_ptr(), text) };
    flush();
}

extern "C" fn open() {
    // SAFETY: the format takes no argument.
    unsafe { printf(c"( ".as_ptr()) };
}

extern "C" fn close() {
    // SAFETY: the format takes no argument.
    unsafe { printf(c" )".as_ptr()) };
}

extern "C" fn comma() {
    // SAFETY: the format takes no argument.
    unsafe { printf(c", ".as_ptr()) };
}

extern "C" fn newline() {
    // SAFETY: the format takes no argument.
    unsafe { printf(c"\n".as_ptr()) };
    flush();
}

/// A host in Rust or Python has a buffer of its own, and may never flush C's.
fn flush() {
    // SAFETY: null stands for every stream.
    unsafe { fflush(ptr::null_mut()) };
}
