//! A GPU kernel, built without rust-opt.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use lowering::Identity;
use regex::Regex;

use crate::{
    kernel::llvm_back_end_steps,
    tool::{self, Run},
};

/// Writes the kernel's `gpu.module`, lowered by upstream's passes, as a plain module.
pub fn lower_with_upstream(identity: &Identity, kernel: &Path, module: &Path) -> Result<()> {
    // `math` goes first, so that it becomes intrinsics and not calls to a device library.
    let pipeline = format!(
        "--pass-pipeline=builtin.module(gpu.module(\
         convert-scf-to-cf,convert-math-to-llvm,convert-vector-to-llvm,\
         convert-gpu-to-rocdl{{chipset={} use-bare-ptr-memref-call-conv}},\
         reconcile-unrealized-casts,canonicalize,cse))",
        identity.cpu
    );
    let mut lower = tool::command(tool::llvm("mlir-opt"));
    let lowered = lower.arg(pipeline).arg(kernel).text()?;
    let inner = Regex::new(r"(?ms)^  gpu\.(module .*?^  \})")?.captures(&lowered);
    let inner = inner.context("there is no gpu.module")?;
    Ok(fs::write(module, &inner[1])?)
}

/// Leaves its files beside `hsaco`.
pub fn compile_with_llvm(identity: &Identity, kernel: &Path, hsaco: &Path) -> Result<()> {
    let [module, object] = ["mlir", "o"].map(|end| hsaco.with_extension(end));
    lower_with_upstream(identity, kernel, &module)?;
    for mut step in llvm_back_end_steps(identity, &module, &object) {
        step.run()?;
    }
    link(&object, hsaco)
}

pub fn link(object: &Path, hsaco: &Path) -> Result<()> {
    let mut link = tool::command(tool::llvm("ld.lld"));
    link.args(["-shared", "--no-undefined", "--threads=1", "-o"]);
    link.args([hsaco, object]).run()?;
    Ok(())
}
