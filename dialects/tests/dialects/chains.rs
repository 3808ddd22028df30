//! Long chains: their shape, and that the work on them is linear.

use dialects::{
    Flags, Graph, Op, Type,
    costs::Aarch64Costs,
    example::{Definition, Example},
    rules::split_chain,
};

use crate::driver::settle;

/// `products` products and an addend, with `stride` products summed before they join the chain.
fn sum_of_products(products: usize, stride: usize) -> Example {
    let mut g = Example::default();
    let input = |g: &mut Example| {
        let name = format!("x{}", g.nodes().len());
        g.add(Definition::Input(name), Type::F32, Flags::NONE, &[])
    };
    let add = |g: &mut Example, sum: Option<_>, term| {
        sum.map_or(term, |sum| g.build(Op::FAdd, [sum, term], Flags::FAST))
    };
    let mut sum = None;
    for _ in 0..products / stride {
        let mut part = None;
        for _ in 0..stride {
            let factors = [input(&mut g), input(&mut g)];
            let product = g.build(Op::FMul, factors, Flags::FAST);
            part = Some(add(&mut g, part, product));
        }
        sum = Some(add(&mut g, sum, part.unwrap()));
    }
    let addend = input(&mut g);
    let result = add(&mut g, sum, addend);
    g.add_result(result);
    g
}

fn count(g: &Example, op: Op) -> usize {
    (0..g.nodes().len())
        .filter(|&value| g.is_live(value) && g.op(value) == Some(op))
        .count()
}

/// A quadratic walk would take hours here, and a quadratic rebuild fails the count.
#[test]
fn a_long_sum_becomes_one_chain_in_any_order() {
    const PRODUCTS: usize = 100_000;
    for (stride, order) in [
        (1, "forward"),
        (2, "forward"),
        (1, "backward"),
        (2, "shuffled"),
    ] {
        let mut g = sum_of_products(PRODUCTS, stride);
        let size = g.nodes().len();
        let mut values: Vec<_> = (0..size).collect();
        match order {
            "backward" => values.reverse(),
            "shuffled" => fastrand::Rng::with_seed(3).shuffle(&mut values),
            _ => {}
        }
        settle(&mut g, values, |g, root, rewrite| {
            g.replace(root, rewrite.replacement)
        });
        assert!(g.nodes().len() - size <= 2 * PRODUCTS, "{order}");
        assert_eq!(
            [Op::Fma, Op::FMul, Op::FAdd].map(|op| count(&g, op)),
            [PRODUCTS, 0, 0]
        );
    }
}

#[test]
fn a_long_chain_is_split_once() {
    for (products, accumulators) in [(15, 1), (16, 4), (24, 6), (1000, 8)] {
        let mut g = sum_of_products(products, 1);
        let order = 0..g.nodes().len();
        settle(&mut g, order, |g, root, rewrite| {
            g.replace(root, rewrite.replacement)
        });
        for _ in 0..2 {
            for root in 0..g.nodes().len() {
                if g.is_live(root)
                    && let Some(split) = split_chain(&mut g, root, &Aarch64Costs)
                {
                    g.replace(root, split);
                }
            }
            assert_eq!(count(&g, Op::FAdd), accumulators - 1);
            assert_eq!(count(&g, Op::Fma) + count(&g, Op::FMul), products);
        }
    }
}
