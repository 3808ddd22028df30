//! Links the host's shared MLIR, where `mlir-sys` alone would bring a second, static copy.

fn main() {
    toolchain::link_shared_mlir();
    // Without a name of its own, a host would record the path that it was linked from.
    println!("cargo::rustc-link-arg=-Wl,-soname,librust_opt_plugin.so");
}
