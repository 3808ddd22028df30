//! An object links with GNU ld and with lld, into static, PIE and shared outputs.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use bench::{
    machine::{Machine, clang},
    tool::{self, Run},
};

use crate::{
    batch,
    run::{assembler, compile},
};

/// clang's options, and the outputs that its code is fit for.
const BUILDS: [([&str; 2], &[&str]); 3] = [
    (["-O0", "-fPIC"], &["-shared", "-static"]),
    (["-O2", "-fPIC"], &["-shared", "-pie"]),
    (["-O2", "-fno-pic"], &["-no-pie", "-static"]),
];

#[test]
fn every_linker_and_output() {
    let mut builds = Vec::new();
    for machine in Machine::all() {
        for (options, outputs) in BUILDS {
            let name = format!("linking/{}{}", machine.name(), options.concat());
            builds.push((name, (machine, options, outputs)));
        }
    }
    batch::check_each(&builds, |&(machine, options, outputs)| {
        check(machine, options, outputs)
    });
}

fn check(machine: Machine, options: [&str; 2], outputs: &[&str]) -> Result<()> {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/linking");
    let (identity, folder) = (machine.target.identity(), tempfile::tempdir()?);
    let [input, library, program] =
        ["library.bc", "library.so", "program"].map(|name| folder.path().join(name));
    clang(identity)
        .args(options)
        .args(["-w", "-c", "-emit-llvm", "-o"])
        .args([&input, &sources.join("library.c")])
        .run()?;
    let ours = compile(&input, identity, folder.path())?;
    let main = sources.join("main.c");
    let link_and_run = |linker: &str, output: &str| {
        let link = |kind: &str, inputs: &[&Path], result: &Path| {
            let mut gcc = machine.gcc();
            gcc.arg("-B")
                .arg(tool::llvm(""))
                .arg(format!("-fuse-ld={linker}"));
            gcc.args([kind, "-Wl,--fatal-warnings,-z,text"])
                .args(inputs);
            gcc.arg("-o").arg(result).run()
        };
        if output == "-shared" {
            link(output, &[&ours.object], &library)?;
            link("-pie", &[&main, &library], &program)?;
        } else {
            link(output, &[&main, &ours.object], &program)?;
        }
        let printed = machine.runner().arg(&program).text()?;
        ensure!(printed == "checked\nclosing\nlast\n", "{printed}");
        Ok(())
    };
    for linker in ["bfd", "lld"] {
        for output in outputs {
            link_and_run(linker, output).with_context(|| format!("{linker} {output}"))?;
        }
    }
    assembler::check(&ours, identity)
}
