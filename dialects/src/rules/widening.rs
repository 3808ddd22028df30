//! Vector arithmetic on narrow integers that were widened first.
//!
//! A splat of a widened scalar is rebuilt from the narrow scalar, beside the multiply, wherever the
//! wide one was. The wide values stay for any other users.

use super::{Root, registry::family, root::with_constant};
use crate::{
    Constant, Flags, Graph,
    Op::{self, *},
    Signedness, Type,
    analysis::{SplatOf, splat_of, widths},
};

family! {
    "Widening arithmetic", "narrowed", only_if has_wide_lanes;

    multiply_narrow on Mul =>
        "`ext(a) * ext(b)` → `ext(mul_wide(a, b))`, if the product takes half a lane or less" [
            "mul:2xi32(sext(a:2xi8), sext(b:2xi8))", "mul:2xi64(zext(a:2xi8), zext(b:2xi8))",
        ]
    multiply_wide on Mul =>
        "`a * b` → `mul_wide(a', b')`, if both fit half a lane with one signedness: \
         extensions, splats of them, constants, and masked or shifted values" [
            "mul:2xi16(sext(a:2xi8), sext(b:2xi8))",
            "mul:2xi16(splat(sext(k:i8)), sext(v:2xi8))",
            "mul:2xi16(splat(zext(j:i8)), splat(zext(k:i8)))",
            "mul:2xi16(zext(v:2xi8), shuffle(insertlane(undef, zext(k:i8), 0), undef, 0))",
            "mul:2xi16(sext(v:2xi8), insertlane(insertlane(undef, sext(k:i8), 0), sext(k:i8), 1))",
            "mul:2xi16(sext(v:2xi8), shuffle(sext(w:2xi8), undef, 1))",
            "mul:2xi16(zext(v:2xi8), splat(and(k, 255)))",
            "mul:2xi16(sext(v:2xi8), <-100, 7>)",
            "mul:2xi16(zext(v:2xi8), lshr(w, 8))",
            "mul:2xi32(splat(sext(k:i8)), sext(v:2xi8))",
            "mul:2xi32(sext(a:2xi8), zext(b:2xi8))",
            "mul:2xi64(ashr(a, 32), ashr(b, 32))",
        ]
    add_narrow on Add | Sub =>
        "`ext(a) ± ext(b)` → `ext(ext(a) ± ext(b))` in narrower lanes, given a target, \
         if the result takes half a lane or less" [
            "[aarch64] add:2xi32(zext(a:2xi8), zext(b:2xi8))",
            "[aarch64] sub:2xi32(zext(a:2xi8), zext(b:2xi8))",
            "[aarch64] add:2xi64(sext(a:2xi16), sext(b:2xi16))",
        ]
}

fn has_wide_lanes<V>(root: &Root<V>) -> bool {
    root.ty.is_vector() && matches!(root.ty.lane_bits(), 16 | 32 | 64)
}

fn is_extension(op: Option<Op>) -> bool {
    matches!(op, Some(SExt | ZExt))
}

/// The lanes, at most a quarter as wide as the root's, that hold both of its extended operands.
fn quarter_lanes<G: Graph>(g: &G, root: &Root<G::Value>) -> Option<(Type, Signedness)> {
    if !is_extension(root.sources[0]) || !is_extension(root.sources[1]) {
        return None;
    }
    let widths = widths(g, root.operands[0]).max(widths(g, root.operands[1]));
    let mut narrow = [8, 16]
        .into_iter()
        .filter(|bits| 4 * bits <= root.ty.lane_bits());
    narrow.find_map(|bits| Some((root.ty.with_int_lanes(bits), widths.fit(bits)?)))
}

/// It widens one product where the next rule would widen two factors. A splat is widened as a
/// scalar, for nothing, so it goes the other way, where an accumulating multiply can take it.
fn multiply_narrow<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let (ty, signedness) = quarter_lanes(g, root)?;
    let [a, b, _] = root.operands;
    if [a, b]
        .iter()
        .any(|&factor| splat_of(g, g.operand(factor, 0)).is_some())
    {
        return None;
    }
    let factors = [a, b].map(|factor| narrow(g, factor, ty));
    let product_type = ty.with_int_lanes(2 * ty.lane_bits());
    let product = g.build_as(MulWide(signedness), product_type, &factors, Flags::NONE);
    Some(g.build_as(signedness.extension(), root.ty, &[product], Flags::NONE))
}

/// Narrowing a whole vector takes an instruction, so one factor must be narrow already. But no
/// target multiplies 64-bit lanes as cheaply.
fn multiply_wide<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let ([a, b, _], half) = (root.operands, root.ty.lane_bits() / 2);
    let signedness = widths(g, a).max(widths(g, b)).fit(half)?;
    let is_narrow = |factor| is_extension(g.op(factor)) || splat_of(g, factor).is_some();
    let is_shift = root.costs.is_some() && root.bits(g, 1).is_some_and(u128::is_power_of_two);
    if is_shift || !(is_narrow(a) || is_narrow(b) || half == 32) {
        return None;
    }
    let factors = [a, b].map(|factor| narrow(g, factor, root.ty.with_int_lanes(half)));
    Some(g.build_as(MulWide(signedness), root.ty, &factors, Flags::NONE))
}

/// One result is widened the rest of the way instead of two operands.
fn add_narrow<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let ([a, b, _], _) = (root.operands, root.costs?);
    let (ty, signedness) =
        quarter_lanes(g, root).filter(|_| g.has_one_use(a) && g.has_one_use(b))?;
    let operands = [a, b].map(|operand| narrow(g, operand, ty.with_int_lanes(2 * ty.lane_bits())));
    let result = g.build(root.op, operands, Flags::NONE);
    let extension = if root.op == Sub {
        SExt
    } else {
        signedness.extension()
    };
    Some(g.build_as(extension, root.ty, &[result], Flags::NONE))
}

/// The low bits of `value` as the type `ty`, taken from before it was widened where it was.
fn narrow<G: Graph>(g: &mut G, value: G::Value, ty: Type) -> G::Value {
    let scalar = match splat_of(g, value) {
        Some(SplatOf::Scalar(scalar)) => match g.operands(scalar, ExtractLane) {
            Some([vector, lane]) => narrow_lane(g, vector, lane, ty.scalar()),
            None => narrow_lanewise(g, scalar, ty.scalar()),
        },
        Some(SplatOf::Lane(vector, lane)) => {
            let lane = g.build_constant(Type::I64, Constant::Splat(lane));
            narrow_lane(g, vector, lane, ty.scalar())
        }
        None => return narrow_lanewise(g, value, ty),
    };
    g.build_as(Splat, ty, &[scalar], Flags::NONE)
}

/// A lane stays in its vector for as long as it can, since a multiply can take it from there.
fn narrow_lane<G: Graph>(g: &mut G, vector: G::Value, lane: G::Value, ty: Type) -> G::Value {
    let (extension, vector) = match g.op(vector) {
        Some(op @ (SExt | ZExt)) => (op, g.operand(vector, 0)),
        _ => (ZExt, vector),
    };
    let scalar = g.build_as(
        ExtractLane,
        g.ty(vector).scalar(),
        &[vector, lane],
        Flags::NONE,
    );
    resize(g, scalar, ty, extension)
}

fn narrow_lanewise<G: Graph>(g: &mut G, value: G::Value, ty: Type) -> G::Value {
    let low_bits = |constant: Constant| -> Constant {
        let lanes = constant.distinct_lanes().iter();
        lanes.map(|bits| bits & ty.lane_mask()).collect()
    };
    if let Some(constant) = g.constant(value) {
        g.build_constant(ty, low_bits(constant))
    } else if let Some(op @ (SExt | ZExt)) = g.op(value) {
        resize(g, g.operand(value, 0), ty, op)
    } else if let Some((masked, mask)) = with_constant(g, value, And)
        && low_bits(mask).splat() == Some(ty.lane_mask())
    {
        resize(g, masked, ty, ZExt)
    } else {
        resize(g, value, ty, ZExt)
    }
}

fn resize<G: Graph>(g: &mut G, value: G::Value, ty: Type, extension: Op) -> G::Value {
    match g.ty(value).lane_bits().cmp(&ty.lane_bits()) {
        std::cmp::Ordering::Less => g.build_as(extension, ty, &[value], Flags::NONE),
        std::cmp::Ordering::Equal => value,
        std::cmp::Ordering::Greater => g.build_as(Trunc, ty, &[value], Flags::NONE),
    }
}
