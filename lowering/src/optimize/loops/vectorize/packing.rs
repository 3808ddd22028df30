//! Cache blocking with packing: copies what all rows of a tile read into one dense *panel*.
//!
//! The loop of the lanes then goes outermost, so that each panel is filled once and stays in the
//! cache while every row passes over it. Its lanes are side by side there, wherever they came from.

use smallvec::SmallVec;

use super::{
    nest::{Level, Nest, Touch},
    plan::{Planner, Tile},
    roles::{Axes, Roles, Varies},
    tiling::Gates,
};
use crate::{cfg::Loop, ir::Value};

/// The most stack that a panel takes, which a small thread must have to spare. Tests use less, to
/// reach its end.
pub(super) const PANEL_BYTES: u64 = if cfg!(test) { 1 << 9 } else { 1 << 15 };
/// Reads that are closer together use the cache well where they are.
const FAR_STEP: u64 = PANEL_BYTES / 128;
/// Fewer rows do not repay the copy.
const FEWEST_ROWS: u64 = 8;
const MOST_PLACES: usize = 4;

pub(super) struct Packing {
    /// The loop that is not an axis. A panel has an entry for each of its iterations.
    pub along: Loop,
    /// A load of each place in an entry, by its index among the touches.
    pub places: SmallVec<[usize; 2]>,
    /// What makes sure that the original reads them all.
    pub gates: Gates,
    /// Whether the whole nest can run for some of that loop's iterations, and again for the next.
    pub is_resumable: bool,
}

impl Packing {
    /// If it is safe and is likely to pay.
    pub fn of(planner: &Planner, roles: &Roles, axes: Axes) -> Option<Self> {
        let (nest, rows) = (&**planner.nest, axes.rows?);
        let [inner, middle, outer] = &nest.levels[..] else {
            return None;
        };
        let along = [inner, middle]
            .into_iter()
            .find(|level| level.shape.id != axes.lanes)?;
        let is_chain = planner.flow.loops.parent(inner.shape.id) == Some(middle.shape.id);
        let has_rows = outer
            .constant_count()
            .is_none_or(|count| count >= FEWEST_ROWS);
        (is_chain && has_rows && along.count.is_some()).then_some(())?;
        let mut packing = Self {
            along: along.shape.id,
            places: SmallVec::new(),
            gates: planner.gates(&outer.shape, &middle.shape)?,
            is_resumable: is_resumable(planner, roles, along),
        };
        packing
            .gates
            .extend(planner.gates(&middle.shape, &inner.shape)?);
        let mut pays = false;
        for (index, touch) in nest.touches.iter().enumerate() {
            let is_certain = planner.flow.loops.contains(inner.shape.id, touch.block)
                && inner.shape.always_reaches(planner.flow, touch.block);
            let moves = |id| {
                nest.stream_of(touch)
                    .is_some_and(|stream| stream.step(id).is_some())
            };
            let is_shared = !moves(rows) && moves(axes.lanes) && moves(packing.along);
            if is_certain
                && is_shared
                && roles.needs(touch.value)
                && packing.place_of(nest, touch).is_none()
            {
                packing.places.push(index);
                pays |= packing.repays(nest, axes, touch);
            }
        }
        (pays && packing.places.len() <= MOST_PLACES).then_some(packing)
    }

    /// Whether a load's lanes are apart, or it would leave the cache before the next rows come.
    fn repays(&self, nest: &Nest, axes: Axes, touch: &Touch) -> bool {
        let step = |id| {
            nest.stream_of(touch)?
                .constant_step(id)
                .map(i64::unsigned_abs)
        };
        if step(axes.lanes) != Some(touch.bytes() as u64) {
            return true;
        }
        let count = nest.level(self.along).constant_count();
        let span = count
            .zip(step(self.along))
            .map(|(count, step)| count.saturating_mul(step));
        // Those of a loop that is too long for a panel would lose their vectors.
        (self.is_resumable || count.is_some())
            && step(self.along).is_none_or(|step| step >= FAR_STEP)
            && span.is_none_or(|bytes| bytes > 2 * PANEL_BYTES)
    }

    pub fn place_of(&self, nest: &Nest, touch: &Touch) -> Option<usize> {
        (self.places.iter()).position(|&index| nest.touches[index].is_at(touch))
    }

    /// Where a place starts in an entry. The one after the last is its size.
    pub fn offset(&self, nest: &Nest, tile: Tile, place: usize) -> i64 {
        let sizes = self.places[..place]
            .iter()
            .map(|&index| nest.touches[index].bytes());
        sizes.sum::<i64>() * i64::from(tile.columns * tile.lanes)
    }

    pub fn entry_bytes(&self, nest: &Nest, tile: Tile) -> i64 {
        self.offset(nest, tile, self.places.len())
    }

    /// How many entries a panel may have.
    pub fn capacity(&self, nest: &Nest, tile: Tile) -> u64 {
        (PANEL_BYTES / self.entry_bytes(nest, tile) as u64).max(1)
    }

    /// Whether the loop may need more than one panel.
    pub fn may_overflow(&self, nest: &Nest, tile: Tile) -> bool {
        let count = nest.level(self.along).constant_count();
        count.is_none_or(|count| count > self.capacity(nest, tile))
    }

    pub fn fits(&self, nest: &Nest, tile: Tile) -> bool {
        self.is_resumable
            || nest.level(self.along).constant_count().is_none()
            || !self.may_overflow(nest, tile)
    }
}

/// Whether all that a loop carries is loaded just before it and stored back, and nothing else
/// around it minds being run again.
fn is_resumable(planner: &Planner, roles: &Roles, level: &Level) -> bool {
    let (
        Planner {
            function,
            flow,
            nest,
            ..
        },
        shape,
    ) = (*planner, &level.shape);
    let is_inside = |value| shape.defines(function, flow, value);
    let mut around = SmallVec::<[Value; 8]>::new();
    for phi in level.carried(function).filter(|&phi| roles.needs(phi)) {
        let start = nest.touch(function.incoming(phi, shape.preheader));
        let Some(load) = start.filter(|load| function.use_count(load.value) == 1) else {
            return false;
        };
        let overlaps = |other: &&Touch| {
            other.is_store
                && other.stream == load.stream
                && other.offset < load.offset + load.bytes()
                && load.offset < other.offset + other.bytes()
        };
        let [store] = Vec::from_iter(nest.touches.iter().filter(overlaps))[..] else {
            return false;
        };
        let is_certain = shape.exit == Some(store.block)
            || is_inside(store.value) && shape.always_reaches(flow, store.block);
        let saves_it = function.operand(store.value, 1) == function.incoming(phi, shape.latch);
        if !(is_certain && saves_it && store.is_at(load)) {
            return false;
        }
        around.extend([load.value, store.value]);
    }
    let is_written = |touch: &Touch| {
        nest.touches
            .iter()
            .any(|other| other.is_store && other.stream == touch.stream)
    };
    let may_repeat = |touch: &Touch| {
        is_inside(touch.value) || around.contains(&touch.value) || !is_written(touch)
    };
    let stays_inside = |value| {
        function
            .users(value)
            .all(|user| is_inside(user) || around.contains(&user) || !roles.needs(user))
    };
    nest.touches.iter().all(may_repeat)
        && shape.instructions(function, flow).all(stays_inside)
        && (level.inductions.iter()).all(|each| !roles.varies(each.phi).contains(Varies::BY_LANE))
}
