//! Work on extended floats that gives the same bits without the extension.

use super::{Root, registry::family};
use crate::{
    Constant, Element, FloatClasses, Graph,
    Op::{self, *},
    semantics::evaluate,
};

family! {
    "Conversions", "narrowed", only_if Root::any;

    convert_twice on FExt | FTrunc =>
        "a conversion of an extension → one conversion, or none" [
            "ftrunc(fext:f32(x:f16))", "fext:f64(fext:f32(x:f16))", "ftrunc:f32(fext:f64(x:f16))",
            "ftrunc(fext:f64(x:f32))",
        ]
    narrow_arithmetic on FTrunc =>
        "`+ - * / sqrt` on singles, done in doubles and rounded back → the same in singles" [
            "ftrunc:f32(fadd:f64(fext(x:f32), fext(y:f32)))",
            "ftrunc:f32(fmul:f64(fext(x:f32), 1.5))",
            "ftrunc:f32(fdiv:f64(3, fext(x:f32)))",
            "ftrunc:f32(sqrt:f64(fext(x:f32)))",
        ]
    narrow_comparison on FCmp(_) =>
        "a comparison of singles, done in doubles → the same in singles" [
            "fcmp_olt(fext:f64(x:f32), fext:f64(y:f32))", "fcmp_uge(fext:f64(x:f32), 0.5:f64)",
        ]
}

/// An extension is exact.
fn convert_twice<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let [source] = g.operands(root.operands[0], FExt)?;
    let from = g.ty(source);
    let op = match from.lane_bits().cmp(&root.ty.lane_bits()) {
        std::cmp::Ordering::Less => FExt,
        std::cmp::Ordering::Equal => return (from == root.ty).then_some(source),
        std::cmp::Ordering::Greater => FTrunc,
    };
    Some(g.build_as(
        op,
        root.ty,
        &[source],
        root.flags & g.flags(root.operands[0]),
    ))
}

/// A double that is known to hold a single.
enum Single<V> {
    Extended(V),
    Constant(Constant),
}

impl<V: Copy> Single<V> {
    fn of<G: Graph<Value = V>>(g: &G, double: V) -> Option<Self> {
        let wide = g.ty(double);
        let narrow = wide.with_element(Element::F32);
        if let Some([source]) = g.operands(double, FExt) {
            return (g.ty(source) == narrow).then_some(Self::Extended(source));
        }
        let constant = g
            .constant(double)
            .filter(|_| wide.element() == Element::F64)?;
        let single = evaluate(FTrunc, narrow, &[(wide, &constant)])?;
        // A subnormal single may be flushed, where the double would not be.
        let is_kept =
            |&bits: &u128| !FloatClasses::SUBNORMAL.contains(narrow.format().class_of(bits));
        (single.distinct_lanes().iter().all(is_kept)
            && evaluate(FExt, wide, &[(narrow, &single)])? == constant)
            .then_some(Self::Constant(single))
    }
}

/// The first and last operands of `wide` as singles, if both hold one.
fn narrow_operands<G: Graph>(g: &mut G, wide: G::Value, op: Op) -> Option<[G::Value; 2]> {
    let [first, last] = [0, op.info().arity - 1].map(|index| g.operand(wide, index));
    if g.op(first) != Some(FExt) && g.op(last) != Some(FExt) {
        return None;
    }
    let ty = g.ty(first).with_element(Element::F32);
    let singles = [Single::of(g, first)?, Single::of(g, last)?];
    Some(singles.map(|single| match single {
        Single::Extended(source) => source,
        Single::Constant(constant) => g.build_constant(ty, constant),
    }))
}

/// A double has over twice the precision of a single, so the first rounding never shows.
fn narrow_arithmetic<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let wide = root.operands[0];
    let op = root.sources[0].filter(|op| matches!(op, FAdd | FSub | FMul | FDiv | Sqrt))?;
    if root.ty.element() != Element::F32 || !g.has_one_use(wide) || !g.is_beside_root(wide) {
        return None;
    }
    let operands = narrow_operands(g, wide, op)?;
    Some(g.build_as(
        op,
        root.ty,
        &operands[..op.info().arity],
        root.flags & g.flags(wide),
    ))
}

fn narrow_comparison<G: Graph>(g: &mut G, root: &Root<G::Value>) -> Option<G::Value> {
    let operands = narrow_operands(g, root.value, root.op)?;
    Some(g.build_as(root.op, root.ty, &operands, root.flags))
}
