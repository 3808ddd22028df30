//! Where MLIR 22 is installed, for build scripts.
//!
//! It is the installation that `MLIR_SYS_220_PREFIX` names, or else the one whose `llvm-config` is
//! on the path. Without one, building this crate fails with a message that names the fix.

/// LLVM's version, as in `22.1.8`.
pub const VERSION: &str = env!("LLVM_VERSION");
/// The folder of `mlir-tblgen`.
pub const BIN: &str = env!("LLVM_BIN");
/// The folder of the headers and `.td` files.
pub const INCLUDE: &str = env!("LLVM_INCLUDE");
/// The folder of the libraries.
pub const LIB: &str = env!("LLVM_LIB");

/// Makes the calling build script's package link the shared MLIR, and not a copy of its own.
///
/// These libraries come first on the link line, so only the C API is taken from the archives
/// that `mlir-sys` names.
pub fn link_shared_mlir() {
    println!("cargo::rustc-link-lib=dylib=MLIR");
    println!("cargo::rustc-link-lib=dylib=LLVM");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{LIB}");
    println!("cargo::rerun-if-changed=build.rs");
}
