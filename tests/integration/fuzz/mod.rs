//! Random programs that go through the command line. `make fuzz` tries many more seeds.

mod conventions;
mod csmith;
mod dialects;
mod signatures;
mod stress;

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use bench::seeds;

use crate::batch;

/// Checks the usual `count` seeds, `size` at a time. `check` says how many it could judge.
fn check_seeds(
    name: &str,
    count: u64,
    size: usize,
    check: impl Fn(&[u64]) -> Result<usize> + Sync,
) {
    let named = |seeds: Vec<u64>| (format!("{name} from seed {}", seeds[0]), seeds);
    let batches = Vec::from_iter(seeds::batches(count, size).into_iter().map(named));
    let judged = AtomicUsize::new(0);
    let passed = batch::check_each(&batches, |seeds| {
        // A long run should not keep its findings until the end.
        let count = check(seeds).inspect_err(|error| println!("{name}: {error:#}"))?;
        let total = judged.fetch_add(count, Ordering::Relaxed) + count;
        println!("{name}: {total} pass on each target");
        Ok(seeds.len())
    });
    let tried: usize = passed.iter().map(|(_, tried)| tried).sum();
    assert!(
        2 * judged.into_inner() >= tried,
        "most seeds must prove something"
    );
}
