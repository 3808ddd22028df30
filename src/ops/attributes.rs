//! Constants and settings, out of attributes.

use dialects::{Constant, Denormals, Type};
use melior::ir::{
    Attribute, AttributeLike, OperationRef, Type as MlirType, TypeLike,
    attribute::IntegerAttribute, operation::OperationLike,
};
use smallvec::{SmallVec, smallvec};

use crate::native;

/// The bits of a number, or of dense elements, as a constant of type `ty`.
pub fn constant(attribute: Attribute, ty: Type) -> Option<Constant> {
    let capacity = ty.lanes() as usize;
    let mut lanes: SmallVec<[[u64; 2]; 4]> = smallvec![[0; 2]; capacity];
    let words = lanes.as_mut_ptr().cast();
    // SAFETY: there are two words for each of `capacity` lanes.
    let count =
        unsafe { native::rustOptReadLanes(attribute.to_raw(), ty.lane_bits(), words, capacity) };
    let join = |&[low, high]: &[u64; 2]| u128::from(low) | u128::from(high) << 64;
    match &lanes[..count] {
        [] => None,
        [lane] => Some(Constant::Splat(join(lane))),
        lanes => Some(lanes.iter().map(join).collect()),
    }
}

/// The attribute for a constant, which must have the lanes of `mlir_type`.
pub fn constant_attribute<'c>(mlir_type: MlirType<'c>, constant: &Constant) -> Attribute<'c> {
    let ty = super::ty(mlir_type).expect("a constant is a number or a vector of numbers");
    let count = constant.splat().map_or(ty.lanes() as usize, |_| 1);
    lanes_attribute(mlir_type, (0..count).map(|index| constant.lane(index)))
}

/// The same from the bits of each lane, or of just one for all.
pub fn lanes_attribute<'c>(
    mlir_type: MlirType<'c>,
    lanes: impl Iterator<Item = u128>,
) -> Attribute<'c> {
    let lanes: SmallVec<[[u64; 2]; 16]> = lanes
        .map(|lane| [lane as u64, (lane >> 64) as u64])
        .collect();
    // SAFETY: the type is numeric, and there is one lane or one for each of its own.
    unsafe {
        let words = lanes.as_ptr().cast();
        Attribute::from_raw(native::rustOptLanesAttribute(
            mlir_type.to_raw(),
            words,
            lanes.len(),
        ))
    }
}

/// The value of an integer or enumeration attribute.
pub fn integer_attribute(operation: OperationRef, name: &str) -> Option<i64> {
    let attribute = (operation.attribute(name).ok()).filter(AttributeLike::is_integer)?;
    Some(IntegerAttribute::try_from(attribute).ok()?.value())
}

/// The intrinsic that an `llvm.call_intrinsic` calls, or AMDGPU's that an `llvm.call` does.
pub fn intrinsic_name<'c>(call: OperationRef<'c, '_>) -> Option<&'c str> {
    let callee = || symbol_attribute(call, "callee").filter(|n| n.starts_with("llvm.amdgcn."));
    string_attribute(call, "intrin").or_else(callee)
}

/// The name in a flat symbol reference, if it is UTF-8.
pub fn symbol_attribute<'c>(operation: OperationRef<'c, '_>, name: &str) -> Option<&'c str> {
    let attribute = operation.attribute(name).ok();
    let raw = attribute
        .filter(|found| found.is_flat_symbol_ref())?
        .to_raw();
    // SAFETY: the context owns the text.
    str::from_utf8(unsafe { native::bytes(mlir_sys::mlirFlatSymbolRefAttrGetValue(raw)) }).ok()
}

/// The text of a string attribute, if it is UTF-8.
pub fn string_attribute<'c>(operation: OperationRef<'c, '_>, name: &str) -> Option<&'c str> {
    let attribute = (operation.attribute(name).ok()).filter(AttributeLike::is_string)?;
    // SAFETY: the context owns the text.
    let text = unsafe { native::bytes(mlir_sys::mlirStringAttrGetValue(attribute.to_raw())) };
    str::from_utf8(text).ok()
}

/// The denormal mode of an `llvm.func`, or of a function that will become one.
pub fn denormals(function: OperationRef) -> Denormals {
    let may_flush = |prefixed: &str| {
        let mode = string_attribute(function, &prefixed["llvm.".len()..])
            .or_else(|| string_attribute(function, prefixed))?;
        // The mode is one word for results and operands, or a word for each.
        Some(mode.split(',').all(|part| part == "preserve-sign"))
    };
    let may_flush_others = may_flush("llvm.denormal_fp_math").unwrap_or(false);
    Denormals {
        may_flush_f32: may_flush("llvm.denormal_fp_math_f32").unwrap_or(may_flush_others),
        may_flush_others,
    }
}
