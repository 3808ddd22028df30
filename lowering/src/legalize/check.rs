//! Decides whether an instruction is in the legal form.

use dialects::{Op, Type};

use super::{
    control::is_misaligned_atomic,
    machine::{Machine, is_test},
    masked,
};
use crate::ir::{Function, Opcode, Signature, Value};

/// Remembers the last type at which each plain operation was accepted, since most recur at it.
pub struct Accepted<'a> {
    machine: Machine<'a>,
    types: [Type; Op::COUNT],
}

impl<'a> Accepted<'a> {
    pub fn new(machine: Machine<'a>) -> Self {
        let types = [Type::VOID; Op::COUNT];
        Self { machine, types }
    }

    #[inline]
    pub fn is_like(&self, function: &Function, value: Value) -> bool {
        (function.op(value)).is_some_and(|op| self.types[op.index()] == function.ty(value))
    }

    /// As [`Machine::accepts`].
    #[inline]
    pub fn check(&mut self, function: &Function, value: Value) -> bool {
        use Op::*;
        if self.is_like(function, value) {
            return true;
        }
        let is_accepted = self.machine.accepts(function, value);
        // The result's type is all that decides for these.
        if is_accepted
            && let Some(
                op @ (Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | PtrAdd | FAdd | FSub
                | FMul | FDiv | FNeg | Fma),
            ) = function.op(value)
        {
            self.types[op.index()] = function.ty(value);
        }
        is_accepted
    }
}

impl Machine<'_> {
    /// Whether the selector takes `value` as it is.
    #[inline]
    pub fn accepts(&self, function: &Function, value: Value) -> bool {
        let (opcode, ty) = (function.opcode(value), function.ty(value));
        let operand_type = |index| function.ty(function.operand(value, index));
        let moves = |result, moved| {
            moved != Type::I1 && self.is_legal(moved) && self.rules.supports(opcode, result, moved)
        };
        match opcode {
            Opcode::Pure(op) => self.accepts_pure(function, op, ty, function.operands(value)),
            Opcode::Phi => self.is_legal(ty),
            _ if is_misaligned_atomic(function, value) => false,
            Opcode::Load(_) => {
                ty != Type::I1
                    && self.is_legal(ty)
                    && self.rules.supports(opcode, ty, operand_type(0))
            }
            Opcode::Store(_) => moves(ty, operand_type(1)),
            Opcode::Atomic(..) | Opcode::CompareExchange(_) => moves(ty, ty),
            Opcode::Switch(_) => {
                self.is_legal(operand_type(0)) && self.rules.supports(opcode, ty, operand_type(0))
            }
            Opcode::Call(id) => self.accepts_signature(&function.calls[id].signature),
            _ => match masked::positions(opcode) {
                Some([mask, data]) => {
                    let ty = operand_type(data);
                    self.masked_part(function, value) == Some(ty)
                        && operand_type(mask) == ty.as_int()
                }
                None => opcode.access().is_none(),
            },
        }
    }

    pub fn accepts_signature(&self, signature: &Signature) -> bool {
        let mut passed = signature.parameters.iter().chain(&signature.results);
        passed.all(|parameter| {
            let ty = parameter.ty;
            let may_change = ty.is_vector() && self.has_masks;
            self.is_legal(ty) && (!may_change || self.rules.passed_as(ty) == ty)
        })
    }

    #[inline]
    pub fn accepts_pure(&self, function: &Function, op: Op, ty: Type, operands: &[Value]) -> bool {
        let source = function.ty(operands[0]);
        if !self.is_legal(ty) || (source != ty && !self.is_legal(source)) {
            return false;
        }
        let index = |position: usize| function.as_bits(operands[position]);
        let is_in_range = |position| index(position).is_some_and(|i| i < source.lanes().into());
        let (bits, source_bits) = (ty.lane_bits(), source.lane_bits());
        let has_legal_shape = match op {
            Op::Freeze | Op::IntToPtr | Op::PtrAdd => return !ty.is_vector(),
            Op::SExt | Op::ZExt | Op::Trunc if !ty.is_vector() => return true,
            Op::Bitcast if !ty.is_vector() && !source.is_vector() => return true,
            Op::ExtractLane => return is_in_range(1),
            Op::InsertLane => return is_in_range(2),
            Op::Concat => return true,
            Op::Slice => {
                let is_aligned = index(1).is_some_and(|i| i == 0 || i == ty.lanes().into());
                return 2 * ty.lanes() == source.lanes() && is_aligned;
            }
            Op::SDiv | Op::UDiv | Op::SRem | Op::URem => {
                function.as_constant(operands[1]).is_none()
            }
            Op::Shuffle => ty == source,
            Op::Select => source == Type::I1 || ty.is_vector() && bits == source_bits,
            Op::Ldexp => {
                let exponent = function.ty(operands[1]);
                exponent.lane_bits() == 32 && self.is_legal(exponent)
            }
            _ if !ty.is_vector() => !is_test(op) || ty == Type::I1,
            Op::SExt | Op::ZExt | Op::FExt | Op::MulWide(_) => bits == 2 * source_bits,
            Op::Trunc | Op::FTrunc => 2 * bits == source_bits,
            Op::Bitcast => true,
            _ if bits != source_bits => return self.rules.converts_across_widths(op, ty, source),
            _ => true,
        };
        has_legal_shape && self.rules.supports(op.into(), ty, source)
    }
}
