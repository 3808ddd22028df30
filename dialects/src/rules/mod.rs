//! The rewrite rules, each written once against [`Graph`].

use crate::Graph;
pub use crate::costs::Costs;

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
