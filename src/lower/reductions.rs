//! Reductions and contractions: the start values, masks and mixed types that upstream gets wrong
//! or leaves alone.

use std::collections::BTreeMap;

use dialects::Type as Leaf;
use melior::ir::{TypeLike, ValueLike, operation::OperationLike};

use super::{
    build::{
        Builder, element, lane_type, mapped_dimensions, set_attribute, sizes, vector_of,
        with_element,
    },
    expand::Expansion,
};
use crate::{
    ops::structure,
    walk::properties::{Contents, Operand, Operation, Properties},
};

pub fn expansion(name: &str) -> Option<Expansion> {
    Some(match name {
        "vector.reduction" => start_sum,
        "vector.multi_reduction" => |b| reduce_everything(b).or_else(|| reduce_nothing(b)),
        "vector.contract" => |b| {
            widen_factors(b, b.root, |wide| b.replace(&[wide.output()]))
                .or_else(|| contract_by_reducing(b, b.root, None))
        },
        "vector.mask" => mask,
        _ => return None,
    })
}

/// The name in an operation's `#vector.kind`.
fn kind(operation: Operation) -> String {
    let text = operation
        .property("kind")
        .map(|kind| kind.to_string())
        .unwrap_or_default();
    text.trim_start_matches("#vector.kind<")
        .trim_end_matches('>')
        .to_owned()
}

/// The bits that change nothing when they are combined with any others.
fn neutral(kind: &str, lane: Leaf) -> u128 {
    let greatest = lane.lane_mask() >> 1;
    match kind {
        "add" if lane.is_float() => lane.format().negative_zero(),
        "mul" if lane.is_float() => lane.format().one(),
        "minnumf" | "maxnumf" => lane.format().quiet_nan(),
        "minimumf" => lane.format().infinity(),
        "maximumf" => lane.format().infinity() | lane.format().sign_bit(),
        "mul" => 1,
        "and" | "minui" => lane.lane_mask(),
        "minsi" => greatest,
        "maxsi" => greatest + 1,
        _ => 0,
    }
}

/// Upstream starts a sum from +0.0, which loses the sign of a sum of negative zeros.
fn start_sum(b: Builder) -> Option<()> {
    let ty = b.root.output().r#type();
    if b.root.operand_count() > 1 || !ty.is_float() || kind(b.root) != "add" {
        return None;
    }
    let start = b.bits(ty, neutral("add", lane_type(ty)?));
    b.replace(&[b.copy(b.root, &[b.root.input(0), start], &[ty]).output()]);
    Some(())
}

/// A reduction to a scalar is one flat reduction, in the same order.
fn reduce_everything(b: Builder) -> Option<()> {
    let (source, start) = (b.root.input(0), b.root.input(1));
    let (ty, count) = (start.r#type(), sizes(source.r#type()).into_iter().product());
    if ty.is_vector() || count > Leaf::MAX_LANES.into() {
        return None;
    }
    let flat = b.value("vector.shape_cast", &[source], vector_of(&[count], ty));
    let kind = [("kind", b.root.property("kind")?)];
    b.replace(&[b
        .create("vector.reduction", &[flat, start], &[ty], &kind)
        .output()]);
    Some(())
}

/// Upstream needs a dimension to reduce, so this adds one of one element.
fn reduce_nothing(b: Builder) -> Option<()> {
    let (source, start) = (b.root.input(0), b.root.input(1));
    let ty = source.r#type();
    (ty == start.r#type()).then(|| {
        let stacked = vector_of(&[&[1], &sizes(ty)[..]].concat(), element(ty));
        reduce_outermost(
            b,
            b.root,
            b.value("vector.broadcast", &[source], stacked),
            start,
            1,
        )
    })?
}

/// Replaces the root by a reduction, of the kind of `like`, over the first `count` dimensions.
fn reduce_outermost<'c>(
    b: Builder<'c>,
    like: Operation<'c>,
    source: Operand<'c>,
    start: Operand<'c>,
    count: i64,
) -> Option<()> {
    let attributes = [
        ("kind", like.property("kind")?),
        b.numbers("reduction_dims", &Vec::from_iter(0..count)),
    ];
    let reduction = b.create(
        "vector.multi_reduction",
        &[source, start],
        &[start.r#type()],
        &attributes,
    );
    b.replace(&[reduction.output()]);
    Some(())
}

/// Why a contraction is too large to unroll, if it is one.
pub fn objection(operation: Operation) -> Option<String> {
    const MAX_PRODUCTS: i64 = 1 << 21;
    if structure::name(operation) != "vector.contract" {
        return None;
    }
    let (_, lengths) = iteration_space(operation)?;
    let products = lengths.into_values().fold(1, i64::saturating_mul);
    (products > MAX_PRODUCTS)
        .then(|| format!("a contraction may form at most {MAX_PRODUCTS} products; tile it first"))
}

/// The length of each dimension, by its number.
type Lengths = BTreeMap<i64, i64>;

/// The dimensions that each of a contraction's operands spans, and their lengths.
fn iteration_space(contraction: Operation) -> Option<(Vec<Vec<i64>>, Lengths)> {
    let maps = contraction.property("indexing_maps")?.elements();
    let maps: Vec<_> = maps.map(|map| mapped_dimensions(map).to_vec()).collect();
    let lengths = [0, 1].map(|index| {
        let sizes = sizes(contraction.input(index).r#type());
        maps[index].clone().into_iter().zip(sizes)
    });
    Some((maps, lengths.into_iter().flatten().collect()))
}

/// Upstream lowers only some contractions that are no sums, or are on `index`. This forms all the
/// products, with the reduced dimensions outermost, and reduces them.
fn contract_by_reducing<'c>(
    b: Builder<'c>,
    contraction: Operation<'c>,
    mask: Option<Operand<'c>>,
) -> Option<()> {
    let start = contraction.input(2);
    let (maps, lengths) = iteration_space(contraction)?;
    let mut order: Vec<i64> = lengths
        .keys()
        .copied()
        .filter(|d| !maps[2].contains(d))
        .collect();
    let reduced = order.len() as i64;
    order.extend(&maps[2]);
    let lane = element(start.r#type());
    if kind(contraction) == "add" && !lane.is_index() || order.len() != lengths.len() {
        return None;
    }
    let spanning = |dimensions: &[i64], lane| {
        vector_of(
            &dimensions.iter().map(|d| lengths[d]).collect::<Vec<_>>(),
            lane,
        )
    };
    let spread = |vector: Operand<'c>, dimensions: &[i64]| {
        let lane = element(vector.r#type());
        let missing = order.iter().filter(|d| !dimensions.contains(d));
        let padded: Vec<i64> = missing.chain(dimensions).copied().collect();
        let repeated = b.value("vector.broadcast", &[vector], spanning(&padded, lane));
        let places = order
            .iter()
            .filter_map(|d| padded.iter().position(|own| own == d));
        let permutation = [b.numbers(
            "permutation",
            &places.map(|place| place as i64).collect::<Vec<_>>(),
        )];
        b.create(
            "vector.transpose",
            &[repeated],
            &[spanning(&order, lane)],
            &permutation,
        )
        .output()
    };
    let factors = [0, 1].map(|index| spread(contraction.input(index), &maps[index]));
    let mut products = b.simple(
        if lane.is_float() {
            "arith.mulf"
        } else {
            "arith.muli"
        },
        &factors,
    );
    if let Some(mask) = mask {
        let mask = spread(mask, &Vec::from_iter(lengths.keys().copied()));
        products = neutralize(b, contraction, mask, products)?;
    }
    reduce_outermost(b, contraction, products, start, reduced)
}

/// Extends a contraction's factors to the type of its sum, as its meaning is.
fn widen_factors<'c>(
    b: Builder<'c>,
    contraction: Operation<'c>,
    finish: impl FnOnce(Operation<'c>),
) -> Option<()> {
    let sum = contraction.input(2);
    let wide = element(sum.r#type());
    let is_narrow = |factor: Operand| {
        let bits = |ty| lane_type(ty).map(Leaf::bits);
        element(factor.r#type()).is_float() == wide.is_float() && bits(factor.r#type()) < bits(wide)
    };
    let factors = [contraction.input(0), contraction.input(1)];
    factors.into_iter().find(|&factor| is_narrow(factor))?;
    let extension = if wide.is_float() {
        "arith.extf"
    } else {
        "arith.extsi"
    };
    let [lhs, rhs] = factors.map(|factor| match is_narrow(factor) {
        true => b.value(extension, &[factor], with_element(factor.r#type(), wide)),
        false => factor,
    });
    finish(b.copy(contraction, &[lhs, rhs, sum], &[sum.r#type()]));
    Some(())
}

fn mask(b: Builder) -> Option<()> {
    let masked = structure::children(b.root).next()?;
    match structure::name(masked) {
        "vector.reduction" | "vector.multi_reduction" => mask_reduction(b, masked),
        "vector.contract" => widen_factors(b, masked, |wide| {
            let (operands, ty) = ([b.root.input(0)], wide.output().r#type());
            let mask = b.create_with_regions("vector.mask", &operands, &[ty], &[], &[&[]]);
            b.fill(mask, 0, |_| {
                // The driver removes `wide`, which nothing uses.
                let inside = b.copy(wide, &wide.operands().collect::<Vec<_>>(), &[ty]);
                b.create("vector.yield", &[inside.output()], &[], &[]);
            });
            b.replace(&[mask.output()]);
        })
        .or_else(|| contract_by_reducing(b, masked, Some(b.root.input(0)))),
        _ => None,
    }
}

/// Puts the neutral value of `reduction` in the lanes that are off.
fn neutralize<'c>(
    b: Builder<'c>,
    reduction: Operation<'c>,
    mask: Operand<'c>,
    values: Operand<'c>,
) -> Option<Operand<'c>> {
    let ty = values.r#type();
    let neutral = b.bits(ty, neutral(&kind(reduction), lane_type(ty)?));
    Some(b.select(mask, values, neutral))
}

fn mask_reduction<'c>(b: Builder<'c>, reduction: Operation<'c>) -> Option<()> {
    let mut operands: Vec<_> = reduction.operands().collect();
    operands[0] = neutralize(b, reduction, b.root.input(0), operands[0])?;
    let unmasked = b.copy(reduction, &operands, &[reduction.output().r#type()]);
    // A NaN or an infinity may be the neutral value, whatever the flags promised.
    if unmasked.has("fastmath") && kind(reduction).ends_with('f') {
        set_attribute(unmasked, "fastmath", b.attribute("#arith.fastmath<none>"));
    }
    b.replace(&[unmasked.output()]);
    Some(())
}
