//! Splitting a long chain over several accumulators, so that its links need not wait for each other.
//!
//! It is the reverse of sinking an addend, so it runs once, after the fixed point.

use std::iter::successors;

use super::{Costs, Family, Rule, chains::summands};
use crate::{Flags, Graph, Op, Type};

/// A shorter chain overlaps well enough with the code around it.
const MIN_LINKS: usize = 16;
/// Each accumulator costs one more operation, which this many links repay.
const LINKS_PER_ACCUMULATOR: usize = 4;

/// The record of [`split_chain`].
pub static SPLITTING: Family = Family {
    title: "Chain splitting",
    outcome: "split",
    rules: &[Rule {
        name: "split_chain",
        formula: "a chain of 16 or more FMAs or additions → one chain for every 4 links, up to the \
                  number of FMAs that the target keeps in flight, and their sum",
        licence: Flags::REASSOC,
        examples: &[
            "[aarch64] fma.reassoc(a, b, fma.reassoc(c, d, fma.reassoc(e, f, fma.reassoc(g, h, \
             fadd.reassoc(i, fsub.reassoc(fma.reassoc(a, c, fma.reassoc(a, d, fma.reassoc(a, e, \
             fma.reassoc(a, f, fma.reassoc(a, g, fma.reassoc(a, h, fadd.reassoc(fadd.reassoc(\
             fsub.reassoc(fma.reassoc(b, c, z), j), k), l))))))), m))))))",
        ],
    }],
};

fn accumulators(costs: &dyn Costs, ty: Type, links: usize) -> usize {
    (links / LINKS_PER_ACCUMULATOR).min(costs.fmas_in_flight(ty) as usize)
}

pub(super) fn is_worth_splitting(costs: &dyn Costs, ty: Type, links: usize) -> bool {
    links >= MIN_LINKS && accumulators(costs, ty, links) > 1
}

fn is_link<G: Graph>(g: &G, value: G::Value) -> bool {
    g.op(value).is_some_and(|op| !summands(op).is_empty())
        && g.flags(value).contains(Flags::REASSOC)
        && g.is_beside_root(value)
}

fn is_inner_link<G: Graph>(g: &G, value: G::Value) -> bool {
    is_link(g, value) && g.has_one_use(value)
}

/// The operand of `link` that holds the sum so far.
fn carried<G: Graph>(g: &G, link: G::Value) -> usize {
    match g.op(link) {
        Some(Op::Fma | Op::FMulAdd) => 2,
        Some(Op::FAdd) if !is_inner_link(g, g.operand(link, 0)) => {
            usize::from(is_inner_link(g, g.operand(link, 1)))
        }
        _ => 0,
    }
}

/// Whether `link` ends a chain. A sum of two chains does not: it has its accumulators already.
fn is_top<G: Graph>(g: &G, link: G::Value) -> bool {
    let operands_of = |link| {
        let summands = g.op(link).map_or(&[][..], summands).iter();
        summands.map(move |&(index, _)| g.operand(link, index))
    };
    let continues = |user| is_link(g, user) && operands_of(user).any(|operand| operand == link);
    !(g.has_one_use(link) && g.users(link).flatten().any(continues))
        && operands_of(link)
            .filter(|&operand| is_inner_link(g, operand))
            .count()
            == 1
}

/// Splits the chain that ends in `root`, if it is long enough, and returns the root's replacement.
pub fn split_chain<G: Graph>(g: &mut G, root: G::Value, costs: &dyn Costs) -> Option<G::Value> {
    if !is_link(g, root) || !is_top(g, root) {
        return None;
    }
    let chain = successors(Some(root), |&link| {
        Some(g.operand(link, carried(g, link))).filter(|&next| is_inner_link(g, next))
    });
    if !is_worth_splitting(costs, g.ty(root), chain.clone().count()) {
        return None;
    }
    let links: Vec<_> = chain.map(|link| (link, carried(g, link))).collect();
    let flags = (links.iter()).fold(Flags::FAST, |flags, &(link, _)| flags & g.flags(link));
    let count = accumulators(costs, g.ty(root), links.len());
    let &(innermost, start) = links.last()?;
    let mut sums = vec![g.operand(innermost, start)];
    for (position, &(link, carried)) in links.iter().rev().enumerate() {
        g.build_before(link);
        let op = g.op(link)?;
        let [a, b] = [0, 1].map(|index| g.operand(link, index));
        let term = if carried == 0 { b } else { a };
        // Starting from a subtraction would take a negation.
        if position > 0 && sums.len() < count && op != Op::FSub {
            sums.push(if carried == 2 {
                g.build(Op::FMul, [a, b], flags)
            } else {
                term
            });
            continue;
        }
        let turn = position % sums.len();
        sums[turn] = match op {
            Op::FAdd | Op::FSub => g.build(op, [sums[turn], term], flags),
            _ => g.build(op, [a, b, sums[turn]], flags),
        };
    }
    while sums.len() > 1 {
        let mut add_up = |pair: &[G::Value]| match *pair {
            [a, b] => g.build(Op::FAdd, [a, b], flags),
            _ => pair[0],
        };
        sums = sums.chunks(2).map(&mut add_up).collect();
    }
    sums.pop()
}
