//! Each GPU kernel gives the host's results in the emulator, from our code and from LLVM's.

use std::{
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use bench::{
    gpu_kernel::{link, lower_with_upstream},
    kernel::{self, llvm_back_end_steps},
    launch::{Launch, Outcome},
    machine::llvm_flags,
    tool::{self, Run},
};
use lowering::Identity;
use regex::{Captures, Regex};

use crate::{
    batch,
    run::{Compiled, assembler, emit},
};

#[test]
fn kernels_give_the_hosts_results() {
    let sources = kernel::sources(true, &[]).unwrap().into_iter();
    let name = |source: PathBuf| (format!("kernels/{}", kernel::name(&source)), source);
    batch::check_each(&sources.map(name).collect::<Vec<_>>(), |source| {
        let folder = tempfile::tempdir()?;
        let identities = lowering::targets().iter().map(|target| target.identity());
        let chips: Vec<_> = identities
            .filter(|identity| identity.is_gpu && bench::chips::runs_every_test(identity.name))
            .collect();
        let test = Test::prepare(source, chips[0], folder.path())?;
        chips.iter().try_for_each(|chip| {
            test.check_ours(chip).context(chip.name)?;
            let in_llvm = || format!("in LLVM's code for {}", chip.name);
            test.check_llvm(chip).with_context(in_llvm)
        })
    });
}

struct Test<'a> {
    source: &'a Path,
    folder: &'a Path,
    launch: Launch,
    expected: Outcome,
}

impl<'a> Test<'a> {
    /// Upstream lowers these kernels alike for every chip.
    fn prepare(source: &'a Path, chip: &Identity, folder: &'a Path) -> Result<Self> {
        let launch = Launch::beside(source)?;
        let [module, object] = ["llvm.mlir", "llvm.o"].map(|name| folder.join(name));
        lower_with_upstream(chip, source, &module)?;
        let [mut translate, ..] = llvm_back_end_steps(chip, &module, &object);
        translate.run()?;
        let ir = fs::read_to_string(object.with_extension("ll"))?;
        Ok(Self {
            expected: run_on_host(&ir, &launch, folder).context("on the host")?,
            source,
            folder,
            launch,
        })
    }

    fn check_ours(&self, chip: &Identity) -> Result<()> {
        let write = |form| emit(self.source, chip, form, self.folder, &["--bare-pointers"]);
        let outcome = self.launch.emulate(&write("hsaco")?, false)?;
        self.launch.compare(&self.expected, &outcome)?;
        let (object, assembly) = (write("obj")?, write("asm")?);
        assembler::check(&Compiled { object, assembly }, chip)
    }

    /// LLVM's code passes, and fails without its waits or its no-ops.
    fn check_llvm(&self, chip: &Identity) -> Result<()> {
        let [module, object] = ["llvm.mlir", "llvm.o"].map(|name| self.folder.join(name));
        let [_, mut optimize, _] = llvm_back_end_steps(chip, &module, &object);
        optimize.run()?;
        let mut compile = tool::command(tool::llvm("llc"));
        compile.args(llvm_flags(chip)).args(["-O2", "-o", "-"]);
        let assembly = compile.arg(object.with_extension("bc")).text()?;
        let outcome = self
            .launch
            .emulate(&self.assemble(chip, &assembly)?, true)?;
        self.launch.compare(&self.expected, &outcome)?;

        for (deleted, complaint) in [
            ("s_waitcnt ", "wait"),
            ("s_wait_kmcnt ", "wait"),
            ("s_nop ", "hazard"),
        ] {
            let kept = without(&assembly, deleted);
            if kept.len() == assembly.lines().count() {
                continue;
            }
            let Err(fault) = self
                .launch
                .emulate(&self.assemble(chip, &kept.join("\n"))?, true)
            else {
                bail!("it runs without `{deleted}`");
            };
            let fault = fault.to_string();
            ensure!(fault.contains(complaint), "without `{deleted}`, {fault}");
        }
        Ok(())
    }

    fn assemble(&self, chip: &Identity, assembly: &str) -> Result<PathBuf> {
        let [text, object, hsaco] =
            ["s", "o", "hsaco"].map(|end| self.folder.join(format!("llvm.{end}")));
        fs::write(&text, assembly)?;
        assembler::assemble(&text, chip, &object)?;
        link(&object, &hsaco)?;
        Ok(hsaco)
    }
}

/// Deletes an instruction, except for two no-ops whose reasons the emulator does not model: the one
/// that LLVM puts after packed arithmetic, and the one before a wave gives up its registers.
fn without<'a>(assembly: &'a str, deleted: &str) -> Vec<&'a str> {
    let lines: Vec<&str> = assembly.lines().collect();
    let is_spared = |index: usize| {
        lines[index].contains("s_nop")
            && (lines[index - 1].contains("v_pk_") || lines[index + 1].contains("s_sendmsg"))
    };
    let kept =
        (0..lines.len()).filter(|&index| !lines[index].contains(deleted) || is_spared(index));
    kept.map(|index| lines[index]).collect()
}

/// Runs upstream's LLVM IR for a kernel as threads, with `tests/gpu/host.c` for its intrinsics.
fn run_on_host(ir: &str, launch: &Launch, folder: &Path) -> Result<Outcome> {
    let name = Regex::new(r"define amdgpu_kernel void (@\w+)")?.captures(ir);
    let name = &name.context("there is no kernel")?[1];
    let gpu_only = r#"(?m)^target .*|amdgpu_kernel|addrspace\(\d\)|syncscope\("[^"]*"\)"#;
    let ir = Regex::new(gpu_only)?.replace_all(ir, "");
    let rename = |found: &Captures| format!("@host_{}", found[1].replace('.', "_"));
    let ir = Regex::new(r"@llvm\.amdgcn\.([\w.]+)")?.replace_all(&ir, rename);
    // What the intrinsics promise about memory is not true of their stand-ins.
    let mut ir =
        (Regex::new(r"(?m)^(declare .*@host_.*) #\d+$")?.replace_all(&ir, "$1")).into_owned();

    let (mut memory, mut places, mut passed) = (Vec::new(), Vec::new(), Vec::new());
    ir.push_str("define void @run_kernel(ptr %memory) {\n");
    for argument in &launch.arguments {
        let start = memory.len().next_multiple_of(64);
        memory.resize(start, 0);
        memory.extend(&argument.bytes);
        places.push(start..memory.len());
        let ty = match argument.ty.to_string().as_str() {
            "f16" => "half".into(),
            "f32" => "float".into(),
            "f64" => "double".into(),
            integer => integer.to_owned(),
        };
        writeln!(
            ir,
            "%at{start} = getelementptr i8, ptr %memory, i64 {start}"
        )?;
        writeln!(ir, "%first{start} = load {ty}, ptr %at{start}")?;
        passed.push(match argument.is_buffer {
            true => format!("ptr %at{start}"),
            false => format!("{ty} %first{start}"),
        });
    }
    writeln!(ir, "call void {name}({})\nret void\n}}", passed.join(", "))?;

    let [text, object, program, data] =
        ["host.ll", "host.o", "host", "host.bin"].map(|name| folder.join(name));
    fs::write(&text, ir)?;
    fs::write(&data, memory)?;
    let mut compile = tool::command(tool::llvm("llc"));
    compile.args(["-O0", "-filetype=obj", "-relocation-model=pic", "-o"]);
    compile.args([&object, &text]).run()?;
    let threads = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/gpu/host.c");
    let mut build = tool::command("cc");
    build
        .args([&threads, &object])
        .args(["-pthread", "-lm", "-o"]);
    build.arg(&program).run()?;
    let sizes = launch.grid.iter().chain(&launch.block).map(u32::to_string);
    tool::command(&program).arg(&data).args(sizes).run()?;
    let memory = fs::read(data)?;
    Ok(places.into_iter().map(|at| memory[at].to_vec()).collect())
}
