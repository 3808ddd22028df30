//! The checks of loads and stores.

use dialects::{IntCondition::*, Op, Type};
use lowering::ir::Value;
use melior::ir::ValueLike;

use super::{hazards::Reach, views::Extent};
use crate::{
    lower::{
        affine::Map,
        attributes::list,
        function::{Lowerer, results},
        memref::MemRef,
        types::{Sizes, sizes},
        vector::Line,
    },
    walk::properties::{Operation, Properties},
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

impl<'c> Lowerer<'_, 'c> {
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
        for lane in [0, lanes - 1].into_iter().filter(|_| line.steps.is_none()) {
            let address = self.lane_address(line, lane);
            let distance = self.sub(address, start);
            let is_outside = self.compare(Uge, distance, bytes);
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
