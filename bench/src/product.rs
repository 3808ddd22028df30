//! A matrix product with `contract`, beside one thread of OpenBLAS.

use std::path::Path;

use anyhow::{Context, Result};
use rust_opt_bench::{machine::Machine, tool::Run};

use crate::Settings;

const SIZES: [u32; 8] = [4, 8, 16, 32, 48, 64, 256, 1024];
const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");

pub fn print(settings: &Settings) -> Result<()> {
    let mut machines = settings.targets()?.into_iter().filter_map(Machine::of);
    let Some(machine) = machines.find(|each| each.is_native() && each.name() == "x86_64") else {
        return Ok(());
    };
    let (sources, folder) = (Path::new(FOLDER), tempfile::tempdir()?);
    let [object, program] = ["product.o", "product"].map(|name| folder.path().join(name));
    let identity = machine.target.identity();
    (settings.compile(identity, &sources.join("product.mlir"), "obj", &object)).run()?;
    let mut link = machine.gcc();
    link.args([&sources.join("product.c"), &object]);
    link.args(["-O1", "-lopenblas", "-lm", "-o"])
        .arg(&program)
        .run()?;
    print!("{:<35}", "f32 matmul: our speed to OpenBLAS's");
    SIZES.iter().for_each(|size| print!("{size:>8}"));
    // First with the instructions that the target has, and then with all that the processor does.
    for core in [Some("Haswell"), None] {
        let mut command = machine.runner();
        command
            .arg(&program)
            .args(SIZES.map(|size| size.to_string()));
        command
            .env("OPENBLAS_NUM_THREADS", "1")
            .envs(core.map(|name| ("OPENBLAS_CORETYPE", name)));
        let output = command.text()?;
        let (name, rows) = output
            .split_once('\n')
            .context("the timer printed nothing")?;
        let choice = if core.is_some() {
            "AVX2"
        } else {
            "its own choice"
        };
        print!("\n{:<35}", format!("{name} kernels, {choice}"));
        for row in rows.lines() {
            let (theirs, ours) = row.split_once(' ').context("a row has two times")?;
            print!("{:7.2}x", theirs.parse::<f64>()? / ours.parse::<f64>()?);
        }
    }
    println!("\n");
    Ok(())
}
