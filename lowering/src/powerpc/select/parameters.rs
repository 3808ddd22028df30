//! A function's side of the calling convention: its parameters, its `va_list` and its return.

use smallvec::SmallVec;

use super::{Selector, calls::home_transfer};
use crate::{
    ir::{Passing, StackSlot, Value},
    mir::{Operand, VReg},
    operands,
    powerpc::{
        convention::{Arguments, REGISTER_BYTES, doublewords_in_registers, general_register},
        registers::{SP, class, class_for},
        shape::Transfer,
        table::op,
    },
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
}
