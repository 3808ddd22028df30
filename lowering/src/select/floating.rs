//! Where constants and the addresses of symbols and slots are built.
//!
//! One that a loop uses is built once, ahead of the outermost loop. Any other is built once in
//! each block, just before its first use. Both are hopeful: under pressure the allocator builds it
//! again nearer its use.

use std::hash::BuildHasher;

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use dialects::Type;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::{Selection, Selector};
use crate::{
    Result,
    cfg::{Block, Dominators, Loops},
    ir::{Function, Value},
    mir::{Inst, VReg},
    short_hash::spread,
};

/// Something that can be built anywhere.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Floating {
    Literal(Type, u128),
    /// An address, or a constant that is too wide for a literal.
    Value(Value),
}

impl Floating {
    pub fn of(function: &Function, value: Value) -> Self {
        match function.as_packed(value) {
            Some(bits) => Self::Literal(function.ty(value), bits),
            None => Self::Value(value),
        }
    }
}

impl Function {
    /// All lanes of `value` from the low bits up, if it is a constant that fits.
    pub fn as_packed(&self, value: Value) -> Option<u128> {
        let ty = self.ty(value);
        let constant = self
            .as_constant(value)
            .filter(|_| ty.bits() <= u128::BITS)?;
        let lanes =
            (0..ty.lanes()).map(|lane| constant.lane(lane as usize) << (lane * ty.lane_bits()));
        Some(lanes.fold(0, |packed, lane| packed | lane))
    }
}

pub(super) struct FloatingValues {
    /// For each block in a loop, the block before the outermost one.
    hosts: SecondaryMap<Block, PackedOption<Block>>,
    /// The copies that each block builds.
    copies: SecondaryMap<Block, Vec<Instance>>,
    /// The hash, the block and the index of each copy that has yet to be built.
    indices: HashTable<(u32, Block, u32)>,
    /// The current block's copies that the root uses.
    used_by_root: Vec<usize>,
    block: Block,
}

#[derive(Clone)]
struct Instance {
    value: Floating,
    hash: u32,
    placeholder: VReg,
    /// How many of the block's instructions come after it.
    distance_from_end: usize,
}

impl FloatingValues {
    pub fn new(loops: &Loops, dominators: &Dominators) -> Self {
        let mut hosts = SecondaryMap::<Block, PackedOption<Block>>::new();
        for outermost in loops.iter().filter(|&id| loops.parent(id).is_none()) {
            let host = dominators.parent(loops.header(outermost));
            for &block in loops.blocks(outermost) {
                hosts[block] = host.into();
            }
        }
        Self {
            hosts,
            copies: SecondaryMap::new(),
            indices: HashTable::new(),
            used_by_root: Vec::new(),
            block: Block::ENTRY,
        }
    }

    /// Moves the copies that the root used ahead of it.
    pub fn close_root(&mut self, distance_from_end: usize) {
        for index in self.used_by_root.drain(..) {
            self.copies[self.block][index].distance_from_end = distance_from_end;
        }
    }
}

impl<T: Selection> Selector<'_, T> {
    pub(super) fn materialize(&mut self, value: Floating) -> Result<VReg> {
        match value {
            Floating::Literal(ty, bits) => Ok(T::literal(self, ty, bits)),
            Floating::Value(value) if self.ty(value).is_vector() => {
                Ok(T::wide_constant(self, value))
            }
            Floating::Value(value) => T::address(self, value),
        }
    }

    pub(super) fn shared_floating(&mut self, value: Floating) -> VReg {
        let floating = &mut self.floating;
        let host = floating.hosts[self.block].expand().unwrap_or(self.block);
        let copies = &mut floating.copies[host];
        let hash = FxBuildHasher.hash_one((host, value)) as u32;
        let is_same = |&(other, block, index): &(u32, Block, u32)| {
            (other, block) == (hash, host) && copies[index as usize].value == value
        };
        let entry = (floating.indices).entry(spread(hash), is_same, |entry| spread(entry.0));
        let entry = entry.or_insert_with(|| {
            copies.push(Instance {
                value,
                hash,
                placeholder: self.placeholders.add(),
                distance_from_end: 0,
            });
            (hash, host, copies.len() as u32 - 1)
        });
        let index = entry.get().2 as usize;
        if host == self.block {
            floating.used_by_root.push(index);
        }
        copies[index].placeholder
    }

    /// Starts a block. What loops left for it to build counts as used by its terminator.
    pub(super) fn adopt_hoisted(&mut self) {
        let floating = &mut self.floating;
        floating.block = self.block;
        floating
            .used_by_root
            .extend(0..floating.copies[self.block].len());
    }

    /// Appends the block's code, with its floating values in their places.
    pub(super) fn interleave_floating(&mut self, code: &mut Vec<Inst>) -> Result<()> {
        let mut copies = std::mem::take(&mut self.floating.copies[self.block]);
        copies.sort_by_key(|copy| std::cmp::Reverse(copy.distance_from_end));
        code.reserve(self.reversed.len() + copies.len());
        // A terminator touches no memory, so a constant's load gets no location from it.
        self.access = self.function.terminator(self.block);
        for copy in copies {
            let is_built = |&(hash, block, _): &_| (hash, block) == (copy.hash, self.block);
            if let Ok(entry) = (self.floating.indices).find_entry(spread(copy.hash), is_built) {
                entry.remove();
            }
            code.extend(self.reversed.drain(copy.distance_from_end..).rev());
            let register = self.materialize(copy.value)?;
            self.placeholders.fill(copy.placeholder, register);
            code.append(&mut self.emitted);
        }
        code.extend(self.reversed.drain(..).rev());
        Ok(())
    }
}
