//! Run tests: files whose comments hold calls and expectations. See `docs/contributing.md`.

pub mod assembler;
mod call;
mod directives;
mod driver;
pub mod in_process;
mod listing;
mod llvm;
mod self_check;
mod through_llc;

use std::{
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use bench::{
    machine::Machine,
    tool::{self, Run},
};
use lowering::{Identity, Target};

use crate::batch;
use call::{Call, Seen};
use directives::{Directives, Stage};
use listing::Listing;
use llvm::Reference;

#[test]
fn run_tests() {
    batch::check_each(&files("run"), |path| check_file(path, false));
}

/// The rule families' cases are run tests too, and their instruction counts are on record.
#[test]
fn cases() {
    let files = files("cases");
    let counts = batch::check_each(&files, |path| check_file(path, true));
    if batch::filter().is_some() {
        return;
    }
    for (index, target) in lowering::targets().iter().enumerate() {
        if target.identity().is_gpu {
            continue;
        }
        let mut table = String::from("ours LLVM\n");
        for (file, counts) in &counts {
            for count in &counts[index] {
                let theirs = count.theirs.map_or("-".into(), |n| n.to_string());
                let (ours, function) = (count.ours, &count.function);
                writeln!(table, "{ours:4} {theirs:>4}  {file} @{function}").unwrap();
            }
        }
        let name = format!("instruction_counts_{}", target.identity().name);
        insta::assert_snapshot!(name, table);
    }
}

/// The files in a folder of `tests/` and below it, each with its name from there.
fn files(folder: &str) -> Vec<(String, PathBuf)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let (mut found, mut pending) = (Vec::new(), vec![root.join(folder)]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path).unwrap().map(|e| e.unwrap().path()));
        } else {
            let name = path.strip_prefix(&root).unwrap().display().to_string();
            found.push((name, path));
        }
    }
    found.sort();
    found
}

/// The instructions in a function, without its returns.
struct Count {
    function: String,
    ours: usize,
    theirs: Option<usize>,
}

/// Checks a file on every target. Returns each target's counts, if they are wanted.
fn check_file(path: &Path, wants_counts: bool) -> Result<Vec<Vec<Count>>> {
    let directives = Directives::parse(&fs::read_to_string(path)?)?;
    let folder = tempfile::tempdir()?;
    let test = Test {
        path,
        directives: &directives,
        folder: folder.path(),
        wants_counts,
    };
    if directives.checks.iter().any(|c| c.stage == Stage::Mlir) {
        let pipeline = "--pass-pipeline=builtin.module(convert-to-rarith,canonicalize)";
        let text = rust_opt().arg(path).arg(pipeline).text()?;
        directives.check(Stage::Mlir, "all", &Listing::of_mlir(&text))?;
        fs::write(test.canonical(), text)?;
    }
    let on_target = |&target: &&'static dyn Target| {
        let name = target.identity().name;
        if directives.skips(name) || target.identity().is_gpu {
            return Ok(Vec::new());
        }
        test.on_target(target).context(name)
    };
    lowering::targets().iter().map(on_target).collect()
}

struct Test<'a> {
    path: &'a Path,
    directives: &'a Directives,
    folder: &'a Path,
    wants_counts: bool,
}

impl Test<'_> {
    /// Where the file goes after `canonicalize`, if it has checks there.
    fn canonical(&self) -> PathBuf {
        self.folder.join("canonical.mlir")
    }

    fn on_target(&self, target: &'static dyn Target) -> Result<Vec<Count>> {
        let (identity, directives) = (target.identity(), self.directives);
        let context = inkwell::context::Context::create();
        let reference = Reference::read(&context, self.path, identity)?;
        let mut calls = Vec::new();
        for run in &directives.runs {
            let call = reference
                .signature(&run.function)
                .and_then(|s| Call::new(run, &s));
            calls.push(call.with_context(|| format!("line {}", run.line))?);
        }

        if !directives.skips("interpreter") {
            let seen = in_process::interpret(self.path, target, &calls)?;
            for (call, seen) in calls.iter_mut().zip(&seen) {
                call.learn(seen)?;
            }
            check_calls(&calls, &seen, |_| true).context("in the interpreter")?;
            if self.canonical().exists() {
                let seen = in_process::interpret(&self.canonical(), target, &calls)?;
                check_calls(&calls, &seen, |_| true).context("after `canonicalize`")?;
            }
        }

        let ours = compile(self.path, identity, self.folder)?;
        let uses_llvm =
            !directives.skips("llvm") && !directives.skips(&format!("llvm on {}", identity.name));
        // A GPU target's emulator goes here, in the place of the driver.
        let machine = Machine::of(target).context("nothing can run this target's code")?;
        if !calls.is_empty() {
            let driver = driver::Driver::build(&reference, &calls, self.folder)?;
            let seen = driver.run(machine, &ours.object).context("in our code")?;
            check_calls(&calls, &seen, |_| true).context("in our code")?;
            if uses_llvm {
                let object = self.folder.join("llvm.o");
                reference.write_object(&object)?;
                let seen = driver.run(machine, &object).context("in LLVM's code")?;
                let is_right = |call: &Call| !call.run.llvm_is_wrong(identity.name);
                check_calls(&calls, &seen, is_right).context("in LLVM's code")?;
            }
        }
        assembler::check(&ours, identity)?;

        if directives.checks.iter().any(|c| c.stage == Stage::Ssa) {
            let listing = in_process::optimize(self.path, target)?;
            directives.check(Stage::Ssa, identity.name, &listing)?;
        }
        let listing = Listing::of_assembly(&fs::read_to_string(&ours.assembly)?);
        directives.check(Stage::Assembly, identity.name, &listing)?;

        let theirs = (self.wants_counts && uses_llvm).then(|| reference.assembly());
        let theirs = theirs.transpose()?.map(|text| Listing::of_assembly(&text));
        let counts = listing.functions.iter().map(|(function, code)| Count {
            function: function.clone(),
            ours: code.len(),
            theirs: (theirs.as_ref()).and_then(|llvm| Some(llvm.functions.get(function)?.len())),
        });
        Ok(counts.collect())
    }
}

fn check_calls(calls: &[Call], seen: &[Seen], picks: impl Fn(&Call) -> bool) -> Result<()> {
    let mut pairs = calls.iter().zip(seen).filter(|(call, _)| picks(call));
    pairs.try_for_each(|(call, seen)| call.check(seen).with_context(|| call.run.to_string()))
}

fn rust_opt() -> std::process::Command {
    tool::command(env!("CARGO_BIN_EXE_rust-opt"))
}

/// The files that our compiler made from one input.
pub struct Compiled {
    pub object: PathBuf,
    pub assembly: PathBuf,
}

/// Compiles `input` into `folder`, with the back end checking itself.
pub fn compile(input: &Path, identity: &Identity, folder: &Path) -> Result<Compiled> {
    Ok(Compiled {
        object: compile_object(input, identity, folder)?,
        assembly: emit(input, identity, "asm", folder.join("ours.s"))?,
    })
}

/// The same, without the assembly.
pub fn compile_object(input: &Path, identity: &Identity, folder: &Path) -> Result<PathBuf> {
    emit(input, identity, "obj", folder.join("ours.o"))
}

fn emit(input: &Path, identity: &Identity, form: &str, output: PathBuf) -> Result<PathBuf> {
    rust_opt()
        .arg(format!("--target={}", identity.name))
        .arg(format!("--emit={form}"))
        .args(["--verify-backend", "--mlir-disable-threading"])
        .args([input, Path::new("-o"), &output])
        .run()?;
    Ok(output)
}
