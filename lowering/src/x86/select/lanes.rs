//! Moves of single lanes and of halves.

use dialects::{Op, Type};
use smallvec::SmallVec;

use super::Selector;
use crate::{
    cpu::Lanes,
    ir::{Opcode, Value},
    mir::VReg,
    operands,
    x86::{
        shape::{Shape, Size, Width},
        table::op,
    },
};

impl Lanes for Selector<'_> {
    fn splat(&mut self, ty: Type, scalar: Value) -> VReg {
        let row = op::BROADCAST.row(Shape::of(ty));
        if self.folds(row, scalar) {
            return self.apply_to(row, [], scalar);
        }
        if let Some((vector, lane)) = self.as_lane(scalar).filter(|_| ty.lane_bits() >= 32) {
            return self.splat_lane(ty, vector, lane);
        }
        let low = self.in_low_lane(scalar);
        self.apply(row, [], low)
    }

    fn extract_lane(&mut self, value: Value) -> VReg {
        let (vector, lane) = self.as_lane(value).expect("the root is one");
        if self.ty(value).is_float() {
            return self.lane_lowered(vector, lane);
        }
        match (self.half_with(vector, lane), Size::of_lane(self.ty(value))) {
            ((half, 0), size @ (Size::D | Size::Q)) => {
                self.build(op::TO_GENERAL.row(size), operands![half])
            }
            ((half, lane), size) => self.build(op::PEXTR.row(size), operands![half, lane]),
        }
    }

    /// Takes a whole chain of insertions, so that each half of a wide register is opened once.
    fn insert_lane(&mut self, value: Value) -> VReg {
        let (ty, mut base) = (self.ty(value), value);
        let mut scalars = SmallVec::<[_; 32]>::from_elem(None, ty.lanes() as usize);
        while let Some([vector, scalar, lane]) = self.function.matches(base, Op::InsertLane)
            && (base == value || self.can_absorb(base))
        {
            let lane = self.function.as_bits(lane).expect("the lane is constant");
            scalars[lane as usize].get_or_insert(scalar);
            base = vector;
        }
        let base = Some(base).filter(|&base| self.function.opcode(base) != Opcode::Undefined);
        if Width::of(ty) == Width::X {
            return self.filled(base, 0, &scalars);
        }
        let mut inserted = (0..)
            .zip(&scalars)
            .filter_map(|(lane, &each)| Some((lane, each?)));
        if let (Some(base), Some((lane, scalar)), None) = (base, inserted.next(), inserted.next())
            && let words @ 1.. = ty.lane_bits() / 32
        {
            let (base, everywhere) = (self.reg(base), self.splat(ty, scalar));
            let control = ((1_i64 << words) - 1) << (words * lane);
            return self.build(op::BLENDPS_Y, operands![base, control, everywhere]);
        }
        let (low, high) = scalars.split_at(scalars.len() / 2);
        let [has_low, has_high] = [low, high].map(|half| half.iter().any(Option::is_some));
        let mut whole = self.filled(base, 0, low);
        if has_high {
            let high = self.filled(base, low.len() as i64, high);
            whole = self.build(op::INSERT_HALF, operands![whole, 1, high]);
        } else if let Some(base) = base.filter(|_| has_low) {
            let base = self.reg(base);
            whole = self.build(op::BLENDPS_Y, operands![base, 0x0f, whole]);
        }
        whole
    }

    fn slice(&mut self, value: Value) -> VReg {
        let [whole, start] = self.function.operand_array(value);
        if self.is_zero(start)
            && let Some(picked) = self.shuffle_loaded_halves(whole, self.ty(value))
        {
            return picked;
        }
        self.lane_lowered(
            whole,
            self.function.as_signed(start).expect("it is constant"),
        )
    }

    fn concat(&mut self, value: Value) -> VReg {
        let halves @ [low, high] = self.function.operand_array(value);
        if self.function.opcode(high) == Opcode::Undefined {
            return self.reg(low);
        }
        if let Some(whole) = self.as_halves(halves) {
            return self.reg(whole);
        }
        if let Some(packed) = self.narrow_both(halves) {
            return packed;
        }
        let first = self.reg(low);
        match self.ty(low).bytes() {
            16 => self.apply_to(op::INSERT_HALF, operands![first, 1], high),
            bytes => {
                let row = op::UNPACK_LOW.row(Width::X.with_lanes(Size::of_bytes(bytes)));
                self.apply_to(row, operands![first], high)
            }
        }
    }
}

impl Selector<'_> {
    /// The 16 bytes of `vector` that hold `lane`, and its number there.
    pub(super) fn half_with(&mut self, vector: Value, lane: i64) -> (VReg, i64) {
        let (whole, count) = (
            self.reg(vector),
            i64::from(128 / self.ty(vector).lane_bits()),
        );
        match lane < count {
            true => (whole, lane),
            false => (self.high_half(whole), lane - count),
        }
    }

    pub(super) fn high_half(&mut self, whole: VReg) -> VReg {
        self.build(op::EXTRACT_HALF, operands![whole, 1])
    }

    /// A register whose low lanes are those of `vector` from `lane` to the end of its half.
    pub(super) fn lane_lowered(&mut self, vector: Value, lane: i64) -> VReg {
        let (half, lane) = self.half_with(vector, lane);
        match lane * i64::from(self.ty(vector).scalar().bytes()) {
            0 => half,
            bytes => self.build(op::PSRLDQ, operands![half, bytes]),
        }
    }

    /// The half of `base` from lane `start` on, with `scalars` in their lanes.
    fn filled(&mut self, base: Option<Value>, start: i64, scalars: &[Option<Value>]) -> VReg {
        let base = base.filter(|_| scalars.contains(&None));
        let mut half = base.map(|base| self.half_with(base, start).0);
        for (lane, scalar) in (0..)
            .zip(scalars)
            .filter_map(|(lane, &each)| Some((lane, each?)))
        {
            half = Some(match half {
                None if lane == 0 => self.in_low_lane(scalar),
                None => self.splat(self.ty(scalar).vector(2), scalar),
                Some(half) => self.inserted(half, scalar, lane),
            });
        }
        half.unwrap_or_else(|| self.undefined(crate::x86::registers::class::XMM))
    }

    fn inserted(&mut self, half: VReg, scalar: Value, lane: i64) -> VReg {
        let ty = self.ty(scalar);
        let pinsr = op::PINSR.row(Size::of_lane(ty));
        match ty {
            Type::F32 => self.apply_to(op::INSERTPS, operands![half, lane << 4], scalar),
            _ if !ty.is_float() || self.folds(pinsr, scalar) => {
                self.apply_to(pinsr, operands![half, lane], scalar)
            }
            Type::F64 => {
                let scalar = self.reg(scalar);
                match lane {
                    0 => self.build(op::BLENDPS_X, operands![half, 0b11, scalar]),
                    _ => self.combine(op::UNPACK_LOW_QX, half, scalar),
                }
            }
            _ => {
                let everywhere = self.splat(ty.vector(2), scalar);
                self.build(op::PBLENDW_X, operands![half, 1_i64 << lane, everywhere])
            }
        }
    }
}
