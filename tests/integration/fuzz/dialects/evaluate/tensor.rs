//! The `tensor` dialect, and the two ways between tensors and memrefs.

use anyhow::{Result, bail, ensure};

use super::{
    Array, Evaluator, Value,
    memory::{check_shape, grouped, kept_axes, slice},
    points,
    syntax::Op,
    values::{integers, is_inside, mixed},
};

/// Where a point of a slice is in the whole.
fn place(point: &[i64], offsets: &[i64], steps: &[i64]) -> Vec<i64> {
    (0..point.len())
        .map(|axis| offsets[axis] + point[axis] * steps[axis])
        .collect()
}

impl Evaluator<'_> {
    pub(super) fn tensor(&mut self, op: Op, name: &str, operands: &[Value]) -> Result<Vec<Value>> {
        let reshaped = |source: &Array, shape: &[i64]| {
            Array::new(source.element, shape, source.lanes.to_vec())
        };
        let result = match (name, operands) {
            ("dim", _) => return self.memref(op, name, operands),
            ("extract", _) => return self.memref(op, "load", operands),
            ("materialize_in_destination", [source, target]) => {
                self.memory.copy(source, &mut target.clone())?;
                return Ok(Vec::new());
            }
            ("to_tensor", [memref]) => Array::build(op.element(), memref.sizes(), |at| {
                self.memory.read(memref, at)
            })?,
            ("empty", sizes) => {
                Array::build(op.element(), &mixed(op.shape(), sizes)?, |_| Ok(None))?
            }
            ("splat", [value, sizes @ ..]) => {
                Array::build(op.element(), &mixed(op.shape(), sizes)?, |_| {
                    Ok(value.lane())
                })?
            }
            ("cast", [source]) => source.array().clone(),
            ("insert", [value, target, indices @ ..]) => {
                let mut result = target.array().clone();
                result.set(&integers(indices)?, value.lane())?;
                result
            }
            ("extract_slice", [source, ..]) => {
                let [offsets, sizes, steps] = slice(op, &self.groups(op))?;
                let whole = Array::build(op.element(), &sizes, |at| {
                    source.array().at(&place(at, &offsets, &steps))
                })?;
                reshaped(
                    &whole,
                    &Vec::from_iter(kept_axes(op).into_iter().map(|axis| sizes[axis])),
                )
            }
            ("insert_slice", [source, target, ..]) => {
                let [offsets, sizes, steps] = slice(op, &self.groups(op))?;
                let (part, mut result) = (reshaped(source.array(), &sizes), target.array().clone());
                for at in points(&sizes) {
                    result.set(&place(&at, &offsets, &steps), part.at(&at)?)?;
                }
                result
            }
            ("collapse_shape", [source]) => {
                let sizes = grouped(op, source.sizes())
                    .into_iter()
                    .map(|group| group.iter().product());
                reshaped(source.array(), &Vec::from_iter(sizes))
            }
            ("expand_shape", [source, sizes @ ..]) => reshaped(
                source.array(),
                &mixed(op.integers("static_output_shape"), sizes)?,
            ),
            ("pad", [source, ..]) => self.pad(op, source.array())?,
            ("concat", parts) => concatenate(op.integer("dim") as usize, parts)?,
            _ => bail!("the evaluator lacks it"),
        };
        let result = result.into();
        // In an `scf.forall`, an insertion has no result of its own.
        if op.results().next().is_some() {
            check_shape(op, &result)?;
        }
        Ok(vec![result])
    }

    fn pad(&mut self, op: Op, source: &Array) -> Result<Array> {
        let groups = self.groups(op);
        let low = mixed(op.integers("static_low"), &groups[1])?;
        let high = mixed(op.integers("static_high"), &groups[2])?;
        let axes = || 0..low.len();
        let shape = Vec::from_iter(axes().map(|axis| low[axis] + source.shape[axis] + high[axis]));
        Array::build(source.element, &shape, |at| {
            let inner = Vec::from_iter(axes().map(|axis| at[axis] - low[axis]));
            match is_inside(&inner, &source.shape) {
                true => source.at(&inner),
                false => Ok(
                    self.region(op, 0, at.iter().copied().map(Value::index).collect())?[0].lane(),
                ),
            }
        })
    }
}

fn concatenate(axis: usize, parts: &[Value]) -> Result<Array> {
    let mut shape = parts[0].sizes().to_vec();
    shape[axis] = parts.iter().map(|part| part.sizes()[axis]).sum();
    Array::build(parts[0].element(), &shape, |at| {
        let (mut at, mut parts) = (at.to_vec(), parts);
        while at[axis] >= parts[0].sizes()[axis] {
            at[axis] -= parts[0].sizes()[axis];
            parts = &parts[1..];
            ensure!(!parts.is_empty(), "the parts end early");
        }
        parts[0].array().at(&at)
    })
}
