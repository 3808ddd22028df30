//! The tests of the semantics and the rules, in one binary that links no MLIR.

mod semantics;
