//! The table of AMDGPU code: what each kernel does in the emulator, against LLVM's.

use std::path::Path;

use anyhow::Result;
use lowering::Identity;
use rust_opt_bench::{gpu_kernel::compile_with_llvm, launch::Launch, tool::Run};

use crate::Settings;

pub const METRICS: [&str; 4] = ["instructions", "round trips", "VGPRs", "scratch"];

/// LLVM's figures and ours, if the results agree.
pub fn measure(settings: &Settings, identity: &Identity, kernel: &Path) -> Result<[[f64; 4]; 2]> {
    let folder = tempfile::tempdir()?;
    let [theirs, ours] = ["llvm.hsaco", "ours.hsaco"].map(|name| folder.path().join(name));
    let mut compile = settings.compile(identity, kernel, "hsaco", &ours);
    compile.arg("--bare-pointers").run()?;
    compile_with_llvm(identity, kernel, &theirs)?;
    let launch = Launch::beside(kernel)?;
    let (expected, theirs) = launch.measure(&theirs, true)?;
    let (actual, ours) = launch.measure(&ours, false)?;
    launch.compare(&expected, &actual)?;
    Ok([theirs, ours].map(|cost| {
        [
            cost.work.instructions,
            cost.work.round_trips,
            cost.vector_registers,
            cost.scratch_bytes,
        ]
        .map(|figure| figure as f64)
    }))
}
