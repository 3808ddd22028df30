//! Interval analysis: the values that an integer takes in a loop nest, computed before the nest.
//!
//! Each bound is an `i64`, and a narrower integer counts as signed.

use dialects::{IntCondition, IntCondition::*, Op};
use lowering::ir::Value;
use mlir_sys::*;

use crate::{lower::function::Lowerer, stack};

#[derive(Clone, Copy)]
pub struct Span {
    /// The least and the greatest, where they are known.
    pub ends: [Option<Value>; 2],
    /// Whether the ends can be trusted: nothing has overflowed on the way.
    pub is_sound: Value,
    /// Whether it takes both ends, whichever rounds the other counters are in.
    pub is_tight: bool,
    /// A bit for each counter that it depends on.
    pub counters: u64,
}

impl Span {
    /// Its value, if that is the same in each round.
    pub fn fixed(self) -> Option<Value> {
        self.ends[0].filter(|_| self.is_tight && self.counters == 0)
    }

    pub fn loose(self) -> Self {
        Self {
            is_tight: false,
            ..self
        }
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn exactly(&mut self, value: Value) -> Span {
        Span {
            ends: [Some(self.resize(value, 64, Op::SExt)); 2],
            is_sound: self.truth(true),
            is_tight: true,
            counters: 0,
        }
    }

    pub(super) fn number_span(&mut self, number: i64) -> Span {
        let value = self.index(number);
        self.exactly(value)
    }

    pub(super) fn between(&mut self, ends: [Option<i64>; 2]) -> Span {
        Span {
            ends: ends.map(|end| end.map(|end| self.index(end))),
            ..self.number_span(0).loose()
        }
    }

    /// The same span, which is sound only if one of its ends compares so with `limit`.
    pub(super) fn provided(
        &mut self,
        span: Span,
        end: usize,
        is: IntCondition,
        limit: i64,
    ) -> Span {
        let Some(value) = span.ends[end] else {
            return self.between([None; 2]);
        };
        let holds = self.compare_int(is, value, limit);
        Span {
            is_sound: self.and(span.is_sound, holds),
            ..span
        }
    }

    /// That of `a op b`. Division rounds down, and its divisor must be positive.
    pub(super) fn combine_spans(&mut self, op: Op, a: Span, b: Span) -> Span {
        let mut span = Span {
            ends: [None; 2],
            is_sound: self.and(a.is_sound, b.is_sound),
            is_tight: a.is_tight && b.is_tight && a.counters & b.counters == 0,
            counters: a.counters | b.counters,
        };
        let mut holds = Vec::new();
        match (op, a.ends, b.ends) {
            (Op::Add | Op::Sub | Op::Mul | Op::SMin | Op::SMax, ..)
                if let Some((x, y)) = a.fixed().zip(b.fixed()) =>
            {
                span.ends = [Some(self.binary(op, x, y)); 2];
            }
            (Op::SMin | Op::SMax, ..) => {
                let bounded = usize::from(op == Op::SMin);
                span.ends = [0, 1].map(|end| match (a.ends[end], b.ends[end]) {
                    (Some(x), Some(y)) => Some(self.binary(op, x, y)),
                    (x, y) => x.or(y).filter(|_| end == bounded),
                });
            }
            (Op::Add | Op::Sub, [Some(low), Some(high)], [Some(x), Some(y)]) => {
                let [x, y] = if op == Op::Sub { [y, x] } else { [x, y] };
                let (low, high) = (self.binary(op, low, x), self.binary(op, high, y));
                holds.push(self.compare(Sle, low, high));
                if a.fixed().or(b.fixed()).is_none() {
                    let length = self.sub(high, low);
                    holds.push(self.compare_int(Sge, length, 0));
                }
                span.ends = [Some(low), Some(high)];
            }
            (Op::Mul, [Some(_), Some(_)], _) if a.fixed().is_some() => {
                return self.combine_spans(op, b, a);
            }
            (Op::Mul, [Some(low), Some(high)], _) if let Some(factor) = b.fixed() => {
                let [(first, x), (last, y)] =
                    [low, high].map(|end| self.exact_product(end, factor));
                holds.extend([x, y]);
                span.ends = match self.magnitude(factor) {
                    Some(_) => [Some(first), Some(last)],
                    None => [Op::SMin, Op::SMax].map(|op| Some(self.binary(op, first, last))),
                };
            }
            (Op::SDiv | Op::SRem, ..) if let Some(divisor) = b.fixed() => {
                span.is_tight &= op == Op::SDiv && self.known(divisor) > Some(0);
                holds.push(self.compare_int(Sgt, divisor, 0));
                let divisor = self.binary_int(Op::SMax, divisor, 1);
                span.ends = match op {
                    Op::SDiv => (a.ends).map(|end| end.map(|end| self.divide_down(end, divisor))),
                    _ => [
                        Some(self.index(0)),
                        Some(self.binary_int(Op::Sub, divisor, 1)),
                    ],
                };
            }
            _ => {}
        }
        span.is_tight &= span.ends.iter().all(Option::is_some);
        span.is_sound = (holds.into_iter()).fold(span.is_sound, |a, b| self.and(a, b));
        span
    }

    /// That of a counter.
    pub(super) fn counter_span(&mut self, [lower, upper, step]: [Span; 3], bit: u64) -> Span {
        let is_sound = self.and(lower.is_sound, upper.is_sound);
        let mut span = Span {
            ends: [
                lower.ends[0],
                upper.ends[1].map(|end| self.binary_int(Op::Sub, end, 1)),
            ],
            is_sound,
            is_tight: false,
            counters: bit | lower.counters | upper.counters,
        };
        if let ([Some(first), Some(_), Some(step)], Some(before_end)) =
            ([lower, upper, step].map(Span::fixed), span.ends[1])
        {
            let (distance, step) = (
                self.sub(before_end, first),
                self.binary_int(Op::UMax, step, 1),
            );
            let overshoot = match self.known(step) {
                Some(1) => self.index(0),
                _ => self.binary(Op::URem, distance, step),
            };
            span.ends[1] = Some(self.sub(before_end, overshoot));
            span.is_tight = true;
        }
        span
    }

    /// That of an affine expression, from those of its dimensions and its symbols.
    pub(super) fn expression_span(
        &mut self,
        term: MlirAffineExpr,
        inputs: (&[Span], &[Span]),
    ) -> Span {
        // SAFETY: the expression is alive, and each getter follows the check of its kind.
        unsafe {
            if mlirAffineExprIsADim(term) {
                return inputs.0[mlirAffineDimExprGetPosition(term) as usize];
            } else if mlirAffineExprIsASymbol(term) {
                return inputs.1[mlirAffineSymbolExprGetPosition(term) as usize];
            } else if mlirAffineExprIsAConstant(term) {
                return self.number_span(mlirAffineConstantExprGetValue(term));
            }
            let [a, b] = [mlirAffineBinaryOpExprGetLHS, mlirAffineBinaryOpExprGetRHS]
                .map(|side| stack::growing(|| self.expression_span(side(term), inputs)));
            if mlirAffineExprIsAAdd(term) {
                self.combine_spans(Op::Add, a, b)
            } else if mlirAffineExprIsAMul(term) {
                self.combine_spans(Op::Mul, a, b)
            } else if mlirAffineExprIsAMod(term) {
                self.combine_spans(Op::SRem, a, b)
            } else if mlirAffineExprIsAFloorDiv(term) {
                self.combine_spans(Op::SDiv, a, b)
            } else {
                let one = self.number_span(1);
                let below = self.combine_spans(Op::Sub, a, one);
                let quotient = self.combine_spans(Op::SDiv, below, b);
                self.combine_spans(Op::Add, quotient, one)
            }
        }
    }

    /// A product, and whether it fits.
    pub(super) fn exact_product(&mut self, x: Value, y: Value) -> (Value, Value) {
        let product = self.mul(x, y);
        let is_trivial = |each| matches!(self.known(each), Some(0 | 1));
        if is_trivial(x) || is_trivial(y) {
            return (product, self.truth(true));
        }
        let (high, sign) = (
            self.binary(Op::SMulHigh, x, y),
            self.binary_int(Op::AShr, product, 63),
        );
        (product, self.compare(Eq, high, sign))
    }
}
