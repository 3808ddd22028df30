//! Conversions between floats and integers, and moves between their registers.

use dialects::{Op, Signedness, Type};

use super::{Selector, by_sign};
use crate::{
    aarch64::{
        registers::is_simd,
        shape::{Shape, Transfer},
        table::op,
    },
    cpu::Conversions,
    ir::Value,
    mir::{Family, VReg},
    operands,
};

/// The families that convert floats to integers in place, to a `W` and to an `X`.
type ToInteger = [Family; 3];

/// For each rounding that a conversion can do on the way, its signed and unsigned families.
const ROUNDINGS: [(Op, ToInteger, ToInteger); 5] = [
    (
        Op::RoundToZero,
        [op::FCVTZS, op::FCVTZS_TO_W, op::FCVTZS_TO_X],
        [op::FCVTZU, op::FCVTZU_TO_W, op::FCVTZU_TO_X],
    ),
    (
        Op::Floor,
        [op::FCVTMS, op::FCVTMS_TO_W, op::FCVTMS_TO_X],
        [op::FCVTMU, op::FCVTMU_TO_W, op::FCVTMU_TO_X],
    ),
    (
        Op::Ceil,
        [op::FCVTPS, op::FCVTPS_TO_W, op::FCVTPS_TO_X],
        [op::FCVTPU, op::FCVTPU_TO_W, op::FCVTPU_TO_X],
    ),
    (
        Op::RoundAway,
        [op::FCVTAS, op::FCVTAS_TO_W, op::FCVTAS_TO_X],
        [op::FCVTAU, op::FCVTAU_TO_W, op::FCVTAU_TO_X],
    ),
    (
        Op::RoundEven,
        [op::FCVTNS, op::FCVTNS_TO_W, op::FCVTNS_TO_X],
        [op::FCVTNU, op::FCVTNU_TO_W, op::FCVTNU_TO_X],
    ),
];

impl Conversions for Selector<'_> {
    fn bitcast(&mut self, ty: Type, source: Value) -> VReg {
        if is_simd(ty) == is_simd(self.ty(source)) {
            return self.reg(source);
        }
        if let Some(address) = self.absorb_load(source) {
            return self.load_from(address, Transfer::of(ty));
        }
        if is_simd(ty) {
            return self.as_simd_scalar(source);
        }
        let source = self.reg(source);
        self.move_to_general(source, ty)
    }

    fn resize_float(&mut self, value: Value) -> VReg {
        let (ty, source) = (self.ty(value), self.function.operand(value, 0));
        if !ty.is_vector() {
            let family = match ty {
                Type::F16 => op::FCVT_TO_H,
                Type::F32 => op::FCVT_TO_S,
                _ => op::FCVT_TO_D,
            };
            self.apply_to(family, self.shape(source), [source])
        } else if ty.bits() > self.ty(source).bits() {
            let (shape, [source]) = self.narrow_sources([source]);
            self.apply(op::FCVTL, shape, operands![source])
        } else {
            self.apply_to(op::FCVTN, Shape::of(ty), [source])
        }
    }

    fn float_from_integer(&mut self, value: Value, signedness: Signedness) -> VReg {
        let (ty, source) = (self.ty(value), self.function.operand(value, 0));
        let (shape, width) = (Shape::of(ty), self.shape(source));
        let in_place = by_sign(signedness, op::SCVTF, op::UCVTF);
        if ty.is_vector() {
            return (self.float_from_bytes(value, signedness))
                .unwrap_or_else(|| self.apply_to(in_place, shape, [source]));
        }
        // A load clears the rest of its register, which extends an unsigned number.
        let (bits, source_bits) = (ty.bits(), self.ty(source).bits());
        let is_padded = signedness == Signedness::Unsigned
            && source_bits < bits
            && self.can_absorb_load(source);
        if (source_bits == bits || is_padded)
            && let Some(register) = self.in_simd_register(source)
        {
            return self.apply(in_place, shape, operands![register]);
        }
        let family = match width {
            Shape::X => by_sign(signedness, op::SCVTF_FROM_X, op::UCVTF_FROM_X),
            _ => by_sign(signedness, op::SCVTF_FROM_W, op::UCVTF_FROM_W),
        };
        let source = self.extended(source, signedness, width);
        self.apply(family, shape, operands![source])
    }

    /// The instructions saturate, so they serve the saturating operations too.
    fn integer_from_float(&mut self, value: Value, signedness: Signedness) -> VReg {
        let (source, [in_place, to_word, to_doubleword]) = self.rounded_source(value, signedness);
        let family = match self.shape(value) {
            Shape::W => to_word,
            Shape::X => to_doubleword,
            _ => in_place,
        };
        self.apply_to(family, self.shape(source), [source])
    }
}

impl Selector<'_> {
    /// One lookup puts bytes at the top of their lanes, in place of two extensions. Only a loop
    /// repays loading its table.
    fn float_from_bytes(&mut self, value: Value, signedness: Signedness) -> Option<VReg> {
        let words = self.function.operand(value, 0);
        if !self.is_in_loop() || self.ty(value) != Type::F32.vector(4) || !self.can_absorb(words) {
            return None;
        }
        let (halves, outer) = self.as_extension(words)?;
        let (halves, first_half) = self.unsliced(halves, 0);
        let (bytes, inner) = self.as_extension(halves)?;
        let (bytes, first) = self.unsliced(bytes, first_half);
        let is_signed = inner == Signedness::Signed;
        if self.ty(bytes).lane_bits() != 8 || is_signed && [outer, signedness] != [inner; 2] {
            return None;
        }
        // An index past the register gives zero.
        let entry = |lane: i64| match (first + lane) as u128 {
            index if is_signed => index << 24 | 0x00ff_ffff,
            index => 0xffff_ff00 | index,
        };
        let table = (0..4).fold(0, |table, lane| table | entry(lane) << (32 * lane));
        let operands = operands![self.reg(bytes), self.literal(Type::I8.vector(16), table)];
        let placed = self.apply(op::TBL, Shape::V16B, operands);
        Some(match is_signed {
            true => self.build(op::SCVTF_FIXED, operands![placed, 24]),
            false => self.apply(op::UCVTF, Shape::V4S, operands![placed]),
        })
    }

    fn rounded_source(&self, conversion: Value, signedness: Signedness) -> (Value, ToInteger) {
        let source = self.function.operand(conversion, 0);
        let rounding = ROUNDINGS
            .iter()
            .find(|(op, ..)| self.function.op(source) == Some(*op));
        let source = rounding.map_or(source, |_| self.function.operand(source, 0));
        let &(_, signed, unsigned) = rounding.unwrap_or(&ROUNDINGS[0]);
        (source, by_sign(signedness, signed, unsigned))
    }

    /// The scalar integer `value` in a SIMD register's low lane, if it can be had there without a
    /// move from a general one.
    pub(super) fn in_simd_register(&mut self, value: Value) -> Option<VReg> {
        let ty = self.ty(value);
        if let Some(address) = self.absorb_load(value) {
            return Some(self.load_from(address, Transfer::simd(ty.bytes())));
        }
        if let Some((vector, lane)) = self.as_lane(value) {
            return Some(self.lane_as_scalar(vector, lane));
        }
        if !self.can_absorb(value) {
            return None;
        }
        let Some(op) = self.function.op(value) else {
            return self.parameter_in_simd_register(value);
        };
        let source = self.function.operand(value, 0);
        let signedness = match op {
            Op::Bitcast if is_simd(self.ty(source)) => return Some(self.reg(source)),
            _ if op.info().combiner.is_some() => return self.reduce_in_place(op, source),
            _ if self.ty(source).bits() != ty.bits() => return None,
            Op::FPToSI | Op::FPToSISat => Signedness::Signed,
            Op::FPToUI | Op::FPToUISat => Signedness::Unsigned,
            _ => return None,
        };
        let (source, [in_place, ..]) = self.rounded_source(value, signedness);
        Some(self.apply_to(in_place, self.shape(source), [source]))
    }

    /// Any scalar, in a SIMD register's low lane.
    pub(super) fn as_simd_scalar(&mut self, value: Value) -> VReg {
        let ty = self.ty(value);
        if is_simd(ty) {
            return self.reg(value);
        }
        self.in_simd_register(value).unwrap_or_else(|| {
            let register = self.reg(value);
            self.move_to_simd(register, ty)
        })
    }

    pub(super) fn move_to_simd(&mut self, register: VReg, ty: Type) -> VReg {
        self.apply(
            op::FMOV_FROM_GENERAL,
            Shape::float(ty.bits().max(32)),
            operands![register],
        )
    }

    pub(super) fn move_to_general(&mut self, register: VReg, ty: Type) -> VReg {
        self.apply(
            op::FMOV_TO_GENERAL,
            Shape::float(ty.bits().max(32)),
            operands![register],
        )
    }
}
