//! Code fits the machine that was named: its processor, its features and its protections.

mod hardening;
mod intrinsics;
mod options;
mod processors;
mod tables;

use std::{fs, process::Output};

use bench::{machine::Machine, tool::Run};

use crate::invocation::{rust_opt, upstream};

const ARM: &str = "--target=aarch64-linux-gnu";
const X86: &str = "--target=x86_64-linux-gnu -march=x86-64-v3";
const SIGILL: i32 = 4;
const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/machines");

/// The LLVM IR that clang makes of a file in `tests/machines`.
fn through_clang(file: &str, options: &str) -> String {
    let clang = upstream("clang", "-O2 -fPIC -w -S -emit-llvm -o -").args(options);
    clang.arg(format!("{SOURCES}/{file}")).text()
}

#[track_caller]
fn assembly(module: &str, options: &str) -> String {
    let command = rust_opt("--emit=asm --verify-backend").args(options);
    command.stdin(module).text()
}

#[track_caller]
fn object(module: &str, options: &str) -> Vec<u8> {
    let command = rust_opt("--emit=obj --verify-backend").args(options);
    command.stdin(module).bytes()
}

#[track_caller]
fn assert_refused(module: &str, options: &str, reason: &str) {
    let message = rust_opt("--emit=obj").args(options).stdin(module).error();
    assert!(message.contains(reason), "{options}: {message}");
}

/// Whether some instruction's mnemonic begins so.
fn has(assembly: &str, mnemonic: &str) -> bool {
    let mut lines = assembly.lines().filter_map(|line| line.strip_prefix('\t'));
    lines.any(|line| line.starts_with(mnemonic))
}

/// Links an object as a program, and runs it on qemu's model of a processor if one is named.
fn run_on(target: &str, processor: Option<&str>, object: &[u8], arguments: &[&str]) -> Output {
    run_linked(target, processor, &[object], arguments)
}

fn run_linked(
    target: &str,
    processor: Option<&str>,
    objects: &[&[u8]],
    arguments: &[&str],
) -> Output {
    let toolchain = lowering::target_named(target).and_then(Machine::of);
    let (toolchain, folder) = (toolchain.unwrap(), tempfile::tempdir().unwrap());
    let (program, mut link) = (folder.path().join("program"), toolchain.gcc());
    for (index, object) in objects.iter().enumerate() {
        let path = folder.path().join(format!("{index}.o"));
        fs::write(&path, object).unwrap();
        link.arg(path);
    }
    link.args(["-lm", "-o"]).arg(&program).run().unwrap();
    let mut qemu = processor.map_or(toolchain.runner(), |_| toolchain.qemu());
    qemu.args(processor.into_iter().flat_map(|name| ["-cpu", name]))
        .arg(program)
        .args(arguments);
    qemu.attempt().unwrap()
}
