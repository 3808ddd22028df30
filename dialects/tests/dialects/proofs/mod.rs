//! Proves, with z3, what the real rules make of their examples.
//!
//! A rewrite that changes a rounding is proved over the reals, and only if every rounding that it
//! drops has the rule's licence. Any other is proved bit for bit.

mod bad_rules;
mod bits;
mod reals;
mod solver;

use std::collections::{BTreeMap, BTreeSet};

use dialects::{
    Flags, Graph,
    Op::{self, *},
    example::{Example, Id},
};

use crate::{
    driver::{examples, step},
    values,
};
use solver::{Claim, Proof};

/// A value in a graph.
type Side<'g> = (&'g Example, Id);

fn rounds(op: Op) -> bool {
    matches!(
        op,
        FAdd | FSub
            | FMul
            | FDiv
            | Fma
            | FMulAdd
            | Fmad
            | FMulLegacy
            | FmaLegacy
            | Sqrt
            | Rcp
            | Rsq
            | FTrunc
    )
}

/// `value`, and everything that it is computed from.
fn cone((g, value): Side) -> BTreeSet<Id> {
    let operands = g.nodes()[value].operands.iter();
    operands
        .flat_map(|&operand| cone((g, operand)))
        .chain([value])
        .collect()
}

/// Whether `value` is computed in the same way in both graphs.
fn is_untouched(before: &Example, after: &Example, value: Id) -> bool {
    cone((after, value))
        .into_iter()
        .all(|v| before.nodes().get(v) == after.nodes().get(v))
}

/// What must be proved for `after` to stand in for `before`, or what is plainly wrong with it.
fn claims(before: &Example, after: &Example, licence: Flags) -> Result<Vec<Claim>, String> {
    let mut claims = Vec::new();
    for (&old, &new) in before.results().iter().zip(after.results()) {
        if old == new && is_untouched(before, after, old) {
            continue;
        }
        let (old, new) = ((before, old), (after, new));
        let (kept, built): (BTreeSet<_>, _) = cone(new)
            .into_iter()
            .partition(|&value| is_untouched(before, after, value));
        let dropped = &cone(old) - &kept;
        let roundings = dropped
            .iter()
            .filter(|&&value| before.op(value).is_some_and(rounds));
        let common = roundings.fold(before.flags(old.1), |all, &value| all & before.flags(value));
        if let Some(&value) = built
            .iter()
            .find(|&&value| !common.contains(after.flags(value)))
        {
            return Err(format!(
                "{:?} has a flag that it did not inherit",
                after.op(value)
            ));
        }
        if licence.is_empty() || !common.contains(licence) {
            claims.push(bits::claim(old, new));
        } else if let Some(inputs) = values::counterexample(old, new, licence, 300) {
            // The reals have no signed zero, infinity or NaN.
            return Err(format!("counterexample {inputs:x?}"));
        } else {
            claims.push(reals::claim(old, new, &kept));
        }
    }
    Ok(claims)
}

/// The example, then the same without each flag of each operation, and with a second user on each.
fn variants(example: &Example) -> Vec<Example> {
    let mut variants = vec![example.clone()];
    let mut vary = |change: &dyn Fn(&mut Example)| {
        variants.push(example.clone());
        change(variants.last_mut().unwrap());
    };
    for value in (0..example.nodes().len()).filter(|&value| example.op(value).is_some()) {
        for flag in example.flags(value).iter() {
            vary(&|g| g.set_flags(value, g.flags(value) - flag));
        }
        if value != example.results()[0] {
            vary(&|g| g.add_result(value));
        }
    }
    variants
}

#[test]
fn every_rule_is_proved() {
    let mut pending = BTreeMap::new();
    let (mut declined, mut fired) = (0, 0);
    let only = std::env::var("ONLY").unwrap_or_default();
    for (rule, text) in examples().filter(|(rule, _)| rule.name.contains(&only)) {
        for (index, before) in variants(&Example::parse(text)).iter().enumerate() {
            let Some((applied, after)) = step(before) else {
                assert!(index > 0, "{} does not fire on {text}", rule.name);
                declined += 1;
                continue;
            };
            fired += 1;
            let rewrite = format!("{}: {before} → {after}", applied.name);
            let claims = claims(before, &after, applied.licence);
            for claim in claims.unwrap_or_else(|fault| panic!("{rewrite}: {fault}")) {
                pending.entry(claim).or_insert_with(|| rewrite.clone());
            }
        }
    }
    let pending: Vec<_> = pending.into_iter().collect();
    let mut tally = BTreeMap::new();
    let mut faults = Vec::new();
    let prove = |share: &[(Claim, String)]| share.iter().map(|(claim, _)| claim.prove()).collect();
    let outcomes: Vec<Result<Proof, String>> = std::thread::scope(|scope| {
        let shares = pending.chunks(pending.len() / 2 + 1);
        let threads: Vec<_> = shares
            .map(|share| scope.spawn(move || -> Vec<_> { prove(share) }))
            .collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap())
            .collect()
    });
    for (outcome, (_, rewrite)) in outcomes.into_iter().zip(&pending) {
        match outcome {
            Ok(proof) => {
                println!("{proof}: {rewrite}");
                *tally.entry(proof).or_insert(0) += 1;
            }
            Err(fault) => faults.push(format!("{rewrite}: {fault}")),
        }
    }
    println!("{fired} inputs rewritten and {declined} declined; proofs: {tally:?}");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
