//! The table of compile time and memory.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use lowering::Identity;
use regex::Regex;
use rust_opt_bench::{
    generate::{self, ModuleShape, USUAL_SIZE},
    kernel::{self, Kernel, llvm_back_end_steps},
    machine::llvm_flags,
    real_program::RealProgram,
    tool::{self, Run},
};
use tempfile::TempDir;

use crate::{Settings, suite_time};

pub const ONE_THREAD: &str = "--mlir-disable-threading";
const GROWTH_SIZES: [usize; 2] = [20_000, 200_000];

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Row {
    /// RustCodegen against llc -O3.
    Codegen,
    /// The same on Lua, from clang -O2.
    Lua,
    /// The whole process from MLIR, against mlir-translate, opt -O3 and llc -O3.
    Process,
    /// The whole process on five copies of the suites `cpu` and `loops`, against LLVM's four tools.
    Kernels,
    /// The whole process on each C program as unoptimized IR, against opt -O3 and llc -O3.
    Programs,
    /// One small kernel from upstream dialects, against LLVM's four tools.
    Small,
    /// The library call on a module in memory, against LLVM's tools: a small kernel and a large module.
    Library,
    /// From text to a callable function, against upstream's lowering and ExecutionEngine at -O3.
    Jit,
    /// RustCodegen on 200,000 instructions against 20,000, for each shape.
    Growth,
    /// RustCodegen on one thread against two.
    Threads,
    /// Peak memory against llc's.
    Memory,
    /// rarith-combine and canonicalize, after convert-to-rarith, against instcombine.
    Canonicalize,
}

pub fn print(settings: &Settings, rows: &[Row], input: Option<&Path>) -> Result<()> {
    let table = Table {
        settings,
        input,
        folder: tempfile::tempdir()?,
    };
    println!(
        "{:<9}{:<44}{:>12}{:>12}{:>9}",
        "target", "A / B", "A", "B", "ratio"
    );
    for &row in rows {
        if row == Row::Canonicalize {
            table.canonicalize()?;
            continue;
        } else if row == Row::Jit {
            crate::jit_time::print(settings)?;
            continue;
        }
        for target in settings.targets()? {
            table.row(row, target.identity())?;
        }
    }
    Ok(())
}

struct Table<'a> {
    settings: &'a Settings,
    input: Option<&'a Path>,
    folder: TempDir,
}

/// One module, for LLVM and for MLIR.
struct Module {
    bitcode: PathBuf,
    mlir: PathBuf,
}

impl Table<'_> {
    fn row(&self, row: Row, identity: &Identity) -> Result<()> {
        let object = self.folder.path().join("output.o");
        let ours = |input: &Path| self.settings.compile(identity, input, "obj", &object);
        let serial = |input: &Path| {
            let mut command = ours(input);
            command.arg(ONE_THREAD);
            command
        };
        let llc = |module: &Module| {
            let mut command = tool::command(tool::llvm("llc"));
            command.args(["-O3", "-filetype=obj", "-relocation-model=pic"]);
            command.args(llvm_flags(identity)).arg(&module.bitcode);
            command.arg("-o").arg(&object);
            command
        };
        let codegen = |command| pass_time(command, "RustCodegen");
        let times = |label: &str, a: &dyn Fn() -> Result<f64>, b: &dyn Fn() -> Result<f64>| {
            self.print_times(identity.name, label, a, b)
        };
        let usual = || self.usual_module(identity.is_gpu);
        match row {
            Row::Codegen => {
                let module = usual()?;
                let theirs = || wall_time([llc(&module)]);
                times("llc / RustCodegen", &theirs, &|| {
                    codegen(serial(&module.mlir))
                })
            }
            Row::Lua if identity.is_gpu => Ok(()),
            Row::Lua => {
                let folder = tempfile::tempdir()?;
                let source = RealProgram::LUA.bitcode(identity, &["-O2"], folder.path())?;
                let module = self.import(&source, &format!("lua-{}", identity.name))?;
                let theirs = || wall_time([llc(&module)]);
                times("Lua: llc / RustCodegen", &theirs, &|| {
                    codegen(serial(&module.mlir))
                })
            }
            Row::Process => {
                let input = usual()?.mlir;
                let theirs = || wall_time(llvm_back_end_steps(identity, &input, &object));
                times("three tools / rust-opt", &theirs, &|| {
                    wall_time([serial(&input)])
                })
            }
            // These kernels are a CPU's.
            Row::Small | Row::Kernels | Row::Programs if identity.is_gpu => Ok(()),
            Row::Kernels => (["cpu", "loops"].iter())
                .try_for_each(|suite| suite_time::print_repeated(self.settings, identity, suite)),
            Row::Programs => suite_time::print_programs(self.settings, identity),
            Row::Small => {
                let kernel = small_kernel()?;
                let theirs = || wall_time(kernel.llvm_steps(identity, &object));
                let ours = || wall_time([serial(&kernel.source)]);
                times("small kernel: four tools / rust-opt", &theirs, &ours)
            }
            Row::Library => {
                let call = |input: &Path| self.library_time(identity, input);
                if !identity.is_gpu {
                    let kernel = small_kernel()?;
                    let theirs = || wall_time(kernel.llvm_steps(identity, &object));
                    let label = "small kernel: four tools / library call";
                    times(label, &theirs, &|| call(&kernel.source))?;
                }
                let input = usual()?.mlir;
                let theirs = || wall_time(llvm_back_end_steps(identity, &input, &object));
                times("three tools / library call", &theirs, &|| call(&input))
            }
            Row::Growth => ModuleShape::value_variants().iter().try_for_each(|&shape| {
                let [small, large] = GROWTH_SIZES.map(|n| self.module(shape, n, identity.is_gpu));
                let (small, large) = (small?.mlir, large?.mlir);
                let label = format!("{shape:?}: 200,000 / 20,000 instructions").to_lowercase();
                times(&label, &|| codegen(serial(&large)), &|| {
                    codegen(serial(&small))
                })
            }),
            Row::Threads => {
                let input = usual()?.mlir;
                let on_two = || {
                    let mut command = ours(&input);
                    command.env("RAYON_NUM_THREADS", "2");
                    codegen(command)
                };
                times(
                    "RustCodegen: one thread / two",
                    &|| codegen(serial(&input)),
                    &on_two,
                )
            }
            Row::Memory => {
                let module = usual()?;
                let sizes = [
                    peak_memory(&serial(&module.mlir))?,
                    peak_memory(&llc(&module))?,
                ];
                print_row(identity.name, "peak memory: rust-opt / llc", sizes, "MB");
                Ok(())
            }
            Row::Canonicalize | Row::Jit => unreachable!("it has no target"),
        }
    }

    /// The seconds that the library takes, in a program of its own because it links MLIR.
    fn library_time(&self, identity: &Identity, input: &Path) -> Result<f64> {
        let host = (self.settings.compiler).with_file_name("rust-opt-bench-library");
        let seconds = tool::command(host).arg(identity.name).arg(input).text()?;
        Ok(seconds.trim().parse()?)
    }

    fn canonicalize(&self) -> Result<()> {
        let time_of = |pass: &str, module: &Module| {
            let mut command = tool::command(&self.settings.compiler);
            command.arg(format!(
                "--pass-pipeline=builtin.module(convert-to-rarith,{pass})"
            ));
            // MLIR would count its verifier as part of each pass, which LLVM does not.
            command.arg("--verify-each=false");
            command.arg(&module.mlir).args([ONE_THREAD, "-o"]);
            command.arg(self.folder.path().join("canonical.mlir"));
            pass_time(
                command,
                r"ConvertToRarith\w*|Canonicalizer\w*|\w*Combine\w*",
            )
        };
        let ours = |module: &Module| time_of("canonicalize", module);
        let module = self.usual_module(false)?;
        let theirs = || {
            let mut command = tool::command(tool::llvm("opt"));
            command.args(["-passes=instcombine<no-verify-fixpoint>", "-time-passes"]);
            let output = command.arg("-disable-output").arg(&module.bitcode).run()?;
            reported_time(&output.stderr, "InstCombinePass")
        };
        self.print_times("any", "instcombine / rarith-combine", &theirs, &|| {
            time_of("rarith-combine", &module)
        })?;
        self.print_times("any", "instcombine / canonicalize", &theirs, &|| {
            ours(&module)
        })?;
        let [small, large] = GROWTH_SIZES.map(|size| self.module(ModuleShape::Chain, size, false));
        let (small, large) = (small?, large?);
        let label = "canonicalize, chain: 200,000 / 20,000";
        self.print_times("any", label, &|| ours(&large), &|| ours(&small))
    }

    fn print_times(
        &self,
        target: &str,
        label: &str,
        a: &dyn Fn() -> Result<f64>,
        b: &dyn Fn() -> Result<f64>,
    ) -> Result<()> {
        print_row(target, label, shortest_times(self.settings, a, b)?, "ms");
        Ok(())
    }

    fn usual_module(&self, is_gpu: bool) -> Result<Module> {
        match self.input {
            Some(input) => self.import(input, "input"),
            None => self.module(ModuleShape::Kernels, USUAL_SIZE, is_gpu),
        }
    }

    fn module(&self, shape: ModuleShape, size: usize, is_gpu: bool) -> Result<Module> {
        let name = format!("{shape:?}-{size}-{is_gpu}");
        let source = self.folder.path().join(format!("{name}.ll"));
        fs::write(
            &source,
            generate::module(shape, size, self.settings.seed, is_gpu),
        )?;
        self.import(&source, &name)
    }

    fn import(&self, source: &Path, name: &str) -> Result<Module> {
        let [bitcode, mlir] =
            ["bc", "mlir"].map(|end| self.folder.path().join(format!("{name}.{end}")));
        if !mlir.exists() {
            let mut assemble = tool::command(tool::llvm("opt"));
            assemble.arg(source).arg("-o").arg(&bitcode).run()?;
            let mut import = tool::command(tool::llvm("mlir-translate"));
            import
                .arg("--import-llvm")
                .arg(&bitcode)
                .arg("-o")
                .arg(&mlir)
                .run()?;
        }
        Ok(Module { bitcode, mlir })
    }
}

fn small_kernel() -> Result<Kernel> {
    Kernel::open(&kernel::sources(false, &["gemv".into()])?[0])
}

pub fn print_row(target: &str, label: &str, [a, b]: [f64; 2], unit: &str) {
    println!(
        "{target:<9}{label:<44}{a:>9.1} {unit}{b:>9.1} {unit}{:>8.2}x",
        a / b
    );
}

/// In milliseconds. It measures the two in turn, so that a change in the machine's load meets both.
pub fn shortest_times(
    settings: &Settings,
    a: &dyn Fn() -> Result<f64>,
    b: &dyn Fn() -> Result<f64>,
) -> Result<[f64; 2]> {
    let mut best = [f64::INFINITY; 2];
    for _ in 0..settings.runs {
        best = [best[0].min(a()?), best[1].min(b()?)];
    }
    Ok(best.map(|seconds| seconds * 1e3))
}

/// The seconds that the commands take, one after another.
pub fn wall_time(commands: impl IntoIterator<Item = Command>) -> Result<f64> {
    let mut seconds = 0.0;
    for command in commands {
        let mut command = tool::without_limit(&command);
        let start = Instant::now();
        command.run()?;
        seconds += start.elapsed().as_secs_f64();
    }
    Ok(seconds)
}

/// The seconds that `--mlir-timing` gives for the passes whose names match `passes`.
fn pass_time(mut command: Command, passes: &str) -> Result<f64> {
    reported_time(&command.arg("--mlir-timing").run()?.stderr, passes)
}

/// The sum of some rows of a timing report. Wall time is the last column, in MLIR's and LLVM's.
fn reported_time(report: &[u8], rows: &str) -> Result<f64> {
    let row = Regex::new(&format!(r"(?m)([\d.]+) \( *[\d.]+%\) +(?:{rows})$"))?;
    let report = String::from_utf8_lossy(report);
    ensure!(row.is_match(&report), "no `{rows}` in\n{report}");
    let times = row
        .captures_iter(&report)
        .map(|row| Ok(row[1].parse::<f64>()?));
    times.sum()
}

/// The largest resident size, in megabytes.
fn peak_memory(command: &Command) -> Result<f64> {
    let mut timed = tool::command("/usr/bin/time");
    let output = timed
        .args(["-f", "%M"])
        .args(command.get_args().skip(1))
        .run()?;
    let report = String::from_utf8(output.stderr)?;
    let kilobytes = report.lines().last().context("`time` printed nothing")?;
    Ok(kilobytes.parse::<f64>()? / 1024.0)
}
