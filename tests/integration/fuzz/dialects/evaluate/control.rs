//! Loops and branches, in `scf` and `affine`.

use anyhow::{Result, bail, ensure};

use super::{
    Evaluator, Value, points,
    syntax::Op,
    values::{integers, mixed},
};

/// The values in a half-open range. They are mathematical integers, so no step wraps.
fn steps(from: i128, to: i128, step: i128) -> Result<Vec<i128>> {
    ensure!(step > 0, "a step must be positive");
    let all = (0..).map(|count| from + count * step);
    Ok(all.take_while(|&each| each < to).collect())
}

/// The counters of each iteration of a nest.
fn iterations([from, to, step]: [Vec<i64>; 3]) -> Result<Vec<Vec<Value>>> {
    let axis = |axis: usize| steps(from[axis].into(), to[axis].into(), step[axis].into());
    let axes = (0..from.len()).map(axis).collect::<Result<Vec<_>>>()?;
    let counts = Vec::from_iter(axes.iter().map(|axis| axis.len() as i64));
    let counters = |point: Vec<i64>| {
        let values = point
            .into_iter()
            .zip(&axes)
            .map(|(at, axis)| axis[at as usize]);
        values.map(|value| Value::index(value as i64)).collect()
    };
    Ok(points(&counts).map(counters).collect())
}

impl Evaluator<'_> {
    pub(super) fn scf(&mut self, op: Op, name: &str, operands: Vec<Value>) -> Result<Vec<Value>> {
        match name {
            "for" => {
                let ty = operands[0].element();
                let number = |value: &Value| match op.has("unsignedCmp") {
                    true => value.integer().map(|each| i128::from(ty.wrap(each.into()))),
                    false => value.integer().map(i128::from),
                };
                let all = steps(
                    number(&operands[0])?,
                    number(&operands[1])?,
                    number(&operands[2])?,
                )?;
                let counters = all
                    .into_iter()
                    .map(|each| Value::scalar(ty, Some(ty.wrap(each))));
                self.repeat(op, counters, operands[3..].to_vec())
            }
            "while" => {
                let mut carried = operands;
                loop {
                    let mut passed = self.region(op, 0, carried)?;
                    if passed.remove(0).integer()? == 0 {
                        return Ok(passed);
                    }
                    carried = self.region(op, 1, passed)?;
                }
            }
            "if" => match usize::from(operands[0].integer()? == 0) {
                arm if op.has_block(arm) => self.region(op, arm, Vec::new()),
                _ => Ok(Vec::new()),
            },
            "index_switch" => {
                let value = operands[0].integer()?;
                let case = op.integers("cases").iter().position(|&each| each == value);
                self.region(op, case.map_or(0, |case| case + 1), Vec::new())
            }
            "execute_region" => self.region(op, 0, Vec::new()),
            "parallel" => {
                let groups = self.groups(op);
                let mut totals = groups[3].clone();
                for counters in iterations([
                    integers(&groups[0])?,
                    integers(&groups[1])?,
                    integers(&groups[2])?,
                ])? {
                    let reduce = self.block(op.block(0), counters)?;
                    for (index, term) in self.operands(reduce).into_iter().enumerate() {
                        totals[index] = self
                            .region(reduce, index, vec![totals[index].clone(), term])?
                            .remove(0);
                    }
                }
                Ok(totals)
            }
            "forall" => {
                let groups = self.groups(op);
                let mut outputs = groups[3].clone();
                let bounds = |name, group: usize| mixed(op.integers(name), &groups[group]);
                for counters in iterations([
                    bounds("staticLowerBound", 0)?,
                    bounds("staticUpperBound", 1)?,
                    bounds("staticStep", 2)?,
                ])? {
                    let exit = self.block(op.block(0), [counters, groups[3].clone()].concat())?;
                    let shared = Vec::from_iter(op.block(0).arguments());
                    let shared = &shared[shared.len() - outputs.len()..];
                    for insertion in exit.block(0).operations() {
                        let target = insertion.operands().nth(1);
                        let output =
                            &mut outputs[shared.iter().position(|&id| Some(id) == target).unwrap()];
                        let operands = [self.operands(insertion).remove(0), output.clone()];
                        *output = self.tensor(insertion, "insert_slice", &operands)?.remove(0);
                    }
                }
                Ok(outputs)
            }
            _ => bail!("the evaluator lacks it"),
        }
    }

    fn repeat(
        &mut self,
        op: Op,
        mut counters: impl Iterator<Item = Value>,
        carried: Vec<Value>,
    ) -> Result<Vec<Value>> {
        counters.try_fold(carried, |carried, counter| {
            self.region(op, 0, [vec![counter], carried].concat())
        })
    }

    pub(super) fn affine(
        &mut self,
        op: Op,
        name: &str,
        operands: Vec<Value>,
    ) -> Result<Vec<Value>> {
        let apply = |map, inputs: &[Value]| anyhow::Ok(op.map(map).apply(&integers(inputs)?));
        let index = |value: Option<i64>| Ok(vec![Value::index(value.expect("a map has a result"))]);
        match name {
            "apply" | "min" => index(apply("map", &operands)?.into_iter().min()),
            "max" => index(apply("map", &operands)?.into_iter().max()),
            "load" | "store" => {
                let (leading, inputs) = operands.split_at(1 + usize::from(name == "store"));
                let indices = apply("map", inputs)?.into_iter().map(Value::index);
                self.memref(op, name, &[leading, &Vec::from_iter(indices)].concat())
            }
            "for" => {
                let groups = self.groups(op);
                let from = apply("lowerBoundMap", &groups[0])?
                    .into_iter()
                    .max()
                    .unwrap();
                let to = apply("upperBoundMap", &groups[1])?
                    .into_iter()
                    .min()
                    .unwrap();
                let all = steps(from.into(), to.into(), op.integer("step").into())?;
                self.repeat(
                    op,
                    all.into_iter().map(|each| Value::index(each as i64)),
                    groups[2].clone(),
                )
            }
            _ => bail!("the evaluator lacks it"),
        }
    }
}
