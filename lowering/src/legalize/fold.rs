//! The folds that keep remedies simple: each is written for the general case, and loses here the
//! steps that its constants make idle.

use dialects::{Op, Type, semantics};
use smallvec::SmallVec;

use super::builder::Legalizer;
use crate::ir::Value;

impl Legalizer<'_> {
    pub fn fold(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        if operands.iter().all(|&operand| self.is_constant(operand)) {
            let known = |&value| Some((self.ty(value), self.function.as_constant(value)?));
            let constants: SmallVec<[_; 3]> = operands.iter().filter_map(known).collect();
            let result = semantics::evaluate(op, ty, &constants);
            drop(constants);
            if let Some(result) = result {
                return Some(self.function.constant(ty, result));
            }
        }
        match (op, operands) {
            (Op::Select, &[condition, a, b]) => match self.function.as_bits(condition) {
                Some(0) => Some(b),
                Some(_) => Some(a),
                None => (a == b).then_some(a),
            },
            (Op::Trunc | Op::Bitcast | Op::Splat, &[a]) if self.is_undefined(a) => {
                Some(self.function.undefined(ty))
            }
            (Op::Bitcast, &[a]) => self.fold_bitcast(ty, a),
            (Op::SExt | Op::ZExt | Op::Trunc, &[a]) => self.fold_resize(op, ty, a),
            (Op::And | Op::Or, &[a, b]) if a == b => Some(a),
            (_, &[a, b]) if !ty.is_float() => self.fold_integers(op, ty, a, b),
            _ => None,
        }
    }

    fn fold_bitcast(&mut self, ty: Type, value: Value) -> Option<Value> {
        if self.ty(value) == ty {
            return Some(value);
        }
        let [inner] = self.function.matches(value, Op::Bitcast)?;
        let source = self.ty(inner);
        (source == ty || self.machine.converts(Op::Bitcast, ty, source))
            .then(|| self.bitcast(inner, ty))
    }

    fn fold_resize(&mut self, op: Op, ty: Type, value: Value) -> Option<Value> {
        let first @ (Op::SExt | Op::ZExt | Op::Trunc) = self.function.op(value)? else {
            return None;
        };
        let inner = self.function.operand(value, 0);
        // Vectors change width in steps, and so do integers that take two registers.
        let takes_steps = ty.is_vector() || !self.machine.is_legal(ty);
        let merges = op == Op::Trunc || op == first || first == Op::ZExt;
        (merges && (!takes_steps || self.ty(inner) == ty))
            .then(|| self.resize(inner, ty.lane_bits(), first))
    }

    fn fold_integers(&mut self, op: Op, ty: Type, a: Value, b: Value) -> Option<Value> {
        let is_shift = matches!(op, Op::Shl | Op::LShr | Op::AShr);
        if is_shift && self.function.as_bits(a) == Some(0) {
            return Some(a);
        }
        let bits = self.function.as_bits(b)?;
        match op {
            Op::Add | Op::Sub | Op::Or | Op::Xor | Op::PtrAdd if bits == 0 => Some(a),
            _ if is_shift && bits == 0 => Some(a),
            Op::And | Op::Mul | Op::UMulHigh | Op::SMulHigh if bits == 0 => Some(b),
            Op::And if self.possible_bits(a) & !bits == 0 => Some(a),
            Op::Or if bits == ty.lane_mask() => Some(b),
            Op::Mul if bits.is_power_of_two() => Some(self.binary_bits(Op::Shl, a, bits.ilog2())),
            Op::Xor => {
                let [inner, other] = self.function.matches(a, Op::Xor)?;
                (other == b).then_some(inner)
            }
            _ => None,
        }
    }

    /// The bits that may be set in a lane of `value`, judged by its own instruction.
    fn possible_bits(&self, value: Value) -> u128 {
        let all = self.ty(value).lane_mask();
        let operand = |index| self.function.operand(value, index);
        let constant = || self.function.as_bits(operand(1));
        match self.function.op(value) {
            Some(Op::ZExt) => self.ty(operand(0)).lane_mask(),
            Some(Op::And) => constant().unwrap_or(all),
            Some(Op::LShr) => constant().map_or(all, |amount| all.unbounded_shr(amount as u32)),
            _ => all,
        }
    }
}
