//! Everyday identities of single float operations. Each keeps every bit that its flags do not free.

use super::{Root, registry::family, root::negate_if};
use crate::{
    Element, Flags, FloatClasses, FloatCondition, Graph,
    Op::{self, *},
    semantics::evaluate,
};

family! {
    "Identities", "folded", only_if may_match;

    add_zero on FAdd | FSub =>
        "`x + -0.0`, `x - 0.0` → `x`; so does the other zero, with `nsz` or if `x` is never -0.0" [
            "fadd(x, -0)", "fsub(x, 0)", "fadd.nsz(x, 0)", "fsub(sitofp(n:i8), -0)",
        ]
    subtract_from_zero on FSub =>
        "`-0.0 - x` → `-x`; so does `0.0 - x`, with `nsz`" ["fsub(-0, x)", "fsub.nsz(0, x)"]
    scale_by_one on FMul | FDiv =>
        "`x * ±1`, `x / ±1` → `±x`" ["fmul(x, 1)", "fmul(-1, x)", "fdiv(x, -1)"]
    scale_zero on FMul | FDiv =>
        "`x * 0`, `0 / x` → `0`, with `nsz`, and `nnan` unless `x` rules a NaN result out" [
            "fmul.nnan.nsz(x, 0)", "fmul.nsz(sitofp(n:i8), -0)", "fdiv.nnan.nsz(0, x)",
        ]
    cancel_operands on FSub | FDiv =>
        "`x - x` → `0.0`, `x / x` → `1`, with `nnan` unless `x` rules a NaN result out" [
            "fsub.nnan(x, x)", "fsub(uitofp(n:i8), uitofp(n:i8))", "fdiv.nnan(x, x)",
        ]
    magnitude_ignores_sign on FAbs =>
        "`abs(abs(x))`, `abs(copysign(x, y))` → `abs(x)`" [
            "fabs(fabs(x))", "fabs(copysign(x, y))",
        ]
    magnitude_of_positive on FAbs =>
        "`abs(x)` → `x`, if `x` is never negative or NaN" [
            "fabs(uitofp(n:i8))", "fabs(fmul.nnan(x, x))",
        ]
    extremum_of_one on MinNum | MaxNum | Minimum | Maximum =>
        "`min(x, x)`, `minnum(x, NaN)` → `x`, and the same for the maxima" [
            "minimum(x, x)", "maxnum(x, nan)", "minnum(undef, x)",
        ]
    select_extremum on Select =>
        "`x < y ? x : y` → `minnum(x, y)`, and its mirror images, with `nnan` and `nsz`" [
            "select.nnan.nsz(fcmp_olt(x, y), x, y)", "select.nnan.nsz(fcmp_ule(x, y), y, x)",
        ]
    convert_twice on FExt | FTrunc =>
        "a conversion of an extension → one conversion, or none" [
            "ftrunc(fext:f32(x:f16))", "fext:f64(fext:f32(x:f16))", "ftrunc:f32(fext:f64(x:f16))",
            "ftrunc(fext:f64(x:f32))",
        ]
    narrow_arithmetic on FTrunc =>
        "`+ - * / sqrt` on singles, done in doubles and rounded back → the same in singles" [
            "ftrunc:f32(fadd:f64(fext(x:f32), fext(y:f32)))",
            "ftrunc:f32(fmul:f64(fext(x:f32), 1.5))",
            "ftrunc:f32(fdiv:f64(3, fext(x:f32)))",
            "ftrunc:f32(sqrt:f64(fext(x:f32)))",
        ]
    small_power on Pow =>
        "`pow(x, N)` → `1 / x`, `1`, `x` or `x * x`, for N from -1 to 2" [
            "pow(x, -1)", "pow(x, 0)", "pow(x, 1)", "pow(x, 2)",
        ]
}

fn may_match<V: Copy + Eq>(root: &Root<V>) -> bool {
    match root.op {
        Select => root.has(Flags::NNAN | Flags::NSZ),
        FAdd | FMul => root.has_constant(),
        _ => true,
    }
}

/// `-0.0 + 0.0` is `0.0`, so only adding -0.0 leaves every value alone.
fn add_zero<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let zero = root
        .bits(g, 1)
        .filter(|&bits| root.ty.format().magnitude(bits) == 0)?;
    let adds_negative_zero = (zero != 0) == (root.op == FAdd);
    (adds_negative_zero || root.has(Flags::NSZ) || root.is_never(g, 0, FloatClasses::NEGATIVE_ZERO))
        .then_some(root.operands[0])
}

fn subtract_from_zero<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let zero = root
        .bits(g, 0)
        .filter(|&bits| root.ty.format().magnitude(bits) == 0)?;
    (zero != 0 || root.has(Flags::NSZ)).then(|| negate_if(g, true, root.operands[1], root.flags))
}

fn scale_by_one<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let (format, bits) = (root.ty.format(), root.bits(g, 1)?);
    (format.magnitude(bits) == format.one())
        .then(|| negate_if(g, bits != format.one(), root.operands[0], root.flags))
}

fn scale_zero<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let (zero, other, gives_nan) = match root.op {
        FMul => (1, 0, FloatClasses::NAN | FloatClasses::INFINITY),
        _ => (0, 1, FloatClasses::NAN | FloatClasses::ZERO),
    };
    let is_zero = root.ty.format().magnitude(root.bits(g, zero)?) == 0;
    (is_zero
        && root.has(Flags::NSZ)
        && (root.has(Flags::NNAN) || root.is_never(g, other, gives_nan)))
    .then_some(root.operands[zero])
}

fn cancel_operands<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let (result, gives_nan) = match root.op {
        FSub => (0, !FloatClasses::FINITE),
        _ => (
            root.ty.format().one(),
            !FloatClasses::FINITE | FloatClasses::ZERO,
        ),
    };
    let [a, b, _] = root.operands;
    (a == b && (root.has(Flags::NNAN) || root.is_never(g, 0, gives_nan)))
        .then(|| root.build_bits(g, result))
}

fn magnitude_ignores_sign<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let inner = root.operands[0];
    matches!(root.sources[0], Some(FAbs | CopySign))
        .then(|| g.build(FAbs, [g.operand(inner, 0)], root.flags & g.flags(inner)))
}

/// `abs` clears the sign of a NaN too, and arithmetic may give a NaN either sign.
fn magnitude_of_positive<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    root.is_never(g, 0, !FloatClasses::POSITIVE)
        .then_some(root.operands[0])
}

fn extremum_of_one<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let [a, b, _] = root.operands;
    let is_ignored = |index: usize| {
        let is_nan = root
            .bits(g, index)
            .is_some_and(|bits| root.ty.format().is_nan(bits));
        matches!(root.op, MinNum | MaxNum) && (is_nan || root.is_undefined[index])
    };
    if a == b || is_ignored(1) {
        Some(a)
    } else {
        is_ignored(0).then_some(b)
    }
}

/// The two differ only between zeros, and where the selection would give a NaN. Its `nnan` says
/// nothing of the value that it passes over, so `minnum` may not have that flag.
fn select_extremum<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    use FloatCondition::*;
    let [test, x, y] = root.operands;
    let Some(FCmp(condition)) = root.sources[0] else {
        return None;
    };
    let condition = match [g.operand(test, 0), g.operand(test, 1)] {
        compared if compared == [x, y] => condition,
        compared if compared == [y, x] => condition.swapped(),
        _ => return None,
    };
    let op = match condition {
        Olt | Ole | Ult | Ule => MinNum,
        Ogt | Oge | Ugt | Uge => MaxNum,
        _ => return None,
    };
    Some(g.build(op, [x, y], root.flags - Flags::NNAN - Flags::NINF))
}

/// An extension is exact.
fn convert_twice<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let [source] = g.operands(root.operands[0], FExt)?;
    let from = g.ty(source);
    let op = match from.lane_bits().cmp(&root.ty.lane_bits()) {
        std::cmp::Ordering::Less => FExt,
        std::cmp::Ordering::Equal => return (from == root.ty).then_some(source),
        std::cmp::Ordering::Greater => FTrunc,
    };
    Some(g.build_as(
        op,
        root.ty,
        &[source],
        root.flags & g.flags(root.operands[0]),
    ))
}

/// A double has over twice the precision of a single, so the first rounding never shows.
fn narrow_arithmetic<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let wide = root.operands[0];
    let op = root.sources[0].filter(|op| matches!(op, FAdd | FSub | FMul | FDiv | Sqrt))?;
    if root.ty.element() != Element::F32 || !g.has_one_use(wide) {
        return None;
    }
    let as_single = |g: &G, operand| {
        let constant = g.constant(operand)?;
        let narrow = evaluate(FTrunc, root.ty, &[(g.ty(wide), &constant)])?;
        let is_exact = evaluate(FExt, g.ty(wide), &[(root.ty, &narrow)])? == constant;
        // A subnormal single may be flushed, where the double would not be.
        (is_exact && root.is_in(&narrow, !FloatClasses::SUBNORMAL)).then_some(narrow)
    };
    let extended = |g: &G, operand| {
        let [source] = g.operands(operand, FExt)?;
        (g.ty(source) == root.ty).then_some(source)
    };
    let arity = op.info().arity;
    let mut operands = [g.operand(wide, 0), g.operand(wide, arity - 1)];
    if !(operands.iter()).all(|&v| extended(g, v).is_some() || as_single(g, v).is_some()) {
        return None;
    }
    for operand in &mut operands[..arity] {
        *operand = match as_single(g, *operand) {
            Some(constant) => g.build_constant(root.ty, constant),
            None => g.operand(*operand, 0),
        };
    }
    Some(g.build_as(op, root.ty, &operands[..arity], root.flags & g.flags(wide)))
}

/// Each result is the correctly rounded power, which is within any library's error bound.
fn small_power<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let (format, x) = (root.ty.format(), root.operands[0]);
    match format.to_f64(root.bits(g, 1)?) {
        -1.0 => {
            let one = root.build_bits(g, format.one());
            Some(g.build(FDiv, [one, x], root.flags))
        }
        0.0 => Some(root.build_bits(g, format.one())),
        1.0 => Some(x),
        2.0 => Some(g.build(FMul, [x, x], root.flags)),
        _ => None,
    }
}
