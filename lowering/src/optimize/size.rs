//! Estimates of how many machine instructions the SSA will become.

use dialects::{Op, Type};

use super::Limits;
use crate::{
    analysis::data_of,
    ir::{Function, Opcode, Value},
};

/// What a call costs with its moves, and with the registers that it forces to be saved.
const CALL: u32 = 12;

/// The registers that a value of type `ty` fills.
pub(super) fn registers(ty: Type, limits: &Limits) -> u32 {
    if ty.is_vector() {
        ty.bits().div_ceil(limits.vector_bits)
    } else {
        ty.bits().div_ceil(64).max(1)
    }
}

/// The instructions in a masked load or store of a `ty`.
pub(super) fn masked_size(ty: Type, limits: &Limits) -> u32 {
    match limits.masks_accesses && ty.lane_bits() >= 32 {
        true => 2 * registers(ty, limits),
        false => 3 * ty.lanes(),
    }
}

pub(super) fn instruction_size(function: &Function, value: Value, limits: &Limits) -> u32 {
    let ty = function.ty(data_of(function, value));
    match function.opcode(value) {
        Opcode::Phi | Opcode::Parameter(_) | Opcode::CallResult(_) | Opcode::Jump => 0,
        Opcode::Pure(Op::Bitcast | Op::Freeze | Op::IntToPtr | Op::Slice | Op::Concat) => 0,
        Opcode::Pure(Op::PtrAdd) if function.as_bits(function.operand(value, 1)).is_some() => 0,
        Opcode::Pure(Op::Trunc) if !ty.is_vector() => 0,
        // A multiply can often read the lane where it is.
        Opcode::Pure(Op::Splat) => {
            u32::from(function.op(function.operand(value, 0)) != Some(Op::ExtractLane))
        }
        Opcode::Pure(Op::ExtractLane) => u32::from(!ty.is_float()),
        Opcode::Pure(Op::InsertLane) => 1,
        Opcode::Pure(op) if op.info().libm.is_some() => CALL * ty.lanes(),
        Opcode::Pure(op) if op.info().may_trap => 2 * ty.lanes(),
        Opcode::Pure(_) => {
            let source = function.ty(function.operand(value, 0));
            registers(ty, limits).max(registers(source, limits))
        }
        Opcode::Load(_) | Opcode::Store(_) => registers(ty, limits),
        Opcode::MaskedLoad(_) | Opcode::MaskedStore(_) => masked_size(ty, limits),
        Opcode::Gather(_) | Opcode::Scatter(_) => {
            3 * function.ty(function.operand(value, 0)).lanes()
        }
        Opcode::Switch(id) => 4 + function.switches[id].cases.len() as u32,
        Opcode::Branch | Opcode::Return | Opcode::Unreachable | Opcode::Trap => 1,
        Opcode::Gpu(_) => 1,
        // Its arguments are likely to be constants, once they are known at all.
        Opcode::Call(id) if function.calls[id].marks.builtin.is_some() => 3,
        _ => CALL,
    }
}
