//! The kernels. Beside a CPU's `NAME.mlir` or `NAME.ll`, the driver `NAME.c` calls it and prints
//! its results.
//!
//! A `NAME.c` that stands alone is the driver too, and the kernel where `KERNEL` is defined.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail, ensure};
use lowering::Identity;

use crate::{
    machine::{Machine, clang, llvm_flags},
    tool::{self, Run},
};

/// How users of LLVM's back end take `linalg`, on tensors or on buffers, to loops.
const UPSTREAM_LINALG: &str = "linalg-fuse-elementwise-ops,eliminate-empty-tensors,\
    one-shot-bufferize{bufferize-function-boundaries \
    function-boundary-type-conversion=identity-layout-map},\
    buffer-deallocation-pipeline,convert-bufferization-to-memref,convert-linalg-to-loops,\
    convert-complex-to-standard";

/// How they lower the rest.
const UPSTREAM_LOWERING: &str = "func.func(convert-math-to-llvm),convert-math-to-libm,\
    func.func(lower-vector-mask,lower-vector-multi-reduction,convert-vector-to-scf{full-unroll}),\
    expand-strided-metadata,lower-affine,canonicalize,cse,convert-scf-to-cf,\
    convert-vector-to-llvm{vector-contract-lowering=outerproduct},\
    convert-to-llvm,reconcile-unrealized-casts";

/// The project's kernels for a CPU or a GPU: all, or those in `names`. A name may also be the path
/// of any `.mlir` or `.ll` file, which is a CPU's if it has a driver, or of a kernel in C.
pub fn sources(is_gpu: bool, names: &[String]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for suite in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels"))? {
        for entry in fs::read_dir(suite?.path())? {
            paths.push(entry?.path());
        }
    }
    paths.sort();
    paths.retain(|path| names.is_empty() || names.iter().any(|wanted| *wanted == name(path)));
    paths.extend(names.iter().map(PathBuf::from));
    paths.retain(|path| {
        let has = |extension| path.with_extension(extension).exists();
        match is_in(path, "mlir") || is_in(path, "ll") {
            true => has("c") != is_gpu,
            false => is_in(path, "c") && !is_gpu && !has("mlir") && !has("ll"),
        }
    });
    Ok(paths)
}

fn is_in(source: &Path, language: &str) -> bool {
    source.extension().is_some_and(|end| end == language)
}

/// The name of the kernel's folder. Each suite has its own figures.
pub fn suite(source: &Path) -> String {
    name(source.parent().unwrap_or(source))
}

pub fn name(source: &Path) -> String {
    source
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

/// A CPU kernel.
pub struct Kernel {
    pub source: PathBuf,
    /// How far a float may be from LLVM's, relatively.
    tolerance: f64,
    has_linalg: bool,
}

impl Kernel {
    pub fn open(source: &Path) -> Result<Self> {
        let shown = source.display();
        let text = fs::read_to_string(source).with_context(|| format!("cannot read {shown}"))?;
        let header = text.lines().next().unwrap_or_default();
        let tolerance = match header.split_whitespace().collect::<Vec<_>>()[..] {
            ["//" | ";", "compare:", "exact"] => 0.0,
            ["//" | ";", "compare:", "rtol", tolerance] => tolerance.parse()?,
            _ => bail!("{shown} must start with `// compare: exact` or `// compare: rtol X`"),
        };
        Ok(Self {
            source: source.into(),
            tolerance,
            has_linalg: text.contains("linalg."),
        })
    }

    /// What the compilers are given. For C it is unoptimized IR, which this writes in `folder`.
    pub fn input(&self, identity: &Identity, folder: &Path) -> Result<PathBuf> {
        if !is_in(&self.source, "c") {
            return Ok(self.source.clone());
        }
        let input = folder.join("kernel.ll");
        clang(identity)
            .args([
                "-O3",
                "-Xclang",
                "-disable-llvm-passes",
                "-ffp-contract=off",
            ])
            .args(["-DKERNEL", "-S", "-emit-llvm", "-o"])
            .args([&input, &self.source])
            .run()?;
        Ok(input)
    }

    /// The passes that take it to the `llvm` dialect.
    pub fn upstream_pipeline(&self) -> String {
        match self.has_linalg {
            true => format!("builtin.module({UPSTREAM_LINALG},{UPSTREAM_LOWERING})"),
            false => format!("builtin.module({UPSTREAM_LOWERING})"),
        }
    }

    /// The four commands that make `object` with LLVM. They leave their files beside it.
    pub fn llvm_steps(&self, identity: &Identity, object: &Path) -> Vec<Command> {
        let lowered = object.with_extension("mlir");
        let mut lower = tool::command(tool::llvm("mlir-opt"));
        lower
            .arg(format!("--pass-pipeline={}", self.upstream_pipeline()))
            .args([&self.source, Path::new("-o"), &lowered]);
        let mut steps = vec![lower];
        steps.extend(llvm_back_end_steps(identity, &lowered, object));
        steps
    }

    /// `input` is what [`Self::input`] gave.
    pub fn compile_with_llvm(
        &self,
        identity: &Identity,
        input: &Path,
        object: &Path,
    ) -> Result<()> {
        let mut steps = match is_in(&self.source, "mlir") {
            true => self.llvm_steps(identity, object),
            false => optimizing_steps(identity, input, object).into(),
        };
        steps.iter_mut().try_for_each(|step| step.run().map(drop))
    }

    pub fn compile_driver(&self, machine: Machine, object: &Path) -> Result<()> {
        let source = self.source.with_extension("c");
        let options = ["-O1", "-fPIE", "-ffp-contract=off", "-c", "-o"];
        machine.gcc().args(options).arg(object).arg(source).run()?;
        Ok(())
    }

    /// Compares two outputs of the driver, which are lines of `NAME VALUE...`.
    ///
    /// The tolerance is relative to the larger of a value and its line's median magnitude, since
    /// a result may cancel to almost zero. Integers, infinities and NaNs must be identical.
    pub fn compare(&self, expected: &str, actual: &str) -> Result<()> {
        ensure!(!expected.trim().is_empty(), "the driver prints nothing");
        let (expected, actual) = (rows(expected), rows(actual));
        ensure!(
            expected
                .iter()
                .map(Vec::len)
                .eq(actual.iter().map(Vec::len)),
            "the output has another shape"
        );
        for (wanted_row, row) in expected.iter().zip(&actual) {
            let floats = wanted_row.iter().filter_map(|word| float(word));
            let mut magnitudes: Vec<f64> = floats.map(f64::abs).collect();
            magnitudes.sort_by(f64::total_cmp);
            let floor = magnitudes.get(magnitudes.len() / 2).copied().unwrap_or(0.0);
            for (index, (wanted, got)) in wanted_row.iter().zip(row).skip(1).enumerate() {
                let is_close = float(wanted).zip(float(got)).is_some_and(|(a, b)| {
                    (a - b).abs() < self.tolerance * a.abs().max(b.abs()).max(floor)
                });
                ensure!(
                    wanted == got || is_close,
                    "{}[{index}] is {got}, and LLVM's is {wanted}",
                    row[0]
                );
            }
        }
        Ok(())
    }
}

/// `mlir-translate`, `opt -O3` and `llc -O3`, from a module in the LLVM dialect to `object`.
pub fn llvm_back_end_steps(identity: &Identity, module: &Path, object: &Path) -> [Command; 3] {
    let translated = object.with_extension("ll");
    let translate = step("mlir-translate", &["--mlir-to-llvmir"], module, &translated);
    let [optimize, compile] = optimizing_steps(identity, &translated, object);
    [translate, optimize, compile]
}

/// The last two of those, from LLVM IR.
pub fn optimizing_steps(identity: &Identity, module: &Path, object: &Path) -> [Command; 2] {
    let optimized = object.with_extension("bc");
    let llc_flags = ["-O3", "-relocation-model=pic", "-filetype=obj"];
    let mut optimize = step("opt", &["-O3"], module, &optimized);
    let mut compile = step("llc", &llc_flags, &optimized, object);
    optimize.args(llvm_flags(identity));
    compile.args(llvm_flags(identity));
    [optimize, compile]
}

fn step(name: &str, options: &[&str], input: &Path, output: &Path) -> Command {
    let mut command = tool::command(tool::llvm(name));
    command.args(options).arg(input).arg("-o").arg(output);
    command
}

fn rows(output: &str) -> Vec<Vec<&str>> {
    let lines = output.lines();
    lines.map(|line| line.split(' ').collect()).collect()
}

/// The value of a word that the driver printed for a finite float.
fn float(word: &str) -> Option<f64> {
    word.parse().ok().filter(|_| word.contains('.'))
}
