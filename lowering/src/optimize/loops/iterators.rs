//! Makes plain counters of what front ends emit for iterators over ranges.
//!
//! Those count down what is left, and hand out an index that trails a second counter.

use dialects::{Flags, Op};
use smallvec::SmallVec;

use super::{counters::Counters, form::Shape, trip_count::ExitTest};
use crate::{
    ir::{Function, Value},
    optimize::flow::Flow,
};

/// Returns whether anything changed.
pub(in crate::optimize) fn run(function: &mut Function, flow: &Flow, shapes: &[Shape]) -> bool {
    let mut changed = false;
    for shape in shapes {
        for phi in SmallVec::<[Value; 8]>::from_iter(function.phis(shape.header)) {
            changed |= replace_trailing(function, shape, phi).is_some();
        }
        for phi in SmallVec::<[Value; 8]>::from_iter(function.phis(shape.header)) {
            changed |= promise_index_fits(function, flow, shape, phi).is_some();
        }
    }
    changed
}

/// Where a phi of the header starts, its step and its next value, if the first two are constants.
fn as_counter(function: &Function, shape: &Shape, phi: Value) -> Option<(i64, Value, Value)> {
    (function.is_phi(phi) && function.block_of(phi) == Some(shape.header)).then_some(())?;
    let start = function.as_signed(function.incoming(phi, shape.preheader))?;
    let next = function.incoming(phi, shape.latch);
    let [base, step] = function.matches(next, Op::Add)?;
    (base == phi && function.as_signed(step).is_some()).then_some((start, step, next))
}

/// A phi that is always one step behind a counter is a counter too.
fn replace_trailing(function: &mut Function, shape: &Shape, phi: Value) -> Option<()> {
    let (start, leader) = (
        function.incoming(phi, shape.preheader),
        function.incoming(phi, shape.latch),
    );
    let (ahead, step, _) = as_counter(function, shape, leader)?;
    (function
        .as_signed(start)?
        .checked_add(function.as_signed(step)?)
        == Some(ahead))
    .then(|| {
        let (counter, _) = shape.add_counter(function, Op::Add, start, step);
        function.replace(phi, counter);
    })
}

/// The number of an iteration is never negative, if the count is a signed number.
fn promise_index_fits(
    function: &mut Function,
    flow: &Flow,
    shape: &Shape,
    phi: Value,
) -> Option<()> {
    let (0, step, next) = as_counter(function, shape, phi)? else {
        return None;
    };
    if function.as_signed(step) != Some(1) || function.flags(next).contains(Flags::NSW) {
        return None;
    }
    let test = ExitTest::of(function, flow, shape).filter(|test| test.phi != phi)?;
    let counters = Counters {
        function,
        flow,
        shape,
    };
    let most = test.most_trips(&counters)?;
    (u128::from(most) <= function.ty(phi).lane_mask() >> 1)
        .then(|| function.set_flags(next, Flags::NSW | Flags::NUW))
}
