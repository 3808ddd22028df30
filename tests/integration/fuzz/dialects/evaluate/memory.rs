//! Buffers, and the `memref` dialect.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

use super::{
    Element, Evaluator, Value, View, points,
    syntax::{DYNAMIC, Op},
    values::{Lane, integers, is_inside, mixed},
};

#[derive(Default)]
pub struct Memory {
    /// A buffer that has been freed is empty.
    pub buffers: Vec<Vec<Lane>>,
    /// The buffer and the position of each element that has been written.
    pub written: BTreeSet<(usize, usize)>,
}

impl Memory {
    pub fn allocate(&mut self, element: Element, sizes: &[i64], contents: Vec<Lane>) -> Value {
        self.buffers.push(contents);
        Value::View(View {
            buffer: self.buffers.len() - 1,
            element,
            offset: 0,
            sizes: sizes.into(),
            strides: row_major(sizes, 1),
        })
    }

    fn position(&self, view: &View, point: &[i64]) -> Result<usize> {
        ensure!(
            is_inside(point, &view.sizes),
            "{point:?} is outside {:?}",
            view.sizes
        );
        let position = (view.offset + dot(point, &view.strides)) as usize;
        ensure!(
            position < self.buffers[view.buffer].len(),
            "the view leaves its buffer"
        );
        Ok(position)
    }

    /// An element of a memref or of a tensor.
    pub fn read(&self, source: &Value, point: &[i64]) -> Result<Lane> {
        match source {
            Value::Array(array) => array.at(point),
            Value::View(view) => Ok(self.buffers[view.buffer][self.position(view, point)?]),
        }
    }

    pub fn write(&mut self, target: &mut Value, point: &[i64], lane: Lane) -> Result<()> {
        match target {
            Value::Array(array) => array.set(point, lane),
            Value::View(view) => {
                let position = self.position(view, point)?;
                self.buffers[view.buffer][position] = lane;
                self.written.insert((view.buffer, position));
                Ok(())
            }
        }
    }

    pub fn copy(&mut self, source: &Value, target: &mut Value) -> Result<()> {
        ensure!(source.sizes() == target.sizes(), "the shapes differ");
        points(source.sizes())
            .try_for_each(|point| self.write(target, &point, self.read(source, &point)?))
    }
}

fn dot(a: &[i64], b: &[i64]) -> i64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The strides of dense rows, whose elements are `innermost` apart.
fn row_major(sizes: &[i64], innermost: i64) -> Vec<i64> {
    let stride = |axis: usize| innermost * sizes[axis + 1..].iter().product::<i64>();
    (0..sizes.len()).map(stride).collect()
}

/// The offsets, sizes and strides of a slice, from the last three groups of operands.
pub fn slice(op: Op, groups: &[Vec<Value>]) -> Result<[Vec<i64>; 3]> {
    let dynamic = &groups[groups.len() - 3..];
    Ok([
        mixed(op.integers("static_offsets"), &dynamic[0])?,
        mixed(op.integers("static_sizes"), &dynamic[1])?,
        mixed(op.integers("static_strides"), &dynamic[2])?,
    ])
}

/// The axes of a slice that its result's type keeps. The rest have a static size of 1.
pub fn kept_axes(op: Op) -> Vec<usize> {
    let mut wanted = op.shape().into_iter().peekable();
    let axes = op.integers("static_sizes").into_iter().enumerate();
    let kept = axes.filter(|(_, size)| wanted.next_if_eq(size).is_some());
    kept.map(|(axis, _)| axis).collect()
}

/// The parts of a list that a `reassociation` groups.
pub fn grouped<'a, T>(op: Op, mut list: &'a [T]) -> Vec<&'a [T]> {
    let lengths = op.group_lengths().into_iter();
    lengths
        .map(|length| list.split_off(..length).unwrap())
        .collect()
}

/// A cast to a static size that the value lacks is undefined.
pub fn check_shape(op: Op, value: &Value) -> Result<()> {
    let fits = |(&stated, size): (&i64, &i64)| stated == DYNAMIC || stated == *size;
    ensure!(
        op.shape().iter().zip(value.sizes()).all(fits),
        "its type has other sizes"
    );
    Ok(())
}

impl Evaluator<'_> {
    pub(super) fn memref(&mut self, op: Op, name: &str, operands: &[Value]) -> Result<Vec<Value>> {
        let result = match (name, operands) {
            ("alloc" | "alloca", sizes) => {
                let sizes = mixed(op.shape(), sizes)?;
                let contents = vec![None; sizes.iter().product::<i64>() as usize];
                Some(self.memory.allocate(op.element(), &sizes, contents))
            }
            ("dealloc", [memref]) => {
                self.memory.buffers[memref.view()?.buffer].clear();
                None
            }
            ("load", [memref, indices @ ..]) => Some(Value::scalar(
                op.element(),
                self.memory.read(memref, &integers(indices)?)?,
            )),
            ("store", [value, memref, indices @ ..]) => {
                self.memory
                    .write(&mut memref.clone(), &integers(indices)?, value.lane())?;
                None
            }
            ("copy", [source, target]) => {
                self.memory.copy(source, &mut target.clone())?;
                None
            }
            ("dim", [memref, axis]) => {
                let size = memref.sizes().get(axis.integer()? as usize);
                Some(Value::index(*size.context("there is no such axis")?))
            }
            (_, [source, rest @ ..]) => {
                let view = Value::View(self.view(op, name, source.view()?.clone(), rest)?);
                check_shape(op, &view)?;
                Some(view)
            }
            _ => bail!("the evaluator lacks it"),
        };
        Ok(Vec::from_iter(result))
    }

    fn view(&self, op: Op, name: &str, mut view: View, rest: &[Value]) -> Result<View> {
        let axes: Vec<(i64, i64)> = match name {
            "cast" => return Ok(view),
            // The offset counts from the start of the buffer, and not of the source.
            "reinterpret_cast" => {
                let [offset, sizes, strides] = slice(op, &self.groups(op))?;
                view.offset = offset[0];
                sizes.into_iter().zip(strides).collect()
            }
            "subview" => {
                let [offsets, sizes, steps] = slice(op, &self.groups(op))?;
                let last =
                    (0..sizes.len()).map(|axis| offsets[axis] + (sizes[axis] - 1) * steps[axis]);
                let is_valid = is_inside(&offsets, &view.sizes)
                    && is_inside(&Vec::from_iter(last), &view.sizes);
                ensure!(is_valid || sizes.contains(&0), "it leaves its source");
                view.offset += dot(&offsets, &view.strides);
                let axis = |axis: usize| (sizes[axis], view.strides[axis] * steps[axis]);
                kept_axes(op).into_iter().map(axis).collect()
            }
            "transpose" => {
                let order = op.map("permutation");
                order
                    .apply(&view.sizes)
                    .into_iter()
                    .zip(order.apply(&view.strides))
                    .collect()
            }
            "expand_shape" => {
                let sizes = mixed(op.integers("static_output_shape"), rest)?;
                let groups = grouped(op, &sizes).into_iter().zip(&view.strides);
                let strides = groups.flat_map(|(sizes, &stride)| row_major(sizes, stride));
                ensure!(
                    sizes.iter().product::<i64>() == view.sizes.iter().product::<i64>(),
                    "the sizes differ"
                );
                sizes.iter().copied().zip(strides).collect()
            }
            "collapse_shape" => {
                let axes = Vec::from_iter(view.sizes.iter().copied().zip(view.strides.clone()));
                grouped(op, &axes)
                    .into_iter()
                    .map(collapse)
                    .collect::<Result<_>>()?
            }
            _ => bail!("the evaluator lacks it"),
        };
        (view.sizes, view.strides) = axes.into_iter().unzip();
        Ok(view)
    }
}

/// One size and stride for several. The stride of an axis of one element means nothing.
fn collapse(axes: &[(i64, i64)]) -> Result<(i64, i64)> {
    let mut long = axes.iter().rev().filter(|(size, _)| *size != 1);
    let (mut total, innermost) = *long.next().unwrap_or(&(1, 1));
    for &(size, stride) in long {
        ensure!(stride == total * innermost, "the axes are not contiguous");
        total *= size;
    }
    Ok((total, innermost))
}
