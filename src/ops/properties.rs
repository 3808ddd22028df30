//! Reads of MLIR that melior lacks, or makes only with an allocation.
//!
//! Every handle here is borrowed from a verified module that nothing edits during the walk. That
//! is the reason for each `unsafe`, with the check of its kind where a getter needs one.

use melior::{
    StringRef,
    ir::{Attribute, AttributeLike, BlockRef, Type, TypeLike, Value, operation::OperationRef},
};
use mlir_sys::*;

use super::Parts;
use crate::native;

pub type Operation<'c> = OperationRef<'c, 'c>;
pub type MlirBlockRef<'c> = BlockRef<'c, 'c>;
pub type Operand<'c> = Value<'c, 'c>;

/// An operation's attributes and operands, where its verifier has vouched for them.
pub trait Properties<'c>: Copy {
    /// The inherent attribute of that name.
    fn property(self, name: &str) -> Option<Attribute<'c>>;
    fn input(self, index: usize) -> Operand<'c>;
    /// The first result.
    fn output(self) -> Operand<'c>;

    fn has(self, name: &str) -> bool {
        self.property(name).is_some()
    }

    fn number(self, name: &str) -> Option<i64> {
        self.property(name)?.number()
    }

    fn text(self, name: &str) -> Option<&'c [u8]> {
        self.property(name)?.text()
    }

    fn type_property(self, name: &str) -> Option<Type<'c>> {
        self.property(name)?.as_type()
    }
}

impl<'c> Properties<'c> for Operation<'c> {
    #[inline]
    fn property(self, name: &str) -> Option<Attribute<'c>> {
        let name = StringRef::new(name).to_raw();
        unsafe { present(mlirOperationGetInherentAttributeByName(self.to_raw(), name)) }
    }

    #[inline]
    fn input(self, index: usize) -> Operand<'c> {
        self.operand_at(index).expect("the operation was verified")
    }

    #[inline]
    fn output(self) -> Operand<'c> {
        self.result_at(0).expect("the operation was verified")
    }
}

/// What an attribute holds. Each method gives nothing for an attribute of another kind.
pub trait Contents<'c>: Copy {
    /// An integer of up to 64 bits, zero-extended.
    fn number(self) -> Option<i64>;
    /// A string, or the name in a reference to a symbol.
    fn text(self) -> Option<&'c [u8]>;
    fn as_type(self) -> Option<Type<'c>>;
    /// An element of an array.
    fn element(self, index: usize) -> Option<Attribute<'c>>;
    /// An entry of a dictionary.
    fn entry(self, name: &str) -> Option<Attribute<'c>>;
    /// The names in a dictionary.
    fn keys(self) -> impl Iterator<Item = &'c str>;
    /// The last name in a reference to a symbol inside others.
    fn leaf_name(self) -> Option<&'c [u8]>;
    /// The numbers of an `array<i32>` or an `array<i64>`.
    fn numbers(self) -> impl ExactSizeIterator<Item = i64>;
    /// The stored bytes of dense elements.
    fn raw_elements(self) -> Option<&'c [u8]>;
    /// Whether it stands for zeros or for no value in particular.
    fn is_blank(self) -> bool;

    fn elements(self) -> impl Iterator<Item = Attribute<'c>> {
        (0..).map_while(move |index| self.element(index))
    }
}

impl<'c> Contents<'c> for Attribute<'c> {
    #[inline]
    fn number(self) -> Option<i64> {
        (self.is_integer()).then(|| unsafe { mlirIntegerAttrGetValueUInt(self.to_raw()) as i64 })
    }

    fn text(self) -> Option<&'c [u8]> {
        if self.is_string() {
            Some(unsafe { bytes(mlirStringAttrGetValue(self.to_raw())) })
        } else if self.is_flat_symbol_ref() {
            Some(unsafe { bytes(mlirFlatSymbolRefAttrGetValue(self.to_raw())) })
        } else {
            None
        }
    }

    #[inline]
    fn as_type(self) -> Option<Type<'c>> {
        (self.is_type()).then(|| unsafe { Type::from_raw(mlirTypeAttrGetValue(self.to_raw())) })
    }

    fn element(self, index: usize) -> Option<Attribute<'c>> {
        let (raw, index) = (self.to_raw(), index as isize);
        let exists = self.is_array() && index < unsafe { mlirArrayAttrGetNumElements(raw) };
        exists.then(|| unsafe { Attribute::from_raw(mlirArrayAttrGetElement(raw, index)) })
    }

    fn entry(self, name: &str) -> Option<Attribute<'c>> {
        let (raw, name) = (self.to_raw(), StringRef::new(name).to_raw());
        self.is_dictionary()
            .then(|| unsafe { present(mlirDictionaryAttrGetElementByName(raw, name)) })?
    }

    fn keys(self) -> impl Iterator<Item = &'c str> {
        let raw = self.to_raw();
        let count =
            (self.is_dictionary()).then(|| unsafe { mlirDictionaryAttrGetNumElements(raw) });
        (0..count.unwrap_or(0)).filter_map(move |index| unsafe {
            let name = mlirDictionaryAttrGetElement(raw, index).name;
            str::from_utf8(bytes(mlirIdentifierStr(name))).ok()
        })
    }

    fn leaf_name(self) -> Option<&'c [u8]> {
        (self.is_symbol_ref())
            .then(|| unsafe { bytes(mlirSymbolRefAttrGetLeafReference(self.to_raw())) })
    }

    #[inline]
    fn numbers(self) -> impl ExactSizeIterator<Item = i64> {
        let raw = self.to_raw();
        let is_narrow = unsafe { mlirAttributeIsADenseI32Array(raw) };
        let count = if is_narrow || unsafe { mlirAttributeIsADenseI64Array(raw) } {
            unsafe { mlirDenseArrayGetNumElements(raw) }
        } else {
            0
        };
        (0..count).map(move |index| match is_narrow {
            true => unsafe { mlirDenseI32ArrayGetElement(raw, index).into() },
            false => unsafe { mlirDenseI64ArrayGetElement(raw, index) },
        })
    }

    fn raw_elements(self) -> Option<&'c [u8]> {
        let raw = unsafe { native::rustOptRawElements(self.to_raw()) };
        (!raw.data.is_null()).then(|| unsafe { bytes(raw) })
    }

    fn is_blank(self) -> bool {
        unsafe { native::rustOptLlvmAttributeIsBlank(self.to_raw()) }
    }
}

unsafe fn present<'c>(raw: MlirAttribute) -> Option<Attribute<'c>> {
    (!raw.ptr.is_null()).then(|| unsafe { Attribute::from_raw(raw) })
}

unsafe fn bytes<'c>(text: MlirStringRef) -> &'c [u8] {
    match text.length {
        0 => &[],
        length => unsafe { std::slice::from_raw_parts(text.data.cast(), length) },
    }
}

/// The number in the `llvm` dialect's linkage, calling convention, memory effects or block tag.
pub fn llvm_number(operation: Operation, name: &str) -> Option<u32> {
    operation.property(name).map(attribute_number)
}

/// The number in one of those attributes or in an enumeration of `gpu`, or the end of a range.
pub fn attribute_number(attribute: Attribute) -> u32 {
    unsafe { native::rustOptLlvmAttributeNumber(attribute.to_raw()) }
}

/// Bits `64 * index` and up of an integer, whose sign goes on for ever.
pub fn integer_word(integer: Attribute, index: u32) -> u64 {
    assert!(integer.is_integer());
    unsafe { native::rustOptIntegerWord(integer.to_raw(), index) }
}

/// Whether the offsets of an `llvm.getelementptr` never wrap as signed, and as unsigned, numbers.
pub fn wrap_flags(gep: Operation) -> (bool, bool) {
    let flags = unsafe { native::rustOptLlvmWrapFlags(gep.to_raw()) };
    (flags & 2 != 0, flags & 4 != 0)
}

/// What a type is made of.
pub enum Makeup<'c> {
    Integer(u32),
    Float(u32),
    Pointer { space: u32 },
    Vector(Type<'c>, u64),
    Array(Type<'c>, u64),
    Struct { fields: Vec<Type<'c>>, packed: bool },
    Other,
}

pub fn makeup(ty: Type<'_>) -> Makeup<'_> {
    let (raw, mut length) = (ty.to_raw(), 0);
    unsafe {
        if mlirTypeIsAInteger(raw) {
            Makeup::Integer(mlirIntegerTypeGetWidth(raw))
        } else if mlirTypeIsAFloat(raw) {
            Makeup::Float(mlirFloatTypeGetWidth(raw))
        } else if mlirTypeIsALLVMPointerType(raw) {
            let space = mlirLLVMPointerTypeGetAddressSpace(raw);
            Makeup::Pointer { space }
        } else if ty.is_vector()
            && mlirShapedTypeGetRank(raw) == 1
            && !mlirVectorTypeIsScalable(raw)
        {
            let lane = Type::from_raw(mlirShapedTypeGetElementType(raw));
            Makeup::Vector(lane, mlirShapedTypeGetDimSize(raw, 0) as u64)
        } else if native::rustOptLlvmArrayLength(raw, &mut length) {
            Makeup::Array(Type::from_raw(mlirLLVMArrayTypeGetElementType(raw)), length)
        } else if mlirTypeIsALLVMStructType(raw) && mlirLLVMStructTypeIsOpaque(raw) {
            let (fields, packed) = (Vec::new(), false);
            Makeup::Struct { fields, packed }
        } else if mlirTypeIsALLVMStructType(raw) {
            let fields = (0..mlirLLVMStructTypeGetNumElementTypes(raw))
                .map(|index| Type::from_raw(mlirLLVMStructTypeGetElementType(raw, index)))
                .collect();
            let packed = mlirLLVMStructTypeIsPacked(raw);
            Makeup::Struct { fields, packed }
        } else {
            Makeup::Other
        }
    }
}

/// The width of one stored element of dense elements, and whether one stands for all.
pub fn element_storage(elements: Attribute) -> (u32, bool) {
    assert!(elements.is_elements());
    let element = unsafe { mlirShapedTypeGetElementType(elements.r#type().to_raw()) };
    let bits = match makeup(unsafe { Type::from_raw(element) }) {
        Makeup::Integer(bits) | Makeup::Float(bits) => bits,
        _ => 64,
    };
    let is_splat =
        elements.is_dense_elements() && unsafe { mlirDenseElementsAttrIsSplat(elements.to_raw()) };
    (bits, is_splat)
}

/// An `!llvm.func`, taken apart.
pub struct FunctionType<'c> {
    pub parameters: Vec<Type<'c>>,
    pub result: Option<Type<'c>>,
    pub is_variadic: bool,
}

/// The function type in an operation's attribute.
pub fn function_type<'c>(operation: Operation<'c>, name: &str) -> Option<FunctionType<'c>> {
    let raw = operation.type_property(name)?.to_raw();
    unsafe {
        let result = mlirLLVMFunctionTypeGetReturnType(raw);
        let is_void = mlirTypeEqual(result, mlirLLVMVoidTypeGet(mlirTypeGetContext(raw)));
        Some(FunctionType {
            parameters: (0..mlirLLVMFunctionTypeGetNumInputs(raw))
                .map(|index| Type::from_raw(mlirLLVMFunctionTypeGetInput(raw, index)))
                .collect(),
            result: (!is_void).then(|| Type::from_raw(result)),
            is_variadic: native::rustOptLlvmFunctionTypeIsVariadic(raw),
        })
    }
}
