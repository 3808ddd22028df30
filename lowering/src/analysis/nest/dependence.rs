//! Dependence analysis: whether iterations may run in step, and what must be tested at run time to know.

use std::ops::Range;

use smallvec::SmallVec;

pub use super::columns::Family;
use super::{Nest, Obstacle, Touch, columns};
use crate::{
    analysis::{Object, Polynomial},
    cfg::Loop,
    ir::Function,
};

/// More would cost too much in a short loop.
const MOST_CHECKS: usize = 32;
/// What a loop of unknown length is taken to run at least, to see which tests would always fail.
const FEWEST_TRIPS: u64 = 4;

/// A condition on streams.
#[derive(Clone, PartialEq)]
pub enum Check {
    /// In the whole nest, they share no byte.
    Disjoint([usize; 2]),
    /// They move alike, and the second's base less the first's is outside the range.
    Distance([usize; 2], Range<i64>),
    /// Each iteration of the axes has bytes of its own: see [`dimensions`].
    Private(usize),
    /// All iterations of the second loop fit within one step of the first: see [`columns`].
    InOneRow(usize, [Loop; 2]),
}

/// When an access is made, among those of several iterations that run in step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    /// For all at once, in the place of the touch with this index.
    At(usize),
    /// After those, for one iteration after another.
    InOrder,
    /// After those too, for all at once again.
    After(usize),
    /// Once, after the loop.
    Last,
}

/// For an innermost loop, which may have dependences that are further apart than its lanes.
pub fn of_innermost(
    nest: &Nest,
    turns: &[Turn],
    lanes: u32,
    is_parallel: bool,
) -> Result<Vec<Check>, Obstacle> {
    let mut checks = Checks(Vec::new());
    for (earlier, later) in conflicts(nest) {
        let pair = [earlier, later].map(|index| (index, turns[index]));
        checks.add_pair(nest, pair, lanes, is_parallel)?;
    }
    Ok(checks.0)
}

/// The touches of an innermost loop that so many iterations could not make in step, whatever was
/// tested, and why not.
pub fn tangled(
    nest: &Nest,
    lanes: u32,
    is_parallel: bool,
) -> (SmallVec<[usize; 4]>, Option<Obstacle>) {
    let (mut found, mut reason) = (SmallVec::new(), None);
    for (earlier, later) in conflicts(nest) {
        let [a, b] = [earlier, later].map(|index| nest.touches[index].stream);
        let pair = [earlier, later].map(|index| (index, Turn::At(index)));
        if a.zip(b)
            .is_none_or(|(a, b)| a == b && !nest.streams[a].steps.is_empty())
            && let Err(why) = Checks(Vec::new()).add_pair(nest, pair, lanes, is_parallel)
        {
            for index in [earlier, later] {
                found.extend((!found.contains(&index)).then_some(index));
            }
            reason.get_or_insert(why);
        }
    }
    (found, reason)
}

/// For a tile, in which no iteration of the axes may touch what another writes.
/// Also gives the streams that share columns, and so may meet within one iteration.
pub fn of_tile(
    function: &Function,
    nest: &Nest,
    axes: &[Loop],
) -> Result<(Vec<Check>, Vec<Family>), Obstacle> {
    let (mut checks, mut sharing) = (Checks(Vec::new()), Vec::<Family>::new());
    for store in nest.touches.iter().filter(|touch| touch.is_store) {
        let stream = store.stream.ok_or(Obstacle::UnknownAddress)?;
        if sharing.iter().any(|family| family.contains(&stream)) {
            continue;
        }
        let (is_private, family) = (
            is_surely_private(nest, stream, axes),
            columns::family(function, nest, stream),
        );
        if let (&[axis], true) = (axes, is_private.is_err() || family.len() > 1)
            && let Some(check) = columns::are_private(function, nest, &family, axis)
        {
            checks.add(check)?;
            sharing.push(family);
        } else if !is_private? {
            checks.add(Check::Private(stream))?;
        }
    }
    for (earlier, later) in conflicts(nest) {
        let [first, second] = [earlier, later].map(|index| &nest.touches[index]);
        let [a, b] = [first, second].map(|touch| touch.stream.ok_or(Obstacle::UnknownAddress));
        let (a, b, before) = (a?, b?, checks.0.len());
        let is_family = sharing
            .iter()
            .any(|family| family.contains(&a) && family.contains(&b));
        if a != b && !is_family {
            checks.add_disjoint(nest, [a, b])?;
        }
        // Two parts of one array are usually interleaved, and the test would only fail.
        let is_one_array = first.object == second.object && first.object != Object::Unknown
            || nest.streams[a].root == nest.streams[b].root;
        if checks.0.len() > before && is_one_array {
            return Err(Obstacle::Dependence);
        }
    }
    let is_counted = |check: &Check| {
        let mut steps = check.streams().iter().flat_map(|&s| &nest.streams[s].steps);
        steps.all(|&(id, _)| nest.level(id).count.is_some())
    };
    (checks.0.iter().all(is_counted))
        .then_some((checks.0, sharing))
        .ok_or(Obstacle::Uncounted)
}

/// For an outer loop, each of whose iterations must have its own row of whatever is written. Several
/// loops inside it may pass along one row.
pub fn of_rows(nest: &Nest) -> Option<Vec<Check>> {
    let (id, mut checks) = (nest.top().shape.id, Checks(Vec::new()));
    let row = |index: usize| {
        let stream = &nest.streams[index];
        let is_forwards = |(each, step): &(Loop, Polynomial)| {
            *each == id || step.as_constant().is_some_and(|step| step > 0)
        };
        let is_row =
            stream.steps.iter().all(is_forwards) && dimensions(nest, index, &[id]).last()?.0 == id;
        is_row.then(|| (&stream.start, stream.step(id), nest.span(index)[0]))
    };
    let stores = (0..nest.touches.len()).filter(|&index| nest.touches[index].is_store);
    for (earlier, later) in stores.map(|store| (store, store)).chain(conflicts(nest)) {
        let [first, second] = [earlier, later].map(|index| &nest.touches[index]);
        let [a, b] = [first.stream?, second.stream?];
        if nest.streams[a].root == nest.streams[b].root {
            (a == b || row(a)? == row(b)?).then_some(())?;
            for stream in [a, b] {
                if !is_surely_private(nest, stream, &[id]).ok()? {
                    checks.add(Check::Private(stream)).ok()?;
                }
            }
        } else {
            // Two parts of one array are usually interleaved, and the test would only fail.
            (first.object != second.object || first.object == Object::Unknown).then_some(())?;
            checks.add_disjoint(nest, [a, b]).ok()?;
        }
    }
    Some(checks.0)
}

/// The touches, by index and in order, that may share bytes which one of them writes.
fn conflicts(nest: &Nest) -> impl Iterator<Item = (usize, usize)> {
    let may_conflict = |a: &Touch, b: &Touch| {
        let is_one_stream = a.stream.is_some() && a.stream == b.stream;
        is_one_stream && (a.is_store || b.is_store) || a.may_conflict(b)
    };
    (0..nest.touches.len())
        .flat_map(|later| (0..later).map(move |earlier| (earlier, later)))
        .filter(move |&(a, b)| may_conflict(&nest.touches[a], &nest.touches[b]))
}

/// The loops that move a stream, as the digits of a number: the least step first. From the first
/// axis on, which is marked `true`, each step must clear all that the lesser ones cover.
pub fn dimensions(nest: &Nest, stream: usize, axes: &[Loop]) -> SmallVec<[(Loop, bool); 4]> {
    let mut steps = SmallVec::<[_; 4]>::from_iter(&nest.streams[stream].steps);
    steps.sort_by_key(|(_, step)| step.as_constant().map_or(u64::MAX, i64::unsigned_abs));
    let mut must_clear = false;
    let mark = |&(id, _): &(Loop, _)| {
        must_clear |= axes.contains(&id);
        (id, must_clear)
    };
    steps.into_iter().map(mark).collect()
}

/// `false` if only a test at run time can tell.
pub fn is_surely_private(nest: &Nest, index: usize, axes: &[Loop]) -> Result<bool, Obstacle> {
    let (stream, [low, high]) = (&nest.streams[index], nest.span(index));
    let repeats_a_step = (stream.steps.iter().enumerate()).any(|(at, (id, step))| {
        let mut lesser = stream.steps[..at].iter();
        lesser.any(|(other, same)| same == step && (axes.contains(id) || axes.contains(other)))
    });
    if repeats_a_step || axes.iter().any(|&id| stream.step(id).is_none()) {
        return Err(Obstacle::Dependence);
    }
    let (mut covered, mut is_exact) = (high.abs_diff(low), true);
    let mut is_sure = true;
    for (id, must_clear) in dimensions(nest, index, axes) {
        let Some(step) = stream.constant_step(id).map(i64::unsigned_abs) else {
            return Ok(false);
        };
        if must_clear && step < covered {
            return Err(Obstacle::Dependence);
        }
        is_sure &= is_exact || !must_clear;
        let count = nest.level(id).constant_count();
        is_exact &= count.is_some();
        covered = covered.saturating_add(step.saturating_mul(count.unwrap_or(FEWEST_TRIPS) - 1));
    }
    Ok(is_sure)
}

/// The bytes that a stream covers from its base, if they are known.
fn constant_range(nest: &Nest, stream: usize) -> Option<Range<i64>> {
    let [mut low, mut high] = nest.span(stream);
    for (id, step) in &nest.streams[stream].steps {
        let last = i64::try_from(nest.level(*id).constant_count()? - 1).ok()?;
        let travel = step.as_constant()?.checked_mul(last)?;
        low = low.checked_add(travel.min(0))?;
        high = high.checked_add(travel.max(0))?;
    }
    Some(low..high)
}

fn hull(a: &Range<i64>, b: &Range<i64>) -> Range<i64> {
    a.start.min(b.start)..a.end.max(b.end)
}

impl Check {
    /// Whether it asks that one place be outside a span of the same array.
    pub fn may_well_fail(&self, nest: &Nest) -> bool {
        let Self::Disjoint(pair) = self else {
            return false;
        };
        let [a, b] = pair.map(|stream| nest.touches_in(stream).next().map(|touch| touch.object));
        a == b
            && a != Some(Object::Unknown)
            && pair
                .iter()
                .any(|&stream| nest.streams[stream].steps.is_empty())
    }

    /// Those whose whole extent it needs.
    fn streams(&self) -> &[usize] {
        match self {
            Self::Disjoint(pair) | Self::Distance(pair, _) => pair,
            Self::Private(stream) => std::slice::from_ref(stream),
            Self::InOneRow(..) => &[],
        }
    }
}

struct Checks(Vec<Check>);

impl Checks {
    /// For two touches of an innermost loop, by index and in order.
    fn add_pair(
        &mut self,
        nest: &Nest,
        mut pair: [(usize, Turn); 2],
        lanes: u32,
        is_parallel: bool,
    ) -> Result<(), Obstacle> {
        let place = |(index, turn)| match turn {
            Turn::At(place) => (0, place),
            Turn::Last => (0, index),
            Turn::InOrder => (1, 0),
            Turn::After(place) => (2, place),
        };
        if pair.iter().all(|&(_, turn)| turn == Turn::InOrder) {
            return Ok(());
        }
        let is_swapped = place(pair[1]) < place(pair[0]);
        pair.rotate_left(is_swapped.into());
        let [first, second] = pair.map(|(index, _)| &nest.touches[index]);
        let (Some(a), Some(b)) = (first.stream, second.stream) else {
            // The rounds of a parallel loop may share a stack slot, that of an inlined callee.
            let is_promised = |&(index, turn): &(usize, Turn)| {
                let object = nest.touches[index].object;
                !matches!(object, Object::Slot(_) | Object::Unknown) && turn == Turn::At(index)
            };
            let is_safe = is_parallel && pair.iter().all(is_promised);
            return is_safe.then_some(()).ok_or(Obstacle::UnknownAddress);
        };
        // The distances at which `second` meets what `first` now does ahead of it.
        let meets = |ahead: i64, step: i64| {
            let gap = first.offset + ahead * step - second.offset;
            gap - second.bytes() + 1..gap + first.bytes()
        };
        let (mut aheads, id) = (i64::from(!is_swapped)..lanes.into(), nest.top().shape.id);
        match [a, b].map(|stream| nest.streams[stream].constant_step(id)) {
            [Some(step), _] if a == b => {
                let is_safe = step != 0 && !aheads.any(|ahead| meets(ahead, step).contains(&0));
                is_safe.then_some(()).ok_or(Obstacle::Dependence)
            }
            // The test parts one iteration from the next, and says nothing of the order within one.
            [None, _] if a == b && is_swapped && meets(0, 0).contains(&0) => {
                Err(Obstacle::Dependence)
            }
            [None, _] if a == b => self.add(Check::Private(a)),
            [Some(step), other] if step != 0 && other == Some(step) => {
                let [near, far] = [aheads.start, aheads.end - 1].map(|ahead| meets(ahead, step));
                self.add_distance([a, b], hull(&near, &far))
            }
            _ => self.add_disjoint(nest, [a, b]),
        }
    }

    fn add(&mut self, check: Check) -> Result<(), Obstacle> {
        if !self.0.contains(&check) {
            self.0.push(check);
        }
        (self.0.len() <= MOST_CHECKS)
            .then_some(())
            .ok_or(Obstacle::TooManyArrays)
    }

    fn add_distance(&mut self, [a, b]: [usize; 2], unsafe_at: Range<i64>) -> Result<(), Obstacle> {
        if a > b {
            return self.add_distance([b, a], 1 - unsafe_at.end..1 - unsafe_at.start);
        }
        for check in &mut self.0 {
            if let Check::Distance(pair, range) = check
                && *pair == [a, b]
            {
                *range = hull(range, &unsafe_at);
                return Ok(());
            }
        }
        self.add(Check::Distance([a, b], unsafe_at))
    }

    fn add_disjoint(&mut self, nest: &Nest, [a, b]: [usize; 2]) -> Result<(), Obstacle> {
        let [one, other] = [a, b].map(|stream| &nest.streams[stream]);
        if (one.root, &one.start) == (other.root, &other.start)
            && let [Some(x), Some(y)] = [a, b].map(|stream| constant_range(nest, stream))
        {
            let are_disjoint = x.end <= y.start || y.end <= x.start;
            return are_disjoint.then_some(()).ok_or(Obstacle::Dependence);
        }
        self.add(Check::Disjoint([a.min(b), a.max(b)]))
    }
}
