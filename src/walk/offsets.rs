//! The offsets of `getelementptr`, as sums of scaled indices.

use dialects::{Flags, Op, Type};
use lowering::ir::Value;
use smallvec::SmallVec;

use super::function::Walker;
use crate::{
    failure::Reading,
    layout::shapes::{Form, TypeShapes},
    ops::properties::{Contents, Operand, Operation, Properties, wrap_flags},
};

/// One term of the offset that an `llvm.getelementptr` adds.
pub enum Step<'c> {
    Bytes(i64),
    /// An index, times a size.
    Scaled(Operand<'c>, u64),
}

pub fn steps<'c>(gep: Operation<'c>, shapes: &mut TypeShapes) -> Reading<SmallVec<[Step<'c>; 4]>> {
    /// Stands in the list of indices for the next operand.
    const DYNAMIC: i64 = i32::MIN as i64;
    let indices = gep.property("rawConstantIndices").expect("it has indices");
    let mut shape = shapes.of(gep.type_property("elem_type").expect("it has a type"))?;
    let (mut steps, mut operands) = (SmallVec::new(), (1..).map(|index| gep.input(index)));
    for (depth, index) in indices.numbers().enumerate() {
        let size = match &shape.form {
            _ if depth == 0 => shape.size,
            Form::Struct(_) => {
                let field = shape.member(index as u64);
                steps.push(Step::Bytes(field.offset as i64));
                shape = field.shape;
                continue;
            }
            Form::Array(element, _) => {
                shape = element.clone();
                shape.size
            }
            _ => shape.leaf()?.scalar().bytes().next_power_of_two().into(),
        };
        steps.push(match index {
            DYNAMIC => Step::Scaled(operands.next().expect("it never ends"), size),
            _ => Step::Bytes(index.wrapping_mul(size as i64)),
        });
    }
    Ok(steps)
}

impl<'c> Walker<'_, '_, 'c> {
    pub fn element_address(&mut self, gep: Operation<'c>) -> Reading<Value> {
        let ([base], ty) = (self.inputs(gep)?, self.result_type(gep)?);
        let address = self.add_steps(gep, base, ty)?;
        if let Some((twin, space)) = self.narrow_twin(base) {
            let twin = self.add_steps(gep, twin, ty.with_int_lanes(32))?;
            self.narrow_twins.insert(address, (twin, space));
        }
        Ok(address)
    }

    /// The constant terms go last, together, where an addressing mode can take them.
    pub fn add_steps(&mut self, gep: Operation<'c>, base: Value, ty: Type) -> Reading<Value> {
        let (no_signed_wrap, no_unsigned_wrap) = wrap_flags(gep);
        let mut flags = Flags::NONE;
        flags.set(Flags::NSW, no_signed_wrap);
        flags.set(Flags::NUW, no_unsigned_wrap);

        let (mut address, mut constant) = (base, 0i64);
        for step in steps(gep, &mut self.caches.shapes)? {
            let (index, size) = match step {
                Step::Bytes(bytes) => {
                    constant = constant.wrapping_add(bytes);
                    continue;
                }
                Step::Scaled(_, 0) => continue,
                Step::Scaled(index, size) => (self.value(index)?, size),
            };
            if let Some(index) = self.builder.as_signed(index) {
                constant = constant.wrapping_add(index.wrapping_mul(size as i64));
                continue;
            }
            let wide = self.builder.ty(index).with_element(ty.element());
            let index = self.builder.resize(index, wide, Op::SExt);
            let offset = self.scale(index, size, flags);
            address = self.advance(address, offset, flags);
        }
        if constant != 0 {
            let offset = self.builder.int(ty.scalar(), constant);
            address = self.advance(address, offset, flags);
        }
        Ok(self.broadcast(address, ty))
    }

    pub fn scale(&mut self, index: Value, size: u64, flags: Flags) -> Value {
        let (op, amount) = match size {
            1 => return index,
            _ if size.is_power_of_two() => (Op::Shl, size.ilog2().into()),
            _ => (Op::Mul, size),
        };
        let ty = self.builder.ty(index);
        let amount = self.builder.bits(ty, amount.into());
        self.builder.emit_flagged(op, ty, &[index, amount], flags)
    }

    /// `address + offset`, where either may be a vector.
    pub fn advance(&mut self, address: Value, offset: Value, flags: Flags) -> Value {
        let ty = match self.builder.ty(address) {
            ty if ty.is_vector() => ty,
            _ => self.builder.ty(offset),
        };
        let operands = [address, offset].map(|value| self.broadcast(value, ty));
        self.builder.emit_flagged(Op::PtrAdd, ty, &operands, flags)
    }
}
