//! The `math` and `arith` operations that upstream lowers badly or not at all.

use dialects::{FloatClasses, FloatCondition, IntCondition, Type as Leaf};
use melior::ir::{Type, TypeLike, ValueLike};

use super::{
    build::{Builder, element, lane_type, with_element},
    expand::Expansion,
    unroll,
};
use crate::{
    ops::{self, structure},
    walk::properties::{Operand, Properties},
};

pub fn expansion(name: &str) -> Option<Expansion> {
    Some(match name {
        "arith.addui_extended" => |b| unroll::on_integers(b).or_else(|| unroll::flatten(b)),
        "arith.mulsi_extended" | "arith.mului_extended" => unroll::flatten,
        "math.ctlz" | "math.cttz" | "math.absi" => unroll::flatten,
        "arith.select" => select,
        "arith.truncf" => truncate,
        "math.clampf" => clamp,
        "math.sincos" => sine_and_cosine,
        "math.fpowi" => float_power,
        "math.ipowi" => integer_power,
        "math.isnan" => |b| classify(b, FloatClasses::NAN),
        "math.isinf" => |b| classify(b, FloatClasses::INFINITY),
        "math.isfinite" => |b| classify(b, FloatClasses::FINITE),
        "math.isnormal" => |b| classify(b, FloatClasses::NORMAL),
        _ => return None,
    })
}

/// Upstream's unrolling takes every operand for a vector.
fn select(b: Builder) -> Option<()> {
    let has_one_condition = !b.root.input(0).r#type().is_vector();
    has_one_condition.then(|| unroll::flatten(b))?
}

fn clamp(b: Builder) -> Option<()> {
    let [value, least, greatest] = [0, 1, 2].map(|index| b.root.input(index));
    let capped = b.flagged("arith.minimumf", &[value, greatest]);
    b.replace(&[b.flagged("arith.maximumf", &[capped, least])]);
    Some(())
}

fn sine_and_cosine(b: Builder) -> Option<()> {
    b.replace(&["math.sin", "math.cos"].map(|name| b.flagged(name, &[b.root.input(0)])));
    Some(())
}

fn classify(b: Builder, classes: FloatClasses) -> Option<()> {
    if unroll::flatten(b).is_none() {
        let (x, ty) = (b.root.input(0), b.root.output().r#type());
        let classes = [("bit", b.attribute(&format!("{} : i32", classes.bits())))];
        b.replace(&[b
            .create("llvm.intr.is.fpclass", &[x], &[ty], &classes)
            .output()]);
    }
    Some(())
}

/// A truncation with a rounding mode: rounds to nearest, then steps to the neighbour if need be.
fn truncate(b: Builder) -> Option<()> {
    const TO_NEAREST_EVEN: i64 = 0;
    const DOWNWARD: i64 = 1;
    const UPWARD: i64 = 2;
    const TOWARD_ZERO: i64 = 3;
    let mode = b.root.number("roundingmode")?;
    let (x, ty) = (b.root.input(0), b.root.output().r#type());
    let (narrow, wide) = (lane_type(ty)?, lane_type(x.r#type())?);
    let nearest = b.value("arith.truncf", &[x], ty);
    if mode == TO_NEAREST_EVEN {
        b.replace(&[nearest]);
        return Some(());
    }
    let int = b.with_int_lanes(ty, narrow.bits());
    let widen = |narrow| b.value("arith.extf", &[narrow], x.r#type());
    let holds = |condition: FloatCondition, x, y| b.compare("arith.cmpf", condition as u8, x, y);
    let step =
        |bits, name, condition| b.simple(name, &[bits, b.value("arith.extui", &[condition], int)]);

    let magnitude = |value| b.simple("math.absf", &[value]);
    let overshot = holds(FloatCondition::Ogt, magnitude(widen(nearest)), magnitude(x));
    let inner = step(
        b.value("arith.bitcast", &[nearest], int),
        "arith.subi",
        overshot,
    );
    let inner_value = widen(b.value("arith.bitcast", &[inner], ty));
    let bits = match mode {
        TOWARD_ZERO => inner,
        DOWNWARD => step(
            inner,
            "arith.addi",
            holds(FloatCondition::Ogt, inner_value, x),
        ),
        UPWARD => step(
            inner,
            "arith.addi",
            holds(FloatCondition::Olt, inner_value, x),
        ),
        // Ties go away from zero. The wider type holds the midpoint of two neighbours exactly.
        _ => {
            let outer = b.simple("arith.addi", &[inner, b.bits(int, 1)]);
            let outer_value = widen(b.value("arith.bitcast", &[outer], ty));
            let half = b.bits(x.r#type(), wide.format().power_of_two(-1));
            let gap = b.simple("arith.subf", &[outer_value, inner_value]);
            let midpoint = b.simple(
                "arith.addf",
                &[inner_value, b.simple("arith.mulf", &[gap, half])],
            );
            let is_tie = holds(FloatCondition::Oeq, midpoint, x);
            b.select(is_tie, outer, b.value("arith.bitcast", &[nearest], int))
        }
    };
    b.replace(&[b.value("arith.bitcast", &[bits], ty)]);
    Some(())
}

/// LLVM's `powi` takes one `i32` for all lanes. Anything else goes through `pow` on doubles.
fn float_power(b: Builder) -> Option<()> {
    let (x, exponent) = (b.root.input(0), b.root.input(1));
    let (ty, int) = (x.r#type(), exponent.r#type());
    let (lane, exponent_lane) = (lane_type(ty)?, lane_type(int)?);
    if !int.is_vector() && exponent_lane == Leaf::I32 {
        return None;
    }
    let wide = with_element(ty, Type::float64(b.context));
    let convert = |name, value, ty| match lane {
        Leaf::F64 => value,
        _ => b.value(name, &[value], ty),
    };
    let base = convert("arith.extf", b.simple("math.absf", &[x]), wide);
    let power = b.flagged(
        "math.powf",
        &[base, b.value("arith.sitofp", &[exponent], wide)],
    );
    let power = convert("arith.truncf", power, ty);
    // A double does not keep the lowest bit of a large exponent.
    let signed = b.simple("math.copysign", &[power, x]);
    b.replace(&[b.select(is_odd(b, exponent), signed, power)]);
    Some(())
}

fn is_odd<'c>(b: Builder<'c>, number: Operand<'c>) -> Operand<'c> {
    let one = b.bits(number.r#type(), 1);
    let lowest = b.simple("arith.andi", &[number, one]);
    b.compare("arith.cmpi", IntCondition::Eq as u8, lowest, one)
}

/// Squares and multiplies. A negative power is one over the positive one, rounded towards zero.
fn integer_power(b: Builder) -> Option<()> {
    if unroll::flatten(b).is_some() {
        return Some(());
    }
    let (base, exponent, ty) = (b.root.input(0), b.root.input(1), b.root.output().r#type());
    let lane = lane_type(ty)?;
    let holds = |condition: IntCondition, x, y| b.compare("arith.cmpi", condition as u8, x, y);
    let [zero, one, minus_one] = [0, 1, lane.lane_mask()].map(|bits| b.bits(ty, bits));
    let is_negative = holds(IntCondition::Slt, exponent, zero);
    let is_unit = [one, minus_one].map(|unit| holds(IntCondition::Eq, base, unit));
    let reciprocal = b.select(b.simple("arith.ori", &is_unit), base, zero);
    let count = b.select(
        is_negative,
        b.simple("arith.subi", &[zero, exponent]),
        exponent,
    );
    let start = [one, b.select(is_negative, reciprocal, base), count];

    let types = [ty; 3];
    let repeat = b.create_with_regions("scf.while", &start, &types, &[], &[&types, &types]);
    b.fill(repeat, 0, |state| {
        let mut goes_on = holds(IntCondition::Ne, state[2], zero);
        if ty.is_vector() {
            let (kind, flag) = (b.attribute("#vector.kind<or>"), element(goes_on.r#type()));
            goes_on = b
                .create("vector.reduction", &[goes_on], &[flag], &[("kind", kind)])
                .output();
        }
        b.create("scf.condition", &[&[goes_on], state].concat(), &[], &[]);
    });
    b.fill(repeat, 1, |state| {
        let [product, square, count] = [state[0], state[1], state[2]];
        let next = [
            b.select(
                is_odd(b, count),
                b.simple("arith.muli", &[product, square]),
                product,
            ),
            b.simple("arith.muli", &[square, square]),
            b.simple("arith.shrui", &[count, one]),
        ];
        b.create("scf.yield", &next, &[], &[]);
    });
    b.replace(&[repeat.output()]);
    Some(())
}

/// Calls libm on each lane. A float narrower than `f32` goes through `f32`.
pub fn call_libm(b: Builder) -> Option<()> {
    let (x, name) = (b.root.input(0), structure::name(b.root));
    let ty = x.r#type();
    if ty.is_vector() {
        unroll::lanewise(b);
        return Some(());
    }
    let (lane, function) = (lane_type(ty)?, ops::op_named(name)?.info().libm?);
    if lane.bits() < 32 {
        let wide = b.value("arith.extf", &[x], Type::float32(b.context));
        b.replace(&[b.value("arith.truncf", &[b.flagged(name, &[wide])], ty)]);
        return Some(());
    }
    let function = format!("{function}{}", if lane == Leaf::F32 { "f" } else { "" });
    let attributes = [
        ("callee", b.attribute(&format!("@{function}"))),
        ("operandSegmentSizes", b.attribute("array<i32: 1, 0>")),
        ("op_bundle_sizes", b.attribute("array<i32>")),
    ];
    let call = b.create("llvm.call", &[x], &[ty], &attributes);
    declare(b, &function, ty);
    b.replace(&[call.output()]);
    Some(())
}

/// Declares a function from `ty` to `ty`, unless the module has that name.
fn declare<'c>(b: Builder<'c>, function: &str, ty: Type<'c>) {
    let module = structure::ancestors(b.root)
        .find(|&owner| matches!(structure::name(owner), "builtin.module" | "gpu.module"))
        .expect("lowering starts from a module");
    let has_name = |symbol| ops::string_attribute(symbol, "sym_name") == Some(function);
    if structure::children(module).any(has_name) {
        return;
    }
    let attributes = [
        ("sym_name", b.attribute(&format!("\"{function}\""))),
        (
            "function_type",
            b.attribute(&format!("!llvm.func<{ty} ({ty})>")),
        ),
    ];
    let declaration = b.create_with_regions("llvm.func", &[], &[], &attributes, &[&[]]);
    let first = structure::children(module)
        .next()
        .expect("it holds the call");
    // SAFETY: all three are alive, and the block that is destroyed is empty.
    unsafe {
        let body = mlir_sys::mlirRegionGetFirstBlock(mlir_sys::mlirOperationGetRegion(
            declaration.to_raw(),
            0,
        ));
        mlir_sys::mlirRewriterBaseEraseBlock(b.rewriter, body);
        mlir_sys::mlirOperationMoveBefore(declaration.to_raw(), first.to_raw());
    }
}
