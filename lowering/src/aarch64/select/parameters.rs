//! A function's side of the calling convention: its parameters and its `va_list`.

use dialects::Type;

use super::Selector;
use crate::{
    aarch64::{
        convention::ARGUMENT_REGISTERS,
        registers::{class, class_for, v, x},
        shape::Transfer,
        table::op,
    },
    cpu::{Arguments, Parameters, Save},
    ir::{Opcode, Passing, StackSlot, Value},
    mir::{Operand, VReg},
    operands,
};

/// The save area has room for every argument register: the SIMD ones, and then the general ones.
const SIMD_SAVED_END: i32 = 16 * ARGUMENT_REGISTERS as i32;
const GENERAL_SAVED_END: i32 = SIMD_SAVED_END + 8 * ARGUMENT_REGISTERS as i32;

impl Parameters for Selector<'_> {
    fn saves(&mut self, arguments: &Arguments, _: &[usize]) -> Vec<Save> {
        let Some(slot) = self.state.save_area else {
            return Vec::new();
        };
        let general = (arguments.general_registers..ARGUMENT_REGISTERS).map(|index| Save {
            register: x(index),
            ty: Type::I64,
            to: Operand::Slot(slot, SIMD_SAVED_END + 8 * i32::from(index)),
        });
        let simd = (arguments.vector_registers..ARGUMENT_REGISTERS).map(|index| Save {
            register: v(index),
            ty: Type::I64.vector(2),
            to: Operand::Slot(slot, 16 * i32::from(index)),
        });
        general.chain(simd).collect()
    }

    fn load_parameter(&mut self, ty: Type, home: Operand, _: u32) -> VReg {
        let operands = operands![home, Transfer::of(ty) as i64];
        self.build_in(class_for(ty), op::ARGUMENT, operands)
    }

    /// Fills in `{ next on the stack, end of general, end of SIMD, general offset, SIMD offset }`.
    fn start_variadic(&mut self, list: Value) {
        let Arguments {
            general_registers,
            vector_registers,
            stack_bytes,
            ..
        } = self.state.parameters;
        let area = StackSlot {
            size: GENERAL_SAVED_END as u64,
            align_log2: 4,
        };
        let slot = *self
            .state
            .save_area
            .get_or_insert_with(|| self.machine.frame.slots.push(area));
        let list = self.reg(list).into();
        let ends = [
            self.machine.frame.incoming_at(stack_bytes),
            Operand::Slot(slot, GENERAL_SAVED_END),
            Operand::Slot(slot, SIMD_SAVED_END),
        ];
        for (offset, end) in (0..).step_by(8).zip(ends) {
            let address = self.build(op::SLOT_ADDRESS, [end]);
            self.store_at(Transfer::X, address.into(), list, offset);
        }
        let before_end = |taken: u8, bytes: i32| {
            u128::from((i32::from(ARGUMENT_REGISTERS - taken) * -bytes) as u32)
        };
        let offsets = before_end(general_registers, 8) | before_end(vector_registers, 16) << 32;
        let offsets = self.literal(Type::I64, offsets);
        self.store_at(Transfer::X, offsets.into(), list, 24);
    }
}

impl Selector<'_> {
    /// Loads the integer `value` into a SIMD register, if it is a parameter on the stack.
    pub(super) fn parameter_in_simd_register(&mut self, value: Value) -> Option<VReg> {
        let Opcode::Parameter(index) = self.function.opcode(value) else {
            return None;
        };
        let passing = self.function.signature.parameters[index as usize].passing;
        let place = &self.state.parameters.places[index as usize];
        if place.register.is_some() || passing != Passing::Value {
            return None;
        }
        let offset = place.home.start;
        let transfer = Transfer::simd(self.ty(value).bytes());
        let operands = operands![self.machine.frame.incoming_at(offset), transfer as i64];
        Some(self.build_in(class::SHORT, op::ARGUMENT, operands))
    }
}
