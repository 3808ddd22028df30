//! The scheduler sees one block at a time. So here, what reads a guarded load is made to wait until
//! the guarded loads that follow have started too. It runs last of all, once repeated loads are gone.

use std::iter::successors;

use cranelift_entity::SecondaryMap;

use crate::{
    analysis::first_after_phis,
    cfg::{Block, Order},
    ir::{Function, Position, Value, space},
    optimize::guarded_runs::{Guard, body, only_computes, plain_load, plain_store},
};

/// The registers that guarded loads may fill before any is read.
const MOST_WORDS_IN_FLIGHT: u32 = 56;
/// The same, if they are all the loads of their chain of guards, which then takes one round trip.
const MOST_WORDS_OF_ONE_TRIP: u32 = 104;

/// Moves the readers of guarded loads past the guarded loads that follow.
pub fn start_loads_first(function: &mut Function) {
    if function.cfg().block_count() <= 3 {
        return;
    }
    let order = &Order::new(function.cfg());
    let mut is_late = function.value_table::<bool>();
    let mut is_done = vec![false; function.cfg().block_count()];
    let limits = limits_of_chains(function, order);
    for &head in order.blocks() {
        let (mut next, mut words, mut late) = (loading_guard(function, head), 0, Vec::new());
        let mut last = None;
        while let Some(guard) = next
            .filter(|guard| !std::mem::replace(&mut is_done[guard.head.as_u32() as usize], true))
        {
            for value in loaded(function, guard) {
                is_late[value] = true;
                words += word_count(function, value);
            }
            last = Some(guard.join);
            let settled = late.len();
            next = loading_guard(function, guard.join).filter(|&next| {
                words < limits[head] && can_wait(function, next, &mut is_late, &mut late)
            });
            if next.is_none() {
                late.truncate(settled);
            }
        }
        if let Some(last) = last {
            let start = first_after_phis(function, last);
            late.into_iter()
                .for_each(|value| function.place(value, Position::Before(start)));
            // A later run starts afresh.
            let mut block = head;
            while block != last {
                block = Guard::at(function, block).expect("the run passed it").join;
                function
                    .instructions(block)
                    .for_each(|value| is_late[value] = false);
            }
        }
    }
}

/// For the head of each guard, how many words may be in flight.
fn limits_of_chains(function: &Function, order: &Order) -> SecondaryMap<Block, u32> {
    let mut limits = SecondaryMap::new();
    for &head in order.blocks() {
        if limits[head] > 0 {
            continue;
        }
        let chain: Vec<Guard> = successors(loading_guard(function, head), |guard| {
            loading_guard(function, guard.join)
        })
        .collect();
        let all = chain.iter().flat_map(|&guard| loaded(function, guard));
        let limit = match all.map(|value| word_count(function, value)).sum() {
            ..=MOST_WORDS_OF_ONE_TRIP => MOST_WORDS_OF_ONE_TRIP,
            _ => MOST_WORDS_IN_FLIGHT,
        };
        chain.iter().for_each(|guard| limits[guard.head] = limit);
    }
    limits
}

/// What a guard gives, and the far loads between it and the next.
fn loaded(function: &Function, guard: Guard) -> impl Iterator<Item = Value> {
    let unguarded = body(function, guard.join).filter(|&value| is_far_load(function, value));
    function.phis(guard.join).chain(unguarded)
}

fn word_count(function: &Function, value: Value) -> u32 {
    function.ty(value).bits().div_ceil(32)
}

fn is_far_load(function: &Function, value: Value) -> bool {
    plain_load(function, value).is_some_and(|load| load.space == space::GLOBAL)
}

/// One whose arm only computes and loads from global memory.
fn loading_guard(function: &Function, head: Block) -> Option<Guard> {
    let is_far = |value| is_far_load(function, value);
    Guard::at(function, head).filter(|guard| {
        body(function, guard.arm).any(is_far)
            && body(function, guard.arm)
                .all(|value| is_far(value) || only_computes(function, value))
    })
}

/// Adds to `late` what the head of `next` does with earlier loads. Returns whether it may all
/// follow that guard.
fn can_wait(
    function: &Function,
    next: Guard,
    is_late: &mut SecondaryMap<Value, bool>,
    late: &mut Vec<Value>,
) -> bool {
    for value in body(function, next.head) {
        let is_reader = function
            .operands(value)
            .iter()
            .any(|&operand| is_late[operand]);
        // Nothing that stays can see LDS, so its stores may all go.
        let fills_lds =
            plain_store(function, value).is_some_and(|store| store.space == space::LOCAL);
        let is_far = is_far_load(function, value);
        if fills_lds || is_reader && only_computes(function, value) {
            is_late[value] = true;
            late.push(value);
        } else if is_reader || !is_far && !only_computes(function, value) {
            return false;
        }
    }
    let readers = function
        .instructions(next.arm)
        .chain(function.phis(next.join))
        .chain([function.terminator(next.head)]);
    !readers
        .flat_map(|value| function.operands(value))
        .any(|&operand| is_late[operand])
}
