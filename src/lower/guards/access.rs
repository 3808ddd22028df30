//! The checks of loads and stores.

use dialects::{IntCondition::*, Op, Type};
use lowering::ir::Value;
use melior::ir::{ValueLike, operation::OperationLike};

use mlir_sys::*;

use super::{hazards::Reach, nest::Nest, spans::Span, views::Extent};
use crate::{
    lower::{
        affine::Map,
        attributes::list,
        function::{Lowerer, operands_from, results},
        memref::MemRef,
        types::{Sizes, sizes},
        vector::Line,
    },
    ops::{
        properties::{Operand, Operation, Properties},
        structure::{definition, name},
    },
};

/// The shape of what an access reads or writes.
fn moved_shape(access: Operation) -> Sizes {
    sizes(results(access).next().unwrap_or(access.input(0)).r#type())
}

/// For each dimension of the memref, how many indices must exist from the access's own on.
pub fn lengths(access: Operation, reach: Reach, rank: usize) -> Sizes {
    let mut lengths = Sizes::from_elem(1, rank);
    if reach == Reach::Transfer {
        let dimensions = Map::named(access, "permutation_map").dimensions();
        let vector = moved_shape(access)
            .into_iter()
            .zip(list(access, "in_bounds"));
        for (dimension, (length, is_promised)) in dimensions.zip(vector) {
            if let Some(dimension) = dimension {
                lengths[dimension] = if is_promised == 0 { 0 } else { length };
            }
        }
    }
    lengths
}

/// For a masked row along the last dimension: the number of lanes that `create_mask` turns on.
fn masked_count(access: Operation<'_>, first: usize) -> Option<Operand<'_>> {
    let rank = sizes(access.input(first).r#type()).len();
    let is_along_last = match name(access) {
        "vector.maskedload" | "vector.maskedstore" => {
            sizes(access.input(rank + 1).r#type()).len() == 1
        }
        "vector.transfer_read" | "vector.transfer_write" => {
            (Map::named(access, "permutation_map").dimensions()).eq([rank.checked_sub(1)])
        }
        _ => false,
    };
    let around = access
        .parent_operation()
        .filter(|&by| name(by) == "vector.mask");
    let mut operands = operands_from(access, first + rank + 1).chain(around.map(|by| by.input(0)));
    // A transfer's mask is its last operand, and any other's follows the indices.
    let mask = match access.has("permutation_map") {
        true => operands.last(),
        false => operands.next(),
    };
    let maker = definition(mask.filter(|_| is_along_last && rank > 0)?)?;
    (name(maker) == "vector.create_mask").then(|| maker.input(0))
}

/// `end`, if the expression is `end - index`, where `index` is that input of its map.
fn minuend(
    term: MlirAffineExpr,
    is_index: impl Fn(MlirAffineExpr) -> bool,
) -> Option<MlirAffineExpr> {
    // SAFETY: the expression is alive, and each getter follows the check of its kind.
    unsafe {
        let sides = |term| {
            [
                mlirAffineBinaryOpExprGetLHS(term),
                mlirAffineBinaryOpExprGetRHS(term),
            ]
        };
        let is_negated_index = |term| {
            (mlirAffineExprIsAMul(term).then(|| sides(term))).is_some_and(|[index, factor]| {
                mlirAffineExprIsAConstant(factor)
                    && mlirAffineConstantExprGetValue(factor) == -1
                    && is_index(index)
            })
        };
        let [a, b] = mlirAffineExprIsAAdd(term).then(|| sides(term))?;
        [[a, b], [b, a]]
            .into_iter()
            .find(|pair| is_negated_index(pair[1]))
            .map(|pair| pair[0])
    }
}

impl<'c> Lowerer<'_, 'c> {
    /// The span of `end`, for a row whose mask covers at most `end - index` lanes, as where a loop's
    /// tail is folded into it.
    pub(super) fn masked_end(
        &mut self,
        access: Operation<'c>,
        first: usize,
        nest: &mut Nest<'c>,
    ) -> Option<Span> {
        let count = masked_count(access, first)?;
        let index = access.input(first + sizes(access.input(first).r#type()).len());
        let maker = definition(count)?;
        if let "affine.min" | "affine.apply" = name(maker) {
            let map = Map::named(maker, "map");
            // SAFETY: the getter follows the check of the kind.
            let is_index = |term| unsafe {
                mlirAffineExprIsADim(term)
                    && maker.input(mlirAffineDimExprGetPosition(term) as usize) == index
            };
            let end = map.results().find_map(|term| minuend(term, is_index))?;
            let inputs = Vec::from_iter(operands_from(maker, 0).map(|each| self.span(each, nest)));
            return Some(self.expression_span(end, inputs.split_at(map.dimension_count())));
        }
        let is_least = matches!(name(maker), "arith.minsi" | "index.mins");
        let counts = operands_from(maker, 0).filter(|_| is_least).chain([count]);
        let is_rest = |by: &Operation| {
            matches!(name(*by), "arith.subi" | "index.sub") && by.input(1) == index
        };
        let rest = counts.filter_map(definition).find(is_rest)?;
        Some(self.span(rest.input(0), nest))
    }

    /// What must hold for an access at `indices`, or at any below them that are not negative.
    pub(super) fn index_conditions(
        &mut self,
        access: Operation<'c>,
        reach: Reach,
        memory: &MemRef<'c>,
        indices: &[Value],
        all: &mut Vec<Value>,
    ) {
        let lengths = lengths(access, reach, memory.sizes.len());
        for ((&index, &size), length) in indices.iter().zip(&memory.sizes).zip(lengths) {
            if length > 0 {
                let starts = match length {
                    1 => size,
                    _ => self.binary_int(Op::USubSat, size, length - 1),
                };
                all.push(self.compare(Ult, index, starts));
            }
        }
        if reach == Reach::Vector {
            all.push(self.ends_inside(memory, indices, &moved_shape(access)));
        }
    }

    /// A vector may run past the end of a row, but not past the last element.
    fn ends_inside(&mut self, memory: &MemRef<'c>, indices: &[Value], shape: &[i64]) -> Value {
        let is_of_vectors = !memory.buffer().element.shape.is_empty();
        let mut extents = shape.iter().rev().filter(|_| !is_of_vectors);
        let (mut room, mut holds) = (self.index(0), self.truth(true));
        for ((&index, &size), &stride) in
            indices.iter().zip(&memory.sizes).zip(&memory.strides).rev()
        {
            let end = self.binary_int(Op::Add, index, *extents.next().unwrap_or(&1));
            let left = self.sub(size, end);
            let forward = self.binary_int(Op::SMax, stride, 0);
            let elements = self.mul(left, forward);
            room = self.add(room, elements);
            if !memory.buffer().is_identity {
                // Going backwards, what follows a row's end may lie before the first element.
                let [goes_forward, fits] = [stride, left].map(|n| self.compare_int(Sge, n, 0));
                let is_safe = self.or(goes_forward, fits);
                holds = self.and(holds, is_safe);
            }
        }
        let fits = self.compare_int(Sge, room, 0);
        self.and(holds, fits)
    }

    /// For a row of a masked access that is checked: each lane that is on must lie in the memref.
    pub(in crate::lower) fn require_lanes(&mut self, line: Line, mask: Option<Value>, lanes: u32) {
        let Some(Extent { start, bytes }) = self.checks.extent else {
            return;
        };
        let mut may_stray = self.truth(line.steps.is_some());
        let last = i64::from(lanes - 1);
        let ends: &[_] = match (line.steps, self.known(line.stride)) {
            (Some(_), _) => &[],
            (_, Some(1)) => &[(0, last * line.size as i64)],
            _ => &[(0, 0), (lanes - 1, 0)],
        };
        for &(lane, ahead) in ends {
            let address = self.lane_address(line, lane);
            let (distance, room) = (
                self.sub(address, start),
                self.binary_int(Op::USubSat, bytes, ahead),
            );
            let is_outside = self.compare(Uge, distance, room);
            may_stray = self.or(may_stray, is_outside);
        }
        let checked = self.when(may_stray, &[], &mut |l| {
            let addresses = l.lane_addresses(line, lanes);
            let [starts, limits] = [start, bytes].map(|scalar| l.splat(scalar, lanes));
            let distances = l.sub(addresses, starts);
            let outside = l.compare(Uge, distances, limits);
            let outside = mask.map_or(outside, |mask| l.and(mask, outside));
            let strays = l.emit(Op::ReduceOr, Type::I1, &[outside]);
            let holds = l.not(strays);
            l.require(&[holds]);
            Ok(Default::default())
        });
        checked.expect("the arm cannot fail");
    }
}
