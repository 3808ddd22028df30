//! The scheduler sees one block at a time. So here, what reads a guarded load is made to wait until
//! the guarded loads that follow have started too.

use crate::{
    analysis::first_after_phis,
    cfg::{Block, Order},
    ir::{Function, Position, Value, space},
    optimize::guarded_runs::{Guard, body, only_computes, plain_load, plain_store},
};

/// The registers that guarded loads may fill before any is read.
const MOST_WORDS_IN_FLIGHT: u32 = 64;

/// Moves the readers of guarded loads past the guarded loads that follow.
pub fn start_loads_first(function: &mut Function, order: &Order) {
    let mut is_late = function.value_table::<bool>();
    let mut is_done = vec![false; function.cfg().block_count()];
    for &head in order.blocks() {
        let (mut next, mut words, mut late) = (loading_guard(function, head), 0, Vec::new());
        let mut last = None;
        while let Some(guard) = next
            .filter(|guard| !std::mem::replace(&mut is_done[guard.head.as_u32() as usize], true))
        {
            for phi in function.phis(guard.join) {
                is_late[phi] = true;
                words += function.ty(phi).bits().div_ceil(32);
            }
            last = Some(guard.join);
            let settled = late.len();
            next = loading_guard(function, guard.join).filter(|&next| {
                words < MOST_WORDS_IN_FLIGHT && can_wait(function, next, &mut is_late, &mut late)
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

/// One whose arm only computes and loads from global memory.
fn loading_guard(function: &Function, head: Block) -> Option<Guard> {
    let is_far =
        |value| plain_load(function, value).is_some_and(|load| load.space == space::GLOBAL);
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
    is_late: &mut cranelift_entity::SecondaryMap<Value, bool>,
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
        let is_far = plain_load(function, value).is_some_and(|load| load.space == space::GLOBAL);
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
