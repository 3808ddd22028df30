//! Dead store elimination (DSE): drops a store whose bytes every path overwrites before it can
//! read them, or that is to a slot of a function that is about to return.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{
    analysis::{Effect, Location, Object, location},
    cfg::{Block, Order},
    ir::{AliasClass, Function, Opcode},
};

/// How many places are followed at once.
const MOST_PLACES: usize = 12;

/// The bytes that nothing will read, as of some point.
#[derive(Default)]
struct Unread {
    places: SmallVec<[Location; MOST_PLACES]>,
    has_slots: bool,
}

fn covers(outer: &Location, inner: &Location) -> bool {
    let start = inner.offset.wrapping_sub(outer.offset) as u64;
    (outer.base, outer.space) == (inner.base, inner.space)
        && start.saturating_add(inner.size.into()) <= outer.size.into()
}

/// Returns whether anything changed.
pub(in crate::optimize) fn run(function: &mut Function, order: &Order) -> bool {
    let (mut changed, mut pool) = (false, Vec::<Location>::new());
    // Nothing is known at the start of a loop while its blocks are visited.
    let mut on_entry = SecondaryMap::<Block, (Range<usize>, bool)>::new();
    for &block in order.blocks().iter().rev() {
        let mut unread = Unread::default();
        if let Some((&first, others)) = function.cfg().successors(block).split_first() {
            let places = |to: Block| pool[on_entry[to].0.clone()].iter();
            let is_common = |place: &&Location| {
                (others.iter()).all(|&to| places(to).any(|other| covers(other, place)))
            };
            unread
                .places
                .extend(places(first).filter(is_common).copied());
            unread.has_slots = on_entry[first].1 && others.iter().all(|&to| on_entry[to].1);
        } else {
            unread.has_slots = function.opcode(function.terminator(block)) == Opcode::Return;
        }
        changed |= sweep(function, block, &mut unread);
        on_entry[block] = (
            pool.len()..pool.len() + unread.places.len(),
            unread.has_slots,
        );
        pool.extend(unread.places);
    }
    changed
}

fn sweep(function: &mut Function, block: Block, unread: &mut Unread) -> bool {
    let (mut next, mut changed) = (function.last(block), false);
    while let Some(value) = next {
        next = function.previous(value);
        match Effect::of(function, value) {
            Effect::None => {}
            Effect::Load if unread.places.is_empty() && !unread.has_slots => {}
            Effect::Load => {
                let read = location(function, value);
                unread
                    .places
                    .retain(|place| !place.may_overlap_in(function, &read));
                unread.has_slots &=
                    matches!(read.object, Object::Symbol(_) | Object::Parameter { .. });
            }
            Effect::Store => {
                let written = location(function, value);
                if unread.has_slots && matches!(written.object, Object::Slot(_))
                    || unread.places.iter().any(|place| covers(place, &written))
                {
                    function.remove(value);
                    changed = true;
                } else if let Opcode::Store(_) = function.opcode(value) {
                    if unread.places.len() == MOST_PLACES {
                        unread.places.remove(0);
                    }
                    // The bytes may have had another type until now.
                    let class = AliasClass::ANY;
                    unread.places.push(Location { class, ..written });
                }
            }
            _ => *unread = Unread::default(),
        }
    }
    changed
}
