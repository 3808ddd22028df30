//! The passes on loads and stores that look beyond one block, or backwards.
//!
//! They run once, after vectorizing, which wants each access as the program wrote it. What a forward
//! sweep can see is left to `simplify`.

pub(super) mod dead_stores;
pub(super) mod redundant_loads;
pub(super) mod wide_stores;
