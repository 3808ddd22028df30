//! Constants that meet, and terms that cancel, when operations are regrouped.
//!
//! A merged constant must be normal: one that overflows or underflows would spoil every result.

use super::{
    Root,
    registry::family,
    root::{negated_constant, with_constant},
};
use crate::{
    Constant, Flags, FloatClasses, Graph,
    Op::{self, *},
};

family! {
    "Reassociation", "regrouped", only_if may_regroup;

    merge_factors on FMul | Fma | FMulAdd, under REASSOC =>
        "`(x * A) * B` → `x * (A*B)`, also as the product of an FMA" [
            "fmul.reassoc(fmul.reassoc(x, 3), -5)", "fma.reassoc(fmul.reassoc(3, x), 5, c)",
        ]
    merge_into_dividend on FMul, under REASSOC =>
        "`(A / x) * B` → `(A*B) / x`" ["fmul.reassoc(fdiv.reassoc(3, x), 5)"]
    merge_offsets on FAdd | FSub, under REASSOC =>
        "`(x + A) + B` → `x + (A+B)`, with subtractions anywhere" [
            "fadd.reassoc(fadd.reassoc(x, 3), 5)",
            "fsub.reassoc(fadd.reassoc(x, 3), 3)",
            "fsub.reassoc(5, fsub.reassoc(x, 3))",
            "fadd.reassoc(fsub.reassoc(3, x), 5)",
        ]
    merge_into_addend on FAdd | FSub, under REASSOC =>
        "`fma(a, b, A) ± B` → `fma(a, b, A±B)`" ["fsub.reassoc(fma.reassoc(a, b, 3), 5)"]
    merge_multiples on FAdd | FSub | Fma | FMulAdd, under REASSOC =>
        "`x*A ± x*B`, `x*A ± x` → `x * (A±B)`, also as an FMA, with `nsz`" [
            "fadd.reassoc.nsz(fmul.reassoc(x, 3), fmul.reassoc(x, -5))",
            "fsub.reassoc.nsz(x, fmul.reassoc(x, 3))",
            "fma.reassoc.nsz(x, 3, fmul.reassoc(x, 5))",
            "fma.reassoc.nsz(x, 3, fneg(x))",
        ]
    cancel_term on FAdd | FSub, under REASSOC =>
        "`(x + y) - y`, `(x - y) + y` → `x`, with `nsz`" [
            "fsub.reassoc.nsz(fadd.reassoc(y, x), y)", "fadd.reassoc.nsz(y, fsub.reassoc(x, y))",
        ]
    divide_by_own_root on FDiv, under REASSOC =>
        "`x / sqrt(x)` → `sqrt(x)`, with `nnan`" ["fdiv.reassoc.nnan(x, sqrt.reassoc(x))"]
    root_of_square on Sqrt, under REASSOC =>
        "`sqrt(x * x)` → `abs(x)`" ["sqrt.reassoc(fmul.reassoc(x, x))"]
}

fn may_regroup<V: Copy + Eq>(root: &Root<V>) -> bool {
    root.has(Flags::REASSOC)
}

/// The flags common to the root and `inner`, if they allow regrouping the two.
fn common_flags<G: Graph>(g: &G, root: &Root<G::Value>, inner: G::Value) -> Option<Flags> {
    Some(root.flags & g.flags(inner)).filter(|flags| flags.contains(Flags::REASSOC))
}

fn normal<V: Copy + Eq>(root: &Root<V>, constant: Constant) -> Option<Constant> {
    root.is_in(&constant, FloatClasses::NORMAL)
        .then_some(constant)
}

/// A sum of constants that cancels is exact.
fn merged_offset<V: Copy + Eq>(root: &Root<V>, a: &Constant, b: &Constant) -> Option<Constant> {
    let sum = root.fold(FAdd, a, b)?;
    root.is_in(&sum, FloatClasses::NORMAL | FloatClasses::ZERO)
        .then_some(sum)
}

fn merge_factors<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let [inner, outer, addend] = root.operands;
    let (b, (x, a)) = (g.constant(outer)?, with_constant(g, inner, FMul)?);
    let flags = common_flags(g, root, inner)?;
    let factor = normal(root, root.fold(FMul, &a, &b)?)?;
    let operands = [x, g.build_constant(root.ty, factor), addend];
    Some(g.build_as(root.op, root.ty, &operands[..root.op.info().arity], flags))
}

fn merge_into_dividend<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let [inner, b, _] = root.operands;
    let [a, x] = g.operands(inner, FDiv)?;
    // A second division would cost more than the multiply.
    let flags = common_flags(g, root, inner).filter(|_| g.has_one_use(inner))?;
    let dividend = normal(root, root.fold(FMul, &g.constant(a)?, &g.constant(b)?)?)?;
    let dividend = g.build_constant(root.ty, dividend);
    Some(g.build(FDiv, [dividend, x], flags))
}

/// `constant + value`, or `constant - value`.
struct Offset<V> {
    constant: Constant,
    value: V,
    subtracts: bool,
}

/// The constant is not zero, so a zero result can only come from cancelling, and is +0.0.
fn as_offset<G: Graph>(g: &G, root: &Root<G::Value>, sum: G::Value) -> Option<Offset<G::Value>> {
    let (value, constant, subtracts) = match g.operands(sum, FSub) {
        None => with_constant(g, sum, FAdd).map(|(x, constant)| (x, constant, false))?,
        Some([a, b]) => match g.constant(b) {
            Some(constant) => (a, negated_constant(root.ty, &constant), false),
            None => (b, g.constant(a)?, true),
        },
    };
    Some(Offset {
        constant: normal(root, constant)?,
        value,
        subtracts,
    })
}

fn merge_offsets<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let outer = root
        .has_constant()
        .then(|| as_offset(g, root, root.value))??;
    let mut inner = as_offset(g, root, outer.value)?;
    let flags = common_flags(g, root, outer.value)?;
    if outer.subtracts {
        inner.constant = negated_constant(root.ty, &inner.constant);
    }
    let offset = merged_offset(root, &outer.constant, &inner.constant)?;
    let offset = g.build_constant(root.ty, offset);
    Some(if outer.subtracts == inner.subtracts {
        g.build(FAdd, [inner.value, offset], flags)
    } else {
        g.build(FSub, [offset, inner.value], flags)
    })
}

fn merge_into_addend<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let fma = root.operands[0];
    let op = root.sources[0].filter(|op| root.is_constant[1] && matches!(op, Fma | FMulAdd))?;
    let [a, b, addend] = g.operands(fma, op)?;
    let flags = common_flags(g, root, fma).filter(|_| g.has_one_use(fma))?;
    let outer = as_offset(g, root, root.value)?.constant;
    let addend = merged_offset(root, &outer, &g.constant(addend)?)?;
    let addend = g.build_constant(root.ty, addend);
    Some(g.build(op, [a, b, addend], flags))
}

/// `value` as `x * A`, with the flags common to the root and what that looks through.
fn as_multiple<G: Graph>(
    g: &G,
    root: &Root<G::Value>,
    value: G::Value,
) -> (G::Value, Constant, Flags) {
    let format = root.ty.format();
    if let Some((x, factor)) = with_constant(g, value, FMul)
        && let Some(flags) = common_flags(g, root, value)
    {
        (x, factor, flags)
    } else if let Some([x]) = g.operands(value, FNeg) {
        (
            x,
            Constant::Splat(format.one() | format.sign_bit()),
            root.flags,
        )
    } else {
        (value, Constant::Splat(format.one()), root.flags)
    }
}

/// For `x` = 0, `x*3 + x*-5` is +0.0 and `x * -2` is -0.0.
fn merge_multiples<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let [a, b, c] = root.operands;
    let ((x, first, first_flags), second) = match root.op {
        _ if !root.has(Flags::NSZ) => return None,
        FAdd | FSub if root.sources.contains(&Some(FMul)) => (as_multiple(g, root, a), b),
        Fma | FMulAdd if root.is_constant[1] => ((a, g.constant(b)?, root.flags), c),
        _ => return None,
    };
    let (y, second, second_flags) = if second == x {
        (x, Constant::Splat(root.ty.format().one()), root.flags)
    } else {
        as_multiple(g, root, second)
    };
    let combine = if root.op == FSub { FSub } else { FAdd };
    let factor = normal(
        root,
        (x == y).then(|| root.fold(combine, &first, &second))??,
    )?;
    let factor = g.build_constant(root.ty, factor);
    Some(g.build(FMul, [x, factor], first_flags & second_flags))
}

/// For `x` = -0.0, the two steps give +0.0.
fn cancel_term<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let [a, b, _] = root.operands;
    let rest = |inner, term| {
        let rest = match (root.op, g.op(inner)?) {
            (FSub, FAdd) if g.operand(inner, 0) == term => g.operand(inner, 1),
            (FSub, FAdd) | (FAdd, FSub) if g.operand(inner, 1) == term => g.operand(inner, 0),
            _ => return None,
        };
        common_flags(g, root, inner).map(|_| rest)
    };
    let rest = rest(a, b).or_else(|| rest(b, a).filter(|_| root.op == FAdd))?;
    root.has(Flags::NSZ).then_some(rest)
}

/// For a zero or infinite `x` the quotient is NaN.
fn divide_by_own_root<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let [x, divisor, _] = root.operands;
    common_flags(g, root, divisor).filter(|_| root.has(Flags::NNAN))?;
    (g.operands(divisor, Sqrt)? == [x]).then_some(divisor)
}

fn root_of_square<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let [x, y] = g.operands(root.operands[0], FMul)?;
    let flags = common_flags(g, root, root.operands[0])?;
    (x == y).then(|| g.build(FAbs, [x], flags))
}
