//! Vectors of `i1`, held as masks: integer lanes of all ones or zeros.
//!
//! A comparison gives a mask of its operands' width. Masks that meet in logic, shuffles or phis
//! form a web, which takes the width that most of its comparisons and users have.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use dialects::{Flags, IntCondition, Op, Type};

use super::{
    builder::Legalizer,
    machine::{Machine, is_test},
};
use crate::ir::{Function, Opcode, Value};

/// The width that suits each web of masks.
#[derive(Default)]
pub struct MaskWidths {
    parents: SecondaryMap<Value, PackedOption<Value>>,
    /// At the root of a web: how many want lanes of 8, 16, 32 and 64 bits.
    votes: SecondaryMap<Value, [u32; 4]>,
}

impl MaskWidths {
    pub fn new(function: &Function, machine: Machine) -> Self {
        let mut widths = Self::default();
        let is_mask = |value| machine.is_mask(function.ty(value));
        let is_computed_mask = |value| is_mask(value) && function.block_of(value).is_some();
        for mask in function.values().filter(|&value| is_computed_mask(value)) {
            if let Some(op) = function.op(mask)
                && (is_test(op) || op == Op::Trunc)
            {
                widths.vote(mask, function.ty(function.operand(mask, 0)));
            }
            for user in function.users(mask) {
                match function.opcode(user) {
                    _ if is_mask(user) => widths.unite(mask, user),
                    Opcode::Pure(Op::Select | Op::SExt | Op::ZExt) => {
                        widths.vote(mask, function.ty(user));
                    }
                    _ if let Some(part) = machine.masked_part(function, user) => {
                        widths.vote(mask, part);
                    }
                    _ => {}
                }
            }
        }
        widths
    }

    /// The width for the web of `mask`, if anything in it cares. A tie goes to fewer registers.
    pub fn of(&mut self, mask: Value) -> Option<u32> {
        let root = self.root(mask);
        let votes = self.votes[root];
        let best = (0..4).rev().max_by_key(|&index| votes[index])?;
        (votes[best] > 0).then_some(8 << best)
    }

    fn root(&mut self, mut mask: Value) -> Value {
        while let Some(parent) = self.parents[mask].expand() {
            let above = self.parents[parent].expand().unwrap_or(parent);
            self.parents[mask] = above.into();
            mask = above;
        }
        mask
    }

    fn vote(&mut self, mask: Value, ty: Type) {
        let root = self.root(mask);
        self.votes[root][mask_bits_beside(ty).ilog2() as usize - 3] += 1;
    }

    fn unite(&mut self, a: Value, b: Value) {
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            self.parents[b] = a.into();
            self.votes[a] = std::array::from_fn(|i| self.votes[a][i] + self.votes[b][i]);
        }
    }
}

/// The width of a mask whose lanes line up with those of `ty`.
fn mask_bits_beside(ty: Type) -> u32 {
    ty.lane_bits().next_power_of_two().clamp(8, 64)
}

impl Legalizer<'_> {
    /// The width for a new mask of type `ty` that nothing else decides.
    pub fn mask_bits_for(&self, ty: Type) -> u32 {
        let fits = |&bits: &u32| self.machine.max_lanes(bits) >= ty.lanes();
        let one_register = || [32, 16].into_iter().find(fits).unwrap_or(8);
        self.wanted_mask_bits.unwrap_or_else(one_register)
    }

    /// The width in which to combine `masks`, which make one of type `ty`.
    pub fn common_mask_bits(&mut self, ty: Type, masks: impl Iterator<Item = Value>) -> u32 {
        let mut common = None;
        for mask in masks {
            if !self.machine.is_mask(self.ty(mask)) || self.function.opcode(mask).floats() {
                continue;
            }
            let carrier = self.part(mask, 0);
            let bits = self.ty(carrier).lane_bits();
            common = match common {
                Some(other) if other != bits => self.wanted_mask_bits.or(Some(bits.min(other))),
                _ => Some(bits),
            };
        }
        common.unwrap_or_else(|| self.mask_bits_for(ty))
    }

    /// An operation whose result or first operand is a mask.
    pub fn lower_masks(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        let (first, source) = (operands[0], self.ty(operands[0]));
        let carrier = match op {
            Op::SExt if self.is_undefined(first) => return self.function.bits(ty, 0),
            Op::SExt => {
                let carrier = self.part(first, 0);
                return self.resize(carrier, ty.lane_bits(), Op::SExt);
            }
            Op::ZExt => {
                let bits = self.common_mask_bits(source, operands.iter().copied());
                let ones = self.resize(first, bits.min(mask_bits_beside(ty)), Op::SExt);
                let numbers = self.binary_bits(Op::And, ones, 1u32);
                return self.resize(numbers, ty.lane_bits(), op);
            }
            Op::Trunc => {
                let bit = self.binary_bits(Op::And, first, 1u32);
                return self.compare_bits(IntCondition::Ne, bit, 0);
            }
            Op::Select if !self.machine.is_mask(ty) => {
                let mask = self.resize(first, mask_bits_beside(ty), Op::SExt);
                return self.build_flagged(op, ty, &[mask, operands[1], operands[2]], flags);
            }
            Op::Select => {
                let bits = self.common_mask_bits(ty, operands.iter().copied());
                let [a, b] = [operands[1], operands[2]].map(|arm| self.resize(arm, bits, Op::SExt));
                self.select(first, a, b)
            }
            Op::And | Op::Or | Op::Xor => {
                let bits = self.common_mask_bits(ty, operands.iter().copied());
                let [a, b] = [first, operands[1]].map(|mask| self.resize(mask, bits, Op::SExt));
                self.binary(op, a, b)
            }
            _ if is_test(op) && !self.machine.is_mask(source) => {
                let wide = ty.with_int_lanes(mask_bits_beside(source));
                self.build_flagged(op, wide, operands, flags)
            }
            _ => {
                let bits = self.common_mask_bits(ty, operands.iter().copied());
                return self.promote(op, ty, operands, bits);
            }
        };
        self.bundle(ty, &[carrier])
    }
}
