//! What each release wrote in our two dialects opens whole in this one.
//!
//! `tests/stored/N` holds one module, in each form that format version N wrote. Users keep such
//! files, so never write them again.

use std::{fs, path::PathBuf};

use dialects::OPS;

use crate::invocation::rust_opt;

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored");

fn entries(folder: impl Into<PathBuf>) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder.into()).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// The generic form shows every operand, property, attribute and location.
#[test]
fn every_form_reads_back_whole() {
    for version in entries(STORED) {
        let whole = fs::read_to_string(version.join("generic.mlir")).unwrap();
        let forms = entries(&version);
        assert!(forms.len() >= 3, "{} lacks a form", version.display());
        for form in forms {
            let read = rust_opt("--mlir-print-op-generic --mlir-print-debuginfo").arg(&form);
            assert!(read.text() == whole, "{} has changed", form.display());
        }
    }
}

#[test]
fn every_operation_is_stored() {
    let read = |version: PathBuf| fs::read_to_string(version.join("generic.mlir")).unwrap();
    let stored = String::from_iter(entries(STORED).into_iter().map(read));
    for name in OPS.iter().filter_map(|info| info.own_name) {
        let is_stored = stored.contains(&format!("\"{name}\"("));
        assert!(is_stored, "{name} is new, so it needs a new format version");
    }
}
