//! Between MLIR's types and ours.

use dialects::{Element, Type};
use melior::{
    Context,
    ir::{Type as MlirType, TypeLike, r#type::IntegerType},
};

use smallvec::SmallVec;

use crate::native;

/// A number or a fixed vector of numbers, within [`Type`]'s limits. All dimensions become one.
#[inline]
pub fn ty(mlir_type: MlirType) -> Option<Type> {
    // SAFETY: the type's context is alive.
    let described = unsafe { native::rustOptDescribeType(mlir_type.to_raw()) };
    let scalar = match (described.element, described.integerBits) {
        (native::RustOptElementInteger, bits @ 1..=Type::MAX_INT_BITS) => Type::int(bits),
        (native::RustOptElementF16, _) => Type::F16,
        (native::RustOptElementBF16, _) => Type::BF16,
        (native::RustOptElementF32, _) => Type::F32,
        (native::RustOptElementF64, _) => Type::F64,
        _ => return None,
    };
    match u32::try_from(described.lanes).ok()? {
        0 => Some(scalar),
        lanes @ ..=Type::MAX_LANES => Some(scalar.vector(lanes)),
        _ => None,
    }
}

/// MLIR's type for one lane.
pub fn mlir_element(context: &Context, element: Element) -> MlirType<'_> {
    match element {
        Element::Int(bits) => IntegerType::new(context, bits.into()).into(),
        Element::F16 => MlirType::float16(context),
        Element::BF16 => MlirType::bfloat16(context),
        Element::F32 => MlirType::float32(context),
        Element::F64 => MlirType::float64(context),
    }
}

/// The dimensions of a vector.
pub fn shape(mlir_type: MlirType) -> Option<SmallVec<[i64; 4]>> {
    let raw = mlir_type.to_raw();
    // SAFETY: a vector is a ranked, shaped type.
    mlir_type.is_vector().then(|| unsafe {
        (0..mlir_sys::mlirShapedTypeGetRank(raw) as isize)
            .map(|dimension| mlir_sys::mlirShapedTypeGetDimSize(raw, dimension))
            .collect()
    })
}
