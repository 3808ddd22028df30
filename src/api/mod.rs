//! The library as users see it. It is safe, and its failures are values, not diagnostics.

pub mod builders;
pub mod compile;
pub mod context;
pub mod rules;
pub mod target;
