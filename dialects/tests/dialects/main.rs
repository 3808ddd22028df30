//! The tests of the semantics and the rules, in one binary that links no MLIR.

extern crate rust_opt_dialects as dialects;

mod chains;
mod classes;
mod docs;
mod driver;
mod expansion;
mod fixed_point;
mod graphs;
mod measure;
mod near_misses;
mod proofs;
mod semantics;
mod values;
