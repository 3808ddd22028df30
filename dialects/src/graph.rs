//! The view of a program that rules and analyses are written against.

use std::{fmt::Debug, hash::Hash};

use crate::{Constant, Denormals, Flags, Op, Type};

/// A function's values, seen from the root that a rule is asked to replace.
///
/// A rule reads the graph, and builds only once it is sure to fire. New values go just before
/// the root; the host then gives the root's users the replacement and deletes what is dead.
pub trait Graph {
    /// A cheap handle to a value.
    type Value: Copy + Eq + Hash + Debug;

    /// The operation that defines `value`, if it is a pure one.
    fn op(&self, value: Self::Value) -> Option<Op>;

    /// An operand of the pure operation that defines `value`.
    fn operand(&self, value: Self::Value, index: usize) -> Self::Value;

    /// The type of `value`. Vectors of several dimensions count their lanes in row-major order.
    fn ty(&self, value: Self::Value) -> Type;

    /// The flags of the operation that defines `value`.
    fn flags(&self, value: Self::Value) -> Flags;

    /// The bits of `value`, if it is a constant.
    fn constant(&self, value: Self::Value) -> Option<Constant>;

    /// Whether `value` is undefined or poison.
    fn is_undefined(&self, value: Self::Value) -> bool;

    /// Whether exactly one operand refers to `value`.
    fn has_one_use(&self, value: Self::Value) -> bool;

    /// For each use of `value`, the pure operation that holds it, or `None` for any other user.
    fn users(&self, value: Self::Value) -> impl Iterator<Item = Option<Self::Value>>;

    /// Every value that flows into `value`, if it is a block argument and all of them are known.
    fn incoming(&self, value: Self::Value) -> Option<Vec<Self::Value>>;

    /// Whether `value` is computed in the root's block, and so no more often than the root.
    fn is_beside_root(&self, value: Self::Value) -> bool;

    /// The function's denormal mode.
    fn denormals(&self) -> Denormals;

    /// Builds an operation with a result of type `ty`.
    fn build_as(&mut self, op: Op, ty: Type, operands: &[Self::Value], flags: Flags)
    -> Self::Value;

    /// Builds a constant.
    fn build_constant(&mut self, ty: Type, constant: Constant) -> Self::Value;

    /// Makes new values go just before `anchor`: the root, or an operation beside it that it needs.
    ///
    /// It keeps a rebuilt chain's operands from all being live at once. A host may ignore it.
    fn build_before(&mut self, _anchor: Self::Value) {}

    /// The operands of `value`, if `op` defines it.
    #[inline]
    fn operands<const N: usize>(&self, value: Self::Value, op: Op) -> Option<[Self::Value; N]> {
        debug_assert_eq!(N, op.info().arity);
        (self.op(value) == Some(op)).then(|| std::array::from_fn(|i| self.operand(value, i)))
    }

    /// The bits in every lane of `value`, if it is a constant whose lanes agree.
    #[inline]
    fn splat_bits(&self, value: Self::Value) -> Option<u128> {
        self.constant(value)?.splat()
    }

    /// Builds an operation whose result has the type of its last operand.
    #[inline]
    fn build<const N: usize>(
        &mut self,
        op: Op,
        operands: [Self::Value; N],
        flags: Flags,
    ) -> Self::Value {
        self.build_as(op, self.ty(operands[N - 1]), &operands, flags)
    }
}
