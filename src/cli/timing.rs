//! The rows of `--mlir-timing` that are not MLIR's passes.

use std::time::Duration;

use rust_opt::internal::native::{self, RustOptTiming};

/// A live report.
pub struct Timing(pub *mut RustOptTiming);

impl Timing {
    /// Gives `work` a row, and below it one to each pass of the back end that it runs.
    pub fn row<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        // SAFETY: the report is alive, and copies the names.
        unsafe {
            if !native::rustOptIsTiming(self.0) {
                return work();
            }
            native::rustOptStartTiming(self.0, native::string_ref(name));
            let (result, passes) = lowering::time_passes(work);
            native::rustOptStopTiming(self.0);
            let total: Duration = passes.iter().map(|&(_, time)| time).sum();
            for (pass, time) in passes {
                let share = time.div_duration_f64(total);
                native::rustOptAddTimingShare(self.0, native::string_ref(pass), share);
            }
            result
        }
    }
}
