//! What an innermost loop passes from one iteration to the next, besides its counters.

use rustc_hash::FxHashSet;

use super::{Obstacle, nest::Nest};
use crate::{
    analysis::Flow,
    ir::{Function, Value},
    optimize::{Tuning, loops::accumulators::Accumulator},
};

#[derive(Default)]
pub(super) struct Carried {
    /// Phis that may keep a partial result in each lane.
    pub accumulators: Vec<(Value, Accumulator)>,
    /// Phis that only hold what the iteration before computed, and are read after it is again.
    pub delayed: Vec<Value>,
    /// The other phis, and all that follows from them. It runs last, a lane at a time.
    pub serial: FxHashSet<Value>,
    /// Whether `reassoc` would make one of those an accumulator.
    pub lacks_reassoc: bool,
}

impl Carried {
    pub fn of(
        function: &Function,
        flow: &Flow,
        nest: &Nest,
        tuning: &dyn Tuning,
    ) -> Result<Self, Obstacle> {
        let shape = &nest.top().shape;
        // A store to one place is only made after the loop.
        let is_in_loop = |user: Value| {
            let stream = function
                .opcode(user)
                .access()
                .and_then(|_| nest.touch(user));
            let stream = stream.and_then(|touch| nest.stream_of(touch));
            shape.defines(function, flow, user) && stream.is_none_or(|s| !s.steps.is_empty())
        };
        let position = |value| nest.body.iter().position(|&each| each == value);
        let (mut carried, mut pending) = (Self::default(), Vec::new());
        for phi in nest.top().carried(function) {
            let next = function.incoming(phi, shape.latch);
            let mut users = function.users(phi).filter(|&user| is_in_loop(user));
            match Accumulator::of(function, shape, phi, &is_in_loop, tuning) {
                Some(found) if found.may_regroup() => carried.accumulators.push((phi, found)),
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
        carried.serial.extend(pending.iter().copied());
        while let Some(value) = pending.pop() {
            for user in function.users(value).filter(|&user| is_in_loop(user)) {
                if carried.serial.insert(user) {
                    function.op(user).ok_or(Obstacle::Recurrence)?;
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

    pub fn is_empty(&self) -> bool {
        self.accumulators.is_empty() && self.delayed.is_empty() && self.serial.is_empty()
    }
}
