//! Contractions of bytes or halves into `i32`, as dot products. Integer sums may take any order.

use dialects::{Factors, Flags, Op, Type};
use lowering::ir::Value;
use rustc_hash::FxHashMap;

use super::{Vector, dot, positions, rearrange::Strided};
use crate::{
    failure::Reading,
    lower::{function::Lowerer, host::Leaves, types::Sizes},
    ops::{
        properties::{Operation, Properties},
        structure,
    },
};

/// A factor before its extension.
struct Side {
    vector: Vector,
    is_unsigned: bool,
    /// How far each loop steps through it.
    strides: Sizes,
    /// The rows of words so far, by the place of their first element.
    packed: FxHashMap<i64, Value>,
}

/// A contraction whose loop `packed` is reduced a word at a time.
struct Product {
    sides: [Side; 2],
    factors: Factors,
    lengths: Sizes,
    packed: usize,
}

impl Product {
    /// The factors in a word.
    fn count(&self) -> i64 {
        (32 / self.factors.bits()).into()
    }

    /// For each step of some loops, where it is in each side. `packed` takes `stride` at a time.
    fn places(&self, loops: &[usize], stride: i64) -> Vec<[i64; 2]> {
        let step = |at: usize| if at == self.packed { stride } else { 1 };
        let shape: Sizes = loops
            .iter()
            .map(|&at| self.lengths[at] / step(at))
            .collect();
        let strides = (self.sides.each_ref())
            .map(|side| Sizes::from_iter(loops.iter().map(|&at| side.strides[at] * step(at))));
        let place = |position: Sizes| strides.each_ref().map(|own| dot(&position, own));
        positions(&shape).map(place).collect()
    }
}

impl<'c> Lowerer<'_, 'c> {
    /// The result's rows, if the contraction suits. `loops` has the loop of each dimension of its
    /// factors and of its result.
    pub(super) fn contract_by_dots(
        &mut self,
        operation: Operation<'c>,
        loops: &[Vec<usize>; 3],
    ) -> Reading<Option<Leaves>> {
        let Some(mut product) = self.as_product(operation, loops)? else {
            return Ok(None);
        };
        let (kept, mut totals) = (&loops[2], self.leaves(operation.input(2)));
        let reduced = Vec::from_iter((0..product.lengths.len()).filter(|at| !kept.contains(at)));
        match kept.split_last() {
            None if self.ty(totals[0]).is_vector() => return Ok(None),
            None => totals[0] = self.dots_to_scalar(&mut product, &reduced, totals[0]),
            Some((&column, &[row])) if self.suits_tiles(&product, [row, column]) => {
                self.dots_in_tiles(&product, &reduced, [row, column], &mut totals);
            }
            Some((&along, others)) => {
                let steps = product.places(&reduced, product.count());
                let lanes = product.lengths[along];
                let apart = product.sides.each_ref().map(|side| side.strides[along]);
                for (total, starts) in totals.iter_mut().zip(product.places(others, 1)) {
                    for step in &steps {
                        let starts = [0, 1].map(|side| starts[side] + step[side]);
                        *total = self.add_dot(&mut product, *total, starts, lanes, apart);
                    }
                }
            }
        }
        Ok(Some(totals))
    }

    fn as_product(
        &mut self,
        operation: Operation<'c>,
        loops: &[Vec<usize>; 3],
    ) -> Reading<Option<Product>> {
        let is_sum = self.combiner(operation, "kind", operation.output())? == Op::Add;
        let is_words = self.form(operation.output())?.leaf.scalar() == Type::I32;
        if !is_sum || !is_words || self.masking.is_some() {
            return Ok(None);
        }
        let depth = loops.iter().flatten().max().map_or(0, |last| last + 1);
        let mut lengths = Sizes::from_elem(1, depth);
        let mut side = |index: usize| -> Reading<Side> {
            let source = operation.input(index);
            let maker = structure::definition(source);
            let name = maker.map_or("", structure::name);
            let narrow = maker.filter(|_| matches!(name, "arith.extsi" | "arith.extui"));
            let vector = self.vector(narrow.map_or(source, |maker| maker.input(0)))?;
            let mut strides = Sizes::from_elem(0, depth);
            for ((&at, &size), stride) in
                loops[index].iter().zip(&vector.shape).zip(vector.strides())
            {
                (lengths[at], strides[at]) = (size, stride);
            }
            Ok(Side {
                vector,
                is_unsigned: name == "arith.extui",
                strides,
                packed: FxHashMap::default(),
            })
        };
        let mut sides = [side(0)?, side(1)?];
        sides.sort_by_key(|side| !side.is_unsigned);
        let kinds = (sides.each_ref())
            .map(|side| (self.ty(side.vector.rows[0]).scalar(), side.is_unsigned));
        let factors = match kinds {
            [(Type::I8, false), (Type::I8, false)] => Factors::SignedBytes,
            [(Type::I8, true), (Type::I8, true)] => Factors::UnsignedBytes,
            [(Type::I8, true), (Type::I8, false)] => Factors::MixedBytes,
            [(Type::I16, false), (Type::I16, false)] => Factors::SignedHalves,
            _ => return Ok(None),
        };
        let fills_words = |&at: &usize| {
            !loops[2].contains(&at) && lengths[at] % i64::from(32 / factors.bits()) == 0
        };
        let packed = (0..depth).rfind(fills_words);
        let packed = packed.filter(|_| self.host.takes(Op::Dot(factors)));
        Ok(packed.map(|packed| Product {
            sides,
            factors,
            lengths,
            packed,
        }))
    }

    /// The lanes run along the packed loop, and are summed at the end.
    fn dots_to_scalar(&mut self, product: &mut Product, reduced: &[usize], start: Value) -> Value {
        let (packed, count) = (product.packed, product.count());
        let lanes = product.lengths[packed] / count;
        let apart = (product.sides.each_ref()).map(|side| side.strides[packed] * count);
        let mut total = self.bits(Type::I32.vector(lanes as u32), 0);
        for starts in product.places(reduced, product.lengths[packed]) {
            total = self.add_dot(product, total, starts, lanes, apart);
        }
        self.reduce_rows(Op::Add, Some(start), &[total], Flags::NONE)
    }

    /// In each side, the first word is at its start, and the others are `apart`.
    fn add_dot(
        &mut self,
        product: &mut Product,
        total: Value,
        starts: [i64; 2],
        lanes: i64,
        apart: [i64; 2],
    ) -> Value {
        let (packed, count) = (product.packed, product.count());
        let [a, b] = [0, 1].map(|index| {
            let (side, start) = (&mut product.sides[index], starts[index]);
            let (vector, within) = (&side.vector, side.strides[packed]);
            *side
                .packed
                .entry(start)
                .or_insert_with(|| match (within, apart[index]) {
                    (_, 0) => {
                        let word = self.words(vector, (0..count).map(|n| start + n * within));
                        let word = self.lane(word, 0);
                        self.splat(word, lanes as u32)
                    }
                    (1, apart) => {
                        let places =
                            (0..lanes * count).map(|n| start + n / count * apart + n % count);
                        self.words(vector, places)
                    }
                    (_, apart) => {
                        let mut rows = Strided::new(vector, lanes, apart);
                        let rows = (0..count)
                            .map(|n| rows.row(self, start + n * within))
                            .collect();
                        self.interleave_to_words(rows)
                    }
                })
        });
        self.emit(Op::Dot(product.factors), self.ty(total), &[total, a, b])
    }

    /// The elements at some places, packed into words.
    fn words(&mut self, vector: &Vector, places: impl Iterator<Item = i64>) -> Value {
        let picks: Vec<_> = places.map(|place| Some(vector.at(place))).collect();
        let row = self.compose(self.ty(vector.rows[0]), &picks);
        self.emit(
            Op::Bitcast,
            Type::I32.vector(self.ty(row).bits() / 32),
            &[row],
        )
    }

    /// Words whose parts come from the same lane of each row.
    fn interleave_to_words(&mut self, mut rows: Vec<Value>) -> Value {
        while rows.len() > 1 {
            let ty = self.ty(rows[0]);
            let interleave = |pair: &[Value]| {
                let pick = |lane: u32| Some((pair[lane as usize % 2], lane / 2));
                let both = self.compose(ty, &Vec::from_iter((0..2 * ty.lanes()).map(pick)));
                self.emit(Op::Bitcast, ty.with_int_lanes(2 * ty.lane_bits()), &[both])
            };
            rows = rows.chunks(2).map(interleave).collect();
        }
        rows[0]
    }

    /// Whether it is a product of rows with rows, in tiles that the target has an instruction for.
    fn suits_tiles(&self, product: &Product, kept: [usize; 2]) -> bool {
        let Product {
            sides,
            lengths,
            packed,
            ..
        } = product;
        let follows = sides
            .each_ref()
            .map(|side| kept.map(|at| side.strides[at] != 0));
        matches!(
            follows,
            [[true, false], [false, true]] | [[false, true], [true, false]]
        ) && sides.iter().all(|side| side.strides[*packed] == 1)
            && kept.iter().all(|&at| lengths[at] % 2 == 0)
            && lengths[*packed] % (2 * product.count()) == 0
            && self.host.takes(Op::MatrixDot(product.factors))
    }

    fn dots_in_tiles(
        &mut self,
        product: &Product,
        reduced: &[usize],
        kept: [usize; 2],
        totals: &mut Leaves,
    ) {
        let (run, ty) = (2 * product.count(), Type::I32.vector(4));
        let steps = product.places(reduced, run);
        // A tile's rows are its first side's, which may be the result's columns.
        let is_turned = product.sides[0].strides[kept[0]] == 0;
        let order = if is_turned {
            [0, 2, 1, 3]
        } else {
            [0, 1, 2, 3]
        };
        let columns = product.lengths[kept[1]];
        for (row, pair) in (0..).step_by(2).zip(totals.chunks_mut(2)) {
            let mut tiles = Vec::new();
            for column in (0..columns).step_by(2) {
                let picks = order.map(|n| Some((pair[n / 2], column as u32 + n as u32 % 2)));
                let mut tile = self.compose(ty, &picks);
                for step in &steps {
                    let [a, b] = [0, 1].map(|index| {
                        let side = &product.sides[index];
                        let [down, across] = kept.map(|at| side.strides[at]);
                        let start = step[index] + row * down + column * across;
                        let place = |n: i64| start + n / run * (down + across) + n % run;
                        self.words(&side.vector, (0..2 * run).map(place))
                    });
                    tile = self.emit(Op::MatrixDot(product.factors), ty, &[tile, a, b]);
                }
                tiles.push(tile);
            }
            for (half, total) in pair.iter_mut().enumerate() {
                let pick = |lane: usize| Some((tiles[lane / 2], order[2 * half + lane % 2] as u32));
                *total = self.compose(ty, &Vec::from_iter((0..columns as usize).map(pick)));
            }
        }
    }
}
