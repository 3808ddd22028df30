//! Splats, single lanes and halves.

use dialects::{Op, Type};

use super::Selector;
use crate::{
    aarch64::{
        registers::{class, class_for},
        shape::Shape,
        table::op,
    },
    cpu::Lanes,
    ir::{Opcode, Value},
    mir::VReg,
    operands,
};

impl Lanes for Selector<'_> {
    /// Always fills the whole register, which `is_whole_splat` counts on.
    fn splat(&mut self, ty: Type, scalar: Value) -> VReg {
        let shape = Shape::lane_of(ty);
        let class = if ty.is_float() {
            class_for(ty)
        } else {
            class::LONG
        };
        if let Some(address) = self.absorb_load(scalar) {
            let address = self.reg(address);
            return self.apply(op::LD1R, shape, operands![address]);
        }
        match self.as_simd_lane(scalar) {
            Some((source, lane)) => {
                self.build_in(class, op::DUP_LANE.row(shape), operands![source, lane])
            }
            None => self.apply_to(op::DUP, shape, [scalar]),
        }
    }

    fn extract_lane(&mut self, value: Value) -> VReg {
        let (vector, lane) = self.as_lane(value).expect("the lane is a constant");
        let ty = self.ty(value);
        if ty.is_float() {
            return self.lane_as_scalar(vector, lane);
        }
        let vector = self.reg(vector);
        self.apply(op::UMOV, Shape::lane_of(ty), operands![vector, lane])
    }

    fn insert_lane(&mut self, value: Value) -> VReg {
        let (ty, [vector, scalar, lane]) = (self.ty(value), self.function.operand_array(value));
        let lane = self.function.as_bits(lane).expect("the lane is a constant") as i64;
        let (class, shape) = (class_for(ty), Shape::lane_of(ty));
        if self.function.opcode(vector) == Opcode::Undefined && lane == 0 {
            let register = self.as_simd_scalar(scalar);
            return self.as_wide_as(ty, register);
        }
        let vector = self.reg(vector);
        if self.can_absorb_load(scalar) && self.is_computed(self.function.operand(scalar, 0)) {
            let address = self.absorb_load(scalar).expect("it can be absorbed");
            let address = self.reg(address);
            return self.build_in(class, op::LD1.row(shape), operands![vector, lane, address]);
        }
        match self.as_simd_lane(scalar) {
            Some((source, from)) => self.build_in(
                class,
                op::INS_LANE.row(shape),
                operands![vector, lane, source, from],
            ),
            None => {
                let scalar = self.reg_or_zero(scalar);
                self.build_in(class, op::INS.row(shape), operands![vector, lane, scalar])
            }
        }
    }

    fn slice(&mut self, value: Value) -> VReg {
        let [whole, start] = self.function.operand_array(value);
        let (register, bits) = (self.reg(whole), self.ty(value).bits());
        if self.is_zero(start) {
            return register;
        }
        self.apply(
            op::MOV_LANE,
            Shape::vector(bits, true),
            operands![register, 1],
        )
    }

    fn concat(&mut self, value: Value) -> VReg {
        let (ty, halves @ [low, high]) = (self.ty(value), self.function.operand_array(value));
        if self.function.opcode(high) == Opcode::Undefined {
            let low = self.reg(low);
            return self.as_wide_as(ty, low);
        }
        if ty.bits() == 128
            && let Some(narrowed) = self.narrow_pair(Shape::of(ty), halves)
        {
            return narrowed;
        }
        self.apply_to(op::ZIP1, Shape::vector(ty.bits() / 2, false), halves)
    }
}

impl Selector<'_> {
    /// The value, in a SIMD register, and its lane that every lane of `value` equals.
    pub(super) fn as_splatted_lane(&self, value: Value) -> Option<(Value, i64)> {
        let [scalar] = self
            .function
            .matches(self.unsliced(value, 0).0, Op::Splat)?;
        self.as_lane(scalar)
            .or(self.ty(scalar).is_float().then_some((scalar, 0)))
    }

    /// Whether `value`, which fills half a register, can be had in both halves for nothing.
    pub(super) fn is_whole_splat(&self, value: Value) -> bool {
        self.function.as_constant(value).is_some() || self.function.op(value) == Some(Op::Splat)
    }

    /// The SIMD register and lane that hold `scalar`, unless a general register does.
    fn as_simd_lane(&mut self, scalar: Value) -> Option<(VReg, i64)> {
        match self.as_lane(scalar) {
            Some((vector, lane)) => Some((self.reg(vector), lane)),
            None if self.ty(scalar).is_float() => Some((self.reg(scalar), 0)),
            None => Some((self.in_simd_register(scalar)?, 0)),
        }
    }

    /// A register with that lane lowest.
    pub(super) fn lane_as_scalar(&mut self, vector: Value, lane: i64) -> VReg {
        let register = self.reg(vector);
        match lane {
            0 => register,
            _ => self.apply(
                op::MOV_LANE,
                Shape::lane_of(self.ty(vector)),
                operands![register, lane],
            ),
        }
    }

    /// A short `register` as the low part of a value of type `ty`, which needs a class to match.
    fn as_wide_as(&mut self, ty: Type, register: VReg) -> VReg {
        if ty.bits() <= 64 {
            register
        } else {
            self.build_in(class::LONG, op::COPY, operands![register])
        }
    }
}
