//! Renumbers a function's values without the removed ones.
//!
//! Simplification removes about half of a front end's instructions. Each later table and sweep
//! would pay for them, most of all in a function too large for the cache.

use cranelift_entity::{EntityRef, packed_option::PackedOption};

use super::{Function, Value};

/// In a smaller function, renumbering costs more than it saves.
const FEWEST_REMOVED: u32 = 200;

impl Function {
    /// Closes the gaps if there are many. The values keep their order, but no table stays valid.
    pub fn compact(&mut self) {
        if self.removed < FEWEST_REMOVED || (self.removed as usize) < self.value_count() / 4 {
            return;
        }
        self.removed = 0;
        let mut nodes = Vec::from(std::mem::take(&mut self.nodes));
        let mut numbers = Vec::<PackedOption<Value>>::with_capacity(nodes.len());
        let mut kept = 0;
        nodes.retain(|node| {
            let is_kept = node.block.is_some() || node.opcode.floats() && node.use_count > 0;
            numbers.push(is_kept.then(|| Value::new(kept)).into());
            kept += usize::from(is_kept);
            is_kept
        });
        let renumber = |link: &mut PackedOption<Value>| {
            *link = link.expand().map_or(*link, |old| numbers[old.index()]);
        };
        for node in &mut nodes {
            renumber(&mut node.previous);
            renumber(&mut node.next);
            (node.first_use, node.use_count) = (None.into(), 0);
            node.has_spare_operands = false;
        }
        self.nodes = nodes.into();
        for ends in self.ends.values_mut() {
            renumber(&mut ends.first);
            renumber(&mut ends.last);
        }
        let keep = |value: &mut Value| numbers[value.index()].map(|new| *value = new).is_some();
        self.constant_values.retain(|(_, value)| keep(value));
        self.floating_values.retain(|_, value| keep(value));

        let old_pool = std::mem::replace(&mut self.operand_pool, Vec::with_capacity(2 * kept));
        self.use_links.clear();
        for value in self.values() {
            let node = &mut self.nodes[value];
            let first = std::mem::replace(&mut node.first_operand, self.operand_pool.len() as u32);
            for old in &old_pool[first as usize..][..node.operand_count as usize] {
                let operand = numbers[old.index()].expect("an operand is in use");
                self.initialize_operands(value, &[operand]);
            }
        }
    }
}
