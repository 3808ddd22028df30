//! Finds symbols in shared libraries and in the process.

use std::{
    ffi::{CStr, CString, c_void},
    os::unix::ffi::OsStrExt,
    path::Path,
    sync::LazyLock,
};

/// A shared library. It stays loaded, since its threads and its memory may outlive a module.
#[derive(Clone, Copy)]
pub struct Library(usize);

/// What the compiler's own calls need, and a host may not have loaded or made visible.
static RUNTIME: LazyLock<Vec<Library>> = LazyLock::new(|| {
    let names = ["libm.so.6", "libgcc_s.so.1"].into_iter();
    names
        .flat_map(|name| Library::open(name.as_ref()))
        .collect()
});

impl Library {
    /// A name without a slash is searched for, as `dlopen` does.
    ///
    /// This runs the library's constructors.
    pub fn open(path: &Path) -> Result<Self, String> {
        let failure = |reason: &str| format!("cannot load '{}': {reason}", path.display());
        let name = CString::new(path.as_os_str().as_bytes());
        let name = name.map_err(|error| failure(&error.to_string()))?;
        // SAFETY: the name ends in a zero, and a failure leaves its message for this thread.
        unsafe {
            match libc::dlopen(name.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL).addr() {
                0 => Err(failure(&CStr::from_ptr(libc::dlerror()).to_string_lossy())),
                handle => Ok(Self(handle)),
            }
        }
    }

    pub fn find(self, name: &str) -> Option<usize> {
        let name = CString::new(name).ok()?;
        // SAFETY: the library is never closed, and the name ends in a zero.
        let address = unsafe { libc::dlsym(self.0 as *mut c_void, name.as_ptr()) };
        (!address.is_null()).then(|| address.expose_provenance())
    }
}

/// A symbol that the process exports, or else one of libm or libgcc.
pub fn find_in_process(name: &str) -> Option<usize> {
    let exported = Library(libc::RTLD_DEFAULT.addr()).find(name);
    exported.or_else(|| RUNTIME.iter().find_map(|library| library.find(name)))
}
