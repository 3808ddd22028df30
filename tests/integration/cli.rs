//! The command line: what it reads, what it writes, and how it fails.

use std::{
    fs,
    os::unix::fs::symlink,
    process::{Command, Stdio},
};

use crate::invocation::{RUST_OPT, SAMPLES, rust_opt, upstream};

const TO_OBJECT: &str = "--target=aarch64 --emit=obj";

fn sample(name: &str) -> String {
    fs::read_to_string(format!("{SAMPLES}/{name}")).unwrap()
}

#[test]
fn it_describes_itself() {
    assert!(
        rust_opt("--version")
            .text()
            .contains(env!("CARGO_PKG_VERSION"))
    );
    let targets = rust_opt("--list-targets").text();
    assert_eq!(targets.lines().count(), lowering::targets().len());
    let help = rust_opt("--help").text();
    assert!(
        help.lines().count() < 60 && help.contains("--target="),
        "{help}"
    );
    let hidden = rust_opt("--help-hidden").text();
    assert!(hidden.contains("--convert-to-rarith") && hidden.contains("--mlir-print-debuginfo"));
    assert!(!hidden.contains("--matrix-default-layout"));
}

#[test]
fn every_form_of_input_gives_the_same_object() {
    let object = rust_opt(&format!("scale.ll {TO_OBJECT}")).bytes();
    assert!(object.starts_with(b"\x7fELF"));
    let (llvm, mlir) = (sample("scale.ll"), rust_opt("scale.ll").text());
    let as_windows_saves = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into();
    let inputs: [Vec<u8>; 6] = [
        as_windows_saves(&llvm),
        as_windows_saves(&mlir),
        llvm.into(),
        mlir.into(),
        upstream("llvm-as", "scale.ll -o -").bytes(),
        rust_opt("scale.ll --emit=bytecode").bytes(),
    ];
    for input in inputs {
        assert_eq!(rust_opt(TO_OBJECT).stdin(input).bytes(), object);
    }
}

#[test]
fn every_way_to_name_the_target_gives_the_same_object() {
    let object = rust_opt(&format!("scale.ll {TO_OBJECT}")).bytes();
    for naming in [
        "-mtriple=aarch64-linux-gnu",
        "-mtriple aarch64 -mcpu neoverse-v1",
        "-mcpu=neoverse-n1",
        "--target=aarch64 --mlir-disable-threading --verify-backend",
    ] {
        let named = rust_opt(&format!("scale.ll --emit=obj {naming}")).bytes();
        assert_eq!(named, object, "{naming}");
    }
    let own = format!(
        "target triple = \"aarch64-unknown-linux-gnu\"\n{}",
        sample("scale.ll")
    );
    assert_eq!(rust_opt("--emit=obj").stdin(own).bytes(), object);
}

#[test]
fn llvm_ir_is_written_with_no_rule_run() {
    let ir = rust_opt("scale.ll --emit=llvm --target=aarch64").text();
    assert!(ir.contains("target triple = \"aarch64"), "{ir}");
    assert!(
        ir.contains("fmul contract") && !ir.contains("llvm.fma"),
        "{ir}"
    );
    let fused = rust_opt("scale.ll --convert-to-rarith --canonicalize --emit=llvm").text();
    assert!(fused.contains("llvm.fma"), "{fused}");
}

#[test]
fn the_back_end_can_be_watched() {
    let output = rust_opt(&format!(
        "scale.ll {TO_OBJECT} --mlir-timing --print-backend"
    ))
    .output();
    let log = String::from_utf8(output.stderr).unwrap();
    for text in ["  RustCodegen\n", "%)    allocation\n", "after selection"] {
        assert!(log.contains(text), "{log}");
    }
}

#[test]
fn llvm_ir_with_a_warning_gives_each_output_once() {
    let plain = "define void @f() { ret void }";
    let counted = "define void @f() !prof !0 { ret void }
                   !0 = !{!\"synthetic_function_entry_count\", i64 3}";
    let output = rust_opt(TO_OBJECT)
        .arg("--mlir-timing")
        .stdin(counted)
        .output();
    let log = String::from_utf8(output.stderr).unwrap();
    for text in ["warning:", "Execution time report"] {
        assert_eq!(log.matches(text).count(), 1, "{log}");
    }
    assert_eq!(output.stdout, rust_opt(TO_OBJECT).stdin(plain).bytes());
}

#[test]
fn each_failure_names_its_cause_and_keeps_the_old_output() {
    let bytecode = rust_opt("every_op.mlir --emit=bytecode").bytes();
    let bitcode = upstream("llvm-as", "scale.ll -o -").bytes();
    let foreign = format!(
        "target triple = \"riscv64-linux-gnu\"\n{}",
        sample("scale.ll")
    );
    let assembly = "define void @f() {\n  call void asm \"nop\", \"\"()\n  ret void\n}";
    let deep = "module {".repeat(20_000) + &"}".repeat(20_000);
    let negations = format!("#m = affine_map<(d) -> ({}d)>", "- ".repeat(5_000_000));
    let link = |depth| format!("%t{} = type {{ i8, %t{depth} }}\n", depth + 1);
    let named_types = "%t0 = type {}\n".to_owned() + &String::from_iter((0..50_000).map(link));
    let cases: [(&str, &[u8], &str); _] = [
        ("absent.mlir", b"", "cannot read 'absent.mlir'"),
        ("--frobnicate", b"", "--frobnicate"),
        (
            "--matrix-default-layout=row-major",
            b"",
            "--matrix-default-layout is for LLVM's optimizer or back end",
        ),
        (
            "--emit=llvm --verify-roundtrip",
            b"",
            "--verify-roundtrip works only from MLIR to MLIR",
        ),
        ("--pass-pipeline=builtin.module(frob)", b"", "'frob'"),
        (
            "--target=z80",
            b"",
            "unknown target 'z80'; the targets are aarch64",
        ),
        ("--rarith-combine=target=z80", b"", "unknown target 'z80'"),
        ("--emit=exe", b"", "cannot emit 'exe'"),
        ("--emit=obj", b"", "names no target"),
        ("--emit=hsaco --target=aarch64", b"", "hsaco is for GPUs"),
        (
            "--emit=obj -mtriple=aarch64-apple-darwin",
            b"",
            "aarch64-apple-darwin",
        ),
        ("--emit=obj --target=aarch64 -mcpu=pwr9", b"", "pwr9"),
        (
            "--emit=obj --target=aarch64 --split-input-file",
            b"\n// -----\n",
            "one module",
        ),
        ("", b"func.func @f(", "<stdin>:1:"),
        ("", b"define i32 @f() {\n  ret i64 1\n}", "<stdin>:2:7"),
        ("", &bytecode[..bytecode.len() / 2], "<stdin>"),
        ("", &bitcode[..bitcode.len() / 8 * 4], "<stdin>"),
        ("", b"\xff\xfem\0", "UTF-16"),
        ("", negations.as_bytes(), "too deeply nested"),
        ("", deep.as_bytes(), "nest more than 1000 deep"),
        ("", named_types.as_bytes(), ":1001: types nest more than"),
        (
            TO_OBJECT,
            foreign.as_bytes(),
            "the module is for 'riscv64-linux-gnu'",
        ),
        (TO_OBJECT, assembly.as_bytes(), "<stdin>:2:3"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("kept");
    fs::write(&file, "old").unwrap();
    for (arguments, input, cause) in cases {
        let message = rust_opt(arguments)
            .arg("-o")
            .arg(&file)
            .stdin(input)
            .error();
        assert!(message.contains(cause), "{arguments}: {message}");
        assert_eq!(fs::read(&file).unwrap(), b"old");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    let cut_short = folder.path().join("cut.bc");
    fs::write(&cut_short, "").unwrap();
    assert!(rust_opt("").arg(&cut_short).error().contains("is empty"));
    let unwritable = rust_opt("every_op.mlir -o absent/out").error();
    assert!(unwritable.contains("cannot write 'absent/out': No such file"));
}

#[test]
fn nesting_within_the_limit_compiles() {
    let regions = "scf.if %c {".repeat(900) + "func.call @g() : () -> ()" + &"}".repeat(900);
    // Brackets in strings and comments do not count.
    let noise = "{".repeat(2000);
    let text = format!(
        "// {noise}\nfunc.func private @g() attributes {{note = \"\\\"{noise}\"}}\n\
         func.func @f(%c: i1) {{ {regions} return }}"
    );
    rust_opt(TO_OBJECT).stdin(text).bytes();
}

#[test]
fn output_follows_a_link_with_any_name() {
    let folder = tempfile::tempdir().unwrap();
    let [input, file, link] = ["entrée 1.ll", "réel 1", "lien 1"].map(|n| folder.path().join(n));
    fs::write(&input, sample("scale.ll")).unwrap();
    fs::write(&file, "old").unwrap();
    symlink(&file, &link).unwrap();
    rust_opt("").arg(&input).arg("-o").arg(&link).bytes();
    assert!(link.is_symlink());
    assert_eq!(fs::read(&file).unwrap(), rust_opt("scale.ll").bytes());
}

#[test]
fn a_full_disk_is_an_error() {
    for argument in ["every_op.mlir", "--list-passes", "--show-dialects"] {
        let full = fs::File::create("/dev/full").unwrap();
        let mut command = Command::new(RUST_OPT);
        let command = command.current_dir(SAMPLES).arg(argument).stdout(full);
        let output = command.stdin(Stdio::null()).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(message.contains("No space left"), "{argument}: {message}");
        assert_eq!(output.status.code(), Some(1), "{argument}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for argument in ["every_op.mlir", "--list-passes", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(RUST_OPT);
        let command = command
            .current_dir(SAMPLES)
            .arg(argument)
            .stdin(Stdio::null());
        let output = command.stdout(writer).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{argument}");
        assert!(output.status.success(), "{argument}");
    }
}
