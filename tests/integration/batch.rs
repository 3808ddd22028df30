//! Runs one check on many files in parallel, and reports all the failures together.

use std::{env, panic};

use anyhow::{Result, anyhow};
use rayon::prelude::*;

/// The part of a name that `ONLY=` asks for.
pub fn filter() -> Option<String> {
    env::var("ONLY").ok().filter(|part| !part.is_empty())
}

/// The results of `check` on the items that the [`filter`] picks.
///
/// # Panics
/// If any check fails.
pub fn check_each<T: Sync, R: Send>(
    items: &[(String, T)],
    check: impl Fn(&T) -> Result<R> + Sync,
) -> Vec<(&str, R)> {
    let filter = filter().unwrap_or_default();
    let attempt = |item| {
        panic::catch_unwind(panic::AssertUnwindSafe(|| check(item))).unwrap_or_else(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or(payload.downcast_ref::<&str>().copied());
            Err(anyhow!("panicked: {}", text.unwrap_or_default()))
        })
    };
    let outcomes: Vec<(&str, Result<R>)> = (items.par_iter())
        .filter(|(name, _)| name.contains(&filter))
        .map(|(name, item)| (name.as_str(), attempt(item)))
        .collect();
    let (mut passed, mut failures) = (Vec::new(), Vec::new());
    for (name, outcome) in outcomes {
        match outcome {
            Ok(result) => passed.push((name, result)),
            Err(error) => failures.push(format!("FAILED {name}: {error:#}")),
        }
    }
    let summary = format!("{} passed, {} failed", passed.len(), failures.len());
    assert!(
        failures.is_empty(),
        "\n{}\n\n{summary}",
        failures.join("\n\n")
    );
    println!("{summary}");
    passed
}
