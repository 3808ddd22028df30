//! A multiply and an addition as one operation.

use super::{
    Root,
    registry::family,
    root::{negate_if, signed_factors, with_constant},
};
use crate::{
    Flags, Graph,
    Op::{self, *},
    costs::SharedProducts,
};

/// A product with more users than this is taken to have one that cannot fuse it.
const MAX_USERS: usize = 8;

family! {
    "Contraction", "fused", only_if Root::any;

    fuse_product on FAdd | FSub, under CONTRACT =>
        "`±(a*b) ± c` → `fma(±a, b, ±c)`, if the product has no other user" [
            "fadd.contract(fmul.contract(a, b), c)",
            "fadd.contract(c, fmul.contract(a, b))",
            "fsub.contract(fmul.contract(a, b), c)",
            "fsub.contract(c, fmul.contract(a, 3))",
            "fsub.contract(fneg(fmul.contract(a, b)), c)",
        ]
    fuse_frozen_product on FAdd | FSub, under CONTRACT =>
        "`freeze(a*b) ± c` → `fma(freeze(a), freeze(b), ±c)`" [
            "fadd.contract(freeze(fmul.contract(a, b)), c)",
            "fadd.fast(freeze(fmul.fast(a, b)), c)",
        ]
    fuse_extended_product on FAdd | FSub, under CONTRACT =>
        "`ext(a*b) ± c` → `fma(ext(a), ext(b), ±c)`, where the target extends for free" [
            "[gfx1030] fadd.contract:f32(fext(fmul.contract:f16(a, b)), c)",
            "[ppc64le] fsub.contract:f64(c, fext(fmul.contract:f32(a, b)))",
        ]
    fuse_shared_product on FAdd | FSub, under CONTRACT =>
        "`a*b ± c` → `fma(a, b, ±c)` though the product has other users, where the target gains" [
            "[gfx1030] fadd.contract(fmul.contract(a, b), c), fmul.contract(a, b)",
            "[aarch64] fadd.contract(fmul.contract(a, b), c), fsub.contract(d, fmul.contract(a, b))",
        ]
    fuse_legacy_product on FAdd | FSub, under CONTRACT =>
        "`fmul_legacy(a, b) ± c` → `fma_legacy(a, b, ±c)`, with `nsz`, where the chip has it" [
            "[gfx1030] fsub.contract.nsz:f32(c, fmullegacy.contract.nsz(a, b))",
        ]
    form_fmad on FAdd | FSub =>
        "`a*b ± c` → `fmad(a, b, ±c)`, where the function may flush and the chip has it" [
            "[gfx1010 flush] fadd:f32(fmul(a, b), c)", "[gfx1010 flush] fsub:f32(c, fmul(a, b))",
        ]
    fuse_unit_offset on FMul, under CONTRACT =>
        "`(±x ± 1) * y` → `fma(±x, y, ±y)`, with `ninf` and `nsz` on the multiply" [
            "fmul.contract.ninf.nsz(fadd.contract(x, 1), y)",
            "fmul.contract.ninf.nsz(y, fsub.contract(1, x))",
            "fmul.contract.ninf.nsz(fsub.contract(x, 1), y)",
        ]
}

/// An addition or subtraction, as `±product ± addend`.
struct Sum<V> {
    multiply: V,
    is_product_negated: bool,
    addend: V,
    is_addend_negated: bool,
    /// Those common to the root and the multiply.
    flags: Flags,
}

/// The ways to read the root as a sum with a `multiply`, which stands under `wrapper` if that is
/// given. A multiply from another block may run less often than the root, and stays there.
#[inline]
fn sums<G: Graph>(
    g: &G,
    root: &Root<G::Value>,
    wrapper: Option<Op>,
    multiply: Op,
) -> impl Iterator<Item = Sum<G::Value>> {
    let outermost = wrapper.unwrap_or(multiply);
    let may_match =
        move |&side: &usize| [Some(outermost), Some(FNeg)].contains(&root.sources[side]);
    (0..2).filter(may_match).filter_map(move |side| {
        let unwrap =
            |value, op| Some(g.operands::<1>(value, op)?[0]).filter(|_| g.has_one_use(value));
        let negated = unwrap(root.operands[side], FNeg);
        let mut product = negated.unwrap_or(root.operands[side]);
        if let Some(wrapper) = wrapper {
            product = unwrap(product, wrapper)?;
        }
        (g.op(product) == Some(multiply) && g.is_beside_root(product)).then(|| Sum {
            multiply: product,
            is_product_negated: negated.is_some() != (root.op == FSub && side == 1),
            addend: root.operands[1 - side],
            is_addend_negated: root.op == FSub && side == 0,
            flags: root.flags & g.flags(product),
        })
    })
}

impl<V: Copy> Sum<V> {
    /// Whether the multiply may lose its rounding, and then goes away.
    fn fuses<G: Graph<Value = V>>(&self, g: &G) -> bool {
        self.flags.contains(Flags::CONTRACT) && g.has_one_use(self.multiply)
    }

    fn factors<G: Graph<Value = V>>(&self, g: &G) -> [V; 2] {
        [0, 1].map(|index| g.operand(self.multiply, index))
    }

    /// Signs move onto the operands, which is exact.
    fn build<G: Graph<Value = V>>(&self, g: &mut G, op: Op, factors: [V; 2]) -> V {
        let [a, b] = signed_factors(g, self.is_product_negated, factors, self.flags);
        let c = negate_if(g, self.is_addend_negated, self.addend, self.flags);
        g.build(op, [a, b, c], self.flags)
    }
}

fn fuse_product<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let sum = sums(g, root, None, FMul).find(|sum| sum.fuses(g))?;
    root.can_fuse().then(|| sum.build(g, Fma, sum.factors(g)))
}

/// The freeze stops poison from the factors, and from the multiply's own `nnan` and `ninf`.
fn fuse_frozen_product<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let mut sum = sums(g, root, Some(Freeze), FMul).find(|sum| sum.fuses(g) && root.can_fuse())?;
    sum.flags -= Flags::NNAN | Flags::NINF;
    let factors = sum
        .factors(g)
        .map(|factor| g.build(Freeze, [factor], Flags::NONE));
    Some(sum.build(g, Fma, factors))
}

fn fuse_extended_product<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let costs = root.costs?;
    let sum = sums(g, root, Some(FExt), FMul)
        .find(|sum| sum.fuses(g) && costs.absorbs_extension(g.ty(sum.multiply), root.ty))?;
    let factors = sum
        .factors(g)
        .map(|factor| g.build_as(FExt, root.ty, &[factor], sum.flags));
    Some(sum.build(g, Fma, factors))
}

/// `m - m` is not fused: it would give the rounding error of `m` for zero, and save nothing.
fn fuse_shared_product<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let costs = root.costs.filter(|_| root.has(Flags::CONTRACT))?;
    let gains = |multiply| match costs.shared_products(root.ty) {
        SharedProducts::Keep => false,
        SharedProducts::FuseIfAllCan => (g.users(multiply).enumerate()).all(|(count, user)| {
            count < MAX_USERS && user.is_some_and(|user| would_fuse(g, user, multiply))
        }),
        SharedProducts::Fuse => true,
    };
    let sum = sums(g, root, None, FMul).find(|sum| {
        sum.flags.contains(Flags::CONTRACT) && sum.addend != sum.multiply && gains(sum.multiply)
    })?;
    root.can_fuse().then(|| sum.build(g, Fma, sum.factors(g)))
}

/// Whether `user` can fuse `multiply`, and has no product of its own to prefer.
fn would_fuse<G: Graph>(g: &G, user: G::Value, multiply: G::Value) -> bool {
    let Some([a, b]) = g.operands(user, FAdd).or_else(|| g.operands(user, FSub)) else {
        return false;
    };
    let other = if a == multiply { b } else { a };
    (g.flags(user).contains(Flags::CONTRACT) && g.is_beside_root(user) && a != b)
        && !(g.op(other) == Some(FMul) && g.has_one_use(other))
}

/// The instruction needs `nsz`, and so does a sign that moves onto a factor.
fn fuse_legacy_product<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let costs = root.costs?;
    let sum = sums(g, root, None, FMulLegacy)
        .find(|sum| sum.fuses(g) && sum.flags.contains(Flags::NSZ))?;
    (costs.has_fma_legacy(root.ty)).then(|| sum.build(g, FmaLegacy, sum.factors(g)))
}

/// It rounds twice, as the two operations did, so it needs no flag.
fn form_fmad<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    if !g.denormals().may_flush(root.ty.element()) || !root.costs?.has_fmad(root.ty) {
        return None;
    }
    let sum = sums(g, root, None, FMul).find(|sum| g.has_one_use(sum.multiply))?;
    Some(sum.build(g, Fmad, sum.factors(g)))
}

/// Only the sum's rounding goes. But an infinite `y` could meet its own negation, and for `x` = -1
/// and a negative `y`, the product is -0.0 where the FMA gives +0.0.
fn fuse_unit_offset<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    if !root.has(Flags::CONTRACT | Flags::NINF | Flags::NSZ) || root.has_constant() {
        return None;
    }
    let format = root.ty.format();
    let is_negative_unit =
        |bits| (format.magnitude(bits) == format.one()).then_some(bits != format.one());
    let (side, x, negates_x, negates_y) = (0..2).find_map(|side| {
        let sum = root.operands[side];
        let (x, negates_x, negates_y) = match root.sources[side]? {
            FAdd => {
                let (x, unit) = with_constant(g, sum, FAdd)?;
                (x, false, is_negative_unit(unit.splat()?)?)
            }
            FSub => match g.operands(sum, FSub)?.map(|v| (v, g.splat_bits(v))) {
                [(x, _), (_, Some(unit))] => (x, false, !is_negative_unit(unit)?),
                [(_, unit), (x, None)] => (x, true, is_negative_unit(unit?)?),
            },
            _ => return None,
        };
        (g.flags(sum).contains(Flags::CONTRACT) && g.has_one_use(sum) && g.is_beside_root(sum))
            .then_some((side, x, negates_x, negates_y))
    })?;
    let (y, flags) = (
        root.operands[1 - side],
        root.flags & g.flags(root.operands[side]),
    );
    root.can_fuse().then(|| {
        let operands = [
            negate_if(g, negates_x, x, flags),
            y,
            negate_if(g, negates_y, y, flags),
        ];
        g.build(Fma, operands, flags)
    })
}
