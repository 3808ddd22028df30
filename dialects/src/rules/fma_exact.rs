//! Simplifications of a multiply-add that cannot add a rounding, and so hold for `fma` as it is.

use super::{Root, registry::family};
use crate::{
    Flags, FloatClasses, Graph,
    Op::{self, *},
    analysis::has_negative_zero_product,
    semantics::exact_product,
};

family! {
    "FMA folds that cannot round", "folded", only_if may_match;

    fma_by_one on Fma | FMulAdd =>
        "`fma(x, ±1, c)` → `c ± x`" ["fma(x, 1, c)", "fma(-1, x, c)", "fmuladd(x, 1, c)"]
    fma_by_zero on Fma | FMulAdd =>
        "`fma(x, 0, c)` → `c`, with `nnan` or a finite `x`, and `nsz` or a `c` that is never -0.0" [
            "fma.nnan.nsz(x, 0, c)", "fma.nnan(x, -0, 2)", "fmuladd.nsz(sitofp(n:i8), 0, c)",
        ]
    fma_plus_zero on Fma | FMulAdd =>
        "`fma(a, b, -0.0)` → `a * b`; so does +0.0, with `nsz` or if the product is never -0.0" [
            "fma(a, b, -0)", "fma.nsz(a, b, 0)", "fmuladd(a, a, 0)",
        ]
    fma_exact_product on Fma | FMulAdd =>
        "`fma(A, B, c)` → `c + A*B`, if `A*B` is exact" [
            "fma(2.5, 3, c)", "fma:2xf16(<2.5, -0>, <3, 7>, c)",
        ]
    square_drops_abs on FMul | Fma | FMulAdd | Fmad | FMulLegacy | FmaLegacy =>
        "`abs(x) * abs(x)` → `x * x`, in any multiply or multiply-add" [
            "fmul(fabs(x), fabs(x))", "fma(fabs(x), fabs(x), c)",
        ]
}

fn may_match<V: Copy + Eq>(root: &Root<V>) -> bool {
    root.has_constant() || root.sources[0] == Some(FAbs)
}

fn fma_by_one<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let ([x, _, c], format) = (root.operands, root.ty.format());
    match root.bits(g, 1)? {
        bits if bits == format.one() => Some(g.build(FAdd, [x, c], root.flags)),
        bits if format.magnitude(bits) == format.one() => Some(g.build(FSub, [c, x], root.flags)),
        _ => None,
    }
}

/// An infinite `x` gives NaN, and a product of +0.0 turns an addend of -0.0 into +0.0.
fn fma_by_zero<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    (root.ty.format().magnitude(root.bits(g, 1)?) == 0
        && (root.has(Flags::NNAN) || root.is_never(g, 0, !FloatClasses::FINITE))
        && (root.has(Flags::NSZ) || root.is_never(g, 2, FloatClasses::NEGATIVE_ZERO)))
    .then_some(root.operands[2])
}

/// A product that underflows keeps its sign either way; only an exact -0.0 is lost to +0.0.
fn fma_plus_zero<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let zero = root
        .bits(g, 2)
        .filter(|&bits| root.ty.format().magnitude(bits) == 0)?;
    let [a, b, _] = root.operands;
    (zero != 0
        || a == b
        || root.has(Flags::NSZ)
        || !has_negative_zero_product(root.classes(g, 0), root.classes(g, 1)))
    .then(|| g.build(FMul, [a, b], root.flags))
}

/// An addition may flush a subnormal operand, while an FMA never flushes its product.
fn fma_exact_product<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let [a, b, c] = root.operands;
    let product = exact_product(root.ty, &g.constant(a)?, &g.constant(b)?)?;
    if g.denormals().may_flush(root.ty.element()) && !root.is_in(&product, !FloatClasses::SUBNORMAL)
    {
        return None;
    }
    let product = g.build_constant(root.ty, product);
    Some(g.build(FAdd, [c, product], root.flags))
}

/// A square has no sign.
fn square_drops_abs<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let [a, b, c] = root.operands;
    let ([x], [y]) = (g.operands(a, FAbs)?, g.operands(b, FAbs)?);
    let operands = &[x, x, c][..root.op.info().arity];
    (x == y).then(|| g.build_as(root.op, root.ty, operands, root.flags))
}
