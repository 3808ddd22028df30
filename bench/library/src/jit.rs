//! From text to a callable function, by upstream's `ExecutionEngine` and by our JIT.

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use rust_opt::{
    Jit, JitOptions,
    internal::{full_registry, jit::signatures},
    melior::{
        Context, ExecutionEngine,
        ir::Module,
        pass::PassManager,
        utility::{parse_pass_pipeline, register_all_llvm_translations},
    },
};

/// The shortest times of upstream, of ours, and of ours with checks. All share a warm context, and
/// upstream's pass manager is built beforehand.
pub fn measure(text: &str, pipeline: &str, runs: u32) -> Result<[Duration; 3]> {
    let context = Context::new_with_registry(&full_registry(), false);
    register_all_llvm_translations(&context);
    rust_opt::register(&context);
    let passes = PassManager::new(&context);
    parse_pass_pipeline(passes.as_operation_pass_manager(), pipeline)?;
    let parse = || Module::parse(&context, text).context("the kernel is invalid");
    let functions = signatures(parse()?.as_operation());
    let public = functions.iter().find(|function| function.is_public);
    let name = &public.context("the kernel has no function")?.name;

    let theirs = || {
        let (start, mut module) = (Instant::now(), parse()?);
        passes.run(&mut module)?;
        let engine = ExecutionEngine::new(&module, 3, &[], false, true);
        ensure!(!engine.lookup(name).is_null(), "upstream has no `{name}`");
        Ok(start.elapsed())
    };
    let ours = |is_checked| {
        let start = Instant::now();
        let options = JitOptions::new().verify(false).checked(is_checked);
        // SAFETY: the kernels have no constructors.
        let jit = unsafe { Jit::new(&parse()?, &options) }?;
        ensure!(jit.lookup(name).is_some(), "we have no `{name}`");
        Ok(start.elapsed())
    };
    let mut shortest = [Duration::MAX; 3];
    // The first round warms both sides, and each runs twice in a row for its caches.
    for _ in 0..=runs {
        let times = [
            theirs()?.min(theirs()?),
            ours(false)?.min(ours(false)?),
            ours(true)?.min(ours(true)?),
        ];
        shortest = [0, 1, 2].map(|side| shortest[side].min(times[side]));
    }
    Ok(shortest)
}
