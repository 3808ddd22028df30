//! Builds and changes operations, in the ways that melior lacks.
//!
//! Each `unsafe` here passes handles into a module that is alive and ours to change. A handle to
//! what has been erased is never used again.

use std::iter;

use melior::{
    Context,
    ir::{
        Attribute, AttributeLike, Block, BlockLike, Identifier, Location, Region, RegionLike, Type,
        TypeLike, ValueLike,
        attribute::{ArrayAttribute, DenseI32ArrayAttribute, IntegerAttribute},
        operation::{OperationBuilder, OperationLike},
    },
};
use mlir_sys::*;

use super::maps::{self, Map};
use crate::{
    native::string_ref,
    ops::{
        self, Parts, borrow_context,
        properties::{Contents, MlirBlockRef, Operand, Operation, Properties},
        structure::{definition, name, users},
    },
};

/// Identifies a value or an operation in a table.
pub type Key = usize;

pub fn key(value: Operand) -> Key {
    value.to_raw().ptr as Key
}

pub fn operation_key(operation: Operation) -> Key {
    operation.to_raw().ptr as Key
}

pub fn context<'c>(operation: Operation<'c>) -> &'c Context {
    borrow_context(operation.context())
}

/// The first block of the first region.
pub fn body<'c>(operation: Operation<'c>) -> Option<MlirBlockRef<'c>> {
    blocks(operation).next()
}

/// The blocks of all regions.
pub fn blocks<'c>(operation: Operation<'c>) -> impl Iterator<Item = MlirBlockRef<'c>> {
    let regions = (0..operation.region_count()).flat_map(move |index| operation.region_at(index));
    regions.flat_map(|region| iter::successors(region.first_block(), BlockLike::next_in_region))
}

pub fn contents<'c>(block: MlirBlockRef<'c>) -> Vec<Operation<'c>> {
    iter::successors(block.first_operation(), OperationLike::next_in_block).collect()
}

pub fn has_branches(region: &Region) -> bool {
    region
        .first_block()
        .is_some_and(|entry| entry.next_in_region().is_some())
}

pub fn arguments<'c>(block: MlirBlockRef<'c>) -> Vec<Operand<'c>> {
    ops::arguments(block).collect()
}

pub fn operands<'c>(operation: Operation<'c>) -> Vec<Operand<'c>> {
    let indices = 0..operation.operand_count();
    indices.map(|index| operation.input(index)).collect()
}

pub fn results<'c>(operation: Operation<'c>) -> Vec<Operand<'c>> {
    (0..)
        .map_while(|index| operation.result_at(index))
        .collect()
}

/// The owner of each use of `value`, and which of its operands that is.
pub fn uses<'c>(value: Operand<'c>) -> Vec<(Operation<'c>, usize)> {
    let present = |usage: MlirOpOperand| (!usage.ptr.is_null()).then_some(usage);
    unsafe {
        let first = present(mlirValueGetFirstUse(value.to_raw()));
        let all = iter::successors(first, |&usage| present(mlirOpOperandGetNextUse(usage)));
        let indices = all.map(|usage| mlirOpOperandGetOperandNumber(usage) as usize);
        users(value).zip(indices).collect()
    }
}

pub fn is_unused(value: Operand) -> bool {
    users(value).next().is_none()
}

/// The operation that computes `value`, if it has that name.
pub fn made_by<'c>(value: Operand<'c>, wanted: &str) -> Option<Operation<'c>> {
    definition(value).filter(|&operation| name(operation) == wanted)
}

pub fn constant_index(value: Operand) -> Option<i64> {
    made_by(value, "arith.constant")?
        .property("value")?
        .number()
}

pub fn replace_uses(old: Operand, new: Operand) {
    unsafe { mlirValueReplaceAllUsesOfWith(old.to_raw(), new.to_raw()) }
}

/// Erases an operation, whose one result `value` stands in for.
pub fn replace(operation: Operation, value: Operand) {
    replace_uses(operation.output(), value);
    erase(operation);
}

pub fn erase(operation: Operation) {
    unsafe { mlirOperationDestroy(operation.to_raw()) }
}

pub fn move_before(operation: Operation, next: Operation) {
    unsafe { mlirOperationMoveBefore(operation.to_raw(), next.to_raw()) }
}

pub fn set_operand(operation: Operation, index: usize, value: Operand) {
    unsafe { mlirOperationSetOperand(operation.to_raw(), index as isize, value.to_raw()) }
}

pub fn set_operands(operation: Operation, values: &[Operand]) {
    let raw = Vec::from_iter(values.iter().map(ValueLike::to_raw));
    unsafe { mlirOperationSetOperands(operation.to_raw(), raw.len() as isize, raw.as_ptr()) }
}

pub fn set_type(value: Operand, ty: Type) {
    unsafe { mlirValueSetType(value.to_raw(), ty.to_raw()) }
}

pub fn set_attribute(operation: Operation, name: &str, value: Attribute) {
    unsafe { mlirOperationSetAttributeByName(operation.to_raw(), string_ref(name), value.to_raw()) }
}

pub fn remove_attribute(operation: Operation, name: &str) {
    unsafe { mlirOperationRemoveAttributeByName(operation.to_raw(), string_ref(name)) };
}

/// Removes a discardable attribute, and returns it.
pub fn take_attribute<'c>(operation: Operation<'c>, name: &str) -> Option<Attribute<'c>> {
    let (raw, name) = (operation.to_raw(), string_ref(name));
    unsafe {
        let value =
            Attribute::from_option_raw(mlirOperationGetDiscardableAttributeByName(raw, name))?;
        mlirOperationRemoveDiscardableAttributeByName(raw, name);
        Some(value)
    }
}

/// The size of each dimension of a ranked type; `None` for a dynamic one.
pub fn sizes(ty: Type) -> Vec<Option<i64>> {
    let raw = ty.to_raw();
    let size = |index| Some(unsafe { mlirShapedTypeGetDimSize(raw, index) }).filter(|&n| n >= 0);
    (0..unsafe { mlirShapedTypeGetRank(raw) } as isize)
        .map(size)
        .collect()
}

pub fn element_type(shaped: Type<'_>) -> Type<'_> {
    unsafe { Type::from_raw(mlirShapedTypeGetElementType(shaped.to_raw())) }
}

pub fn is_buffer(value: Operand) -> bool {
    value.r#type().is_mem_ref() || value.r#type().is_unranked_mem_ref()
}

/// The memref type of a tensor type's shape. Without `layout`, that is the identity.
pub fn buffer_type<'c>(tensor: Type<'c>, layout: Option<Attribute<'c>>) -> Type<'c> {
    let element = element_type(tensor).to_raw();
    unsafe {
        let none = mlirAttributeGetNull();
        if tensor.is_unranked_tensor() {
            return Type::from_raw(mlirUnrankedMemRefTypeGet(element, none));
        }
        let dynamic = mlirShapedTypeGetDynamicSize();
        let shape = Vec::from_iter(sizes(tensor).iter().map(|size| size.unwrap_or(dynamic)));
        let (rank, layout) = (
            shape.len() as isize,
            layout.map_or(none, |each| each.to_raw()),
        );
        Type::from_raw(mlirMemRefTypeGet(
            element,
            rank,
            shape.as_ptr(),
            layout,
            none,
        ))
    }
}

/// Inserts operations at one place in a block, in the order that they are made.
#[derive(Clone, Copy)]
pub struct Builder<'c> {
    pub context: &'c Context,
    location: Location<'c>,
    block: MlirBlockRef<'c>,
    /// None at the end of the block.
    next: Option<Operation<'c>>,
}

impl<'c> Builder<'c> {
    pub fn before(operation: Operation<'c>) -> Self {
        Self {
            context: context(operation),
            location: operation.location(),
            block: operation.block().expect("it is in a function"),
            next: Some(operation),
        }
    }

    pub fn after(operation: Operation<'c>) -> Self {
        let next = operation.next_in_block();
        Self {
            next,
            ..Self::before(operation)
        }
    }

    pub fn at_start(block: MlirBlockRef<'c>) -> Self {
        Self::before(block.first_operation().expect("it has a terminator"))
    }

    pub fn create(
        self,
        name: &str,
        operands: &[Operand<'c>],
        results: &[Type<'c>],
        attributes: &[(&str, Attribute<'c>)],
    ) -> Operation<'c> {
        self.insert(self.start(name, operands, results, attributes))
    }

    /// An operation with one result and no attribute.
    pub fn value(self, name: &str, operands: &[Operand<'c>], ty: Type<'c>) -> Operand<'c> {
        self.create(name, operands, &[ty], &[]).output()
    }

    /// An operation that still needs [`Self::insert`].
    pub fn start(
        self,
        name: &str,
        operands: &[Operand<'c>],
        results: &[Type<'c>],
        attributes: &[(&str, Attribute<'c>)],
    ) -> OperationBuilder<'c> {
        let named = |&(name, value): &(&str, _)| (Identifier::new(self.context, name), value);
        OperationBuilder::new(name, self.location)
            .add_operands(operands)
            .add_results(results)
            .add_attributes(&Vec::from_iter(attributes.iter().map(named)))
    }

    pub fn insert(self, started: OperationBuilder<'c>) -> Operation<'c> {
        let built = started.build().expect("nothing is inferred");
        self.adopt(built.into_raw())
    }

    pub fn clone_of(self, operation: Operation<'c>) -> Operation<'c> {
        self.adopt(unsafe { mlirOperationClone(operation.to_raw()) })
    }

    fn adopt(self, raw: MlirOperation) -> Operation<'c> {
        let end = MlirOperation {
            ptr: std::ptr::null_mut(),
        };
        let next = self.next.map_or(end, |next| next.to_raw());
        unsafe {
            mlirBlockInsertOwnedOperationBefore(self.block.to_raw(), next, raw);
            Operation::from_raw(raw)
        }
    }

    /// A region of one block with these arguments, which `fill` fills.
    pub fn region(self, arguments: &[Type<'c>], fill: impl FnOnce(Self)) -> Region<'c> {
        let region = Region::new();
        let arguments = Vec::from_iter(arguments.iter().map(|&ty| (ty, self.location)));
        let block = region.append_block(Block::new(&arguments)).to_raw();
        let block = unsafe { MlirBlockRef::from_raw(block) };
        fill(Self {
            block,
            next: None,
            ..self
        });
        region
    }

    pub fn constant(self, value: Attribute<'c>) -> Operand<'c> {
        let constant = self.create(
            "arith.constant",
            &[],
            &[value.r#type()],
            &[("value", value)],
        );
        constant.output()
    }

    pub fn index(self, value: i64) -> Operand<'c> {
        self.constant(IntegerAttribute::new(Type::index(self.context), value).into())
    }

    pub fn segments(self, sizes: &[usize]) -> (&'static str, Attribute<'c>) {
        let sizes = Vec::from_iter(sizes.iter().map(|&size| size as i32));
        let sizes = DenseI32ArrayAttribute::new(self.context, &sizes);
        ("operandSegmentSizes", sizes.into())
    }

    /// A tensor that stands for a buffer to which nothing else writes.
    pub fn to_tensor(self, buffer: Operand<'c>, ty: Type<'c>, is_writable: bool) -> Operation<'c> {
        let unit = Attribute::unit(self.context);
        let promises = [("restrict", unit), ("writable", unit)];
        let promises = &promises[..1 + usize::from(is_writable)];
        self.create("bufferization.to_tensor", &[buffer], &[ty], promises)
    }

    /// The buffer of a tensor. The analysis copies one that is written, if it is needed again.
    pub fn to_buffer(self, tensor: Operand<'c>, ty: Type<'c>, is_written: bool) -> Operand<'c> {
        let promise = (!is_written).then(|| ("read_only", Attribute::unit(self.context)));
        self.create(
            "bufferization.to_buffer",
            &[tensor],
            &[ty],
            promise.as_slice(),
        )
        .output()
    }

    /// A `linalg.generic` that replaces each element of a tensor with what `element` picks for it.
    pub fn overwrite(
        self,
        tensor: Operand<'c>,
        element: impl FnOnce(Operand<'c>) -> Operand<'c>,
    ) -> Operand<'c> {
        let (context, ty) = (self.context, tensor.r#type());
        let parallel = Attribute::parse(context, "#linalg.iterator_type<parallel>");
        let iterators = vec![parallel.expect("the dialect is loaded"); sizes(ty).len()];
        let attributes = [
            maps::attribute(context, &[Map::identity(context, iterators.len())]),
            (
                "iterator_types",
                ArrayAttribute::new(context, &iterators).into(),
            ),
            self.segments(&[0, 1]),
        ];
        let body = self.region(&[element_type(ty)], |body| {
            body.create(
                "linalg.yield",
                &[element(arguments(body.block)[0])],
                &[],
                &[],
            );
        });
        let generic = self.start("linalg.generic", &[tensor], &[ty], &attributes);
        self.insert(generic.add_regions([body])).output()
    }

    /// A new `memref.alloc` of type `ty`, which holds what `buffer` does.
    pub fn copy_of(self, buffer: Operand<'c>, ty: Type<'c>) -> Operation<'c> {
        let size = |index| {
            let operands = [buffer, self.index(index)];
            self.value("memref.dim", &operands, Type::index(self.context))
        };
        let dynamic = (0..).zip(sizes(ty)).filter(|(_, size)| size.is_none());
        let sizes = Vec::from_iter(dynamic.map(|(index, _)| size(index)));
        let segments = [self.segments(&[sizes.len(), 0])];
        let copy = self.create("memref.alloc", &sizes, &[ty], &segments);
        self.create("memref.copy", &[buffer, copy.output()], &[], &[]);
        copy
    }
}
