//! Gives each stack slot its place in the frame.

use cranelift_entity::SecondaryMap;

use super::{Function, Operand};
use crate::{Error, Result, cfg::Block, ir::Slot};

/// Unwind tables hold signed 32-bit offsets, and a target adds a few words of its own.
const LARGEST_FRAME: u64 = (1 << 31) - 4096;

/// Where the slots that some instruction names begin.
pub struct SlotLayout {
    pub offsets: SecondaryMap<Slot, i64>,
    /// The end of the last one, rounded up to the stack's alignment.
    pub end: i64,
}

impl SlotLayout {
    /// Places the slots from `start` on, small ones first so that most offsets stay short.
    ///
    /// The stack is aligned to 16. A slot that needs more gets room to round its address up.
    pub fn new(function: &Function, start: u64) -> Result<Self> {
        let slots = &function.frame.slots;
        let mut offsets = SecondaryMap::with_default(-1);
        let mut used = Vec::new();
        let blocks = function.layout.iter().filter(|_| !slots.is_empty());
        for &inst in blocks.flat_map(|&block| &function.blocks[block]) {
            for &operand in function.operands(inst) {
                if let Operand::Slot(slot, _) = operand
                    && std::mem::replace(&mut offsets[slot], 0) < 0
                {
                    used.push((slot, inst.loc));
                }
            }
        }
        used.sort_unstable_by_key(|&(slot, _)| {
            (Some(slot) == function.frame.guard, slots[slot].size, slot)
        });
        let check = |end: u64, loc| {
            let fits = end.saturating_add(function.frame.outgoing_bytes.into()) <= LARGEST_FRAME;
            fits.then_some(())
                .ok_or_else(|| Error::new(loc, "the function's frame must be smaller than 2 GiB"))
        };
        let mut end = start;
        let entry = function.blocks[Block::ENTRY].first();
        check(end, entry.map(|inst| inst.loc).unwrap_or_default())?;
        for (slot, loc) in used {
            let align = 1_u64 << slots[slot].align_log2;
            let offset = end.next_multiple_of(align.min(16));
            offsets[slot] = offset as i64;
            end = offset
                .saturating_add(slots[slot].size)
                .saturating_add(align.saturating_sub(16));
            check(end, loc)?;
        }
        Ok(Self {
            offsets,
            end: end.next_multiple_of(16) as i64,
        })
    }

    /// Says that the parameters on the stack begin `gap` bytes past the slots' end.
    pub fn place_incoming(&mut self, function: &Function, gap: i64) {
        if let Some(incoming) = function.frame.incoming {
            self.offsets[incoming] = self.end + gap;
        }
    }
}
