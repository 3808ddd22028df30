//! The rows of compile time whose inputs are the kernels' own sources.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use lowering::Identity;
use regex::{Captures, Regex};
use rust_opt_bench::kernel::{self, Kernel, optimizing_steps};

use crate::{
    Settings,
    code_quality::median,
    compile_time::{ONE_THREAD, print_row, shortest_times, wall_time},
};

const COPIES: usize = 5;

/// One module of a suite's kernels, each several times over, against LLVM's four tools.
pub fn print_repeated(settings: &Settings, identity: &Identity, suite: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [source, object] = ["suite.mlir", "output.o"].map(|name| folder.path().join(name));
    let mut text = String::new();
    for (number, path) in sources(suite)?.iter().enumerate() {
        let kernel = fs::read_to_string(path)?;
        for copy in 0..COPIES {
            text += &with_suffix(&kernel, &format!("_{number}_{copy}"))?;
        }
    }
    fs::write(&source, text)?;
    let module = Kernel::open(&source)?;
    let theirs = || wall_time(module.llvm_steps(identity, &object));
    let ours = || whole_command(settings, identity, &source, &object);
    let label = format!("{COPIES} x {suite}: four tools / rust-opt");
    print_row(
        identity.name,
        &label,
        shortest_times(settings, &theirs, &ours)?,
        "ms",
    );
    Ok(())
}

/// Each program in C, as unoptimized IR, against `opt` and `llc`.
pub fn print_programs(settings: &Settings, identity: &Identity) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let object = folder.path().join("output.o");
    let mut rows = Vec::new();
    for source in [sources("programs")?, sources("programs_unseen")?].concat() {
        let input = Kernel::open(&source)?.input(identity, folder.path())?;
        let theirs = || wall_time(optimizing_steps(identity, &input, &object));
        let ours = || whole_command(settings, identity, &input, &object);
        rows.push(shortest_times(settings, &theirs, &ours)?);
    }
    let mean = |side: usize| {
        let logarithms: f64 = rows.iter().map(|times| times[side].ln()).sum();
        (logarithms / rows.len() as f64).exp()
    };
    print_row(
        identity.name,
        "C programs: opt and llc / rust-opt",
        [0, 1].map(mean),
        "ms",
    );
    let ratios: Vec<f64> = rows.iter().map(|[theirs, ours]| theirs / ours).collect();
    let worst = ratios.iter().copied().fold(f64::INFINITY, f64::min);
    println!("{:11}median {:.2}x, worst {worst:.2}x", "", median(ratios));
    Ok(())
}

fn sources(suite: &str) -> Result<Vec<PathBuf>> {
    let mut paths = kernel::sources(false, &[])?;
    paths.retain(|path| kernel::suite(path) == suite);
    Ok(paths)
}

fn whole_command(
    settings: &Settings,
    identity: &Identity,
    input: &Path,
    object: &Path,
) -> Result<f64> {
    let mut command = settings.compile(identity, input, "obj", object);
    command.arg(ONE_THREAD);
    wall_time([command])
}

/// Renames the symbols, and the aliases of attributes and types.
fn with_suffix(module: &str, suffix: &str) -> Result<String> {
    let definition = Regex::new(r"(?m)^([#!]\w+) =")?;
    let aliases: HashSet<&str> = (definition.captures_iter(module))
        .filter_map(|found| Some(found.get(1)?.as_str()))
        .collect();
    let rename = |found: &Captures| match &found[0] {
        name if name.starts_with('@') || aliases.contains(name) => format!("{name}{suffix}"),
        name => name.to_owned(),
    };
    Ok(Regex::new(r"[@#!][\w.]+")?
        .replace_all(module, rename)
        .into())
}
