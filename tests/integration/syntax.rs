//! The two dialects, as MLIR's parsers, verifier and generic passes see them.

use dialects::OPS;
use insta::assert_snapshot;

use crate::invocation::{SAMPLES, rust_opt};

#[test]
fn every_operation_prints_as_it_was_written() {
    let printed = rust_opt("every_op.mlir").text();
    for name in OPS.iter().filter_map(|info| info.own_name) {
        assert!(printed.contains(&format!("{name} ")), "no sample of {name}");
    }
    assert_snapshot!(printed);
}

#[test]
fn every_form_reads_back() {
    let printed = rust_opt("every_op.mlir").text();
    for form in [
        "",
        "--mlir-print-op-generic",
        "--emit=bytecode",
        "--emit-bytecode",
    ] {
        let stored = rust_opt(&format!("every_op.mlir {form}")).bytes();
        assert_eq!(stored.starts_with(b"ML\xefR"), form.contains("bytecode"));
        assert_eq!(rust_opt("").stdin(stored).text(), printed, "{form}");
    }
}

/// Users keep such files. Never regenerate this one.
#[test]
fn stored_bytecode_still_opens() {
    let stored = std::fs::read(format!("{SAMPLES}/every_op.0.1.mlirbc")).unwrap();
    assert_snapshot!(rust_opt("--mlir-print-op-generic").stdin(stored).text());
}

#[test]
fn malformed_operations_are_refused() {
    rust_opt("malformed.mlir --split-input-file --verify-diagnostics").bytes();
}

#[test]
fn upstream_inlines_merges_and_hoists() {
    let passes = "--inline --cse --loop-invariant-code-motion";
    assert_snapshot!(rust_opt(&format!("generic_passes.mlir {passes}")).text());
}
