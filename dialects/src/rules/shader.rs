//! The rest of AMDGPU's shader maths, and class tests.

use super::{Root, registry::family};
use crate::{
    Constant, Element, Flags, FloatClasses, FloatCondition, Graph,
    Op::{self, *},
};

family! {
    "Shader maths", "folded", only_if Root::any;

    reciprocal_of_root on Rcp, under CONTRACT =>
        "`rcp(sqrt(x))` → `rsq(x)`" ["rcp.contract(sqrt.contract(x))"]
    fraction_of_fraction on Fract => "`fract(fract(x))` → `fract(x)`" ["fract(fract(x))"]
    median_with_nan on FMed3 =>
        "`fmed3(x, y, NaN)` → `minnum(x, y)`" ["fmed3(x, y, nan)", "fmed3(undef, x, y)"]
    median_with_infinity on FMed3 =>
        "`fmed3(x, y, ±inf)` → `maxnum(x, y)` or `minnum(x, y)`, if NaNs cannot tell them apart" [
            "fmed3(x, 2, inf)", "fmed3.nnan(x, -inf, y)",
        ]
    narrow_median on FMed3 =>
        "`fmed3` of three extended values → the extended `fmed3`" [
            "fmed3:f32(fext(x:f16), fext(y:f16), fext(z:f16))",
        ]
    scale_nothing on Ldexp =>
        "`ldexp(x, 0)` → `x`, and so for any exponent if `x` is zero or infinite" [
            "ldexp(x, 0:i32)", "ldexp(-inf, n:i32)", "ldexp(x, undef:i32)",
        ]
    scale_by_constant on Ldexp =>
        "`ldexp(x, N)` → `x * 2^N`, if `2^N` is normal" ["ldexp(x, 3:i32)", "ldexp(x, -5:i32)"]
    known_class on IsClass(_) =>
        "a class test that the analysis decides → its answer" [
            "isclass_3(sitofp(n:i8))", "isclass_963(fabs(x))",
        ]
    class_of_magnitude on IsClass(_) =>
        "a class test of `abs(x)` → one of `x`" ["isclass_544(fabs(x))"]
    class_by_comparison on IsClass(_) =>
        "a test for NaN or for anything else → a comparison" ["isclass_3(x)", "isclass_1020(x)"]
}

/// The square root's own rounding goes.
fn reciprocal_of_root<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let [x] = g.operands(root.operands[0], Sqrt)?;
    let flags = root.flags & g.flags(root.operands[0]);
    (flags.contains(Flags::CONTRACT) && g.has_one_use(root.operands[0]))
        .then(|| g.build(Rsq, [x], flags))
}

fn fraction_of_fraction<G: Graph>(_: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    (root.sources[0] == Some(Fract)).then_some(root.operands[0])
}

/// The indices of the two operands of a median besides the one at `index`.
fn others(index: usize) -> [usize; 2] {
    [[1, 2], [0, 2], [0, 1]][index]
}

fn median_with_nan<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let is_nan = |index| {
        root.bits(g, index)
            .is_some_and(|bits| root.ty.format().is_nan(bits))
    };
    let nan = (0..3).find(|&index| root.is_undefined[index] || is_nan(index))?;
    Some(g.build(
        MinNum,
        others(nan).map(|index| root.operands[index]),
        root.flags,
    ))
}

/// Beside a NaN the median is the least of the rest: -inf always, and +inf if both are NaN.
fn median_with_infinity<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let format = root.ty.format();
    let (infinity, bits) = (0..3)
        .filter_map(|index| Some((index, root.bits(g, index)?)))
        .find(|&(_, bits)| format.magnitude(bits) == format.infinity())?;
    let [x, y] = others(infinity).map(|index| root.is_never(g, index, FloatClasses::NAN));
    let op = match bits == format.infinity() {
        true if x || y => MaxNum,
        false if x && y => MinNum,
        _ => return None,
    };
    Some(g.build(
        op,
        others(infinity).map(|index| root.operands[index]),
        root.flags,
    ))
}

/// An extension keeps the order. AMDGPU has no median of `bf16`.
fn narrow_median<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    if root.sources != [Some(FExt); 3] || !root.operands.iter().all(|&v| g.has_one_use(v)) {
        return None;
    }
    let narrow = root.operands.map(|operand| g.operand(operand, 0));
    let ty = g.ty(narrow[0]);
    if ty.element() == Element::BF16 || narrow.iter().any(|&v| g.ty(v) != ty) {
        return None;
    }
    let median = g.build(FMed3, narrow, root.flags);
    Some(g.build_as(FExt, root.ty, &[median], Flags::NONE))
}

fn scale_nothing<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let is_fixed = |constant| root.is_in(&constant, FloatClasses::ZERO | FloatClasses::INFINITY);
    let x = root.operands[0];
    (root.is_undefined[1] || root.bits(g, 1) == Some(0) || g.constant(x).is_some_and(is_fixed))
        .then_some(x)
}

/// Both round the exact result once.
fn scale_by_constant<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let ([x, exponent, _], format) = (root.operands, root.ty.format());
    let exponent = i32::try_from(g.ty(exponent).signed(root.bits(g, 1)?)).ok()?;
    let is_normal = (format.min_exponent()..=format.max_exponent()).contains(&exponent);
    let power = is_normal.then(|| root.build_bits(g, format.power_of_two(exponent)))?;
    Some(g.build(FMul, [x, power], root.flags))
}

fn tested<V>(root: &Root<V>) -> FloatClasses {
    match root.op {
        IsClass(classes) => classes,
        _ => unreachable!("the table says so"),
    }
}

fn known_class<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let possible = root.classes(g, 0);
    if tested(root).contains(possible) {
        Some(root.build_bits(g, root.ty.lane_mask()))
    } else {
        (!tested(root).intersects(possible)).then(|| root.build_bits(g, 0))
    }
}

fn class_of_magnitude<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let [x] = g.operands(root.operands[0], FAbs)?;
    let positive = tested(root) - FloatClasses::NEGATIVE;
    Some(g.build_as(
        IsClass(positive | positive.negated()),
        root.ty,
        &[x],
        root.flags,
    ))
}

fn class_by_comparison<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let condition = match tested(root) {
        FloatClasses::NAN => FloatCondition::Unordered,
        classes if classes == !FloatClasses::NAN => FloatCondition::Ordered,
        _ => return None,
    };
    let x = root.operands[0];
    let zero = g.build_constant(g.ty(x), Constant::Splat(0));
    Some(g.build_as(FCmp(condition), root.ty, &[x, zero], Flags::NONE))
}
