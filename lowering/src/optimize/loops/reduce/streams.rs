//! Groups a loop's addresses into streams: those that move together, a constant apart.

use cranelift_entity::SecondaryMap;
use dialects::{Op, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{
    analysis::{Counters, Progression, data_of},
    cfg::Loop,
    ir::{Opcode, Value},
};

pub(super) struct Stream {
    /// Its start has no constant; each address has its own.
    pub progression: Progression,
    /// The addresses that something other than the stream uses, each with its constant.
    pub addresses: Vec<(Value, i64)>,
    /// The type and address space of each kind of access through them.
    pub accesses: SmallVec<[(Type, u8); 2]>,
    /// Whether every iteration computes one of them.
    pub is_certain: bool,
    /// Whether every iteration reads or writes through one of them.
    pub sweeps: bool,
}

/// For each address, its loop, its stream there, and its constant.
pub(super) type Membership = SecondaryMap<Value, Option<(Loop, u32, i64)>>;

pub(super) fn find(counters: &Counters, membership: &mut Membership) -> Vec<Stream> {
    let Counters {
        function,
        flow,
        shape,
    } = *counters;
    let mut streams = Vec::new();
    let mut indices = FxHashMap::default();
    let mut members = Vec::with_capacity(32);
    let blocks = shape.own_blocks(flow);
    for value in blocks.flat_map(|block| function.instructions(block)) {
        let Some([base, offset]) = function.matches(value, Op::PtrAdd) else {
            continue;
        };
        // What steps a pointer that the input already has is as cheap as it can be.
        let steps_pointer = function.is_phi(base)
            && shape.defines(function, flow, base)
            && !shape.defines(function, flow, offset);
        if function.ty(value).is_vector() || steps_pointer {
            continue;
        }
        let (index, constant) = match (function.as_signed(offset), membership[base]) {
            (Some(more), Some((id, index, constant))) if id == shape.id => {
                (index, constant.wrapping_add(more))
            }
            (Some(_), _) => continue,
            (None, _) => {
                let Some(mut progression) = counters.progression(value) else {
                    continue;
                };
                let constant = std::mem::take(&mut progression.start.constant);
                let key = (progression.clone(), function.ty(value));
                let index = *indices.entry(key).or_insert_with(|| {
                    streams.push(Stream::new(progression));
                    streams.len() as u32 - 1
                });
                (index, constant)
            }
        };
        membership[value] = Some((shape.id, index, constant));
        members.push((value, index, constant));
    }
    for (address, index, constant) in members {
        streams[index as usize].add_uses(counters, membership, address, constant);
    }
    streams.retain(|stream| !stream.addresses.is_empty());
    streams
}

impl Stream {
    fn new(progression: Progression) -> Self {
        Self {
            progression,
            addresses: Vec::with_capacity(16),
            accesses: SmallVec::new(),
            is_certain: false,
            sweeps: false,
        }
    }

    fn add_uses(
        &mut self,
        counters: &Counters,
        members: &Membership,
        address: Value,
        constant: i64,
    ) {
        let Counters {
            function,
            flow,
            shape,
        } = *counters;
        let is_certain = |value| {
            (function.block_of(value)).is_some_and(|block| shape.always_reaches(flow, block))
        };
        let mut is_used = false;
        for (user, index) in function.uses(address) {
            is_used |= members[user].is_none_or(|(id, ..)| id != shape.id);
            let opcode = function.opcode(user);
            if let (Some(how), 0) = (opcode.access(), index) {
                let kind = (function.ty(data_of(function, user)), how.space);
                if kind.0 != Type::VOID && !self.accesses.contains(&kind) {
                    self.accesses.push(kind);
                }
                self.sweeps |=
                    matches!(opcode, Opcode::Load(_) | Opcode::Store(_)) && is_certain(user);
            }
        }
        if is_used {
            self.addresses.push((address, constant));
            self.is_certain |= is_certain(address);
        }
    }

    /// The lowest constant, which the stream's register includes.
    pub fn anchor(&self) -> i64 {
        let constants = self.addresses.iter().map(|&(_, constant)| constant);
        constants.min().expect("a stream has an address")
    }

    pub fn has_one_address(&self) -> bool {
        let (_, first) = self.addresses[0];
        self.addresses.iter().all(|&(_, other)| other == first)
    }
}
