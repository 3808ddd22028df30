//! Upstream's types: what each is made of, and the type of the `llvm` dialect that stands for it.
//!
//! Each `unsafe` here reads a live type, after the check of its kind that the getter needs.

use std::rc::Rc;

use dialects::Type;
use lowering::ir::space;
use melior::{
    dialect::llvm::r#type::{pointer, r#struct},
    ir::{Attribute, Type as MlirType, TypeLike, r#type::IntegerType},
};
use mlir_sys::*;
use smallvec::SmallVec;

use super::{
    attributes::last_word,
    host::{Footprint, Host},
    small_floats::SmallFloat,
};
use crate::{
    failure::Reading,
    ops::{
        self, borrow_context,
        properties::{Contents, FunctionType, Makeup, makeup},
    },
};

/// The most elements in a vector of any rank, since each operation on one is unrolled.
const MAX_ELEMENTS: i64 = 1 << 16;
/// Stands for a size, a stride or an offset that is known only at run time.
pub const DYNAMIC: i64 = i64::MIN;

pub type Sizes = SmallVec<[i64; 4]>;

/// Describes the element of a memref.
type FormOf<'f, 'c> = &'f mut dyn FnMut(&mut dyn Host<'c>, MlirType<'c>) -> Reading<Rc<Form<'c>>>;

/// What the lowering knows about a type.
pub struct Form<'c> {
    pub sort: Sort<'c>,
    pub source: MlirType<'c>,
    pub converted: MlirType<'c>,
    /// The dimensions of a vector or a ranked memref.
    pub shape: Sizes,
    /// The type of a number, of a vector's rows or of a complex number's parts.
    pub leaf: Type,
    /// Set if that holds the bits of floats which the back end lacks.
    pub small: Option<SmallFloat>,
    /// Whether `leaf` is a [`stand_in`].
    pub is_wide: bool,
    pub leaf_count: usize,
}

pub enum Sort<'c> {
    Number,
    /// A row for each position in all but its last dimension.
    Vector,
    /// The real part, and the imaginary one.
    Complex,
    /// The allocated and the aligned pointer, the offset, the sizes and the strides.
    MemRef(Buffer<'c>),
    /// The rank, and the address of those fields.
    Unranked(Buffer<'c>),
    /// Only the host looks inside: a pointer, an aggregate, or a number with no [`Type`].
    Opaque,
}

/// What a memref's type says about its memory.
pub struct Buffer<'c> {
    pub element: Rc<Form<'c>>,
    pub footprint: Footprint,
    pub space: u8,
    pub offset: i64,
    pub strides: Sizes,
    pub is_identity: bool,
}

impl<'c> Form<'c> {
    pub fn new(
        source: MlirType<'c>,
        host: &mut dyn Host<'c>,
        form_of: FormOf<'_, 'c>,
    ) -> Reading<Self> {
        let converted = converted(source)?;
        let leaves = host.undefined_whole(converted)?;
        let lane = if is_memref(source) {
            source
        } else {
            element(source)
        };
        let leaf = leaves.first().map_or(Type::VOID, |&leaf| host.ty(leaf));
        let small = SmallFloat::of(lane);
        let is_wide = stand_in(lane) == Some(leaf.scalar());
        let is_number = small.is_some() || is_wide || lane.is_index() || ops::ty(lane).is_some();
        let sort = if is_memref(source) {
            let element = form_of(host, element(source))?;
            let (strides, offset) = layout(source)?;
            let buffer = Buffer {
                footprint: host.footprint(element.converted)?,
                element,
                space: memory_space(source)?,
                offset,
                strides,
                is_identity: has_identity_layout(source),
            };
            match source.is_mem_ref() {
                true => Sort::MemRef(buffer),
                false => Sort::Unranked(buffer),
            }
        } else if source.is_vector() && leaf != Type::VOID {
            Sort::Vector
        } else if !is_number {
            Sort::Opaque
        } else if is_complex(source) {
            Sort::Complex
        } else {
            Sort::Number
        };
        Ok(Self {
            sort,
            source,
            converted,
            shape: sizes(source),
            leaf,
            small,
            is_wide,
            leaf_count: leaves.len(),
        })
    }

    pub fn buffer(&self) -> Option<&Buffer<'c>> {
        match &self.sort {
            Sort::MemRef(buffer) | Sort::Unranked(buffer) => Some(buffer),
            _ => None,
        }
    }

    /// Whether it is a number or a vector of them.
    pub fn has_lanes(&self) -> bool {
        matches!(self.sort, Sort::Number | Sort::Vector)
    }

    /// For an operation that depends on a number's bits, which a stand-in does not have.
    pub fn refuse_wide(&self) -> Reading<()> {
        match self.is_wide {
            true => Err(self.unsupported()),
            false => Ok(()),
        }
    }

    /// The complaint of an operation that cannot work on this type.
    pub fn unsupported(&self) -> String {
        format!("this operation is not supported on `{}`", self.source)
    }
}

/// The type that takes the place of a wider number, for the host that builds `llvm` operations.
pub fn stand_in(lane: MlirType) -> Option<Type> {
    match makeup(lane) {
        Makeup::Integer(129..) => Some(Type::I128),
        Makeup::Float(65..) => Some(Type::F64),
        _ => None,
    }
}

/// The bits in an integer or a float. Any other lane has 64.
pub fn width(lane: MlirType) -> u32 {
    match makeup(lane) {
        Makeup::Integer(bits) | Makeup::Float(bits) => bits,
        _ => 64,
    }
}

/// The type that upstream's conversion gives, so that both pass a value in one way.
pub fn converted(ty: MlirType<'_>) -> Reading<MlirType<'_>> {
    let context = borrow_context(ty.context());
    let integer = |bits| MlirType::from(IntegerType::new(context, bits));
    Ok(match makeup(ty) {
        Makeup::Integer(bits) | Makeup::Float(bits @ ..16) => integer(bits),
        _ if ty.is_index() => integer(64),
        _ if ty.is_function() => pointer(context, 0),
        _ if is_complex(ty) => r#struct(context, &[converted(element(ty))?; 2], false),
        _ if ty.is_unranked_mem_ref() => {
            r#struct(context, &[integer(64), pointer(context, 0)], false)
        }
        _ if ty.is_mem_ref() => {
            layout(ty)?;
            descriptor(ty, sizes(ty).len())?
        }
        _ if ty.is_vector() => {
            let shape = checked_shape(ty)?;
            let (&width, outer) = shape.split_last().unwrap_or((&1, &[]));
            let row = MlirType::vector(&[width as u64], converted(element(ty))?);
            (outer.iter().rev()).fold(row, |inner, &count| array(inner, count as u64))
        }
        _ if ty.is_ranked_tensor() || ty.is_unranked_tensor() => {
            return Err(format!(
                "`{ty}` cannot be compiled: tensors belong in a `func.func` or a `gpu.func`"
            ));
        }
        _ => ty,
    })
}

/// The struct that describes a memref, if that has this rank.
pub fn descriptor(memref: MlirType<'_>, rank: usize) -> Reading<MlirType<'_>> {
    let context = borrow_context(memref.context());
    let address = pointer(context, memory_space(memref)?.into());
    let index = IntegerType::new(context, 64).into();
    let list = array(index, rank as u64);
    let fields = [address, address, index, list, list];
    let count = if rank == 0 { 3 } else { 5 };
    Ok(r#struct(context, &fields[..count], false))
}

pub fn array(element: MlirType<'_>, count: u64) -> MlirType<'_> {
    unsafe { MlirType::from_raw(crate::native::rustOptLlvmArray(element.to_raw(), count)) }
}

fn checked_shape(vector: MlirType) -> Reading<Sizes> {
    let shape = sizes(vector);
    let limit = |most, what| {
        format!("`{vector}` is not supported: a vector may have at most {most} {what}")
    };
    if unsafe { mlirVectorTypeIsScalable(vector.to_raw()) } {
        Err(format!(
            "scalable vectors such as `{vector}` are not supported"
        ))
    } else if shape.iter().copied().fold(1, i64::saturating_mul) > MAX_ELEMENTS {
        Err(limit(MAX_ELEMENTS, "elements"))
    } else if shape.last() > Some(&Type::MAX_LANES.into()) {
        Err(limit(Type::MAX_LANES.into(), "lanes"))
    } else {
        Ok(shape)
    }
}

/// The parameters that stand for one of this type.
pub fn parameters(ty: MlirType<'_>, is_bare: bool) -> Reading<Vec<MlirType<'_>>> {
    let whole = converted(ty)?;
    match makeup(whole) {
        Makeup::Struct { fields, .. } if is_memref(ty) && is_bare => match fits_pointer(ty) {
            true => Ok(vec![fields[1]]),
            false => Err(format!(
                "a plain pointer cannot stand for `{ty}`: it needs a static shape and no layout"
            )),
        },
        Makeup::Struct { mut fields, .. } if ty.is_mem_ref() => {
            fields.truncate(3);
            fields.resize(3 + 2 * sizes(ty).len(), fields[2]);
            Ok(fields)
        }
        Makeup::Struct { fields, .. } if ty.is_unranked_mem_ref() => Ok(fields),
        _ => Ok(vec![whole]),
    }
}

/// The inputs and the results of a builtin function type.
pub fn function_parts(ty: MlirType<'_>) -> [Vec<MlirType<'_>>; 2] {
    assert!(ty.is_function());
    let raw = ty.to_raw();
    unsafe {
        let input = |index| MlirType::from_raw(mlirFunctionTypeGetInput(raw, index));
        let result = |index| MlirType::from_raw(mlirFunctionTypeGetResult(raw, index));
        [
            (0..mlirFunctionTypeGetNumInputs(raw)).map(input).collect(),
            (0..mlirFunctionTypeGetNumResults(raw))
                .map(result)
                .collect(),
        ]
    }
}

/// How a function of this builtin type is called. Several results come back as one struct.
pub fn signature(ty: MlirType<'_>, is_bare: bool) -> Reading<FunctionType<'_>> {
    let [inputs, results] = function_parts(ty);
    let mut all = Vec::new();
    for input in inputs {
        all.extend(parameters(input, is_bare)?);
    }
    let result = |ty| match is_bare {
        true => Ok(parameters(ty, true)?[0]),
        false => converted(ty),
    };
    let results = (results.into_iter().map(result)).collect::<Reading<Vec<_>>>()?;
    Ok(FunctionType {
        parameters: all,
        result: match results[..] {
            [] | [_] => results.first().copied(),
            _ => Some(r#struct(borrow_context(ty.context()), &results, false)),
        },
        is_variadic: false,
    })
}

/// Whether a memref's type says all but where it is.
pub fn fits_pointer(memref: MlirType) -> bool {
    let is_static =
        |(strides, offset): (Sizes, i64)| !strides.contains(&DYNAMIC) && offset != DYNAMIC;
    memref.is_mem_ref() && !sizes(memref).contains(&DYNAMIC) && layout(memref).is_ok_and(is_static)
}

pub fn is_memref(ty: MlirType) -> bool {
    ty.is_mem_ref() || ty.is_unranked_mem_ref()
}

pub fn is_complex(ty: MlirType) -> bool {
    unsafe { mlirTypeIsAComplex(ty.to_raw()) }
}

/// The dimensions of a ranked type. Any other has none.
pub fn sizes(ty: MlirType) -> Sizes {
    let raw = ty.to_raw();
    if !ty.is_shaped() || !unsafe { mlirShapedTypeHasRank(raw) } {
        return Sizes::new();
    }
    (0..unsafe { mlirShapedTypeGetRank(raw) } as isize)
        .map(|dimension| unsafe { mlirShapedTypeGetDimSize(raw, dimension) })
        .collect()
}

/// The element of a shaped type, or the part of a complex one. Any other type is its own.
pub fn element(ty: MlirType<'_>) -> MlirType<'_> {
    if ty.is_shaped() {
        unsafe { MlirType::from_raw(mlirShapedTypeGetElementType(ty.to_raw())) }
    } else if is_complex(ty) {
        unsafe { MlirType::from_raw(mlirComplexTypeGetElementType(ty.to_raw())) }
    } else {
        ty
    }
}

pub fn has_identity_layout(memref: MlirType) -> bool {
    memref.is_mem_ref()
        && unsafe {
            let layout = mlirMemRefTypeGetLayout(memref.to_raw());
            mlirAttributeIsAAffineMap(layout)
                && mlirAffineMapIsIdentity(mlirAffineMapAttrGetValue(layout))
        }
}

/// The strides and the offset of a memref.
pub fn layout(memref: MlirType) -> Reading<(Sizes, i64)> {
    let (mut strides, mut offset) = (sizes(memref), 0);
    // MLIR would work these out from an affine expression that it builds anew.
    if has_identity_layout(memref) && !strides.contains(&0) {
        let mut count = Some(1_i64);
        for stride in strides.iter_mut().rev() {
            let size = std::mem::replace(stride, count.unwrap_or(DYNAMIC));
            count = count
                .filter(|_| size != DYNAMIC)
                .and_then(|count| count.checked_mul(size));
        }
        return Ok((strides, 0));
    }
    let is_strided = !memref.is_mem_ref()
        || unsafe {
            mlirMemRefTypeGetStridesAndOffset(memref.to_raw(), strides.as_mut_ptr(), &mut offset)
        }
        .value
            != 0;
    (is_strided.then_some((strides, offset)))
        .ok_or_else(|| format!("`{memref}` has no strides: run `normalize-memrefs` first"))
}

/// The number of the address space that a memref is in.
pub fn memory_space(memref: MlirType) -> Reading<u8> {
    assert!(is_memref(memref));
    let raw = match memref.is_mem_ref() {
        true => unsafe { mlirMemRefTypeGetMemorySpace(memref.to_raw()) },
        false => unsafe { mlirUnrankedMemrefGetMemorySpace(memref.to_raw()) },
    };
    let Some(attribute) = (unsafe { Attribute::from_option_raw(raw) }) else {
        return Ok(space::FLAT);
    };
    let number = match attribute.number() {
        Some(number) => number.try_into().ok(),
        None => match &*last_word(attribute) {
            "global" => Some(space::GLOBAL),
            "workgroup" => Some(space::LOCAL),
            "private" => Some(space::PRIVATE),
            "fat_raw_buffer" => Some(space::BUFFER),
            _ => None,
        },
    };
    number.ok_or_else(|| format!("the memory space `{attribute}` is not supported"))
}
