//! The tests of the semantics and the rules, in one binary that links no MLIR.

mod chains;
mod classes;
mod docs;
mod driver;
mod expansion;
mod fixed_point;
mod measure;
mod near_misses;
mod proofs;
mod semantics;
mod values;
