//! The bindings of `native/`, and the conversions that their callers share.

use std::{
    borrow::Cow,
    ffi::{OsStr, c_void},
    os::unix::ffi::OsStrExt,
    path::Path,
    slice,
};

pub use bindings::*;
use mlir_sys::MlirStringRef;

#[allow(non_snake_case, non_upper_case_globals)]
mod bindings {
    use mlir_sys::*;

    include!(concat!(env!("OUT_DIR"), "/native.rs"));
}

/// Lends bytes to C.
pub fn string_ref(bytes: &(impl AsRef<[u8]> + ?Sized)) -> MlirStringRef {
    let bytes = bytes.as_ref();
    MlirStringRef {
        data: bytes.as_ptr().cast(),
        length: bytes.len(),
    }
}

/// Borrows bytes from C.
///
/// # Safety
///
/// The bytes must stay as they are for `'a`.
pub unsafe fn bytes<'a>(string: MlirStringRef) -> &'a [u8] {
    if string.length == 0 {
        return &[];
    }
    // SAFETY: the caller vouches for the lifetime, and the pointer is not null.
    unsafe { slice::from_raw_parts(string.data.cast(), string.length) }
}

/// An `MlirStringCallback` that collects what C writes.
///
/// # Safety
///
/// `buffer` must point to a `Vec<u8>` that nothing else is using.
pub unsafe extern "C" fn append(string: MlirStringRef, buffer: *mut c_void) {
    // SAFETY: the caller vouches for the buffer, and the string outlives this call.
    unsafe { (*buffer.cast::<Vec<u8>>()).extend_from_slice(bytes(string)) }
}

/// The value of an option, unless it is empty.
///
/// # Safety
///
/// As for [`bytes`].
pub unsafe fn text<'a>(string: MlirStringRef) -> Option<Cow<'a, str>> {
    // SAFETY: the caller vouches for the lifetime.
    (string.length != 0).then(|| String::from_utf8_lossy(unsafe { bytes(string) }))
}

/// The path that an option names, unless it is empty.
///
/// # Safety
///
/// As for [`bytes`].
pub unsafe fn path<'a>(string: MlirStringRef) -> Option<&'a Path> {
    // SAFETY: the caller vouches for the lifetime.
    (string.length != 0).then(|| Path::new(OsStr::from_bytes(unsafe { bytes(string) })))
}
