//! A caller's side of the calling convention, and what a return passes besides its registers.

use dialects::{Signedness, Type};

use super::Selector;
use crate::{
    Result,
    cpu::{Arguments, CallOperands, Calls},
    ir::{CallSite, Parameter, StackSlot, Value},
    mir::{Operand, PhysReg, VReg},
    operands,
    x86::{
        convention,
        fields::{Address, based, fixed},
        finish::PASSES_WIDE_VECTOR,
        registers::{RAX, RSP, X87_BANK},
        shape::Size,
        table::op,
    },
};

impl Calls for Selector<'_> {
    const WIDEST_PIECE: u32 = 32;

    fn passed(&mut self, value: Value, parameter: &Parameter, _: bool) -> Result<VReg> {
        let as_bool = (parameter.ty == Type::I1).then_some(Signedness::Unsigned);
        match parameter.extension_to_word().or(as_bool) {
            Some(signedness) => Ok(self.extended(value, signedness, Size::D)),
            None => self.private_reg(value),
        }
    }

    fn pass_the_rest(
        &mut self,
        call: Value,
        site: &CallSite,
        arguments: &Arguments,
        operands: &mut CallOperands,
    ) -> Result<()> {
        for (parameter, place) in site.signature.parameters.iter().zip(&arguments.places) {
            let frame = &mut self.machine.frame;
            match (place.register, convention::stack_alignment(parameter)) {
                (_, ..=16) => {}
                (Some(_), _) => operands.push(PASSES_WIDE_VECTOR),
                (None, align) => {
                    frame.outgoing_align_log2 = frame.outgoing_align_log2.max(align.ilog2() as u8);
                    frame.is_dynamic = true;
                }
            }
        }
        self.store_arguments(call, site, arguments)?;
        if site.signature.named_parameters.is_some() {
            let count = self.build(
                op::INTEGER,
                operands![i64::from(arguments.vector_registers)],
            );
            operands.push(Operand::fixed(count, RAX));
        }
        Ok(())
    }

    /// The callee would not return this function's `sret` address.
    fn can_jump_to(&self, _: &CallSite, _: &Arguments) -> bool {
        self.state.result_address.is_none()
    }

    /// The x87's stack must be emptied, even of what is not needed.
    fn take_the_rest(&mut self, call: Value, site: &CallSite, registers: &[PhysReg]) {
        for index in (0..registers.len()).filter(|&index| registers[index].bank == X87_BANK) {
            let (ty, place) = (site.signature.results[index].ty, self.float_slot());
            self.emit(op::FSTP.row(Size::of_lane(ty)), place);
            let mut results = self.function.call_results(call);
            if let Some((_, result)) = results.find(|&(other, _)| other == index) {
                let loaded = self.load_from(ty, place);
                self.define(result, loaded);
            }
        }
    }

    fn return_the_rest(&mut self, exit: Value, registers: &[PhysReg], operands: &mut CallOperands) {
        let values = self.function.operands(exit);
        for (&value, register) in values.iter().zip(registers).rev() {
            let ty = self.ty(value);
            if register.bank == X87_BANK {
                let (data, place) = (self.reg(value), self.float_slot());
                self.store_to(ty, data, place);
                self.emit(op::FLD.row(Size::of_lane(ty)), place);
            } else if ty.bytes() > 16 {
                operands.push(PASSES_WIDE_VECTOR);
            }
        }
        if let Some(address) = self.state.result_address.filter(|_| values.is_empty()) {
            operands.push(Operand::fixed(self.reg(address), RAX));
        }
    }

    fn store_in_frame(&mut self, ty: Type, data: VReg, place: Operand) {
        let address = place
            .as_imm()
            .map_or(fixed(place), |offset| based(RSP, offset));
        self.store_to(ty, data, address);
    }

    fn copy_piece(&mut self, bytes: u32, from: VReg, from_offset: u32, to_offset: u32) {
        let ty = if bytes > 8 {
            Type::I8.vector(bytes)
        } else {
            Type::int(8 * bytes)
        };
        let data = self.load_from(ty, based(from, from_offset.into()));
        self.store_to(ty, data, based(RSP, to_offset.into()));
    }

    fn stack_address(&mut self, offset: u32) -> VReg {
        let bottom = self.build(op::GET_STACK, []);
        self.build(op::LEA_Q, based(bottom, offset.into()))
    }
}

impl Selector<'_> {
    /// Memory through which a float passes to or from the x87.
    fn float_slot(&mut self) -> Address {
        let slot = self.machine.frame.slots.push(StackSlot {
            size: 8,
            align_log2: 3,
        });
        fixed(Operand::Slot(slot, 0))
    }
}
