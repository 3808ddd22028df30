//! Draws conclusions from the bounds of loops: decides the tests on a counter that they settle, and
//! records that arithmetic on it cannot wrap, which lets addresses be seen to move evenly.

use dialects::{Flags, IntCondition, Op, Signedness};

use crate::{
    analysis::{Comparison, Counters, ExitTest, Flow, Induction, LoopShape, Ranges, is_tracked},
    ir::{Function, Value},
};

/// How many instructions of an index are looked at for one that lacks a promise.
const SEARCH_DEPTH: u32 = 3;

/// Returns whether it decided a test.
pub(in crate::optimize) fn run(function: &mut Function, flow: &Flow, shapes: &[LoopShape]) -> bool {
    let blocks = || shapes.iter().flat_map(|shape| shape.own_blocks(flow));
    let body = || blocks().flat_map(|block| function.instructions(block));
    if !body().any(|value| may_gain(function, flow, value)) {
        return false;
    }
    let (values, ranges) = (Vec::from_iter(body()), Ranges::new(function, &flow.order));
    let mut decided = Vec::new();
    for value in values {
        match function.op(value) {
            Some(Op::Add | Op::Sub | Op::Mul | Op::Shl) if ranges.is_bounded(value) => {
                let [a, b] = function.operand_array(value);
                let promises = match [a, b, value]
                    .iter()
                    .all(|&each| ranges.of(function, each).low >= 0)
                {
                    true => Flags::NSW | Flags::NUW,
                    false => Flags::NSW,
                };
                function.set_flags(value, function.flags(value) | promises);
            }
            Some(Op::ICmp(condition)) if may_gain(function, flow, value) => {
                let [left, right] = function
                    .operand_array(value)
                    .map(|each| ranges.of(function, each));
                let truth = (left.decides(condition, right))
                    .or_else(|| decide_by_bound(function, flow, shapes, value));
                decided.extend(truth.map(|truth| (value, truth)));
            }
            _ => {}
        }
    }
    for &(test, truth) in &decided {
        let constant = function.bits(function.ty(test), truth.into());
        function.replace_uses(test, constant);
    }
    !decided.is_empty()
}

/// Whether `value` is a comparison but for a latch's, or widens what might wrap.
fn may_gain(function: &Function, flow: &Flow, value: Value) -> bool {
    if !matches!(function.op(value), Some(Op::ICmp(_))) {
        return widens_wrapping(function, value, &|_| true);
    }
    let goes_back = |user| {
        let Some(block) = function.block_of(user) else {
            return false;
        };
        let mut successors = function.cfg().successors(block).iter();
        function.opcode(user).is_terminator()
            && successors.any(|&to| flow.order.position(to) <= flow.order.position(block))
    };
    is_tracked(function.ty(function.operand(value, 0)))
        && !function.users(value).take(2).all(goes_back)
}

/// Whether `value` extends the result of arithmetic that `counts`, and that might wrap.
pub(super) fn widens_wrapping(
    function: &Function,
    value: Value,
    counts: &impl Fn(Value) -> bool,
) -> bool {
    let promise = match function.op(value) {
        Some(Op::SExt) => Flags::NSW,
        Some(Op::ZExt) => Flags::NUW,
        _ => return false,
    };
    may_wrap(
        function,
        function.operand(value, 0),
        promise,
        counts,
        SEARCH_DEPTH,
    )
}

fn may_wrap(
    function: &Function,
    value: Value,
    promise: Flags,
    counts: &impl Fn(Value) -> bool,
    depth: u32,
) -> bool {
    let lacks_promise = |value| !function.flags(value).contains(promise);
    match function.op(value) {
        _ if !counts(value) => false,
        Some(Op::Add | Op::Sub | Op::Mul | Op::Shl) => {
            let wraps = |&each: &Value| may_wrap(function, each, promise, counts, depth - 1);
            lacks_promise(value) || depth > 0 && function.operands(value).iter().any(wraps)
        }
        _ => Induction::of(function, value).is_some_and(|counter| lacks_promise(counter.next)),
    }
}

fn decide_by_bound(
    function: &mut Function,
    flow: &Flow,
    shapes: &[LoopShape],
    test: Value,
) -> Option<bool> {
    let block = function.block_of(test)?;
    [true, false].into_iter().find(|&truth| {
        let Some(query) = Comparison::of(function, test, truth) else {
            return false;
        };
        [query, query.swapped()].into_iter().any(|query| {
            let (phi, ahead) = split_constant(function, query.left);
            let id = function
                .block_of(phi)
                .and_then(|home| flow.loops.headed_by(home));
            let shape = id.and_then(|id| LoopShape::find(shapes, id));
            let shape =
                shape.filter(|shape| function.is_phi(phi) && flow.loops.contains(shape.id, block));
            shape.is_some_and(|shape| {
                is_below(function, flow, shape, query, (phi, ahead)) == Some(true)
            })
        })
    })
}

/// Whether `query`, whose left is `phi + ahead`, holds because `phi` is below the loop's bound.
fn is_below(
    function: &mut Function,
    flow: &Flow,
    shape: &LoopShape,
    query: Comparison,
    (phi, ahead): (Value, i64),
) -> Option<bool> {
    let wanted = match query.condition {
        IntCondition::Slt => Signedness::Signed,
        IntCondition::Ult => Signedness::Unsigned,
        _ => return None,
    };
    let exit = ExitTest::at_latch(function, flow, shape).filter(|exit| exit.phi == phi)?;
    let [(bound, short), (limit, more)] =
        [exit.bound, query.right].map(|v| split_constant(function, v));
    let start = function.as_signed(exit.start).filter(|&start| start >= 0);
    let (room, is_natural) = (
        more.checked_sub(short)?,
        start.is_some_and(|start| start + ahead.min(0) >= 0),
    );
    (bound == limit && ahead <= room).then_some(())?;
    let known = exit.stays_below_bound(&Counters {
        function,
        flow,
        shape,
    })?;
    // A natural number plus a constant cannot wrap as an unsigned one, but may as a signed one.
    let fits = room <= 0 || known == Signedness::Signed && wanted == Signedness::Unsigned;
    Some(match (known, wanted) {
        _ if known == wanted && (ahead, room) == (0, 0) => true,
        (Signedness::Unsigned, Signedness::Signed) => false,
        _ => is_natural && fits && room.unsigned_abs() < (function.ty(phi).lane_mask() >> 1) as u64,
    })
}

fn split_constant(function: &Function, value: Value) -> (Value, i64) {
    let sum = function.matches(value, Op::Add);
    (sum.and_then(|[base, addend]| Some((base, function.as_signed(addend)?)))).unwrap_or((value, 0))
}
