//! The checks can fail: four rules that compilers have really had are each rejected.

use dialects::{
    Flags, Graph,
    Op::*,
    example::{Example, Id},
    semantics::evaluate,
};

use super::{bits, claims, reals};
use crate::measure::measure;

/// The example, and what `rule` makes of it.
fn apply(text: &str, rule: impl Fn(&mut Example, Id) -> Option<Id>) -> (Example, Example) {
    let before = Example::parse(text);
    let (mut after, root) = (before.clone(), before.results()[0]);
    let replacement = rule(&mut after, root).expect("the rule fires");
    after.replace(root, replacement);
    (before, after)
}

fn rejection(before: &Example, after: &Example, licence: Flags) -> String {
    let proved = claims(before, after, licence)
        .and_then(|claims| claims.iter().try_for_each(|claim| claim.prove().map(drop)));
    let fault = proved.expect_err("the rule is wrong");
    println!("{before} → {after}: {fault}");
    assert!(fault.starts_with("counterexample"), "{fault}");
    fault
}

#[test]
fn the_legacy_fold_without_nsz() {
    let rule = |g: &mut Example, root| {
        let factors: [_; 2] = g.operands(root, FMulLegacy)?;
        Some(g.build(FMul, factors, g.flags(root)))
    };
    let (before, after) = apply("fmullegacy(x, 12.25)", rule);
    assert!(rejection(&before, &after, Flags::NONE).contains("(x0 (_ -zero 5 11))"));
    let (before, after) = apply("fmullegacy.nsz(x, 12.25)", rule);
    bits::claim((&before, before.results()[0]), (&after, after.results()[0]))
        .prove()
        .unwrap();
}

/// It turns the innermost multiply into an FMA where it stands, which every link above it sees.
#[test]
fn the_chain_without_its_use_check() {
    let rule = |g: &mut Example, root| {
        let [chain, addend] = g.operands(root, FAdd)?;
        let mut innermost = chain;
        while let Some([_, _, next]) = g.operands(innermost, Fma) {
            innermost = next;
        }
        let [a, b] = g.operands(innermost, FMul)?;
        let fused = g.build(Fma, [a, b, addend], g.flags(root));
        g.replace(innermost, fused);
        Some(chain)
    };
    let link = "fma.fast(c, d, fmul.fast(e, f))";
    let (before, after) = apply(
        &format!("fadd.fast(fma.fast(a, b, {link}), g), {link}"),
        rule,
    );
    rejection(&before, &after, Flags::REASSOC | Flags::CONTRACT);
    let [sum, shared] = [0, 1].map(|index| {
        let [old, new] = [&before, &after].map(|g| (g, g.results()[index]));
        reals::claim(old, new, &Default::default()).prove()
    });
    assert!(sum.is_ok() && shared.unwrap_err().starts_with("counterexample"));
}

#[test]
fn the_rounded_constant_product() {
    let (before, after) = apply("fma(1.0009765625, 1.0009765625, c)", |g, root| {
        let ([a, b, c], ty) = (g.operands(root, Fma)?, g.ty(root));
        let product = evaluate(FMul, ty, &[(ty, &g.constant(a)?), (ty, &g.constant(b)?)])?;
        let product = g.build_constant(ty, product);
        Some(g.build(FAdd, [c, product], g.flags(root)))
    });
    rejection(&before, &after, Flags::NONE);
}

/// Each is right by itself. But the measure cannot fall both ways, and the pair never ends.
#[test]
fn the_opposite_negation_rules() {
    let push = |g: &mut Example, root| {
        let [fma] = g.operands(root, FNeg)?;
        let [a, b, c] = g.operands(fma, Fma)?;
        let [b, c] = [b, c].map(|operand| g.build(FNeg, [operand], Flags::NSZ));
        Some(g.build(Fma, [a, b, c], Flags::NSZ))
    };
    let pull = |g: &mut Example, root| {
        let [a, b, c] = g.operands(root, Fma)?;
        let ([b], [c]) = (g.operands(b, FNeg)?, g.operands(c, FNeg)?);
        let fma = g.build(Fma, [a, b, c], Flags::NSZ);
        Some(g.build(FNeg, [fma], Flags::NSZ))
    };
    for (target, wrong_one) in [
        ("gfx1030", "pull"),
        ("aarch64", "pull"),
        ("ppc64le", "push"),
    ] {
        let (start, pushed) = apply(&format!("[{target}] fneg.nsz:f32(fma.nsz(a, b, c))"), push);
        let (_, pulled) = apply(&format!("[{target}] {pushed}"), pull);
        assert_eq!(pulled.to_string(), start.to_string());
        let steps = [("push", &start, &pushed), ("pull", &pushed, &pulled)];
        let rejected = steps
            .iter()
            .filter(|(_, before, after)| measure(after) >= measure(before));
        assert_eq!(rejected.map(|step| step.0).collect::<Vec<_>>(), [wrong_one]);
    }
}
