//! `vector.transfer_read` and `vector.transfer_write`.
//!
//! Both go by way of the slice: the elements that are touched, with the dimensions in the memref's
//! order. The mask has the slice's shape. A lane is off unless its index lies within the memref.

use dialects::{IntCondition, Op};
use lowering::ir::Value;
use melior::ir::operation::OperationLike;

use super::{Vector, access::Line, outer, positions, width};
use crate::{
    failure::Reading,
    lower::{
        affine::Map,
        attributes::list,
        function::Lowerer,
        host::Leaves,
        memref::MemRef,
        types::{Form, Sizes, Sort},
    },
    ops::properties::{Operation, Properties},
};

struct Slice<'c> {
    memref: MemRef<'c>,
    indices: Leaves,
    shape: Sizes,
    /// For each dimension of the vector, that of the slice, unless it is a broadcast.
    order: Vec<Option<usize>>,
    /// The memref's dimension for each that the rows run through, and whether it is in bounds.
    dimensions: Vec<usize>,
    in_bounds: Vec<bool>,
    /// The first row.
    line: Line,
    /// The lanes that are in bounds, if not all may be.
    lanes: Option<Value>,
    /// Whether the memref's elements are vectors, each of which moves as a whole.
    holds_vectors: bool,
}

impl Slice<'_> {
    fn positions(&self) -> impl Iterator<Item = Sizes> {
        positions(&self.shape[..self.dimensions.len()])
    }
}

impl<'c> Lowerer<'_, 'c> {
    /// Operand `base` is the memref.
    fn slice(
        &mut self,
        operation: Operation<'c>,
        base: usize,
        vector: &Form,
    ) -> Reading<Slice<'c>> {
        let memref = self.memref(operation.input(base))?;
        let element = memref.buffer().element.clone();
        let mapped: Vec<_> = Map::named(operation, "permutation_map")
            .dimensions()
            .collect();
        let holds_vectors = matches!(element.sort, Sort::Vector);
        if !element.has_lanes()
            || element.leaf.element() != vector.leaf.element()
            || element.is_wide != vector.is_wide
            || vector.shape[mapped.len()..] != element.shape[..]
        {
            let (vector, memref) = (vector.source, memref.form.source);
            return Err(format!(
                "`{vector}` is not made of the elements of `{memref}`"
            ));
        }
        let mut touched: Vec<_> = (0..)
            .zip(&mapped)
            .filter_map(|(own, &to)| Some((to?, own)))
            .collect();
        touched.sort_unstable();
        let find = |own| touched.iter().position(|&(_, each)| each == own);
        let inner = (touched.len()..).take(element.shape.len()).map(Some);
        let order = (0..mapped.len()).map(find).chain(inner).collect();
        let mut shape: Sizes = touched
            .iter()
            .map(|&(_, own): &(_, usize)| vector.shape[own])
            .collect();
        shape.extend_from_slice(&element.shape);

        let promised = list(operation, "in_bounds");
        let indices = self.inputs(operation, base + 1, memref.sizes.len());
        let last = touched.pop_if(|_| !holds_vectors);
        let lanes = last
            .filter(|&(_, own)| promised[own] == 0)
            .map(|(dimension, _)| {
                self.lanes_in_bounds(
                    indices[dimension],
                    memref.sizes[dimension],
                    width(&shape) as u32,
                )
            });
        let start = self.address(&memref, &indices, false);
        Ok(Slice {
            line: self.line(
                &memref,
                start,
                last.map(|(dimension, _)| dimension),
                operation,
            )?,
            dimensions: touched.iter().map(|&(dimension, _)| dimension).collect(),
            in_bounds: touched.iter().map(|&(_, own)| promised[own] != 0).collect(),
            memref,
            indices,
            shape,
            order,
            lanes,
            holds_vectors,
        })
    }

    fn lanes_in_bounds(&mut self, first: Value, size: Value, lanes: u32) -> Value {
        let left = self.sub(size, first);
        let before_end = self.lanes_below(left, lanes);
        if self.magnitude(first).is_some() {
            return before_end;
        }
        let missing = self.negate(first);
        let before_start = self.lanes_below(missing, lanes);
        let from_start = self.not(before_start);
        self.and(before_end, from_start)
    }

    /// The line at a position, and whether that is in bounds.
    fn line_at(&mut self, slice: &Slice, position: &[i64]) -> (Line, Value) {
        let mut exists = self.truth(true);
        for (at, &dimension) in slice.dimensions.iter().enumerate() {
            if !slice.in_bounds[at] {
                let index = self.binary_int(Op::Add, slice.indices[dimension], position[at]);
                let is_inside =
                    self.compare(IntCondition::Ult, index, slice.memref.sizes[dimension]);
                exists = self.and(exists, is_inside);
            }
        }
        (
            self.shifted(slice.line, &slice.memref, &slice.dimensions, position),
            exists,
        )
    }

    fn lanes_of_row(&mut self, slice: &Slice, mask: Option<&Vector>, row: usize) -> Option<Value> {
        let masks = slice
            .lanes
            .into_iter()
            .chain(mask.map(|mask| mask.rows[row]));
        masks.reduce(|a, b| self.and(a, b))
    }

    /// The mask, if operand `index` is one, together with the one around the transfer.
    fn transfer_mask(
        &mut self,
        operation: Operation<'c>,
        index: usize,
        slice: &Slice,
        around: Option<&Vector>,
    ) -> Reading<Option<Vector>> {
        let own = (index < operation.operand_count()).then(|| self.vector_input(operation, index));
        let mask = self.both_masks(own.transpose()?, around);
        match mask {
            Some(_) if slice.holds_vectors => {
                Err("a transfer of vector elements cannot be masked".into())
            }
            _ => Ok(mask),
        }
    }

    pub(super) fn transfer_read(&mut self, operation: Operation<'c>) -> Reading<()> {
        let form = self.form(operation.output())?;
        let slice = self.slice(operation, 0, &form)?;
        let after_indices = 1 + slice.indices.len();
        let (around, others) = self.masking.take().unzip();
        let mask = self.transfer_mask(operation, after_indices + 1, &slice, around.as_ref())?;
        let mut padding = self.leaves(operation.input(after_indices));
        if !slice.holds_vectors {
            padding[0] = self.splat(padding[0], width(&slice.shape) as u32);
        }
        let (held, mut rows) = (slice.memref.buffer().element.converted, Leaves::new());
        for (row, position) in slice.positions().enumerate() {
            let (line, exists) = self.line_at(&slice, &position);
            rows.extend(self.when(exists, &padding, &mut |l| {
                if slice.holds_vectors {
                    return l.host.load_whole(held, line.start, line.access);
                }
                let lanes = l.lanes_of_row(&slice, mask.as_ref(), row);
                Ok([l.load_row(line, lanes, padding[0])][..].into())
            })?);
        }
        let spread = |l: &mut Self, rows| {
            let shape = slice.shape.clone();
            l.permuted(&Vector { shape, rows }, &form.shape, &slice.order)
                .rows
        };
        let mut rows = spread(self, rows);
        if let Some((around, others)) = around.zip(others.flatten()) {
            let is_on = spread(self, around.rows);
            rows = self.blend(&is_on, &rows, &others.rows);
        }
        self.give_rows(operation, rows)
    }

    pub(super) fn transfer_write(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (form, source) = (
            self.form(operation.input(0))?,
            self.vector_input(operation, 0)?,
        );
        let (slice, around) = (self.slice(operation, 1, &form)?, self.take_mask());
        let mask =
            self.transfer_mask(operation, 2 + slice.indices.len(), &slice, around.as_ref())?;
        let find = |own| slice.order.iter().position(|&each| each == Some(own));
        let order: Vec<_> = (0..slice.shape.len()).map(find).collect();
        let rows = self.permuted(&source, &slice.shape, &order).rows;
        let element = &slice.memref.buffer().element;
        let count = outer(&element.shape).iter().product::<i64>() as usize;
        for (row, (position, leaves)) in slice.positions().zip(rows.chunks(count)).enumerate() {
            let (line, exists) = self.line_at(&slice, &position);
            self.when(exists, &[], &mut |l| {
                if slice.holds_vectors {
                    l.host
                        .store_whole(element.converted, line.start, leaves, line.access)?;
                } else {
                    let lanes = l.lanes_of_row(&slice, mask.as_ref(), row);
                    l.store_row(line, lanes, leaves[0]);
                }
                Ok(Leaves::new())
            })?;
        }
        Ok(())
    }
}
