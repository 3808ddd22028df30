//! `make demo`: a kernel for each target, from MLIR to its results.

use std::{fs, path::Path};

use anyhow::Result;
use lowering::Identity;
use rust_opt_bench::{kernel, launch::Launch, machine::Machine, tool::Run};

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
        let Some(machine) = Machine::of(target) else {
            show_gpu(settings, identity, folder.path())?;
            continue;
        };
        println!(
            "$ rust-opt examples/dot.mlir --target={} --emit=asm",
            identity.name
        );
        settings
            .compile(identity, &kernel, "asm", &assembly)
            .run()?;
        println!("{}", fs::read_to_string(&assembly)?);
        if !machine.is_installed() {
            println!("With a cross compiler and qemu-user, it would run here too.\n");
            continue;
        }
        settings.compile(identity, &kernel, "obj", &object).run()?;
        let output = machine.link_and_run(&[&caller, &object], &program)?;
        let place = if machine.is_native() {
            "on this machine"
        } else {
            "under qemu"
        };
        println!("Linked with examples/dot.c, {place}: {output}");
    }
    Ok(())
}

fn show_gpu(settings: &Settings, chip: &Identity, folder: &Path) -> Result<()> {
    let source = kernel::sources(true, &["saxpy".into()])?.remove(0);
    let [assembly, hsaco] = ["saxpy.s", "saxpy.hsaco"].map(|name| folder.join(name));
    for (form, output) in [("asm", &assembly), ("hsaco", &hsaco)] {
        let mut compile = settings.compile(chip, &source, form, output);
        compile.arg("--bare-pointers").run()?;
    }
    println!(
        "\n$ rust-opt bench/kernels/gpu/saxpy.mlir --target={} --emit=asm --bare-pointers",
        chip.name
    );
    let assembly = fs::read_to_string(assembly)?;
    let (code, _description) = assembly.split_once("\t.size").unwrap_or((&assembly, ""));
    println!("{code}");
    let launch = Launch::beside(&source)?;
    let after = launch.emulate(&hsaco, false)?;
    let [a, x, y] = [1, 2, 3].map(|index| &launch.arguments[index]);
    let [a, x, y, sum] =
        [&a.bytes, &x.bytes, &y.bytes, &after[3]].map(|bytes| y.numbers(bytes)[0].1 as f32);
    println!("As a code object, in the emulator: {a} * {x} + {y} = {sum}");
    Ok(())
}
