//! A caller's side of the calling convention.

use dialects::{Signedness, Type};

use super::Selector;
use crate::{
    Result,
    aarch64::{
        registers::SP,
        shape::{Shape, Transfer},
        table::op,
    },
    cpu::{Arguments, CallOperands, Calls},
    ir::{CallSite, Parameter, Value},
    mir::{Operand, VReg},
    operands,
};

impl Calls for Selector<'_> {
    const WIDEST_PIECE: u32 = 16;

    fn passed(&mut self, value: Value, parameter: &Parameter, _: bool) -> Result<VReg> {
        match parameter.extension_to_word() {
            Some(signedness) => Ok(self.extended(value, signedness, Shape::W)),
            // The convention gives a `bool` eight bits.
            None if parameter.ty == Type::I1 => {
                Ok(self.extended(value, Signedness::Unsigned, Shape::W))
            }
            None => self.private_reg(value),
        }
    }

    fn pass_the_rest(
        &mut self,
        call: Value,
        site: &CallSite,
        arguments: &Arguments,
        _: &mut CallOperands,
    ) -> Result<()> {
        self.store_arguments(call, site, arguments)
    }

    fn store_in_frame(&mut self, ty: Type, data: VReg, place: Operand) {
        match place.as_imm() {
            Some(offset) => self.store_at(Transfer::of(ty), data.into(), SP.into(), offset as u32),
            None => self.emit(op::STR.row(Transfer::of(ty)), operands![data, SP, place]),
        }
    }

    fn copy_piece(&mut self, bytes: u32, from: VReg, from_offset: u32, to_offset: u32) {
        let data = self.load_at(Transfer::simd(bytes), from.into(), from_offset);
        self.store_at(Transfer::simd(bytes), data.into(), SP.into(), to_offset);
    }

    fn stack_address(&mut self, offset: u32) -> VReg {
        let distance = self.build(op::INTEGER, operands![i64::from(offset)]);
        let bottom = self.build(op::GET_SP, []);
        self.apply(op::ADD, Shape::X, operands![bottom, distance])
    }
}
