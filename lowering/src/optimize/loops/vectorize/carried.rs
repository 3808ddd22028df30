//! What an innermost loop passes from one iteration to the next, besides its counters.

use rustc_hash::FxHashSet;

use super::{
    Obstacle, dependence,
    nest::{Nest, Touch},
    plan::Planner,
    roles::{Roles, Varies},
    searches::Search,
    sums::WideningSum,
};
use crate::{ir::Value, optimize::loops::accumulators::Accumulator};

/// The instructions that a vector which is filled a lane at a time must feed.
const WORK_FOR_EACH_GATHERED: u32 = 4;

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
    /// Those, the other phis, the accesses that cannot be made in step, and what follows from them.
    /// This *chain* runs a lane at a time after the rest, which distributes the loop within each vector.
    pub serial: FxHashSet<Value>,
    /// What follows from the chain without feeding it, if that is enough to become vectors again.
    pub late: FxHashSet<Value>,
    /// The values of the chain that it reads.
    pub handed_on: Vec<Value>,
    /// Why some accesses cannot be made in step.
    pub tangle: Option<Obstacle>,
    /// The instructions that make it a chain.
    knots: Vec<Value>,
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
        // No plan has fewer lanes than about half a register holds.
        let widest = nest.touches.iter().map(|touch| touch.ty.bits()).max();
        let fewest = (planner.lanes_in_register(widest.unwrap_or(64)) / 2).clamp(2, 4);
        let (tangled, tangle) = dependence::tangled(nest, fewest, planner.is_parallel());
        let tangled = Vec::from_iter(tangled.iter().map(|&index| nest.touches[index].value));
        let is_chained = |touch: &Touch| {
            revisited.iter().any(|load| load.stream == touch.stream)
                || tangled.contains(&touch.value)
        };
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
        pending.extend(carried.revisited.iter().chain(&tangled));
        carried.tangle = tangle.or((!revisited.is_empty()).then_some(Obstacle::Dependence));
        if carried.tangle.is_none()
            && let Some(searches) = Search::among(function, shape, &pending, &is_in_loop)
        {
            carried.searches = searches;
            return Ok(carried);
        }
        carried.serial.extend(pending.iter().copied());
        carried.knots.clone_from(&pending);
        while let Some(value) = pending.pop() {
            for user in function.users(value).filter(|&user| is_in_loop(user)) {
                if carried.serial.insert(user) {
                    (function.op(user).is_some() || nest.touch(user).is_some())
                        .then_some(())
                        .ok_or(tangle.unwrap_or(Obstacle::Recurrence))?;
                    pending.push(user);
                }
            }
        }
        Ok(carried)
    }

    /// Takes out of the chain what only reads it, if that repays gathering its inputs into vectors.
    pub fn shorten_chain(&mut self, planner: &Planner, roles: &Roles) {
        let Planner { function, nest, .. } = *planner;
        let mut late = self.serial.clone();
        late.retain(|&value| roles.needs(value));
        // A load from one place has a value for each lane once it is in the chain.
        if !late
            .iter()
            .all(|&value| roles.varies(value).contains(Varies::BY_LANE))
        {
            return;
        }
        let mut pending = self.knots.clone();
        while let Some(value) = pending.pop() {
            if late.remove(&value) {
                pending.extend(function.operands(value));
            }
        }
        let is_handed_on = |value: &Value| {
            self.serial.contains(value)
                && roles.needs(*value)
                && !late.contains(value)
                && function.users(*value).any(|user| late.contains(&user))
        };
        let handed_on = Vec::from_iter(nest.body.iter().copied().filter(is_handed_on));
        let cost = |&value: &Value| {
            (function.op(value)).map_or(1, |op| planner.lane_costs().op(op, value, 1))
        };
        if late.iter().map(cost).sum::<u32>() > WORK_FOR_EACH_GATHERED * handed_on.len() as u32 {
            self.serial.retain(|value| !late.contains(value));
            (self.late, self.handed_on) = (late, handed_on);
        }
    }

    pub fn follows_chain(&self, value: Value) -> bool {
        self.serial.contains(&value) || self.late.contains(&value)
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
