//! The plugin in stock `mlir-opt`, against the command line.

use std::path::Path;

use crate::invocation::{Invocation, RUST_OPT, rust_opt, upstream};

pub fn mlir_opt(arguments: &str) -> Invocation {
    let plugin = Path::new(RUST_OPT).with_file_name("librust_opt_plugin.so");
    assert!(
        plugin.exists(),
        "run `cargo build` first, as `make test` does"
    );
    upstream("mlir-opt", "")
        .arg(format!("--load-dialect-plugin={}", plugin.display()))
        .arg(format!("--load-pass-plugin={}", plugin.display()))
        .args(arguments)
}

#[test]
fn each_pass_gives_the_same_output() {
    for (sample, passes) in [
        ("upstream.mlir", "convert-to-rarith"),
        ("patterns.mlir", "canonicalize"),
        (
            "generic_passes.mlir",
            "inline,cse,loop-invariant-code-motion",
        ),
        ("costs.mlir", "func.func(rarith-combine{target=aarch64})"),
        ("every_op.mlir", "convert-rarith-to-arith"),
        ("shapes.mlir", "convert-rarith-to-llvm"),
        ("shapes.mlir", "convert-to-llvm"),
        ("every_op.mlir", "rust-codegen{target=aarch64}"),
    ] {
        let arguments = format!("{sample} --pass-pipeline=builtin.module({passes})");
        assert_eq!(mlir_opt(&arguments).text(), rust_opt(&arguments).text());
    }
}

#[test]
fn a_failure_is_the_hosts_diagnostic() {
    let arguments = "every_op.mlir --pass-pipeline=builtin.module(rust-codegen{target=z80})";
    assert!(mlir_opt(arguments).error().contains("unknown target 'z80'"));
}
