//! Builds a vector from lanes of others and from scalars. Every way to move lanes ends here.

use dialects::{Constant, Flags, Op, Type};
use smallvec::SmallVec;

use super::{builder::Legalizer, machine::Layout, parts::Values};
use crate::ir::Value;

/// Where a lane comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Any,
    Scalar(Value),
    Of(Value, u32),
}

pub type Lanes = SmallVec<[Lane; 16]>;

/// How many earlier shuffles a new one looks through.
const SHUFFLE_DEPTH: usize = 4;

/// The vectors that `lanes` draw on, in order of first use.
fn sources_of(lanes: &[Lane]) -> Values {
    let mut sources = Values::new();
    for lane in lanes {
        if let &Lane::Of(source, _) = lane
            && !sources.contains(&source)
        {
            sources.push(source);
        }
    }
    sources
}

/// The vector and its first lane, if `lanes` are an aligned run of one.
fn as_window(lanes: &[Lane]) -> Option<(Value, u32)> {
    let mut windows = (0..).zip(lanes).filter_map(|(position, lane)| match *lane {
        Lane::Of(source, index) => Some((source, index.wrapping_sub(position))),
        _ => None,
    });
    let first = windows.next()?;
    let is_aligned = first.1 <= Type::MAX_LANES && first.1.is_multiple_of(lanes.len() as u32);
    (is_aligned && windows.all(|window| window == first)).then_some(first)
}

/// The ways to interleave and deinterleave two registers of `width` lanes, in runs of 1, 2, 4...
/// Most machines have an instruction for each.
fn regular_shuffles(width: u32) -> impl Iterator<Item = SmallVec<[u32; 16]>> {
    let runs = (0..width.ilog2()).map(|log| 1 << log);
    runs.flat_map(move |run| {
        let zip = move |half: u32, i: u32| {
            i / run % 2 * width + half * width / 2 + i / (2 * run) * run + i % run
        };
        let unzip = move |odd: u32, i: u32| (2 * (i / run) + odd) * run + i % run;
        (0..4).map(move |kind| match kind {
            0 | 1 => (0..width).map(|i| zip(kind, i)).collect(),
            _ => (0..width).map(|i| unzip(kind - 2, i)).collect(),
        })
    })
}

impl Legalizer<'_> {
    /// The vector of type `ty` with these lanes. Its sources may have any number of lanes.
    pub fn gather(&mut self, ty: Type, mut lanes: Lanes) -> Value {
        let carrier = match self.machine.layout(ty) {
            Layout::Carried(carrier) => carrier,
            Layout::Mask => {
                let sources = lanes.iter().filter_map(|lane| match *lane {
                    Lane::Of(source, _) => Some(source),
                    _ => None,
                });
                ty.with_int_lanes(self.common_mask_bits(ty, sources))
            }
            _ => {
                let (part, count) = self.part_types(ty);
                lanes.resize((part.lanes() * count) as usize, Lane::Any);
                let chunks = lanes.chunks_mut(part.lanes() as usize);
                let parts: Values = chunks.map(|lanes| self.gather_part(part, lanes)).collect();
                return self.bundle(ty, &parts);
            }
        };
        let mut carriers = rustc_hash::FxHashMap::default();
        for lane in &mut lanes {
            if let Lane::Scalar(source) | Lane::Of(source, _) = lane {
                *source = *carriers
                    .entry(*source)
                    .or_insert_with(|| match ty.lane_bits() {
                        _ if self.is_undefined(*source) => {
                            let ty = self.ty(*source).with_element(carrier.element());
                            self.function.undefined(ty)
                        }
                        1 => self.resize(*source, carrier.lane_bits(), Op::SExt),
                        _ => self.part(*source, 0),
                    });
            }
        }
        let carrier = self.gather(carrier, lanes);
        self.bundle(ty, &[carrier])
    }

    /// One register of a vector, or one scalar of it.
    fn gather_part(&mut self, ty: Type, lanes: &mut [Lane]) -> Value {
        if !ty.is_vector() {
            return self.scalar_in(ty, lanes[0]);
        }
        for lane in &mut *lanes {
            *lane = self.in_register(*lane);
        }
        if let Some(value) = self.uniform(ty, lanes) {
            return value;
        }
        // Constant scalars come as one more source, and other scalars are inserted last.
        let constant = |lane: &Lane| match *lane {
            Lane::Scalar(scalar) => self.function.as_bits(scalar),
            Lane::Of(source, index) => {
                Some(self.function.as_constant(source)?.lane(index as usize))
            }
            Lane::Any => None,
        };
        let constants: SmallVec<[_; 16]> = lanes.iter().map(constant).collect();
        let is_all_constant = sources_of(lanes)
            .iter()
            .all(|&source| self.is_constant(source));
        let filler = constants.iter().find_map(|&bits| bits);
        let known = filler.map(|filler| {
            let bits = constants.iter().map(|bits| bits.unwrap_or(filler));
            self.function.constant(ty, bits.collect())
        });
        let mut scalars = SmallVec::<[(u32, Value); 16]>::new();
        for ((position, lane), bits) in (0..).zip(&mut *lanes).zip(constants) {
            match (*lane, known.filter(|_| bits.is_some())) {
                (Lane::Of(..), Some(_)) if !is_all_constant => {}
                (_, Some(known)) => *lane = Lane::Of(known, position),
                (Lane::Scalar(scalar), None) => {
                    scalars.push((position, scalar));
                    *lane = Lane::Any;
                }
                _ => {}
            }
        }
        let base = self.permute(ty, lanes);
        let insert = |vector, (position, scalar)| self.insert(vector, scalar, position);
        scalars.into_iter().fold(base, insert)
    }

    /// The same lane, named by the legal value that holds it.
    fn in_register(&mut self, lane: Lane) -> Lane {
        match lane {
            Lane::Scalar(value) | Lane::Of(value, _) if self.is_undefined(value) => Lane::Any,
            Lane::Scalar(scalar) => match self.function.matches(scalar, Op::ExtractLane) {
                Some([vector, index]) if self.machine.is_legal(self.ty(vector)) => {
                    let index = self
                        .function
                        .as_bits(index)
                        .expect("legal code is constant");
                    Lane::Of(vector, index as u32)
                }
                _ => lane,
            },
            Lane::Of(vector, index) => match self.machine.layout(self.ty(vector)) {
                Layout::Parts(ty) => match self.part(vector, index / ty.lanes()) {
                    part if ty.is_vector() => self.in_register(Lane::Of(part, index % ty.lanes())),
                    part => self.in_register(Lane::Scalar(part)),
                },
                _ => lane,
            },
            Lane::Any => lane,
        }
    }

    /// A splat, if every lane that matters is the same, and no register is right as it is.
    fn uniform(&mut self, ty: Type, lanes: &[Lane]) -> Option<Value> {
        let origin = |lane: &Lane| match *lane {
            Lane::Any => None,
            Lane::Of(source, _)
                if let Some([scalar]) = self.function.matches(source, Op::Splat) =>
            {
                Some(Lane::Scalar(scalar))
            }
            lane => Some(lane),
        };
        let first = lanes.iter().find_map(origin)?;
        let is_alone = lanes.iter().filter_map(origin).count() == 1;
        if is_alone || !lanes.iter().filter_map(origin).all(|lane| lane == first) {
            return None;
        }
        let scalar = self.scalar_in(ty.scalar(), first);
        match self.function.as_bits(scalar) {
            Some(bits) => Some(self.function.bits(ty, bits)),
            None => (self.machine.converts(Op::Splat, ty, ty.scalar()))
                .then(|| self.emit(Op::Splat, ty, &[scalar], Flags::NONE)),
        }
    }

    /// One register, from lanes of other registers.
    fn permute(&mut self, ty: Type, lanes: &mut [Lane]) -> Value {
        self.see_through(lanes);
        if let Some((source, start)) = as_window(lanes) {
            return self.window(source, start, ty.lanes());
        }
        let mut sources = sources_of(lanes);
        let Some(widest) = sources.iter().map(|&source| self.ty(source).lanes()).max() else {
            return self.function.undefined(ty);
        };
        if widest < ty.lanes() {
            let (low, high) = lanes.split_at_mut(lanes.len() / 2);
            let are_apart = sources_of(low).len() + sources_of(high).len() == sources.len();
            if are_apart || as_window(low).is_some() && as_window(high).is_some() {
                let halves = [low, high].map(|half| self.permute(ty.vector(ty.lanes() / 2), half));
                return self.build_legal(Op::Concat, ty, &halves);
            }
        }
        let width = widest.max(ty.lanes());
        let mut lanes = Lanes::from_slice(lanes);
        lanes.resize(width as usize, Lane::Any);
        for lane in &mut lanes {
            if let Lane::Of(source, _) = lane {
                *source = self.window(*source, 0, width);
            }
        }
        sources = sources_of(&lanes);
        if !self.machine.has(Op::Shuffle, ty.vector(width)) {
            return self.insert_each(ty, &lanes);
        }
        while sources.len() > 2 {
            for pair in sources.chunks_exact(2) {
                self.merge_sources([pair[0], pair[1]], &mut lanes);
            }
            sources = sources_of(&lanes);
        }
        let pair = [sources[0], sources[sources.len() - 1]];
        let indices: SmallVec<[_; 16]> = lanes.iter().map(|&l| index_in(pair, width, l)).collect();
        let whole = self.shuffle(pair, &indices);
        self.window(whole, 0, ty.lanes())
    }

    /// Takes lanes from where earlier moves found them, if that leaves less to do.
    fn see_through(&self, lanes: &mut [Lane]) {
        let cost = |lanes: &[Lane]| match as_window(lanes) {
            Some(_) => 0,
            None => sources_of(lanes).len(),
        };
        let mut traced = Lanes::from_slice(lanes);
        for _ in 0..SHUFFLE_DEPTH {
            let before = traced.clone();
            let mut passes_shuffle = false;
            for lane in &mut traced {
                if let Lane::Of(source, index) = *lane
                    && self.function.op(source) != Some(Op::InsertLane)
                    && let Some(origin @ (Lane::Of(..) | Lane::Any)) = self.origin(source, index)
                {
                    passes_shuffle |= self.function.op(source) == Some(Op::Shuffle);
                    *lane = origin;
                }
            }
            if traced == before {
                return;
            }
            // Two regular shuffles are often cheaper than the irregular one that they make.
            let is_no_worse =
                !passes_shuffle && before[..] == *lanes && cost(&traced) == cost(lanes);
            if is_no_worse || cost(&traced) < cost(lanes) {
                lanes.copy_from_slice(&traced);
            }
        }
    }

    /// Brings the lanes wanted of two registers into one. A regular shuffle is preferred, which
    /// other parts of a transposition or interleaving then share.
    fn merge_sources(&mut self, pair: [Value; 2], lanes: &mut [Lane]) {
        let width = lanes.len() as u32;
        let wanted: SmallVec<[_; 16]> = lanes.iter().map(|&l| index_in(pair, width, l)).collect();
        let mut best = None;
        for candidate in regular_shuffles(width) {
            let position = |index| candidate.iter().position(|&other| other == index);
            if wanted
                .iter()
                .flatten()
                .all(|&index| position(index).is_some())
            {
                let positions: SmallVec<[_; 16]> =
                    wanted.iter().map(|index| position((*index)?)).collect();
                let stays_together =
                    |p: &&[Option<usize>]| p[0].is_some_and(|position| Some(position + 1) == p[1]);
                let score = positions.windows(2).filter(stays_together).count();
                if best.as_ref().is_none_or(|&(most, _, _)| score > most) {
                    best = Some((
                        score,
                        candidate.iter().copied().map(Some).collect(),
                        positions,
                    ));
                }
            }
        }
        let in_place = || {
            (0..)
                .zip(&wanted)
                .map(|(i, index)| index.map(|_| i))
                .collect()
        };
        let (_, indices, positions) = best.unwrap_or_else(|| (0, wanted.clone(), in_place()));
        let merged = self.shuffle(pair, &indices);
        for (lane, position) in lanes.iter_mut().zip(positions) {
            if let Some(position) = position {
                *lane = Lane::Of(merged, position as u32);
            }
        }
    }

    fn shuffle(&mut self, [a, b]: [Value; 2], indices: &[Option<u32>]) -> Value {
        let ty = self.ty(a);
        let bits = indices
            .iter()
            .map(|index| index.map_or(Constant::ANY_LANE, u128::from));
        let list = self
            .function
            .constant(ty.with_int_lanes(32), bits.collect());
        let b = if a == b {
            self.function.undefined(ty)
        } else {
            b
        };
        self.build_legal(Op::Shuffle, ty, &[a, b, list])
    }

    fn insert_each(&mut self, ty: Type, lanes: &[Lane]) -> Value {
        let in_place = (0..).zip(lanes).find_map(|(position, lane)| match *lane {
            Lane::Of(source, index) if index == position && self.ty(source) == ty => Some(source),
            _ => None,
        });
        let base = in_place.unwrap_or_else(|| self.function.undefined(ty));
        (0..ty.lanes())
            .zip(lanes)
            .fold(base, |vector, (position, &lane)| {
                if lane == Lane::Any || lane == Lane::Of(base, position) {
                    return vector;
                }
                let scalar = self.scalar_in(ty.scalar(), lane);
                self.insert(vector, scalar, position)
            })
    }

    /// `lanes` lanes of a register from the aligned `start` on. Those past its end hold anything.
    fn window(&mut self, source: Value, start: u32, lanes: u32) -> Value {
        let ty = self.ty(source);
        if let Some(constant) = self.function.as_constant(source) {
            let lane = |index: u32| constant.lane(index.min(ty.lanes() - 1) as usize);
            let bits = (start..start + lanes).map(lane).collect();
            return self.function.constant(ty.vector(lanes), bits);
        }
        if ty.lanes() == lanes {
            return source;
        }
        if ty.lanes() < lanes {
            let rest = self.function.undefined(ty);
            let doubled = self.build_legal(Op::Concat, ty.vector(2 * ty.lanes()), &[source, rest]);
            return self.window(doubled, 0, lanes);
        }
        let half = ty.lanes() / 2;
        let first = self.function.int(Type::I64, (start / half * half).into());
        let halved = self.build_legal(Op::Slice, ty.vector(half), &[source, first]);
        self.window(halved, start % half, lanes)
    }

    pub fn insert(&mut self, vector: Value, scalar: Value, position: u32) -> Value {
        let position = self.function.int(Type::I64, position.into());
        self.build_legal(Op::InsertLane, self.ty(vector), &[vector, scalar, position])
    }

    fn build_legal(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let folded = self.fold(op, ty, operands);
        folded.unwrap_or_else(|| self.emit(op, ty, operands, Flags::NONE))
    }
}

/// The number of `lane` among those of two registers of `width` lanes.
fn index_in(pair: [Value; 2], width: u32, lane: Lane) -> Option<u32> {
    match lane {
        Lane::Of(source, index) if source == pair[0] => Some(index),
        Lane::Of(source, index) if source == pair[1] => Some(width + index),
        _ => None,
    }
}
