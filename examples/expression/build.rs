//! Optional: without it, the program holds its own copy of MLIR, and takes longer to link.

fn main() {
    toolchain::link_shared_mlir();
}
