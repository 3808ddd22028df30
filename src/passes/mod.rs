//! The Rust side of the folders, patterns and passes, whose shells are in `native/`.

mod codegen;
mod convert;
mod hooks;
mod rewrite;
mod strict_chains;

pub use convert::{is_code, raise_amdgpu_intrinsics, to_rarith};
use melior::dialect::DialectRegistry;
pub(crate) use strict_chains::guard_strict_chains;

use crate::{graph::Classifier, native};

thread_local! {
    /// MLIR calls a pattern from any of its threads, and gives it nowhere to keep a cache.
    static CLASSIFIER: Classifier = Classifier::default();
}

/// A registry of our dialects and all of upstream's. It registers every pass as well.
pub fn full_registry() -> DialectRegistry {
    melior::utility::register_all_passes();
    register_passes();
    all_dialects()
}

/// The same, without the passes.
pub fn all_dialects() -> DialectRegistry {
    let registry = DialectRegistry::new();
    melior::utility::register_all_dialects(&registry);
    register_dialects(&registry);
    registry
}

/// Adds `rarith` and `amdgcn` to a registry, for a host that loads its dialects itself.
pub fn register_dialects(registry: &DialectRegistry) {
    // SAFETY: the registry is alive.
    unsafe { register_dialects_raw(registry.to_raw()) }
}

/// As [`register_dialects`], for a host that is not written on melior.
///
/// # Safety
///
/// The registry must be alive, and no other thread may be using it.
pub unsafe fn register_dialects_raw(registry: mlir_sys::MlirDialectRegistry) {
    // SAFETY: the caller vouches for the registry, and the hooks are static.
    unsafe { native::rustOptRegisterDialects(registry, &hooks::HOOKS) }
}

/// Makes our passes known to pipelines, by name. Further calls do nothing.
pub fn register_passes() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    // SAFETY: the hooks are static.
    ONCE.call_once(|| unsafe { native::rustOptRegisterPasses(&hooks::HOOKS) });
}
