//! The operation that rules are asked to replace, read once for all of them, and their vocabulary.

use super::Costs;
use crate::{
    Constant, Flags, FloatClasses, Graph, Op, Type, analysis::float_classes, semantics::evaluate,
};

pub(super) struct Root<'c, V> {
    pub value: V,
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    /// A constant comes second if the operation is commutative. Past the arity, the first repeats.
    pub operands: [V; 3],
    /// The operation that defines each operand.
    pub sources: [Option<Op>; 3],
    pub is_constant: [bool; 3],
    pub is_undefined: [bool; 3],
    /// Whether `operands` has the first two in another order than the graph.
    pub is_swapped: bool,
    pub costs: Option<&'c dyn Costs>,
}

impl<'c, V: Copy + Eq> Root<'c, V> {
    #[inline]
    pub fn new<G: Graph<Value = V>>(g: &G, value: V, op: Op, costs: Option<&'c dyn Costs>) -> Self {
        let mut root = Self {
            value,
            op,
            ty: g.ty(value),
            flags: g.flags(value),
            operands: [g.operand(value, 0); 3],
            sources: [None; 3],
            is_constant: [false; 3],
            is_undefined: [false; 3],
            is_swapped: false,
            costs,
        };
        for index in 0..op.info().arity {
            let operand = g.operand(value, index);
            root.operands[index] = operand;
            root.sources[index] = g.op(operand);
            if root.sources[index].is_none() {
                root.is_constant[index] = g.constant(operand).is_some();
                root.is_undefined[index] = g.is_undefined(operand);
            }
        }
        if op.info().commutative && root.is_constant[0] && !root.is_constant[1] {
            root.is_swapped = true;
            root.operands.swap(0, 1);
            root.sources.swap(0, 1);
            root.is_constant.swap(0, 1);
            root.is_undefined.swap(0, 1);
        }
        root
    }

    /// The operands that the operation has.
    pub fn all_operands(&self) -> &[V] {
        &self.operands[..self.op.info().arity]
    }

    pub fn has(&self, flags: Flags) -> bool {
        self.flags.contains(flags)
    }

    pub fn has_constant(&self) -> bool {
        self.is_constant != [false; 3]
    }

    /// For a family whose roots have nothing more in common.
    pub fn any(&self) -> bool {
        true
    }

    /// Whether the target, if one is known, has an FMA for the root's type.
    pub fn can_fuse(&self) -> bool {
        self.costs.is_none_or(|costs| costs.has_fma(self.ty))
    }

    /// The bits in every lane of an operand, if it is such a constant.
    #[inline]
    pub fn bits<G: Graph<Value = V>>(&self, g: &G, index: usize) -> Option<u128> {
        self.is_constant[index].then(|| g.splat_bits(self.operands[index]))?
    }

    /// The classes that an operand may be in, without those that the root's flags rule out.
    pub fn classes<G: Graph<Value = V>>(&self, g: &G, index: usize) -> FloatClasses {
        float_classes(g, self.operands[index]).promised_by(self.flags)
    }

    /// Whether an operand is known to be in none of `classes`.
    pub fn is_never<G: Graph<Value = V>>(
        &self,
        g: &G,
        index: usize,
        classes: FloatClasses,
    ) -> bool {
        classes.promised_by(self.flags).is_empty() || !self.classes(g, index).intersects(classes)
    }

    /// Builds a constant of the root's type.
    pub fn build_bits<G: Graph<Value = V>>(&self, g: &mut G, bits: u128) -> V {
        g.build_constant(self.ty, Constant::Splat(bits))
    }

    /// `op` on two constants of the root's type.
    pub fn fold(&self, op: Op, a: &Constant, b: &Constant) -> Option<Constant> {
        evaluate(op, self.ty, &[(self.ty, a), (self.ty, b)])
    }

    /// Whether every lane of a constant of the root's type is in one of `classes`.
    pub fn is_in(&self, constant: &Constant, classes: FloatClasses) -> bool {
        let mut lanes = constant.distinct_lanes().iter();
        lanes.all(|&bits| classes.contains(self.ty.format().class_of(bits)))
    }
}

pub(super) fn negated_constant(ty: Type, constant: &Constant) -> Constant {
    let lanes = constant.distinct_lanes().iter();
    lanes.map(|bits| bits ^ ty.format().sign_bit()).collect()
}

/// `-value` if `negate` is set. It builds no negation of a constant or of a negation.
pub(super) fn negate_if<G: Graph>(
    g: &mut G,
    negate: bool,
    value: G::Value,
    flags: Flags,
) -> G::Value {
    if !negate {
        value
    } else if let Some([source]) = g.operands(value, Op::FNeg) {
        source
    } else if let Some(constant) = g.constant(value) {
        g.build_constant(g.ty(value), negated_constant(g.ty(value), &constant))
    } else {
        g.build(Op::FNeg, [value], flags)
    }
}

/// `[a, b]`, or `[-a, b]` with the sign on the factor that takes it without a new operation.
pub(super) fn signed_factors<G: Graph>(
    g: &mut G,
    negate: bool,
    [a, b]: [G::Value; 2],
    flags: Flags,
) -> [G::Value; 2] {
    if negate && (g.op(b) == Some(Op::FNeg) || g.constant(b).is_some()) {
        [a, negate_if(g, true, b, flags)]
    } else {
        [negate_if(g, negate, a, flags), b]
    }
}

/// The other operand and the constant, if `value` is the commutative `op` on a constant.
pub(super) fn with_constant<G: Graph>(
    g: &G,
    value: G::Value,
    op: Op,
) -> Option<(G::Value, Constant)> {
    let [a, b] = g.operands(value, op)?;
    let split = |other, constant| Some((other, g.constant(constant)?));
    split(a, b).or_else(|| split(b, a))
}
