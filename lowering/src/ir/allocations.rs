//! Stack allocations of a fixed size that can be slots, though they are outside the entry block.

use rustc_hash::FxHashSet;

use super::{Function, Opcode, StackSlot, Value};
use crate::cfg::{Dominators, Loops, Order};

impl Function {
    /// Gives a slot to each that runs at most once, or whose memory is out of use when it runs again.
    pub fn give_slots_to_allocations(&mut self) {
        let mut loops = None;
        for value in self.values() {
            let Opcode::Allocate(align_log2) = self.opcode(value) else {
                continue;
            };
            let Some(size) = self.as_bits(self.operand(value, 0)) else {
                continue;
            };
            let loops = loops.get_or_insert_with(|| {
                let order = Order::new(self.cfg());
                Loops::new(self.cfg(), &order, &Dominators::new(self.cfg(), &order))
            });
            let repeats = self.block_of(value).and_then(|home| loops.innermost(home));
            if repeats.is_none() || self.is_only_accessed(value) {
                let size = size as u64;
                let slot = self.slots.push(StackSlot { size, align_log2 });
                let address = self.floating(Opcode::Slot(slot), self.ty(value));
                self.replace_uses(value, address);
                self.remove(value);
            }
        }
    }

    /// Without a phi or a copy in memory, each use of an address sees its latest definition.
    fn is_only_accessed(&self, address: Value) -> bool {
        let (mut pending, mut seen) = (vec![address], FxHashSet::default());
        while let Some(value) = pending.pop() {
            for (user, index) in self.uses(value) {
                match self.opcode(user) {
                    Opcode::Pure(_) => pending.extend(seen.insert(user).then_some(user)),
                    Opcode::MemoryCopy(_) | Opcode::MemoryMove(_) | Opcode::Branch => {}
                    opcode if opcode.access().is_some() && index == 0 => {}
                    _ => return false,
                }
            }
        }
        true
    }
}
