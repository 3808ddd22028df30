//! Runs of small guarded blocks, as masked accesses leave them.
//!
//! The scheduler sees one block at a time. So neighbours with one condition become one block, and
//! what reads a guarded load waits until the following guarded loads have started too.

use smallvec::SmallVec;

use crate::{
    analysis::{Location, first_after_phis, is_pure, may_trap},
    cfg::{Block, Order},
    ir::{Function, Opcode, Position, Value, space},
};

/// Bounds the stores that each load is compared with.
const MOST_STORES: usize = 64;
/// The registers that guarded loads may fill before any is read.
const MOST_WORDS_IN_FLIGHT: u32 = 64;

/// `head` runs `arm` or goes straight to `join`, which nothing else reaches.
#[derive(Clone, Copy)]
struct Guard {
    head: Block,
    arm: Block,
    join: Block,
    /// The branch's condition, and whether the arm runs where it holds.
    condition: (Value, bool),
}

impl Guard {
    fn at(function: &Function, head: Block) -> Option<Self> {
        let cfg = function.cfg();
        let &[first, second] = cfg.successors(head) else {
            return None;
        };
        let is_arm = |arm, join| cfg.predecessors(arm).len() == 1 && cfg.successors(arm) == [join];
        let (arm, join) = [(first, second), (second, first)]
            .into_iter()
            .find(|&(arm, join)| is_arm(arm, join))?;
        let branch = function.terminator(head);
        let is_plain =
            function.opcode(branch) == Opcode::Branch && function.phis(arm).next().is_none();
        (is_plain && join != head && cfg.predecessors(join).len() == 2).then(|| Self {
            head,
            arm,
            join,
            condition: (function.operand(branch, 0), arm == first),
        })
    }
}

/// A block's instructions, without its phis and its terminator.
fn body(function: &Function, block: Block) -> impl Iterator<Item = Value> {
    (function.instructions(block))
        .filter(|&value| !function.is_phi(value) && !function.opcode(value).is_terminator())
}

fn only_computes(function: &Function, value: Value) -> bool {
    is_pure(function.opcode(value)) && !may_trap(function, value)
}

fn plain_load(function: &Function, value: Value) -> Option<Location> {
    Location::of(function, value).filter(|_| matches!(function.opcode(value), Opcode::Load(_)))
}

fn plain_store(function: &Function, value: Value) -> Option<Location> {
    Location::of(function, value).filter(|_| matches!(function.opcode(value), Opcode::Store(_)))
}

/// Returns whether it changed anything. It then leaves unreachable blocks.
pub fn merge(function: &mut Function, order: &Order) -> bool {
    let mut changed = false;
    for &head in order.blocks() {
        let Some(mut guard) = Guard::at(function, head) else {
            continue;
        };
        let (mut stores, mut newest) = (Vec::new(), body(function, guard.arm).collect::<Vec<_>>());
        while let Some(next) = Guard::at(function, guard.join)
            && next.condition == guard.condition
            && note_stores(function, &newest, &mut stores)
            && body(function, guard.join).all(|value| can_precede(function, value, guard, &stores))
            && let following = body(function, next.arm).collect::<Vec<_>>()
            && note_stores(function, &following, &mut Vec::new())
        {
            newest = following;
            join_guards(function, guard, next);
            (guard.join, changed) = (next.join, true);
        }
    }
    changed
}

/// Returns whether the code only computes, loads and stores.
fn note_stores(function: &Function, code: &[Value], stores: &mut Vec<Location>) -> bool {
    code.iter()
        .all(|&value| match plain_store(function, value) {
            Some(location) => {
                stores.push(location);
                stores.len() <= MOST_STORES
            }
            None => is_pure(function.opcode(value)) || plain_load(function, value).is_some(),
        })
}

fn can_precede(function: &Function, value: Value, guard: Guard, stores: &[Location]) -> bool {
    let is_joined = |&operand: &Value| {
        function.is_phi(operand) && function.block_of(operand) == Some(guard.join)
    };
    let is_apart = |load: Location| !stores.iter().any(|store| store.may_overlap(&load));
    !function.operands(value).iter().any(is_joined)
        && (only_computes(function, value) || plain_load(function, value).is_some_and(is_apart))
}

fn join_guards(function: &mut Function, first: Guard, second: Guard) {
    let middle = first.join;
    let seen_from = |function: &Function, value, from| match function.is_phi(value)
        && function.block_of(value) == Some(middle)
    {
        true => function.incoming(value, from),
        false => value,
    };
    for value in body(function, middle).collect::<Vec<_>>() {
        function.place(value, Position::Before(function.terminator(first.head)));
    }
    for value in body(function, second.arm).collect::<Vec<_>>() {
        for index in 0..function.operands(value).len() {
            function.set_operand(
                value,
                index,
                seen_from(function, function.operand(value, index), first.arm),
            );
        }
        function.place(value, Position::Before(function.terminator(first.arm)));
    }
    let earlier = (function.phis(middle)).map(|phi| (phi, [phi; 2]));
    let later = (function.phis(second.join)).map(|phi| {
        (
            phi,
            [middle, second.arm].map(|from| function.incoming(phi, from)),
        )
    });
    let phis: SmallVec<[(Value, [Value; 2]); 8]> = (earlier.chain(later))
        .map(|(phi, [skipped, taken])| {
            (
                phi,
                [
                    seen_from(function, skipped, first.head),
                    seen_from(function, taken, first.arm),
                ],
            )
        })
        .collect();
    for block in [middle, second.arm] {
        function.remove_edges_from(block);
        let end = function.terminator(block);
        function.set_opcode(end, Opcode::Unreachable);
        function.set_operands(end, &[]);
    }
    for from in [first.head, first.arm] {
        function.redirect_edge(from, middle, second.join);
    }
    let start = first_after_phis(function, second.join);
    for (phi, inputs) in phis {
        function.place(phi, Position::Before(start));
        function.set_operands(phi, &inputs);
    }
}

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
