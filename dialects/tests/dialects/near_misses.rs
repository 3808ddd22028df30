//! The advice names the least that would let a rule fire.

use dialects::{
    example::Example,
    rules::{Obstacle, near_miss},
};

use crate::driver::{examples, rewrite};

fn advice(text: &str) -> String {
    let g = Example::parse(text);
    let Some(miss) = near_miss(&g, g.results()[0], g.costs()) else {
        return "none".into();
    };
    let obstacles = miss
        .obstacles
        .iter()
        .map(|&(_, op, obstacle)| match obstacle {
            Obstacle::Lacks(flags) => {
                format!("{:?} {}", op, flags.names().join("+"))
            }
            Obstacle::HasAnotherUser => format!("{:?} shared", op),
        });
    format!(
        "{}: {}",
        miss.rule,
        obstacles.collect::<Vec<_>>().join(", ")
    )
}

#[test]
fn worked_cases() {
    for (text, expected) in [
        (
            "fadd.contract(fmul(a, b), c)",
            "fuse_product: FMul contract",
        ),
        (
            "fadd(fmul(a, b), c)",
            "fuse_product: FAdd contract, FMul contract",
        ),
        (
            "fadd.fast(fmul.fast(a, b), c), fmul.fast(a, b)",
            "fuse_product: FMul shared",
        ),
        (
            "fadd.fast(fma.contract(a, b, fmul.fast(c, d)), e)",
            "sink_addend: Fma reassoc",
        ),
        ("fadd(x, 0)", "add_zero: FAdd nsz"),
        ("fdiv(x, 3)", "divide_by_constant: FDiv arcp"),
        ("fma.nsz(x, 0, c)", "fma_by_zero: Fma nnan"),
        ("[aarch64] fneg(fma(a, b, c))", "push_negation: Fma nsz"),
        ("fadd(x, y)", "none"),
    ] {
        assert_eq!(advice(text), expected, "{text}");
    }
}

#[test]
fn following_the_advice_makes_the_rule_fire() {
    let mut advised = 0;
    for (_, text) in examples() {
        let mut g = Example::parse(text);
        (0..g.nodes().len()).for_each(|value| g.set_flags(value, Default::default()));
        let root = g.results()[0];
        if rewrite(&mut g.clone(), root).is_none()
            && let Some(miss) = near_miss(&g, root, g.costs())
        {
            for (value, _, obstacle) in miss.obstacles {
                let Obstacle::Lacks(flags) = obstacle else {
                    panic!("{text} lacks flags")
                };
                g.set_flags(value, flags);
            }
            assert_eq!(
                rewrite(&mut g, root).map(|fired| fired.rule),
                Some(miss.rule),
                "{text}"
            );
            advised += 1;
        }
    }
    assert!(advised > 50);
}
