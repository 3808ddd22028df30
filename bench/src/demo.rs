//! `make demo`: one kernel, from MLIR to a running program.

use std::{fs, path::Path};

use anyhow::Result;
use rust_opt_bench::{machine::Machine, tool::Run};

use crate::Settings;

pub fn show(settings: &Settings) -> Result<()> {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("examples");
    let (kernel, caller) = (examples.join("dot.mlir"), examples.join("dot.c"));
    println!("{}", fs::read_to_string(&kernel)?);
    let folder = tempfile::tempdir()?;
    let [assembly, object, program] =
        ["dot.s", "dot.o", "dot"].map(|name| folder.path().join(name));
    for target in settings.targets()? {
        let identity = target.identity();
        println!(
            "$ rust-opt examples/dot.mlir --target={} --emit=asm",
            identity.name
        );
        settings
            .compile(identity, &kernel, "asm", &assembly)
            .run()?;
        println!("{}", fs::read_to_string(&assembly)?);
        if let Some(machine) = Machine::of(target) {
            settings.compile(identity, &kernel, "obj", &object).run()?;
            let output = machine.link_and_run(&[&caller, &object], &program)?;
            println!(
                "Linked with examples/dot.c, under qemu-{}: {output}",
                identity.name
            );
        }
    }
    Ok(())
}
