//! A function's side of the calling convention: its parameters and its `va_list`.

use dialects::Type;

use super::Selector;
use crate::{
    cfg::Block,
    cpu::{Arguments, Parameters, Save},
    ir::{Builder, Function, Opcode, Passing, StackSlot, Value},
    mir::{Operand, VReg},
    operands,
    x86::{
        convention::{GENERAL_ARGUMENTS, VECTOR_ARGUMENTS},
        fields::based,
        registers::{class_for, general, xmm},
        table::op,
        variadic::{self, GENERAL_SAVED_END, VECTOR_SAVED_END},
    },
};

/// The `sret` parameter, which is brought back if nothing used it.
pub fn result_address(function: &mut Function) -> Option<Value> {
    let mut parameters = function.signature.parameters.iter();
    let index = parameters.position(|parameter| parameter.passing == Passing::ResultAddress)?;
    let found = function
        .parameter_values()
        .find(|&(other, _)| other == index);
    Some(found.map(|(_, value)| value).unwrap_or_else(|| {
        let earlier = function
            .parameter_values()
            .filter(|&(other, _)| other < index)
            .count();
        let next = function.instructions(Block::ENTRY).nth(earlier);
        let builder = &mut Builder::before(function, next.expect("the block has an end"));
        builder.emit(Opcode::Parameter(index as u32), Type::I64, &[])
    }))
}

fn general_offset(index: u8) -> i32 {
    8 * i32::from(index)
}

fn vector_offset(index: u8) -> i32 {
    GENERAL_SAVED_END + 16 * i32::from(index)
}

impl Parameters for Selector<'_> {
    fn saves(&mut self, arguments: &Arguments, _: &[usize]) -> Vec<Save> {
        let general = (0..)
            .zip(GENERAL_ARGUMENTS)
            .skip(arguments.general_registers.into());
        let general =
            general.map(|(index, at)| (self::general(at), Type::I64, general_offset(index)));
        let vector = (arguments.vector_registers..VECTOR_ARGUMENTS)
            .map(|index| (xmm(index), Type::F32.vector(4), vector_offset(index)));
        let save = |(register, ty, offset)| {
            let to = Operand::Slot(self.state.save_area?, offset);
            Some(Save { register, ty, to })
        };
        general.chain(vector).map_while(save).collect()
    }

    fn load_parameter(&mut self, ty: Type, home: Operand, _: u32) -> VReg {
        let operands = operands![i64::from(ty.bytes().max(4)), home];
        self.build_in(class_for(ty), op::ARGUMENT, operands)
    }

    fn start_variadic(&mut self, list: Value) {
        let area = StackSlot {
            size: VECTOR_SAVED_END as u64,
            align_log2: 4,
        };
        let slots = &mut self.machine.frame.slots;
        let area = *self.state.save_area.get_or_insert_with(|| slots.push(area));
        let (list, named) = (self.reg(list), &self.state.parameters);
        let on_stack = self.machine.frame.incoming_at(named.stack_bytes);
        for (field, offset) in [
            (
                variadic::GENERAL_READ,
                general_offset(named.general_registers),
            ),
            (variadic::VECTOR_READ, vector_offset(named.vector_registers)),
        ] {
            let operands = [i64::from(offset).into()]
                .into_iter()
                .chain(based(list, field));
            self.emit(op::STORE_IMM_D, operands);
        }
        for (field, place) in [
            (variadic::NEXT_ON_STACK, on_stack),
            (variadic::SAVE_AREA, Operand::Slot(area, 0)),
        ] {
            let address = self.build_fixed_address(place);
            self.store_to(Type::I64, address, based(list, field));
        }
    }
}
