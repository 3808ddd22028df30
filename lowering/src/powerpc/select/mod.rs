//! Chooses instructions. Each file holds the patterns for one topic, as methods of [`Selector`].
//!
//! A pattern asks for an operand's register only once it is sure to match, since asking is what
//! makes that operand be selected. Whatever reads a condition field is emitted together with what
//! sets it, so none is live from one root to the next until repeats are dropped.

mod atomics;
mod bitwise;
mod branches;
mod calls;
mod conditions;
mod constants;
mod conversions;
mod counted_loops;
mod extension;
mod float;
mod integer;
mod lanes;
mod masks;
mod memory;
mod parameters;
mod resizing;
mod shuffle;
mod vector;

use dialects::{Op, Type};

use super::{
    PowerPc, convention,
    registers::{FRAME_POINTER, ZERO, class, class_for, r},
    table::op,
};
use crate::{
    Result,
    cpu::{self, Cpu, Linkage},
    ir::{self, Symbols, Value},
    mir::{self, Operand, RegClass, VReg},
    select::{self, both_orders, by_sign},
};

type Selector<'a> = select::Selector<'a, State>;

#[derive(Default)]
struct State {
    /// Whether something reads the unnamed arguments.
    starts_variadic: bool,
    /// Stands in for the save area, if the caller made none and a parameter is wanted at home.
    homes: Option<ir::Slot>,
}

pub fn select(
    function: &mut ir::Function,
    symbols: &Symbols,
    target: &PowerPc,
) -> Result<mir::Function> {
    let mut machine = cpu::select(function, symbols, target, State::default())?;
    counted_loops::use_count_register(&mut machine);
    select::drop_repeats(&mut machine, |_, _, _| false);
    Ok(machine)
}

impl Cpu for Selector<'_> {
    const LINKAGE: Linkage = Linkage {
        arguments: convention::arguments,
        result_registers: convention::result_registers,
        call: op::CALL,
        indirect_call: op::CALL,
        tail_call: op::TAIL_CALL,
        tail_callee: r(12),
        return_row: op::RETURN,
        trap: op::TRAP,
        unreachable: op::UNREACHABLE,
        slot_address: op::SLOT_ADDRESS,
        near_address: op::NEAR_ADDRESS,
        far_address: op::FAR_ADDRESS,
        thread_address: (op::THREAD_ADDRESS, r(3), class::GENERAL),
        frame_pointer: FRAME_POINTER,
    };
    /// A jump through the count register takes as long as several tests.
    const FEWEST_IN_TABLE: usize = 12;

    fn class_for(ty: Type) -> RegClass {
        class_for(ty)
    }

    #[inline]
    fn first_refusal(&mut self, opcode: ir::Opcode, value: Value) -> Option<Option<VReg>> {
        (opcode == Op::SignBits.into())
            .then(|| Some(self.sign_bits(self.function.operand(value, 0))))
    }
}

impl Selector<'_> {
    /// Builds a row on the registers of some values.
    #[inline]
    fn apply<const N: usize>(&mut self, opcode: mir::Opcode, uses: [Value; N]) -> VReg {
        let uses = uses.map(|value| self.reg(value).into());
        self.build(opcode, uses)
    }

    /// Selects `value` as a row on its `N` operands.
    #[inline]
    fn direct<const N: usize>(&mut self, opcode: mir::Opcode, value: Value) -> VReg {
        self.apply::<N>(opcode, self.function.operand_array(value))
    }

    /// For an operand in a field where `r0` reads as zero.
    #[inline]
    fn reg_or_zero(&mut self, value: Value) -> Operand {
        if self.is_zero(value) {
            ZERO.into()
        } else {
            self.reg(value).into()
        }
    }

    /// A general register that holds `number`.
    #[inline]
    fn number(&mut self, number: i64) -> VReg {
        self.literal(Type::I64, (number as u64).into())
    }
}
