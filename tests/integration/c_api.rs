//! The installed library and package files. The checks of the C API are in `tests/c/host.c`.

use std::{path::Path, sync::LazyLock};

use crate::installed::{CHECKOUT, shell};

fn run(script: &str) -> String {
    shell(Path::new(env!("CARGO_TARGET_TMPDIR")), script).unwrap()
}

fn check(name: &str) {
    static BUILT: LazyLock<String> = LazyLock::new(|| {
        run(&format!(
            r#"cc -Wall -Werror -pthread "-DVERSION=\"$(pkg-config --modversion rust-opt)\"" \
               '{CHECKOUT}/tests/c/host.c' $(pkg-config --cflags --libs rust-opt) -o c-host"#
        ))
    });
    LazyLock::force(&BUILT);
    // The allocator would count what its threads have cached as in use.
    run(&format!(
        "GLIBC_TUNABLES=glibc.malloc.tcache_count=0 ./c-host {name}"
    ));
}

#[test]
fn each_form_is_written_and_each_failure_is_a_diagnostic() {
    check("results");
}

#[test]
fn dialect_handles_and_passes_work_alone() {
    check("handles");
}

#[test]
fn threads_get_the_same_bytes_in_one_context_or_many() {
    check("threads");
}

#[test]
fn ten_thousand_compiles_leave_the_heap_as_it_was() {
    check("growth");
}

#[test]
fn the_jit_calls_and_is_called_and_frees_all() {
    check("jit");
}

#[test]
fn the_installed_ods_files_are_complete() {
    for (dialect, class) in [("Rarith", "class FmaOp"), ("Amdgcn", "class FractOp")] {
        let declarations = run(&format!(
            r#"cd "$(pkg-config --variable=tddir rust-opt)"
               mlir-tblgen --gen-op-decls {dialect}.td -I "$(llvm-config --includedir)""#
        ));
        assert!(declarations.contains(class));
    }
}

#[test]
fn the_library_exports_what_the_header_declares() {
    let exported = run(r#"nm -D --defined-only -j "$PREFIX/lib/librust_opt_plugin.so" | sort"#);
    let declared = run(
        r#"{ echo '#include "rust-opt.h"' | cc -E $(pkg-config --cflags rust-opt) - |
               grep -oE 'mlir(RustOpt|GetDialectHandle__)\w+'
             echo mlirGetDialectPluginInfo; echo mlirGetPassPluginInfo; } | sort"#,
    );
    assert_eq!(exported, declared);
}
