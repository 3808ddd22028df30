//! `vector`. A value is its rows: a flat vector for each position in all but its last dimension.

mod access;
mod contraction;
mod dots;
mod masks;
mod print;
mod rearrange;
mod reductions;
mod shapes;
mod transfers;

pub use access::Line;
use lowering::ir::Value;
pub use reductions::neutral;

use super::{
    attributes::list,
    function::Lowerer,
    host::Leaves,
    table::Lower,
    types::{Sizes, Sort},
};
use crate::{
    failure::Reading,
    ops::properties::{Operand, Operation, Properties},
};

#[derive(Clone)]
pub struct Vector {
    /// Without dimensions, it is one row of one lane.
    pub shape: Sizes,
    pub rows: Leaves,
}

impl Vector {
    fn width(&self) -> i64 {
        width(&self.shape)
    }

    /// The row and the lane of an element, by its place among all.
    fn at(&self, place: i64) -> (Value, u32) {
        let width = self.width();
        (self.rows[(place / width) as usize], (place % width) as u32)
    }

    fn strides(&self) -> Sizes {
        strides(&self.shape)
    }
}

fn width(shape: &[i64]) -> i64 {
    shape.last().copied().unwrap_or(1)
}

/// All but the last dimension.
fn outer(shape: &[i64]) -> &[i64] {
    shape.split_last().map_or(&[], |(_, outer)| outer)
}

/// How far apart the neighbours along each dimension are, among all elements.
fn strides(shape: &[i64]) -> Sizes {
    let (mut strides, mut count) = (Sizes::from(shape), 1);
    for (stride, size) in strides.iter_mut().zip(shape).rev() {
        *stride = count;
        count *= size;
    }
    strides
}

/// Each position in a shape, in order.
fn positions(shape: &[i64]) -> impl Iterator<Item = Sizes> {
    let strides = strides(shape);
    (0..shape.iter().product::<i64>()).map(move |place| {
        let dimensions = strides.iter().zip(shape);
        dimensions
            .map(|(stride, size)| place / stride % size)
            .collect()
    })
}

fn dot(position: &[i64], strides: &[i64]) -> i64 {
    position
        .iter()
        .zip(strides)
        .map(|(index, stride)| index * stride)
        .sum()
}

pub fn lowering(name: &str) -> Option<Lower> {
    Some(match name {
        "transfer_read" => |l, op| l.transfer_read(op),
        "transfer_write" => |l, op| l.transfer_write(op),
        "create_mask" => |l, op| {
            let bounds = l.inputs(op, 0, usize::MAX);
            l.box_mask(op, &bounds)
        },
        "constant_mask" => |l, op| {
            let bounds = l.mixed(op, &list(op, "mask_dim_sizes"), &mut 0);
            l.box_mask(op, &bounds)
        },
        "mask" => |l, op| l.mask(op),
        "reduction" => |l, op| l.reduction(op),
        "multi_reduction" => |l, op| l.multi_reduction(op),
        "scan" => |l, op| l.scan(op),
        "contract" => |l, op| l.contract(op),
        "outerproduct" => |l, op| l.outer_product(op),
        "print" => |l, op| l.print(op),
        _ => return shapes::lowering(name).or_else(|| access::lowering(name)),
    })
}

impl<'c> Lowerer<'_, 'c> {
    /// A scalar counts as a vector without dimensions.
    pub fn vector(&mut self, source: Operand<'c>) -> Reading<Vector> {
        let (form, mut rows) = (self.form(source)?, self.leaves(source));
        match form.sort {
            Sort::Vector => {}
            Sort::Number => rows[0] = self.splat(rows[0], 1),
            _ => return Err(form.unsupported()),
        }
        let shape = form.shape.clone();
        Ok(Vector { shape, rows })
    }

    fn vector_input(&mut self, operation: Operation<'c>, index: usize) -> Reading<Vector> {
        self.vector(operation.input(index))
    }

    fn result_shape(&mut self, operation: Operation<'c>) -> Reading<Sizes> {
        let form = self.form(operation.output())?;
        match form.has_lanes() {
            true => Ok(form.shape.clone()),
            false => Err(form.unsupported()),
        }
    }

    fn give_rows(&mut self, operation: Operation<'c>, rows: Leaves) -> Reading<()> {
        self.define(operation.output(), rows)
    }
}
