//! The programs are all valid, so the JIT's checks must neither stop them nor change what they do.

use std::fmt::Write;

use anyhow::{Context, Result};
use rust_opt::{Jit, JitOptions};

use super::{INITIAL, POOLS, Program, first_difference};

pub fn check(context: &melior::Context, programs: &[Program], failures: &mut Vec<String>) {
    for program in programs {
        let outcome =
            run(context, program).unwrap_or_else(|error| format!("{error:#}").replace(' ', "_"));
        let difference = first_difference(&program.expected, &outcome);
        failures.extend(difference.map(|how| format!("seed {} with checks: {how}", program.seed)));
    }
}

/// What the driver would print.
fn run(context: &melior::Context, program: &Program) -> Result<String> {
    let module =
        melior::ir::Module::parse(context, &program.text).context("it was parsed before")?;
    // SAFETY: the program has no constructors.
    let jit = unsafe { Jit::new(&module, &JitOptions::new().checked(true).verify(false)) }?;
    let function = jit.lookup_packed(&format!("p{}", program.seed));
    let width = |pool: usize| POOLS[pool].bits() as usize / 8;
    let initial = Vec::from_iter((0..POOLS.len()).map(|pool| {
        let lanes = INITIAL[pool].iter().flatten();
        Vec::from_iter(lanes.flat_map(|bits| bits.to_le_bytes().into_iter().take(width(pool))))
    }));
    let mut pools = initial.clone();
    let addresses = pools
        .iter_mut()
        .map(|pool| pool.as_mut_ptr().expose_provenance());
    let mut words = Vec::from_iter([0].into_iter().chain(addresses));
    let mut arguments =
        Vec::from_iter(words.iter_mut().map(|word| std::ptr::from_mut(word).cast()));
    // SAFETY: these are its parameters, and the evaluator has found it to be sound.
    unsafe { function.context("it is public")?.call(&mut arguments) }?;
    let mut changes = String::new();
    for (pool, (old, new)) in initial.iter().zip(&pools).enumerate() {
        let lanes = old.chunks(width(pool)).zip(new.chunks(width(pool)));
        for (at, (_, new)) in lanes.enumerate().filter(|(_, (old, new))| old != new) {
            let bits = (new.iter().rev()).fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            write!(changes, " {}[{at}]={bits:x}", POOLS[pool])?;
        }
    }
    Ok(changes)
}
