//! Finds the slots whose every use is a plain access at a known offset.

use cranelift_entity::SecondaryMap;
use dialects::{Op, Type};

use crate::{
    analysis::data_of,
    ir::{Function, Opcode, Slot, Value},
};

/// A longer copy or fill is cheaper as one operation than as many values.
const LONGEST_BLOCK_MOVE: u64 = 256;

pub(super) struct SlotUses {
    pub slot: Slot,
    /// In rising order of offset.
    pub accesses: Vec<SlotAccess>,
    /// Each copy or fill, with the offset that it starts at in this slot.
    pub block_moves: Vec<(Value, u64)>,
}

/// A load or a store.
#[derive(Clone, Copy)]
pub(super) struct SlotAccess {
    pub value: Value,
    pub offset: u64,
    pub ty: Type,
}

impl SlotAccess {
    pub fn end(&self) -> u64 {
        self.offset + u64::from(self.ty.bytes())
    }
}

pub(super) fn find(function: &Function) -> Vec<SlotUses> {
    if function.slots.is_empty() {
        return Vec::new();
    }
    let mut addresses = SecondaryMap::<Slot, Vec<(Value, i64)>>::new();
    for value in function.values() {
        if let Opcode::Slot(slot) = function.opcode(value) {
            addresses[slot].push((value, 0));
        }
    }
    let slots = function.slots.keys();
    slots
        .filter_map(|slot| follow(function, slot, std::mem::take(&mut addresses[slot])))
        .collect()
}

fn follow(function: &Function, slot: Slot, mut pending: Vec<(Value, i64)>) -> Option<SlotUses> {
    let mut uses = SlotUses {
        slot,
        accesses: Vec::new(),
        block_moves: Vec::new(),
    };
    while let Some((address, offset)) = pending.pop() {
        let in_bounds = |bytes: u64| {
            let start = u64::try_from(offset).ok()?;
            (start + bytes <= function.slots[slot].size).then_some(start)
        };
        for (user, index) in function.uses(address) {
            match (function.opcode(user), index) {
                (Opcode::Pure(Op::PtrAdd), 0) => {
                    let step = function.as_signed(function.operand(user, 1))?;
                    pending.push((user, offset.checked_add(step)?));
                }
                (Opcode::Load(how) | Opcode::Store(how), 0) if how.is_plain() => {
                    let ty = function.ty(data_of(function, user));
                    uses.accesses.push(SlotAccess {
                        value: user,
                        offset: in_bounds(ty.bytes().into())?,
                        ty,
                    });
                }
                (Opcode::MemoryCopy(how) | Opcode::MemoryMove(how), 0 | 1)
                | (Opcode::MemorySet(how), 0)
                    if how.is_plain() =>
                {
                    let bytes = block_move_length(function, user)?;
                    uses.block_moves.push((user, in_bounds(bytes)?));
                }
                _ => return None,
            }
        }
    }
    uses.accesses.sort_by_key(|a| (a.offset, a.value));
    Some(uses)
}

/// The length of a copy, or of a fill with a constant, if it is short.
pub(super) fn block_move_length(function: &Function, value: Value) -> Option<u64> {
    let [_, source, bytes] = function.operand_array(value);
    if matches!(function.opcode(value), Opcode::MemorySet(_)) {
        function.as_bits(source)?;
    }
    let bytes = u64::try_from(function.as_bits(bytes)?).ok()?;
    (bytes <= LONGEST_BLOCK_MOVE).then_some(bytes)
}
