//! `arith`, lane by lane, and the kinds of `vector`'s reductions.

use anyhow::{Result, bail, ensure};

use super::{Array, Element, Unspecified, Value, syntax::Op, values::Lane};

pub fn evaluate(op: Op, name: &str, operands: &[Value]) -> Result<Value> {
    let to = op.element();
    match (name, operands) {
        ("constant", _) => {
            return Ok(Array::new(to, &op.shape(), op.constant().into_iter().map(Some)).into());
        }
        ("select", [condition, a, b]) if condition.sizes().is_empty() => {
            return Ok(if condition.integer()? != 0 { a } else { b }.clone());
        }
        _ => {}
    }
    let (from, shape) = (operands[0].element(), operands[0].sizes());
    ensure!(
        operands.iter().all(|each| each.sizes() == shape),
        "the shapes differ"
    );
    let lane = |position: usize| {
        let lanes = Vec::from_iter(operands.iter().map(|each| each.array().lanes[position]));
        Ok(match (name, &lanes[..]) {
            ("select", &[condition, a, b]) => condition.and_then(|on| if on != 0 { a } else { b }),
            (_, &[Some(a)]) => Some(unary(name, from, to, a)?),
            ("cmpi" | "cmpf", &[Some(a), Some(b)]) => {
                Some(compare(op.integer("predicate"), from, a, b)?.into())
            }
            (_, &[a, b]) => binary(name, from, a, b)?,
            _ => None,
        })
    };
    let lanes: Result<Vec<_>> = (0..operands[0].array().lanes.len()).map(lane).collect();
    Ok(Array::new(to, shape, lanes?).into())
}

pub fn unary(name: &str, from: Element, to: Element, a: u64) -> Result<u64> {
    Ok(match name {
        "extsi" | "index_cast" => to.wrap(from.signed(a).into()),
        "extui" | "index_castui" | "trunci" | "bitcast" => to.wrap(a.into()),
        "extf" | "truncf" => to.of_float(from.float(a)),
        "negf" => to.of_float(-from.float(a)),
        "sitofp" if to.bits() == 32 => (from.signed(a) as f32).to_bits().into(),
        "sitofp" => to.of_float(from.signed(a) as f64),
        _ => bail!("the evaluator lacks it"),
    })
}

pub fn binary(name: &str, ty: Element, a: Lane, b: Lane) -> Result<Lane> {
    let Some((a, b)) = a.zip(b) else {
        return Ok(None);
    };
    if ty.is_float() {
        return Ok(Some(ty.of_float(on_floats(
            name,
            ty.float(a),
            ty.float(b),
        )?)));
    }
    let (x, y) = (i128::from(ty.signed(a)), i128::from(ty.signed(b)));
    let floor = |x: i128, y: i128| (x * y.signum()).div_euclid(y.abs());
    if name.contains("div") || name.starts_with("rem") {
        let overflows = name.ends_with("si") && y == -1 && x == -(1 << (ty.bits() - 1));
        ensure!(y != 0 && !overflows, "the quotient is undefined");
    }
    Ok(Some(ty.wrap(match name {
        "addi" => x + y,
        "subi" => x - y,
        "muli" => x * y,
        "andi" => x & y,
        "ori" => x | y,
        "xori" => x ^ y,
        "minsi" => x.min(y),
        "maxsi" => x.max(y),
        "minui" => a.min(b).into(),
        "maxui" => a.max(b).into(),
        "divsi" => x / y,
        "remsi" => x % y,
        "divui" => (a / b).into(),
        "remui" => (a % b).into(),
        "floordivsi" => floor(x, y),
        "ceildivsi" => -floor(-x, y),
        "ceildivui" => a.div_ceil(b).into(),
        _ => bail!("the evaluator lacks it"),
    })))
}

fn on_floats(name: &str, a: f64, b: f64) -> Result<f64> {
    let are_both_zeros = a == b && a.to_bits() != b.to_bits();
    let result = match name {
        "addf" => a + b,
        "subf" => a - b,
        "mulf" => a * b,
        "minnumf" | "maxnumf" if are_both_zeros => bail!(Unspecified("the order of zeros")),
        "minnumf" | "minimumf" => std::cmp::min_by(a, b, f64::total_cmp),
        "maxnumf" | "maximumf" => std::cmp::max_by(a, b, f64::total_cmp),
        _ => bail!("the evaluator lacks it"),
    };
    ensure!(
        ![a, b, result].iter().any(|each| each.is_nan()),
        Unspecified("a NaN's payload")
    );
    Ok(result)
}

fn compare(predicate: i64, ty: Element, a: u64, b: u64) -> Result<bool> {
    if ty.is_float() {
        let (a, b) = (ty.float(a), ty.float(b));
        let ordered = [false, a == b, a > b, a >= b, a < b, a <= b];
        return (ordered.get(predicate as usize).copied())
            .ok_or_else(|| anyhow::anyhow!("the evaluator lacks it"));
    }
    let (x, y) = (ty.signed(a), ty.signed(b));
    Ok([
        a == b,
        a != b,
        x < y,
        x <= y,
        x > y,
        x >= y,
        a < b,
        a <= b,
        a > b,
        a >= b,
    ][predicate as usize])
}

/// The `arith` operation of a combining kind, such as `add`.
pub fn operation_of(kind: &str, ty: Element) -> String {
    match (kind, ty.is_float()) {
        ("add" | "mul", true) => format!("{kind}f"),
        ("add" | "mul" | "and" | "or" | "xor", _) => format!("{kind}i"),
        _ => kind.into(),
    }
}

/// Combines terms whose order is left open. Floats must be such that no order rounds.
pub fn reduce(kind: &str, ty: Element, terms: &[Lane]) -> Result<Lane> {
    if ty.is_float() && matches!(kind, "add" | "mul") {
        let sizes = terms.iter().flatten().map(|&term| ty.float(term).abs());
        let bound: f64 = match kind {
            "add" => sizes.clone().sum(),
            _ => sizes.clone().map(|size| size.max(1.0)).product(),
        };
        let is_exact = bound < f64::from(1 << 24) && sizes.clone().all(|size| size.fract() == 0.0);
        ensure!(is_exact, Unspecified("the order of roundings"));
    }
    let Some((&first, rest)) = terms.split_first() else {
        bail!(Unspecified("a reduction of nothing"));
    };
    let name = operation_of(kind, ty);
    rest.iter()
        .try_fold(first, |all, &term| binary(&name, ty, all, term))
}
