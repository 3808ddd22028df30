//! Integer arithmetic on vectors.

use dialects::{Op, Signedness};

use super::Selector;
use crate::{
    cpu::Vectors,
    ir::Value,
    mir::{Opcode, VReg},
    operands,
    select::both_orders,
    x86::{
        shape::{Shape, Size, Width},
        table::op,
    },
};

/// How many definitions to look through for a lane's range.
const SEARCH_DEPTH: u32 = 3;
/// The control of `vpshufd` that copies the odd doublewords onto the even ones.
const ODD_WORDS: i64 = 0b11_11_01_01;
/// The number of ones in each nibble.
const POPULATIONS: u128 = u128::from_le_bytes([0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4]);

impl Vectors for Selector<'_> {
    fn vector(&mut self, op: Op, value: Value) -> Option<VReg> {
        let (ty, first) = (self.ty(value), self.function.operand(value, 0));
        let (width, pair) = (Width::of(ty), || self.function.operand_array::<2>(value));
        Some(match op {
            Op::And => {
                let mut orders = both_orders(pair()).into_iter();
                match orders.find(|&[mask, _]| self.is_inverted_mask(mask)) {
                    Some([mask, other]) => {
                        let inverse = self.inverse_mask(mask);
                        self.apply_to(op::PANDN.row(width), operands![inverse], other)
                    }
                    None => self.binary(op::PAND.row(width), pair()),
                }
            }
            Op::Or => self.binary(op::POR.row(width), pair()),
            Op::Xor => self.binary(op::PXOR.row(width), pair()),
            Op::Mul => match ty.lane_bits() {
                8 => self.multiply_bytes(width, pair()),
                64 => self.multiply_quadwords(width, pair()),
                32 if self.are_short_factors(pair()) => self.binary(op::PMADDWD.row(width), pair()),
                _ => return self.direct(op, value),
            },
            Op::SMulHigh if ty.lane_bits() == 32 => {
                self.high_products(op::PMULDQ.row(width), pair())
            }
            Op::UMulHigh if ty.lane_bits() == 32 => {
                self.high_products(op::PMULUDQ.row(width), pair())
            }
            Op::Shl | Op::LShr | Op::AShr => self.shift_lanes(op, pair()),
            Op::SExt | Op::ZExt => self.widen(value),
            Op::Trunc => self.average(first).unwrap_or_else(|| self.narrow(first)),
            Op::Dot(_) => {
                let [sum, a, b] = self.function.operand_array(value);
                let products = self.binary(op::PMADDWD.row(width), [a, b]);
                match self.is_zero(sum) {
                    true => products,
                    false => self.apply_to(op::PADD.row(Shape::of(ty)), operands![products], sum),
                }
            }
            Op::Lookup => {
                // An index past the end gets its top bit set, and so gives zero.
                let ([table, indices], bias) = (pair(), self.lanes_of(width, Size::B, 0x70));
                let indices = self.apply_to(op::PADDUS_BX, operands![bias], indices);
                let table = self.reg(table);
                self.combine(op::PSHUFB_X, table, indices)
            }
            Op::Ctpop => {
                let (bytes, nibble) = (self.reg(first), self.lanes_of(width, Size::B, 15));
                let high = self.build(
                    op::PSRL_IMM.row(width.with_lanes(Size::W)),
                    operands![bytes, 4],
                );
                let [low, high] = [bytes, high].map(|bytes| {
                    let nibbles = self.combine(op::PAND.row(width), bytes, nibble);
                    let table = self.table(width, POPULATIONS);
                    self.combine(op::PSHUFB.row(width), table, nibbles)
                });
                self.combine(op::PADD.row(Shape::of(ty)), low, high)
            }
            _ => return self.direct(op, value),
        })
    }
}

impl Selector<'_> {
    /// How many low bits of each lane may be set.
    pub(super) fn lane_bits_used(&self, value: Value) -> u32 {
        self.lane_bits_within(value, SEARCH_DEPTH)
    }

    fn lane_bits_within(&self, value: Value, depth: u32) -> u32 {
        let (function, whole) = (self.function, self.ty(value).lane_bits());
        if let Some(constant) = function.as_constant(value) {
            let all = constant
                .distinct_lanes()
                .iter()
                .fold(0, |all, lane| all | lane);
            return u128::BITS - all.leading_zeros();
        }
        let of = |index| self.lane_bits_within(function.operand(value, index), depth - 1);
        match function.op(value).filter(|_| depth > 0) {
            Some(Op::ZExt | Op::Slice) => of(0),
            Some(Op::And | Op::UMin) => of(0).min(of(1)),
            Some(Op::LShr) => {
                let amount = self
                    .as_shift(value, Op::LShr)
                    .map_or(0, |(_, amount)| amount);
                of(0).saturating_sub(amount)
            }
            _ => whole,
        }
    }

    /// How many low bits of each lane the others are the sign of.
    pub(super) fn signed_lane_bits(&self, value: Value) -> u32 {
        let (ty, function) = (self.ty(value), self.function);
        let bits = match (
            self.as_shift(value, Op::AShr),
            function.matches(value, Op::SExt),
        ) {
            _ if self.is_comparison(value) => 1,
            (Some((_, amount)), _) => ty.lane_bits() - amount,
            (_, Some([narrow])) => self.signed_lane_bits(narrow),
            _ => function.as_signed(value).map_or(ty.lane_bits(), |number| {
                65 - (number ^ number >> 63).leading_zeros()
            }),
        };
        bits.min(self.lane_bits_used(value) + 1)
    }

    /// Whether the factors are signed words, and the high halves of one side are zero.
    fn are_short_factors(&self, factors: [Value; 2]) -> bool {
        let fits =
            |[a, b]: [Value; 2]| self.lane_bits_used(a) < 16 && self.signed_lane_bits(b) <= 16;
        both_orders(factors).into_iter().any(fits)
    }

    /// The even bytes and the odd ones, each in words.
    fn multiply_bytes(&mut self, width: Width, factors: [Value; 2]) -> VReg {
        let ([a, b], words) = (
            factors.map(|factor| self.reg(factor)),
            width.with_lanes(Size::W),
        );
        let low_byte = self.lanes_of(width, Size::W, 0xff);
        let even = self.combine(op::PMULL.row(words), a, b);
        let even = self.combine(op::PAND.row(width), even, low_byte);
        let lowered = self.build(op::PSRL_IMM.row(words), operands![a, 8]);
        let in_place = self.combine(op::PANDN.row(width), low_byte, b);
        let odd = self.combine(op::PMULL.row(words), lowered, in_place);
        self.combine(op::POR.row(width), even, odd)
    }

    fn multiply_quadwords(&mut self, width: Width, factors: [Value; 2]) -> VReg {
        let (shape, unsigned) = (width.with_lanes(Size::Q), op::PMULUDQ.row(width));
        if factors
            .iter()
            .all(|&factor| self.signed_lane_bits(factor) <= 32)
        {
            return self.binary(op::PMULDQ.row(width), factors);
        }
        let [a, b] = factors.map(|factor| self.reg(factor));
        let low = self.combine(unsigned, a, b);
        let mut crossed = None;
        for [wide, other] in both_orders(factors) {
            if self.lane_bits_used(wide) > 32 {
                let (high, other) = (self.odd_words(wide), self.reg(other));
                let product = self.combine(unsigned, high, other);
                let add = |sum| self.combine(op::PADD.row(shape), sum, product);
                crossed = Some(crossed.map_or(product, add));
            }
        }
        crossed.map_or(low, |crossed| {
            let raised = self.build(op::PSLL_IMM.row(shape), operands![crossed, 32]);
            self.combine(op::PADD.row(shape), low, raised)
        })
    }

    /// A register whose even doublewords are the odd ones of `value`.
    fn odd_words(&mut self, value: Value) -> VReg {
        let (ty, width) = (self.ty(value), Width::of(self.ty(value)));
        match self.function.as_bits(value) {
            Some(bits) => self.lanes_of(width, Size::D, (bits >> (ty.lane_bits() - 32)) as u64),
            None => {
                let source = self.reg(value);
                self.apply(op::PSHUFD.row(width), operands![ODD_WORDS], source)
            }
        }
    }

    fn high_products(&mut self, multiply: Opcode, factors: [Value; 2]) -> VReg {
        let width = Width::of(self.ty(factors[0]));
        let [a, b] = factors.map(|factor| self.reg(factor));
        let even = self.combine(multiply, a, b);
        let even = self.build(
            op::PSRL_IMM.row(width.with_lanes(Size::Q)),
            operands![even, 32],
        );
        let [a, b] = factors.map(|factor| self.odd_words(factor));
        let odd = self.combine(multiply, a, b);
        self.build(op::BLENDPS.row(width), operands![even, 0b1010_1010, odd])
    }

    /// `(a + b + 1) >> 1` in wider lanes, as the average of the narrow ones.
    fn average(&mut self, wide: Value) -> Option<VReg> {
        let (sum, 1) = self.absorb_shift(wide, Op::LShr)? else {
            return None;
        };
        let (narrow, Signedness::Unsigned) = self.as_extended_pair(self.as_rounded_sum(sum)?)?
        else {
            return None;
        };
        let row = op::PAVG.member(Shape::of(self.ty(narrow[0])))?;
        Some(self.binary(row, narrow))
    }
}
