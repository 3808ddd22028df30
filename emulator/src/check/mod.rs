//! What hardware leaves to the compiler. Each check sees the instructions that a wave really ran.

mod hazards;
mod waits;

pub use hazards::{Hazards, has_sources_of_one_parity};
pub use waits::{Counter, Request, Waits};
