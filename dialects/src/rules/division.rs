//! Divisions as multiplications.

use super::{Root, registry::family};
use crate::{
    Constant, Flags, FloatClasses, Graph,
    Op::{self, *},
    analysis::{SplatOf, splat_of},
    semantics::exact_product,
};

/// How many users of a divisor are searched for another division.
const MAX_USERS: usize = 32;

family! {
    "Division", "made a multiplication", only_if has_variable_dividend;

    divide_by_power_of_two on FDiv =>
        "`x / A` → `x * (1/A)`, if `1/A` is exact and both are normal" [
            "fdiv(x, 4)", "fdiv:2xf16(x, <-0.5, 2>)",
        ]
    divide_by_constant on FDiv, under ARCP =>
        "`x / A` → `x * (1/A)`, if both are normal" ["fdiv.arcp(x, 3)"]
    divide_once on FDiv, under REASSOC | ARCP =>
        "`(x / y) / z` → `x / (y*z)`, and `x / (y / z)` → `(x*z) / y`" [
            "fdiv.reassoc.arcp(fdiv.reassoc.arcp(x, y), z)",
            "fdiv.reassoc.arcp(x, fdiv.reassoc.arcp(y, z))",
        ]
    divide_by_splat on FDiv, under ARCP =>
        "`x / splat(d)` → `x * splat(1 / d)`, given a target" [
            "[aarch64] fdiv.arcp:2xf16(x, splat(d))",
        ]
    share_reciprocal on FDiv, under ARCP =>
        "`x / d` → `x * (1 / d)`, given a target, if the block has another such division by `d`" [
            "[aarch64] fdiv.arcp(x, d), fdiv.arcp(y, d)",
            "[gfx1030] fdiv.arcp(x, d), fdiv.arcp(1, d)",
        ]
}

fn has_variable_dividend<V>(root: &Root<V>) -> bool {
    !root.is_constant[0]
}

/// A subnormal reciprocal has lost precision, and may be flushed.
fn reciprocal_of_divisor<G: Graph>(g: &G, root: &Root<G::Value>) -> Option<(Constant, Constant)> {
    let divisor = g.constant(root.operands[1])?;
    let reciprocal = root.fold(FDiv, &Constant::Splat(root.ty.format().one()), &divisor)?;
    (root.is_in(&divisor, FloatClasses::NORMAL) && root.is_in(&reciprocal, FloatClasses::NORMAL))
        .then_some((divisor, reciprocal))
}

fn multiply_by<G: Graph>(g: &mut G, root: &Root<G::Value>, factor: Constant) -> G::Value {
    let factor = g.build_constant(root.ty, factor);
    g.build(FMul, [root.operands[0], factor], root.flags)
}

fn divide_by_power_of_two<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let (divisor, reciprocal) = reciprocal_of_divisor(g, root)?;
    (exact_product(root.ty, &divisor, &reciprocal)?.splat() == Some(root.ty.format().one()))
        .then(|| multiply_by(g, root, reciprocal))
}

fn divide_by_constant<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let (_, reciprocal) = reciprocal_of_divisor(g, root)?;
    root.has(Flags::ARCP)
        .then(|| multiply_by(g, root, reciprocal))
}

fn divide_once<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let side = (0..2).find(|&side| {
        let inner = root.operands[side];
        root.sources[side] == Some(FDiv)
            && (root.flags & g.flags(inner)).contains(Flags::REASSOC | Flags::ARCP)
            && g.has_one_use(inner)
            && g.is_beside_root(inner)
    })?;
    let (inner, other) = (root.operands[side], root.operands[1 - side]);
    let ([dividend, divisor], flags) = (g.operands(inner, FDiv)?, root.flags & g.flags(inner));
    let product = g.build(FMul, [divisor, other], flags);
    let operands = if side == 0 {
        [dividend, product]
    } else {
        [product, dividend]
    };
    Some(g.build(FDiv, operands, flags))
}

fn build_reciprocal<G: Graph>(g: &mut G, divisor: G::Value, flags: Flags) -> G::Value {
    let ty = g.ty(divisor);
    let one = g.build_constant(ty, Constant::Splat(ty.format().one()));
    g.build(FDiv, [one, divisor], flags)
}

fn divide_by_splat<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let [x, divisor, _] = root.operands;
    if root.costs.is_none() || !root.has(Flags::ARCP) || root.ty.lanes() == 1 {
        return None;
    }
    let SplatOf::Scalar(scalar) = splat_of(g, divisor)? else {
        return None;
    };
    let reciprocal = build_reciprocal(g, scalar, root.flags);
    let reciprocal = g.build_as(Splat, root.ty, &[reciprocal], Flags::NONE);
    Some(g.build(FMul, [x, reciprocal], root.flags))
}

/// Each division builds its own reciprocal, and value numbering merges them. Plain
/// canonicalization does none, so this waits for a target. Equal flags let the merge happen.
fn share_reciprocal<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let [x, divisor, _] = root.operands;
    if root.costs.is_none() || !root.has(Flags::ARCP) || root.is_constant[1] {
        return None;
    }
    let would_share = |user| {
        let Some([dividend, by]) = g.operands(user, FDiv) else {
            return false;
        };
        let one = Constant::Splat(root.ty.format().one());
        (user != root.value && by == divisor && g.flags(user) == root.flags)
            && g.is_beside_root(user)
            && g.constant(dividend).is_none_or(|dividend| dividend == one)
    };
    let is_shared = g.users(divisor).take(MAX_USERS).flatten().any(would_share);
    let reciprocal = is_shared.then(|| build_reciprocal(g, divisor, root.flags))?;
    Some(g.build(FMul, [x, reciprocal], root.flags))
}
