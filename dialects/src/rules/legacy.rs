//! Legacy multiplies, whose product is +0.0 when a factor is a zero, as ordinary arithmetic.

use super::{Root, registry::family};
use crate::{
    Flags, FloatClasses, Graph,
    Op::{self, *},
    analysis::has_negative_zero_product,
};

family! {
    "Legacy multiplies", "made ordinary", only_if Root::any;

    legacy_by_zero on FMulLegacy | FmaLegacy =>
        "`fmul_legacy(x, 0)` → `+0.0`, and `fma_legacy(x, 0, c)` → `c + 0.0`" [
            "fmullegacy(x, -0)", "fmullegacy(undef, x)", "fmalegacy(0, x, c)",
        ]
    ordinary_multiply on FMulLegacy =>
        "`fmul_legacy(a, b)` → `a * b` if no zero can meet an infinity or NaN; \
         `fma(a, b, +0.0)` if the product may be -0.0 and there is no `nsz`" [
            "fmullegacy.nsz(x, 12.25)",
            "fmullegacy(x, -7.25)",
            "fmullegacy(x, x)",
            "fmullegacy(uitofp(m:i8), uitofp(n:i8))",
            "fmullegacy(sitofp(m:i8), sitofp(n:i8))",
            "fmullegacy.nnan.ninf.nsz(x, y)",
            "[flush] fmullegacy.nsz(x, 2)",
        ]
    ordinary_fma on FmaLegacy =>
        "`fma_legacy(a, b, c)` → `fma(a, b, c)` if no zero can meet an infinity or NaN; \
         given a target, `fma(a, b, c + 0.0)` if both may be -0.0 and there is no `nsz`" [
            "fmalegacy.nsz(x, -7.25, c)",
            "fmalegacy(x, -7.25, 2)",
            "fmalegacy(x, x, c)",
            "[aarch64] fmalegacy(x, -7.25, c)",
        ]
}

/// How an ordinary product compares with the legacy one.
enum Difference {
    None,
    /// It is -0.0 where the legacy one is +0.0.
    ZeroSign,
}

/// `None` if the ordinary product may be NaN where the legacy one is zero.
fn difference<G: Graph>(g: &G, root: &Root<G::Value>) -> Option<Difference> {
    if root.operands[0] == root.operands[1] {
        return Some(Difference::None);
    }
    let (a, b) = (root.classes(g, 0), root.classes(g, 1));
    let overrides = |a: FloatClasses, b: FloatClasses| {
        a.intersects(FloatClasses::ZERO) && b.intersects(!FloatClasses::FINITE)
    };
    if overrides(a, b) || overrides(b, a) {
        None
    } else if has_negative_zero_product(a, b) && !root.has(Flags::NSZ) {
        Some(Difference::ZeroSign)
    } else {
        Some(Difference::None)
    }
}

/// An undefined value may be taken for a zero.
fn legacy_by_zero<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let is_zero = |index: usize| {
        let constant = g.constant(root.operands[index]);
        root.is_undefined[index] || constant.is_some_and(|c| root.is_in(&c, FloatClasses::ZERO))
    };
    let zero = (is_zero(0) || is_zero(1)).then(|| root.build_bits(g, 0))?;
    Some(match root.op {
        FMulLegacy => zero,
        _ => g.build(FAdd, [root.operands[2], zero], root.flags),
    })
}

/// Adding +0.0 inside an FMA changes an exact -0.0, and nothing else.
fn ordinary_multiply<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let [a, b, _] = root.operands;
    Some(match difference(g, root)? {
        Difference::None => g.build(FMul, [a, b], root.flags),
        Difference::ZeroSign => {
            let zero = root.build_bits(g, 0);
            g.build(Fma, [a, b, zero], root.flags)
        }
    })
}

/// The sign of a zero product shows only beside an addend of -0.0.
fn ordinary_fma<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let [a, b, mut c] = root.operands;
    if matches!(difference(g, root)?, Difference::ZeroSign)
        && !root.is_never(g, 2, FloatClasses::NEGATIVE_ZERO)
    {
        root.costs?;
        let zero = root.build_bits(g, 0);
        c = g.build(FAdd, [c, zero], Flags::NONE);
    }
    Some(g.build(Fma, [a, b, c], root.flags))
}
