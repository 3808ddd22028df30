//! From a module to functions that this process can call.

use std::{path::PathBuf, ptr::NonNull};

use melior::ir::Module;
use rustc_hash::FxHashMap;

use super::{Loaded, checks, load_copy};
use crate::{Error, ErrorKind, failure::error::capturing, ops::borrow_context};

/// How to make a [`Jit`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct JitOptions {
    pub(crate) libraries: Vec<PathBuf>,
    pub(crate) symbols: FxHashMap<String, usize>,
    pub(crate) bare_pointers: bool,
    pub(crate) is_checked: bool,
    pub(crate) skips_verifier: bool,
}

impl JitOptions {
    /// Symbols come from the process, and only `cf.assert` is checked.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes symbols from this shared library, ahead of later ones and of the process.
    pub fn shared_library(mut self, path: impl Into<PathBuf>) -> Self {
        self.libraries.push(path.into());
        self
    }

    /// Gives a symbol that the module declares this address, ahead of any library.
    pub fn symbol(mut self, name: impl Into<String>, address: *const ()) -> Self {
        (self.symbols).insert(name.into(), address.expose_provenance());
        self
    }

    /// Passes static memrefs as plain pointers, and not as descriptors.
    pub fn bare_pointers(mut self, bare_pointers: bool) -> Self {
        self.bare_pointers = bare_pointers;
        self
    }

    /// Checks indices, shapes, allocations and integer divisions as the code runs.
    pub fn checked(mut self, checked: bool) -> Self {
        self.is_checked = checked;
        self
    }

    /// As [`Options::verify`](crate::Options::verify).
    pub fn verify(mut self, verify: bool) -> Self {
        self.skips_verifier = !verify;
        self
    }
}

/// A module's code and globals, in this process's memory.
///
/// It needs neither the module nor its context, and any number of threads may call into it.
/// Dropping it runs the module's destructors, and frees all of it.
pub struct Jit(pub(crate) Loaded);

impl Jit {
    /// Compiles a module for this machine, and runs its constructors. The module stays as it was.
    ///
    /// # Safety
    ///
    /// The constructors and destructors of the module and its libraries must be sound to run.
    pub unsafe fn new(module: &Module, options: &JitOptions) -> Result<Self, Error> {
        let context = borrow_context(module.context());
        // SAFETY: the caller vouches for the module.
        capturing(context, || unsafe {
            load_copy(module.as_operation(), options)
        })
    }

    /// The address of a public function or global. It is valid until `self` is dropped.
    ///
    /// A check that fails in a call through it prints its message, and aborts.
    pub fn lookup(&self, name: &str) -> Option<NonNull<()>> {
        NonNull::new(self.0.image.lookup(name)? as *mut ())
    }

    /// A public function that is not variadic, ready to be called with any signature.
    pub fn lookup_packed(&self, name: &str) -> Option<Packed<'_>> {
        let address = self.0.packed(name)?;
        Some(Packed {
            address,
            _jit: self,
        })
    }

    /// Calls the C interface of a function, as `ExecutionEngine::invoke_packed` does.
    ///
    /// # Safety
    ///
    /// As for [`Packed::call`], on the parameters of `_mlir_ciface_NAME`.
    pub unsafe fn invoke_packed(&self, name: &str, arguments: &mut [*mut ()]) -> Result<(), Error> {
        // SAFETY: the caller vouches for the arguments.
        unsafe { self.invoke_packed_raw(name, arguments.as_mut_ptr()) }
    }

    /// The same for C, which does not say how many arguments there are.
    #[doc(hidden)]
    pub unsafe fn invoke_packed_raw(
        &self,
        name: &str,
        arguments: *mut *mut (),
    ) -> Result<(), Error> {
        let function = self.lookup_packed(&format!("_mlir_ciface_{name}"));
        let function = function.ok_or_else(|| {
            let message = format!("no function `{name}` has `llvm.emit_c_interface`");
            Error::without_location(ErrorKind::Link, message)
        })?;
        // SAFETY: the caller vouches for the arguments.
        unsafe { checks::call(function.address, arguments) }
    }
}

/// A function that takes the addresses of its arguments.
#[derive(Clone, Copy)]
pub struct Packed<'j> {
    address: usize,
    _jit: &'j Jit,
}

impl Packed<'_> {
    /// Calls it. A failed check or `cf.assert` ends the call with an error.
    ///
    /// # Safety
    ///
    /// `arguments` must hold the address of each parameter, where a memref is its fields one by
    /// one, and then that of room for the result, if there is one. The call must be sound.
    pub unsafe fn call(self, arguments: &mut [*mut ()]) -> Result<(), Error> {
        // SAFETY: the module is alive, and the caller vouches for the rest.
        unsafe { checks::call(self.address, arguments.as_mut_ptr()) }
    }

    /// Its address as C's `void (*)(void **)`.
    pub fn address(self) -> NonNull<()> {
        NonNull::new(self.address as *mut ()).expect("it is in the image")
    }
}
