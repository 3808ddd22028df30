//! Structured operations, on memrefs or tensors: a nest of loops around a scalar body.

use anyhow::{Context, Result, bail, ensure};

use super::{Evaluator, Value, points, syntax::Op};

/// How an operand is indexed.
enum Indexing {
    Map(super::syntax::Map),
    /// By one loop for each axis.
    Loops(Vec<usize>),
}

impl Indexing {
    fn loops(&self) -> Vec<Option<usize>> {
        match self {
            Self::Map(map) => map.plain_dimensions(),
            Self::Loops(loops) => loops.iter().copied().map(Some).collect(),
        }
    }

    fn at(&self, counters: &[i64]) -> Vec<i64> {
        match self {
            Self::Map(map) => map.apply(counters),
            Self::Loops(loops) => loops.iter().map(|&each| counters[each]).collect(),
        }
    }
}

fn indexings(op: Op, name: &str, operands: &[Value]) -> Result<Vec<Indexing>> {
    let all = |operand: &Value| Vec::from_iter(0..operand.sizes().len());
    let without_listed = |operand| {
        let (mut loops, listed) = (all(operand), op.integers("dimensions"));
        loops.retain(|&each| !listed.contains(&(each as i64)));
        loops
    };
    let loops = match (name, operands) {
        ("generic", _) => {
            return Ok(op
                .maps("indexing_maps")
                .into_iter()
                .map(Indexing::Map)
                .collect());
        }
        ("fill" | "copy" | "add" | "sub" | "mul", _) => operands.iter().map(all).collect(),
        ("matmul", _) => vec![vec![0, 2], vec![2, 1], vec![0, 1]],
        ("broadcast", [_, result]) => vec![without_listed(result), all(result)],
        ("reduce", [source, _]) => vec![all(source), without_listed(source)],
        // Axis `i` of the result is axis `permutation[i]` of the source.
        ("transpose", [source, _]) => {
            vec![
                all(source),
                op.integers("permutation")
                    .iter()
                    .map(|&each| each as usize)
                    .collect(),
            ]
        }
        _ => bail!("the evaluator lacks it"),
    };
    Ok(loops.into_iter().map(Indexing::Loops).collect())
}

impl Evaluator<'_> {
    pub(super) fn linalg(
        &mut self,
        op: Op,
        name: &str,
        mut operands: Vec<Value>,
    ) -> Result<Vec<Value>> {
        if name == "index" {
            let counters = self.counters.last().context("no loop is around it")?;
            return Ok(vec![Value::index(counters[op.integer("dim") as usize])]);
        }
        let indexings = indexings(op, name, &operands)?;
        let mut bounds = std::collections::BTreeMap::new();
        for (indexing, operand) in indexings.iter().zip(&operands) {
            for (each, &size) in indexing.loops().into_iter().zip(operand.sizes()) {
                let bound = each.map_or(size, |each| *bounds.entry(each).or_insert(size));
                ensure!(bound == size, "the operands disagree on a loop's bound");
            }
        }
        for counters in points(&Vec::from_iter(bounds.into_values())) {
            let places = Vec::from_iter(indexings.iter().map(|each| each.at(&counters)));
            let read = |(operand, at): (&Value, &Vec<i64>)| {
                Ok(Value::scalar(
                    operand.element(),
                    self.memory.read(operand, at)?,
                ))
            };
            let elements = operands
                .iter()
                .zip(&places)
                .map(read)
                .collect::<Result<_>>()?;
            self.counters.push(counters);
            let yielded = self.region(op, 0, elements)?;
            self.counters.pop();
            for ((output, at), value) in operands
                .iter_mut()
                .zip(&places)
                .rev()
                .zip(yielded.iter().rev())
            {
                self.memory.write(output, at, value.lane())?;
            }
        }
        Ok(operands.split_off(operands.len() - op.results().count()))
    }
}
