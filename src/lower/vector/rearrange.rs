//! Moves elements between rows. Every change of shape comes down to these few methods.

use dialects::{Constant, Op, Type};
use lowering::ir::Value;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Vector, dot, outer, positions, width};
use crate::lower::{function::Lowerer, host::Leaves, types::Sizes};

/// A row and one of its lanes, or `None` where any value will do.
pub type Pick = Option<(Value, u32)>;

/// An insert costs as much as its row is long, so longer rows are joined from pieces.
const MAX_INSERTS: usize = 16;

/// Elements of a vector that lie at regular distances, as rows that are built when first needed.
pub struct Strided<'v> {
    source: &'v Vector,
    lanes: i64,
    step: i64,
    built: FxHashMap<i64, Value>,
}

impl<'v> Strided<'v> {
    pub fn new(source: &'v Vector, lanes: i64, step: i64) -> Self {
        Self {
            source,
            lanes,
            step,
            built: FxHashMap::default(),
        }
    }

    /// The row whose first element is at this place.
    pub fn row(&mut self, l: &mut Lowerer, start: i64) -> Value {
        let (row, lane) = self.source.at(start);
        if lane == 0 && self.lanes == self.source.width() && (self.step == 1 || self.lanes == 1) {
            return row;
        }
        *self.built.entry(start).or_insert_with(|| {
            if self.step == 0 {
                let scalar = l.lane(row, lane);
                return l.splat(scalar, self.lanes as u32);
            }
            let picks = (0..self.lanes).map(|lane| Some(self.source.at(start + lane * self.step)));
            l.compose(l.ty(row), &picks.collect::<Vec<_>>())
        })
    }
}

impl Lowerer<'_, '_> {
    /// The vector whose element at each position is at `start + position · strides` in `source`.
    pub fn strided(
        &mut self,
        source: &Vector,
        shape: &[i64],
        start: i64,
        strides: &[i64],
    ) -> Vector {
        let mut rows = Strided::new(source, width(shape), width(strides));
        let rows =
            positions(outer(shape)).map(|position| rows.row(self, start + dot(&position, strides)));
        Vector {
            rows: rows.collect(),
            shape: shape.into(),
        }
    }

    /// The same elements in the same order.
    pub fn reshaped(&mut self, source: &Vector, shape: &[i64]) -> Vector {
        self.strided(source, shape, 0, &super::strides(shape))
    }

    /// Each dimension of the result is the one of `source` that `order` names, or else repeats it.
    pub fn permuted(&mut self, source: &Vector, shape: &[i64], order: &[Option<usize>]) -> Vector {
        let own = source.strides();
        let stride = |from: &Option<usize>| {
            from.filter(|&from| source.shape[from] > 1)
                .map_or(0, |from| own[from])
        };
        let mut strides: Sizes = order.iter().map(stride).collect();
        if let Some(turned) = self.turned(source, width(&strides), width(shape)) {
            let last = own.len() - 1;
            for (stride, from) in strides.iter_mut().zip(order) {
                match *from {
                    Some(from) if from == last => *stride = turned.width(),
                    Some(from) if from == last - 1 => *stride = 1,
                    _ => {}
                }
            }
            return self.strided(&turned, shape, 0, &strides);
        }
        self.strided(source, shape, 0, &strides)
    }

    /// `source` with its last two dimensions swapped, if its columns are wanted and interleaves
    /// can make them. Each round rotates the bits of every element's place left by one.
    fn turned(&mut self, source: &Vector, step: i64, lanes: i64) -> Option<Vector> {
        let &[.., height, width] = &source.shape[..] else {
            return None;
        };
        let fits = |side: i64| side > 1 && side.count_ones() == 1;
        (fits(height) && fits(width) && step == width && lanes == height).then_some(())?;
        let halves = [0, width / 2].map(|first| {
            Vec::from_iter(
                (0..width).map(|lane| Some((first + lane / 2 + lane % 2 * width) as u32)),
            )
        });
        let mut all = Leaves::new();
        for matrix in source.rows.chunks(height as usize) {
            let mut rows = matrix.to_vec();
            for _ in 0..height.ilog2() {
                let (upper, lower) = rows.split_at(rows.len() / 2);
                let pairs = upper
                    .iter()
                    .zip(lower)
                    .flat_map(|pair| halves.iter().map(move |lanes| (pair, lanes)));
                rows = pairs
                    .map(|((&a, &b), lanes)| self.shuffle(a, b, lanes))
                    .collect();
            }
            all.extend(rows);
        }
        let (mut shape, rank) = (source.shape.clone(), source.shape.len());
        let reordered = Vector {
            shape: shape.clone(),
            rows: all,
        };
        shape.swap(rank - 2, rank - 1);
        Some(self.reshaped(&reordered, &shape))
    }

    /// The listed lanes of two rows of one type, which are numbered through.
    fn shuffle(&mut self, a: Value, b: Value, lanes: &[Option<u32>]) -> Value {
        let ty = self.ty(a).vector(lanes.len() as u32);
        let lanes = lanes
            .iter()
            .map(|lane| lane.map_or(Constant::ANY_LANE, u128::from));
        let mask = self.host.constant(ty.with_int_lanes(32), lanes.collect());
        self.emit(Op::Shuffle, ty, &[a, b, mask])
    }

    /// A row with the lanes of `like`'s type that `picks` names.
    pub fn compose(&mut self, like: Type, picks: &[Pick]) -> Value {
        let ty = like.vector(picks.len() as u32);
        let mut sources = SmallVec::<[Value; 3]>::new();
        for &(row, _) in picks.iter().flatten() {
            if sources.len() < 3 && !sources.contains(&row) {
                sources.push(row);
            }
        }
        let is_in_place = |(lane, pick): (u32, &Pick)| pick.is_none_or(|(_, own)| own == lane);
        let (a, b) = match sources[..] {
            [] => return self.host.undefined(ty),
            [row] if self.ty(row) == ty && (0..).zip(picks).all(is_in_place) => return row,
            [row] => (row, self.host.undefined(self.ty(row))),
            [a, b] => (a, b),
            _ => return self.compose_from_many(ty, picks),
        };
        let width = self.ty(a).lanes().max(self.ty(b).lanes());
        let lanes = picks
            .iter()
            .map(|pick| pick.map(|(row, lane)| if row == a { lane } else { width + lane }));
        let [first, second] = [a, b].map(|row| {
            let own = self.ty(row).lanes();
            match own == width {
                true => row,
                false => self.compose(
                    like,
                    &Vec::from_iter((0..width).map(|lane| (lane < own).then_some((row, lane)))),
                ),
            }
        });
        self.shuffle(first, second, &lanes.collect::<Vec<_>>())
    }

    fn compose_from_many(&mut self, ty: Type, picks: &[Pick]) -> Value {
        let row_of = |pick: &Pick| pick.map(|(row, _)| row);
        let runs = picks.chunk_by(|a, b| row_of(a) == row_of(b)).count();
        if 2 * runs > picks.len() && picks.len() <= MAX_INSERTS {
            let scalar = |pick: &Pick| match *pick {
                Some((row, lane)) => self.lane(row, lane),
                None => self.host.undefined(ty.scalar()),
            };
            let scalars: Vec<_> = picks.iter().map(scalar).collect();
            return self.row_of(&scalars);
        }
        let (low, high) = picks.split_at(picks.len().next_power_of_two() / 2);
        let halves = [low, high].map(|half| self.compose(ty, half));
        self.join(halves)
    }

    fn join(&mut self, halves: [Value; 2]) -> Value {
        let lanes = |row| (0..self.ty(row).lanes()).map(move |lane| Some((row, lane)));
        let picks: Vec<_> = halves.into_iter().flat_map(lanes).collect();
        self.compose(self.ty(halves[0]), &picks)
    }

    /// The row of these scalars.
    pub fn row_of(&mut self, scalars: &[Value]) -> Value {
        let ty = self.ty(scalars[0]).vector(scalars.len() as u32);
        if scalars.iter().all(|&scalar| scalar == scalars[0]) {
            return self.splat(scalars[0], ty.lanes());
        } else if let Some(lanes) = scalars.iter().map(|&scalar| self.as_bits(scalar)).collect() {
            return self.host.constant(ty, lanes);
        } else if scalars.len() > MAX_INSERTS {
            let (low, high) = scalars.split_at(scalars.len().next_power_of_two() / 2);
            let halves = [low, high].map(|half| self.row_of(half));
            return self.join(halves);
        }
        (0..)
            .zip(scalars)
            .fold(self.host.undefined(ty), |row, (lane, &scalar)| {
                let lane = self.index(lane);
                self.emit(Op::InsertLane, ty, &[row, scalar, lane])
            })
    }

    /// The rows of a vector of this shape that has these elements.
    pub fn rows_of(&mut self, shape: &[i64], scalars: &[Value]) -> Leaves {
        (scalars
            .chunks(width(shape) as usize)
            .map(|row| self.row_of(row)))
        .collect()
    }

    pub fn scalars_of(&mut self, rows: &[Value]) -> Leaves {
        let mut scalars = Leaves::new();
        for &row in rows {
            scalars.extend((0..self.ty(row).lanes()).map(|lane| self.lane(row, lane)));
        }
        scalars
    }
}
