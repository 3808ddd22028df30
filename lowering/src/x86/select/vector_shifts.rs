//! Shifts of vectors. AVX2 has none of bytes, no signed one of quadwords, and none of words that
//! differs from lane to lane.

use dialects::{Op, Signedness};

use super::Selector;
use crate::{
    ir::Value,
    mir::{Family, VReg},
    operands,
    x86::{
        shape::{Size, Width},
        table::op,
    },
};

#[derive(Clone, Copy)]
enum Amount {
    Constant(u32),
    /// In the low quadword of a register.
    Uniform(VReg),
    PerLane(VReg),
}

impl Selector<'_> {
    pub(super) fn shift_lanes(&mut self, op: Op, [source, amount]: [Value; 2]) -> VReg {
        let ty = self.ty(source);
        let (width, lane) = (Width::of(ty), Size::of_lane(ty));
        let amount = match (
            self.function.as_bits(amount),
            self.function.matches(amount, Op::Splat),
        ) {
            (Some(bits), _) => Amount::Constant(bits as u32 % lane.bits()),
            (_, Some([scalar])) if lane < Size::D => {
                let count = self.extended(scalar, Signedness::Unsigned, Size::D);
                Amount::Uniform(self.build(op::TO_VECTOR_D, operands![count]))
            }
            _ => Amount::PerLane(self.reg(amount)),
        };
        let source = self.reg(source);
        self.shifted(op, width, lane, source, amount)
    }

    fn shifted(&mut self, op: Op, width: Width, lane: Size, source: VReg, amount: Amount) -> VReg {
        let shape = width.with_lanes(lane);
        let [constant, uniform, per_lane]: [Family; 3] = match op {
            Op::Shl => [op::PSLL_IMM, op::PSLL, op::PSLLV],
            Op::LShr => [op::PSRL_IMM, op::PSRL, op::PSRLV],
            _ => [op::PSRA_IMM, op::PSRA, op::PSRAV],
        };
        let (family, last) = match amount {
            Amount::Constant(bits) => (constant, i64::from(bits).into()),
            Amount::Uniform(count) => (uniform, count.into()),
            Amount::PerLane(counts) => (per_lane, counts.into()),
        };
        if let Some(row) = family.member(shape) {
            return self.build(row, [source.into(), last]);
        }
        let top = 1 << (lane.bits() - 1);
        match (op, amount) {
            (Op::AShr, Amount::Constant(bits)) if bits == lane.bits() - 1 => {
                let zero = self.table(width, 0);
                self.combine(op::PCMPGT.row(shape), zero, source)
            }
            // Flipping the old sign bit and taking it away again extends it.
            (Op::AShr, _) if lane == Size::Q || matches!(amount, Amount::Constant(_)) => {
                let sign = match amount {
                    Amount::Constant(bits) => self.lanes_of(width, lane, top >> bits),
                    _ => {
                        let sign = self.lanes_of(width, lane, top);
                        self.shifted(Op::LShr, width, lane, sign, amount)
                    }
                };
                let lowered = self.shifted(Op::LShr, width, lane, source, amount);
                let flipped = self.combine(op::PXOR.row(width), lowered, sign);
                self.combine(op::PSUB.row(shape), flipped, sign)
            }
            (_, Amount::Constant(bits)) => {
                let words = self.shifted(op, width, Size::W, source, amount);
                let kept = if op == Op::Shl {
                    0xff << bits
                } else {
                    0xff >> bits
                };
                let kept = self.lanes_of(width, Size::B, kept);
                self.combine(op::PAND.row(width), words, kept)
            }
            _ => self.shifted_in_pairs(op, width, lane, source, amount),
        }
    }

    /// Shifts the even lanes and the odd ones apart, each as the high half of a wider lane.
    fn shifted_in_pairs(
        &mut self,
        op: Op,
        width: Width,
        lane: Size,
        source: VReg,
        amount: Amount,
    ) -> VReg {
        let (wide, half) = (lane.doubled(), Amount::Constant(lane.bits()));
        let low_half = self.lanes_of(width, wide, (1 << lane.bits()) - 1);
        let [even_amount, odd_amount] = match amount {
            Amount::PerLane(counts) => [
                self.combine(op::PAND.row(width), counts, low_half),
                self.shifted(Op::LShr, width, wide, counts, half),
            ]
            .map(Amount::PerLane),
            _ => [amount; 2],
        };
        let even = self.shifted(Op::Shl, width, wide, source, half);
        let even = self.shifted(op, width, wide, even, even_amount);
        let even = self.shifted(Op::LShr, width, wide, even, half);
        let odd = self.combine(op::PANDN.row(width), low_half, source);
        let odd = self.shifted(op, width, wide, odd, odd_amount);
        let odd = self.combine(op::PANDN.row(width), low_half, odd);
        self.combine(op::POR.row(width), even, odd)
    }
}
