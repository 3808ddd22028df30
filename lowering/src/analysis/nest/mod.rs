//! A loop with those inside it: their counters, and how each address moves with them.
//!
//! A nest is summed up from the nests just inside it, so each address is followed one loop further.

mod columns;
pub mod dependence;
mod obstacle;

use std::rc::Rc;

use dialects::{Op, Type};
use smallvec::SmallVec;

use crate::{
    analysis::{
        Counters, ExitTest, Flow, Induction, LoopShape, Object, Polynomial, TripCount, data_of,
        split_offset,
    },
    cfg::{Block, Loop},
    ir::{AliasClass, Function, Opcode, Value},
};
pub use obstacle::Obstacle;

/// These keep the work on a nest constant, though it compares every two accesses.
const MOST_INSTRUCTIONS: usize = 1200;
const MOST_ACCESSES: usize = 96;
const MOST_BLOCKS: usize = 48;
/// Sums and small multiples of steps and offsets below this cannot wrap.
const FARTHEST: u64 = 1 << 40;
/// What is assumed of a loop whose count is not a constant.
const LIKELY_TRIPS: f32 = 100.0;

pub struct Nest {
    /// Inner loops first.
    pub levels: Vec<Level>,
    pub streams: Vec<Stream>,
    /// In the order of `body`.
    pub touches: Vec<Touch>,
    /// Every instruction, each after its dominators.
    pub body: Vec<Value>,
    /// The size of its widest vector, or zero.
    pub vector_bits: u32,
}

#[derive(Clone)]
pub struct Level {
    pub shape: LoopShape,
    /// Only if it can be computed ahead of the whole nest.
    pub count: Option<TripCount>,
    pub inductions: SmallVec<[Induction; 2]>,
}

/// Addresses a constant apart: `root + start`, plus each step times its loop's iteration number.
#[derive(Clone, PartialEq)]
pub struct Stream {
    pub root: Value,
    /// It has no constant; each touch has its own.
    pub start: Polynomial,
    /// Those that are not zero, inner loops first.
    pub steps: SmallVec<[(Loop, Polynomial); 2]>,
}

/// A load or a store.
#[derive(Clone, Copy)]
pub struct Touch {
    pub value: Value,
    pub block: Block,
    pub ty: Type,
    pub is_store: bool,
    pub object: Object,
    pub class: AliasClass,
    /// `None` if the address does not move evenly.
    pub stream: Option<usize>,
    pub offset: i64,
}

impl Nest {
    pub fn around(
        function: &mut Function,
        flow: &Flow,
        shape: &LoopShape,
        inner: &[Rc<Self>],
        register_bits: u32,
    ) -> Result<Self, Obstacle> {
        let blocks = flow.loops.blocks(shape.id);
        let inner_blocks = |nest: &Rc<Self>| flow.loops.blocks(nest.top().shape.id).len();
        let known = shape.own_blocks(flow).count() + inner.iter().map(inner_blocks).sum::<usize>();
        if shape.exit.is_none() || known != blocks.len() {
            return Err(Obstacle::Uncounted);
        }
        let body = blocks
            .iter()
            .flat_map(|&block| function.instructions(block));
        let body: Vec<Value> = body.take(MOST_INSTRUCTIONS + 1).collect();
        if body.len() > MOST_INSTRUCTIONS || blocks.len() > MOST_BLOCKS {
            return Err(Obstacle::TooLarge);
        }
        let mut vector_bits = 0;
        for block in shape.own_blocks(flow) {
            vector_bits =
                vector_bits.max(check_block(function, flow, shape, block, register_bits)?);
        }
        let test = ExitTest::of(function, flow, shape);
        let count = (test.as_ref()).and_then(|test| test.promise_no_wrap(function, flow, shape));
        let counters = Counters {
            function,
            flow,
            shape,
        };
        let mut nest = Self {
            levels: (inner.iter().flat_map(|nest| nest.levels.iter().cloned())).collect(),
            streams: Vec::new(),
            touches: Vec::new(),
            body,
            vector_bits,
        };
        for level in &mut nest.levels {
            let varies = |value| shape.defines(function, flow, value);
            level.count.take_if(|count| count.operands().any(varies));
        }
        nest.find_touches(&counters, inner)?;
        let count = count.or_else(|| test?.trip_count(&counters, nest.bytes_swept(flow, shape)));
        nest.levels.push(Level::new(&counters, count));
        Ok(nest)
    }

    /// The same from the bottom up, for a nest of scalars.
    pub fn whole(
        function: &mut Function,
        flow: &Flow,
        shapes: &[LoopShape],
        top: &LoopShape,
    ) -> Option<Self> {
        let children = SmallVec::<[&LoopShape; 2]>::from_iter(top.children(flow, shapes));
        let inner = children
            .into_iter()
            .map(|child| Self::whole(function, flow, shapes, child).map(Rc::new));
        let inner: SmallVec<[Rc<Self>; 2]> = inner.collect::<Option<_>>()?;
        Self::around(function, flow, top, &inner, 0).ok()
    }

    /// How far some access is sure to move in each iteration of the outermost loop.
    fn bytes_swept(&self, flow: &Flow, shape: &LoopShape) -> u64 {
        let certain = (self.touches.iter()).filter(|each| shape.always_reaches(flow, each.block));
        let steps = certain.filter_map(|touch| self.stream_of(touch)?.constant_step(shape.id));
        steps.map(i64::unsigned_abs).max().unwrap_or(0)
    }

    fn find_touches(&mut self, counters: &Counters, inner: &[Rc<Self>]) -> Result<(), Obstacle> {
        let (function, mut bases) = (counters.function, SmallVec::<[_; 8]>::new());
        for &value in &self.body {
            let Some(access) = function.opcode(value).access() else {
                continue;
            };
            if self.touches.len() == MOST_ACCESSES {
                return Err(Obstacle::TooLarge);
            }
            let (address, data) = (function.operand(value, 0), data_of(function, value));
            let known = (inner.iter()).find_map(|nest| Some((nest, nest.touch(value)?)));
            let (stream, offset) = match known {
                Some((nest, touch)) => {
                    let moved = nest
                        .stream_of(touch)
                        .and_then(|each| each.moved_by(counters));
                    (intern(&mut self.streams, moved), touch.offset)
                }
                None => {
                    // Most addresses are a constant away from an earlier one.
                    let (root, offset) = split_offset(function, address);
                    let earlier = bases.iter().find(|(base, _)| *base == root);
                    let placed = earlier.map(|&(_, placed)| placed).unwrap_or_else(|| {
                        let (start, steps) = Default::default();
                        let moved = Stream { root, start, steps }.moved_by(counters);
                        bases.push((root, intern(&mut self.streams, moved)));
                        bases[bases.len() - 1].1
                    });
                    (placed, offset)
                }
            };
            let offset = stream.map_or(0, |(_, more)| offset.wrapping_add(more));
            if offset.unsigned_abs() >= FARTHEST {
                return Err(Obstacle::TooLarge);
            }
            let stream = stream.map(|(index, _)| index);
            let root = stream.map_or(address, |index| self.streams[index].root);
            self.touches.push(Touch {
                value,
                block: function.block_of(value).expect("it is in the nest"),
                ty: function.ty(data),
                is_store: data != value,
                object: Object::of(function, root),
                class: access.class,
                stream,
                offset,
            });
        }
        Ok(())
    }

    pub fn top(&self) -> &Level {
        self.levels.last().expect("a nest has a loop")
    }

    pub fn level(&self, id: Loop) -> &Level {
        let found = self.levels.iter().find(|level| level.shape.id == id);
        found.expect("the loop is in the nest")
    }

    pub fn touch_index(&self, value: Value) -> Option<usize> {
        self.touches.iter().position(|touch| touch.value == value)
    }

    pub fn touch(&self, value: Value) -> Option<&Touch> {
        Some(&self.touches[self.touch_index(value)?])
    }

    pub fn stream_of(&self, touch: &Touch) -> Option<&Stream> {
        Some(&self.streams[touch.stream?])
    }

    pub fn touches_in(&self, stream: usize) -> impl Iterator<Item = &Touch> + Clone {
        (self.touches.iter()).filter(move |touch| touch.stream == Some(stream))
    }

    /// Whether some stream is both read and written.
    pub fn updates_in_place(&self) -> bool {
        let stored = self.touches.iter().filter(|touch| touch.is_store);
        let mut streams = stored.filter_map(|store| store.stream);
        streams.any(|stream| self.touches_in(stream).any(|touch| !touch.is_store))
    }

    /// The offsets of the first byte that a stream touches, and of the one after its last.
    pub fn span(&self, stream: usize) -> [i64; 2] {
        let widen = |[low, high]: [i64; 2], touch: &Touch| {
            [
                low.min(touch.offset),
                high.max(touch.offset + touch.bytes()),
            ]
        };
        self.touches_in(stream).fold([i64::MAX, i64::MIN], widen)
    }
}

/// Gives a stream its number among `streams`, and passes its constant on.
fn intern(streams: &mut Vec<Stream>, placed: Option<(Stream, i64)>) -> Option<(usize, i64)> {
    let (stream, offset) = placed?;
    let index = streams.iter().position(|other| *other == stream);
    let index = index.unwrap_or_else(|| {
        streams.push(stream);
        streams.len() - 1
    });
    Some((index, offset))
}

/// Gives the size of the block's widest vector. Only a loop of one block may have any, and only
/// those that leave half a register free.
fn check_block(
    function: &Function,
    flow: &Flow,
    shape: &LoopShape,
    block: Block,
    register_bits: u32,
) -> Result<u32, Obstacle> {
    let goes_back = |&to: &Block| flow.order.position(to) <= flow.order.position(block);
    if block != shape.latch && function.cfg().successors(block).iter().any(goes_back) {
        return Err(Obstacle::Branching);
    }
    let fits_lane = |value| (1..=64).contains(&function.ty(value).bits());
    let mut vector_bits = 0;
    for value in function.instructions(block) {
        let mut involved = function.operands(value).iter().chain([&value]);
        if involved.any(|&each| function.ty(each).is_vector()) {
            let bits = lanewise_bits(function, value)
                .filter(|&bits| 2 * bits <= register_bits && shape.header == shape.latch);
            vector_bits = vector_bits.max(bits.ok_or(Obstacle::HasVectors)?);
            continue;
        }
        let fits = match function.opcode(value) {
            Opcode::Jump | Opcode::Branch => true,
            Opcode::Pure(_) => fits_lane(value),
            Opcode::Phi => matches!(function.ty(value).bits(), 1 | 8 | 16 | 32 | 64),
            Opcode::Load(how) | Opcode::Store(how) if how.is_plain() => {
                matches!(
                    function.ty(data_of(function, value)).bits(),
                    8 | 16 | 32 | 64
                )
            }
            Opcode::Switch(_) => return Err(Obstacle::Branching),
            _ => return Err(Obstacle::Effect),
        };
        if !fits || !function.operands(value).iter().copied().all(fits_lane) {
            return Err(Obstacle::Type);
        }
    }
    Ok(vector_bits)
}

/// The size of the widest vector of an instruction that treats each lane alone.
fn lanewise_bits(function: &Function, value: Value) -> Option<u32> {
    let ty = function.ty(data_of(function, value));
    let is_regular = ty.bits().is_power_of_two() && ty.lane_bits() <= 64;
    match function.opcode(value) {
        Opcode::Load(how) | Opcode::Store(how) if how.is_plain() => {
            (is_regular && ty.lane_bits() >= 8).then_some(ty.bits())
        }
        Opcode::Pure(op) if (op.info().lanewise || op == Op::Bitcast) && is_regular => {
            let mut types = function
                .operands(value)
                .iter()
                .map(|&each| function.ty(each));
            types.try_fold(ty.bits(), |bits, each| {
                (each.is_vector() && each.lanes() == ty.lanes()).then(|| bits.max(each.bits()))
            })
        }
        _ => None,
    }
}

impl Level {
    fn new(counters: &Counters, count: Option<TripCount>) -> Self {
        let (function, shape) = (counters.function, counters.shape);
        let induction = |phi| shape.induction(function, counters.flow, phi);
        Self {
            shape: *shape,
            count,
            inductions: function.phis(shape.header).filter_map(induction).collect(),
        }
    }

    pub fn constant_count(&self) -> Option<u64> {
        self.count.as_ref()?.as_constant()
    }

    pub fn likely_trips(&self) -> f32 {
        self.constant_count().map_or(LIKELY_TRIPS, |n| n as f32)
    }

    /// The induction that `value` is, or is the low part of.
    pub fn induction(&self, function: &Function, value: Value) -> Option<&Induction> {
        let phi = function
            .matches(value, Op::Trunc)
            .map_or(value, |[phi]| phi);
        self.inductions.iter().find(|each| each.phi == phi)
    }

    /// The header's other phis.
    pub fn carried<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = Value> + 'a {
        let phis = function.phis(self.shape.header);
        phis.filter(|&phi| self.induction(function, phi).is_none())
    }
}

impl Stream {
    /// The same addresses as the loop around sees them, and their constant.
    fn moved_by(&self, counters: &Counters) -> Option<(Self, i64)> {
        let mut factors = self.steps.iter().flat_map(|(_, step)| step.factors());
        if factors.any(|factor| counters.varies(factor.value)) {
            return None;
        }
        let mut moved = counters.progression_past(self.root, &self.start)?;
        let offset = std::mem::take(&mut moved.start.constant);
        let is_near = moved.step.constant.unsigned_abs() < FARTHEST;
        let own = (moved.step != Polynomial::default()).then_some((counters.shape.id, moved.step));
        let stream = Self {
            root: moved.root,
            start: moved.start,
            steps: self.steps.iter().cloned().chain(own).collect(),
        };
        is_near.then_some((stream, offset))
    }

    pub fn step(&self, id: Loop) -> Option<&Polynomial> {
        let found = self.steps.iter().find(|(each, _)| *each == id);
        found.map(|(_, step)| step)
    }

    pub fn constant_step(&self, id: Loop) -> Option<i64> {
        self.step(id).map_or(Some(0), Polynomial::as_constant)
    }
}

impl Touch {
    pub fn bytes(&self) -> i64 {
        self.ty.bytes().into()
    }

    /// Whether, in any of their iterations, one may write what the other touches.
    pub fn may_conflict(&self, other: &Self) -> bool {
        (self.is_store || other.is_store)
            && self.object.may_overlap(other.object)
            && self.class.may_overlap(other.class)
    }

    pub fn is_at(&self, other: &Self) -> bool {
        self.stream.is_some()
            && (self.stream, self.offset, self.ty) == (other.stream, other.offset, other.ty)
    }
}
