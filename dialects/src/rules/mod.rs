//! The rewrite rules, each written once against [`Graph`].
//!
//! A file holds one family: a table of names, formulas and examples, then a function for each rule.
//! The tests prove what a rule makes of its examples, and `docs/rules.md` is generated from them.
//!
//! # Why rewriting ends
//!
//! Each rewrite lowers one of these counts, and raises none that comes before it:
//!
//! 1. Work: 1 for each float operation that rounds, but 2 for a legacy multiply, and 3 for a legacy
//!    FMA, a power, or a division of anything but a constant.
//! 2. The size of the function's results written out as trees, without their negations. An integer
//!    operation counts by its width, and an integer multiply far more.
//! 3. Negations of negations.
//! 4. Negations that cost the target an instruction.
//! 5. Operands that are negations.
//! 6. Constants that stand before another operand of a commutative operation.
//!
//! [`split_chain`] raises the first, so it is no part of [`rewrite`].

mod chains;
mod constants;
mod contraction;
mod conversions;
mod division;
mod fma_exact;
mod fma_rounding;
mod identities;
mod legacy;
mod near_miss;
mod negation;
mod reassociation;
mod registry;
mod remark;
mod root;
mod shader;
mod splitting;
mod widening;

pub use near_miss::near_miss;
pub use registry::{Family, Rewrite, Rule};
pub use remark::{Obstacle, Remark};
pub use splitting::{SPLITTING, split_chain};

pub use crate::costs::Costs;
use crate::{Graph, OPS, Op};
use root::Root;

/// Lists the families once, for the documentation and for dispatch.
macro_rules! families {
    ($($family:ident),+) => {
        /// The families that [`rewrite`] tries, in order.
        pub static FAMILIES: &[&Family] = &[$(&$family::FAMILY),+];

        #[expect(non_camel_case_types, reason = "each is named as its module is")]
        enum Bit { $($family),+ }

        /// For each operation, a bit for each family with a rule for it. No root names a payload.
        static FAMILIES_OF: [u32; Op::COUNT] = {
            let (mut table, mut index) = ([0; Op::COUNT], 0);
            while index < Op::COUNT {
                $(table[index] |= ($family::has_rules(OPS[index].op) as u32) << Bit::$family as u32;)+
                index += 1;
            }
            table
        };

        #[inline]
        fn apply<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<Rewrite<G::Value>> {
            let families = FAMILIES_OF[root.op.index()];
            $(if families & 1 << Bit::$family as u32 != 0
                && let Some(rewrite) = $family::apply(g, root)
            {
                return Some(rewrite);
            })+
            None
        }
    };
}

// What removes an operation comes before what would hide it in an FMA.
families!(
    constants,
    identities,
    conversions,
    fma_exact,
    fma_rounding,
    legacy,
    shader,
    division,
    reassociation,
    contraction,
    chains,
    negation,
    widening
);

/// Whether any rule has `op` as its root.
#[inline]
pub fn has_rules(op: Op) -> bool {
    FAMILIES_OF[op.index()] != 0
}

/// Applies the first rule that fires on `root`, and returns its replacement.
///
/// Without `costs`, only the rules that are good on every target run. Rules read use counts, so
/// the host deletes what is dead before the next call. It offers each new value as a root in turn.
#[inline]
pub fn rewrite<G: Graph>(
    graph: &mut G,
    root: G::Value,
    costs: Option<&dyn Costs>,
) -> Option<G::Value> {
    Some(rewrite_named(graph, root, costs)?.replacement)
}

/// As [`rewrite`], and says which rule fired.
pub fn rewrite_named<G: Graph>(
    graph: &mut G,
    root: G::Value,
    costs: Option<&dyn Costs>,
) -> Option<Rewrite<G::Value>> {
    let op = graph.op(root).filter(|&op| has_rules(op))?;
    apply(graph, &Root::new(graph, root, op, costs))
}

/// The rule called `name`, and its family.
pub fn rule_named(name: &str) -> Option<(&'static Family, &'static Rule)> {
    let families = FAMILIES.iter().copied().chain([&SPLITTING]);
    let mut rules = families.flat_map(|family| family.rules.iter().map(move |rule| (family, rule)));
    rules.find(|(_, rule)| rule.name == name)
}
