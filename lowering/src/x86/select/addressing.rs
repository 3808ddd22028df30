//! Addresses: a base, an index times 1, 2, 4 or 8, and a displacement.

use dialects::Op;

use super::Selector;
use crate::{
    ir::Value,
    mir::Operand,
    x86::fields::{ABSENT, Address, based, fixed},
};

/// What is left of a displacement's 32 bits goes to a slot's offset in the frame.
const LARGEST_SLOT_OFFSET: i64 = 4096;

impl Selector<'_> {
    pub(super) fn address(&mut self, address: Value) -> Address {
        self.address_past(address, 0)
    }

    pub(super) fn address_past(&mut self, address: Value, bytes: i64) -> Address {
        let fits = |_, offset: i64| i32::try_from(offset.saturating_add(bytes)).is_ok();
        let (sum, offset) = self.split_offset(address, fits);
        let offset = offset + bytes;
        if let Some(place) = self.place(sum, offset) {
            return fixed(place);
        }
        let Some([base, index]) = self.as_close_sum(sum) else {
            return based(self.reg(sum), offset);
        };
        let [base, index] = match self.as_scaled(base) {
            Some(_) => [index, base],
            None => [base, index],
        };
        let (index, scale) = self.as_scaled(index).unwrap_or((index, 0));
        let (index, scale) = (self.reg(index).into(), i64::from(scale).into());
        match self.place(base, offset) {
            Some(slot @ Operand::Slot(..)) => [ABSENT, index, scale, slot],
            _ => [self.reg(base).into(), index, scale, offset.into()],
        }
    }

    /// `base + offset`, if the finishing pass or the linker can work it out.
    pub(super) fn place(&self, base: Value, offset: i64) -> Option<Operand> {
        let is_within = |slot| {
            let size = self.function.slots[slot].size as i64;
            (-LARGEST_SLOT_OFFSET / 2..size + LARGEST_SLOT_OFFSET / 2).contains(&offset)
        };
        let place = self.fixed_address(base, offset);
        place.filter(|&place| !matches!(place, Operand::Slot(slot, _) if !is_within(slot)))
    }

    /// `value` as an index and the log2 of its scale.
    pub(super) fn as_scaled(&self, value: Value) -> Option<(Value, u32)> {
        let scaled = self.split_scale(value)?;
        (scaled.1 <= 3 && self.is_in_this_loop(value)).then_some(scaled)
    }

    /// The terms of `sum`, unless it is better kept in one register: a loop's next pointer is, and
    /// so is a sum that was hoisted from a loop, or that is computed anyway.
    fn as_close_sum(&self, sum: Value) -> Option<[Value; 2]> {
        let terms =
            (self.function.matches(sum, Op::PtrAdd)).or(self.function.matches(sum, Op::Add))?;
        let is_step = terms.iter().any(|&term| self.steps_phi(sum, term));
        let is_offset = self.function.as_constant(terms[1]).is_some();
        (self.is_last_use(sum) && !is_step && !is_offset).then_some(terms)
    }
}
