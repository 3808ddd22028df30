//! A function's side of the calling convention: its parameters, its `va_list` and its return.

use dialects::Type;
use smallvec::SmallVec;

use super::Selector;
use crate::{
    aarch64::{
        convention::{ARGUMENT_REGISTERS, Arguments, Place},
        registers::{SP, class, class_for, v, x},
        shape::Transfer,
        table::op,
    },
    ir::{Opcode, Passing, StackSlot, Value},
    mir::{Operand, VReg},
    operands,
};

/// The save area has room for every argument register: the SIMD ones, and then the general ones.
const SIMD_SAVED_END: i32 = 16 * ARGUMENT_REGISTERS as i32;
const GENERAL_SAVED_END: i32 = SIMD_SAVED_END + 8 * ARGUMENT_REGISTERS as i32;

impl Selector<'_> {
    pub(super) fn receive_parameters(&mut self) {
        let function = self.function;
        let arguments = std::mem::take(&mut self.state.parameters);
        let mut received = SmallVec::<[Operand; 8]>::new();
        let mut on_stack = SmallVec::<[(usize, Value, u32); 8]>::new();
        for (index, value) in function.parameter_values() {
            match arguments.places[index] {
                _ if !self.is_needed(value) => {}
                Place::Register(register) => {
                    let vreg = self.machine.new_vreg(class_for(self.ty(value)));
                    self.define(value, vreg);
                    received.push(Operand::fixed(vreg, register).defined());
                }
                Place::Stack(offset) => on_stack.push((index, value, offset)),
            }
        }

        let mut saves = Vec::new();
        if let Some(slot) = self.state.save_area {
            let general = (arguments.general_registers..ARGUMENT_REGISTERS).map(|index| {
                (
                    x(index),
                    class::GENERAL,
                    op::STR_X,
                    SIMD_SAVED_END + 8 * i32::from(index),
                )
            });
            let simd = (arguments.simd_registers..ARGUMENT_REGISTERS)
                .map(|index| (v(index), class::LONG, op::STR_Q, 16 * i32::from(index)));
            for (register, class, store, offset) in general.chain(simd) {
                let vreg = self.machine.new_vreg(class);
                received.push(Operand::fixed(vreg, register).defined());
                saves.push((store, operands![vreg, SP, Operand::Slot(slot, offset)]));
            }
        }
        self.emit(op::ENTRY, received);
        for (store, operands) in saves {
            self.emit(store, operands);
        }
        for (index, value, offset) in on_stack {
            let (ty, place) = (self.ty(value), self.machine.frame.incoming_at(offset));
            let vreg = match function.signature.parameters[index].passing {
                Passing::Copy { .. } => self.build(op::SLOT_ADDRESS, [place]),
                _ => self.build_in(
                    class_for(ty),
                    op::ARGUMENT,
                    operands![place, Transfer::of(ty) as i64],
                ),
            };
            self.define(value, vreg);
        }
    }

    /// Loads the integer `value` into a SIMD register, if it is a parameter on the stack.
    pub(super) fn parameter_in_simd_register(&mut self, value: Value) -> Option<VReg> {
        let Opcode::Parameter(index) = self.function.opcode(value) else {
            return None;
        };
        let passing = self.function.signature.parameters[index as usize].passing;
        let (Place::Stack(offset), Passing::Value) =
            (self.state.parameters.places[index as usize], passing)
        else {
            return None;
        };
        let transfer = Transfer::simd(self.ty(value).bytes());
        let operands = operands![self.machine.frame.incoming_at(offset), transfer as i64];
        Some(self.build_in(class::SHORT, op::ARGUMENT, operands))
    }

    /// Fills in `{ next on the stack, end of general, end of SIMD, general offset, SIMD offset }`.
    pub(super) fn start_variadic(&mut self, value: Value) {
        let Arguments {
            general_registers,
            simd_registers,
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
        let list = self.reg(self.function.operand(value, 0)).into();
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
        let offsets = before_end(general_registers, 8) | before_end(simd_registers, 16) << 32;
        let offsets = self.literal(Type::I64, offsets);
        self.store_at(Transfer::X, offsets.into(), list, 24);
    }
}
