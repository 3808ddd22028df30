//! Compares what two graphs compute on chosen inputs, by the operations' own semantics.

use std::collections::BTreeMap;

use dialects::{
    Constant, Flags, FloatClasses, Graph, Op, Type,
    example::{Definition, Example, Id},
    semantics::{Certainty, compute},
};

/// A value for each input, by name.
pub type Inputs = BTreeMap<String, Constant>;

/// Small enough that sums and products of a few are exact.
pub const TAME: &[f64] = &[0.0, -0.0, 1.0, -1.0, 4.0, -0.25];
pub const SPECIAL: &[f64] = &[
    0.0,
    -0.0,
    1.0,
    -1.0,
    4.0,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

/// Draws each float lane from `choices`; if there are none, from the special values or any bits.
pub fn draw(g: &Example, choices: &[f64], random: &mut fastrand::Rng) -> Inputs {
    let mut lane = |ty: Type| match choices {
        _ if !ty.is_float() && random.bool() => random.i128(-2..3) as u128 & ty.lane_mask(),
        [] if ty.is_float() && random.bool() => ty.format().round(*random.choice(SPECIAL).unwrap()),
        [_, ..] if ty.is_float() => ty.format().round(*random.choice(choices).unwrap()),
        _ => random.u128(..) & ty.lane_mask(),
    };
    let inputs = g.nodes().iter().filter_map(|node| match &node.definition {
        Definition::Input(name) => Some((
            name.clone(),
            (0..node.ty.lanes()).map(|_| lane(node.ty)).collect(),
        )),
        _ => None,
    });
    inputs.collect()
}

/// The results that the contract permits for `value` with no operation rearranged, the plain one
/// first. `None` if it may be poison.
pub fn permitted(g: &Example, value: Id, inputs: &Inputs) -> Option<Vec<Constant>> {
    let node = &g.nodes()[value];
    let op = match &node.definition {
        Definition::Input(name) => return Some(vec![inputs[name].clone()]),
        Definition::Constant(constant) => return Some(vec![constant.clone()]),
        Definition::Undefined if node.ty.is_float() => {
            return Some(
                [0, node.ty.format().quiet_nan()]
                    .map(Constant::Splat)
                    .into(),
            );
        }
        Definition::Undefined => return Some(vec![Constant::Splat(0)]),
        Definition::Argument => unreachable!("it has no value of its own"),
        &Definition::Operation(op) => op,
    };
    let mut choices = vec![Vec::new()];
    for &operand in &node.operands {
        let values = with_flushed(g, g.ty(operand), permitted(g, operand, inputs)?);
        let extend = |chosen: &Vec<_>| -> Vec<_> {
            let with = |value: &Constant| [&chosen[..], &[(g.ty(operand), value.clone())]].concat();
            values.iter().map(with).collect()
        };
        choices = choices.iter().flat_map(extend).collect();
    }
    let breaks_promise = |ty: Type, constant: &Constant| {
        let allowed = FloatClasses::all().promised_by(node.flags);
        let mut lanes = constant.distinct_lanes().iter();
        ty.is_float() && lanes.any(|&bits| !allowed.contains(ty.format().class_of(bits)))
    };
    let mut results = Vec::new();
    for chosen in &choices {
        let operands: Vec<_> = chosen.iter().map(|(ty, value)| (*ty, value)).collect();
        let outcome = compute(op, node.ty, &operands);
        if outcome.certainty >= Certainty::Poison
            || breaks_promise(node.ty, &outcome.value)
            || op != Op::Select
                && operands
                    .iter()
                    .any(|&(ty, value)| breaks_promise(ty, value))
        {
            return None;
        }
        results.push(outcome.value);
        if op == Op::FMulAdd {
            let product = compute(Op::FMul, node.ty, &operands[..2]).value;
            results.push(compute(Op::FAdd, node.ty, &[(node.ty, &product), operands[2]]).value);
        }
    }
    if node.flags.contains(Flags::NSZ) && node.ty.is_float() {
        for lane in 0..node.ty.lanes() as usize {
            let flipped: Vec<_> = results
                .iter()
                .map(|value| flip_zero(node.ty, value, lane))
                .collect();
            results.extend(flipped);
        }
    }
    let mut results = with_flushed(g, node.ty, results);
    let mut seen = std::collections::HashSet::new();
    results.retain(|value| seen.insert(value.clone()));
    Some(results)
}

fn with_flushed(g: &Example, ty: Type, mut values: Vec<Constant>) -> Vec<Constant> {
    if ty.is_float() && g.denormals.may_flush(ty.element()) {
        let flush = |&bits: &u128| match ty.format().magnitude(bits) {
            magnitude if magnitude < ty.format().smallest_normal() => bits - magnitude,
            _ => bits,
        };
        let flushed = |value: &Constant| value.distinct_lanes().iter().map(flush).collect();
        values.extend(values.iter().map(flushed).collect::<Vec<Constant>>());
    }
    values
}

fn flip_zero(ty: Type, value: &Constant, lane: usize) -> Constant {
    let lanes = (0..ty.lanes() as usize).map(|index| match value.lane(index) {
        bits if index == lane && ty.format().magnitude(bits) == 0 => bits ^ ty.format().sign_bit(),
        bits => bits,
    });
    lanes.collect()
}

/// Whether `new` has a value that `old` may have. With `may_round`, two finite values that are not
/// both zeros need only be close.
pub fn agrees(old: (&Example, Id), new: (&Example, Id), inputs: &Inputs, may_round: bool) -> bool {
    let Some(expected) = permitted(old.0, old.1, inputs) else {
        return true;
    };
    let Some(actual) = permitted(new.0, new.1, inputs) else {
        return false;
    };
    let ty = old.0.ty(old.1);
    let same_lane = |a: u128, b: u128| {
        a == b
            || ty.is_float() && {
                let (a, b) = (ty.format().to_f64(a), ty.format().to_f64(b));
                let is_close = a != b && (a - b).abs() < 0.02 * (1.0 + a.abs().min(b.abs()));
                a.is_nan() && b.is_nan() || may_round && is_close
            }
    };
    let same = |a: &Constant, b: &Constant| {
        (0..ty.lanes() as usize).all(|lane| same_lane(a.lane(lane), b.lane(lane)))
    };
    expected.iter().any(|expected| same(expected, &actual[0]))
}

/// Inputs on which a rewrite under `licence` is wrong, if `tries` draws find some.
///
/// A licence frees the rounding, and so overflow, but not the sign of a zero. `reassoc` and `arcp`
/// also let infinities meet in other ways.
pub fn counterexample(
    old: (&Example, Id),
    new: (&Example, Id),
    licence: Flags,
    tries: usize,
) -> Option<Inputs> {
    let choices = match licence {
        Flags::NONE => &[],
        Flags::CONTRACT => SPECIAL,
        _ => TAME,
    };
    let mut random = fastrand::Rng::with_seed(7);
    let mut draws = (0..tries).map(|_| draw(old.0, choices, &mut random));
    draws.find(|inputs| !agrees(old, new, inputs, !licence.is_empty()))
}
