//! The `vector` operations that compute, or move lanes about.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::{
    Array, Element, Evaluator, Value, arith, points,
    syntax::Op,
    values::{Lane, integers, is_on, mixed},
};

impl Evaluator<'_> {
    pub(super) fn vector(
        &mut self,
        op: Op,
        name: &str,
        operands: &[Value],
        mask: Option<&Array>,
    ) -> Result<Vec<Value>> {
        if let Some(results) = self.access(op, name, operands, mask)? {
            return Ok(results);
        }
        let arrays = Vec::from_iter(operands.iter().map(Value::array));
        let results = match (name, &arrays[..]) {
            ("mask", _) => return self.masked(op, &arrays),
            ("scan", [source, initial]) => scan(op, source, initial)?.to_vec(),
            ("deinterleave", [source]) => {
                let half = |first| {
                    Array::new(
                        source.element,
                        &op.shape(),
                        source.lanes[first..].iter().copied().step_by(2),
                    )
                };
                vec![half(0), half(1)]
            }
            ("reduction" | "multi_reduction" | "contract" | "outerproduct" | "fma", _) => {
                vec![reduce(op, name, &arrays, mask)?]
            }
            _ => vec![rearrange(op, name, operands)?],
        };
        Ok(results.into_iter().map(Value::from).collect())
    }

    fn masked(&mut self, op: Op, operands: &[&Array]) -> Result<Vec<Value>> {
        let (mask, inner) = (operands[0], op.block(0).operations().next().unwrap());
        let results = match inner.is_last() {
            true => self.operands(inner),
            false => self.operation(inner, Some(mask))?,
        };
        let Some(pass_through) = operands.get(1) else {
            return Ok(results);
        };
        let pick = |at: &[i64]| {
            if is_on(Some(mask), at)? {
                results[0].array()
            } else {
                pass_through
            }
            .at(at)
        };
        Ok(vec![Array::build(op.element(), &op.shape(), pick)?.into()])
    }
}

fn rearrange(op: Op, name: &str, operands: &[Value]) -> Result<Array> {
    let (element, shape) = (op.element(), op.shape());
    let build = |lane: &dyn Fn(&[i64]) -> Result<Lane>| Array::build(element, &shape, lane);
    let below = |bounds: Vec<i64>| {
        build(&|at| {
            Ok(Some(
                at.iter().zip(&bounds).all(|(at, bound)| at < bound).into(),
            ))
        })
    };
    let array = |index: usize| operands[index].array();
    match name {
        "create_mask" => below(integers(operands)?),
        "constant_mask" => below(op.integers("mask_dim_sizes")),
        "step" => build(&|at| Ok(Some(at[0] as u64))),
        "from_elements" => Ok(Array::new(
            element,
            &shape,
            operands.iter().map(Value::lane),
        )),
        "shape_cast" => Ok(Array::new(element, &shape, array(0).lanes.to_vec())),
        "broadcast" => build(&|at| {
            let trailing = at[at.len() - array(0).shape.len()..]
                .iter()
                .zip(&array(0).shape);
            array(0).at(&Vec::from_iter(
                trailing.map(|(&at, &size)| if size == 1 { 0 } else { at }),
            ))
        }),
        "transpose" => build(&|at| {
            let mut from = at.to_vec();
            for (&axis, &at) in op.integers("permutation").iter().zip(at) {
                from[axis as usize] = at;
            }
            array(0).at(&from)
        }),
        "extract" => {
            let position = mixed(op.integers("static_position"), &operands[1..])?;
            build(&|at| array(0).at(&[&position, at].concat()))
        }
        "insert" => {
            let mut offsets = mixed(op.integers("static_position"), &operands[2..])?;
            offsets.resize(shape.len(), 0);
            overlay(array(0), array(1), &offsets)
        }
        "insert_strided_slice" => overlay(array(0), array(1), &op.integers("offsets")),
        "extract_strided_slice" => {
            let mut offsets = op.integers("offsets");
            offsets.resize(shape.len(), 0);
            build(&|at| {
                array(0).at(&Vec::from_iter(
                    at.iter().zip(&offsets).map(|(at, offset)| at + offset),
                ))
            })
        }
        "shuffle" => {
            let (rows, first_rows) = (op.integers("mask"), array(0).shape[0]);
            build(&|at| match rows[at[0] as usize] {
                -1 => Ok(None),
                row if row < first_rows => array(0).at(&[&[row], &at[1..]].concat()),
                row => array(1).at(&[&[row - first_rows], &at[1..]].concat()),
            })
        }
        "interleave" => {
            let pairs = array(0).lanes.iter().zip(array(1).lanes.iter());
            Ok(Array::new(
                element,
                &shape,
                pairs.flat_map(|(&a, &b)| [a, b]),
            ))
        }
        // Every target is little-endian.
        "bitcast" => {
            let width = array(0).element.bits();
            let bits = |&lane: &Lane| (0..width).map(move |bit| Some(lane? >> bit & 1));
            let bits = Vec::from_iter(array(0).lanes.iter().flat_map(bits));
            let join = |bits: &[Lane]| {
                bits.iter()
                    .rev()
                    .try_fold(0, |high, &bit| Some(high << 1 | bit?))
            };
            Ok(Array::new(
                element,
                &shape,
                bits.chunks(element.bits() as usize).map(join),
            ))
        }
        _ => bail!("the evaluator lacks it"),
    }
}

/// `whole`, with `part` laid over its last axes from `offsets` on.
fn overlay(part: &Array, whole: &Array, offsets: &[i64]) -> Result<Array> {
    let mut result = whole.clone();
    for at in points(&part.shape) {
        let mut place = offsets.to_vec();
        for (place, at) in place.iter_mut().rev().zip(at.iter().rev()) {
            *place += at;
        }
        result.set(&place, part.at(&at)?)?;
    }
    Ok(result)
}

fn kind(op: Op) -> String {
    match op.has("kind") {
        true => op
            .printed("kind")
            .replace("#vector.kind<", "")
            .replace('>', ""),
        false => "add".into(),
    }
}

/// The lane of a result, and a value to combine into it.
type Term = (Vec<i64>, Lane);

/// Each point of a space that is on gives one term to one lane of the result.
fn reduce(op: Op, name: &str, operands: &[&Array], mask: Option<&Array>) -> Result<Array> {
    let (ty, shape, first) = (op.element(), op.shape(), operands[0]);
    let product = |a: &[i64], b: &[i64]| {
        let (a, b) = (promote(first, a, ty)?, promote(operands[1], b, ty)?);
        arith::reduce("mul", ty, &[a, b])
    };
    let mut terms = BTreeMap::<Vec<i64>, Vec<Lane>>::new();
    let mut collect = |space: &[i64], term: &dyn Fn(&[i64]) -> Result<Term>| {
        for at in points(space) {
            if is_on(mask, &at)? {
                let (lane, term) = term(&at)?;
                terms.entry(lane).or_default().push(term);
            }
        }
        anyhow::Ok(())
    };
    match name {
        "reduction" => collect(&first.shape, &|at| Ok((Vec::new(), first.at(at)?)))?,
        "multi_reduction" => {
            let reduced = op.integers("reduction_dims");
            collect(&first.shape, &|at| {
                let kept = (0..).zip(at).filter(|(axis, _)| !reduced.contains(axis));
                Ok((kept.map(|(_, &at)| at).collect(), first.at(at)?))
            })?
        }
        "fma" => collect(&shape, &|at| Ok((at.into(), product(at, at)?)))?,
        "outerproduct" => collect(&shape, &|at| Ok((at.into(), product(&at[..1], &at[1..])?)))?,
        _ => {
            let maps = op.maps("indexing_maps");
            let mut space = vec![0; maps[0].dimensions()];
            for (map, operand) in maps.iter().zip(operands) {
                for (axis, &size) in map
                    .plain_dimensions()
                    .into_iter()
                    .flatten()
                    .zip(&operand.shape)
                {
                    space[axis] = size;
                }
            }
            collect(&space, &|at| {
                Ok((
                    maps[2].apply(at),
                    product(&maps[0].apply(at), &maps[1].apply(at))?,
                ))
            })?
        }
    }
    let (accumulator, kind) = (
        operands.get(if name.ends_with("reduction") { 1 } else { 2 }),
        kind(op),
    );
    Array::build(ty, &shape, |at| {
        let mut all = terms.remove(at).unwrap_or_default();
        all.extend(accumulator.map(|each| each.at(at)).transpose()?);
        arith::reduce(&kind, ty, &all)
    })
}

fn promote(operand: &Array, at: &[i64], to: Element) -> Result<Lane> {
    let name = if to.is_float() { "extf" } else { "extsi" };
    let lane = operand
        .at(at)?
        .map(|lane| arith::unary(name, operand.element, to, lane));
    lane.transpose()
}

/// The documentation does not say what an inclusive scan does with its initial value. Upstream's
/// examples leave it out.
fn scan(op: Op, source: &Array, initial: &Array) -> Result<[Array; 2]> {
    let (axis, is_inclusive) = (
        op.integer("reduction_dim") as usize,
        op.integer("inclusive") != 0,
    );
    let kind = kind(op);
    let along = |others: &[i64], at: i64| [&others[..axis], &[at], &others[axis..]].concat();
    let scanned = Array::build(source.element, &source.shape, |at| {
        let others = [&at[..axis], &at[axis + 1..]].concat();
        let earlier = (0..at[axis]).map(|each| source.at(&along(&others, each)));
        let last = if is_inclusive {
            source.at(at)
        } else {
            initial.at(&others)
        };
        arith::reduce(
            &kind,
            source.element,
            &earlier.chain([last]).collect::<Result<Vec<_>>>()?,
        )
    })?;
    let last = Array::build(source.element, &initial.shape, |others| {
        scanned.at(&along(others, source.shape[axis] - 1))
    })?;
    Ok([scanned, last])
}
