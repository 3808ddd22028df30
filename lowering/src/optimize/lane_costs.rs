//! About how many instructions a scalar operation takes in several lanes at once.

use dialects::{Op, Type};

use super::size::registers;
use crate::{
    Target,
    ir::{Function, Opcode, Value},
    maths,
};

/// A call of libm, in instructions.
const LIBRARY_CALL: u32 = 50;
/// Operations with this latency are not pipelined.
const BLOCKING_LATENCY: u32 = 12;

#[derive(Clone, Copy)]
pub(super) struct LaneCosts<'a> {
    pub function: &'a Function,
    pub target: &'a dyn Target,
}

impl LaneCosts<'_> {
    pub fn registers(&self, ty: Type, lanes: u32) -> u32 {
        match lanes {
            _ if ty == Type::VOID => 0,
            1 => 1,
            _ => registers(ty.vector(lanes), self.target.tuning().limits()),
        }
    }

    /// Whether the target has `opcode` for a register's worth of these lanes.
    pub fn is_native(&self, opcode: Opcode, result: Type, operand: Type) -> bool {
        let legality = self.target.legality();
        let widest = if result.bits() > operand.bits() {
            result
        } else {
            operand
        };
        let lanes = legality.max_lanes(widest.as_int().element());
        legality.supports(opcode, result.vector(lanes), operand.vector(lanes))
    }

    pub fn op(&self, op: Op, value: Value, lanes: u32) -> u32 {
        let (function, tuning) = (self.function, self.target.tuning());
        let (ty, from) = (function.ty(value), function.ty(function.operand(value, 0)));
        let size = self.registers(ty, lanes).max(self.registers(from, lanes));
        let by_constant =
            op.info().may_trap && function.as_bits(function.operand(value, 1)).is_some();
        let latency = tuning.latency(op, ty);
        let is_slow = latency >= BLOCKING_LATENCY;
        match op {
            Op::Bitcast | Op::Freeze | Op::IntToPtr => 0,
            _ if lanes > 1
                && let Some(each) = maths::cost(op, ty, function.flags(value)) =>
            {
                each * size
            }
            _ if is_slow && op.info().libm.is_some() && op != Op::Sqrt && !by_constant => {
                match op {
                    Op::Floor | Op::Ceil | Op::RoundEven | Op::RoundToZero | Op::Fma => size,
                    _ if lanes == 1 => LIBRARY_CALL,
                    _ => (LIBRARY_CALL + 4) * lanes,
                }
            }
            _ if by_constant && lanes > 1 && ty.bits() <= 32 => 8 * size,
            _ if by_constant => 4 * lanes + 3 * (lanes - 1),
            _ if op.info().may_trap => latency * lanes + 3 * (lanes - 1),
            _ if is_slow => latency * size,
            _ if lanes == 1 => 1,
            Op::Mul if ty.bits() == 64 => 7 * size,
            Op::SExt | Op::ZExt | Op::Trunc | Op::Select | Op::PtrAdd => size,
            _ if from == Type::I1 || ty == Type::I1 => size,
            _ if [ty, from]
                .iter()
                .any(|each| each.bits() < 8 || !each.bits().is_power_of_two()) =>
            {
                3 * size
            }
            _ if self.is_native(op.into(), ty, from) => size,
            _ if ty.is_float() != from.is_float() && from.bits().max(ty.bits()) == 64 => 3 * lanes,
            Op::SMulHigh | Op::UMulHigh => 6 * lanes,
            _ if ty.bits() == 64 => 6 * size,
            _ => 4 * size,
        }
    }
}
