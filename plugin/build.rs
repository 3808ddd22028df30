//! Links the host's shared MLIR, where `mlir-sys` alone would bring a second, static copy.
//!
//! These libraries come first on the link line, so only the C API is taken from the archives.

fn main() {
    let lib = std::env::var("DEP_RUST_OPT_LLVM_LIB").expect("the root package's build sets it");
    println!("cargo::rustc-link-lib=dylib=MLIR");
    println!("cargo::rustc-link-lib=dylib=LLVM");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{lib}");
    println!("cargo::rerun-if-changed=build.rs");
}
