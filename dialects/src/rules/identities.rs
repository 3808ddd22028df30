//! Everyday identities of single float operations. Each keeps every bit that its flags do not free.

use super::{Root, registry::family, root::negate_if};
use crate::{
    Flags, FloatClasses, FloatCondition, Graph,
    Op::{self, *},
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
    copy_known_sign on CopySign =>
        "`copysign(x, A)` → `±abs(x)`" ["copysign(x, 3)", "copysign(x, -0)"]
    round_integer on Floor | Ceil | RoundToZero | RoundAway | RoundEven =>
        "a rounding of a rounded or converted integer → that integer" [
            "floor(roundeven(x))", "ceil(sitofp(n:i16))",
        ]
    extremum_of_one on MinNum | MaxNum | Minimum | Maximum =>
        "`min(x, x)`, `minnum(x, NaN)` → `x`, and the same for the maxima" [
            "minimum(x, x)", "maxnum(x, nan)", "minnum(undef, x)",
        ]
    select_extremum on Select =>
        "`x < y ? x : y` → `minnum(x, y)`, and its mirror images, with `nnan` and `nsz`" [
            "select.nnan.nsz(fcmp_olt(x, y), x, y)", "select.nnan.nsz(fcmp_ule(x, y), y, x)",
        ]
    small_power on Pow =>
        "`pow(x, N)` → `1 / x`, `1`, `x` or `x * x`, for N from -1 to 2; \
         `pow(x, 0.5)` → `sqrt(x)`, with `ninf` and `nsz`" [
            "pow(x, -1)", "pow(x, 0)", "pow(x, 1)", "pow(x, 2)", "pow.ninf.nsz(x, 0.5)",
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

fn copy_known_sign<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let is_negative = root.bits(g, 1)? & root.ty.format().sign_bit() != 0;
    let magnitude = g.build(FAbs, [root.operands[0]], root.flags);
    Some(negate_if(g, is_negative, magnitude, root.flags))
}

fn round_integer<G: Graph>(_: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let is_integer = matches!(
        root.sources[0]?,
        Floor | Ceil | RoundToZero | RoundAway | RoundEven | SIToFP | UIToFP
    );
    is_integer.then_some(root.operands[0])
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

/// Each result is the correctly rounded power, which is within any library's error bound.
fn small_power<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let (format, x) = (root.ty.format(), root.operands[0]);
    match format.to_f64(root.bits(g, 1)?) {
        -1.0 => {
            let one = root.build_bits(g, format.one());
            Some(g.build(FDiv, [one, x], root.flags))
        }
        0.0 => Some(root.build_bits(g, format.one())),
        // The power of -0.0 and of -inf is positive.
        0.5 if root.has(Flags::NINF | Flags::NSZ) => Some(g.build(Sqrt, [x], root.flags)),
        1.0 => Some(x),
        2.0 => Some(g.build(FMul, [x, x], root.flags)),
        _ => None,
    }
}
