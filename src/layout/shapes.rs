//! MLIR's types as the back end sees them: a size, an alignment, and the scalars and vectors
//! inside, which are called leaves.

use std::rc::Rc;

use dialects::Type;
use lowering::ir::space;
use melior::ir::{Type as MlirType, TypeLike};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{DESCRIPTOR, DataLayout, FAT_POINTER};
use crate::{
    failure::Reading,
    ops::{
        self,
        properties::{Makeup, makeup},
    },
};

/// The most leaves in an aggregate that is handled as a value. One in memory may have any number.
const MAX_LEAVES: u64 = 1 << 16;
/// How deep types may nest. It bounds the recursion over them.
const MAX_DEPTH: u32 = 256;
/// The widest integer that is a value, in limbs.
const MAX_WIDE_BITS: u32 = 4096;
/// The largest size of a type.
const MAX_SIZE: u64 = 1 << 48;

pub const NOT_A_LEAF: &str =
    "this operation takes no aggregates, and only integers of at most 128 bits";

pub struct TypeShape {
    pub form: Form,
    /// The distance between two in an array.
    pub size: u64,
    pub align_log2: u8,
    pub leaf_count: u64,
    /// The address space, for a pointer or a vector of them.
    pub space: u8,
    /// Whether it is, or holds, an integer that is made of limbs.
    pub has_limbs: bool,
    depth: u32,
}

pub enum Form {
    Leaf(Type),
    Array(Rc<TypeShape>, u64),
    Struct(Vec<Field>),
    /// It can be laid out, but has no values, for this reason.
    Unsupported(String),
}

#[derive(Clone)]
pub struct Field {
    pub shape: Rc<TypeShape>,
    pub offset: u64,
    pub first_leaf: u64,
}

impl TypeShape {
    /// The type, if it is a scalar or a vector.
    #[inline]
    pub fn leaf(&self) -> Reading<Type> {
        match &self.form {
            Form::Leaf(ty) => Ok(*ty),
            Form::Unsupported(reason) => Err(reason.clone()),
            _ => Err(NOT_A_LEAF.into()),
        }
    }

    #[inline]
    pub fn is_aggregate(&self) -> bool {
        matches!(self.form, Form::Array(..) | Form::Struct(_))
    }

    /// A field of a struct, or an element of an array.
    pub fn member(&self, index: u64) -> Field {
        match &self.form {
            Form::Struct(fields) => fields[index as usize].clone(),
            Form::Array(element, _) => Field {
                shape: element.clone(),
                offset: index * element.size,
                first_leaf: index.saturating_mul(element.leaf_count),
            },
            _ => unreachable!("positions are verified against their type"),
        }
    }

    /// The member at the end of a path.
    pub fn descend(self: &Rc<Self>, path: impl Iterator<Item = i64>) -> Field {
        let whole = Field {
            shape: self.clone(),
            offset: 0,
            first_leaf: 0,
        };
        path.fold(whole, |outer, index| {
            let inner = outer.shape.member(index as u64);
            Field {
                shape: inner.shape,
                offset: outer.offset + inner.offset,
                first_leaf: outer.first_leaf.saturating_add(inner.first_leaf),
            }
        })
    }

    /// Each leaf's type and offset.
    pub fn leaves(&self) -> Reading<SmallVec<[(Type, u64); 8]>> {
        if self.leaf_count > MAX_LEAVES {
            return Err(format!(
                "an aggregate value may hold at most {MAX_LEAVES} scalars and vectors"
            ));
        }
        let mut leaves = SmallVec::new();
        self.visit_leaves(0, &mut |ty, offset| {
            leaves.push((ty, offset));
            Ok(())
        })?;
        Ok(leaves)
    }

    pub fn visit_leaves(
        &self,
        offset: u64,
        visit: &mut impl FnMut(Type, u64) -> Reading<()>,
    ) -> Reading<()> {
        match &self.form {
            _ if self.leaf_count == 0 => Ok(()),
            Form::Array(element, count) => (0..*count)
                .try_for_each(|index| element.visit_leaves(offset + index * element.size, visit)),
            Form::Struct(fields) => fields
                .iter()
                .try_for_each(|field| field.shape.visit_leaves(offset + field.offset, visit)),
            _ => visit(self.leaf()?, offset),
        }
    }
}

/// The shape of each type that has been met.
pub struct TypeShapes<'w> {
    layout: &'w DataLayout,
    known: FxHashMap<usize, Rc<TypeShape>>,
}

impl<'w> TypeShapes<'w> {
    pub fn new(layout: &'w DataLayout) -> Self {
        let known = FxHashMap::default();
        Self { layout, known }
    }

    #[inline]
    pub fn of(&mut self, ty: MlirType) -> Reading<Rc<TypeShape>> {
        self.nested(ty, 0)
    }

    #[inline]
    fn nested(&mut self, ty: MlirType, depth: u32) -> Reading<Rc<TypeShape>> {
        let key = ty.to_raw().ptr as usize;
        if let Some(shape) = self.known.get(&key) {
            return Ok(shape.clone());
        }
        let shape = Rc::new(self.measure(ty, depth)?);
        self.known.insert(key, shape.clone());
        Ok(shape)
    }

    #[cold]
    fn measure(&mut self, ty: MlirType, depth: u32) -> Reading<TypeShape> {
        let too_deep = || format!("types may nest at most {MAX_DEPTH} deep");
        if depth > MAX_DEPTH {
            return Err(too_deep());
        }
        let shape = match makeup(ty) {
            Makeup::Array(element, count) => {
                let element = self.nested(element, depth + 1)?;
                TypeShape {
                    size: element.size.saturating_mul(count),
                    align_log2: element.align_log2,
                    leaf_count: element.leaf_count.saturating_mul(count),
                    space: 0,
                    has_limbs: element.has_limbs,
                    depth: element.depth + 1,
                    form: Form::Array(element, count),
                }
            }
            Makeup::Struct { fields, packed } => self.measure_struct(&fields, packed, depth)?,
            Makeup::Integer(bits @ 129..=MAX_WIDE_BITS) => self.measure_limbs(bits),
            _ => self.measure_leaf(ty)?,
        };
        if shape.depth > MAX_DEPTH {
            Err(too_deep())
        } else if shape.size > MAX_SIZE {
            Err(format!("a type may take at most {MAX_SIZE} bytes"))
        } else {
            Ok(shape)
        }
    }

    fn measure_struct(
        &mut self,
        types: &[MlirType],
        packed: bool,
        depth: u32,
    ) -> Reading<TypeShape> {
        let (mut size, mut align_log2, mut leaf_count) = (0u64, 0, 0u64);
        let mut fields = Vec::with_capacity(types.len());
        for &ty in types {
            let shape = self.nested(ty, depth + 1)?;
            let field_align_log2 = if packed { 0 } else { shape.align_log2 };
            let (offset, first_leaf) = (size.next_multiple_of(1 << field_align_log2), leaf_count);
            size = (offset + shape.size).min(2 * MAX_SIZE);
            align_log2 = align_log2.max(field_align_log2);
            leaf_count = leaf_count.saturating_add(shape.leaf_count);
            fields.push(Field {
                shape,
                offset,
                first_leaf,
            });
        }
        Ok(TypeShape {
            size: size.next_multiple_of(1 << align_log2),
            align_log2,
            leaf_count,
            space: 0,
            has_limbs: fields.iter().any(|field| field.shape.has_limbs),
            depth: fields.iter().map(|f| f.shape.depth + 1).max().unwrap_or(0),
            form: Form::Struct(fields),
        })
    }

    fn measure_limbs(&self, bits: u32) -> TypeShape {
        let limb = |index: u32| Field {
            shape: Rc::new(TypeShape {
                form: Form::Leaf(Type::int((bits - 64 * index).min(64))),
                size: 8,
                align_log2: 3,
                leaf_count: 1,
                space: 0,
                has_limbs: false,
                depth: 0,
            }),
            offset: (8 * index).into(),
            first_leaf: index.into(),
        };
        let (count, align) = (bits.div_ceil(64), self.layout.integer_alignment(bits));
        TypeShape {
            form: Form::Struct((0..count).map(limb).collect()),
            size: u64::from(bits.div_ceil(8)).next_multiple_of(align),
            align_log2: align.ilog2() as u8,
            leaf_count: count.into(),
            space: 0,
            has_limbs: true,
            depth: 0,
        }
    }

    fn measure_leaf(&self, ty: MlirType) -> Reading<TypeShape> {
        let (lane, lanes) = match makeup(ty) {
            Makeup::Vector(lane, lanes) => (lane, Some(lanes)),
            _ => (ty, None),
        };
        let (mut scalar, mut space) = (ops::ty(lane), 0);
        let (bits, align) = match makeup(lane) {
            Makeup::Integer(bits) if bits > 0 => (bits, self.layout.integer_alignment(bits)),
            Makeup::Float(bits) => (bits, u64::from(bits.div_ceil(8)).next_power_of_two()),
            Makeup::Pointer { space: number } => {
                space = u8::try_from(number)
                    .map_err(|_| format!("address space {number} is not supported"))?;
                let (bits, align) = self.layout.pointer(number);
                scalar = match (space, bits, lanes) {
                    (space::BUFFER, 160, None) => Some(FAT_POINTER),
                    (space::DESCRIPTOR, 128, None) => Some(DESCRIPTOR),
                    _ => (bits <= 64).then(|| Type::int(bits)),
                };
                (bits, align)
            }
            _ if ty.is_vector() && ty.to_string().contains('[') => {
                return Err(format!("scalable vectors such as `{ty}` are not supported"));
            }
            _ => return Err(format!("the type `{ty}` is not supported")),
        };
        let form = match (scalar, lanes) {
            (None, _) if lane.is_integer() => Form::Unsupported(format!(
                "`{ty}` is not supported: an integer may have at most {MAX_WIDE_BITS} bits, and in a vector {} bits",
                Type::MAX_INT_BITS
            )),
            (None, _) => Form::Unsupported(format!("values of type `{ty}` are not supported")),
            (_, Some(lanes)) if lanes > Type::MAX_LANES.into() => Form::Unsupported(format!(
                "`{ty}` is not supported: a vector may have at most {} lanes",
                Type::MAX_LANES
            )),
            (Some(scalar), Some(lanes)) => Form::Leaf(scalar.vector(lanes as u32)),
            (Some(scalar), None) => Form::Leaf(scalar),
        };
        let bits = u64::from(bits).saturating_mul(lanes.unwrap_or(1));
        let align = lanes.map_or(align, |_| self.layout.vector_alignment(bits));
        Ok(TypeShape {
            form,
            size: bits.div_ceil(8).next_multiple_of(align),
            align_log2: align.ilog2() as u8,
            leaf_count: 1,
            space,
            has_limbs: false,
            depth: 0,
        })
    }
}
