//! Run tests: files whose comments hold calls and expectations. See `docs/contributing.md`.

pub mod assembler;
mod call;
mod directives;
mod driver;
mod emulate;
pub mod in_process;
mod listing;
mod llvm;
mod self_check;
mod through_llc;

use std::{
    cell::RefCell,
    collections::HashMap,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use bench::{chips, gpu_kernel::link, machine::Machine, tool};
use lowering::{Identity, Target};

use crate::{batch, release};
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
    let mut names = lowering::targets()
        .iter()
        .map(|target| target.identity().name);
    if batch::filter().is_some() || !names.all(bench::Toolchain::is_wanted) {
        return;
    }
    for (index, target) in lowering::targets().iter().enumerate() {
        if chips::SIBLINGS.contains(&target.identity().name) {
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
pub fn files(folder: &str) -> Vec<(String, PathBuf)> {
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

/// Checks a run test that another test has written.
pub fn check_text(text: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("written.mlir");
    fs::write(&path, text)?;
    check_file(&path, false).map(drop)
}

/// Checks a file on every target. Returns each target's counts, if they are wanted.
fn check_file(path: &Path, wants_counts: bool) -> Result<Vec<Vec<Count>>> {
    let text = fs::read_to_string(path)?;
    let directives = Directives::parse(&text)?;
    let folder = tempfile::tempdir()?;
    let test = Test {
        path,
        directives: &directives,
        folder: folder.path(),
        wants_counts,
        interpreted: &RefCell::default(),
    };
    if directives.checks.iter().any(|c| c.stage == Stage::Mlir) {
        let pipeline = "--pass-pipeline=builtin.module(convert-to-rarith,canonicalize)";
        let text = release::text_of_both(rust_opt().arg(path).arg(pipeline))?;
        directives.check(Stage::Mlir, "all", &Listing::of_mlir(&text))?;
        fs::write(test.canonical(), text)?;
    }
    let on_target = |&target: &&'static dyn Target| {
        let name = target.identity().name;
        let is_wanted = chips::runs_every_test(name) || text.contains(name);
        if !is_wanted
            || !bench::Toolchain::is_wanted(name)
            || directives.skips(name)
            || directives.has_launches() && !target.identity().is_gpu
        {
            return Ok(Vec::new());
        }
        let Some(part) = directives.text_for(name, &text) else {
            return test.on_target(target).context(name);
        };
        let path = &folder.path().join(path.file_name().unwrap_or_default());
        fs::write(path, part)?;
        Test { path, ..test }.on_target(target).context(name)
    };
    lowering::targets().iter().map(on_target).collect()
}

struct Test<'a> {
    path: &'a Path,
    directives: &'a Directives,
    folder: &'a Path,
    wants_counts: bool,
    /// What the interpreter last saw of the call on each line.
    interpreted: &'a RefCell<HashMap<usize, Seen>>,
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
        let runs = directives.runs.iter();
        for run in runs.filter(|run| !directives.leaves_out(identity.name, &run.function)) {
            let call = reference
                .signature(&run.function)
                .and_then(|s| Call::new(run, &s));
            calls.push(call.with_context(|| format!("line {}", run.line))?);
        }

        if !directives.skips("interpreter") && !directives.has_launches() {
            self.interpret(target, &mut calls)?;
        }

        let ours = compile(self.path, identity, self.folder)?;
        let uses_llvm = directives.uses_llvm_on(identity.name);
        if !calls.is_empty() {
            let theirs = uses_llvm.then(|| self.folder.join("llvm.o"));
            (theirs.iter()).try_for_each(|object| reference.write_object(object))?;
            let objects = (ours.object.as_path(), theirs.as_deref());
            match Machine::of(target) {
                Some(machine) => self.run_on_cpu(machine, &reference, &calls, objects)?,
                None => self.run_on_gpu(identity, &reference, &mut calls, objects)?,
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

    /// Checks the calls, and gives each `?` its value. A GPU must give what the first CPU does.
    fn interpret(&self, target: &'static dyn Target, calls: &mut [Call]) -> Result<()> {
        let mut known = self.interpreted.borrow_mut();
        let is_gpu = target.identity().is_gpu;
        if !is_gpu || calls.iter().any(|call| !known.contains_key(&call.run.line)) {
            let cpu = if is_gpu {
                lowering::targets()[0]
            } else {
                target
            };
            let seen = in_process::interpret(self.path, cpu, calls)?;
            known.extend(calls.iter().map(|call| call.run.line).zip(seen));
        }
        for call in &mut *calls {
            let seen = &known[&call.run.line];
            call.learn(seen)?;
            let place = || format!("in the interpreter: {}", call.run);
            call.check(seen).with_context(place)?;
        }
        if !is_gpu && self.canonical().exists() {
            let seen = in_process::interpret(&self.canonical(), target, calls)?;
            check_calls(calls, &seen, |_| true).context("after `canonicalize`")?;
        }
        Ok(())
    }

    fn run_on_cpu(
        &self,
        machine: Machine,
        reference: &Reference,
        calls: &[Call],
        (ours, theirs): Objects,
    ) -> Result<()> {
        let driver = driver::Driver::build(reference, calls, self.folder)?;
        let seen = driver.run(machine, ours).context("in our code")?;
        check_calls(calls, &seen, |_| true).context("in our code")?;
        let check = |object| check_llvm(calls, &driver.run(machine, object)?, machine.name());
        theirs.map_or(Ok(()), check).context("in LLVM's code")
    }

    /// The interpreter launches nothing, so there each `?` gets its value from LLVM's code.
    fn run_on_gpu(
        &self,
        chip: &Identity,
        reference: &Reference,
        calls: &mut [Call],
        (ours, theirs): Objects,
    ) -> Result<()> {
        let linked = self.folder.join("linked.hsaco");
        if let Some(object) = theirs {
            let mut check = || {
                link(object, &linked)?;
                let seen = emulate::run(&linked, reference, calls, true)?;
                (calls.iter_mut().zip(&seen)).try_for_each(|(call, seen)| call.learn(seen))?;
                check_llvm(calls, &seen, chip.name)
            };
            check().context("in LLVM's code")?;
        }
        // Linking is the same for all chips, so each linker takes two of them.
        let hsaco = match chip.name {
            "gfx1010" | "gfx1100" => link(ours, &linked).map(|()| linked)?,
            _ => emit(self.path, chip, "hsaco", self.folder, &[])?,
        };
        let seen = emulate::run(&hsaco, reference, calls, false).context("in our code")?;
        check_calls(calls, &seen, |_| true).context("in our code")
    }
}

/// Ours, and LLVM's unless it is skipped.
type Objects<'a> = (&'a Path, Option<&'a Path>);

fn check_llvm(calls: &[Call], seen: &[Seen], target: &str) -> Result<()> {
    check_calls(calls, seen, |call| !call.run.llvm_is_wrong(target))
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
        assembly: emit(input, identity, "asm", folder, &[])?,
    })
}

/// The same, without the assembly.
pub fn compile_object(input: &Path, identity: &Identity, folder: &Path) -> Result<PathBuf> {
    emit(input, identity, "obj", folder, &[])
}

/// The same for one form of output.
pub fn emit(
    input: &Path,
    identity: &Identity,
    form: &str,
    folder: &Path,
    options: &[&str],
) -> Result<PathBuf> {
    let extension = match form {
        "asm" => "s",
        "obj" => "o",
        _ => form,
    };
    let output = folder.join(format!("ours.{}", extension));
    let mut command = rust_opt();
    command
        .arg(format!("--target={}", identity.name))
        .arg(format!("--emit={form}"))
        .args(["--verify-backend", "--mlir-disable-threading"])
        .args(options)
        .arg(input);
    fs::write(&output, release::bytes_of_both(&mut command)?)?;
    Ok(output)
}
