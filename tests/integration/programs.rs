//! Whole programs, for what only a linker or a loader can show. See `docs/contributing.md`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use bench::{
    machine::{Machine, clang, llvm_flags},
    tool::{self, Run},
};

use crate::{
    batch,
    run::{assembler, compile, emit, files},
};

#[test]
fn programs_exit_as_they_say() {
    let mut programs = files("programs");
    programs.retain(|(name, _)| !name.ends_with("-main.c"));
    batch::check_each(&programs, |path| {
        Machine::all().try_for_each(|machine| check(path, machine).context(machine.name()))
    });
}

fn check(source: &Path, machine: Machine) -> Result<()> {
    let text = fs::read_to_string(source)?;
    let directive = |name: &str| text.lines().find_map(|line| Some(line.split_once(name)?.1));
    let wanted: i32 = directive(" exit: ").context("no exit code")?.parse()?;
    let (identity, folder) = (machine.target.identity(), tempfile::tempdir()?);
    let folder = folder.path();
    let input = translate(source, machine, folder)?;

    let ours = compile(&input, identity, folder)?;
    assembler::check(&ours, identity)?;
    let mut builds = vec![(ours.object.clone(), "bfd"), (ours.object, "lld")];
    if directive(" skip llc: ").is_none() {
        let object = folder.join("llc.o");
        tool::command(tool::llvm("llc"))
            .args(llvm_flags(identity))
            .args(["-filetype=obj", "-relocation-model=pic", "-o"])
            .args([&object, &emit(&input, identity, "llvm", folder, &[])?])
            .run()?;
        builds.push((object, "lld"));
    }
    let stem = source.file_stem().context("no name")?.display();
    let main = Some(source.with_file_name(format!("{stem}-main.c"))).filter(|main| main.exists());
    let program = folder.join("program");
    for (object, linker) in builds {
        let link = |output: &Path| {
            let mut gcc = machine.gxx();
            gcc.arg("-B").arg(tool::llvm(""));
            gcc.arg(format!("-fuse-ld={linker}")).arg("-o").arg(output);
            gcc
        };
        let (mut command, library) = (link(&program), folder.join("library.so"));
        command.args(["-x", "c"]).args(&main).args(["-x", "none"]);
        match directive(" link: ") {
            None => command.arg(&object),
            Some("twice") => command.args([&object, &object]),
            Some("collecting garbage") => {
                (command.arg(&object)).arg("-Wl,--gc-sections,-z,start-stop-gc")
            }
            Some("shared") => {
                link(&library).arg("-shared").arg(&object).run()?;
                command.arg(&library)
            }
            Some(other) => bail!("`{other}` is no way to link"),
        };
        command.args(["-lm", "-lstdc++"]).run()?;
        let status = machine.qemu().arg(&program).attempt()?.status;
        let name = object.display();
        ensure!(
            status.code() == Some(wanted),
            "{name} by {linker}: {status}"
        );
    }
    Ok(())
}

/// C and C++ go through clang, but not through its optimizer.
fn translate(source: &Path, machine: Machine, folder: &Path) -> Result<PathBuf> {
    if source
        .extension()
        .is_some_and(|extension| extension == "ll" || extension == "mlir")
    {
        return Ok(source.into());
    }
    let output = folder.join("input.bc");
    clang(machine.target.identity())
        .args(["-O2", "-Xclang", "-disable-llvm-passes", "-fno-exceptions"])
        .args(["-c", "-emit-llvm", "-o"])
        .args([&output, source])
        .run()?;
    Ok(output)
}
