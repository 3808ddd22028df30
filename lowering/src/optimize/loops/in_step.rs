//! Interleaving: the copies of an unrolled loop of vectors do each of its steps together.
//!
//! Their chains then overlap even in a short window, and neighbouring accesses can be paired.

use dialects::Flags;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{
    analysis::{Location, LoopShape},
    cfg::Block,
    ir::{Function, Opcode, Position, Value},
};

/// No longer body is unrolled.
pub(super) const MOST_INSTRUCTIONS: usize = 96;

/// Whether a loop of one block works on vectors, and its stores can wait for later iterations' loads.
pub(super) fn is_possible(function: &Function, shape: &LoopShape) -> bool {
    let (mut loads, mut stores) = (SmallVec::<[Value; 8]>::new(), SmallVec::<[Value; 4]>::new());
    for (index, value) in function.instructions(shape.header).enumerate() {
        match function.opcode(value) {
            _ if index == MOST_INSTRUCTIONS => return false,
            Opcode::Load(how) if how.is_plain() && stores.is_empty() => loads.push(value),
            Opcode::Store(how) if how.is_plain() => stores.push(value),
            Opcode::Pure(_) | Opcode::Phi | Opcode::Branch => {}
            _ => return false,
        }
    }
    let are_apart = |a, b| {
        let places = Location::of(function, a).zip(Location::of(function, b));
        places
            .is_some_and(|(a, b)| !a.object.may_overlap(b.object) || !a.class.may_overlap(b.class))
    };
    let is_clear = |&store: &Value| loads.iter().all(|&load| are_apart(load, store));
    let is_promised = (function.flags(function.terminator(shape.latch))).contains(Flags::PARALLEL);
    loads.iter().any(|&load| function.ty(load).is_vector())
        && (is_promised || stores.iter().all(is_clear))
}

/// Reorders the unfinished `block`, which has its phis and then copies of `length` instructions.
pub(super) fn interleave(function: &mut Function, block: Block, length: usize) {
    let copies = function.instructions(block);
    let mut copies = Vec::from_iter(copies.filter(|&value| !function.is_phi(value)));
    let mut turns = FxHashMap::<Value, usize>::default();
    for (index, &value) in copies.iter().enumerate() {
        let own = match function.opcode(value) {
            Opcode::Store(_) => length,
            // A step of a counter or a pointer waits for all that reads the old one.
            Opcode::Pure(_)
                if function.use_count(value) == 0 && !function.ty(value).is_vector() =>
            {
                length + 1
            }
            Opcode::Pure(_) if !function.ty(value).is_vector() => 0,
            _ => index % length,
        };
        let inputs = function.operands(value).iter();
        let turn = inputs.filter_map(|input| turns.get(input).copied());
        turns.insert(value, turn.fold(own, usize::max));
    }
    copies.sort_by_key(|value| turns[value]);
    for value in copies {
        function.place(value, Position::End(block));
    }
}
