//! Copies, and the making and splitting of tuples. What can stay in its register does.

use super::{
    Allocator,
    constraints::Phases,
    value::{result, vreg_at},
};
use crate::{
    Result,
    mir::{Inst, pseudo},
};

impl Allocator<'_> {
    /// Allocates `COPY`, `COLLECT` or `SPLIT`, which are nothing but a parallel move.
    pub(super) fn transfer(&mut self, inst: Inst) -> Result<()> {
        self.step.is_call = false;
        while let Some(vreg) = self.step.leaving.pop() {
            self.note_move(vreg);
            self.release(vreg);
        }
        let count = self.function.operands(inst).len();
        if inst.opcode == pseudo::SPLIT {
            self.split(inst, count - 1)?;
        } else {
            let whole = result(self.function, inst);
            let mut offset = 0;
            let mut in_place = None;
            let free = self.available(self.values[whole].bank, Phases::Both);
            for index in 1..count {
                let part = &self.values[vreg_at(self.function, inst, index)];
                assert_eq!(
                    part.bank, self.values[whole].bank,
                    "{whole} has a part in another bank"
                );
                let start = part
                    .source()
                    .and_then(|register| register.checked_sub(offset));
                in_place = in_place.or(start.filter(|&start| self.fits(whole, start, free)));
                offset += part.size;
            }
            let mut start = match in_place {
                Some(start) => start,
                None => self.acquire(whole, Phases::Both, None)?,
            };
            self.lock_result(whole, start, Phases::Both);
            for index in 1..count {
                let part = vreg_at(self.function, inst, index);
                self.step.copies.push((part, start));
                start = start.wrapping_add(self.values[part].size);
            }
        }
        self.house_homeless()?;
        self.finish_step(None);
        Ok(())
    }

    fn split(&mut self, inst: Inst, count: usize) -> Result<()> {
        let tuple = vreg_at(self.function, inst, count);
        let source = self.values[tuple].source();
        // The parts that can stay where they are go first, so that no other takes their place.
        for stays in [true, false] {
            let mut next_offset = 0;
            for index in 0..count {
                let part = vreg_at(self.function, inst, index);
                let value = &self.values[part];
                assert_eq!(
                    value.bank, self.values[tuple].bank,
                    "{tuple} has a part in another bank"
                );
                let offset = next_offset;
                next_offset += value.size;
                if value.is_unused() || self.step.results.iter().any(|&(other, _)| other == part) {
                    continue;
                }
                let free = self.available(value.bank, Phases::Both);
                let start = match source.map(|start| start + offset) {
                    Some(start) if stays && self.fits(part, start, free) => start,
                    _ if stays => continue,
                    _ => self.acquire(part, Phases::Both, None)?,
                };
                self.lock_result(part, start, Phases::Both);
                self.move_part(tuple, source, offset, part, start);
            }
        }
        Ok(())
    }
}
