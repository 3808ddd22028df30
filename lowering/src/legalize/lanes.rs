//! The operations that read, write and move lanes.

use dialects::{Constant, Flags, IntCondition, Op, Type};

use super::{
    builder::Legalizer,
    machine::{Layout, with_lanes},
    shuffles::{Lane, Lanes},
};
use crate::ir::{Access, Function, Opcode, StackSlot, Value};

/// How many earlier moves the reading of a lane looks through.
const EXTRACT_DEPTH: usize = 16;

/// Up to this many registers, writing a lane by its number is cheaper as a select than in memory.
const MOST_SELECTED_PARTS: u32 = 4;

/// The vector, the scalar and the lane of an `InsertLane` with a constant index in range.
pub fn as_insertion(function: &Function, value: Value) -> Option<(Value, Value, u32)> {
    let [vector, scalar, index] = function.matches(value, Op::InsertLane)?;
    let index = function.as_bits(index)?;
    (index < function.ty(value).lanes().into()).then_some((vector, scalar, index as u32))
}

/// Whether `value` is an insertion that only the next one uses. A chain is built at its end.
pub fn continues_chain(function: &Function, value: Value) -> bool {
    let is_next = |user| {
        function.block_of(user) == function.block_of(value)
            && as_insertion(function, user).is_some()
    };
    as_insertion(function, value).is_some()
        && function.use_count(value) == 1
        && function.users(value).all(is_next)
}

impl Legalizer<'_> {
    pub fn lower_across_lanes(
        &mut self,
        op: Op,
        ty: Type,
        operands: &[Value],
        flags: Flags,
    ) -> Value {
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        let count = self.ty(first).lanes();
        let of_both = |index: u32| Lane::Of(operands[(index / count) as usize], index % count);
        let index = self.function.as_bits(last);
        let lanes: Lanes = match (op, index) {
            (Op::Lookup | Op::MatrixDot(_), _) if self.machine.converts(op, ty, ty) => {
                return self.emit(op, ty, operands, flags);
            }
            (Op::Lookup, _) => return self.expand_lookup(first, last),
            (Op::MatrixDot(factors), _) => {
                return self.expand_matrix_dot(factors, [first, operands[1], last]);
            }
            (Op::Bitcast, _) => return self.lower_bitcast(ty, first),
            (Op::SignBits, _) => return self.lower_sign_bits(first),
            (Op::Splat, _) => return self.splat(ty, first),
            (Op::ExtractLane | Op::InsertLane | Op::Slice, Some(index))
                if index >= count.into() =>
            {
                return self.function.undefined(ty);
            }
            (Op::ExtractLane, Some(index)) => return self.lane(first, index as u32),
            (Op::ExtractLane, None) => return self.extract_by_number(first, last),
            (Op::InsertLane, None) => return self.insert_by_number(first, operands[1], last),
            (Op::InsertLane, Some(index)) => {
                let mut lanes: Lanes = (0..count).map(of_both).collect();
                lanes[index as usize] = Lane::Scalar(operands[1]);
                lanes
            }
            (Op::Slice, Some(start)) => self.run_of(first, start as u32, ty.lanes()),
            (Op::Concat, _) => (0..ty.lanes()).map(of_both).collect(),
            (Op::Shuffle, _) => {
                let list = self.function.as_constant(last);
                let listed = |lane| match list.map_or(Constant::ANY_LANE, |list| list.lane(lane)) {
                    Constant::ANY_LANE => Lane::Any,
                    index => of_both(index as u32),
                };
                (0..ty.lanes() as usize).map(listed).collect()
            }
            _ => return self.reduce(op, first, flags),
        };
        self.gather(ty, lanes)
    }

    /// The chain of insertions that ends in `last`, built at once.
    pub fn lower_chain(&mut self, last: Value) -> Value {
        let ty = self.ty(last);
        let mut inserted = vec![None; ty.lanes() as usize];
        let mut base = last;
        while (base == last || self.is_pending(base))
            && let Some((vector, scalar, index)) = as_insertion(self.function, base)
        {
            inserted[index as usize].get_or_insert(Lane::Scalar(scalar));
            base = vector;
        }
        let lanes = (0..).zip(inserted);
        let lanes = lanes.map(|(index, lane)| lane.unwrap_or(Lane::Of(base, index)));
        self.gather(ty, lanes.collect())
    }

    /// Whether `value` is an insertion that was left for the end of its chain.
    fn is_pending(&self, value: Value) -> bool {
        self.is_original(value) && continues_chain(self.function, value)
    }

    fn splat(&mut self, ty: Type, scalar: Value) -> Value {
        if self.machine.converts(Op::Splat, ty, ty.scalar()) {
            return self.emit(Op::Splat, ty, &[scalar], Flags::NONE);
        }
        self.gather(
            ty,
            Lanes::from_elem(Lane::Scalar(scalar), ty.lanes() as usize),
        )
    }

    fn run_of(&self, vector: Value, start: u32, lanes: u32) -> Lanes {
        let end = self.ty(vector).lanes();
        let lane = |index| {
            if index < end {
                Lane::Of(vector, index)
            } else {
                Lane::Any
            }
        };
        (start..start + lanes).map(lane).collect()
    }

    /// `lanes` lanes of `vector` from `start` on, which may run past its end; a scalar for one.
    pub fn piece(&mut self, vector: Value, start: u32, lanes: u32) -> Value {
        let ty = self.ty(vector).vector(lanes);
        if lanes == 1 {
            self.lane(vector, start)
        } else if self.machine.layout(self.ty(vector)) == Layout::Parts(ty)
            && start.is_multiple_of(lanes)
        {
            self.part(vector, start / lanes)
        } else if self.ty(vector) == ty && start == 0 {
            vector
        } else {
            self.gather(ty, self.run_of(vector, start, lanes))
        }
    }

    /// The vector of type `ty` whose lanes are those of `pieces`, vectors or scalars, in order.
    pub fn join_pieces(&mut self, ty: Type, pieces: &[Value]) -> Value {
        let (part, count) = self.part_types(ty);
        let are_parts = pieces.iter().all(|&piece| self.ty(piece) == part);
        if are_parts && pieces.len() == count as usize {
            return self.bundle(ty, pieces);
        }
        let mut lanes = Lanes::new();
        for &piece in pieces {
            match self.ty(piece) {
                ty if ty.is_vector() => lanes.extend(self.run_of(piece, 0, ty.lanes())),
                _ => lanes.push(Lane::Scalar(piece)),
            }
        }
        lanes.resize(ty.lanes() as usize, Lane::Any);
        self.gather(ty, lanes)
    }

    /// One lane of any vector.
    pub fn lane(&mut self, vector: Value, index: u32) -> Value {
        self.scalar_in(self.ty(vector).scalar(), Lane::Of(vector, index))
    }

    /// The scalar, of type `ty`, that `lane` names.
    pub fn scalar_in(&mut self, ty: Type, lane: Lane) -> Value {
        let (mut vector, mut index) = match lane {
            Lane::Any => return self.function.undefined(ty),
            Lane::Scalar(scalar) => return scalar,
            Lane::Of(vector, index) => (vector, index),
        };
        for _ in 0..EXTRACT_DEPTH {
            match self.origin(vector, index) {
                Some(Lane::Of(source, position)) => (vector, index) = (source, position),
                Some(other) => return self.scalar_in(ty, other),
                None => break,
            }
        }
        if let Some(constant) = self.function.as_constant(vector) {
            return self.function.bits(ty, constant.lane(index as usize));
        }
        match self.machine.layout(self.ty(vector)) {
            Layout::Legal => {
                let index = self.function.int(Type::I64, index.into());
                self.emit(Op::ExtractLane, ty, &[vector, index], Flags::NONE)
            }
            Layout::Parts(part) if !part.is_vector() => self.part(vector, index),
            Layout::Parts(part) => {
                let register = self.part(vector, index / part.lanes());
                self.lane(register, index % part.lanes())
            }
            layout => {
                let carrier = self.part(vector, 0);
                let lane = self.lane(carrier, index);
                match layout {
                    Layout::Mask => self.build(Op::Trunc, ty, &[lane]),
                    _ => self.bundle(ty, &[lane]),
                }
            }
        }
    }

    /// Where the instruction that made `vector` took a lane from, if it only moved it.
    pub fn origin(&self, vector: Value, index: u32) -> Option<Lane> {
        if self.is_undefined(vector) {
            return Some(Lane::Any);
        }
        let op = self.function.op(vector)?;
        let operands = self.function.operands(vector);
        let count = self.ty(operands[0]).lanes();
        let of_both = |index: u32| match operands[(index / count) as usize] {
            source if self.is_undefined(source) => Lane::Any,
            source => Lane::Of(source, index % count),
        };
        let constant = || self.function.as_constant(operands[operands.len() - 1]);
        Some(match op {
            Op::Splat => Lane::Scalar(operands[0]),
            Op::Concat => of_both(index),
            Op::Slice => of_both(constant()?.lane(0) as u32 + index),
            Op::InsertLane if constant()?.lane(0) == index.into() => Lane::Scalar(operands[1]),
            Op::InsertLane => of_both(index),
            Op::Shuffle => match constant()?.lane(index as usize) {
                Constant::ANY_LANE => Lane::Any,
                listed => of_both(listed as u32),
            },
            _ => return None,
        })
    }

    /// Whether a lane of `ty` is reached by its number through a select for each lane.
    fn selects_each_lane(&self, ty: Type) -> bool {
        !self.machine.has_masks || ty.lanes() <= 2
    }

    fn is_number(&mut self, index: Value, lane: u32) -> Value {
        let index = self.resize(index, 32, Op::ZExt);
        self.compare_bits(IntCondition::Eq, index, lane.into())
    }

    fn extract_by_number(&mut self, vector: Value, index: Value) -> Value {
        let ty = self.ty(vector);
        if self.selects_each_lane(ty) {
            return (1..ty.lanes()).fold(self.lane(vector, 0), |others, lane| {
                let (is_wanted, scalar) = (self.is_number(index, lane), self.lane(vector, lane));
                self.select(is_wanted, scalar, others)
            });
        }
        let vector = self.in_whole_bytes(vector);
        let (_, address, access) = self.spill(vector, index);
        let lane = self.load(self.ty(vector).scalar(), address, 0, access);
        self.out_of_whole_bytes(lane, ty.scalar())
    }

    fn insert_by_number(&mut self, vector: Value, scalar: Value, index: Value) -> Value {
        let ty = self.ty(vector);
        if self.selects_each_lane(ty) {
            let lanes = (0..ty.lanes()).map(|lane| {
                let (is_wanted, old) = (self.is_number(index, lane), self.lane(vector, lane));
                Lane::Scalar(self.select(is_wanted, scalar, old))
            });
            let lanes = lanes.collect();
            return self.gather(ty, lanes);
        }
        let [vector, scalar] = [vector, scalar].map(|value| self.in_whole_bytes(value));
        let stored = self.ty(vector);
        let most_lanes = MOST_SELECTED_PARTS * self.machine.max_lanes(stored.lane_bits());
        let result = if ty.lanes() <= most_lanes {
            let numbers = (0..ty.lanes().into()).collect();
            let numbers = self.function.constant(stored.as_int(), numbers);
            let index = self.resize(index, stored.lane_bits(), Op::ZExt);
            let wanted = self.build(Op::Splat, stored.as_int(), &[index]);
            let is_wanted = self.compare(IntCondition::Eq, wanted, numbers);
            let everywhere = self.build(Op::Splat, stored, &[scalar]);
            self.select(is_wanted, everywhere, vector)
        } else {
            let (start, address, access) = self.spill(vector, index);
            self.store(scalar, address, 0, access);
            self.load(stored, start, 0, access)
        };
        self.out_of_whole_bytes(result, ty)
    }

    /// `value`, with lanes that each have an address in memory.
    fn in_whole_bytes(&mut self, value: Value) -> Value {
        let bits = self.ty(value).lane_bits().next_power_of_two().max(8);
        match self.ty(value).is_float() {
            true => value,
            false => self.widen_loosely(value, bits),
        }
    }

    fn out_of_whole_bytes(&mut self, value: Value, ty: Type) -> Value {
        self.resize(value, ty.lane_bits(), Op::ZExt)
    }

    /// Stores `vector` in the frame. Gives its address, that of a lane, and how to reach either.
    fn spill(&mut self, vector: Value, index: Value) -> (Value, Value, Access) {
        let ty = self.ty(vector);
        let room = with_lanes(ty, ty.lanes().next_power_of_two());
        let empty = StackSlot {
            size: 0,
            align_log2: 4,
        };
        let slot = *self
            .scratch
            .get_or_insert_with(|| self.function.slots.push(empty));
        let size = &mut self.function.slots[slot].size;
        *size = (*size).max(room.bytes().into());
        let lane_bytes_log2 = ty.scalar().bytes().ilog2();
        let access = Access {
            align_log2: lane_bytes_log2 as u8,
            ..Access::default()
        };
        let start = self.function.floating(Opcode::Slot(slot), Type::I64);
        self.store(vector, start, 0, access);
        // A number out of range gives poison, but must not leave the slot.
        let index = self.widen_loosely(index, 64);
        let index = self.binary_bits(Op::And, index, room.lanes() - 1);
        let offset = self.binary_bits(Op::Shl, index, lane_bytes_log2);
        (start, self.binary(Op::PtrAdd, start, offset), access)
    }
}
