//! Chooses instructions. Each file holds the patterns for one topic, as methods of [`Selector`].
//!
//! Most instructions overwrite the flags, so a pattern gets every other operand ready first, and
//! then emits a comparison right before its reader. An integer of 32 bits or fewer always comes
//! from an instruction that clears the upper half, as [`cpu::ClearsUpperHalf`] asks.

mod addressing;
mod atomics;
mod bitwise;
mod branches;
mod calls;
mod conditions;
mod constants;
mod conversions;
mod extension;
mod flags;
mod float;
mod integer;
mod lanes;
mod masked;
mod masks;
mod memory;
mod parameters;
mod resizing;
mod shuffle;
mod sources;
mod vector;
mod vector_shifts;

use dialects::{Op, Type};

use super::{
    X86, convention,
    processors::feature,
    registers::{R11, RAX, RBP, class, class_for},
    table::op,
};
use crate::{
    Result,
    cpu::{self, Arguments, Cpu, Linkage},
    ir::{self, Opcode, Symbols, Value},
    mir::{self, Operand, RegClass, VReg},
    select,
};

type Selector<'a> = select::Selector<'a, State>;

struct State {
    /// Where the function's own parameters are.
    parameters: Arguments,
    /// The `sret` parameter, which the function also returns.
    result_address: Option<Value>,
    /// Where a variadic function keeps its argument registers, once something needs them.
    save_area: Option<ir::Slot>,
}

pub fn select(
    function: &mut ir::Function,
    symbols: &Symbols,
    target: &X86,
) -> Result<mir::Function> {
    if target.0.has(feature::AVX512F) {
        convention::refuse_widest_vectors(function, symbols)?;
    }
    branches::split_junctions(function);
    let state = State {
        parameters: convention::arguments(&function.signature),
        result_address: parameters::result_address(function),
        save_area: None,
    };
    let mut machine = cpu::select(function, symbols, target, state)?;
    mark_aligned_slots(&mut machine);
    flags::share(&mut machine);
    Ok(machine)
}

/// Rounding an address up changes the flags, so the allocator may not repeat it where it likes.
fn mark_aligned_slots(machine: &mut mir::Function) {
    let slots = &machine.frame.slots;
    if slots.values().all(|slot| slot.align_log2 <= 4) {
        return;
    }
    for inst in machine.blocks.values_mut().flatten() {
        if let (op::SLOT_ADDRESS, &[_, Operand::Slot(slot, _)]) =
            (inst.opcode, &machine.operand_pool[*inst])
            && slots[slot].align_log2 > 4
        {
            inst.opcode = op::ALIGNED_ADDRESS;
        }
    }
}

impl Cpu for Selector<'_> {
    const LINKAGE: Linkage = Linkage {
        arguments: convention::arguments,
        result_registers: convention::result_registers,
        call: op::CALL,
        indirect_call: op::CALL_INDIRECT,
        tail_call: op::TAIL_CALL,
        tail_callee: R11,
        return_row: op::RETURN,
        trap: op::TRAP,
        unreachable: op::UNREACHABLE,
        slot_address: op::SLOT_ADDRESS,
        near_address: op::NEAR_ADDRESS,
        far_address: op::FAR_ADDRESS,
        thread_address: (op::THREAD_ADDRESS, RAX, class::GENERAL),
        frame_pointer: RBP,
    };
    const FEWEST_IN_TABLE: usize = 4;

    fn class_for(ty: Type) -> RegClass {
        class_for(ty)
    }

    #[inline]
    fn first_refusal(&mut self, opcode: Opcode, value: Value) -> Option<Option<VReg>> {
        match opcode {
            Opcode::Pure(Op::SignBits) => Some(Some(self.sign_bits(value))),
            Opcode::MaskedLoad(_) => Some(Some(self.masked_load(value))),
            Opcode::Gather(_) => Some(Some(self.gather(value))),
            Opcode::MaskedStore(_) => {
                self.masked_store(value);
                Some(None)
            }
            _ => None,
        }
    }
}
