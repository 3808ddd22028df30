//! Splats, single lanes and halves.

use dialects::{Op, Type};

use super::Selector;
use crate::{
    cpu::Lanes,
    ir::{Opcode, Value},
    mir::VReg,
    operands,
    powerpc::{
        registers::class,
        shape::{Transfer, Width},
        table::op,
    },
};

/// Where the lanes of a short vector are.
#[derive(Clone, Copy)]
pub struct Half {
    pub register: VReg,
    pub is_left: bool,
}

impl Lanes for Selector<'_> {
    /// Always fills the whole register, which `as_splat` counts on.
    fn splat(&mut self, _: Type, scalar: Value) -> VReg {
        let ty = self.ty(scalar);
        let width = Width::of_lane(ty);
        if ty.bits() >= 32
            && let Some(address) = self.absorb_load(scalar)
        {
            let transfer = if width == Width::W {
                Transfer::SplatWord
            } else {
                Transfer::SplatDouble
            };
            return self.load_from(address, transfer);
        }
        if let Some((vector, lane)) = self.as_lane(scalar) {
            let vector = self.reg(vector);
            return self.splat_lane(vector, width, lane);
        }
        match ty {
            Type::I32 if !self.is_made_in_left_half(scalar) => self.apply(op::MTVSRWS, [scalar]),
            Type::I64 if !self.is_made_in_left_half(scalar) => {
                self.apply(op::MTVSRDD, [scalar, scalar])
            }
            _ => {
                let bits = self.in_left_half(scalar);
                self.splat_lane(bits, width, 8 / width.bytes())
            }
        }
    }

    fn extract_lane(&mut self, value: Value) -> VReg {
        let (vector, lane) = self.as_lane(value).expect("the lane is a constant");
        self.lane_as_scalar(vector, lane, self.ty(value))
    }

    fn insert_lane(&mut self, value: Value) -> VReg {
        let [vector, scalar, lane] = self.function.operand_array(value);
        let lane = self.function.as_bits(lane).expect("the lane is a constant") as i64;
        let width = Width::of_lane(self.ty(value));
        if self.function.opcode(vector) == Opcode::Undefined {
            return self.splat(self.ty(value), scalar);
        }
        if width == Width::D {
            return self.insert_doubleword(vector, scalar, lane);
        }
        let operands = operands![
            self.reg(vector),
            self.in_left_half(scalar),
            16 - (lane + 1) * width.bytes()
        ];
        self.build(op::INSERT.row(width), operands)
    }

    fn slice(&mut self, value: Value) -> VReg {
        let [whole, start] = self.function.operand_array(value);
        let register = self.reg(whole);
        if self.is_zero(start) || self.as_splat(value).is_some() {
            return register;
        }
        self.slide([register, register], self.ty(value).bytes().into())
    }

    fn concat(&mut self, value: Value) -> VReg {
        let (ty, halves @ [low, high]) = (self.ty(value), self.function.operand_array(value));
        if self.function.opcode(high) == Opcode::Undefined {
            return self.reg(low);
        }
        if ty.bits() < 128 {
            return self.apply(
                op::MERGE_LOW.row(Width::of_bytes(ty.bytes() / 2)),
                [high, low],
            );
        }
        self.narrow_pair(halves).unwrap_or_else(|| {
            let halves = halves.map(|half| self.half(half));
            self.join(halves)
        })
    }
}

impl Selector<'_> {
    /// The value whose register has the one scalar of `value` in every lane, if it is a splat.
    pub(super) fn as_splat(&self, value: Value) -> Option<Value> {
        let (whole, _) = self.unsliced(value, 0);
        (self.function.as_bits(whole).is_some() || self.function.op(whole) == Some(Op::Splat))
            .then_some(whole)
    }

    /// Whether the left half of the register of a short vector repeats its right half.
    pub(super) fn fills_both_halves(&self, value: Value) -> bool {
        self.as_splat(value) == Some(value)
            || matches!(self.function.op(value), Some(Op::Trunc | Op::FTrunc))
    }

    /// A short vector, left where it is if that is either half of a register.
    pub(super) fn half(&mut self, value: Value) -> Half {
        if let Some(address) = self.absorb_load(value) {
            let register = self.load_from(address, Transfer::left_half(self.ty(value).bytes()));
            return Half {
                register,
                is_left: true,
            };
        }
        let (whole, lane) = self.unsliced(value, 0);
        let is_left = lane * Width::of_lane(self.ty(value)).bytes() == 8;
        Half {
            register: self.reg(if is_left { whole } else { value }),
            is_left,
        }
    }

    pub(super) fn splat_lane(&mut self, vector: VReg, width: Width, lane: i64) -> VReg {
        let from_left = 16 / width.bytes() - 1 - lane;
        match op::SPLAT.member(width) {
            Some(opcode) => self.build(opcode, operands![vector, from_left]),
            None => self.build(op::XXPERMDI, operands![vector, vector, 3 * from_left]),
        }
    }

    /// The sixteen bytes from `start` on of two registers in a row.
    pub(super) fn slide(&mut self, [low, high]: [VReg; 2], start: i64) -> VReg {
        match start {
            0 => low,
            4 | 8 | 12 => self.build(op::XXSLDWI, operands![high, low, 4 - start / 4]),
            _ => self.build(op::VSLDOI, operands![high, low, 16 - start]),
        }
    }

    /// A register with a lane of `vector` at the low end of its left half.
    pub(super) fn lane_in_left_half(&mut self, vector: Value, lane: i64) -> VReg {
        let (register, width) = (self.reg(vector), Width::of_lane(self.ty(vector)));
        self.slide([register, register], (lane * width.bytes() + 8) % 16)
    }

    /// A lane of `vector`, taken as a vector of `ty`. Any but the first is extended with zeros.
    pub(super) fn lane_as_scalar(&mut self, vector: Value, lane: i64, ty: Type) -> VReg {
        let (register, width) = (self.reg(vector), Width::of_lane(ty));
        match (ty, lane * width.bytes()) {
            // The copy keeps a scalar out of the vector's class.
            (Type::F64, 8) => self.build_in(class::FLOAT, op::COPY, operands![register]),
            (Type::F64, _) => {
                self.build_in(class::FLOAT, op::XXSLDWI, operands![register, register, 2])
            }
            (Type::F32, start) => {
                let leftmost = self.slide([register, register], (start + 4) % 16);
                self.build(op::XSCVSPDPN, operands![leftmost])
            }
            (_, 0) => self.build(op::MFVSRLD, operands![register]),
            (Type::I64, _) => self.build(op::MFVSRD, operands![register]),
            (Type::I32, 8) => self.build(op::MFVSRWZ, operands![register]),
            (_, start) => {
                let start = self.number(start);
                self.build(op::EXTRACT.row(width), operands![start, register])
            }
        }
    }

    fn insert_doubleword(&mut self, vector: Value, scalar: Value, lane: i64) -> VReg {
        let other = self
            .absorb(vector, Op::InsertLane)
            .and_then(|[_, other, at]| {
                (self.function.as_signed(at) == Some(1 - lane)).then_some(other)
            });
        if let Some(other) = other.filter(|_| self.ty(scalar) == Type::I64) {
            return self.apply(
                op::MTVSRDD,
                if lane == 0 {
                    [other, scalar]
                } else {
                    [scalar, other]
                },
            );
        }
        let new = Half {
            register: self.in_left_half(scalar),
            is_left: true,
        };
        let kept = match other {
            Some(other) => Half {
                register: self.in_left_half(other),
                is_left: true,
            },
            None => Half {
                register: self.reg(vector),
                is_left: lane == 0,
            },
        };
        self.join(if lane == 0 { [new, kept] } else { [kept, new] })
    }

    /// A register of two halves.
    pub(super) fn join(&mut self, [low, high]: [Half; 2]) -> VReg {
        let choice = i64::from(!high.is_left) << 1 | i64::from(!low.is_left);
        self.build(op::XXPERMDI, operands![high.register, low.register, choice])
    }
}
