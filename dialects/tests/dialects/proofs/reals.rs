//! Claims over the reals, for rewrites that may round differently.

use std::collections::BTreeSet;

use dialects::{
    Graph,
    Op::*,
    example::{Definition, Id},
};

use super::{
    Side, cone, rounds,
    solver::{Claim, Script},
};

/// The two are equal wherever `old` is defined. The operations in `kept` still round, so nothing is
/// assumed of their results, but for a square root's. A new constant is itself rounded, and may be off by that much.
pub fn claim(old: Side, new: Side, kept: &BTreeSet<Id>) -> Claim {
    let mut script = Script::default();
    let is_new_constant = |value| !kept.contains(value) && new.0.constant(*value).is_some();
    let ty = old.0.ty(old.1);
    let has_new_constant = cone(new).iter().any(is_new_constant);
    let lanes = (0..ty.lanes() as usize).map(|lane| {
        let a = encode(&mut script, old, lane, kept, true);
        let b = encode(&mut script, new, lane, kept, false);
        if has_new_constant {
            let scale = 2u64 << ty.format().fraction_bits();
            format!("(<= (* {scale}.0 (abs (- {a} {b}))) (abs {a}))")
        } else {
            format!("(= {a} {b})")
        }
    });
    let goal = format!("(and {})", lanes.collect::<Vec<_>>().join(" "));
    Claim(vec![("over the reals", script.refute(&goal))])
}

/// Only the old side's divisors are assumed not to be zero.
fn encode(
    script: &mut Script,
    (g, value): Side,
    lane: usize,
    kept: &BTreeSet<Id>,
    is_old: bool,
) -> String {
    let node = &g.nodes()[value];
    let op = match &node.definition {
        Definition::Input(name) => return script.input(format!("{name}{lane}"), "Real"),
        Definition::Constant(constant) => {
            let number = node.ty.format().to_f64(constant.lane(lane));
            let sign = if number < 0.0 { "-" } else { "+" };
            return format!("({sign} {:.80})", number.abs());
        }
        &Definition::Operation(op) if rounds(op) && op != Sqrt && kept.contains(&value) => {
            return script.input(format!("kept{value}_{lane}"), "Real");
        }
        &Definition::Operation(op) => op,
        other => panic!("{other:?} has no real value"),
    };
    let lane = if op == Splat { 0 } else { lane };
    let [a, b, c] = [0, 1, 2].map(|index| match node.operands.get(index) {
        Some(&operand) => encode(script, (g, operand), lane, kept, is_old),
        None => String::new(),
    });
    let mut square_root = || {
        let radicand = script.define("Real", a.clone());
        let root = script.input(format!("root_of_{radicand}"), "Real");
        script.line(format!(
            "(assert (and (>= {root} 0) (= (* {root} {root}) {radicand})))"
        ));
        root
    };
    let (dividend, divisor) = match op {
        FDiv => (a, b),
        Rcp => ("1.0".into(), a),
        Rsq => ("1.0".into(), square_root()),
        Sqrt => return square_root(),
        FAdd => return format!("(+ {a} {b})"),
        FSub => return format!("(- {a} {b})"),
        FNeg => return format!("(- {a})"),
        FAbs => return format!("(abs {a})"),
        FMul | FMulLegacy => return format!("(* {a} {b})"),
        Fma | FMulAdd | FmaLegacy => return format!("(+ (* {a} {b}) {c})"),
        FExt | Freeze | Splat => return a,
        _ => panic!("{op:?} has no meaning over the reals yet"),
    };
    if is_old {
        script.line(format!("(assert (distinct {divisor} 0))"));
    }
    format!("(/ {dividend} {divisor})")
}
