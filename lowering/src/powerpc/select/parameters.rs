//! A function's side of the calling convention: its parameters and its `va_list`.

use dialects::Type;

use super::{Selector, calls::home_transfer};
use crate::{
    cpu::{Arguments, Parameters, Save},
    ir::{StackSlot, Value},
    mir::{Operand, VReg},
    operands,
    powerpc::{
        convention::{self, REGISTER_BYTES, doublewords_in_registers, general_register},
        registers::{SP, class_for},
        shape::Transfer,
        table::op,
    },
};

impl Parameters for Selector<'_> {
    /// A `va_list` is the address of the next argument's home.
    fn start_variadic(&mut self, list: Value) {
        self.state.starts_variadic = true;
        let first = self.home_at(convention::arguments(&self.function.signature).last_home_end());
        let (first, list) = (self.build_fixed_address(first), self.reg(list));
        self.store_at((Transfer::U64, first), list.into(), 0);
    }

    /// The doublewords that arrive in general registers and are wanted at home.
    fn saves(&mut self, arguments: &Arguments, in_memory: &[usize]) -> Vec<Save> {
        let homes = in_memory.iter().map(|&index| &arguments.places[index].home);
        let mut offsets: Vec<u32> = homes.flat_map(doublewords_in_registers).collect();
        if self.state.starts_variadic {
            let unnamed = arguments.last_home_end()..REGISTER_BYTES;
            offsets.extend(doublewords_in_registers(&unnamed));
        }
        offsets.dedup();
        if arguments.stack_bytes == 0 && !in_memory.is_empty() {
            self.state.homes = Some(self.machine.frame.slots.push(StackSlot {
                size: REGISTER_BYTES.into(),
                align_log2: 4,
            }));
        }
        let save = |offset| Save {
            register: general_register(offset),
            ty: Type::I64,
            to: self.home_at(offset),
        };
        offsets.into_iter().map(save).collect()
    }

    fn moved_home(&self, offset: u32) -> Option<Operand> {
        Some(Operand::Slot(self.state.homes?, offset as i32))
    }

    fn load_parameter(&mut self, ty: Type, home: Operand, offset: u32) -> VReg {
        let transfer = home_transfer(ty);
        if offset < REGISTER_BYTES {
            self.build(op::LOAD.row(transfer), operands![SP, home])
        } else {
            self.build_in(
                class_for(ty),
                op::ARGUMENT,
                operands![home, transfer as i64],
            )
        }
    }
}
