//! Random programs in upstream's dialects do what an independent evaluator says, on every CPU
//! target, through `--emit=llvm`, and in the JIT with its checks. They also free all that they allocate.
//!
//! Many programs share a module and a process. `SEED=N` prints one.

mod checked;
mod evaluate;
mod generate;

use std::{
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use anyhow::{Context, Result, ensure};
use bench::{
    machine::{Machine, llvm_flags},
    seeds,
    tool::{self, Run},
};
use melior::ir::Module;

use crate::run::emit;
use evaluate::{Element, Evaluator, Functions, Unspecified, Value};
use generate::{POOL_SIZE, POOLS};

const DRIVER: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/integration/fuzz/dialects/driver.c"
);

#[test]
fn programs_do_what_the_evaluator_says() {
    super::check_seeds("dialects", 1000, 250, check);
}

/// In each, upstream gives an arm's buffer another layout than its branch's result.
#[test]
fn the_arms_of_a_branch_yield_its_own_layouts() {
    assert_eq!(check(&[129_379, 135_692]).unwrap(), 2);
}

/// Floats are small integers, so that most sums are exact in any order.
static INITIAL: LazyLock<[Vec<Option<u64>>; POOLS.len()]> = LazyLock::new(|| {
    let mut rng = fastrand::Rng::with_seed(0);
    POOLS.map(|ty| {
        let lane = |_| match ty {
            Element::Float(_) => ty.of_float(f64::from(rng.i8(-4..=4))),
            _ if rng.bool() => ty.wrap(rng.i8(..).into()),
            _ => ty.wrap(rng.i64(..).into()),
        };
        (0..POOL_SIZE).map(lane).map(Some).collect()
    })
});

struct Program {
    seed: u64,
    text: String,
    /// What the driver should print.
    expected: String,
}

fn check(seeds: &[u64]) -> Result<usize> {
    let context = melior::Context::new_with_registry(&rust_opt::internal::full_registry(), false);
    let (mut programs, mut failures) = (Vec::new(), Vec::new());
    for &seed in seeds {
        let text = generate::program(seed);
        if seeds::is_single() {
            println!("{text}");
        }
        match evaluate(&context, &text, seed) {
            Ok(expected) => programs.push(Program {
                seed,
                text,
                expected,
            }),
            Err(error) if error.is::<Unspecified>() => {}
            Err(error) => failures.push(format!("seed {seed} is no valid program: {error:#}")),
        }
    }
    let folder = tempfile::tempdir()?;
    let machines = Vec::from_iter(Machine::all());
    // LLVM is slow, and the IR is much the same for each machine, so they take turns.
    let with_llvm = machines[seeds[0] as usize / seeds.len() % machines.len()];
    for (machine, uses_llvm) in machines
        .iter()
        .map(|&each| (each, false))
        .chain([(with_llvm, true)])
    {
        Route {
            machine,
            uses_llvm,
            folder: folder.path(),
        }
        .check(&programs, &mut failures);
    }
    checked::check(&context, &programs, &mut failures);
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(programs.len())
}

fn evaluate(context: &melior::Context, text: &str, seed: u64) -> Result<String> {
    let module = Module::parse(context, text).context("MLIR's verifier refuses it")?;
    let functions = Functions::of(&module);
    let mut evaluator = Evaluator::new(&functions);
    let mut arguments = vec![Value::scalar(Element::Integer(64), Some(0))];
    for (ty, contents) in POOLS.into_iter().zip(&*INITIAL) {
        arguments.push(
            evaluator
                .memory
                .allocate(ty, &[POOL_SIZE], contents.clone()),
        );
    }
    evaluator.call(&format!("p{seed}"), arguments)?;
    let mut changes = String::new();
    for &(pool, at) in evaluator.memory.written.range(..(POOLS.len(), 0)) {
        let bits = evaluator.memory.buffers[pool][at].context("it stores poison")?;
        if Some(bits) != INITIAL[pool][at] {
            write!(changes, " {}[{at}]={bits:x}", POOLS[pool])?;
        }
    }
    Ok(changes)
}

/// One way from MLIR to a running program.
struct Route<'a> {
    machine: Machine,
    uses_llvm: bool,
    folder: &'a Path,
}

impl Route<'_> {
    fn check(&self, programs: &[Program], failures: &mut Vec<String>) {
        let name = format!(
            "{}{}",
            self.machine.name(),
            if self.uses_llvm { " through LLVM" } else { "" }
        );
        match (self.run(programs), programs) {
            (Ok(output), _) => {
                for (program, actual) in programs.iter().zip(output.lines()) {
                    let difference = first_difference(&program.expected, actual);
                    failures.extend(
                        difference.map(|how| format!("seed {} on {name}: {how}", program.seed)),
                    );
                }
            }
            (Err(error), [program]) => {
                failures.push(format!("seed {} on {name}: {error:#}", program.seed))
            }
            (Err(error), _) => {
                // One program that cannot be compiled stops all, so find a few such.
                let known = failures.len();
                for half in programs.chunks(programs.len().div_ceil(2).max(1)) {
                    if failures.len() < known + 3 {
                        self.check(half, failures);
                    }
                }
                if failures.len() == known {
                    failures.push(format!("on {name}, only in one module: {error:#}"));
                }
            }
        }
    }

    fn run(&self, programs: &[Program]) -> Result<String> {
        let [source, header, executable] =
            ["programs.mlir", "programs.h", "programs"].map(|name| self.folder.join(name));
        fs::write(
            &source,
            String::from_iter(programs.iter().map(|each| &*each.text)),
        )?;
        let object = self.compile(&source)?;
        fs::write(header, declarations(programs))?;
        (self
            .machine
            .gcc()
            .args(["-O1", "-Wl,--wrap=malloc,--wrap=free", "-I"]))
        .args([
            self.folder,
            Path::new(DRIVER),
            &object,
            Path::new("-lm"),
            Path::new("-o"),
            &executable,
        ])
        .run()?;
        let output = self.machine.runner().arg(executable).text()?;
        ensure!(
            output.lines().count() == programs.len(),
            "the driver stopped early"
        );
        Ok(output)
    }

    fn compile(&self, source: &Path) -> Result<PathBuf> {
        let identity = self.machine.target.identity();
        let output = emit(
            source,
            identity,
            if self.uses_llvm { "llvm" } else { "obj" },
            self.folder,
            &[],
        )?;
        if !self.uses_llvm {
            return Ok(output);
        }
        let object = output.with_extension("o");
        (tool::command(tool::llvm("llc")).args(llvm_flags(identity)))
            .args(["-O1", "-relocation-model=pic", "-filetype=obj", "-o"])
            .args([&object, &output])
            .run()?;
        Ok(object)
    }
}

/// The text of `programs.h`.
fn declarations(programs: &[Program]) -> String {
    static POOL_TABLES: LazyLock<String> = LazyLock::new(|| {
        let list =
            |item: &dyn Fn(usize) -> String| Vec::from_iter((0..POOLS.len()).map(item)).join(", ");
        let contents = |pool: usize| {
            let lanes = String::from_iter(
                INITIAL[pool]
                    .iter()
                    .flatten()
                    .map(|bits| format!("{bits:#x},")),
            );
            format!("(uint{}_t[]){{{lanes}}}", POOLS[pool].bits())
        };
        format!(
            "#define POOL_SIZE {POOL_SIZE}\nconst char *names[] = {{{}}};\nint widths[] = {{{}}};\nvoid *initial[] = {{{}}};\n",
            list(&|pool| format!("\"{}\"", POOLS[pool])),
            list(&|pool| (POOLS[pool].bits() / 8).to_string()),
            list(&contents),
        )
    });
    let names = String::from_iter(programs.iter().map(|each| format!(" X(p{})", each.seed)));
    format!("#define PROGRAMS(X){names}\n{}", *POOL_TABLES)
}

fn first_difference(expected: &str, actual: &str) -> Option<String> {
    let words = |line| str::split_whitespace(line).chain(["no more"]);
    let (expected, actual) = words(expected).zip(words(actual)).find(|(a, b)| a != b)?;
    Some(format!("expected {expected}, found {actual}"))
}
