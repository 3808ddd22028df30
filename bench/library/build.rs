fn main() {
    toolchain::link_shared_mlir();
}
