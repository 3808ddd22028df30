//! What a kernel's object costs on this machine's own processor.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rust_opt_bench::{
    kernel::Kernel,
    machine::Machine,
    tool::{self, Run},
};

/// Ticks are the time-stamp counter's, and the size is the bytes of code.
pub const METRICS: [&str; 2] = ["ticks", "size"];

const TIMER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/timer.c");
const TURNS: usize = 5;

/// The [`METRICS`] of each object. They take turns, so that a change in the load meets both.
pub fn measure(machine: Machine, kernel: &Kernel, objects: [&Path; 2]) -> Result<[Vec<f64>; 2]> {
    let programs = [
        link(machine, kernel, objects[0])?,
        link(machine, kernel, objects[1])?,
    ];
    let mut fewest = [f64::INFINITY; 2];
    for _ in 0..TURNS {
        for (fewest, program) in fewest.iter_mut().zip(&programs) {
            let output = machine.runner().arg(program).text()?;
            let ticks = output.lines().last().context("the timer printed nothing")?;
            *fewest = fewest.min(ticks.parse()?);
        }
    }
    let figures = |side: usize| anyhow::Ok(vec![fewest[side], code_size(objects[side])?]);
    Ok([figures(0)?, figures(1)?])
}

fn link(machine: Machine, kernel: &Kernel, object: &Path) -> Result<PathBuf> {
    let symbols = tool::command(tool::llvm("llvm-nm")).arg(object).text()?;
    let functions = Vec::from_iter(
        symbols
            .lines()
            .filter_map(|line| Some(line.split_once(" T ")?.1)),
    );
    let listed = String::from_iter(functions.iter().map(|name| format!("X({name}) ")));
    let program = object.with_extension("timed");
    (machine
        .gcc()
        .args(["-O1", "-ffp-contract=off", "-static", "-DTIMED"]))
    .arg(format!("-DFUNCTIONS(X)={listed}"))
    .args(
        functions
            .iter()
            .chain(&["main"])
            .map(|name| format!("-Wl,--wrap={name}")),
    )
    .args([&kernel.source.with_extension("c"), Path::new(TIMER), object])
    .args(["-lm", "-o"])
    .arg(&program)
    .run()?;
    Ok(program)
}

pub fn code_size(object: &Path) -> Result<f64> {
    let sections = tool::command(tool::llvm("llvm-size"))
        .arg("-A")
        .arg(object)
        .text()?;
    let code = sections.lines().filter(|line| line.starts_with(".text"));
    code.map(|line| {
        Ok(line
            .split_whitespace()
            .nth(1)
            .context("a section has no size")?
            .parse::<f64>()?)
    })
    .sum()
}
