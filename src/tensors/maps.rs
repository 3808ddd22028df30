//! The indexing maps of `linalg`.

use melior::{
    Context,
    ir::{Attribute, AttributeLike, attribute::ArrayAttribute},
};
use mlir_sys::*;
use rustc_hash::FxHashSet;

pub fn attribute<'c>(context: &'c Context, maps: &[Map]) -> (&'static str, Attribute<'c>) {
    // SAFETY: see `Map`.
    let attribute = |map: &Map| unsafe { Attribute::from_raw(mlirAffineMapAttrGet(map.0)) };
    let attributes = Vec::from_iter(maps.iter().map(attribute));
    (
        "indexing_maps",
        ArrayAttribute::new(context, &attributes).into(),
    )
}

/// An indexing map, from loops to an operand's indices. The module's context owns it, which is the
/// reason for each `unsafe` below.
#[derive(Clone, Copy)]
pub struct Map(MlirAffineMap);

impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        self.0.ptr == other.0.ptr
    }
}

impl Map {
    pub fn of(attribute: Attribute) -> Self {
        Self(unsafe { mlirAffineMapAttrGetValue(attribute.to_raw()) })
    }

    pub fn identity(context: &Context, rank: usize) -> Self {
        Self(unsafe { mlirAffineMapMultiDimIdentityGet(context.to_raw(), rank as isize) })
    }

    pub fn loop_count(self) -> usize {
        unsafe { mlirAffineMapGetNumDims(self.0) as usize }
    }

    fn rank(self) -> usize {
        unsafe { mlirAffineMapGetNumResults(self.0) as usize }
    }

    pub fn is_permutation(self) -> bool {
        unsafe { mlirAffineMapIsPermutation(self.0) }
    }

    fn index(self, axis: usize) -> MlirAffineExpr {
        assert!(axis < self.rank());
        unsafe { mlirAffineMapGetResult(self.0, axis as isize) }
    }

    /// The loop whose counter is the whole index of that axis.
    pub fn loop_at(self, axis: usize) -> Option<usize> {
        let index = self.index(axis);
        unsafe { mlirAffineExprIsADim(index).then(|| mlirAffineDimExprGetPosition(index) as usize) }
    }

    /// Whether each loop is the whole index of some axis, which then gives its bound.
    pub fn cover_loops(maps: impl IntoIterator<Item = Self>, count: usize) -> bool {
        let loops = |map: Self| (0..map.rank()).filter_map(move |axis| map.loop_at(axis));
        FxHashSet::from_iter(maps.into_iter().flat_map(loops)).len() == count
    }

    /// Of a permutation.
    pub fn inverse(self) -> Self {
        let context = unsafe { mlirAffineMapGetContext(self.0) };
        let mut axes = Vec::from_iter(0..self.rank());
        axes.sort_by_key(|&axis| self.loop_at(axis));
        let index = |axis| unsafe { mlirAffineDimExprGet(context, axis as isize) };
        self.with_indices(axes.into_iter().map(index).collect())
    }

    /// The map that applies `first`, and then this one.
    pub fn after(self, first: Self) -> Self {
        let index = |axis| unsafe { mlirAffineExprCompose(self.index(axis), first.0) };
        first.with_indices((0..self.rank()).map(index).collect())
    }

    fn with_indices(self, mut indices: Vec<MlirAffineExpr>) -> Self {
        let (loops, rank) = (self.loop_count() as isize, indices.len() as isize);
        Self(unsafe {
            let context = mlirAffineMapGetContext(self.0);
            mlirAffineMapGet(context, loops, 0, rank, indices.as_mut_ptr())
        })
    }
}
