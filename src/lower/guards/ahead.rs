//! Checks a loop nest's indices once, before it starts, so that its loops stay plain.
//!
//! That is done for an access that runs in every round, and whose indices are sums of multiples of
//! distinct counters. Each index then reaches both ends of the interval that is computed for it.

use dialects::{IntCondition::*, Op};
use lowering::ir::Value;
use melior::ir::{BlockLike, TypeLike, ValueLike, operation::OperationLike};
use mlir_sys::*;
use rustc_hash::FxHashMap;

use super::Hazard;
use crate::{
    lower::{
        affine::Map,
        function::{Lowerer, key, operands_from, results},
        host::Reading,
    },
    ops::{Parts, arguments, structure},
    stack,
    walk::properties::{Operand, Operation, Properties},
};

/// Each loop looks this far in, which keeps the work linear.
const DEPTH: u32 = 8;

/// The values that an index takes.
#[derive(Clone, Copy)]
struct Span {
    low: Value,
    high: Value,
    /// Whether no product has overflowed.
    is_exact: Value,
    /// A bit for each counter that it depends on.
    counters: u8,
}

/// The values that the nest defines, each with its span if it has one.
type Inside = FxHashMap<usize, Option<Span>>;

pub fn is_loop(name: &str) -> bool {
    matches!(name, "scf.for" | "affine.for")
}

impl<'c> Lowerer<'_, 'c> {
    pub(super) fn check_ahead(&mut self, nest: Operation<'c>) -> Reading<()> {
        let never = self.truth(false);
        self.check_loop(nest, &mut Inside::default(), 0, never)
    }

    /// `is_skipped` says whether a loop around this one has no rounds.
    fn check_loop(
        &mut self,
        owner: Operation<'c>,
        inside: &mut Inside,
        depth: u32,
        is_skipped: Value,
    ) -> Reading<()> {
        let Some([lower, upper, step]) = self.bounds(owner, inside).filter(|_| depth < DEPTH)
        else {
            return Ok(());
        };
        let is_empty = self.compare(Sge, lower, upper);
        let (is_skipped, one) = (self.or(is_skipped, is_empty), self.index(1));
        let (before_end, step) = (self.sub(upper, one), self.binary(Op::UMax, step, one));
        let distance = self.sub(before_end, lower);
        let overshoot = self.binary(Op::URem, distance, step);
        let counter = Span {
            high: self.sub(before_end, overshoot),
            counters: 1 << depth,
            ..self.exactly(lower)
        };
        let body = owner.entry_of(0).expect("a loop has a body");
        for (index, argument) in arguments(body).enumerate() {
            inside.insert(key(argument), (index == 0).then_some(counter));
        }
        for operation in std::iter::successors(body.first_operation(), |each| each.next_in_block())
        {
            let name = structure::name(operation);
            if is_loop(name) {
                self.check_loop(operation, inside, depth + 1, is_skipped)?;
            } else if let Some(hazard) = self.hazard_of(operation) {
                self.check_access(operation, hazard, inside, is_skipped)?;
            }
            for result in results(operation) {
                let span = (result.r#type().is_index()).then(|| self.span_of(operation, inside));
                inside.insert(key(result), span.flatten());
            }
        }
        Ok(())
    }

    fn check_access(
        &mut self,
        access: Operation<'c>,
        hazard: Hazard,
        inside: &Inside,
        is_skipped: Value,
    ) -> Reading<()> {
        let place = hazard.memref_operand();
        let Some(first) = place.filter(|&first| !inside.contains_key(&key(access.input(first))))
        else {
            return Ok(());
        };
        let spans = match hazard {
            Hazard::AffineIndex(_) => self.mapped_spans(access, "map", first + 1, inside),
            _ => (operands_from(access, first + 1).map(|each| self.span(each, inside))).collect(),
        };
        let Some(spans) = spans else { return Ok(()) };
        let mut all = Vec::from_iter(spans.iter().map(|span| span.is_exact));
        for (span, size) in spans.iter().zip(self.memref(access.input(first))?.sizes) {
            all.push(self.compare(Ult, span.low, size));
        }
        let highs = Vec::from_iter(spans.iter().map(|span| span.high));
        self.index_conditions(access, hazard, &highs, &mut all)?;
        let holds = all.into_iter().reduce(|a, b| self.and(a, b));
        let holds = holds.map(|holds| self.or(is_skipped, holds));
        self.require(access, holds.as_slice())?;
        self.checked_ahead.insert(access.to_raw().ptr as usize);
        Ok(())
    }

    /// A loop's bounds and step, if they are the same in each round of the nest.
    fn bounds(&mut self, owner: Operation<'c>, inside: &Inside) -> Option<[Value; 3]> {
        let fixed = |span: Span| (span.counters == 0).then_some(span.low);
        if structure::name(owner) == "scf.for" {
            let is_plain = owner.input(0).r#type().is_index() && !owner.has("unsignedCmp");
            let mut bound =
                |index| fixed(is_plain.then(|| self.span(owner.input(index), inside))??);
            return Some([bound(0)?, bound(1)?, bound(2)?]);
        }
        let step = self.index(owner.number("step")?);
        let mut bound = |name, first| match self.mapped_spans(owner, name, first, inside)?[..] {
            [only] => fixed(only),
            _ => None,
        };
        let second = Map::named(owner, "lowerBoundMap").input_count();
        Some([
            bound("lowerBoundMap", 0)?,
            bound("upperBoundMap", second)?,
            step,
        ])
    }

    fn exactly(&mut self, value: Value) -> Span {
        Span {
            low: value,
            high: value,
            is_exact: self.truth(true),
            counters: 0,
        }
    }

    fn span(&mut self, source: Operand<'c>, inside: &Inside) -> Option<Span> {
        inside.get(&key(source)).copied().unwrap_or_else(|| {
            let value = self.leaves(source)[0];
            Some(self.exactly(value))
        })
    }

    /// That of an operation's result, which is an `index`.
    fn span_of(&mut self, operation: Operation<'c>, inside: &Inside) -> Option<Span> {
        let op = match structure::name(operation) {
            "arith.constant" | "index.constant" => {
                let value = self.index(operation.number("value")?);
                return Some(self.exactly(value));
            }
            "affine.apply" => return self.mapped_spans(operation, "map", 0, inside)?.pop(),
            "arith.addi" | "index.add" => Op::Add,
            "arith.subi" | "index.sub" => Op::Sub,
            "arith.muli" | "index.mul" => Op::Mul,
            _ => return None,
        };
        let [a, b] = [0, 1].map(|index| self.span(operation.input(index), inside));
        self.combine_spans(op, a?, b?)
    }

    /// Those of the results of a map, whose inputs start at the operand `first`.
    fn mapped_spans(
        &mut self,
        operation: Operation<'c>,
        name: &str,
        first: usize,
        inside: &Inside,
    ) -> Option<Vec<Span>> {
        let map = Map::named(operation, name);
        let inputs = operands_from(operation, first).take(map.input_count());
        let inputs: Vec<_> = inputs
            .map(|each| self.span(each, inside))
            .collect::<Option<_>>()?;
        let inputs = inputs.split_at(map.dimension_count());
        map.results()
            .map(|each| self.expression_span(each, inputs))
            .collect()
    }

    fn expression_span(
        &mut self,
        term: MlirAffineExpr,
        inputs: (&[Span], &[Span]),
    ) -> Option<Span> {
        // SAFETY: the expression is alive, and each getter follows the check of its kind.
        unsafe {
            let op = if mlirAffineExprIsADim(term) {
                return Some(inputs.0[mlirAffineDimExprGetPosition(term) as usize]);
            } else if mlirAffineExprIsASymbol(term) {
                return Some(inputs.1[mlirAffineSymbolExprGetPosition(term) as usize]);
            } else if mlirAffineExprIsAConstant(term) {
                let value = self.index(mlirAffineConstantExprGetValue(term));
                return Some(self.exactly(value));
            } else if mlirAffineExprIsAAdd(term) {
                Op::Add
            } else {
                mlirAffineExprIsAMul(term).then_some(Op::Mul)?
            };
            let [a, b] = [mlirAffineBinaryOpExprGetLHS, mlirAffineBinaryOpExprGetRHS]
                .map(|side| stack::growing(|| self.expression_span(side(term), inputs)));
            self.combine_spans(op, a?, b?)
        }
    }

    fn combine_spans(&mut self, op: Op, a: Span, b: Span) -> Option<Span> {
        if a.counters & b.counters != 0 || op == Op::Mul && a.counters != 0 && b.counters != 0 {
            return None;
        }
        let mut is_exact = self.and(a.is_exact, b.is_exact);
        let (low, high) = match op {
            Op::Sub => (self.sub(a.low, b.high), self.sub(a.high, b.low)),
            Op::Mul if a.counters | b.counters != 0 => {
                let [first, last] = [(a.low, b.low), (a.high, b.high)].map(|(x, y)| {
                    let (product, fits) = self.exact_product(x, y);
                    is_exact = self.and(is_exact, fits);
                    product
                });
                (
                    self.binary(Op::SMin, first, last),
                    self.binary(Op::SMax, first, last),
                )
            }
            _ => (
                self.binary(op, a.low, b.low),
                self.binary(op, a.high, b.high),
            ),
        };
        Some(Span {
            low,
            high,
            is_exact,
            counters: a.counters | b.counters,
        })
    }

    /// A product, and whether it fits.
    pub(super) fn exact_product(&mut self, x: Value, y: Value) -> (Value, Value) {
        let product = self.mul(x, y);
        if [x, y]
            .iter()
            .any(|&each| matches!(self.known(each), Some(0 | 1)))
        {
            return (product, self.truth(true));
        }
        let [x, y, narrow] = [x, y, product].map(|each| self.resize(each, 128, Op::SExt));
        let wide = self.mul(x, y);
        (product, self.compare(Eq, wide, narrow))
    }
}
