//! Builds upstream operations in place of one, and asks about their types.
//!
//! Each `unsafe` here passes MLIR handles that the driver keeps alive while it rewrites.

use dialects::Type as Leaf;
use melior::{
    Context, StringRef,
    ir::{
        Attribute, AttributeLike, Block, BlockLike, Identifier, OperationRef, Region, RegionLike,
        Type, TypeLike, ValueLike,
        attribute::DenseI64ArrayAttribute,
        operation::{OperationBuilder, OperationLike},
        r#type::IntegerType,
    },
};
use mlir_sys::*;
use smallvec::SmallVec;

use crate::ops::Parts;
use crate::{
    native, ops,
    walk::properties::{MlirBlockRef, Operand, Operation, Properties},
};

/// The most elements in a vector of any rank, which lowering unrolls.
const MAX_ELEMENTS: i64 = 1 << 16;

pub type Sizes = SmallVec<[i64; 4]>;
pub type Named<'c> = (&'static str, Attribute<'c>);

/// Inserts just before `root`, at its location.
#[derive(Clone, Copy)]
pub struct Builder<'c> {
    pub root: Operation<'c>,
    pub context: &'c Context,
    pub rewriter: MlirRewriterBase,
}

impl<'c> Builder<'c> {
    pub fn create(
        self,
        name: &str,
        operands: &[Operand<'c>],
        results: &[Type<'c>],
        attributes: &[Named<'c>],
    ) -> Operation<'c> {
        self.create_with_regions(name, operands, results, attributes, &[])
    }

    /// Each region gets an empty block with the listed arguments.
    pub fn create_with_regions(
        self,
        name: &str,
        operands: &[Operand<'c>],
        results: &[Type<'c>],
        attributes: &[Named<'c>],
        regions: &[&[Type<'c>]],
    ) -> Operation<'c> {
        let location = self.root.location();
        let named = |&(name, value): &Named<'c>| (Identifier::new(self.context, name), value);
        let region = |types: &&[Type<'c>]| {
            let arguments: Vec<_> = types.iter().map(|&ty| (ty, location)).collect();
            let region = Region::new();
            region.append_block(Block::new(&arguments));
            region
        };
        let operation = OperationBuilder::new(name, location)
            .add_operands(operands)
            .add_results(results)
            .add_attributes(&attributes.iter().map(named).collect::<SmallVec<[_; 2]>>())
            .add_regions_vec(regions.iter().map(region).collect())
            .build()
            .expect("nothing is inferred, so nothing can fail");
        unsafe {
            OperationRef::from_raw(mlirRewriterBaseInsert(self.rewriter, operation.into_raw()))
        }
    }

    /// Fills a region of a new operation. `body` gets the block's arguments.
    pub fn fill(self, operation: Operation<'c>, region: usize, body: impl FnOnce(&[Operand<'c>])) {
        let block = operation
            .entry_of(region)
            .expect("it was made with a block");
        let arguments: Vec<_> = crate::ops::arguments(block).collect();
        unsafe { mlirRewriterBaseSetInsertionPointToEnd(self.rewriter, block.to_raw()) };
        body(&arguments);
        self.move_after(operation);
    }

    /// An operation with one result.
    pub fn value(self, name: &str, operands: &[Operand<'c>], ty: Type<'c>) -> Operand<'c> {
        self.create(name, operands, &[ty], &[]).output()
    }

    /// An operation whose result has the type of its last operand.
    pub fn simple(self, name: &str, operands: &[Operand<'c>]) -> Operand<'c> {
        self.value(name, operands, operands[operands.len() - 1].r#type())
    }

    /// The same, with the root's fast-math flags.
    pub fn flagged(self, name: &str, operands: &[Operand<'c>]) -> Operand<'c> {
        let flags = self
            .root
            .property("fastmath")
            .map(|flags| ("fastmath", flags));
        let ty = operands[operands.len() - 1].r#type();
        self.create(name, operands, &[ty], flags.as_slice())
            .output()
    }

    /// A copy of `original`, which has no regions, with other operands and result types.
    pub fn copy(
        self,
        original: Operation<'c>,
        operands: &[Operand<'c>],
        results: &[Type<'c>],
    ) -> Operation<'c> {
        let raw: Vec<_> = operands.iter().map(ValueLike::to_raw).collect();
        let copy = unsafe {
            let copy = mlirOperationClone(original.to_raw());
            mlirOperationSetOperands(copy, raw.len() as isize, raw.as_ptr());
            OperationRef::from_raw(mlirRewriterBaseInsert(self.rewriter, copy))
        };
        for (result, ty) in copy.results().zip(results) {
            unsafe { mlirValueSetType(result.to_raw(), ty.to_raw()) };
        }
        copy
    }

    pub fn replace(self, values: &[Operand<'c>]) {
        let raw: Vec<_> = values.iter().map(ValueLike::to_raw).collect();
        let (root, count) = (self.root.to_raw(), raw.len() as isize);
        unsafe { mlirRewriterBaseReplaceOpWithValues(self.rewriter, root, count, raw.as_ptr()) };
    }

    pub fn replace_by(self, operation: Operation<'c>) {
        self.replace(&operation.results().map(Into::into).collect::<Vec<_>>());
    }

    pub fn erase(self, operation: Operation<'c>) {
        unsafe { mlirRewriterBaseEraseOp(self.rewriter, operation.to_raw()) };
    }

    /// Moves the operations of a block without arguments to just before the root.
    pub fn inline(self, block: MlirBlockRef<'c>) {
        let (block, root) = (block.to_raw(), self.root.to_raw());
        unsafe {
            mlirRewriterBaseInlineBlockBefore(self.rewriter, block, root, 0, std::ptr::null())
        };
    }

    /// From now on, builds just before `operation`.
    pub fn move_before(self, operation: Operation<'c>) {
        unsafe { mlirRewriterBaseSetInsertionPointBefore(self.rewriter, operation.to_raw()) };
    }

    pub fn move_after(self, operation: Operation<'c>) {
        unsafe { mlirRewriterBaseSetInsertionPointAfter(self.rewriter, operation.to_raw()) };
    }

    pub fn move_to_start(self, block: MlirBlockRef<'c>) {
        unsafe { mlirRewriterBaseSetInsertionPointToStart(self.rewriter, block.to_raw()) };
    }

    /// A type that this crate spells out.
    pub fn parse_type(self, text: &str) -> Type<'c> {
        Type::parse(self.context, text).expect("the type is well formed")
    }

    /// An attribute that this crate spells out.
    pub fn attribute(self, text: &str) -> Attribute<'c> {
        Attribute::parse(self.context, text).expect("the attribute is well formed")
    }

    /// The constant with these bits in every lane.
    pub fn bits(self, ty: Type<'c>, bits: u128) -> Operand<'c> {
        let words = [bits as u64, (bits >> 64) as u64];
        let value = match element(ty).is_index() {
            true if ty.is_index() => self.attribute(&format!("{} : index", bits as i64)),
            true => self.attribute(&format!("dense<{}> : {ty}", bits as i64)),
            false => unsafe {
                Attribute::from_raw(native::rustOptLanesAttribute(
                    ty.to_raw(),
                    words.as_ptr(),
                    1,
                ))
            },
        };
        self.create("arith.constant", &[], &[ty], &[("value", value)])
            .output()
    }

    pub fn index(self, number: i64) -> Operand<'c> {
        self.bits(Type::index(self.context), number as u128)
    }

    /// `arith.cmpi` or `arith.cmpf`, by the number of its predicate.
    pub fn compare(self, name: &str, predicate: u8, a: Operand<'c>, b: Operand<'c>) -> Operand<'c> {
        let predicate = [("predicate", self.attribute(&predicate.to_string()))];
        let ty = self.with_int_lanes(a.r#type(), 1);
        self.create(name, &[a, b], &[ty], &predicate).output()
    }

    pub fn select(self, condition: Operand<'c>, a: Operand<'c>, b: Operand<'c>) -> Operand<'c> {
        self.simple("arith.select", &[condition, a, b])
    }

    pub fn with_int_lanes(self, ty: Type<'c>, bits: u32) -> Type<'c> {
        with_element(ty, IntegerType::new(self.context, bits).into())
    }

    pub fn extract(self, vector: Operand<'c>, position: &[i64]) -> Operand<'c> {
        let ty = inner(vector.r#type(), position.len());
        (self.create(
            "vector.extract",
            &[vector],
            &[ty],
            &[self.numbers("static_position", position)],
        ))
        .output()
    }

    /// The vector of type `ty` whose outermost dimension holds `rows`.
    pub fn assemble(self, ty: Type<'c>, rows: &[Operand<'c>]) -> Operand<'c> {
        let empty = self.value("ub.poison", &[], ty);
        (0..).zip(rows).fold(empty, |whole, (index, &row)| {
            let position = [self.numbers("static_position", &[index])];
            self.create("vector.insert", &[row, whole], &[ty], &position)
                .output()
        })
    }

    pub fn numbers(self, name: &'static str, numbers: &[i64]) -> Named<'c> {
        (
            name,
            DenseI64ArrayAttribute::new(self.context, numbers).into(),
        )
    }
}

pub fn set_attribute(operation: OperationRef, name: &str, value: Attribute) {
    let name = StringRef::new(name).to_raw();
    unsafe { mlirOperationSetAttributeByName(operation.to_raw(), name, value.to_raw()) };
}

/// The dimensions of a vector or a ranked memref, negative where dynamic. None for another type.
pub fn sizes(ty: Type) -> Sizes {
    if !ty.is_vector() && !ty.is_mem_ref() {
        return Sizes::new();
    }
    let rank = unsafe { mlirShapedTypeGetRank(ty.to_raw()) } as isize;
    (0..rank)
        .map(|dimension| unsafe { mlirShapedTypeGetDimSize(ty.to_raw(), dimension) })
        .collect()
}

/// The element of a vector or a memref; any other type is its own.
pub fn element(ty: Type<'_>) -> Type<'_> {
    match ty.is_shaped() {
        true => unsafe { Type::from_raw(mlirShapedTypeGetElementType(ty.to_raw())) },
        false => ty,
    }
}

/// One lane, in the back end's terms. An `index` is 64 bits wide.
pub fn lane_type(ty: Type) -> Option<Leaf> {
    ops::ty(element(ty)).or(element(ty).is_index().then_some(Leaf::I64))
}

pub fn vector_of<'c>(sizes: &[i64], element: Type<'c>) -> Type<'c> {
    let (rank, element) = (sizes.len() as isize, element.to_raw());
    unsafe { Type::from_raw(mlirVectorTypeGet(rank, sizes.as_ptr(), element)) }
}

pub fn with_element<'c>(ty: Type<'c>, element: Type<'c>) -> Type<'c> {
    match ty.is_vector() {
        true => vector_of(&sizes(ty), element),
        false => element,
    }
}

/// A vector without its outermost dimensions; a scalar if none is left.
pub fn inner(vector: Type<'_>, dropped: usize) -> Type<'_> {
    match &sizes(vector)[dropped..] {
        [] => element(vector),
        rest => vector_of(rest, element(vector)),
    }
}

pub fn has_identity_layout(memref: Type) -> bool {
    assert!(memref.is_mem_ref());
    let layout = unsafe { mlirMemRefTypeGetLayout(memref.to_raw()) };
    unsafe {
        mlirAttributeIsAAffineMap(layout)
            && mlirAffineMapIsIdentity(mlirAffineMapAttrGetValue(layout))
    }
}

/// The strides of a ranked memref, if it has any.
pub fn strides(memref: Type) -> Option<Sizes> {
    assert!(memref.is_mem_ref());
    let (mut strides, mut offset) = (sizes(memref), 0);
    let outcome = unsafe {
        mlirMemRefTypeGetStridesAndOffset(memref.to_raw(), strides.as_mut_ptr(), &mut offset)
    };
    (outcome.value != 0).then_some(strides)
}

/// The dimension that each result of a contraction's indexing map names.
pub fn mapped_dimensions(map: Attribute) -> Sizes {
    assert!(map.is_affine_map());
    let map = unsafe { mlirAffineMapAttrGetValue(map.to_raw()) };
    (0..unsafe { mlirAffineMapGetNumResults(map) })
        .map(
            |index| unsafe { mlirAffineDimExprGetPosition(mlirAffineMapGetResult(map, index)) }
                as i64,
        )
        .collect()
}

/// Whether a transfer's permutation map gives one element to every lane.
pub fn names_no_dimension(map: Attribute) -> bool {
    assert!(map.is_affine_map());
    unsafe {
        let map = mlirAffineMapAttrGetValue(map.to_raw());
        (0..mlirAffineMapGetNumResults(map))
            .all(|index| mlirAffineExprIsAConstant(mlirAffineMapGetResult(map, index)))
    }
}

/// Why values of this type cannot be lowered, if they cannot.
pub fn objection(ty: Type) -> Option<String> {
    if ty.is_mem_ref() && strides(ty).is_none() {
        return Some(format!(
            "`{ty}` has no strides: run `normalize-memrefs` first"
        ));
    }
    let ty = if ty.is_mem_ref() { element(ty) } else { ty };
    let count = || sizes(ty).into_iter().fold(1, i64::saturating_mul);
    if ty.is_ranked_tensor() || ty.is_unranked_tensor() {
        Some(format!(
            "`{ty}` cannot be compiled: bufferize first, with `one-shot-bufferize`"
        ))
    } else if ty.is_vector() && unsafe { mlirVectorTypeIsScalable(ty.to_raw()) } {
        Some(format!("scalable vectors such as `{ty}` are not supported"))
    } else if count() > MAX_ELEMENTS {
        Some(format!(
            "`{ty}` is not supported: a vector may have at most {MAX_ELEMENTS} elements"
        ))
    } else {
        None
    }
}
