//! Chooses instructions. Each file holds the patterns for one topic, as methods of [`Selector`].
//!
//! A pattern asks for an operand's register only once it is sure to match, since asking is what
//! makes that operand be selected. Whatever reads the flags is emitted together with what sets
//! them, so they are never live from one root to the next until [`flags`] shares them.

mod addressing;
mod atomics;
mod bitwise;
mod branches;
mod calls;
mod conditions;
mod constants;
mod conversions;
mod dots;
mod extension;
mod flags;
mod float;
mod integer;
mod lanes;
mod masks;
mod memory;
mod multiply;
mod narrowing;
mod parameters;
mod records;
mod reductions;
mod shuffle;
mod vector;
mod widening;

use dialects::{Op, Type};

use super::{
    AArch64, convention, feature, pairing,
    registers::{FRAME_POINTER, ZERO, class, class_for, x},
    shape::Shape,
    table::op,
};
use crate::{
    Result,
    cpu::{self, Arguments, Cpu, Linkage},
    ir::{self, Opcode, Symbols, Value},
    mir::{self, Family, Operand, RegClass, VReg},
    select::{self, both_orders, by_sign},
};

type Selector<'a> = select::Selector<'a, State>;

#[derive(Default)]
struct State {
    /// Where the function's own parameters are.
    parameters: Arguments,
    /// Where a variadic function keeps its argument registers, once something needs them.
    save_area: Option<ir::Slot>,
    records: records::Records,
}

pub fn select(
    function: &mut ir::Function,
    symbols: &Symbols,
    target: &AArch64,
) -> Result<mir::Function> {
    let state = State {
        parameters: convention::arguments(&function.signature),
        records: records::Records::find(function),
        ..State::default()
    };
    let mut machine = cpu::select(function, symbols, target, state)?;
    let is_reserved = |&index: &u8| target.0.has(feature::reserves(index));
    (machine.frame.reserved).extend((0..FRAME_POINTER.index).filter(is_reserved).map(x));
    flags::share(&mut machine);
    pairing::pair_in_loops(&mut machine);
    Ok(machine)
}

impl Cpu for Selector<'_> {
    const LINKAGE: Linkage = Linkage {
        arguments: convention::arguments,
        result_registers: convention::result_registers,
        call: op::BL,
        indirect_call: op::BLR,
        tail_call: op::TAIL_CALL,
        tail_callee: x(17),
        return_row: op::RETURN,
        trap: op::TRAP,
        unreachable: op::UNREACHABLE,
        slot_address: op::SLOT_ADDRESS,
        near_address: op::NEAR_ADDRESS,
        far_address: op::FAR_ADDRESS,
        thread_address: (op::THREAD_ADDRESS, x(0), class::GENERAL),
        frame_pointer: FRAME_POINTER,
    };
    const FEWEST_IN_TABLE: usize = 5;

    fn class_for(ty: Type) -> RegClass {
        class_for(ty)
    }

    #[inline]
    fn first_refusal(&mut self, opcode: Opcode, value: Value) -> Option<Option<VReg>> {
        match opcode {
            Opcode::Pure(op) if op.info().combiner.is_some() => self.reduction(op, value).map(Some),
            Opcode::Pure(Op::Shuffle) => self.load_field(value).map(Some),
            Opcode::Store(_) => self.store_fields(value).then_some(None),
            _ => None,
        }
    }
}

impl Selector<'_> {
    #[inline]
    fn shape(&self, value: Value) -> Shape {
        Shape::of(self.ty(value))
    }

    /// Builds one member of a family.
    #[inline]
    fn apply<const N: usize>(&mut self, family: Family, shape: Shape, uses: [Operand; N]) -> VReg {
        self.build(family.row(shape), uses)
    }

    /// The same on the registers of some values.
    #[inline]
    fn apply_to<const N: usize>(&mut self, family: Family, shape: Shape, uses: [Value; N]) -> VReg {
        let uses = uses.map(|value| self.reg(value).into());
        self.apply(family, shape, uses)
    }

    /// Selects `value` as the member of `family` for its type, on its `N` operands.
    #[inline]
    fn direct<const N: usize>(&mut self, family: Family, value: Value) -> VReg {
        self.apply_to::<N>(
            family,
            self.shape(value),
            self.function.operand_array(value),
        )
    }

    /// For an operand of a general register where number 31 reads as zero.
    #[inline]
    fn reg_or_zero(&mut self, value: Value) -> Operand {
        if self.is_zero(value) {
            ZERO.into()
        } else {
            self.reg(value).into()
        }
    }
}
