//! What `llvm-stress` writes compiles, and `llvm-mc` agrees on its encoding.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use bench::{
    machine::Machine,
    tool::{self, Run},
};

use crate::run::{assembler, compile};

#[test]
fn functions_compile() {
    super::check_seeds("llvm-stress", 20, 20, |seeds| {
        let folder = tempfile::tempdir()?;
        let functions = seeds.iter().map(|&seed| function(seed));
        let input = folder.path().join("stress.ll");
        fs::write(&input, functions.collect::<Result<String>>()?)?;
        for machine in Machine::all() {
            let context = || format!("from seed {} on {}", seeds[0], machine.name());
            check(&input, machine, folder.path()).with_context(context)?;
        }
        Ok(seeds.len())
    });
}

/// A function named after its seed.
fn function(seed: u64) -> Result<String> {
    let mut stress = tool::command(tool::llvm("llvm-stress"));
    stress.args(["-size=150", &format!("-seed={seed}")]);
    let text = stress.text()?;
    Ok(text[text.find("define").context("it wrote no function")?..].into())
}

fn check(input: &Path, machine: Machine, folder: &Path) -> Result<()> {
    let identity = machine.target.identity();
    assembler::check(&compile(input, identity, folder)?, identity)
}
