//! Unwinders pass through our frames, and debuggers find our lines.

use std::{
    fs,
    path::{Path, PathBuf},
};

use bench::{
    machine::Machine,
    tool::{self, Run},
};
use object::{Object, ObjectSymbol};

use crate::{
    invocation::rust_opt,
    run::{Compiled, assembler, compile},
};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/unwind");

/// `frames.c` as LLVM IR with debug information.
fn frames(machine: Machine, folder: &Path) -> PathBuf {
    let output = folder.join("frames.ll");
    tool::command(tool::llvm("clang"))
        .current_dir(SOURCES)
        .arg(format!("--target={}", machine.target.identity().triple))
        .args(["-O1", "-g", "-fPIC", "-S", "-emit-llvm", "frames.c", "-o"])
        .arg(&output)
        .run()
        .unwrap();
    output
}

#[test]
fn every_instruction_unwinds_to_the_callers_registers() {
    for machine in Machine::all() {
        let folder = tempfile::tempdir().unwrap();
        let (folder, identity) = (folder.path(), machine.target.identity());
        let ours = compile(&frames(machine, folder), identity, folder).unwrap();
        assembler::check(&ours, identity).unwrap();
        let (driver, program) = (Path::new(SOURCES).join("driver.cpp"), folder.join("run"));
        let mut link = machine.gxx();
        link.args(["-O1", "-pthread", "-o"]);
        link.args([&program, &driver, &ours.object]).run().unwrap();
        let output = machine.runner().arg(&program).text();
        assert_eq!(output.unwrap(), "caught\nwalked\n");
    }
}

/// The function and position of each instruction of `function` under `-g`, without repeats.
/// The object and the assembly must agree, once each is linked.
fn lines(machine: Machine, input: &Path, function: &str) -> Vec<String> {
    let identity = machine.target.identity();
    let emit = |form: &str| {
        let output = input.with_extension(form);
        let arguments = format!("-g --target={} --emit={form} -o", identity.name);
        rust_opt(&arguments).arg(&output).arg(input).bytes();
        output
    };
    let (object, assembly) = (emit("obj"), emit("asm"));
    let ours = Compiled { object, assembly };
    assembler::check(&ours, identity).unwrap();
    let [direct, assembled] = [&ours.object, &input.with_file_name("assembled.o")].map(|object| {
        let library = input.with_extension("so");
        let mut link = machine.gcc();
        link.args(["-shared", "-o"]).args([&library, object]);
        link.run().unwrap();
        let mut verify = tool::command(tool::llvm("llvm-dwarfdump"));
        verify.arg("--verify").arg(&library).run().unwrap();

        let bytes = fs::read(&library).unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        let symbol = file.symbol_by_name(function).unwrap();
        let addresses = (symbol.address()..).take(symbol.size() as usize);
        let mut find = tool::command(tool::llvm("llvm-addr2line"));
        find.args(["--functions=short", "--output-style=LLVM", "-p", "-e"]);
        find.arg(&library);
        find.args(addresses.map(|address| format!("{address:#x}")));
        find.text().unwrap()
    });
    assert_eq!(direct, assembled);
    let mut lines: Vec<_> = direct.split_terminator("\n\n").map(String::from).collect();
    lines.dedup();
    lines
}

#[track_caller]
fn assert_in_order(lines: &[String], expected: &[String]) {
    let found: Vec<_> = lines
        .iter()
        .filter(|line| expected.contains(line))
        .collect();
    assert_eq!(found, Vec::from_iter(expected), "among {lines:#?}");
}

#[test]
fn lines_come_from_llvms_debug_information() {
    for machine in Machine::all() {
        let folder = tempfile::tempdir().unwrap();
        let lines = lines(machine, &frames(machine, folder.path()), "small");
        let at = |position| format!("small at {SOURCES}/frames.c:{position}");
        assert_in_order(&lines, &["21:3", "22:3", "23:3"].map(at));
    }
}

#[test]
fn lines_come_from_every_kind_of_mlir_location() {
    let source = r#"func.func private @g()
func.func @f() {
  call @g() : () -> ()
  call @g() : () -> () loc("name"("/a \"b\"\n\\é.py":7:8))
  call @g() : () -> () loc(callsite("/callee.py":9:1 at "/caller.py":2:2))
  call @g() : () -> () loc(unknown)
  call @g() : () -> () loc(fused["name", "/fused.py":4:5 to 6:7])
  call @g() : () -> ()
  return
}
llvm.func @nothing() { llvm.unreachable loc(unknown) } loc(unknown)"#;
    for machine in Machine::all() {
        let folder = tempfile::tempdir().unwrap();
        let input = folder.path().join("f.mlir");
        fs::write(&input, source).unwrap();
        let expected = [
            &format!("{}:3:3", input.display()),
            "/a \"b\"\n\\é.py:7:8",
            "/callee.py:9:1",
            "/fused.py:4:5",
        ];
        let expected = expected.map(|place| format!("f at {place}"));
        assert_in_order(&lines(machine, &input, "f"), &expected);
    }
}

#[test]
fn the_pass_and_the_library_take_the_option_too() {
    let context = melior::Context::new();
    let module = rust_opt::parse(&context, "f.mlir", "func.func @f() { return }").unwrap();
    let options = rust_opt::Options::new().target(rust_opt::Target::named("aarch64").unwrap());
    let bytes = rust_opt::compile(&module, &options.line_tables(true)).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    assert!(file.section_by_name(".debug_line").is_some());

    let pass = "--pass-pipeline=builtin.module(rust-codegen{target=aarch64 emit=asm g})";
    assert!(rust_opt("scale.ll").arg(pass).text().contains(".loc 1 "));
    let plain = rust_opt("scale.ll --target=aarch64 --emit=asm").text();
    assert!(plain.contains(".cfi_startproc") && !plain.contains(".loc "));
}
