//! Builds arithmetic on leaves.
//!
//! Integers are folded on the way, so that static sizes, strides and masks cost nothing. Floats
//! never are: that is for the proved rules.

use std::cmp::Ordering;

use dialects::{Constant, Flags, FloatCondition, IntCondition, Op, Type, semantics};
use lowering::ir::{Opcode, Value};

use super::function::Lowerer;

/// A value that is known to be less than two to this power has room for any step as small.
pub const SAFE_MAGNITUDE: u32 = 62;

impl Lowerer<'_, '_> {
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.host.ty(value)
    }

    /// The bits in every lane, if they are known.
    #[inline]
    pub fn as_bits(&self, value: Value) -> Option<u128> {
        self.host.as_constant(value)?.splat()
    }

    /// The same as a signed number.
    #[inline]
    pub fn known(&self, value: Value) -> Option<i64> {
        let bits = self.as_bits(value)?;
        self.ty(value).signed(bits).try_into().ok()
    }

    /// A power of two that the value is known to be below, if it is known not to be negative.
    pub fn magnitude(&self, value: Value) -> Option<u32> {
        match self.known(value) {
            Some(number) => (number >= 0).then(|| 64 - number.leading_zeros()),
            None => self.magnitudes.get(&value).copied(),
        }
    }

    pub fn bits(&mut self, ty: Type, bits: u128) -> Value {
        (self.host).constant(ty, Constant::Splat(bits & ty.lane_mask()))
    }

    pub fn int(&mut self, ty: Type, number: i64) -> Value {
        self.bits(ty, number as u128)
    }

    pub fn index(&mut self, number: i64) -> Value {
        self.int(Type::I64, number)
    }

    pub fn truth(&mut self, holds: bool) -> Value {
        self.bits(Type::I1, holds.into())
    }

    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        self.bits(ty, ty.format().round(number))
    }

    /// An instruction that is more than arithmetic.
    pub fn effect(&mut self, opcode: Opcode, ty: Type, operands: &[Value]) -> Value {
        self.host.emit(opcode, ty, operands, Flags::NONE)
    }

    pub fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.emit_flagged(op, ty, operands, Flags::NONE)
    }

    pub fn emit_flagged(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        if !ty.is_float()
            && let Some(folded) = self.fold(op, ty, operands)
        {
            return folded;
        }
        let value = self.host.emit(op.into(), ty, operands, flags);
        if ty == Type::I64
            && let Some(magnitude) = self.magnitude_of(op, operands)
        {
            self.magnitudes.insert(value, magnitude);
        }
        value
    }

    fn magnitude_of(&self, op: Op, operands: &[Value]) -> Option<u32> {
        let of = |index: usize| self.magnitude(operands[index]);
        let magnitude = match op {
            Op::Add => of(0)?.max(of(1)?) + 1,
            Op::Mul => of(0)? + of(1)?,
            Op::SMin => of(0)?.min(of(1)?),
            Op::ZExt => self.ty(operands[0]).bits(),
            _ => return None,
        };
        (magnitude <= SAFE_MAGNITUDE).then_some(magnitude)
    }

    fn fold(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        let known = |value| Some((self.ty(value).scalar(), self.as_bits(value)?));
        let bits = match (op, operands) {
            (Op::SExt | Op::ZExt | Op::Trunc, &[a]) => {
                semantics::evaluate_lane(op, ty.scalar(), &[known(a)?])
            }
            (Op::PtrAdd, &[a, b]) => return (known(b)?.1 == 0).then_some(a),
            (Op::FCmp(_) | Op::ExtractLane | Op::MulWide(_), _) => None,
            (_, &[a, b]) => match (known(a), known(b)) {
                (None, None) => None,
                (Some(a), Some(b)) => semantics::evaluate_lane(op, ty.scalar(), &[a, b]),
                (None, Some((_, bits))) => return identity(op, ty, a, b, bits),
                (Some((_, bits)), None) if op.info().commutative => {
                    return identity(op, ty, b, a, bits);
                }
                (Some(_), None) => None,
            },
            _ => None,
        };
        bits.map(|bits| self.bits(ty, bits))
    }

    pub fn unary(&mut self, op: Op, a: Value) -> Value {
        self.emit(op, self.ty(a), &[a])
    }

    /// An operation whose result has the type of `a`.
    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.flagged(op, &[a, b], Flags::NONE)
    }

    /// The same with any number of operands, and flags.
    pub fn flagged(&mut self, op: Op, operands: &[Value], flags: Flags) -> Value {
        self.emit_flagged(op, self.ty(operands[0]), operands, flags)
    }

    pub fn binary_int(&mut self, op: Op, a: Value, b: i64) -> Value {
        let b = self.int(self.ty(a), b);
        self.binary(op, a, b)
    }

    pub fn add(&mut self, a: Value, b: Value) -> Value {
        self.binary(Op::Add, a, b)
    }

    pub fn sub(&mut self, a: Value, b: Value) -> Value {
        self.binary(Op::Sub, a, b)
    }

    pub fn mul(&mut self, a: Value, b: Value) -> Value {
        self.binary(Op::Mul, a, b)
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.binary(Op::And, a, b)
    }

    pub fn or(&mut self, a: Value, b: Value) -> Value {
        self.binary(Op::Or, a, b)
    }

    pub fn negate(&mut self, a: Value) -> Value {
        let zero = self.int(self.ty(a), 0);
        self.sub(zero, a)
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.binary_int(Op::Xor, a, -1)
    }

    pub fn compare(&mut self, condition: IntCondition, a: Value, b: Value) -> Value {
        self.emit(Op::ICmp(condition), self.ty(a).with_int_lanes(1), &[a, b])
    }

    pub fn compare_int(&mut self, condition: IntCondition, a: Value, b: i64) -> Value {
        let b = self.int(self.ty(a), b);
        self.compare(condition, a, b)
    }

    pub fn compare_floats(&mut self, condition: FloatCondition, a: Value, b: Value) -> Value {
        self.emit(Op::FCmp(condition), self.ty(a).with_int_lanes(1), &[a, b])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        match self.as_bits(condition) {
            Some(0) => if_false,
            None if if_true != if_false => {
                let operands = [condition, if_true, if_false];
                self.effect(Op::Select.into(), self.ty(if_true), &operands)
            }
            _ => if_true,
        }
    }

    /// Integers of this many bits: truncated, unchanged, or widened by `extension`.
    pub fn resize(&mut self, value: Value, bits: u32, extension: Op) -> Value {
        let from = self.ty(value);
        match from.lane_bits().cmp(&bits) {
            Ordering::Less => self.emit(extension, from.with_int_lanes(bits), &[value]),
            Ordering::Equal => value,
            Ordering::Greater => self.emit(Op::Trunc, from.with_int_lanes(bits), &[value]),
        }
    }

    /// Floats of the same format as the lanes of `like`, rounded once.
    pub fn convert_float(&mut self, value: Value, like: Type) -> Value {
        let from = self.ty(value);
        let to = from.with_element(like.element());
        match from.lane_bits().cmp(&to.lane_bits()) {
            Ordering::Less => self.emit(Op::FExt, to, &[value]),
            Ordering::Greater => self.emit(Op::FTrunc, to, &[value]),
            Ordering::Equal if from == to => value,
            Ordering::Equal => {
                let wide = self.convert_float(value, Type::F32);
                self.emit(Op::FTrunc, to, &[wide])
            }
        }
    }

    pub fn bitcast(&mut self, value: Value, ty: Type) -> Value {
        match self.ty(value) == ty {
            true => value,
            false => self.emit(Op::Bitcast, ty, &[value]),
        }
    }

    /// A vector with `scalar` in every lane.
    pub fn splat(&mut self, scalar: Value, lanes: u32) -> Value {
        let ty = self.ty(scalar).vector(lanes);
        match self.as_bits(scalar) {
            Some(bits) => self.bits(ty, bits),
            None => self.effect(Op::Splat.into(), ty, &[scalar]),
        }
    }

    pub fn lane(&mut self, row: Value, lane: u32) -> Value {
        let ty = self.ty(row).scalar();
        if let Some(constant) = self.host.as_constant(row) {
            return self.bits(ty, constant.lane(lane as usize));
        }
        let lane = self.index(lane.into());
        self.emit(Op::ExtractLane, ty, &[row, lane])
    }

    /// A vector whose lanes count from zero.
    pub fn steps(&mut self, ty: Type) -> Value {
        (self.host).constant(ty, (0..ty.lanes()).map(u128::from).collect())
    }
}

/// What `value op constant` is, if that is one of the two.
fn identity(op: Op, ty: Type, value: Value, constant: Value, bits: u128) -> Option<Value> {
    match (op, bits) {
        (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr, 0) => Some(value),
        (Op::Mul | Op::UDiv, 1) => Some(value),
        (Op::Mul | Op::And, 0) => Some(constant),
        (Op::And, _) if bits == ty.lane_mask() => Some(value),
        _ => None,
    }
}
