//! Masked loads and stores, gathers and scatters, as plain accesses to the lanes that are on.

use dialects::{IntCondition, Op, Type, semantics};
use smallvec::SmallVec;

use super::Site;
use crate::{
    Error, Result,
    ir::{Access, Builder, Hints, Opcode, Value},
};

/// How many operations deep a lane is computed on scalars.
pub const SCALAR_DEPTH: u32 = 5;

/// The lanes of a mask that are tested as the bits of one integer.
pub const WORD_LANES: u32 = 32;

/// One masked, gathered or scattered access.
#[derive(Clone, Copy)]
struct Masked {
    /// A scalar if the lanes are consecutive.
    address: Value,
    mask: Value,
    /// What is stored, or what the lanes that are off receive.
    data: Value,
    is_load: bool,
    access: Access,
}

impl Site<'_> {
    pub(super) fn expand_masked(&mut self) -> Result<Option<Value>> {
        let opcode = self.build.opcode(self.root);
        let is_load = matches!(opcode, Opcode::MaskedLoad(_) | Opcode::Gather(_));
        let [address, b, c] = self.build.operand_array(self.root);
        let (mask, data) = if is_load { (b, c) } else { (c, b) };
        let access = opcode.access().expect("these have an access");
        let masked = Masked {
            address,
            mask,
            data,
            is_load,
            access,
        };
        let ty = self.build.ty(data);
        if !self.build.ty(address).is_vector() && !ty.lane_bits().is_multiple_of(8) {
            let message = format!("the lanes of a masked {ty} have no addresses of their own");
            return Err(Error::new(self.build.loc, message));
        }
        let is_full = self.build.as_bits(mask) == Some(1);
        if let Some(first) = self.packed_start(masked) {
            self.store_packed(masked, first, is_full);
            return Ok(None);
        }
        Ok(
            if !is_load && self.is_tested_as_bits(mask) && ty.lanes() <= WORD_LANES {
                // A store under a condition on data is often rare.
                let (word, zero) = (self.mask_word(mask, 0), self.build.int(Type::I32, 0));
                let is_any = self.build.compare(IntCondition::Ne, word, zero);
                self.choose(is_any, |site, is_any| {
                    is_any.then(|| site.access_by_lanes(masked, false))?
                })
            } else if !is_full || self.build.ty(address).is_vector() {
                self.access_by_lanes(masked, is_full)
            } else if is_load {
                Some(self.build.load(ty, address, access))
            } else {
                self.build.store(address, data, access);
                None
            },
        )
    }

    /// Where a compressing store begins.
    fn packed_start(&self, masked: Masked) -> Option<Value> {
        let lane_bits = self.build.ty(masked.data).lane_bits();
        let is_whole = lane_bits >= 8 && lane_bits.is_power_of_two();
        (masked.access.hints.contains(Hints::PACKED) && !masked.is_load && is_whole)
            .then_some(())?;
        let [bases, _] = self.build.matches(masked.address, Op::PtrAdd)?;
        self.build.matches(bases, Op::Splat).map(|[base]| base)
    }

    /// Steps one pointer, so that no lane's address needs the count of those before it.
    fn store_packed(&mut self, masked: Masked, mut at: Value, is_full: bool) {
        let ty = self.build.ty(masked.data);
        let mut access = masked.access.at_offset(ty.scalar().bytes().into());
        access.hints -= Hints::PACKED;
        if is_full {
            self.build.store(at, masked.data, access);
            return;
        }
        let mut word = None;
        for lane in 0..ty.lanes() {
            let is_on = self.is_on(masked.mask, lane, &mut word);
            let next = self.choose(is_on, |site, is_on| {
                if !is_on {
                    return Some(at);
                }
                let scalar = site.build.extract_lane(masked.data, lane);
                site.build.store(at, scalar, access);
                Some(site.build.offset(at, ty.scalar().bytes().into()))
            });
            at = next.expect("both ways give a pointer");
        }
    }

    pub(super) fn is_uniform(&self, vector: Value) -> bool {
        self.build.op(vector) == Some(Op::Splat) || self.build.as_bits(vector).is_some()
    }

    /// Whether each lane of `vector` follows from scalars and constants.
    pub(super) fn has_cheap_lanes(&self, vector: Value, depth: u32) -> bool {
        let operands = self.build.operands(vector);
        match self.build.op(vector) {
            Some(Op::Splat) => true,
            Some(op) if is_cheap(op) && depth > 0 => operands
                .iter()
                .all(|&operand| self.has_cheap_lanes(operand, depth - 1)),
            _ => self.build.as_constant(vector).is_some(),
        }
    }

    /// One lane of `vector`. Steps that combine it with scalars are done on the scalar, where they
    /// may become part of an address.
    pub(super) fn scalar_lane(&mut self, vector: Value, lane: u32, depth: u32) -> Value {
        let ty = self.build.ty(vector).scalar();
        if let Some(constant) = self.build.as_constant(vector) {
            let bits = constant.lane(lane as usize);
            return self.build.bits(ty, bits);
        }
        let operands = SmallVec::<[Value; 2]>::from_slice(self.build.operands(vector));
        match self.build.op(vector) {
            Some(Op::Splat) => operands[0],
            Some(op)
                if self.has_cheap_lanes(vector, depth)
                    || depth > 0 && self.forms_address(op, &operands) =>
            {
                let lanes = operands
                    .iter()
                    .map(|&operand| self.scalar_lane(operand, lane, depth - 1));
                let lanes: SmallVec<[Value; 2]> = lanes.collect();
                self.scalar_op(op, ty, &lanes)
            }
            // Loading an index again is cheaper than taking it out of its vector.
            None if let Opcode::Load(access) = self.build.opcode(vector)
                && access.is_plain()
                && ty.bits().is_multiple_of(8)
                && self.machine.max_lanes(64) > 1 =>
            {
                let (b, offset) = (
                    &mut Builder::before(&mut self.build, vector),
                    lane * ty.bytes(),
                );
                let address = b.offset(operands[0], offset.into());
                b.load(ty, address, access.at_offset(offset.into()))
            }
            _ => self.build.extract_lane(vector, lane),
        }
    }

    fn forms_address(&self, op: Op, operands: &[Value]) -> bool {
        match op {
            Op::PtrAdd => self.is_uniform(operands[0]),
            Op::Shl => self.build.as_bits(operands[1]).is_some(),
            Op::Mul => self
                .build
                .as_bits(operands[1])
                .is_some_and(u128::is_power_of_two),
            _ => matches!(op, Op::SExt | Op::ZExt | Op::IntToPtr),
        }
    }

    pub(super) fn scalar_op(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let known = |&operand| Some((self.build.ty(operand), self.build.as_bits(operand)?));
        let constants: Option<SmallVec<[_; 2]>> = operands.iter().map(known).collect();
        match constants.and_then(|constants| semantics::evaluate_lane(op, ty, &constants)) {
            Some(bits) => self.build.bits(ty, bits),
            None => self.build.emit(op, ty, operands),
        }
    }

    fn slice(&mut self, vector: Value, start: u32, lanes: u32) -> Value {
        let ty = self.build.ty(vector);
        let lanes = lanes.min(ty.lanes() - start);
        let start = self.build.int(Type::I64, start.into());
        self.build
            .emit(Op::Slice, ty.vector(lanes), &[vector, start])
    }

    /// A load fills one register at a time, so that no phi carries the others.
    fn access_by_lanes(&mut self, masked: Masked, is_full: bool) -> Option<Value> {
        let ty = self.build.ty(masked.data);
        let group = self.machine.max_lanes(ty.lane_bits());
        let mut word = None;
        let mut groups = Vec::new();
        for start in (0..ty.lanes()).step_by(group as usize) {
            let mut loaded = masked.is_load.then(|| match is_full {
                true => self
                    .build
                    .undefined(ty.vector(group.min(ty.lanes() - start))),
                false => self.slice(masked.data, start, group),
            });
            for lane in start..ty.lanes().min(start + group) {
                let is_on = match is_full {
                    true => self.build.bits(Type::I1, 1),
                    false => self.is_on(masked.mask, lane, &mut word),
                };
                loaded = self.choose(is_on, |site, is_on| match is_on {
                    true => {
                        let scalar = site.access_lane(masked, lane);
                        Some(site.build.insert_lane(loaded?, scalar, lane - start))
                    }
                    false => loaded,
                });
            }
            groups.extend(loaded);
        }
        let undefined = masked.is_load.then(|| self.build.undefined(ty))?;
        Some((0..ty.lanes()).fold(undefined, |whole, lane| {
            let scalar = self
                .build
                .extract_lane(groups[(lane / group) as usize], lane % group);
            self.build.insert_lane(whole, scalar, lane)
        }))
    }

    /// The lanes of `mask` from `start` on, as the bits of an `i32`.
    pub(super) fn mask_word(&mut self, mask: Value, start: u32) -> Value {
        let lanes = self.slice(mask, start, WORD_LANES);
        let bits = self.bitcast(lanes, Type::int(self.build.ty(lanes).lanes()));
        self.build.resize(bits, Type::I32, Op::ZExt)
    }

    fn is_tested_as_bits(&self, mask: Value) -> bool {
        self.machine.is_mask(self.build.ty(mask)) && !self.has_cheap_lanes(mask, SCALAR_DEPTH)
    }

    /// Asked of each lane in turn. `word` keeps the bits of the lanes nearby.
    fn is_on(&mut self, mask: Value, lane: u32, word: &mut Option<Value>) -> Value {
        if !self.is_tested_as_bits(mask) {
            return self.scalar_lane(mask, lane, SCALAR_DEPTH);
        }
        if lane.is_multiple_of(WORD_LANES) {
            *word = Some(self.mask_word(mask, lane));
        }
        let word = word.expect("the first lane sets it");
        let bit = self
            .build
            .binary_int(Op::And, word, 1 << (lane % WORD_LANES));
        let zero = self.build.int(Type::I32, 0);
        self.build.compare(IntCondition::Ne, bit, zero)
    }

    /// Gives the load or the store.
    fn access_lane(&mut self, masked: Masked, lane: u32) -> Value {
        let ty = self.build.ty(masked.data).scalar();
        let (address, access) = if self.build.ty(masked.address).is_vector() {
            (
                self.scalar_lane(masked.address, lane, SCALAR_DEPTH),
                masked.access,
            )
        } else {
            let offset = lane * ty.bytes();
            let address = self.build.offset(masked.address, offset.into());
            (address, masked.access.at_offset(offset.into()))
        };
        if masked.is_load {
            return self.build.load(ty, address, access);
        }
        let scalar = self.build.extract_lane(masked.data, lane);
        self.build.store(address, scalar, access)
    }
}

fn is_cheap(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Add | Sub | Mul | Shl | And | Or | Xor | PtrAdd | SExt | ZExt | Trunc | ICmp(_)
    )
}
