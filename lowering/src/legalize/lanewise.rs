//! Chooses the remedy for a lanewise operation that the target does not accept: first for its
//! lanes' type, then for the number of lanes, and last for the operation itself.

use dialects::{Element, Flags, Op, Type};
use smallvec::SmallVec;

use super::{
    builder::Legalizer,
    machine::{Layout, is_odd, is_test, with_lanes},
    parts::Values,
};
use crate::ir::Value;

impl Legalizer<'_> {
    pub fn lower_lanewise(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        if let Some(value) = self.restate(op, ty, operands, flags) {
            return value;
        }
        let source = self.ty(operands[0]);
        if is_odd(ty) || is_odd(source) {
            return self.lower_odd(op, ty, operands);
        }
        if self.machine.is_mask(ty) || self.machine.is_mask(source) {
            return self.lower_masks(op, ty, operands, flags);
        }
        if let Some(value) = self.divide_by_constant(op, operands, flags) {
            return value;
        }
        let has_bf16 = ty.element() == Element::BF16 || source.element() == Element::BF16;
        if ty.is_vector() && !has_bf16 {
            let types = operands.iter().map(|&operand| self.ty(operand)).chain([ty]);
            let vectors = types.filter(|ty| ty.is_vector());
            let lanes = vectors.map(|ty| self.machine.register_lanes(ty)).min();
            let lanes = lanes.expect("the result is a vector");
            // A spare lane must not trap, and is not worth a call.
            let is_costly = op.info().may_trap || op.info().libm.is_some();
            if lanes == 1 || is_costly && !ty.lanes().is_multiple_of(lanes) {
                return self.split(op, ty, operands, flags, 1);
            }
            if let Some(value) = self.convert_in_steps(op, ty, operands[0], flags) {
                return value;
            }
            if lanes != ty.lanes() {
                return self.split(op, ty, operands, flags, lanes);
            }
        }
        match self.expand(op, ty, operands, flags) {
            Some(value) => value,
            None if ty.is_vector() => self.split(op, ty, operands, flags, 1),
            None => self.fail(ty, format!("this target cannot compute {op:?} of {source}")),
        }
    }

    /// The commonest case, done directly: arithmetic on one type that the target has for each
    /// register. `value` itself becomes the bundle. Returns whether it applied.
    pub fn split_in_place(&mut self, value: Value, op: Op) -> bool {
        let (ty, flags, info) = (self.ty(value), self.function.flags(value), op.info());
        let Layout::Parts(part) = self.machine.layout(ty) else {
            return false;
        };
        let operands = SmallVec::<[Value; 3]>::from_slice(self.function.operands(value));
        let is_plain = info.lanewise && !info.may_trap && info.libm.is_none();
        if !is_plain || operands.iter().any(|&operand| self.ty(operand) != ty) {
            return false;
        }
        let mut parts = Values::new();
        for index in 0..ty.lanes().div_ceil(part.lanes()) {
            let operands: SmallVec<[_; 3]> =
                operands.iter().map(|&v| self.part(v, index)).collect();
            if !self
                .machine
                .accepts_pure(self.function, op, part, &operands)
            {
                return false;
            }
            parts.push(self.fold(op, part, &operands).unwrap_or_else(|| {
                let new = self.place(op.into(), part, &operands);
                self.function.set_flags(new, flags);
                new
            }));
        }
        self.record_parts(value, &parts);
        self.function.remove(value);
        true
    }

    /// Handles the operations that only need to be said another way.
    fn restate(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Option<Value> {
        let first = operands[0];
        Some(match op {
            Op::IntToPtr => first,
            Op::PtrAdd => self.binary(Op::Add, first, operands[1]),
            Op::Freeze if self.is_undefined(first) => self.function.bits(ty, 0),
            Op::Freeze if self.machine.is_legal(ty) => first,
            // An undefined lane of a mask may hold a mixture of ones and zeros.
            Op::Freeze if self.machine.is_mask(ty) => {
                let carrier = self.part(first, 0);
                let parts = self.parts(carrier);
                if parts
                    .iter()
                    .all(|&part| self.function.op(part).is_some_and(is_test))
                {
                    return Some(first);
                }
                let frozen = self.unary(op, carrier);
                let carrier = self.sign_of(frozen);
                self.bundle(ty, &[carrier])
            }
            Op::Freeze => {
                let parts = self.parts(first).into_iter();
                let frozen: Values = parts.map(|part| self.unary(op, part)).collect();
                self.bundle(ty, &frozen)
            }
            // These two are what is left of a mask's lane.
            _ if is_test(op) && !ty.is_vector() && ty != Type::I1 => {
                let holds = self.build_flagged(op, Type::I1, operands, flags);
                self.build(Op::SExt, ty, &[holds])
            }
            Op::Select if !ty.is_vector() && self.ty(first) != Type::I1 => {
                let condition = self.resize(first, 1, Op::ZExt);
                self.select(condition, operands[1], operands[2])
            }
            Op::Select if matches!(self.machine.layout(ty), Layout::Carried(_)) => {
                let [a, b] = [operands[1], operands[2]].map(|arm| self.part(arm, 0));
                let carrier = self.select(first, a, b);
                self.bundle(ty, &[carrier])
            }
            Op::Ldexp if self.ty(operands[1]).lane_bits() != 32 => {
                let exponent = self.saturate(operands[1], 32, Op::SExt);
                self.build_flagged(op, ty, &[first, exponent], flags)
            }
            _ => return None,
        })
    }

    /// Applies `op` to `lanes` lanes at a time.
    pub fn split(
        &mut self,
        op: Op,
        ty: Type,
        operands: &[Value],
        flags: Flags,
        lanes: u32,
    ) -> Value {
        let mut pieces = Values::new();
        for start in (0..ty.lanes()).step_by(lanes as usize) {
            let piece = |&operand: &Value| match self.ty(operand).is_vector() {
                true => self.piece(operand, start, lanes),
                false => operand,
            };
            let operands: SmallVec<[Value; 3]> = operands.iter().map(piece).collect();
            pieces.push(self.build_flagged(op, with_lanes(ty, lanes), &operands, flags));
        }
        self.join_pieces(ty, &pieces)
    }

    /// The operation in terms of others, on the same lanes.
    fn expand(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Option<Value> {
        let source = self.ty(operands[0]);
        if is_test(op) && ty.lane_bits() > 1 {
            let holds = self.expand(op, ty.with_int_lanes(1), operands, flags)?;
            return Some(self.build(Op::SExt, ty, &[holds]));
        }
        match op {
            Op::Select => self.expand_select(ty, [operands[0], operands[1], operands[2]]),
            Op::Dot(factors) => Some(self.expand_dot(factors, [0, 1, 2].map(|i| operands[i]))),
            Op::FExt | Op::FTrunc => self.expand_float_resize(ty, operands[0]),
            Op::SIToFP | Op::UIToFP => self.expand_to_float(op, ty, operands[0]),
            Op::FPToSI | Op::FPToUI | Op::FPToSISat | Op::FPToUISat => {
                self.expand_to_integer(op, ty, operands[0])
            }
            _ if source.is_float() => self.expand_float(op, ty, operands, flags),
            _ => self.expand_integer(op, ty, operands),
        }
    }

    fn expand_select(&mut self, ty: Type, [condition, a, b]: [Value; 3]) -> Option<Value> {
        if ty.is_vector() && self.ty(condition) == Type::I1 && self.machine.has_masks {
            let lane = self.resize(condition, ty.lane_bits(), Op::SExt);
            let mask = self.build(Op::Splat, ty.as_int(), &[lane]);
            return Some(self.select(mask, a, b));
        }
        let is_word = self.ty(condition) == Type::I1 && ty.bits() <= 32;
        let bits = match ty {
            _ if ty.is_vector() && is_word => Type::int(ty.bits()),
            _ if ty.is_float() => ty.as_int(),
            _ if ty.is_vector() => return None,
            _ => return self.expand_integer(Op::Select, ty, &[condition, a, b]),
        };
        let [a, b] = [a, b].map(|arm| self.bitcast(arm, bits));
        let chosen = self.select(condition, a, b);
        Some(self.bitcast(chosen, ty))
    }
}
