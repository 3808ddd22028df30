//! How long each pass takes, summed over all functions and threads, for `--mlir-timing`.
//!
//! A pass reads the clock once, as it ends, and is charged the time since its thread last did.
//! That is cheap enough not to distort a compile of many small functions.

use std::{
    cell::Cell,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

static IS_ON: AtomicBool = AtomicBool::new(false);
static PASSES: Mutex<Vec<(&'static str, Duration)>> = Mutex::new(Vec::new());

thread_local! {
    static LAP_START: Cell<Instant> = Cell::new(Instant::now());
}

/// Runs `work`, and gives the time of each pass in it, in the order that they first ran.
/// It counts the passes of the whole process.
pub fn time_passes<T>(work: impl FnOnce() -> T) -> (T, Vec<(&'static str, Duration)>) {
    IS_ON.store(true, Relaxed);
    restart();
    let result = work();
    IS_ON.store(false, Relaxed);
    (result, std::mem::take(&mut PASSES.lock().unwrap()))
}

/// For a thread that may have been idle.
pub(crate) fn restart() {
    if IS_ON.load(Relaxed) {
        LAP_START.set(Instant::now());
    }
}

#[inline]
pub(crate) fn end_lap(pass: &'static str) {
    if IS_ON.load(Relaxed) {
        charge(pass);
    }
}

#[cold]
fn charge(pass: &'static str) {
    let now = Instant::now();
    let time = now.saturating_duration_since(LAP_START.replace(now));
    let mut passes = PASSES.lock().unwrap();
    // Comparing addresses is quicker, and nearly always enough.
    let position = (passes
        .iter()
        .position(|&(name, _)| std::ptr::eq(name, pass)))
    .or_else(|| passes.iter().position(|&(name, _)| name == pass));
    match position {
        Some(position) => passes[position].1 += time,
        None => passes.push((pass, time)),
    }
}
