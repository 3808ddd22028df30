//! Simplifications of a product that add or drop a rounding. A plain `fma` allows neither.

use super::{Root, registry::family};
use crate::{
    Flags, Graph,
    Op::{self, *},
};

family! {
    "FMA folds that round", "folded", only_if may_match;

    fmuladd_constant_product on FMulAdd =>
        "`fmuladd(A, B, c)` → `c + A*B`, with the product rounded" [
            "fmuladd(1.0009765625, 1.0009765625, c)",
        ]
    square_of_root on FMul | Fma | FMulAdd, under REASSOC =>
        "`sqrt(x) * sqrt(x)` → `x`, also as the product of an FMA, with `nnan` and `nsz`" [
            "fmul.reassoc.nnan.nsz(sqrt.reassoc(x), sqrt.reassoc(x))",
            "fma.reassoc.nnan.nsz(sqrt.reassoc(x), sqrt.reassoc(x), c)",
        ]
}

fn may_match<V: Copy + Eq>(root: &Root<V>) -> bool {
    root.is_constant[0] || root.sources[0] == Some(Sqrt)
}

fn fmuladd_constant_product<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let [a, b, c] = root.operands;
    let product = root.fold(FMul, &g.constant(a)?, &g.constant(b)?)?;
    let product = g.build_constant(root.ty, product);
    Some(g.build(FAdd, [c, product], root.flags))
}

/// The root of a negative `x` is NaN, and the square of the root of -0.0 is +0.0.
fn square_of_root<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let [a, b, c] = root.operands;
    let ([x], [y]) = (g.operands(a, Sqrt)?, g.operands(b, Sqrt)?);
    let flags = root.flags & g.flags(a) & g.flags(b);
    if x != y || !flags.contains(Flags::REASSOC) || !root.has(Flags::NNAN | Flags::NSZ) {
        return None;
    }
    Some(if root.op == FMul {
        x
    } else {
        g.build(FAdd, [x, c], flags)
    })
}
