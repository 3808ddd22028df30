//! What an innermost loop passes from one iteration to the next, besides its counters.

use rustc_hash::FxHashSet;

use super::{
    Obstacle,
    nest::{Nest, Touch},
    plan::Planner,
    searches::Search,
    sums::WideningSum,
};
use crate::{ir::Value, optimize::loops::accumulators::Accumulator};

#[derive(Default)]
pub(super) struct Carried {
    /// Phis that may keep a partial result in each lane.
    pub accumulators: Vec<(Value, Accumulator)>,
    /// Those of them that add up narrow integers.
    pub sums: Vec<WideningSum>,
    pub searches: Vec<Search>,
    /// Phis that only hold what the iteration before computed, and are read after it is again.
    pub delayed: Vec<Value>,
    /// The loads of what the iteration before stored.
    pub revisited: Vec<Value>,
    /// Those, the other phis, and all that follows from them. It runs last, a lane at a time, which
    /// distributes the loop within each vector.
    pub serial: FxHashSet<Value>,
    /// Whether `reassoc` would make one of those an accumulator.
    pub lacks_reassoc: bool,
}

impl Carried {
    pub fn of(planner: &Planner) -> Result<Self, Obstacle> {
        let (
            Planner {
                function,
                flow,
                nest,
                ..
            },
            tuning,
        ) = (*planner, planner.context.target.tuning());
        let shape = &nest.top().shape;
        let revisited = Vec::from_iter(nest.touches.iter().filter(|load| is_revisited(nest, load)));
        let is_chained = |touch: &Touch| revisited.iter().any(|load| load.stream == touch.stream);
        // Any other store to one place is only made after the loop.
        let is_in_loop = |user: Value| {
            let stream = function
                .opcode(user)
                .access()
                .and_then(|_| nest.touch(user));
            let stream = stream
                .filter(|touch| !is_chained(touch))
                .and_then(|touch| nest.stream_of(touch));
            shape.defines(function, flow, user) && stream.is_none_or(|s| !s.steps.is_empty())
        };
        let position = |value| nest.body.iter().position(|&each| each == value);
        let (mut carried, mut pending) = (Self::default(), Vec::new());
        for phi in nest.top().carried(function) {
            let next = function.incoming(phi, shape.latch);
            let mut users = function.users(phi).filter(|&user| is_in_loop(user));
            match Accumulator::of(function, shape, phi, &is_in_loop, tuning) {
                Some(found) if found.may_regroup() => {
                    carried.sums.extend(WideningSum::of(planner, phi, next));
                    carried.accumulators.push((phi, found));
                }
                None if !function.is_phi(next)
                    && position(next).is_some()
                    && users.all(|user| position(user) > position(next)) =>
                {
                    carried.delayed.push(phi);
                }
                strict => {
                    carried.lacks_reassoc |= strict.is_some();
                    pending.push(phi);
                }
            }
        }
        carried.revisited = revisited.iter().map(|load| load.value).collect();
        let is_link = |touch: &&Touch| touch.is_store && is_chained(touch);
        pending.extend(nest.touches.iter().filter(is_link).map(|store| store.value));
        pending.extend(&carried.revisited);
        if revisited.is_empty()
            && let Some(searches) = Search::among(function, shape, &pending, &is_in_loop)
        {
            carried.searches = searches;
            return Ok(carried);
        }
        carried.serial.extend(pending.iter().copied());
        while let Some(value) = pending.pop() {
            for user in function.users(value).filter(|&user| is_in_loop(user)) {
                if carried.serial.insert(user) {
                    let is_even = nest.touch(user).is_some_and(|touch| touch.stream.is_some());
                    (is_even || function.op(user).is_some())
                        .then_some(())
                        .ok_or(Obstacle::Recurrence)?;
                    pending.push(user);
                }
            }
        }
        Ok(carried)
    }

    pub fn accumulator(&self, phi: Value) -> Option<&Accumulator> {
        let found = self.accumulators.iter().find(|(each, _)| *each == phi);
        found.map(|(_, accumulator)| accumulator)
    }

    pub fn sum(&self, phi: Value) -> Option<&WideningSum> {
        self.sums.iter().find(|sum| sum.phi == phi)
    }

    pub fn is_empty(&self) -> bool {
        self.accumulators.is_empty()
            && self.delayed.is_empty()
            && self.serial.is_empty()
            && self.searches.is_empty()
    }
}

/// Whether `load` reads what a later store of the iteration before wrote.
fn is_revisited(nest: &Nest, load: &Touch) -> bool {
    let step = nest
        .stream_of(load)
        .and_then(|stream| stream.constant_step(nest.top().shape.id));
    let mut later = nest
        .touches
        .iter()
        .skip_while(|touch| touch.value != load.value);
    let feeds = |store: &Touch, step: i64| {
        let gap = load.offset + step - store.offset;
        store.is_store && store.stream == load.stream && -load.bytes() < gap && gap < store.bytes()
    };
    !load.is_store && step.is_some_and(|step| later.any(|store| feeds(store, step)))
}
