//! Loop strength reduction (LSR): chooses the registers that a loop steps, inner loops first.
//!
//! A stream of addresses is reached in one of three ways:
//!
//! - through a pointer of its own, with constant offsets, which is what unrolling wants;
//! - as a fixed base plus an offset that it shares with the other streams of its step;
//! - as a fixed base plus the scaled counter, if the loop needs that counter anyway.
//!
//! A counter that is left with nothing but the exit test gives way to a count down to zero.

mod index;
mod streams;

use dialects::{Flags, Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    unroll_partly::{Choice, Plan},
    work::is_linear,
};
use crate::{
    analysis::{Counters, ExitTest, Flow, LoopShape, Polynomial},
    ir::{Builder, Function, Value},
    optimize::{Context, Tuning},
};
use index::Index;
use streams::{Membership, Stream};

/// Returns the loops to unroll partly, whose growth it takes off `budget`.
pub(in crate::optimize) fn run(
    function: &mut Function,
    flow: &Flow,
    shapes: &[LoopShape],
    context: &Context,
    budget: &mut u32,
) -> Vec<Plan> {
    let mut reducer = Reducer {
        membership: function.value_table(),
        function,
        flow,
        context,
        budget,
    };
    shapes.iter().filter_map(|s| reducer.reduce(s)).collect()
}

struct Reducer<'a> {
    function: &'a mut Function,
    flow: &'a Flow,
    context: &'a Context<'a>,
    budget: &'a mut u32,
    membership: Membership,
}

#[derive(Clone, Copy, PartialEq)]
enum Route {
    Pointer,
    SharedOffset,
    /// The counter that the loop keeps, times this.
    Counter(i64),
}

impl Reducer<'_> {
    fn reduce(&mut self, shape: &LoopShape) -> Option<Plan> {
        let flow = self.flow;
        let test = ExitTest::of(self.function, flow, shape);
        let count =
            (test.as_ref()).and_then(|test| test.promise_no_wrap(self.function, flow, shape));
        let counters = Counters {
            function: self.function,
            flow,
            shape,
        };
        let mut streams = streams::find(&counters, &mut self.membership);
        let swept = (streams.iter().filter(|stream| stream.sweeps))
            .filter_map(|stream| stream.progression.step.as_constant())
            .map(i64::unsigned_abs);
        let swept = swept.max().unwrap_or(0);
        let count = count.or_else(|| test.as_ref()?.trip_count(&counters, swept));

        // A register stepped in every iteration is a loss if few of them use it.
        let is_outer = flow.loops.has_inner_loop(shape.id);
        let stream_count = streams.len();
        streams.retain(|stream| stream.is_certain || is_outer);
        let tuning = self.context.target.tuning();
        let counter_stays = count.is_none()
            || (test.as_ref())
                .is_some_and(|test| !tuning.counts_down(self.function, [test.start, test.bound]))
            || streams.len() < stream_count
            || (test.as_ref()).is_some_and(|test| self.has_other_uses(shape, test));
        let choice = (test.as_ref().zip(count.as_ref()))
            .filter(|(test, _)| is_worth_unrolling(self.function, test))
            .and_then(|(_, count)| {
                let count = count.as_constant();
                Choice::of(self.function, flow, shape, self.context, count, self.budget)
            });

        let count = count
            .filter(|_| choice.is_some() || !counter_stays)
            .map(|count| count.build(&mut shape.before_loop(self.function), flow));
        let countdown = count.map(|count| shape.count_down(self.function, count));
        let may_widen = !tuning.limits().has_narrow_indices;
        let kept = match &test {
            Some(test) => {
                Index::of(&self.counters(shape), test.phi, may_widen).filter(|_| counter_stays)
            }
            None => Index::any(&self.counters(shape), may_widen),
        };
        let routes = self.choose_routes(&streams, kept, choice.is_some());
        self.rewrite(shape, &streams, &routes, kept);
        Some(Plan {
            shape: *shape,
            countdown: countdown?,
            choice: choice?,
        })
    }

    fn counters<'a>(&'a self, shape: &'a LoopShape) -> Counters<'a> {
        Counters {
            function: self.function,
            flow: self.flow,
            shape,
        }
    }

    /// Whether the counter feeds anything but streams and the exit test.
    fn has_other_uses(&self, shape: &LoopShape, test: &ExitTest) -> bool {
        let function = &*self.function;
        let mut seen = FxHashSet::from_iter([test.phi, test.test]);
        let mut pending = vec![test.phi];
        while let Some(value) = pending.pop() {
            for user in function.users(value) {
                let is_stream = self.membership[user].is_some_and(|(id, ..)| id == shape.id);
                if is_stream || !seen.insert(user) {
                    continue;
                }
                if !function.op(user).is_some_and(is_linear) {
                    return true;
                }
                pending.push(user);
            }
        }
        function.use_count(test.test) > 1
    }

    fn choose_routes(&self, streams: &[Stream], kept: Option<Index>, unrolls: bool) -> Vec<Route> {
        let tuning = self.context.target.tuning();
        let through_counter = |stream: &Stream| {
            let (index, step) = (kept?, stream.progression.step.as_constant()?);
            let scale = step.checked_div(index.step)?;
            let fits = scale.wrapping_mul(index.step) == step
                && index.ty == self.address_type(stream)
                && can_index(stream, scale, tuning);
            fits.then_some(Route::Counter(scale))
        };
        let mut sharers = FxHashMap::<&Polynomial, u32>::default();
        let would_share =
            |stream: &Stream| can_index(stream, 1, tuning) && !steps_freely(stream, tuning);
        for stream in streams.iter().filter(|stream| would_share(stream)) {
            *sharers.entry(&stream.progression.step).or_default() += 1;
        }
        // A base that is spilled costs a load, but a pointer costs a store as well.
        let mut pointers_left = tuning.limits().integer_registers / 2;
        let route = |stream: &Stream| {
            let step = &stream.progression.step;
            let wants_offsets = unrolls && step.as_constant().is_some();
            match through_counter(stream) {
                Some(route) if !wants_offsets => route,
                _ if !wants_offsets && would_share(stream) && sharers[step] > 1 => {
                    Route::SharedOffset
                }
                _ if pointers_left == 0 => Route::SharedOffset,
                _ => {
                    pointers_left -= 1;
                    Route::Pointer
                }
            }
        };
        streams.iter().map(route).collect()
    }

    fn address_type(&self, stream: &Stream) -> Type {
        self.function.ty(stream.progression.root)
    }

    fn rewrite(
        &mut self,
        shape: &LoopShape,
        streams: &[Stream],
        routes: &[Route],
        kept: Option<Index>,
    ) {
        let flow = self.flow;
        let mut offsets = FxHashMap::<(&Polynomial, Type), Value>::default();
        let mut replaced = Vec::new();
        let is_indexed = |route: &Route| matches!(route, Route::Counter(_));
        let kept = kept.filter(|_| routes.iter().any(is_indexed));
        let kept = kept.map(|index| index.with_fixed_start(self.function, shape));
        let counter = kept.map(|index| index.build(self.function, shape));
        for (stream, &route) in streams.iter().zip(routes) {
            let (ty, anchor) = (self.address_type(stream), stream.anchor());
            let (root, step) = (stream.progression.root, &stream.progression.step);
            let mut start = stream.progression.start.clone();
            start.constant = anchor;
            if let (Route::Counter(scale), Some(index)) = (route, kept) {
                let first = self.counters(shape).expand(index.start, index.widening);
                let Some(rebased) = start.plus(&first, scale.wrapping_neg()) else {
                    continue;
                };
                start = rebased;
            }
            let function = &mut *self.function;
            let base = start.build(&mut shape.before_loop(function), flow, ty, Some(root));
            let mut stepped = |op, start| {
                let step = step.build(&mut shape.before_loop(function), flow, ty, None);
                let start = Option::unwrap_or_else(start, || function.int(ty, 0));
                shape.add_counter(function, op, start, step).0
            };
            let (base, index) = match route {
                Route::Pointer => (stepped(Op::PtrAdd, Some(base)), None),
                Route::SharedOffset => {
                    let offset = offsets.entry((step, ty));
                    (
                        base,
                        Some((*offset.or_insert_with(|| stepped(Op::Add, None)), 1)),
                    )
                }
                Route::Counter(scale) => (base, counter.map(|counter| (counter, scale))),
            };
            replace_addresses(function, stream, base, index, &mut replaced);
        }
        for address in replaced {
            self.function.remove_if_dead(address);
        }
    }
}

/// Gives the stream's users `base + index * scale`, plus each address's own offset. It lists
/// what may now be dead.
fn replace_addresses(
    function: &mut Function,
    stream: &Stream,
    base: Value,
    index: Option<(Value, i64)>,
    replaced: &mut Vec<Value>,
) {
    let anchor = stream.anchor();
    // The addresses come block by block, so those of one block share one sum.
    let mut shared = None;
    for &(address, constant) in &stream.addresses {
        let b = &mut Builder::before(function, address);
        let block = b.block();
        let sum = match (index, shared) {
            (None, _) => base,
            (_, Some((home, sum))) if home == block => sum,
            (Some((index, 1)), _) => b.binary(Op::PtrAdd, base, index),
            (Some((index, scale)), _) => {
                let scaled = b.binary_int(Op::Shl, index, scale.ilog2().into());
                b.binary(Op::PtrAdd, base, scaled)
            }
        };
        shared = Some((block, sum));
        let ([old_base, old_offset], ty) = (b.operand_array(address), b.ty(address));
        if constant == anchor {
            function.replace_uses(address, sum);
            replaced.push(address);
            continue;
        }
        let offset = function.int(ty, constant.wrapping_sub(anchor));
        function.set_operands(address, &[sum, offset]);
        function.set_flags(address, Flags::NONE);
        replaced.extend([old_base, old_offset]);
    }
}

/// Whether adding `index * scale` to a base costs the stream no more than a pointer would. An
/// address that no access uses has to be copied from a pointer anyway.
fn can_index(stream: &Stream, scale: i64, tuning: &dyn Tuning) -> bool {
    let folds = |&(ty, space): &(Type, u8)| tuning.folds_index(ty, space, scale);
    u64::try_from(scale).is_ok_and(u64::is_power_of_two)
        && stream.has_one_address()
        && stream.accesses.iter().all(folds)
}

/// Whether one of the stream's accesses can step its pointer as well.
fn steps_freely(stream: &Stream, tuning: &dyn Tuning) -> bool {
    let Some(step) = stream.progression.step.as_constant() else {
        return false;
    };
    let folds = |&(ty, space): &(Type, u8)| tuning.folds_step(ty, space, step);
    stream.sweeps && stream.accesses.iter().any(folds)
}

/// False for the loop that finishes what a vector loop left: it starts at its bound, rounded down.
fn is_worth_unrolling(function: &Function, test: &ExitTest) -> bool {
    let rounds_bound = matches!(function.op(test.start), Some(Op::And | Op::Sub))
        && function.operand(test.start, 0) == test.bound;
    !rounds_bound && !test.may_take_every_value(function) && function.ty(test.phi).bits() >= 32
}
