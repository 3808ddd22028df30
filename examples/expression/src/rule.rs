//! A rule that this language wants and rust-opt lacks.

use rust_opt::rules::{Flags, Graph, Op, Rule};

/// `a*a - b*b` → `(a + b) * (a - b)`, which does not cancel when `a` is close to `b`.
pub struct DifferenceOfSquares;

impl Rule for DifferenceOfSquares {
    fn rewrite<G: Graph>(&self, g: &mut G, root: G::Value) -> Option<G::Value> {
        let [left, right] = g.operands(root, Op::FSub)?;
        let ([a, a2], [b, b2]) = (g.operands(left, Op::FMul)?, g.operands(right, Op::FMul)?);
        // All three roundings change, so all three must allow it.
        let flags = g.flags(root) & g.flags(left) & g.flags(right);
        (a == a2 && b == b2 && flags.contains(Flags::REASSOC | Flags::NSZ)).then(|| {
            let sum = g.build(Op::FAdd, [a, b], flags);
            let difference = g.build(Op::FSub, [a, b], flags);
            g.build(Op::FMul, [sum, difference], flags)
        })
    }
}
