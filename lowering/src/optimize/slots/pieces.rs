//! Splits a slot where no access straddles, gives each piece a type, and reads and writes parts
//! of a piece's value.

use dialects::{Constant, Op, Type};

use super::uses::SlotAccess;
use crate::ir::{Builder, Value};

/// The most lanes in a piece whose accesses differ in range.
const MOST_LANES: u64 = 64;

/// Bytes of a slot that become one variable. If its accesses differ in range, it is an integer, or
/// a vector whose lanes no access cuts.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub offset: u64,
    pub ty: Type,
}

/// Each piece with its accesses; `None` if one has no type that serves them all.
pub(super) fn split(mut accesses: &[SlotAccess]) -> Option<Vec<(Piece, &[SlotAccess])>> {
    let mut pieces = Vec::new();
    while let Some(first) = accesses.first() {
        let mut end = first.end();
        let overlapping = accesses.iter().take_while(|access| {
            let overlaps = access.offset < end;
            end = if overlaps { end.max(access.end()) } else { end };
            overlaps
        });
        let (own, rest) = accesses.split_at(overlapping.count());
        let (offset, ty) = (first.offset, common_type(own, end - first.offset)?);
        pieces.push((Piece { offset, ty }, own));
        accesses = rest;
    }
    Some(pieces)
}

fn common_type(accesses: &[SlotAccess], bytes: u64) -> Option<Type> {
    let first = accesses[0];
    if (accesses.iter()).all(|a| a.offset == first.offset && a.ty == first.ty) {
        return Some(first.ty);
    }
    if !accesses.iter().all(|a| a.ty.lane_bits().is_multiple_of(8)) {
        return None;
    }
    if accesses.iter().all(|a| u64::from(a.ty.bytes()) == bytes) {
        // A copy moves integers, so any other type is the one that the program computes with.
        let mut types = accesses.iter().map(|access| access.ty);
        return Some((types.find(|ty| ty.is_float() || ty.is_vector())).unwrap_or(first.ty));
    }
    if bytes <= 8 && !accesses.iter().any(|access| access.ty.is_vector()) {
        return Some(Type::int(8 * bytes as u32));
    }
    let cuts = accesses.iter().fold(8, |cuts, access| {
        cuts | (access.offset - first.offset) | u64::from(access.ty.scalar().bytes())
    });
    let lane_bytes: u32 = 1 << cuts.trailing_zeros();
    let mut elements = accesses.iter().map(|access| access.ty.scalar());
    let element = elements.find(|element| element.bytes() == lane_bytes);
    let lanes = bytes / u64::from(lane_bytes);
    (lanes <= MOST_LANES)
        .then(|| (element.unwrap_or(Type::int(8 * lane_bytes))).vector(lanes as u32))
}

impl Piece {
    pub fn end(self) -> u64 {
        self.offset + u64::from(self.ty.bytes())
    }

    pub fn fills_its_bytes(self) -> bool {
        self.ty.lane_bits().is_multiple_of(8)
    }

    /// What a load of type `ty`, `offset` bytes into the piece, gives.
    pub fn extract(self, b: &mut Builder, whole: Value, ty: Type, offset: u32) -> Value {
        let part = if ty.bits() == self.ty.bits() {
            whole
        } else if self.ty.is_vector() {
            match self.lanes_of(ty, offset) {
                (first, 1) => b.extract_lane(whole, first),
                (first, count) => {
                    let first = b.int(Type::I64, first.into());
                    b.emit(Op::Slice, self.ty.vector(count), &[whole, first])
                }
            }
        } else {
            let shifted = b.binary_int(Op::LShr, whole, (8 * offset).into());
            b.emit(Op::Trunc, Type::int(ty.bits()), &[shifted])
        };
        reinterpret(b, part, ty)
    }

    /// The piece's value after a store of `part`, `offset` bytes into it.
    pub fn insert(
        self,
        b: &mut Builder,
        part: Value,
        offset: u32,
        old: impl FnOnce(&mut Builder) -> Value,
    ) -> Value {
        let ty = b.ty(part);
        if ty.bits() == self.ty.bits() {
            return reinterpret(b, part, self.ty);
        }
        let old = old(b);
        if !self.ty.is_vector() {
            let bits = Type::int(ty.bits());
            let part = reinterpret(b, part, bits);
            let wide = b.emit(Op::ZExt, self.ty, &[part]);
            let placed = b.binary_int(Op::Shl, wide, (8 * offset).into());
            let others = b.bits(self.ty, !(bits.lane_mask() << (8 * offset)));
            let kept = b.binary(Op::And, old, others);
            return b.binary(Op::Or, kept, placed);
        }
        let (first, count) = self.lanes_of(ty, offset);
        if count == 1 {
            let part = reinterpret(b, part, self.ty.scalar());
            return b.insert_lane(old, part, first);
        }
        let part = reinterpret(b, part, self.ty.vector(count));
        let within = |lane: u32| lane.checked_sub(first).filter(|&index| index < count);
        let placed = self.shuffle(b, [part, part], |lane| {
            within(lane).map_or(Constant::ANY_LANE, u128::from)
        });
        self.shuffle(b, [old, placed], |lane| {
            u128::from(lane + within(lane).map_or(0, |_| self.ty.lanes()))
        })
    }

    /// The first of the piece's lanes that an access covers, and their number.
    fn lanes_of(self, ty: Type, offset: u32) -> (u32, u32) {
        let width = self.ty.lane_bits();
        (8 * offset / width, ty.bits() / width)
    }

    fn shuffle(self, b: &mut Builder, [x, y]: [Value; 2], pick: impl Fn(u32) -> u128) -> Value {
        let mask = (0..self.ty.lanes()).map(pick).collect();
        let mask = b.constant(self.ty.with_int_lanes(32), mask);
        b.emit(Op::Shuffle, self.ty, &[x, y, mask])
    }
}

fn reinterpret(b: &mut Builder, value: Value, ty: Type) -> Value {
    if b.ty(value) == ty {
        value
    } else {
        b.emit(Op::Bitcast, ty, &[value])
    }
}
