//! `vector.contract` and `vector.outerproduct`.
//!
//! Each element of the result takes its products in order. In a sum of floats, each joins by one
//! fused multiply-add; but where the result is a scalar, they are all formed first.

use dialects::{Flags, Op};
use lowering::ir::Value;
use melior::ir::{TypeLike, ValueLike, operation::OperationLike};

use super::{Vector, dot, outer, positions, rearrange::Strided, width};
use crate::{
    failure::Reading,
    lower::{
        affine::Map,
        function::Lowerer,
        host::Leaves,
        types::{Sizes, element, width as bits_of},
    },
    ops::properties::{Contents, Operation, Properties},
};

/// The most products in a contraction, since it is unrolled.
const MAX_PRODUCTS: i64 = 1 << 21;

/// A factor or a mask, with the loop that each of its dimensions follows.
struct Indexed {
    vector: Vector,
    loops: Vec<usize>,
}

/// How many steps each loop takes, unless that is too many.
fn lengths(operands: &[Indexed]) -> Reading<Sizes> {
    let last = operands.iter().flat_map(|each| &each.loops).max();
    let mut lengths = Sizes::from_elem(1, last.map_or(0, |last| last + 1));
    for each in operands {
        for (&at, &size) in each.loops.iter().zip(&each.vector.shape) {
            lengths[at] = size;
        }
    }
    if lengths.iter().copied().fold(1, i64::saturating_mul) > MAX_PRODUCTS {
        return Err(format!(
            "a contraction may form at most {MAX_PRODUCTS} products; tile it first"
        ));
    }
    Ok(lengths)
}

impl<'c> Lowerer<'_, 'c> {
    pub(super) fn contract(&mut self, operation: Operation<'c>) -> Reading<()> {
        let maps = operation.property("indexing_maps").expect("it has maps");
        let maps: Vec<_> = maps.elements().map(Map::of).collect();
        let loops = |index: usize| maps[index].dimensions().flatten().collect::<Vec<_>>();
        let mut factors = Vec::new();
        for index in 0..2 {
            let vector = self.promoted(operation, index)?;
            factors.push(Indexed {
                vector,
                loops: loops(index),
            });
        }
        lengths(&factors)?;
        if let Some(rows) = self.contract_by_dots(operation, &[0, 1, 2].map(loops))? {
            return self.give_rows(operation, rows);
        }
        let start = self.leaves(operation.input(2));
        self.accumulate(operation, factors, &loops(2), Some(start))
    }

    pub(super) fn outer_product(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (mut factors, mut kept) = (Vec::new(), Vec::new());
        for index in 0..2 {
            let vector = self.vector_input(operation, index)?;
            let loops = vec![index; vector.shape.len()];
            kept.extend(&loops);
            factors.push(Indexed { vector, loops });
        }
        let start = (operation.operand_count() > 2).then(|| self.leaves(operation.input(2)));
        self.accumulate(operation, factors, &kept, start)
    }

    /// A factor with the lanes of the result. Integers are signed.
    fn promoted(&mut self, operation: Operation<'c>, index: usize) -> Reading<Vector> {
        let (form, result) = (
            self.form(operation.input(index))?,
            self.form(operation.output())?,
        );
        let (mut factor, to) = (self.vector_input(operation, index)?, result.leaf);
        for row in &mut factor.rows {
            let exact = self.as_float(*row, &form);
            let ty = self.ty(exact);
            let [have, want] = [&form, &result].map(|each| bits_of(element(each.source)));
            let resized = ty.with_element(to.element());
            *row = match (ty.is_float(), to.is_float()) {
                _ if form.is_wide && have > want => return Err(form.unsupported()),
                (true, true) if result.is_wide && have < want => {
                    self.effect(Op::FExt.into(), resized, &[exact])
                }
                (false, false) if result.is_wide && have < want => {
                    self.effect(Op::SExt.into(), resized, &[exact])
                }
                (true, true) => self.convert_float(exact, to),
                (false, false) => self.resize(exact, to.lane_bits(), Op::SExt),
                _ => return Err("a contraction cannot mix floats and integers".into()),
            };
        }
        Ok(factor)
    }

    /// Combines the products into the result, whose dimensions follow the loops `kept`.
    fn accumulate(
        &mut self,
        operation: Operation<'c>,
        mut operands: Vec<Indexed>,
        kept: &[usize],
        start: Option<Leaves>,
    ) -> Reading<()> {
        let op = self.combiner(operation, "kind", operation.output())?;
        let lengths = lengths(&operands)?;
        let loops = Vec::from_iter(0..lengths.len());
        operands.extend(self.take_mask().map(|vector| Indexed {
            vector,
            loops: loops.clone(),
        }));

        // The loops that are reduced go outermost, and the last of all runs along the lanes.
        let order: Vec<_> = (loops
            .iter()
            .filter(|at| !kept.contains(at))
            .chain(kept)
            .copied())
        .collect();
        let space: Sizes = order.iter().map(|&at| lengths[at]).collect();
        let operands: Vec<_> = (operands
            .into_iter()
            .map(|each| self.laid_along(each, &order)))
        .collect();
        let mut rows: Vec<_> = (operands
            .iter()
            .map(|(vector, strides)| Strided::new(vector, width(&space), width(strides))))
        .collect();
        let multiply = if self.ty(operands[0].0.rows[0]).is_float() {
            Op::FMul
        } else {
            Op::Mul
        };
        let has_start = start.is_some();
        let mut totals = start.unwrap_or_default();
        let mut products = Leaves::new();
        for (step, position) in positions(outer(&space)).enumerate() {
            let inputs = (rows.iter_mut().zip(&operands))
                .map(|(rows, (_, strides))| rows.row(self, dot(&position, strides)));
            let inputs: Leaves = inputs.collect();
            let (factors, mask) = inputs.split_at(2);
            if kept.is_empty() || !has_start {
                let product = self.binary(multiply, factors[0], factors[1]);
                products.push(match mask {
                    [_] if has_start => self.neutralize(op, mask, &[product])[0],
                    _ => product,
                });
            } else {
                let row = step % totals.len();
                let next = self.multiply_and(op, multiply, factors, totals[row]);
                totals[row] = mask
                    .first()
                    .map_or(next, |&mask| self.select(mask, next, totals[row]));
            }
        }
        if !has_start {
            totals = products;
        } else if kept.is_empty() {
            let is_vector = operation.output().r#type().is_vector();
            let start = if is_vector {
                self.lane(totals[0], 0)
            } else {
                totals[0]
            };
            let total = self.reduce_rows(op, Some(start), &products, Flags::NONE);
            totals[0] = if is_vector {
                self.splat(total, 1)
            } else {
                total
            };
        }
        self.give_rows(operation, totals)
    }

    /// An operand whose rows follow the last loop of `order`, if any of its dimensions does, and
    /// how far each of those loops steps through it.
    fn laid_along(
        &mut self,
        Indexed {
            mut vector,
            mut loops,
        }: Indexed,
        order: &[usize],
    ) -> (Vector, Sizes) {
        if let Some(along) = loops.iter().position(|at| Some(at) == order.last()) {
            let moved: Vec<_> = (0..loops.len())
                .filter(|&at| at != along)
                .chain([along])
                .collect();
            vector = self.reordered(&vector, &moved);
            loops[along..].rotate_left(1);
        }
        let own = vector.strides();
        let stride = |at| {
            loops
                .iter()
                .position(|each| each == at)
                .map_or(0, |dimension| own[dimension])
        };
        (vector, order.iter().map(stride).collect())
    }

    fn multiply_and(&mut self, op: Op, multiply: Op, factors: &[Value], total: Value) -> Value {
        if op == Op::FAdd {
            return self.flagged(Op::Fma, &[factors[0], factors[1], total], Flags::NONE);
        }
        let product = self.binary(multiply, factors[0], factors[1]);
        self.binary(op, product, total)
    }
}
