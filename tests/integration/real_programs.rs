//! Lua, zlib and lz4 print the same as clang's builds of them, from optimized and from plain IR.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bench::{
    machine::{Machine, clang},
    real_program::RealProgram,
    tool::Run,
};

use crate::{batch, run::compile_object};

#[test]
fn real_programs_agree_with_clang() {
    let mut builds = Vec::new();
    for program in [RealProgram::LUA, RealProgram::LZ4, RealProgram::ZLIB] {
        for machine in Machine::all() {
            let name = format!("programs/{}/{}", program.name, machine.name());
            builds.push((name, (program, machine)));
        }
    }
    batch::check_each(&builds, |&(program, machine)| check(program, machine));
}

fn check(program: RealProgram, machine: Machine) -> Result<()> {
    let identity = machine.target.identity();
    let mut reference = None;
    for level in ["-O0", "-O2"] {
        let folder = tempfile::tempdir()?;
        let folder = folder.path();
        let bitcode = program.bitcode(identity, &[level], folder)?;
        let output = |object: &Path| machine.link_and_run(&[object], &folder.join("program"));
        // The output is the same at each level, and the first is the quickest to build.
        let wanted = match &reference {
            Some(wanted) => wanted,
            None => {
                let object = folder.join("clang.o");
                let mut clang = clang(identity);
                clang.arg(&bitcode).args(["-c", "-o"]).arg(&object).run()?;
                reference.insert(output(&object).context("in clang's build")?)
            }
        };
        let ours = compile_object(&bitcode, identity, folder).and_then(|object| output(&object));
        ours.and_then(|got| compare(wanted, &got)).context(level)?;
    }
    Ok(())
}

/// Names the first line that differs.
pub fn compare(wanted: &str, got: &str) -> Result<()> {
    ensure!(!wanted.is_empty(), "the reference prints nothing");
    if let Some((wanted, got)) = wanted.lines().zip(got.lines()).find(|(a, b)| a != b) {
        bail!("it prints `{got}`, not `{wanted}`");
    }
    ensure!(wanted == got, "the number of lines differs");
    Ok(())
}
