//! Csmith's programs print the same checksum as LLVM's builds, before and after `opt -O2`.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use bench::{
    machine::{Machine, clang},
    tool::{self, Run},
};

use crate::run::compile_object;

/// Many programs never end. Those that take LLVM's build longer than this are left out.
const REFERENCE_MILLISECONDS: &str = "300";
const OUR_MILLISECONDS: &str = "10000";

#[test]
fn programs_agree_with_llvm() {
    super::check_seeds("csmith", 10, 10, |seeds| {
        let folder = tempfile::tempdir()?;
        let write = |&seed: &u64| write_program(seed, folder.path());
        let names: Vec<String> = seeds.iter().map(write).collect::<Result<_>>()?;
        Machine::all().try_fold(names.len(), |judged, machine| {
            Ok(judged.min(check(&names, machine, folder.path()).context(machine.name())?))
        })
    });
}

/// Writes `NAME.c`, whose `main` is called `NAME`. Returns the name.
fn write_program(seed: u64, folder: &Path) -> Result<String> {
    let text = tool::command("csmith")
        .current_dir(folder)
        .args([
            "--no-argc",
            "--concise",
            "--max-funcs",
            "6",
            "--max-array-dim",
            "2",
        ])
        .args(["--seed", &seed.to_string()])
        .text()?;
    let name = format!("seed{seed}");
    let text = format!("#define main {name}\n{text}");
    fs::write(folder.join(format!("{name}.c")), text)?;
    Ok(name)
}

/// Returns the number of programs that end.
fn check(names: &[String], machine: Machine, folder: &Path) -> Result<usize> {
    let identity = machine.target.identity();
    let [plain, optimized, reference, runner, program] = [
        "plain.bc",
        "optimized.bc",
        "llvm.o",
        "run_each.o",
        "program",
    ]
    .map(|name| folder.join(name));
    let files = |end: &'static str| names.iter().map(move |name| format!("{name}.{end}"));
    clang(identity)
        .current_dir(folder)
        .args([
            "-O2",
            "-Xclang",
            "-disable-llvm-passes",
            "-w",
            "-I/usr/include/csmith",
        ])
        .args(["-c", "-emit-llvm"])
        .args(files("c"))
        .run()?;
    let write = |tool: &str, arguments: &[&str], output: &Path| {
        let mut command = tool::command(tool::llvm(tool));
        command
            .current_dir(folder)
            .args(arguments)
            .arg("-o")
            .arg(output)
            .run()
    };
    let parts = Vec::from_iter(files("bc"));
    write(
        "llvm-link",
        &Vec::from_iter(parts.iter().map(String::as_str)),
        &plain,
    )?;
    write("opt", &["-O2", "plain.bc"], &optimized)?;
    write(
        "llc",
        &["-O0", "-filetype=obj", "-relocation-model=pic", "plain.bc"],
        &reference,
    )?;
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/integration/fuzz/run_each.c");
    machine
        .gcc()
        .args([Path::new("-c"), &source, Path::new("-o"), &runner])
        .run()?;

    let run = |object: &Path, limit: &str, names: &[&str]| {
        machine.link(&[Path::new("-rdynamic"), &runner, object], &program)?;
        machine.runner().arg(&program).arg(limit).args(names).text()
    };
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let printed = run(&reference, REFERENCE_MILLISECONDS, &names)?;
    let wanted = Vec::from_iter(
        printed
            .lines()
            .filter(|line| line.contains(": checksum = ")),
    );
    let ending = Vec::from_iter(wanted.iter().filter_map(|line| line.split(':').next()));
    for (form, input) in [("before `opt`", &plain), ("after `opt`", &optimized)] {
        let ours = compile_object(input, identity, folder).context(form)?;
        let got = run(&ours, OUR_MILLISECONDS, &ending)?;
        let wrong = Vec::from_iter(got.lines().zip(&wanted).filter(|(a, b)| a != *b));
        let is_whole = got.lines().count() == wanted.len();
        ensure!(
            wrong.is_empty() && is_whole,
            "{form}, we and LLVM print {wrong:?}"
        );
    }
    Ok(wanted.len())
}
