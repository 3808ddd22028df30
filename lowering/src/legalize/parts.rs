//! Values of illegal types. Each is a *bundle*: a name, in no block, for the parts that its
//! [`Layout`] calls for. A constant gets its parts when they are first needed.

use dialects::{Constant, Flags, Type};
use smallvec::{SmallVec, smallvec};

use super::{builder::Legalizer, machine::Layout};
use crate::{
    SourceLoc,
    ir::{Opcode, Value},
};

pub type Values = SmallVec<[Value; 8]>;

impl Legalizer<'_> {
    /// The value of type `ty` that `parts` hold.
    pub fn bundle(&mut self, ty: Type, parts: &[Value]) -> Value {
        if self.machine.is_legal(ty) {
            return parts[0];
        }
        let loc = SourceLoc::default();
        let value = (self.function).create(Opcode::Removed, ty, &[], Flags::NONE, loc);
        self.record_parts(value, parts);
        value
    }

    /// The parts of `value`, low first. A legal value is its own.
    pub fn parts(&mut self, value: Value) -> Values {
        if self.machine.is_legal(self.ty(value)) {
            return smallvec![value];
        }
        Values::from_slice(self.stored_parts(value))
    }

    pub fn part(&mut self, value: Value, index: u32) -> Value {
        if self.machine.is_legal(self.ty(value)) {
            return value;
        }
        self.stored_parts(value)[index as usize]
    }

    /// Appends the legal values that hold `value`, which is no mask.
    pub fn collect_leaves(&mut self, value: Value, leaves: &mut Values) {
        if self.machine.is_legal(self.ty(value)) {
            return leaves.push(value);
        }
        for part in self.parts(value) {
            self.collect_leaves(part, leaves);
        }
    }

    /// The reverse of `collect_leaves`: a value of type `ty` whose legal values `leaf` gives.
    pub fn assemble(&mut self, ty: Type, leaf: &mut dyn FnMut(&mut Self, Type) -> Value) -> Value {
        if self.machine.is_legal(ty) {
            return leaf(self, ty);
        }
        let (part, count) = self.part_types(ty);
        let parts: Values = (0..count).map(|_| self.assemble(part, leaf)).collect();
        self.bundle(ty, &parts)
    }

    /// The type and the number of the parts of `ty`.
    pub fn part_types(&self, ty: Type) -> (Type, u32) {
        match self.machine.layout(ty) {
            Layout::Mask => (ty.with_int_lanes(self.mask_bits_for(ty)), 1),
            _ => self.machine.part_types(ty),
        }
    }

    fn stored_parts(&mut self, value: Value) -> &[Value] {
        if self.part_ranges[value].1 == 0 {
            let parts = self.split_floating(value);
            self.record_parts(value, &parts);
        }
        let (start, end) = self.part_ranges[value];
        &self.part_pool[start as usize..end as usize]
    }

    pub fn record_parts(&mut self, value: Value, parts: &[Value]) {
        let start = self.part_pool.len() as u32;
        self.part_pool.extend_from_slice(parts);
        self.part_ranges[value] = (start, self.part_pool.len() as u32);
    }

    fn split_floating(&mut self, value: Value) -> Values {
        let ty = self.ty(value);
        let (part, count) = self.part_types(ty);
        let Some(constant) = self.function.as_constant(value).cloned() else {
            assert!(self.is_undefined(value), "{value} has no parts yet");
            return smallvec![self.function.undefined(part); count as usize];
        };
        let layout = self.machine.layout(ty);
        let lane = |index: u32| match layout {
            Layout::Halves => constant.lane(0) >> (64 * index) & part.lane_mask(),
            Layout::Mask => constant.lane(index as usize) * part.lane_mask(),
            // Spare lanes repeat the last, so that a splat stays one.
            _ => constant.lane(index.min(ty.lanes() - 1) as usize),
        };
        let lanes = part.lanes();
        (0..count)
            .map(|index| {
                let bits: Constant = (index * lanes..(index + 1) * lanes).map(lane).collect();
                self.function.constant(part, bits)
            })
            .collect()
    }
}
