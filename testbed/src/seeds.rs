//! The seeds that a random test tries.
//!
//! `SEED_FACTOR` multiplies their number, `FIRST_SEED` says where they start, and `SEED` picks one.

use std::{env, ops::Range};

fn setting(name: &str) -> Option<u64> {
    let text = env::var(name).ok().filter(|text| !text.is_empty())?;
    Some((text.parse()).unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// The seeds of a test that usually tries `count`.
pub fn range(count: u64) -> Range<u64> {
    if let Some(seed) = setting("SEED") {
        return seed..seed + 1;
    }
    let first = setting("FIRST_SEED").unwrap_or(0);
    first..first + count * setting("SEED_FACTOR").unwrap_or(1)
}

/// The same, `size` at a time.
pub fn batches(count: u64, size: usize) -> Vec<Vec<u64>> {
    let seeds = Vec::from_iter(range(count));
    seeds.chunks(size).map(Vec::from).collect()
}

/// Whether someone is looking into one seed, and wants details.
pub fn is_single() -> bool {
    setting("SEED").is_some()
}
