//! `affine`, and the maps that other dialects use too.
//!
//! Each `unsafe` here reads a map, a set or an expression that the context owns, after the check of
//! its kind that the getter needs. The dialect's arithmetic never overflows.

use dialects::{Flags, IntCondition, Op};
use lowering::ir::Value;
use melior::ir::{
    Attribute, AttributeLike, Type as MlirType, TypeLike, ValueLike, operation::OperationLike,
};
use mlir_sys::*;

use super::{
    attributes::list,
    function::{Lowerer, operands_from, results},
    host::Leaves,
    loops::Range,
    memref::combiner,
    table::Lower,
    vector::neutral,
};
use crate::{
    failure::Reading,
    ops::properties::{Operation, Properties},
    stack,
};

#[derive(Clone, Copy)]
pub struct Map(MlirAffineMap);

impl Map {
    pub fn of(attribute: Attribute) -> Self {
        assert!(attribute.is_affine_map());
        Self(unsafe { mlirAffineMapAttrGetValue(attribute.to_raw()) })
    }

    pub fn named(operation: Operation, name: &str) -> Self {
        Self::of(operation.property(name).expect("it has this map"))
    }

    /// From the indices of a ranked memref to its offsets, unless it has the identity layout.
    pub fn of_layout(memref: MlirType) -> Self {
        assert!(memref.is_mem_ref());
        Self(unsafe { mlirMemRefTypeGetAffineMap(memref.to_raw()) })
    }

    pub fn dimension_count(self) -> usize {
        unsafe { mlirAffineMapGetNumDims(self.0) as usize }
    }

    pub fn input_count(self) -> usize {
        unsafe { mlirAffineMapGetNumInputs(self.0) as usize }
    }

    pub fn results(self) -> impl Iterator<Item = MlirAffineExpr> {
        let count = unsafe { mlirAffineMapGetNumResults(self.0) };
        (0..count).map(move |index| unsafe { mlirAffineMapGetResult(self.0, index) })
    }

    /// For each result, the dimension that it is, if it is no more than one.
    pub fn dimensions(self) -> impl Iterator<Item = Option<usize>> {
        self.results().map(|result| unsafe {
            mlirAffineExprIsADim(result).then(|| mlirAffineDimExprGetPosition(result) as usize)
        })
    }
}

pub fn lowering(name: &str) -> Option<Lower> {
    Some(match name {
        "apply" | "min" => |l, op| l.extreme(op, Op::SMin),
        "max" => |l, op| l.extreme(op, Op::SMax),
        "load" => |l, op| {
            let indices = l.mapped_indices(op, 1);
            l.load(op, &indices)
        },
        "store" => |l, op| {
            let indices = l.mapped_indices(op, 2);
            l.store(op, &indices)
        },
        "vector_load" => |l, op| {
            let indices = l.mapped_indices(op, 1);
            l.load_vector(op, &indices)
        },
        "vector_store" => |l, op| {
            let indices = l.mapped_indices(op, 2);
            l.store_vector(op, &indices)
        },
        "prefetch" => |_, _| Ok(()),
        "for" => |l, op| l.affine_for(op),
        "parallel" => |l, op| l.affine_parallel(op),
        "if" => |l, op| l.affine_if(op),
        "linearize_index" => |l, op| l.linearize(op),
        "delinearize_index" => |l, op| l.delinearize(op),
        _ => return None,
    })
}

impl<'c> Lowerer<'_, 'c> {
    /// The results of a map, whose dimensions and then symbols are `inputs`.
    pub fn apply(&mut self, map: Map, inputs: &[Value]) -> Leaves {
        let (dimensions, symbols) = inputs.split_at(map.dimension_count());
        (map.results()
            .map(|result| self.evaluate(result, dimensions, symbols)))
        .collect()
    }

    fn evaluate(
        &mut self,
        expression: MlirAffineExpr,
        dimensions: &[Value],
        symbols: &[Value],
    ) -> Value {
        unsafe {
            if mlirAffineExprIsADim(expression) {
                return dimensions[mlirAffineDimExprGetPosition(expression) as usize];
            } else if mlirAffineExprIsASymbol(expression) {
                return symbols[mlirAffineSymbolExprGetPosition(expression) as usize];
            } else if mlirAffineExprIsAConstant(expression) {
                return self.index(mlirAffineConstantExprGetValue(expression));
            }
            let [a, b] = [mlirAffineBinaryOpExprGetLHS, mlirAffineBinaryOpExprGetRHS].map(|side| {
                stack::growing(|| self.evaluate(side(expression), dimensions, symbols))
            });
            if mlirAffineExprIsAAdd(expression) {
                self.flagged(Op::Add, &[a, b], Flags::NSW)
            } else if mlirAffineExprIsAMul(expression) {
                self.flagged(Op::Mul, &[a, b], Flags::NSW)
            } else if mlirAffineExprIsAMod(expression) {
                self.modulo(a, b)
            } else if mlirAffineExprIsAFloorDiv(expression) {
                self.require_positive(b);
                self.divide_down(a, b)
            } else {
                self.require_positive(b);
                self.divide_up(a, b)
            }
        }
    }

    fn exact_log2(&self, value: Value) -> Option<i64> {
        let number = self
            .known(value)
            .filter(|&number| number > 0 && number.count_ones() == 1)?;
        Some(number.ilog2().into())
    }

    /// Each divisor here is positive.
    fn modulo(&mut self, a: Value, b: Value) -> Value {
        self.require_positive(b);
        if let Some(shift) = self.exact_log2(b) {
            return self.binary_int(Op::And, a, (1 << shift) - 1);
        } else if self.magnitude(a).is_some() {
            return self.binary(Op::URem, a, b);
        }
        let remainder = self.binary(Op::SRem, a, b);
        let is_negative = self.compare_int(IntCondition::Slt, remainder, 0);
        let raised = self.add(remainder, b);
        self.select(is_negative, raised, remainder)
    }

    pub fn divide_down(&mut self, a: Value, b: Value) -> Value {
        if let Some(shift) = self.exact_log2(b) {
            return self.binary_int(Op::AShr, a, shift);
        } else if self.magnitude(a).is_some() {
            return self.binary(Op::UDiv, a, b);
        }
        // The complement of a negative number rounds the other way.
        let sign = self.binary_int(Op::AShr, a, 63);
        let size = self.binary(Op::Xor, a, sign);
        let quotient = self.binary(Op::UDiv, size, b);
        self.binary(Op::Xor, quotient, sign)
    }

    fn divide_up(&mut self, a: Value, b: Value) -> Value {
        let quotient = self.divide_down(a, b);
        let whole = self.mul(quotient, b);
        let is_inexact = self.compare(IntCondition::Ne, whole, a);
        let step = self.resize(is_inexact, 64, Op::ZExt);
        self.add(quotient, step)
    }

    /// The results of the operation's map, on its operands from `first` on.
    fn mapped_indices(&mut self, operation: Operation<'c>, first: usize) -> Leaves {
        let inputs = self.gather(operands_from(operation, first));
        self.apply(Map::named(operation, "map"), &inputs)
    }

    /// The least or the greatest of some values.
    fn combine_all(&mut self, op: Op, values: &[Value]) -> Reading<Value> {
        let combined = values.iter().copied().reduce(|a, b| self.binary(op, a, b));
        combined.ok_or_else(|| "the map has no results".into())
    }

    fn extreme(&mut self, operation: Operation<'c>, op: Op) -> Reading<()> {
        let values = self.mapped_indices(operation, 0);
        let value = self.combine_all(op, &values)?;
        self.give(operation, value)
    }

    fn affine_for(&mut self, operation: Operation<'c>) -> Reading<()> {
        let mut next = 0;
        let [lower, upper] =
            [("lowerBoundMap", Op::SMax), ("upperBoundMap", Op::SMin)].map(|(name, op)| {
                let map = Map::named(operation, name);
                let inputs = self.inputs(operation, next, map.input_count());
                next += inputs.len();
                let bounds = self.apply(map, &inputs);
                self.combine_all(op, &bounds)
            });
        let step = self.index(operation.number("step").expect("it has a step"));
        let start = self.gather(operands_from(operation, next));
        let range = Range::new(lower?, upper?, step);
        let results = self.nest(&[range], &start, &mut |l, counters, carried| {
            l.round(operation, counters, carried)
        })?;
        self.give_all(operation, &results)
    }

    fn affine_parallel(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (mut next, mut bounds) = (0, <[Leaves; 3]>::default());
        for (side, name, op) in [(0, "lowerBounds", Op::SMax), (1, "upperBounds", Op::SMin)] {
            let map = Map::named(operation, &format!("{name}Map"));
            let inputs = self.inputs(operation, next, map.input_count());
            next += inputs.len();
            let all = self.apply(map, &inputs);
            let mut rest = &all[..];
            for count in list(operation, &format!("{name}Groups")) {
                let group = rest.split_off(..count as usize).expect("it was verified");
                bounds[side].push(self.combine_all(op, group)?);
            }
        }
        bounds[2] = (list(operation, "steps")
            .into_iter()
            .map(|step| self.index(step)))
        .collect();

        let (mut combiners, mut start) = (Vec::new(), Leaves::new());
        for (kind, result) in list(operation, "reductions")
            .into_iter()
            .zip(results(operation))
        {
            let (form, op) = (self.lanes_of(result.r#type())?, combiner(kind));
            let first = match op {
                Some(_) if form.small.is_some() => return Err(form.unsupported()),
                // An empty sum is +0.0.
                Some(Op::FAdd) | None => 0,
                Some(op) => neutral(op, form.leaf),
            };
            combiners.resize(combiners.len() + form.leaf_count, op);
            start.resize(combiners.len(), self.bits(form.leaf, first));
        }
        let ranges = self.parallel_ranges(operation, &bounds);
        let results = self.nest(&ranges, &start, &mut |l, counters, totals| {
            let terms = l.round(operation, counters, &[])?;
            let next = (combiners.iter().zip(totals).zip(terms))
                .map(|((op, &total), term)| op.map_or(term, |op| l.binary(op, total, term)));
            Ok(next.collect())
        })?;
        self.give_all(operation, &results)
    }

    fn affine_if(&mut self, operation: Operation<'c>) -> Reading<()> {
        let set = operation.property("condition").expect("it has a condition");
        let (inputs, mut holds) = (self.gather(operation.operands()), self.truth(true));
        unsafe {
            let set = mlirIntegerSetAttrGetValue(set.to_raw());
            let (dimensions, symbols) = inputs.split_at(mlirIntegerSetGetNumDims(set) as usize);
            for index in 0..mlirIntegerSetGetNumConstraints(set) {
                let value =
                    self.evaluate(mlirIntegerSetGetConstraint(set, index), dimensions, symbols);
                let condition = match mlirIntegerSetIsConstraintEq(set, index) {
                    true => IntCondition::Eq,
                    false => IntCondition::Sge,
                };
                let is_met = self.compare_int(condition, value, 0);
                holds = self.and(holds, is_met);
            }
        }
        self.choose_region(operation, holds)
    }

    /// The sizes of all but the outermost of `rank` dimensions. The dynamic ones start at `first`.
    fn inner_basis(&mut self, operation: Operation<'c>, mut first: usize, rank: usize) -> Leaves {
        let basis = self.mixed(operation, &list(operation, "static_basis"), &mut first);
        basis[basis.len() + 1 - rank..].into()
    }

    fn linearize(&mut self, operation: Operation<'c>) -> Reading<()> {
        let rank = list(operation, "operandSegmentSizes")[0] as usize;
        let indices = self.inputs(operation, 0, rank);
        let Some((&outermost, inner)) = indices.split_first() else {
            return self.lanewise(operation, &|l, _, _| l.index(0));
        };
        let basis = self.inner_basis(operation, rank, rank);
        let linear = inner
            .iter()
            .zip(basis)
            .fold(outermost, |outer, (&index, size)| {
                let start = self.mul(outer, size);
                self.add(start, index)
            });
        self.give(operation, linear)
    }

    fn delinearize(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (mut rest, mut indices) = (self.input(operation, 0), Leaves::new());
        if operation.result_count() > 0 {
            for size in self
                .inner_basis(operation, 1, operation.result_count())
                .into_iter()
                .rev()
            {
                indices.push(self.modulo(rest, size));
                rest = self.divide_down(rest, size);
            }
        }
        indices.push(rest);
        indices.reverse();
        self.give_all(operation, &indices)
    }
}
