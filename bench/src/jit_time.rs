//! The rows for the JIT: from text to a callable function, on each kernel in upstream's dialects.

use anyhow::{Context, Result};
use rust_opt_bench::{
    kernel::{self, Kernel},
    tool::{self, Run},
};

use crate::{Settings, compile_time::print_row};

pub fn print(settings: &Settings) -> Result<()> {
    let host = (settings.compiler).with_file_name("rust-opt-bench-library");
    let mut sources = kernel::sources(false, &[])?;
    sources.retain(|source| source.extension().is_some_and(|end| end == "mlir"));
    let mut kernels = Vec::new();
    for source in sources {
        let pipeline = Kernel::open(&source)?.upstream_pipeline();
        let mut command = tool::command(&host);
        command.arg("jit").arg(&source).arg(pipeline);
        let seconds = command.arg(settings.runs.to_string()).text()?;
        let times = (seconds.split_whitespace()).map(|each| Ok(each.parse::<f64>()? * 1e3));
        kernels.push((kernel::name(&source), times.collect::<Result<Vec<_>>>()?));
    }
    for (ours, name) in [(1, "JIT"), (2, "checked JIT")] {
        let pair = |times: &[f64]| [times[0], times[ours]];
        let log_sum = |side: usize| {
            kernels
                .iter()
                .map(|(_, it)| pair(it)[side].ln())
                .sum::<f64>()
        };
        let means = [0, 1].map(|side| (log_sum(side) / kernels.len() as f64).exp());
        print_row(
            "native",
            &format!("ExecutionEngine / {name}: mean"),
            means,
            "ms",
        );
        kernels.sort_by(|(_, a), (_, b)| (a[0] / a[ours]).total_cmp(&(b[0] / b[ours])));
        for (rank, at) in [("median", kernels.len() / 2), ("worst", 0)] {
            let (kernel, times) = kernels.get(at).context("there are no kernels")?;
            print_row("native", &format!("  {rank}: {kernel}"), pair(times), "ms");
        }
    }
    Ok(())
}
