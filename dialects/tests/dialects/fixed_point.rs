//! Any graph reaches a fixed point, the measure falls at every step, and no step changes a value
//! that it may not.

use std::collections::BTreeSet;

use dialects::{
    Flags, Graph,
    Op::{self, *},
    Type,
    example::{Example, Id},
    rules::{self, Rewrite},
};

use crate::{
    driver::{examples, settle, settled, step},
    graphs::{CONSTANTS, OPS, TARGETS, leaves, seeded},
    measure::measure,
    values,
};

/// Applies a rewrite, and panics if the measure does not fall or a value changes.
fn checked(g: &mut Example, root: Id, rewrite: Rewrite<Id>, mut before: Example) -> Vec<Id> {
    let (rule, new) = (rewrite.rule, rewrite.replacement);
    let licence = rules::rule_named(rule).unwrap().1.licence;
    let wrong = values::counterexample((g, root), (g, new), licence, 4);
    let relieved = g.replace(root, new);
    let target = before.target.take();
    // Regrouping may make an infinite constant meet another in a new way.
    let has_infinity = || licence.contains(Flags::REASSOC) && before.to_string().contains("inf");
    assert!(
        wrong.is_none() || has_infinity(),
        "{rule} on {target:?}: {before} → {g} for {wrong:x?}"
    );
    before.target.clone_from(&target);
    let (old, new) = (measure(&before), measure(g));
    assert!(
        new < old,
        "{rule} on {target:?}: {before} → {g}\n{old:?}\n{new:?}"
    );
    relieved
}

/// Returns the names of the rules that fired.
fn check(mut g: Example, order: Vec<Id>) -> Vec<&'static str> {
    let (mut fired, mut before) = (Vec::new(), g.clone());
    let original = g.clone();
    settle(&mut g, order, |g, root, rewrite| {
        fired.push(rewrite.rule);
        let relieved = checked(g, root, rewrite, std::mem::take(&mut before));
        before = g.clone();
        relieved
    });
    if !fired.is_empty() && original.nodes().iter().all(|node| node.flags.is_empty()) {
        for (&old, &new) in original.results().iter().zip(g.results()) {
            let wrong = values::counterexample((&original, old), (&g, new), Flags::NONE, 4);
            assert!(wrong.is_none(), "{original} → {g} for {wrong:x?}");
        }
    }
    fired
}

/// Every list of `length` numbers below `base`.
fn tuples(base: usize, length: usize) -> impl Iterator<Item = Vec<usize>> {
    let digits = move |n: usize| (0..length).map(|i| n / base.pow(i as u32) % base).collect();
    (0..base.pow(length as u32)).map(digits)
}

/// Every way to add one of `ops` to `g`, with `flags`, that uses the last value if `chained`.
fn grown<'a>(
    g: &'a Example,
    ops: &'a [Op],
    flags: Flags,
    chained: bool,
) -> impl Iterator<Item = Example> {
    let count = g.nodes().len();
    ops.iter().flat_map(move |&op| {
        let operands = tuples(count, op.info().arity);
        let operands = operands.filter(move |operands| !chained || operands.contains(&(count - 1)));
        operands.map(move |operands| {
            let mut g = g.clone();
            g.build_as(op, g.ty(0), &operands, flags);
            g
        })
    })
}

fn check_last(mut g: Example) {
    let count = g.nodes().len();
    g.add_result(count - 1);
    check(g, (0..count).collect());
}

#[test]
fn every_single_operation() {
    let start = leaves(Type::F32, Some("aarch64"), &["x", "y"], &CONSTANTS);
    for flags in [
        Flags::NONE,
        Flags::FAST,
        Flags::NSZ,
        Flags::NNAN,
        Flags::NINF,
    ] {
        grown(&start, &OPS, flags, false).for_each(check_last);
    }
}

#[test]
fn every_pair_of_operations() {
    let start = leaves(Type::F32, None, &["x"], &[-0.0, 1.0]);
    for flags in [Flags::NONE, Flags::FAST] {
        for first in grown(&start, &OPS[..12], flags, false) {
            grown(&first, &OPS[..12], flags, true).for_each(check_last);
        }
    }
}

#[test]
fn every_placing_of_negations() {
    for (target, flags) in TARGETS
        .into_iter()
        .flat_map(|t| [(t, Flags::NONE), (t, Flags::NSZ)])
    {
        let mut start = leaves(Type::F32, target, &["x", "y"], &[]);
        start.build(FNeg, [0], flags);
        for first in grown(&start, &OPS[..5], flags, false) {
            for second in grown(&first, &OPS[..4], flags, true) {
                grown(&second, &[FNeg, FMul], flags, true).for_each(check_last);
            }
        }
    }
}

#[test]
fn seeded_graphs_in_any_order() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut fired = BTreeSet::new();
    for _ in 0..6000 {
        let g = seeded(&mut random);
        let mut order: Vec<_> = (0..g.nodes().len()).collect();
        random.shuffle(&mut order);
        fired.extend(check(g, order));
    }
    assert!(fired.len() >= 30, "only these fired: {fired:?}");
}

#[test]
fn examples_fire_their_rules() {
    for (rule, text) in examples() {
        let before = Example::parse(text);
        let (fired, after) = step(&before).unwrap_or_else(|| panic!("no rule fires on {text}"));
        assert_eq!(fired.name, rule.name, "{text}");
        let [old, new] = [&before, &after].map(|g| (g, g.results()[0]));
        assert_eq!(old.0.ty(old.1), new.0.ty(new.1), "{text}");
        assert!(
            measure(&after) < measure(&before) || rule.name == "split_chain",
            "{text}"
        );
        let wrong = values::counterexample(old, new, rule.licence, 200);
        assert!(wrong.is_none(), "{text} → {after} for {wrong:x?}");
    }
}

#[test]
fn these_stay_as_they_are() {
    for text in [
        "fadd(x, 0)",
        "fma(x, 0, c)",
        "fma.nnan.nsz(1.0009765625, 1.0009765625, c)",
        "fadd.contract(fmul(a, a), c)",
        "fadd.fast(fma(a, b, fmul(c, d)), e)",
        "fsub.reassoc.contract(e, fma.reassoc.contract(a, b, fmul.reassoc.contract(c, d)))",
        "fmullegacy.nsz:f32(fext(sitofp:f16(m:i32)), sitofp(n:i32))",
        "[flush] fmullegacy.nsz(x, 0.000030517578125)",
        "fmalegacy(x, -7.25, c)",
        "rcp(49152)",
        "fdiv(x, 32768)",
        "[aarch64] fneg(fma(a, b, c))",
        "[aarch64] fadd.contract(fmul.contract(a, b), c), fmul.contract(a, b)",
        "[ppc64le] fma:f32(a, fneg(b), fneg(c))",
        "[gfx1030] fneg(fmullegacy(x, y))",
        "[gfx1010] fadd:f32(fmul(a, b), c)",
        "mul:2xi32(splat(sext(k:i16)), zext(v:2xi16))",
        "mul:2xi32(shuffle(insertlane(w, sext(k:i16), 0), undef, <0, 1>), sext(v:2xi16))",
    ] {
        assert_eq!(settled(text), Example::parse(text).to_string());
    }
}
