//! What a fold works with: a builder that reuses what exists, and what is known at the root.

use std::ops::{Deref, DerefMut};

use dialects::{Constant, Flags, IntCondition, Op, Type, semantics};
use smallvec::SmallVec;

use super::{Addresses, Facts};
use crate::{
    analysis::{Comparison, KnownBits},
    cfg::Dominators,
    ir::{Builder, Function, Opcode, Value},
    optimize::numbering::Numbering,
};

/// Builds just before the root. A fold builds only once it is sure to fire.
pub(super) struct Folder<'a> {
    pub builder: Builder<'a>,
    pub numbering: &'a Numbering,
    pub dominators: &'a Dominators,
    pub facts: &'a Facts,
    pub addresses: Addresses,
}

impl Folder<'_> {
    /// The value of `op` on `operands`: a constant, an earlier instruction, or a new one.
    pub fn make_flagged(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        if let Some(constant) = self.evaluate(op, ty, operands) {
            return constant;
        }
        let block = self.builder.block();
        match (self.numbering).find(self, self.dominators, block, (op, ty, operands)) {
            Some(found) => {
                let common = self.flags(found) & flags;
                self.set_flags(found, common);
                found
            }
            None => self.builder.emit_flagged(op, ty, operands, flags),
        }
    }

    pub fn make(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.make_flagged(op, ty, operands, Flags::NONE)
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.make(op, self.ty(a), &[a, b])
    }

    /// `a op bits`, with the low bits of the constant in every lane.
    pub fn with_bits(&mut self, op: Op, a: Value, bits: u128) -> Value {
        let ty = self.ty(a);
        let b = self.bits(ty, bits);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.with_bits(Op::Xor, a, u128::MAX)
    }

    pub fn negate(&mut self, a: Value) -> Value {
        let ty = self.ty(a);
        let zero = self.bits(ty, 0);
        self.binary(Op::Sub, zero, a)
    }

    pub fn compare(&mut self, condition: IntCondition, a: Value, b: Value) -> Value {
        self.make(Op::ICmp(condition), self.ty(a).with_int_lanes(1), &[a, b])
    }

    pub fn compare_bits(&mut self, condition: IntCondition, a: Value, bits: u128) -> Value {
        let ty = self.ty(a);
        let b = self.bits(ty, bits);
        self.compare(condition, a, b)
    }

    /// `value` as integers of type `ty`: truncated, unchanged, or widened by `extension`.
    pub fn resize(&mut self, value: Value, ty: Type, extension: Op) -> Value {
        match self.ty(value).lane_bits().cmp(&ty.lane_bits()) {
            std::cmp::Ordering::Less => self.make(extension, ty, &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.make(Op::Trunc, ty, &[value]),
        }
    }

    /// The result as a constant, if the operands are constants and it is exact.
    #[inline]
    pub fn evaluate(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        let mut constants = SmallVec::<[(Type, &Constant); 3]>::new();
        for &operand in operands {
            constants.push((self.ty(operand), self.as_constant(operand)?));
        }
        let result = semantics::evaluate(op, ty, &constants)?;
        drop(constants);
        Some(self.constant(ty, result))
    }

    /// The first operand and the constant second one, if `op` defines `value` so.
    #[inline]
    pub fn with_constant(&self, value: Value, op: Op) -> Option<(Value, u128)> {
        let [a, b] = self.matches(value, op)?;
        Some((a, self.as_bits(b)?))
    }

    pub fn has_one_use(&self, value: Value) -> bool {
        self.use_count(value) == 1
    }

    pub fn is_undefined(&self, value: Value) -> bool {
        self.opcode(value) == Opcode::Undefined
    }

    pub fn known_bits(&self, value: Value) -> KnownBits {
        KnownBits::of(self, value)
    }

    /// Whether a branch on the way here has shown that.
    pub fn was_tested_non_negative(&mut self, value: Value) -> bool {
        let ty = self.ty(value);
        let query = Comparison {
            condition: IntCondition::Sge,
            left: value,
            right: self.bits(ty, 0),
        };
        !ty.is_vector() && self.facts.outcome(self, query) == Some(true)
    }

    pub fn is_non_negative(&self, value: Value) -> bool {
        self.known_bits(value).is_non_negative(self.ty(value))
    }
}

impl Deref for Folder<'_> {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        &self.builder
    }
}

impl DerefMut for Folder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Function {
        &mut self.builder
    }
}
