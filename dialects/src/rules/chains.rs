//! Sinking an addend through a chain of FMAs, to the multiply at its end.
//!
//! A sum is a tree of links: additions, subtractions and FMAs, each used only by the next. Only its
//! top walks it, and rebuilds it whole, so the time is linear whatever order the links are met in.

use smallvec::{SmallVec, smallvec};

use super::{
    Root,
    registry::family,
    root::{negate_if, signed_factors},
    splitting::is_worth_splitting,
};
use crate::{
    Flags, Graph,
    Op::{self, *},
};

/// Each link is regrouped, and each takes in a product or gives one up.
const LICENCE: Flags = Flags::REASSOC.union(Flags::CONTRACT);

family! {
    "FMA chains", "sunk into the chain", only_if has_link_operand;

    sink_addend on FAdd | FSub | Fma | FMulAdd, under REASSOC | CONTRACT =>
        "`fma(a, b, … c*d) ± e` → `fma(a, b, … fma(c, d, ±e))`, at any depth and on either side; \
         a subtracted chain needs `nsz`" [
            "fadd.reassoc.contract(fma.reassoc.contract(a, b, fmul.reassoc.contract(c, d)), e)",
            "fadd.fast(g, fma.fast(a, b, fma.fast(c, d, fmul.fast(e, f))))",
            "fsub.reassoc.contract(fma.reassoc.contract(a, b, fmul.reassoc.contract(c, d)), e)",
            "fsub.fast(e, fma.fast(a, b, fmul.fast(c, d)))",
            "fadd.fast(fma.fast(a, b, fmul.fast(c, d)), fmuladd.fast(e, f, fmul.fast(g, h)))",
            "fma.fast(a, b, fneg(fadd.fast(fma.fast(c, d, fmul.fast(e, f)), g)))",
        ]
}

fn has_link_operand<V: Copy + Eq>(root: &Root<V>) -> bool {
    let is_link = |&(index, _): &(usize, bool)| {
        matches!(
            root.sources[index],
            Some(FAdd | FSub | Fma | FMulAdd | FNeg)
        )
    };
    root.has(LICENCE) && summands(root.op).iter().any(is_link)
}

/// The operands that a link adds up, the last first, and whether it subtracts each.
pub(super) fn summands(op: Op) -> &'static [(usize, bool)] {
    match op {
        FAdd => &[(1, false), (0, false)],
        FSub => &[(1, true), (0, false)],
        Fma | FMulAdd => &[(2, false)],
        _ => &[],
    }
}

#[derive(Clone, Copy)]
enum Summand<V> {
    Plain(V),
    /// The factors of an FMA.
    Fused([V; 2]),
    /// The factors of a multiply that could be fused.
    Unfused([V; 2]),
}

#[derive(Clone, Copy)]
struct Term<V> {
    summand: Summand<V>,
    is_negated: bool,
    /// The link that adds it.
    link: V,
}

/// What holds for a sum as a whole.
struct ChainShape {
    /// Those common to all its operations.
    flags: Flags,
    /// Whether no link has two others as operands.
    is_path: bool,
}

/// Whether `value` may be taken apart: no one else needs it, and it would run no more often.
fn may_dissolve<G: Graph>(g: &G, value: G::Value) -> bool {
    g.flags(value).contains(LICENCE) && g.has_one_use(value) && g.is_beside_root(value)
}

/// `-(p + q)` and `-p - q` differ in the sign of zero.
fn may_take_sign<G: Graph>(g: &G, link: G::Value, is_negated: bool) -> bool {
    !is_negated || g.flags(link).contains(Flags::NSZ)
}

/// Whether the root is a link of a larger sum, whose top will see to it.
fn is_inner_link<G: Graph>(g: &G, root: G::Value) -> bool {
    let only_user = |value| g.has_one_use(value).then(|| g.users(value).next()?)?;
    let negation = only_user(root).filter(|&user| g.op(user) == Some(FNeg));
    let operand = negation.unwrap_or(root);
    let Some(user) = only_user(operand) else {
        return false;
    };
    let is_summed = |&(index, subtracts): &(usize, bool)| {
        g.operand(user, index) == operand && may_take_sign(g, root, subtracts != negation.is_some())
    };
    g.op(user)
        .is_some_and(|op| summands(op).iter().any(is_summed))
        && g.flags(user).contains(LICENCE)
        && g.is_beside_root(user)
}

/// Visits the terms of the sum under `top`, the last first.
fn walk<G: Graph>(g: &G, top: G::Value, mut visit: impl FnMut(Term<G::Value>)) -> ChainShape {
    let mut shape = ChainShape {
        flags: g.flags(top),
        is_path: true,
    };
    let mut pending: SmallVec<[(G::Value, bool); 16]> = smallvec![(top, false)];
    while let Some((link, is_link_negated)) = pending.pop() {
        let mut emit = |summand, is_negated| {
            visit(Term {
                summand,
                is_negated,
                link,
            })
        };
        let op = g.op(link).expect("a link is an operation");
        if matches!(op, Fma | FMulAdd) {
            emit(
                Summand::Fused([0, 1].map(|i| g.operand(link, i))),
                is_link_negated,
            );
        }
        for &(index, subtracts) in summands(op) {
            let (operand, is_negated) = (g.operand(link, index), is_link_negated != subtracts);
            let (inner, is_inner_negated) = match g.operands(operand, FNeg) {
                Some([inner]) if g.has_one_use(operand) => (inner, !is_negated),
                _ => (operand, is_negated),
            };
            // Even where two signs cancel: such a link takes itself for a top, and walks alone.
            let meets_sign = is_link_negated || is_inner_negated;
            match g.op(inner).filter(|_| may_dissolve(g, inner)) {
                Some(FMul) => {
                    emit(
                        Summand::Unfused([0, 1].map(|i| g.operand(inner, i))),
                        is_inner_negated,
                    );
                }
                Some(FAdd | FSub | Fma | FMulAdd) if may_take_sign(g, inner, meets_sign) => {
                    pending.push((inner, is_inner_negated));
                }
                _ => {
                    emit(Summand::Plain(operand), is_negated);
                    continue;
                }
            }
            shape.flags &= g.flags(inner);
        }
        shape.is_path &= pending.len() <= 1;
    }
    shape
}

/// One multiply is left if the sum has nothing else to start from. Every other one is saved.
fn sink_addend<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    if is_inner_link(g, root.value) {
        return None;
    }
    let (mut count, mut plain, mut unfused) = (0, 0, 0);
    walk(g, root.value, |term| {
        count += 1;
        plain += usize::from(matches!(term.summand, Summand::Plain(_)));
        unfused += usize::from(matches!(term.summand, Summand::Unfused(_)));
    });
    if unfused <= usize::from(plain == 0) || !root.can_fuse() {
        return None;
    }
    // Splitting would put the addition back.
    if (root.costs).is_some_and(|costs| is_worth_splitting(costs, root.ty, count - 1)) {
        return None;
    }
    let mut terms = Vec::with_capacity(count);
    let shape = walk(g, root.value, |term| terms.push(term));
    terms.reverse();
    Some(rebuild(g, &shape, terms))
}

fn rebuild<G: Graph>(g: &mut G, shape: &ChainShape, mut terms: Vec<Term<G::Value>>) -> G::Value {
    let start = (0..terms.len()).min_by_key(|&index| {
        let term = &terms[index];
        (!matches!(term.summand, Summand::Plain(_)), term.is_negated)
    });
    let (innermost, flags) = (terms[0].link, shape.flags);
    let start = terms.remove(start.expect("a sum has terms"));
    // Where the start is known to exist by then, each term is added where it was before.
    let stays_in_place = shape.is_path
        && (start.link == innermost
            || matches!(start.summand, Summand::Plain(value) if !g.is_beside_root(value)));
    if stays_in_place {
        g.build_before(innermost);
    }
    let first = match start.summand {
        Summand::Plain(value) => negate_if(g, start.is_negated, value, flags),
        Summand::Fused(factors) | Summand::Unfused(factors) => {
            let factors = signed_factors(g, start.is_negated, factors, flags);
            g.build(FMul, factors, flags)
        }
    };
    terms.into_iter().fold(first, |sum, term| {
        if stays_in_place {
            g.build_before(term.link);
        }
        match term.summand {
            Summand::Plain(value) => g.build(
                if term.is_negated { FSub } else { FAdd },
                [sum, value],
                flags,
            ),
            Summand::Fused(factors) | Summand::Unfused(factors) => {
                let [a, b] = signed_factors(g, term.is_negated, factors, flags);
                g.build(Fma, [a, b, sum], flags)
            }
        }
    })
}
