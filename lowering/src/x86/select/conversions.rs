//! Conversions between integers and floats, and between floats.

use dialects::{Op, Signedness, Type};

use super::Selector;
use crate::{
    cpu::Conversions,
    ir::Value,
    mir::VReg,
    operands,
    x86::{
        registers::is_in_vector_bank,
        shape::{Shape, Size, Width},
        table::op,
    },
};

/// The control of `vcvtps2ph` that rounds to nearest.
const NEAREST: i64 = 0;
const TWO_TO_31: f64 = 2_147_483_648.0;

impl Conversions for Selector<'_> {
    fn bitcast(&mut self, ty: Type, source: Value) -> VReg {
        match (is_in_vector_bank(ty), is_in_vector_bank(self.ty(source))) {
            (true, false) => self.in_low_lane(source),
            (false, true) => self.in_general_register(source),
            _ => self.reg(source),
        }
    }

    fn resize_float(&mut self, value: Value) -> VReg {
        let (to, source) = (self.ty(value), self.function.operand(value, 0));
        let from = self.ty(source);
        let width = Width::holding(to.bytes().max(from.bytes()));
        match (from.lane_bits(), to.lane_bits()) {
            (16, _) => self.apply_to(op::CVTPH2PS.row(width), [], source),
            (_, 16) => {
                let source = self.reg(source);
                self.build(op::CVTPS2PH.row(width), operands![source, NEAREST])
            }
            _ if !to.is_vector() => {
                let source = self.reg(source);
                self.combine(op::FRESIZE.row(Shape::of(from)), source, source)
            }
            (32, _) => self.apply_to(op::CVTPS2PD.row(width), [], source),
            _ => self.apply_to(op::CVTPD2PS.row(width), [], source),
        }
    }

    fn float_from_integer(&mut self, value: Value, signedness: Signedness) -> VReg {
        let (ty, source) = (self.ty(value), self.function.operand(value, 0));
        if ty.is_vector() {
            return self.floats_from_words(ty, source, signedness);
        }
        let bits = self.ty(source).bits();
        let is_long = bits == 64 || (bits, signedness) == (32, Signedness::Unsigned);
        let (family, size) = if is_long {
            (op::FROM_Q, Size::Q)
        } else {
            (op::FROM_D, Size::D)
        };
        // The result's upper lanes come from a register, which must not be one to wait for.
        let (row, zero) = (
            family.row(Shape::of(ty)),
            operands![self.table(Width::X, 0)],
        );
        if bits == size.bits() {
            return self.apply_to(row, zero, source);
        }
        let source = self.extended(source, signedness, size);
        self.apply(row, zero, source)
    }

    fn integer_from_float(&mut self, value: Value, signedness: Signedness) -> VReg {
        let (ty, source) = (self.ty(value), self.function.operand(value, 0));
        let (from, is_signed) = (self.ty(source), signedness == Signedness::Signed);
        let width = Width::of(from);
        match (ty.is_vector(), is_signed) {
            (false, true) if ty.bits() == 64 => {
                self.apply_to(op::TO_Q.row(Shape::of(from)), [], source)
            }
            (false, false) if ty.bits() == 32 => {
                let long = self.apply_to(op::TO_Q.row(Shape::of(from)), [], source);
                self.cleared_above(long, Size::D)
            }
            (false, _) => self.apply_to(op::TO_D.row(Shape::of(from)), [], source),
            _ if from.lane_bits() == 64 => self.apply_to(op::CVTTPD2DQ.row(width), [], source),
            (true, true) => self.apply_to(op::CVTTPS2DQ.row(width), [], source),
            (true, false) => {
                // Past the signed range the conversion gives 2^31, which the excess completes.
                let (source, bias) = (self.reg(source), self.floats_of(from, TWO_TO_31));
                let excess = self.combine(op::FSUB.row(Shape::of(from)), source, bias);
                let [low, excess] =
                    [source, excess].map(|floats| self.apply(op::CVTTPS2DQ.row(width), [], floats));
                let is_past = self.build(op::PSRA_IMM.row(Shape::of(ty)), operands![low, 31]);
                let excess = self.combine(op::PAND.row(width), excess, is_past);
                self.combine(op::POR.row(width), low, excess)
            }
        }
    }
}

impl Selector<'_> {
    fn floats_of(&mut self, ty: Type, number: f64) -> VReg {
        self.lanes_of(
            Width::of(ty),
            Size::of_lane(ty),
            ty.format().round(number) as u64,
        )
    }

    fn floats_from_words(&mut self, ty: Type, words: Value, signedness: Signedness) -> VReg {
        let (width, is_double) = (Width::of(ty), ty.lane_bits() == 64);
        let convert = if is_double {
            op::CVTDQ2PD
        } else {
            op::CVTDQ2PS
        }
        .row(width);
        if signedness == Signedness::Signed || self.lane_bits_used(words) < 32 {
            return self.apply_to(convert, [], words);
        }
        let words = self.reg(words);
        if is_double {
            let sign = self.lanes_of(Width::X, Size::D, 1 << 31);
            let centred = self.combine(op::PXOR_X, words, sign);
            let (centred, bias) = (
                self.apply(convert, [], centred),
                self.floats_of(ty, TWO_TO_31),
            );
            return self.combine(op::FADD.row(Shape::of(ty)), centred, bias);
        }
        // Each half converts exactly, and their sum is rounded once.
        let low_half = self.lanes_of(width, Size::D, 0xffff);
        let low = self.combine(op::PAND.row(width), words, low_half);
        let high = self.build(op::PSRL_IMM.row(Shape::of(ty)), operands![words, 16]);
        let [low, high] = [low, high].map(|half| self.apply(convert, [], half));
        let scale = self.floats_of(ty, 65536.0);
        self.build(
            op::FMADD_231.row(Shape::of(ty)),
            operands![low, high, scale],
        )
    }

    /// The bits of a value of at most eight bytes.
    pub(super) fn in_general_register(&mut self, value: Value) -> VReg {
        let ty = self.ty(value);
        if !is_in_vector_bank(ty) {
            return self.reg(value);
        }
        if let Some(address) = self.absorb_load(value) {
            let address = self.address(address);
            return self.load_from(Type::int(ty.bits()), address);
        }
        let source = self.reg(value);
        self.build(
            op::TO_GENERAL.row(Size::of_bytes(ty.bytes().max(4))),
            operands![source],
        )
    }

    /// A vector register with the scalar `value` in lane 0.
    pub(super) fn in_low_lane(&mut self, value: Value) -> VReg {
        let ty = self.ty(value);
        if is_in_vector_bank(ty) {
            return self.reg(value);
        }
        if let Some((vector, lane)) = self.as_lane(value) {
            return self.lane_lowered(vector, lane);
        }
        if let Some([source]) = self.function.matches(value, Op::Bitcast)
            && is_in_vector_bank(self.ty(source))
        {
            return self.reg(source);
        }
        if ty.bits() >= 16
            && let Some(address) = self.absorb_load(value)
        {
            let address = self.address(address);
            return self.load_from(Type::I8.vector(ty.bytes()), address);
        }
        let source = self.reg(value);
        self.build(op::TO_VECTOR.row(Size::of_word(ty)), operands![source])
    }
}
