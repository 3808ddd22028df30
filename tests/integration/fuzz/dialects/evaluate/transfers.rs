//! The `vector` operations that read or write a memref or a tensor.

use anyhow::Result;

use super::{
    Array, Evaluator, Value, points,
    syntax::Op,
    values::{integers, is_on},
};

/// For each lane in order, the element that it reads or writes, if any.
type Places = Vec<Option<Vec<i64>>>;

/// An operation's mask, and that of the `vector.mask` around it.
type Masks<'a> = [Option<&'a Array>; 2];

fn are_on(masks: Masks, lane: &[i64]) -> Result<bool> {
    Ok(is_on(masks[0], lane)? && is_on(masks[1], lane)?)
}

fn transfer_places(
    op: Op,
    shape: &[i64],
    source: &Value,
    start: &[Value],
    masks: Masks,
) -> Result<Places> {
    let (start, in_bounds) = (integers(start)?, op.integers("in_bounds"));
    // Each axis of the source that the vector runs along, with the vector's axis. A mask's axes
    // are in this order, and it has none for a broadcast.
    let along = op
        .map("permutation_map")
        .plain_dimensions()
        .into_iter()
        .enumerate();
    let mut axes = Vec::from_iter(along.filter_map(|(own, axis)| Some((axis?, own))));
    axes.sort();
    let place = |lane: Vec<i64>| {
        let mut place = start.clone();
        let mut is_taken = are_on(
            masks,
            &Vec::from_iter(axes.iter().map(|&(_, own)| lane[own])),
        )?;
        for &(axis, own) in &axes {
            place[axis] = place[axis].saturating_add(lane[own]);
            is_taken &= in_bounds[own] != 0 || place[axis] < source.sizes()[axis];
        }
        Ok(is_taken.then_some(place))
    };
    points(shape).map(place).collect()
}

/// `distance` says how far a lane that is on lies from the start, along the last axes.
fn places(
    shape: &[i64],
    start: &[Value],
    masks: Masks,
    mut distance: impl FnMut(&[i64]) -> Result<Vec<i64>>,
) -> Result<Places> {
    let start = integers(start)?;
    let place = |lane: Vec<i64>| {
        if !are_on(masks, &lane)? {
            return Ok(None);
        }
        let mut place = start.clone();
        for (at, step) in place
            .iter_mut()
            .rev()
            .zip(distance(&lane)?.into_iter().rev())
        {
            *at += step;
        }
        Ok(Some(place))
    };
    points(shape).map(place).collect()
}

fn neighbours(lane: &[i64]) -> Result<Vec<i64>> {
    Ok(lane.to_vec())
}

/// The lanes that are on take one element after another.
fn packed() -> impl FnMut(&[i64]) -> Result<Vec<i64>> {
    let mut counts = 0..;
    move |_| Ok(Vec::from_iter(counts.next()))
}

impl Evaluator<'_> {
    /// Nothing for an operation that is no access.
    pub(super) fn access(
        &mut self,
        op: Op,
        name: &str,
        operands: &[Value],
        outer: Option<&Array>,
    ) -> Result<Option<Vec<Value>>> {
        let listed = |indices: &Value| {
            let indices = indices.array().clone();
            move |lane: &[i64]| Ok(vec![indices.integer_at(lane)?])
        };
        Ok(Some(match (name, operands) {
            ("transfer_read", [source, ..]) => {
                let groups = self.groups(op);
                let masks = [groups[3].first().map(Value::array), outer];
                let places = transfer_places(op, &op.shape(), source, &groups[1], masks)?;
                let padding = Array::build(op.element(), &op.shape(), |_| Ok(groups[2][0].lane()))?;
                self.load(source, places, &padding)?
            }
            ("transfer_write", [vector, target, ..]) => {
                let groups = self.groups(op);
                let masks = [groups[3].first().map(Value::array), outer];
                self.store(
                    target,
                    transfer_places(op, vector.sizes(), target, &groups[2], masks)?,
                    vector,
                )?
            }
            ("load", [source, start @ ..]) => {
                let nothing = Array::build(op.element(), &op.shape(), |_| Ok(None))?;
                self.load(
                    source,
                    places(&op.shape(), start, [None; 2], neighbours)?,
                    &nothing,
                )?
            }
            ("store", [vector, target, start @ ..]) => self.store(
                target,
                places(vector.sizes(), start, [None; 2], neighbours)?,
                vector,
            )?,
            ("gather" | "scatter", [base, start @ .., indices, mask, vector]) => {
                let places = places(
                    vector.sizes(),
                    start,
                    [Some(mask.array()), outer],
                    listed(indices),
                )?;
                match name {
                    "gather" => self.load(base, places, vector.array())?,
                    _ => self.store(base, places, vector)?,
                }
            }
            (
                "maskedload" | "maskedstore" | "expandload" | "compressstore",
                [base, start @ .., mask, vector],
            ) => {
                let masks = [Some(mask.array()), outer];
                let places = match name.starts_with("masked") {
                    true => places(vector.sizes(), start, masks, neighbours)?,
                    false => places(vector.sizes(), start, masks, packed())?,
                };
                match name.ends_with("load") {
                    true => self.load(base, places, vector.array())?,
                    false => self.store(base, places, vector)?,
                }
            }
            _ => return Ok(None),
        }))
    }

    fn load(&self, source: &Value, places: Places, otherwise: &Array) -> Result<Vec<Value>> {
        let lane = |(place, &other): (Option<Vec<i64>>, _)| {
            place.map_or(Ok(other), |at| self.memory.read(source, &at))
        };
        let lanes: Result<Vec<_>> = places
            .into_iter()
            .zip(otherwise.lanes.iter())
            .map(lane)
            .collect();
        Ok(vec![
            Array::new(otherwise.element, &otherwise.shape, lanes?).into(),
        ])
    }

    /// Returns the new tensor, if the target is one.
    fn store(&mut self, target: &Value, places: Places, vector: &Value) -> Result<Vec<Value>> {
        let mut target = target.clone();
        for (place, &lane) in places.into_iter().zip(vector.array().lanes.iter()) {
            place.map_or(Ok(()), |at| self.memory.write(&mut target, &at, lane))?;
        }
        Ok(vec![target])
    }
}
