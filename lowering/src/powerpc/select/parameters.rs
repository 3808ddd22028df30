//! A function's side of the calling convention: its parameters, its `va_list` and its return.

use smallvec::SmallVec;

use super::{Selector, calls::home_transfer};
use crate::{
    Result,
    ir::{Passing, StackSlot, Value},
    mir::{Operand, VReg},
    operands,
    powerpc::{
        convention::{
            Arguments, REGISTER_BYTES, RESULT_ADDRESS, doublewords_in_registers, general_register,
            result_registers,
        },
        registers::{SP, class, class_for},
        shape::Transfer,
        table::op,
    },
    select::results_in_memory,
};

impl Selector<'_> {
    pub(super) fn receive_parameters(&mut self) {
        let function = self.function;
        let arguments = Arguments::new(&function.signature);
        let mut received = SmallVec::<[Operand; 8]>::new();
        let mut in_memory = SmallVec::<[(usize, Value); 8]>::new();
        // The doublewords that arrive in general registers and are wanted at home.
        let mut homed = SmallVec::<[u32; 8]>::new();
        for (index, value) in function.parameter_values() {
            let place = &arguments.places[index];
            match place.register {
                _ if !self.is_needed(value) => {}
                Some(register) => {
                    let vreg = self.machine.new_vreg(class_for(self.ty(value)));
                    self.define(value, vreg);
                    received.push(Operand::fixed(vreg, register).defined());
                }
                None => {
                    in_memory.push((index, value));
                    homed.extend(doublewords_in_registers(&place.home));
                }
            }
        }
        received.extend(
            self.state
                .result_address
                .map(|vreg| Operand::fixed(vreg, RESULT_ADDRESS).defined()),
        );
        if self.state.starts_variadic {
            homed.extend(doublewords_in_registers(&(arguments.end..REGISTER_BYTES)));
        }
        homed.dedup();
        let homed: SmallVec<[(u32, VReg); 8]> = homed
            .into_iter()
            .map(|offset| (offset, self.machine.new_vreg(class::GENERAL)))
            .collect();
        received.extend(
            homed
                .iter()
                .map(|&(offset, vreg)| Operand::fixed(vreg, general_register(offset)).defined()),
        );
        self.emit(op::ENTRY, received);

        // If the caller made no save area, a slot stands in for it.
        let stand_in = (!arguments.has_save_area && !in_memory.is_empty()).then(|| {
            self.machine.frame.slots.push(StackSlot {
                size: REGISTER_BYTES.into(),
                align_log2: 4,
            })
        });
        let home = |s: &mut Self, offset: u32| match stand_in {
            Some(slot) => Operand::Slot(slot, offset as i32),
            None => s.machine.frame.incoming_at(offset),
        };
        for (offset, vreg) in homed {
            let home = home(self, offset);
            self.emit(op::STORE_U64, operands![vreg, SP, home]);
        }
        for (index, value) in in_memory {
            let (ty, offset) = (self.ty(value), arguments.places[index].home.start);
            let (place, transfer) = (home(self, offset), home_transfer(ty));
            let vreg = match function.signature.parameters[index].passing {
                Passing::Copy { .. } => self.build(op::SLOT_ADDRESS, [place]),
                _ if offset < REGISTER_BYTES => {
                    self.build(op::LOAD.row(transfer), operands![SP, place])
                }
                _ => self.build_in(
                    class_for(ty),
                    op::ARGUMENT,
                    operands![place, transfer as i64],
                ),
            };
            self.define(value, vreg);
        }
    }

    /// A `va_list` is the address of the next argument's home.
    pub(super) fn start_variadic(&mut self, value: Value) {
        self.state.starts_variadic = true;
        let first = self
            .machine
            .frame
            .incoming_at(Arguments::new(&self.function.signature).end);
        let (first, list) = (
            self.build(op::SLOT_ADDRESS, [first]),
            self.reg(self.function.operand(value, 0)),
        );
        self.store_at((Transfer::U64, first), list.into(), 0);
    }

    pub(super) fn leave(&mut self, exit: Value) -> Result<()> {
        let function = self.function;
        let (results, values) = (&function.signature.results, function.operands(exit));
        let Some(registers) = result_registers(results) else {
            let address = *self
                .state
                .result_address
                .get_or_insert_with(|| self.machine.new_vreg(class::BASE));
            for (&value, offset) in values.iter().zip(results_in_memory(results).0) {
                let data = self.stored(value);
                self.store_at(data, address.into(), offset);
            }
            self.emit(op::RETURN, []);
            return Ok(());
        };
        if let Some(call) = function.call_in_tail_position(exit)
            && self.tail_call(call)?
        {
            self.state.tail_call = Some(call);
            return Ok(());
        }
        let mut operands = SmallVec::<[Operand; 4]>::new();
        for ((&value, result), register) in values.iter().zip(results).zip(registers) {
            operands.push(Operand::fixed(self.passed(value, result, true)?, register));
        }
        self.emit(op::RETURN, operands);
        Ok(())
    }
}
