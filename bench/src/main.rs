//! Measures rust-opt side by side with LLVM. `docs/performance.md` gives the method.

mod chart;
mod code_quality;
mod compile_time;
mod cycles;
mod demo;
mod gpu_code;
mod jit_time;
mod product;
mod program_quality;
mod suite_time;
mod timing;

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use anyhow::{Context, Result};
use clap::{Parser, Subcommand, ValueEnum};
use lowering::{Identity, Target};
use rust_opt_bench::{
    generate::{self, ModuleShape},
    tool,
};

use compile_time::Row;

/// Measures rust-opt side by side with LLVM. Without a command, prints both tables.
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Part>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(clap::Args)]
struct Settings {
    /// The rust-opt to measure.
    #[arg(long, global = true, default_value = "target/release/rust-opt")]
    compiler: PathBuf,
    /// One target instead of all.
    #[arg(long, global = true)]
    target: Option<String>,
    /// The seed of generated modules.
    #[arg(long, global = true, default_value_t = 1)]
    seed: u64,
    /// How often each time is measured. The shortest counts.
    #[arg(long, global = true, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Also draws the generated code's ratios into this SVG file.
    #[arg(long, global = true)]
    chart: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Part {
    /// Compile time: every row, or those named.
    Time {
        rows: Vec<Row>,
        /// An LLVM IR file to measure instead of the generated module.
        #[arg(long)]
        input: Option<PathBuf>,
    },
    /// Generated code: every kernel, or those given by name or as the path of an .mlir file.
    Code { kernels: Vec<String> },
    /// A matrix product, beside OpenBLAS.
    Product,
    /// Generated code: the size and the run time of Lua, zlib and lz4.
    Programs,
    /// Prints a generated module.
    Module {
        #[arg(long, default_value = "kernels")]
        shape: ModuleShape,
        /// Instructions, roughly.
        #[arg(long, default_value_t = generate::USUAL_SIZE)]
        size: usize,
        /// Writes AMDGPU kernels.
        #[arg(long)]
        gpu: bool,
    },
    /// Compiles a kernel for each target, and runs it where qemu can.
    Demo,
}

impl Settings {
    fn targets(&self) -> Result<Vec<&'static dyn Target>> {
        let Some(name) = &self.target else {
            return Ok(lowering::targets().to_vec());
        };
        let target = lowering::target_named(name);
        Ok(vec![
            target.with_context(|| format!("there is no target `{name}`"))?,
        ])
    }

    /// The command that compiles `input` with rust-opt.
    fn compile(&self, identity: &Identity, input: &Path, form: &str, output: &Path) -> Command {
        let mut command = tool::command(&self.compiler);
        command
            .arg(format!("--target={}", identity.name))
            .arg(format!("--emit={form}"))
            .args([input, Path::new("-o"), output]);
        command
    }
}

fn run(Arguments { command, settings }: Arguments) -> Result<()> {
    match command {
        None => {
            compile_time::print(&settings, Row::value_variants(), None)?;
            println!();
            product::print(&settings)?;
            code_quality::print(&settings, &[])?;
            program_quality::print(&settings)
        }
        Some(Part::Time { mut rows, input }) => {
            if rows.is_empty() {
                rows = Row::value_variants().into();
            }
            compile_time::print(&settings, &rows, input.as_deref())
        }
        Some(Part::Code { kernels }) => code_quality::print(&settings, &kernels),
        Some(Part::Programs) => program_quality::print(&settings),
        Some(Part::Module { shape, size, gpu }) => {
            let text = generate::module(shape, size, settings.seed, gpu);
            Ok(io::stdout().write_all(text.as_bytes())?)
        }
        Some(Part::Product) => product::print(&settings),
        Some(Part::Demo) => demo::show(&settings),
    }
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
