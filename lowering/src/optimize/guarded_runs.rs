//! Runs of small guarded blocks, as a GPU's masked accesses leave them.
//!
//! Most passes see one block at a time, so neighbours with one condition become one block.

use smallvec::SmallVec;

use crate::{
    analysis::{Location, first_after_phis, is_pure, may_trap},
    cfg::{Block, Order},
    ir::{Function, Opcode, Position, Value},
};

/// Bounds the stores that each load is compared with.
const MOST_STORES: usize = 64;
/// Bounds the phis that move on with each guard that joins a run.
const MOST_PHIS: usize = 256;

/// `head` runs `arm` or goes straight to `join`, which nothing else reaches.
#[derive(Clone, Copy)]
pub struct Guard {
    pub head: Block,
    pub arm: Block,
    pub join: Block,
    /// The branch's condition, and whether the arm runs where it holds.
    condition: (Value, bool),
}

impl Guard {
    pub fn at(function: &Function, head: Block) -> Option<Self> {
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
pub fn body(function: &Function, block: Block) -> impl Iterator<Item = Value> {
    (function.instructions(block))
        .filter(|&value| !function.is_phi(value) && !function.opcode(value).is_terminator())
}

pub fn only_computes(function: &Function, value: Value) -> bool {
    is_pure(function.opcode(value)) && !may_trap(function, value)
}

pub fn plain_load(function: &Function, value: Value) -> Option<Location> {
    Location::of(function, value).filter(|_| matches!(function.opcode(value), Opcode::Load(_)))
}

pub fn plain_store(function: &Function, value: Value) -> Option<Location> {
    Location::of(function, value).filter(|_| matches!(function.opcode(value), Opcode::Store(_)))
}

/// Returns whether it changed anything. It then leaves unreachable blocks.
pub(super) fn merge(function: &mut Function, order: &Order) -> bool {
    let mut changed = false;
    for &head in order.blocks() {
        let Some(mut guard) = Guard::at(function, head) else {
            continue;
        };
        let (mut stores, mut newest) = (Vec::new(), body(function, guard.arm).collect::<Vec<_>>());
        while let Some(next) = Guard::at(function, guard.join)
            && next.condition == guard.condition
            && function.phis(guard.join).nth(MOST_PHIS).is_none()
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
