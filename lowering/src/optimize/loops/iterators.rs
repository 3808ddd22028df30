//! Makes plain counters of what front ends emit for iterators over ranges.
//!
//! Those count down what is left, hand out an index that trails a second counter, or test a
//! counter at another width.

use dialects::{Flags, Op};
use smallvec::SmallVec;

use crate::analysis::{Counters, ExitTest, Flow, Induction, LoopShape};
use crate::ir::{Builder, Function, Value};

/// It keeps the search for a pair constant in time.
const MOST_COUNTERS: usize = 8;

/// Returns whether anything changed.
pub(in crate::optimize) fn run(function: &mut Function, flow: &Flow, shapes: &[LoopShape]) -> bool {
    let mut changed = false;
    for shape in shapes {
        for phi in SmallVec::<[Value; 8]>::from_iter(function.phis(shape.header)) {
            changed |= (replace_trailing(function, flow, shape, phi))
                .or_else(|| replace_extended(function, flow, shape, phi))
                .is_some();
        }
        changed |= merge_leading(function, flow, shape);
        changed |= widen_tested(function, flow, shape).is_some();
        for phi in SmallVec::<[Value; 8]>::from_iter(function.phis(shape.header)) {
            changed |= promise_index_fits(function, flow, shape, phi).is_some();
        }
    }
    changed
}

/// A phi that is always one step behind a counter is a counter too.
fn replace_trailing(
    function: &mut Function,
    flow: &Flow,
    shape: &LoopShape,
    phi: Value,
) -> Option<()> {
    let (start, leader) = (
        function.incoming(phi, shape.preheader),
        function.incoming(phi, shape.latch),
    );
    let leader = shape
        .induction(function, flow, leader)
        .filter(|each| each.op == Op::Add)?;
    let (ahead, step) = (function.as_signed(leader.start)?, leader.step);
    (function
        .as_signed(start)?
        .checked_add(function.as_signed(step)?)
        == Some(ahead))
    .then(|| {
        let (counter, _) = shape.add_counter(function, Op::Add, start, step);
        function.replace(phi, counter);
    })
}

/// A phi that carries an unsigned counter's extension from the test to the body is that extension.
fn replace_extended(
    function: &mut Function,
    flow: &Flow,
    shape: &LoopShape,
    phi: Value,
) -> Option<()> {
    let [next] = function.matches(function.incoming(phi, shape.latch), Op::ZExt)?;
    let [narrow, _] = function.matches(next, Op::Add)?;
    let counter = (shape.induction(function, flow, narrow)).filter(|each| each.next == next)?;
    let start = function.incoming(phi, shape.preheader);
    let starts_alike = match function.as_bits(start) {
        Some(bits) => function.as_bits(counter.start) == Some(bits),
        None => function.matches(start, Op::ZExt) == Some([counter.start]),
    };
    let ty = function.ty(phi);
    starts_alike.then(|| {
        let extended = function.builder_after(narrow).resize(narrow, ty, Op::ZExt);
        function.replace(phi, extended);
    })
}

/// A counter that is always one step ahead of another is that one's next value. Rotation makes such
/// a pair of a header that steps its counter before it tests it.
fn merge_leading(function: &mut Function, flow: &Flow, shape: &LoopShape) -> bool {
    let phis = function.phis(shape.header).take(MOST_COUNTERS);
    let counters = phis.filter_map(|phi| shape.induction(function, flow, phi));
    let counters =
        SmallVec::<[Induction; 4]>::from_iter(counters.filter(|each| each.op == Op::Add));
    let leads = |ahead: &Induction, behind: &Induction| {
        let numbers = [behind.start, behind.step].map(|each| function.as_signed(each));
        let second = numbers[0]
            .zip(numbers[1])
            .and_then(|(start, step)| start.checked_add(step));
        ahead.phi != behind.phi
            && ahead.step == behind.step
            && second.is_some()
            && second == function.as_signed(ahead.start)
    };
    let mut pairs = counters
        .iter()
        .flat_map(|a| counters.iter().map(move |b| (a, b)));
    let Some((ahead, behind)) = pairs.find(|(a, b)| leads(a, b)) else {
        return false;
    };
    let next = function
        .builder_after(behind.phi)
        .binary(Op::Add, behind.phi, behind.step);
    function.replace(ahead.phi, next);
    true
}

/// A counter that the latch extends, as C does to compare an `int` with a `long`, becomes a wide one.
fn widen_tested(function: &mut Function, flow: &Flow, shape: &LoopShape) -> Option<()> {
    let test = *function
        .operands(function.terminator(shape.latch))
        .first()?;
    matches!(function.op(test)?, Op::ICmp(_)).then_some(())?;
    let (extended, counter) = function.operands(test).iter().find_map(|&extended| {
        let [next] = function.matches(extended, Op::SExt)?;
        let [phi, _] = function.matches(next, Op::Add)?;
        let counter = shape.induction(function, flow, phi)?;
        let is_exact = counter.next == next && function.flags(next).contains(Flags::NSW);
        is_exact.then_some((extended, counter))
    })?;
    let ty = function.ty(extended);
    let step = function.int(ty, function.as_signed(counter.step)?);
    let entry = function.terminator(shape.preheader);
    let start = Builder::before(function, entry).resize(counter.start, ty, Op::SExt);
    let (phi, _) = shape.add_counter(function, Op::Add, start, step);
    let next =
        Builder::before(function, extended).emit_flagged(Op::Add, ty, &[phi, step], Flags::NSW);
    function.replace(extended, next);
    let column = function.cfg().predecessor_index(shape.latch, shape.header);
    function.set_operand(phi, column, next);
    Some(())
}

/// The number of an iteration is never negative, if the count is a signed number.
fn promise_index_fits(
    function: &mut Function,
    flow: &Flow,
    shape: &LoopShape,
    phi: Value,
) -> Option<()> {
    let Induction {
        op,
        start,
        step,
        next,
        ..
    } = shape.induction(function, flow, phi)?;
    let numbers = [start, step].map(|each| function.as_signed(each));
    if (op, numbers) != (Op::Add, [Some(0), Some(1)]) || function.flags(next).contains(Flags::NSW) {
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
