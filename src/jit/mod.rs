//! The JIT's side of MLIR: what is added to a module before `lowering::jit` takes it.

mod calls;
pub mod checks;
mod copy;
mod heap;
#[warn(missing_docs)]
mod interface;
mod packed;
mod print;
pub mod signature;

use std::{cell::Cell, env, sync::LazyLock};

use lowering::{
    Target,
    jit::{Image, Library, find_in_process},
};
use melior::ir::{Operation, OperationRef, operation::OperationLike};

use crate::{
    ErrorKind, codegen, compile,
    failure::{Reported, catch_panic, report},
    stack::{self, verify},
    target, tensors,
};

pub use interface::{Jit, JitOptions, Packed};
pub use packed::FLAT_BYTES;

/// Set it to name each function for `perf`.
const PERF_MAP_VARIABLE: &str = "RUST_OPT_PERF_MAP";

pub struct Loaded {
    pub image: Image,
    /// What the name of each packed wrapper starts with.
    prefix: String,
    /// The code holds their addresses, so they go after it.
    _checks: checks::Table,
}

impl Loaded {
    pub fn packed(&self, name: &str) -> Option<usize> {
        self.image.lookup(&format!("{}{name}", self.prefix))
    }
}

/// What `--run` and Python may ask beyond the library's options.
#[derive(Clone, Copy, Default)]
pub struct Request<'a> {
    /// A processor that the host can stand in for.
    pub target: Option<&'static dyn Target>,
    /// The one function to call. It may be private.
    pub entry: Option<&'a str>,
    /// A packed call's array holds each argument in [`FLAT_BYTES`], and then the result.
    pub is_flat: bool,
}

/// No code uses AVX-512, and with it 512-bit vectors could not be passed.
pub const HOST_FEATURES: &str = if cfg!(target_arch = "x86_64") {
    "-avx512f"
} else {
    ""
};

/// This machine.
pub fn host() -> Result<&'static dyn Target, String> {
    static HOST: LazyLock<Result<&dyn Target, String>> =
        LazyLock::new(|| target::with_processor(target::named("native")?, None, HOST_FEATURES));
    HOST.clone()
}

/// As [`load`], on a copy of a module that may be invalid.
///
/// # Safety
///
/// As for [`Jit::new`].
pub unsafe fn load_copy(module: OperationRef, options: &JitOptions) -> Result<Jit, ErrorKind> {
    stack::with_room(|| {
        match options.skips_verifier {
            true => stack::check_nesting(module).map_err(|Reported| ErrorKind::Unsupported)?,
            false => verify(module)?,
        }
        let copy = Operation::clone(&module);
        // SAFETY: the copy outlives the call, and the caller vouches for the module.
        unsafe {
            load(
                OperationRef::from_raw(copy.to_raw()),
                options,
                Request::default(),
            )
        }
    })
}

/// Lowers a valid module in place, compiles it into memory, and runs its constructors.
/// Errors go to the context's diagnostic handlers.
///
/// # Safety
///
/// As for [`Jit::new`].
pub unsafe fn load(
    module: OperationRef,
    options: &JitOptions,
    request: Request,
) -> Result<Jit, ErrorKind> {
    let loaded = stack::with_room(|| catch_panic(module, || build(module, options, request)));
    let mut loaded = loaded.unwrap_or(Err(ErrorKind::Internal))?;
    if env::var_os(PERF_MAP_VARIABLE).is_some_and(|value| !value.is_empty() && value != "0")
        && let Err(error) = loaded.image.add_to_perf_map()
    {
        report(module, &format!("cannot write the map for perf: {error}"));
        return Err(ErrorKind::Link);
    }
    // SAFETY: the caller vouches for the module, and the target is the host.
    unsafe { loaded.image.start() };
    Ok(Jit(loaded))
}

fn build(
    module: OperationRef,
    options: &JitOptions,
    request: Request,
) -> Result<Loaded, ErrorKind> {
    let failing = |kind| {
        move |message: String| {
            report(module, &message);
            kind
        }
    };
    let unsupported = |Reported| ErrorKind::Unsupported;
    let target = choose_target(module, request).map_err(failing(ErrorKind::Target))?;
    let libraries = options.libraries.iter().map(|path| Library::open(path));
    let libraries = (libraries.collect::<Result<Vec<_>, _>>()).map_err(failing(ErrorKind::Link))?;

    let supplied = |name: &str| {
        let from_libraries = || libraries.iter().find_map(|library| library.find(name));
        options.symbols.get(name).copied().or_else(from_libraries)
    };
    let is_tracked = heap::can_track(module, supplied);
    tensors::bufferize(module, false).map_err(unsupported)?;
    let checks = checks::mark(module, options.is_checked);
    let settings = compile::Options {
        target: Some(target),
        bare_pointers: options.bare_pointers,
        ..Default::default()
    };
    let lowered = compile::lower_for_target(module, &settings).map_err(unsupported)?;
    let mut prefix = String::new();

    let lacks_symbol = Cell::new(false);
    let resolve = |name: &str| {
        let tracked = || heap::function(name).filter(|_| is_tracked && !checks.is_empty());
        let found = (checks::function(name).or_else(tracked))
            .or_else(|| supplied(name))
            .or_else(|| print::function(name))
            .or_else(|| copy::function(name))
            .or_else(|| find_in_process(name));
        lacks_symbol.set(found.is_none());
        found
    };
    let image = codegen::generate(module, &lowered.options, |mut ssa, _, journal| {
        prefix = packed::add_wrappers(module, &mut ssa, request.entry, request.is_flat);
        lowering::jit::compile(ssa, &lowered.options, journal, &resolve)
    });
    Ok(Loaded {
        image: image.map_err(|Reported| match lacks_symbol.get() {
            true => ErrorKind::Link,
            false => ErrorKind::Unsupported,
        })?,
        prefix,
        _checks: checks,
    })
}

fn choose_target(module: OperationRef, request: Request) -> Result<&'static dyn Target, String> {
    let host = host()?;
    let target = match request.target {
        None => host,
        Some(named) if named.identity().name == host.identity().name => {
            target::with_processor(named, None, HOST_FEATURES)?
        }
        Some(named) => return Err(format!("this machine cannot run {}", named.identity().name)),
    };
    let both = host.subtarget().zip(target.subtarget());
    if !both.is_some_and(|(host, target)| host.features.contains(target.features)) {
        return Err("this machine lacks a feature of the processor that is named".into());
    }
    target::check_module(module, target)?;
    Ok(target)
}
