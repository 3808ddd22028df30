//! The names that registers and slots are known to hold.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::names::{Name, Named};
use crate::{
    ir::Slot,
    mir::{Operand, PhysReg, RegisterFile},
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Register(PhysReg),
    Memory(Slot, u32),
}

impl Place {
    pub fn register(first: PhysReg, part: u8) -> Self {
        Self::Register(PhysReg {
            index: first.index + part,
            ..first
        })
    }

    /// One register's worth, of `bytes`, of a register or slot operand.
    pub fn of(operand: Operand, part: u8, bytes: u32) -> Self {
        match operand {
            Operand::Slot(slot, offset) => {
                Self::Memory(slot, offset as u32 + u32::from(part) * bytes)
            }
            _ => Self::register(operand.reg().phys, part),
        }
    }
}

pub type Held = SmallVec<[Named; 2]>;

/// No place forgets a name when it is defined again: some path reaches each definition for the
/// first time, so at the fixed point no place has the name by then. That does not hold for phis.
#[derive(Clone, Default, PartialEq)]
pub struct Contents {
    places: BTreeMap<Place, Held>,
    /// Phis whose input was undefined, so that any place will do.
    anywhere: BTreeSet<Name>,
}

impl Contents {
    pub fn holds(&self, place: Place, wanted: Named) -> bool {
        self.bytes_of(place, wanted.name) >= wanted.bytes
    }

    fn bytes_of(&self, place: Place, name: Name) -> u32 {
        if self.anywhere.contains(&name) {
            return u32::MAX;
        }
        let mut held = self.places.get(&place).into_iter().flatten();
        held.find(|held| held.name == name)
            .map_or(0, |held| held.bytes)
    }

    pub fn read(&self, place: Place, bytes: u32) -> Held {
        let mut held = self.places.get(&place).cloned().unwrap_or_default();
        truncate(&mut held, bytes);
        held
    }

    /// `bytes` matters in memory, where a store can cover other places.
    pub fn write(&mut self, place: Place, held: Held, bytes: u32) {
        if let Place::Memory(slot, offset) = place {
            for (&other, held) in self
                .places
                .range_mut(Place::Memory(slot, 0)..Place::Memory(slot, offset + bytes))
            {
                if let Place::Memory(_, start) = other {
                    truncate(held, offset.saturating_sub(start));
                }
            }
        }
        self.places.insert(place, held);
    }

    /// A call leaves of each register only the widest value that a class says it preserves.
    pub fn clobber(&mut self, registers: &RegisterFile) {
        for (place, held) in &mut self.places {
            let Place::Register(register) = place else {
                break;
            };
            let keepers = (registers.classes.iter()).filter(|class| {
                class.bank == register.bank && class.preserved.contains(register.index)
            });
            let kept = keepers.map(|class| class.spill_bytes / u32::from(class.size));
            truncate(held, kept.max().unwrap_or(0));
        }
    }

    /// Gives each phi's name to the places that hold its input, all at once.
    pub fn rename(&mut self, phis: &[(Named, Option<Named>)]) {
        if phis.is_empty() {
            return;
        }
        let stale: FxHashSet<Name> = phis.iter().map(|(phi, _)| phi.name).collect();
        let mut readers = FxHashMap::<Name, SmallVec<[(Named, u32); 1]>>::default();
        let mut undefined = Vec::new();
        for &(phi, input) in phis {
            match input.filter(|input| !self.anywhere.contains(&input.name)) {
                Some(input) => readers
                    .entry(input.name)
                    .or_default()
                    .push((phi, input.bytes.min(phi.bytes))),
                None => undefined.push(phi.name),
            }
        }
        self.anywhere.retain(|name| !stale.contains(name));
        self.anywhere.extend(undefined);
        for held in self.places.values_mut() {
            let gained = held.iter().flat_map(|input| {
                let readers = readers.get(&input.name).into_iter().flatten();
                readers
                    .filter(|&&(_, needed)| input.bytes >= needed)
                    .map(|&(phi, _)| phi)
            });
            let gained: Held = gained.collect();
            held.retain(|old| !stale.contains(&old.name));
            held.extend(gained);
        }
    }

    /// Keeps what both know. Says whether anything was lost.
    pub fn intersect(&mut self, other: &Self) -> bool {
        let mut is_changed = false;
        for (&place, held) in &mut self.places {
            held.retain(|held| {
                let bytes = other.bytes_of(place, held.name);
                is_changed |= bytes < held.bytes;
                held.bytes = held.bytes.min(bytes);
                bytes > 0
            });
        }
        self.places.retain(|_, held| !held.is_empty());
        let pinned: BTreeSet<Name> = self.anywhere.difference(&other.anywhere).copied().collect();
        if !pinned.is_empty() {
            self.anywhere.retain(|name| !pinned.contains(name));
            for (&place, held) in &other.places {
                let gained = held.iter().filter(|held| pinned.contains(&held.name));
                self.places
                    .entry(place)
                    .or_default()
                    .extend(gained.copied());
            }
        }
        is_changed || !pinned.is_empty()
    }
}

fn truncate(held: &mut Held, bytes: u32) {
    held.retain(|held| {
        held.bytes = held.bytes.min(bytes);
        bytes > 0
    });
}
