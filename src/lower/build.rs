//! Makes MLIR operations at one place.
//!
//! Each `unsafe` here passes handles into a module that the caller lets us change.

use melior::{
    Context,
    dialect::llvm::r#type::pointer,
    ir::{
        Attribute, AttributeLike, BlockRef, Location, OperationRef, RegionLike, Type, TypeLike,
        attribute::{
            DenseI32ArrayAttribute, FlatSymbolRefAttribute, IntegerAttribute, TypeAttribute,
        },
        operation::OperationLike,
        r#type::IntegerType,
    },
};
use mlir_sys::*;

use crate::{
    native::string_ref,
    ops::{
        Draft, Parts, borrow_context,
        properties::{FunctionType, MlirBlockRef, Operand, Operation, Properties, function_type},
    },
};

pub type Named<'n, 'c> = (&'n str, Attribute<'c>);

#[derive(Clone, Copy)]
pub struct Builder<'c> {
    pub context: &'c Context,
    pub location: Location<'c>,
    pub block: MlirBlockRef<'c>,
    /// Without one, operations go to the end of the block.
    pub anchor: Option<Operation<'c>>,
}

impl<'c> Builder<'c> {
    /// Builds just before an operation, at its location.
    pub fn before(operation: Operation<'c>) -> Self {
        Self {
            context: borrow_context(operation.context()),
            location: operation.location(),
            block: operation.block().expect("it is in a module"),
            anchor: Some(operation),
        }
    }

    pub fn at_end(self, block: MlirBlockRef<'c>) -> Self {
        Self {
            block,
            anchor: None,
            ..self
        }
    }

    pub fn create(
        self,
        name: &str,
        operands: &[Operand<'c>],
        results: &[Type<'c>],
        attributes: &[Named<'_, 'c>],
    ) -> Operation<'c> {
        self.create_fully(name, operands, results, attributes, &[], false)
    }

    /// An operation with one result.
    pub fn value(
        self,
        name: &str,
        operands: &[Operand<'c>],
        ty: Type<'c>,
        attributes: &[Named<'_, 'c>],
    ) -> Operand<'c> {
        self.create(name, operands, &[ty], attributes).output()
    }

    /// A function or a global, with an empty region.
    pub fn symbol(self, kind: &str, name: &str, attributes: &[Named<'_, 'c>]) -> Operation<'c> {
        let attributes = [attributes, &[("sym_name", self.text(name.as_bytes()))]].concat();
        self.create_fully(kind, &[], &[], &attributes, &[], true)
    }

    pub fn create_fully(
        self,
        name: &str,
        operands: &[Operand<'c>],
        results: &[Type<'c>],
        attributes: &[Named<'_, 'c>],
        successors: &[MlirBlockRef<'c>],
        has_region: bool,
    ) -> Operation<'c> {
        let draft = Draft {
            name,
            location: self.location,
            operands,
            results,
            attributes,
            successors,
            has_region,
        };
        unsafe { self.insert(draft.create()) }
    }

    /// A copy of an operation, which still has the original's operands.
    pub fn copy(self, original: Operation<'c>) -> Operation<'c> {
        unsafe { self.insert(mlirOperationClone(original.to_raw())) }
    }

    unsafe fn insert(self, operation: MlirOperation) -> Operation<'c> {
        unsafe {
            match self.anchor {
                Some(anchor) => mlirBlockInsertOwnedOperationBefore(
                    self.block.to_raw(),
                    anchor.to_raw(),
                    operation,
                ),
                None => mlirBlockAppendOwnedOperation(self.block.to_raw(), operation),
            }
            OperationRef::from_raw(operation)
        }
    }

    /// A block that is in no region yet.
    pub fn detached_block(self, arguments: &[Type<'c>]) -> MlirBlockRef<'c> {
        let types: Vec<_> = arguments.iter().map(TypeLike::to_raw).collect();
        let locations = vec![self.location.to_raw(); types.len()];
        unsafe {
            BlockRef::from_raw(mlirBlockCreate(
                types.len() as isize,
                types.as_ptr(),
                locations.as_ptr(),
            ))
        }
    }

    /// Puts a new block at the start of a function, and builds there.
    pub fn begin(self, function: Operation<'c>, arguments: &[Type<'c>]) -> Self {
        let (block, region) = (
            self.detached_block(arguments),
            function.region_at(0).expect("it has one"),
        );
        unsafe { mlirRegionInsertOwnedBlock(region.to_raw(), 0, block.to_raw()) };
        self.at_end(block)
    }

    /// Calls an `llvm.func`, or without one the first operand.
    pub fn call(
        self,
        callee: Option<Operation<'c>>,
        operands: &[Operand<'c>],
        result: Option<Type<'c>>,
    ) -> Operation<'c> {
        let mut attributes = self.call_attributes(operands.len()).to_vec();
        if let Some(callee) = callee {
            let name = callee.text("sym_name").expect("a function has a name");
            let reference = unsafe {
                Attribute::from_raw(mlirFlatSymbolRefAttrGet(
                    self.context.to_raw(),
                    string_ref(name),
                ))
            };
            attributes.push(("callee", reference));
            attributes.extend(
                callee
                    .property("CConv")
                    .map(|convention| ("CConv", convention)),
            );
            let is_variadic =
                function_type(callee, "function_type").is_some_and(|ty| ty.is_variadic);
            attributes.extend(
                (callee.property("function_type").filter(|_| is_variadic))
                    .map(|ty| ("var_callee_type", ty)),
            );
        }
        self.create("llvm.call", operands, result.as_slice(), &attributes)
    }

    /// What every call of a function or an intrinsic must say.
    pub fn call_attributes(self, count: usize) -> [Named<'static, 'c>; 2] {
        [
            ("operandSegmentSizes", self.words(&[count as i32, 0])),
            ("op_bundle_sizes", self.words(&[])),
        ]
    }

    /// Room for one value of a type, in this address space.
    pub fn allocate(self, ty: Type<'c>, space: u8, alignment: Option<u64>) -> Operand<'c> {
        let one = self.value(
            "llvm.mlir.constant",
            &[],
            self.integer(32),
            &[("value", self.number(32, 1))],
        );
        self.allocate_many(ty, one, space, alignment)
    }

    pub fn allocate_many(
        self,
        ty: Type<'c>,
        count: Operand<'c>,
        space: u8,
        alignment: Option<u64>,
    ) -> Operand<'c> {
        let mut attributes = vec![("elem_type", self.of_type(ty))];
        attributes.extend(alignment.map(|bytes| ("alignment", self.number(64, bytes as i64))));
        self.value("llvm.alloca", &[count], self.pointer(space), &attributes)
    }

    pub fn function_type(self, ty: &FunctionType<'c>) -> Attribute<'c> {
        let parameters: Vec<_> = ty.parameters.iter().map(TypeLike::to_raw).collect();
        self.of_type(unsafe {
            let result = ty
                .result
                .map_or(mlirLLVMVoidTypeGet(self.context.to_raw()), |ty| ty.to_raw());
            Type::from_raw(mlirLLVMFunctionTypeGet(
                result,
                parameters.len() as isize,
                parameters.as_ptr(),
                ty.is_variadic,
            ))
        })
    }

    pub fn integer(self, bits: u32) -> Type<'c> {
        IntegerType::new(self.context, bits).into()
    }

    pub fn pointer(self, space: u8) -> Type<'c> {
        pointer(self.context, space.into())
    }

    pub fn number(self, bits: u32, number: i64) -> Attribute<'c> {
        IntegerAttribute::new(self.integer(bits), number).into()
    }

    pub fn words(self, numbers: &[i32]) -> Attribute<'c> {
        DenseI32ArrayAttribute::new(self.context, numbers).into()
    }

    pub fn text(self, bytes: &[u8]) -> Attribute<'c> {
        unsafe { Attribute::from_raw(mlirStringAttrGet(self.context.to_raw(), string_ref(bytes))) }
    }

    pub fn reference(self, name: &str) -> Attribute<'c> {
        FlatSymbolRefAttribute::new(self.context, name).into()
    }

    pub fn of_type(self, ty: Type<'c>) -> Attribute<'c> {
        TypeAttribute::new(ty).into()
    }

    pub fn unit(self) -> Attribute<'c> {
        Attribute::unit(self.context)
    }

    /// Linkage that lets no other module see a symbol, if `is_local`.
    pub fn linkage(self, is_local: bool) -> Attribute<'c> {
        let linkage = if is_local {
            MlirLLVMLinkage_MlirLLVMLinkageInternal
        } else {
            MlirLLVMLinkage_MlirLLVMLinkageExternal
        };
        unsafe { Attribute::from_raw(mlirLLVMLinkageAttrGet(self.context.to_raw(), linkage)) }
    }

    /// An attribute that this crate spells out. It is slow.
    pub fn parse(self, text: &str) -> Attribute<'c> {
        Attribute::parse(self.context, text).expect("the attribute is well formed")
    }
}

pub fn set_attribute(operation: OperationRef, name: &str, value: Attribute) {
    unsafe {
        mlirOperationSetAttributeByName(operation.to_raw(), string_ref(name), value.to_raw())
    };
}

pub fn remove_attribute(operation: OperationRef, name: &str) {
    unsafe { mlirOperationRemoveAttributeByName(operation.to_raw(), string_ref(name)) };
}

/// Whether the operation's definition names this attribute, whether or not it is set.
pub fn has_place_for(operation: OperationRef, name: &str) -> bool {
    unsafe { mlirOperationHasInherentAttributeByName(operation.to_raw(), string_ref(name)) }
}

pub fn erase(operation: OperationRef) {
    unsafe { mlirOperationDestroy(operation.to_raw()) };
}
