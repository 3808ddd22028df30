//! The size and the run time of Lua, zlib and lz4, against LLVM's builds of the same IR.

use std::{path::Path, time::Instant};

use anyhow::{Result, ensure};
use rust_opt_bench::{
    kernel::optimizing_steps, machine::Machine, real_program::RealProgram, tool::Run,
};

use crate::{Settings, timing::code_size};

/// What clang is told, so that both sides get IR that nothing has optimized.
const UNOPTIMIZED: &[&str] = &["-O3", "-Xclang", "-disable-llvm-passes"];
const TURNS: usize = 9;

pub fn print(settings: &Settings) -> Result<()> {
    println!("{:<20}{:>25}{:>25}", "", "size", "milliseconds");
    for machine in settings.targets()?.into_iter().filter_map(Machine::of) {
        for program in [RealProgram::LUA, RealProgram::ZLIB, RealProgram::LZ4] {
            print!("{:<20}", format!("{}, {}", machine.name(), program.name));
            for [theirs, ours] in measure(settings, machine, program)? {
                print!("{theirs:9.0}{ours:8.0}{:7.2}x", ours / theirs);
            }
            println!();
        }
    }
    Ok(())
}

/// LLVM's size and ours, and then the times, if this machine runs the code itself.
fn measure(settings: &Settings, machine: Machine, program: RealProgram) -> Result<Vec<[f64; 2]>> {
    let (identity, folder) = (machine.target.identity(), tempfile::tempdir()?);
    let input = program.bitcode(identity, UNOPTIMIZED, folder.path())?;
    let objects = ["llvm.o", "ours.o"].map(|name| folder.path().join(name));
    for mut step in optimizing_steps(identity, &input, &objects[0]) {
        step.run()?;
    }
    settings
        .compile(identity, &input, "obj", &objects[1])
        .run()?;
    let mut figures = vec![[code_size(&objects[0])?, code_size(&objects[1])?]];
    if machine.is_native() {
        figures.push(times(machine, [&objects[0], &objects[1]])?);
    }
    Ok(figures)
}

/// The two take turns, and the shortest run of each counts.
fn times(machine: Machine, objects: [&Path; 2]) -> Result<[f64; 2]> {
    let programs = objects.map(|object| object.with_extension("exe"));
    let output = |side: usize| machine.link_and_run(&[objects[side]], &programs[side]);
    ensure!(output(0)? == output(1)?, "the outputs differ");
    let mut shortest = [f64::INFINITY; 2];
    for _ in 0..TURNS {
        for (shortest, program) in shortest.iter_mut().zip(&programs) {
            let start = Instant::now();
            machine.runner().arg(program).run()?;
            *shortest = shortest.min(1e3 * start.elapsed().as_secs_f64());
        }
    }
    Ok(shortest)
}
