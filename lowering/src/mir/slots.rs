//! Gives each stack slot its place in the frame.

use cranelift_entity::SecondaryMap;

use super::{Function, Operand};
use crate::{Error, Result, ir::Slot};

/// The most bytes of slots in one frame.
const LARGEST_FRAME: u64 = 1 << 40;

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
        used.sort_unstable_by_key(|&(slot, _)| (slots[slot].size, slot));
        let mut end = start;
        for (slot, loc) in used {
            let align = 1_u64 << slots[slot].align_log2;
            let offset = end.next_multiple_of(align.min(16));
            offsets[slot] = offset as i64;
            end = offset
                .saturating_add(slots[slot].size)
                .saturating_add(align.saturating_sub(16));
            if end > LARGEST_FRAME {
                return Err(Error::new(loc, "the function's frame is larger than 1 TiB"));
            }
        }
        Ok(Self {
            offsets,
            end: end.next_multiple_of(16) as i64,
        })
    }
}
