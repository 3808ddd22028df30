//! The rewrite rules, each written once against [`Graph`].

use crate::{Graph, Type};

/// What a target charges for float arithmetic, for the rules that choose between equal results.
pub trait Costs: Sync {
    /// Whether `fmad` is an instruction for this type.
    fn has_fmad(&self, ty: Type) -> bool;
}

/// Applies the first rule that fires on `root`, and returns its replacement.
///
/// Without `costs`, only the rules that are good on every target run.
pub fn rewrite<G: Graph>(
    _graph: &mut G,
    _root: G::Value,
    _costs: Option<&dyn Costs>,
) -> Option<G::Value> {
    None
}
