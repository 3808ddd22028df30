//! Between leaves and MLIR's values. A constant is built anew at each use, and an aggregate is put
//! together or taken apart only where something needs that.

use dialects::{Constant, Type};
use lowering::ir::Value;
use melior::ir::{Type as MlirType, ValueLike, attribute::DenseI64ArrayAttribute};

use super::{LlvmHost, wide::shaped_as};
use crate::{
    failure::Reading,
    lower::{
        host::Leaves,
        types::{converted, stand_in},
    },
    ops::{
        self,
        properties::{Makeup, Operand, makeup},
    },
};

/// The most leaves in an aggregate that an upstream operation takes.
const MAX_LEAVES: u64 = 1 << 16;

pub enum Held<'c> {
    Built(Operand<'c>),
    Constant(Constant),
    Undefined(MlirType<'c>),
}

/// What a value of the input has become.
#[derive(Clone)]
pub enum Binding<'c> {
    Leaves(Leaves),
    Whole(Operand<'c>),
}

/// The types in an aggregate.
fn members(ty: MlirType<'_>) -> Option<Vec<MlirType<'_>>> {
    match makeup(ty) {
        Makeup::Struct { fields, .. } => Some(fields),
        Makeup::Array(element, count) => Some(vec![element; count as usize]),
        _ => None,
    }
}

impl<'c> LlvmHost<'_, '_, 'c> {
    pub(super) fn bind(&mut self, source: Operand<'c>, binding: Binding<'c>) {
        self.bindings.insert(source.to_raw().ptr as usize, binding);
    }

    pub(super) fn binding(&self, source: Operand<'c>) -> Binding<'c> {
        self.bindings[&(source.to_raw().ptr as usize)].clone()
    }

    pub(super) fn hold(&mut self, ty: Type, held: Held<'c>) -> Value {
        self.values.push((ty, held));
        Value::from_u32(self.values.len() as u32 - 1)
    }

    fn leaf_type(&mut self, ty: MlirType) -> Type {
        let wide = || match makeup(ty) {
            Makeup::Vector(lane, lanes) => stand_in(lane)
                .filter(|_| lanes <= Type::MAX_LANES.into())
                .map(|ty| ty.vector(lanes as u32)),
            _ => stand_in(ty),
        };
        let leaf = self.shapes.of(ty).and_then(|shape| shape.leaf());
        leaf.ok().or_else(wide).unwrap_or(Type::VOID)
    }

    /// The leaf for a value that is no aggregate.
    pub(super) fn wrap(&mut self, built: Operand<'c>) -> Value {
        let ty = self.leaf_type(built.r#type());
        self.hold(ty, Held::Built(built))
    }

    pub(super) fn mlir_type(&self, ty: Type) -> MlirType<'c> {
        shaped_as(ty, ops::mlir_element(self.b.context, ty.element()))
    }

    pub(super) fn operand(&self, leaf: Value) -> Operand<'c> {
        self.operand_like(leaf, None)
    }

    /// The same, where an undefined leaf must have a type, which may be of pointers.
    pub(super) fn operand_like(&self, leaf: Value, wanted: Option<MlirType<'c>>) -> Operand<'c> {
        match self.values[leaf.as_u32() as usize] {
            (_, Held::Built(built)) => built,
            (_, Held::Undefined(ty)) => {
                self.b
                    .value("llvm.mlir.poison", &[], wanted.unwrap_or(ty), &[])
            }
            (ty, Held::Constant(ref constant)) => {
                let ty = self.mlir_type(ty);
                (self.b).value(
                    "llvm.mlir.constant",
                    &[],
                    ty,
                    &[("value", ops::constant_attribute(ty, constant))],
                )
            }
        }
    }

    pub(super) fn cast(&mut self, name: &str, leaf: Value, ty: MlirType<'c>) -> Value {
        self.wrap(self.b.value(name, &[self.operand(leaf)], ty, &[]))
    }

    /// A value of the input, as one of MLIR's.
    pub(super) fn whole(&mut self, source: Operand<'c>) -> Reading<Operand<'c>> {
        Ok(match self.binding(source) {
            Binding::Whole(whole) => whole,
            Binding::Leaves(leaves) => self.pack(converted(source.r#type())?, &mut &leaves[..]),
        })
    }

    /// A value of the first leaves, which it takes.
    pub(super) fn pack(&mut self, ty: MlirType<'c>, leaves: &mut &[Value]) -> Operand<'c> {
        let Some(members) = members(ty) else {
            return self.operand_like(
                *leaves.split_off_first().expect("they fit the type"),
                Some(ty),
            );
        };
        let empty = self.b.value("llvm.mlir.poison", &[], ty, &[]);
        (0..).zip(members).fold(empty, |whole, (index, member)| {
            let (member, position) = (
                self.pack(member, leaves),
                DenseI64ArrayAttribute::new(self.b.context, &[index]),
            );
            (self.b).value(
                "llvm.insertvalue",
                &[whole, member],
                ty,
                &[("position", position.into())],
            )
        })
    }

    pub(super) fn unpack(&mut self, whole: Operand<'c>) -> Leaves {
        let Some(members) = members(whole.r#type()) else {
            return [self.wrap(whole)][..].into();
        };
        let leaves = (0..).zip(members).flat_map(|(index, member)| {
            let position = DenseI64ArrayAttribute::new(self.b.context, &[index]);
            self.unpack((self.b).value(
                "llvm.extractvalue",
                &[whole],
                member,
                &[("position", position.into())],
            ))
        });
        leaves.collect()
    }

    pub(super) fn undefined_leaves(&mut self, ty: MlirType<'c>) -> Reading<Leaves> {
        if let Makeup::Struct { .. } | Makeup::Array(..) = makeup(ty)
            && self.shapes.of(ty)?.leaf_count > MAX_LEAVES
        {
            return Err(format!(
                "an aggregate value may hold at most {MAX_LEAVES} scalars and vectors"
            ));
        }
        let Some(members) = members(ty) else {
            let leaf = self.leaf_type(ty);
            return Ok([self.hold(leaf, Held::Undefined(ty))][..].into());
        };
        let mut leaves = Leaves::new();
        for member in members {
            leaves.extend(self.undefined_leaves(member)?);
        }
        Ok(leaves)
    }
}
