//! Our code and gcc's call each other, and branches reach across a large function.

use std::{fs, path::Path};

use bench::{
    machine::Machine,
    tool::{self, Run},
};

use crate::run::{assembler, compile};

#[test]
fn calls_to_and_from_gcc() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/abi/calls.c");
    for machine in Machine::all() {
        let folder = tempfile::tempdir().unwrap();
        let identity = machine.target.identity();
        let [input, program] = ["calls.ll", "program"].map(|name| folder.path().join(name));
        tool::command(tool::llvm("clang"))
            .arg(format!("--target={}", identity.triple))
            .args(["-O1", "-fPIC", "-S", "-emit-llvm", "-o"])
            .args([&input, &source])
            .run()
            .unwrap();
        let ours = compile(&input, identity, folder.path()).unwrap();
        let [theirs, library] = ["gcc.o", "ours.so"].map(|name| folder.path().join(name));
        let gcc = |option: &str, inputs: &[&Path], output: &Path| {
            let mut command = machine.gcc();
            command.arg(option).args(inputs).arg("-o").arg(output);
            command.run().unwrap();
        };
        gcc("-c", &[&source], &theirs);
        gcc("-shared", &[&ours.object], &library);
        for (option, code) in [
            ("-static", &ours.object),
            ("-pie", &ours.object),
            ("-pie", &library),
        ] {
            gcc(option, &[&theirs, code], &program);
            let output = machine.runner().arg(&program).text().unwrap();
            assert_eq!(output, "gcc_check\nours_check\n", "{option} {code:?}");
        }
        assembler::check(&ours, identity).unwrap();
    }
}

#[test]
fn branches_reach_past_32_kib() {
    let stores = "store volatile i32 %turn, ptr %cell\n".repeat(9000);
    let text = format!(
        "define i32 @main() {{
         entry:
           %cell = alloca i32
           store volatile i32 0, ptr %cell
           br label %loop
         loop:
           %last = load volatile i32, ptr %cell
           %turn = add i32 %last, 1
           {stores}
           %bit = and i32 %turn, 4
           %more = icmp eq i32 %bit, 0
           br i1 %more, label %loop, label %done
         done:
           %status = sub i32 %turn, 4
           ret i32 %status
         }}"
    );
    for machine in Machine::all() {
        let folder = tempfile::tempdir().unwrap();
        let [input, program] = ["long.ll", "program"].map(|name| folder.path().join(name));
        fs::write(&input, &text).unwrap();
        let ours = compile(&input, machine.target.identity(), folder.path()).unwrap();
        machine.link_and_run(&[&ours.object], &program).unwrap();
        assembler::check(&ours, machine.target.identity()).unwrap();
    }
}
