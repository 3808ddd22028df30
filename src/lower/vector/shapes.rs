//! The operations that take vectors apart, put them together, or change their shape.

use dialects::{IntCondition, Op};
use lowering::ir::Value;
use melior::ir::{TypeLike, ValueLike};

use super::{Vector, dot, outer, positions, rearrange::Pick, strides};
use crate::{
    failure::Reading,
    lower::{
        attributes::list,
        function::{Lowerer, results},
        host::Leaves,
        table::Lower,
        types::Sizes,
    },
    ops::properties::{Operation, Properties},
};

pub fn lowering(name: &str) -> Option<Lower> {
    Some(match name {
        "broadcast" => |l, op| l.broadcast(op),
        "extract" => |l, op| l.extract(op),
        "insert" => |l, op| l.insert(op),
        "shuffle" => |l, op| l.shuffle_outermost(op),
        "insert_strided_slice" => |l, op| l.insert_slice(op),
        "bitcast" => |l, op| l.reinterpret(op),
        "step" => |l, op| l.lanewise(op, &|l, _, ty| l.steps(ty)),
        "shape_cast" => |l, op| {
            let (source, shape) = (l.vector_input(op, 0)?, l.result_shape(op)?);
            let result = l.reshaped(&source, &shape);
            l.give_rows(op, result.rows)
        },
        "transpose" => |l, op| {
            let (source, shape) = (l.vector_input(op, 0)?, l.result_shape(op)?);
            let order: Vec<_> = (list(op, "permutation")
                .into_iter()
                .map(|from| Some(from as usize)))
            .collect();
            let result = l.permuted(&source, &shape, &order);
            l.give_rows(op, result.rows)
        },
        // The verifier allows no stride but one.
        "extract_strided_slice" => |l, op| {
            let (source, shape) = (l.vector_input(op, 0)?, l.result_shape(op)?);
            let strides = source.strides();
            let slice = l.strided(
                &source,
                &shape,
                dot(&list(op, "offsets"), &strides),
                &strides,
            );
            l.give_rows(op, slice.rows)
        },
        "interleave" => |l, op| {
            l.lanewise(op, &|l, x, ty| {
                let picks = (0..ty.lanes()).map(|lane| Some((x[lane as usize % 2], lane / 2)));
                l.compose(ty, &picks.collect::<Vec<_>>())
            })
        },
        "deinterleave" => |l, op| {
            (0..2).try_for_each(|first| {
                l.lanewise_result(op, first as usize, &|l, x, ty| {
                    let picks = (0..ty.lanes()).map(|lane| Some((x[0], first + 2 * lane)));
                    l.compose(ty, &picks.collect::<Vec<_>>())
                })
            })
        },
        "from_elements" => |l, op| {
            let (shape, scalars) = (l.result_shape(op)?, l.inputs(op, 0, usize::MAX));
            let rows = l.rows_of(&shape, &scalars);
            l.give_rows(op, rows)
        },
        "to_elements" => |l, op| {
            let source = l.vector_input(op, 0)?;
            let scalars = l.scalars_of(&source.rows);
            l.define_all(results(op), &scalars)
        },
        _ => return None,
    })
}

impl<'c> Lowerer<'_, 'c> {
    fn broadcast(&mut self, operation: Operation<'c>) -> Reading<()> {
        let shape = self.result_shape(operation)?;
        if !operation.input(0).r#type().is_vector() {
            let (scalar, form) = (self.input(operation, 0), self.form(operation.output())?);
            let row = self.splat(scalar, form.leaf.lanes());
            return self.give_rows(operation, Leaves::from_elem(row, form.leaf_count));
        }
        let source = self.vector_input(operation, 0)?;
        let added = shape.len() - source.shape.len();
        let order: Vec<_> = (0..shape.len())
            .map(|dimension| dimension.checked_sub(added))
            .collect();
        let result = self.permuted(&source, &shape, &order);
        self.give_rows(operation, result.rows)
    }

    /// The first row that a position names, and its lane if it goes so far. Its dynamic indices
    /// start at operand `next`. An index that is out of range gives poison, and so any row.
    fn locate(
        &mut self,
        operation: Operation<'c>,
        shape: &[i64],
        mut next: usize,
    ) -> (Value, Option<Value>) {
        let mut position = self.mixed(operation, &list(operation, "static_position"), &mut next);
        let lane = (position.len() == shape.len())
            .then(|| position.pop().unwrap_or_else(|| self.index(0)));
        let mut row = self.index(0);
        for (&index, stride) in position.iter().zip(strides(outer(shape))) {
            let skipped = self.binary_int(Op::Mul, index, stride);
            row = self.add(row, skipped);
        }
        (row, lane)
    }

    /// Whether a lane may be in its row. One that is not would make the whole result poison.
    fn may_exist(&self, row: Value, lane: Value) -> bool {
        (self.as_bits(lane)).is_none_or(|lane| lane < self.ty(row).lanes().into())
    }

    fn extract(&mut self, operation: Operation<'c>) -> Reading<()> {
        let source = self.lanes_of(operation.input(0).r#type())?;
        let result = self.form(operation.output())?;
        let (first, lane) = self.locate(operation, &source.shape, 1);
        let count = if lane.is_some() { 1 } else { result.leaf_count };
        let mut rows = match self.as_bits(first) {
            Some(first) => self.some_leaves(
                operation.input(0),
                (first as usize).min(source.leaf_count - count),
                count,
            ),
            None => {
                let all = self.leaves(operation.input(0));
                let mut chosen = Leaves::from(&all[..count]);
                for (start, rows) in (0..).step_by(count).zip(all.chunks(count)).skip(1) {
                    let is_named = self.compare_int(IntCondition::Eq, first, start);
                    for (chosen, &row) in chosen.iter_mut().zip(rows) {
                        *chosen = self.select(is_named, row, *chosen);
                    }
                }
                chosen
            }
        };
        if let Some(lane) = lane {
            let ty = source.leaf.scalar();
            rows[0] = match self.may_exist(rows[0], lane) {
                true => self.emit(Op::ExtractLane, ty, &[rows[0], lane]),
                false => self.host.undefined(ty),
            };
            if result.leaf.is_vector() {
                rows[0] = self.splat(rows[0], 1);
            }
        }
        self.give_rows(operation, rows)
    }

    fn insert(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (shape, mut part) = (
            self.result_shape(operation)?,
            self.leaves(operation.input(0)),
        );
        let (first, lane) = self.locate(operation, &shape, 2);
        let mut rows = self.take_leaves(operation.input(1), operation);
        if lane.is_some() && self.ty(part[0]).is_vector() {
            part[0] = self.lane(part[0], 0);
        }
        let starts = match self.as_bits(first) {
            Some(first) if first as usize <= rows.len() - part.len() => {
                first as usize..first as usize + 1
            }
            Some(_) => 0..0,
            None => 0..rows.len(),
        };
        for start in starts.step_by(part.len()) {
            let is_named = self.compare_int(IntCondition::Eq, first, start as i64);
            for (row, &new) in rows[start..].iter_mut().zip(&part) {
                let new = match lane {
                    Some(lane) if self.may_exist(*row, lane) => {
                        self.emit(Op::InsertLane, self.ty(*row), &[*row, new, lane])
                    }
                    Some(_) => *row,
                    None => new,
                };
                *row = self.select(is_named, new, *row);
            }
        }
        self.give_rows(operation, rows)
    }

    /// A negative index stands for poison.
    fn shuffle_outermost(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (a, b) = (
            self.vector_input(operation, 0)?,
            self.vector_input(operation, 1)?,
        );
        let (ty, mask) = (self.ty(a.rows[0]), list(operation, "mask"));
        let length = a.shape.first().copied().unwrap_or(1);
        let find = |&index: &i64| match index {
            ..0 => None,
            _ if index < length => Some((&a, index as usize)),
            _ => Some((&b, (index - length) as usize)),
        };
        if a.shape.len() <= 1 {
            let pick = |found: Option<(&Vector, usize)>| {
                found.map(|(source, lane)| (source.rows[0], lane as u32))
            };
            let row = self.compose(ty, &mask.iter().map(find).map(pick).collect::<Vec<_>>());
            return self.give(operation, row);
        }
        let (count, poison) = (a.rows.len() / length as usize, self.host.undefined(ty));
        let rows = mask.iter().map(find).flat_map(|found| {
            (0..count).map(move |row| {
                found.map_or(poison, |(source, index)| source.rows[index * count + row])
            })
        });
        self.give_rows(operation, rows.collect())
    }

    /// The part lies along the last dimensions of the whole.
    fn insert_slice(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (part, shape) = (
            self.vector_input(operation, 0)?,
            self.result_shape(operation)?,
        );
        let mut rows = self.take_leaves(operation.input(1), operation);
        let (offsets, row_strides) = (list(operation, "offsets"), strides(outer(&shape)));
        let (first_row, first_lane) = (
            dot(&offsets, &row_strides),
            offsets.last().map_or(0, |&lane| lane as u32),
        );
        let inner_strides: Sizes =
            row_strides[row_strides.len() - outer(&part.shape).len()..].into();
        for (position, &new) in positions(outer(&part.shape)).zip(&part.rows) {
            let row = &mut rows[(first_row + dot(&position, &inner_strides)) as usize];
            let pick = |lane: u32| -> Pick {
                let inside = lane
                    .checked_sub(first_lane)
                    .filter(|&inside| i64::from(inside) < part.width());
                Some(inside.map_or((*row, lane), |inside| (new, inside)))
            };
            let picks: Vec<_> = (0..self.ty(*row).lanes()).map(pick).collect();
            *row = self.compose(self.ty(*row), &picks);
        }
        self.give_rows(operation, rows)
    }
}
