//! Integer arithmetic on vectors whose lanes keep their width.

use dialects::{Factors, Op, Signedness};

use super::{Selector, both_orders};
use crate::{
    cpu::Vectors,
    ir::Value,
    mir::{Family, Opcode, VReg},
    operands,
    powerpc::{shape::Width, table::op},
    select::{LaneMask, Permutation},
};

impl Vectors for Selector<'_> {
    fn vector(&mut self, op: Op, value: Value) -> Option<VReg> {
        let (width, first) = (
            Width::of_lane(self.ty(value)),
            self.function.operand(value, 0),
        );
        let binary = |s: &mut Self, family: Family| s.direct::<2>(family.row(width), value);
        let shift = |s: &mut Self, family: Family| {
            let operands = operands![s.reg(first), s.amount(s.function.operand(value, 1))];
            s.build(family.row(width), operands)
        };
        Some(match op {
            Op::Add => self
                .accumulate(value)
                .unwrap_or_else(|| binary(self, op::VADD)),
            Op::Sub => self
                .subtract_vectors(value)
                .unwrap_or_else(|| binary(self, op::VSUB)),
            Op::Mul => self.multiply_vectors(value),
            Op::And => self.combine_vectors(value, op::XXLAND, op::XXLANDC),
            Op::Or => match self.absorb_merge(self.function.operand_array(value)) {
                Some([mask, set, clear]) => self.apply(op::XXSEL, [clear, set, mask]),
                None => self.combine_vectors(value, op::XXLOR, op::XXLORC),
            },
            Op::Xor if self.as_not(value).is_some() => self.apply(op::XXLNOR, [first, first]),
            Op::Xor => self.combine_vectors(value, op::XXLXOR, op::XXLEQV),
            Op::Shl => self.raise(value).unwrap_or_else(|| shift(self, op::VSL)),
            Op::LShr => shift(self, op::VSR),
            Op::AShr => shift(self, op::VSRA),
            Op::FunnelShl | Op::FunnelShr => self.funnel_vectors(value, op == Op::FunnelShl),
            Op::Abs => self.wide_distance(value).unwrap_or_else(|| {
                let operands = operands![self.reg(first), self.negated(first)];
                self.build(op::VMAXS.row(width), operands)
            }),
            Op::ByteSwap => self.apply(op::REVERSE.row(width), [first]),
            Op::SExt | Op::ZExt => self.widen(value),
            Op::MulWide(signedness) => self.multiply_wide(value, signedness),
            Op::SMulHigh => {
                self.product_halves(value, Signedness::Signed, Permutation::TransposeOdd)
            }
            Op::UMulHigh => {
                self.product_halves(value, Signedness::Unsigned, Permutation::TransposeOdd)
            }
            Op::Dot(factors) => {
                let [sum, a, b] = self.function.operand_array(value);
                let row = match factors {
                    Factors::UnsignedBytes => op::VMSUMUBM,
                    Factors::MixedBytes => op::VMSUMMBM,
                    _ => op::VMSUMSHM,
                };
                self.apply(row, [b, a, sum])
            }
            Op::Trunc => self.pack([first, first]),
            _ => return None,
        })
    }
}

impl Selector<'_> {
    /// A shift's amount. Only its low bits count, so a constant one may fill every byte.
    fn amount(&mut self, amount: Value) -> VReg {
        match self.function.as_bits(amount) {
            Some(bits) => self.bytes(bits as u8),
            None => self.reg(amount),
        }
    }

    fn negated(&mut self, value: Value) -> VReg {
        let width = Width::of_lane(self.ty(value));
        if let Some(opcode) = op::VNEG.member(width) {
            return self.apply(opcode, [value]);
        }
        let operands = operands![self.bytes(0), self.reg(value)];
        self.build(op::VSUB.row(width), operands)
    }

    fn accumulate(&mut self, sum: Value) -> Option<VReg> {
        both_orders(self.function.operand_array(sum))
            .into_iter()
            .find_map(|[addend, product]| match self.absorb(product, Op::Mul) {
                Some([a, b]) if self.ty(sum).lane_bits() == 16 => {
                    Some(self.apply(op::VMLADDUHM, [a, b, addend]))
                }
                _ => self.accumulate_wide(addend, product),
            })
    }

    fn subtract_vectors(&mut self, value: Value) -> Option<VReg> {
        let [a, b] = self.function.operand_array(value);
        if self.is_zero(a) {
            return Some(self.negated(b));
        }
        let (pair, other) = (
            self.function.matches(a, Op::UMax)?,
            self.function.matches(b, Op::UMin)?,
        );
        let opcode = op::VABSDU.member(Width::of_lane(self.ty(value)))?;
        both_orders(pair)
            .contains(&other)
            .then(|| self.apply(opcode, pair))
    }

    fn multiply_vectors(&mut self, value: Value) -> VReg {
        let [a, b] = self.function.operand_array(value);
        match Width::of_lane(self.ty(value)) {
            Width::B => {
                self.product_halves(value, Signedness::Unsigned, Permutation::TransposeEven)
            }
            Width::H => {
                let operands = operands![self.reg(a), self.reg(b), self.bytes(0)];
                self.build(op::VMLADDUHM, operands)
            }
            _ => self.apply(op::VMULUWM, [a, b]),
        }
    }

    /// The halves that `pick` takes from each lane's whole product.
    fn product_halves(&mut self, value: Value, signedness: Signedness, pick: Permutation) -> VReg {
        let width = Width::of_lane(self.ty(value));
        let factors = self
            .function
            .operand_array(value)
            .map(|factor| self.reg(factor));
        let products @ [even, odd] = self.even_and_odd(factors, width, signedness);
        if width == Width::W {
            return self.build(op::MERGE_ODD, operands![odd, even]);
        }
        let count = 16 / width.bytes() as usize;
        let lanes = (0..count).map(|lane| Some(pick.source(lane, count)));
        self.look_up(LaneMask::new(width.bytes() as usize, lanes), products)
    }

    fn combine_vectors(&mut self, value: Value, plain: Opcode, inverting: Opcode) -> VReg {
        let operands = self.function.operand_array(value);
        for [first, last] in both_orders(operands) {
            if self.is_inverted_mask(last) {
                let operands = operands![self.reg(first), self.inverse_mask(last)];
                return self.build(inverting, operands);
            }
        }
        self.apply(plain, operands)
    }

    fn funnel_vectors(&mut self, value: Value, goes_left: bool) -> VReg {
        let (width, [high, low, amount]) = (
            Width::of_lane(self.ty(value)),
            self.function.operand_array(value),
        );
        if high == low {
            let left = match self.function.as_bits(amount) {
                _ if goes_left => self.amount(amount),
                Some(bits) => self.bytes((bits as u8).wrapping_neg()),
                None => self.negated(amount),
            };
            let source = self.reg(high);
            return self.build(op::VRL.row(width), operands![source, left]);
        }
        let [(main, shift), (rest, opposite)] = match goes_left {
            true => [(high, op::VSL), (low, op::VSR)],
            false => [(low, op::VSR), (high, op::VSL)],
        };
        // The opposite shift takes two steps, since none can be by the whole width.
        let (main, rest, amount, one) = (
            self.reg(main),
            self.reg(rest),
            self.amount(amount),
            self.bytes(1),
        );
        let main = self.build(shift.row(width), operands![main, amount]);
        let remaining = self.build(op::XXLNOR, operands![amount, amount]);
        let rest = self.build(opposite.row(width), operands![rest, one]);
        let rest = self.build(opposite.row(width), operands![rest, remaining]);
        self.build(op::XXLOR, operands![main, rest])
    }
}
