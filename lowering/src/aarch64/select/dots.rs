//! Dot products, with the instructions for them or else with widening multiplications.

use dialects::{Factors, Op};

use super::{Selector, by_sign};
use crate::{
    aarch64::{shape::Shape, table::op},
    ir::Value,
    mir::VReg,
    operands,
};

impl Selector<'_> {
    /// `None` if one row does it all.
    pub(super) fn dot(&mut self, value: Value, factors: Factors) -> Option<VReg> {
        let row = self
            .target
            .subtarget()?
            .row_for(Op::Dot(factors), self.ty(value));
        match row {
            Some(_) => self.dot_by_element(value, factors),
            None => Some(self.dot_by_widening(value, factors)),
        }
    }

    fn dot_by_element(&mut self, value: Value, factors: Factors) -> Option<VReg> {
        let [sum, a, b] = self.function.operand_array(value);
        let (other, source, lane) = match factors {
            Factors::MixedBytes => self
                .as_splatted_lane(b)
                .map(|(source, lane)| (a, source, lane))?,
            _ => self.by_element([a, b])?,
        };
        let family = match factors {
            Factors::SignedBytes => op::SDOT_LANE,
            Factors::UnsignedBytes => op::UDOT_LANE,
            Factors::MixedBytes => op::USDOT_LANE,
            _ => op::BFDOT_LANE,
        };
        let operands = operands![self.reg(sum), self.reg(other), self.reg(source), lane];
        Some(self.apply(family, self.shape(value), operands))
    }

    fn dot_by_widening(&mut self, value: Value, factors: Factors) -> VReg {
        let ([sum, a, b], [signedness, _]) = (self.function.operand_array(value), factors.signs());
        let is_whole = self.shape(value) == Shape::V4S;
        let mut pairs = |is_high| {
            let multiply = by_sign(signedness, op::SMULL, op::UMULL);
            let products = self.apply_to(multiply, Shape::vector(factors.bits(), is_high), [a, b]);
            match factors.bits() {
                8 => self.apply(
                    by_sign(signedness, op::SADDLP, op::UADDLP),
                    Shape::V8H,
                    operands![products],
                ),
                _ => products,
            }
        };
        let low = pairs(false);
        let high = if is_whole { pairs(true) } else { low };
        let dots = self.apply(op::ADDP, Shape::V4S, operands![low, high]);
        if self.is_zero(sum) {
            return dots;
        }
        let sum = self.reg(sum);
        self.apply(op::ADD, self.shape(value), operands![sum, dots])
    }
}
