//! A function's side of the calling convention: its parameters and its `va_list`.

use dialects::Type;
use smallvec::SmallVec;

use super::{Arguments, Calls, Cpu};
use crate::{
    ir::{Passing, Value},
    mir::{Operand, PhysReg, VReg, pseudo},
    select::{Selection, Selector},
};

/// A register that is stored in a slot as the function starts.
pub struct Save {
    pub register: PhysReg,
    pub ty: Type,
    pub to: Operand,
}

pub trait Parameters {
    /// Fills in the `va_list` at the address `list`.
    fn start_variadic(&mut self, list: Value);

    /// The registers to store, such as those of unnamed arguments. It is asked after all else is
    /// selected. `in_memory` numbers the parameters that are needed and have no register.
    fn saves(&mut self, arguments: &Arguments, in_memory: &[usize]) -> Vec<Save>;

    /// The slot operand for the home at `offset`, if that is not in the caller's frame.
    fn moved_home(&self, _offset: u32) -> Option<Operand> {
        None
    }

    /// Loads a parameter from `home`, which is the slot operand for `offset`.
    fn load_parameter(&mut self, ty: Type, home: Operand, offset: u32) -> VReg;
}

impl<T: Selection> Selector<'_, T>
where
    Self: Cpu,
{
    pub(super) fn receive_parameters(&mut self) {
        let function = self.function;
        let arguments = (Self::LINKAGE.arguments)(&function.signature);
        let mut received = SmallVec::<[Operand; 8]>::new();
        let (mut in_memory, mut values) = (Vec::new(), Vec::new());
        for (index, value) in function.parameter_values() {
            match arguments.places[index].register {
                _ if !self.is_needed(value) => {}
                Some(register) => received.push(self.receive(value, register)),
                None => {
                    in_memory.push(index);
                    values.push(value);
                }
            }
        }
        let saves = self.saves(&arguments, &in_memory);
        let saved: Vec<VReg> = (saves.iter())
            .map(|save| self.machine.new_vreg(Self::class_for(save.ty)))
            .collect();
        for (save, &vreg) in saves.iter().zip(&saved) {
            received.push(Operand::fixed(vreg, save.register).defined());
        }
        self.emit(pseudo::ENTRY, received);
        for (save, vreg) in saves.iter().zip(saved) {
            self.store_in_frame(save.ty, vreg, save.to);
        }
        for (index, value) in in_memory.into_iter().zip(values) {
            let offset = arguments.places[index].home.start;
            let home = self.home_at(offset);
            let vreg = match function.signature.parameters[index].passing {
                Passing::Copy { .. } => self.build_fixed_address(home),
                _ => self.load_parameter(self.ty(value), home, offset),
            };
            self.define(value, vreg);
        }
    }

    /// The slot operand for `offset` bytes into the homes of the function's parameters.
    pub fn home_at(&mut self, offset: u32) -> Operand {
        let moved = self.moved_home(offset);
        moved.unwrap_or_else(|| self.machine.frame.incoming_at(offset))
    }
}
