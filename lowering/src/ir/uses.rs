//! Operands, and the list that threads each value's uses through them.
//!
//! An instruction's operands are consecutive in one pool. Every edit goes through this file, so
//! the use lists and counts are always exact.

use cranelift_entity::{entity_impl, packed_option::PackedOption};

use super::{Function, Value};

/// One operand of one instruction. It lasts until that instruction gains or loses an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Use(u32);
entity_impl!(Use, "use");

#[derive(Clone, Copy)]
pub(super) struct UseLink {
    user: Value,
    previous: PackedOption<Use>,
    next: PackedOption<Use>,
}

impl Function {
    #[inline]
    pub fn operands(&self, value: Value) -> &[Value] {
        &self.operand_pool[self.operand_range(value)]
    }

    /// Where the operands are in the pool. They stay there when the instruction is removed.
    #[inline]
    pub(super) fn operand_range(&self, value: Value) -> std::ops::Range<usize> {
        let node = &self.nodes[value];
        node.first_operand as usize..(node.first_operand + node.operand_count) as usize
    }

    #[inline]
    pub fn operand(&self, value: Value, index: usize) -> Value {
        self.operand_pool[self.use_at(value, index).0 as usize]
    }

    /// The operands of an instruction that is known to have `N`.
    #[inline]
    pub fn operand_array<const N: usize>(&self, value: Value) -> [Value; N] {
        let operands = self.operands(value).try_into();
        operands.expect("the opcode fixes the number of operands")
    }

    #[inline]
    pub fn use_count(&self, value: Value) -> u32 {
        self.nodes[value].use_count
    }

    /// Each instruction that uses `value`, with the index of the operand, once per use.
    pub fn uses(&self, value: Value) -> impl Iterator<Item = (Value, usize)> {
        let first = self.nodes[value].first_use.expand();
        std::iter::successors(first, |at| self.link_at(*at).next.expand()).map(|at| {
            let user = self.link_at(at).user;
            (user, (at.0 - self.nodes[user].first_operand) as usize)
        })
    }

    /// Each instruction that uses `value`, once per use.
    pub fn users(&self, value: Value) -> impl Iterator<Item = Value> {
        self.uses(value).map(|(user, _)| user)
    }

    #[inline]
    pub fn set_operand(&mut self, value: Value, index: usize, operand: Value) {
        let at = self.use_at(value, index);
        self.detach(at);
        self.attach(at, operand);
    }

    /// Makes every user of `old` use `new`.
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        assert_ne!(old, new);
        while let Some(at) = self.nodes[old].first_use.expand() {
            self.detach(at);
            self.attach(at, new);
        }
    }

    /// Replaces all the operands of `value`.
    pub fn set_operands(&mut self, value: Value, operands: &[Value]) {
        let count = self.nodes[value].operand_count as usize;
        self.clear_operands(value);
        if operands.len() > count {
            self.reserve_operands(value, operands.len());
        }
        self.nodes[value].operand_count = operands.len() as u32;
        for (index, &operand) in operands.iter().enumerate() {
            self.attach(self.use_at(value, index), operand);
        }
    }

    #[inline]
    pub(super) fn clear_operands(&mut self, value: Value) {
        let node = &mut self.nodes[value];
        let (first, count) = (node.first_operand, std::mem::take(&mut node.operand_count));
        for at in first..first + count {
            self.detach(Use(at));
        }
    }

    /// Adds a last operand, in constant time on average.
    pub fn push_operand(&mut self, value: Value, operand: Value) {
        let node = &self.nodes[value];
        let (first, count) = (node.first_operand, node.operand_count);
        if !node.has_spare_operands || count.is_power_of_two() {
            self.reserve_operands(value, (count as usize + 1).next_power_of_two());
            self.nodes[value].has_spare_operands = true;
            for index in 0..count {
                let moved = self.detach(Use(first + index));
                self.attach(self.use_at(value, index as usize), moved);
            }
        }
        self.nodes[value].operand_count += 1;
        self.attach(self.use_at(value, count as usize), operand);
    }

    /// Removes an operand; the last one takes its place.
    pub fn swap_remove_operand(&mut self, value: Value, index: usize) {
        let last = self.nodes[value].operand_count as usize - 1;
        let moved = self.detach(self.use_at(value, last));
        if index != last {
            self.set_operand(value, index, moved);
        }
        self.nodes[value].operand_count -= 1;
    }

    /// Gives a new instruction its operands.
    #[inline]
    pub(super) fn initialize_operands(&mut self, user: Value, operands: &[Value]) {
        for &operand in operands {
            let at = Use(self.operand_pool.len() as u32);
            let node = &mut self.nodes[operand];
            node.use_count += 1;
            let next = std::mem::replace(&mut node.first_use, at.into());
            self.operand_pool.push(operand);
            self.use_links.push(UseLink {
                next,
                ..UseLink::unlinked(user)
            });
            if let Some(next) = next.expand() {
                self.use_links[next.0 as usize].previous = at.into();
            }
        }
    }

    fn reserve_operands(&mut self, user: Value, count: usize) {
        let first = self.operand_pool.len();
        self.operand_pool.resize(first + count, user);
        self.use_links
            .resize(first + count, UseLink::unlinked(user));
        self.nodes[user].first_operand = first as u32;
        self.nodes[user].has_spare_operands = false;
    }

    #[inline]
    fn use_at(&self, value: Value, index: usize) -> Use {
        let node = &self.nodes[value];
        debug_assert!(index < node.operand_count as usize);
        Use(node.first_operand + index as u32)
    }

    #[inline]
    fn link_at(&self, at: Use) -> &UseLink {
        &self.use_links[at.0 as usize]
    }

    #[inline]
    fn attach(&mut self, at: Use, operand: Value) {
        let node = &mut self.nodes[operand];
        node.use_count += 1;
        let next = std::mem::replace(&mut node.first_use, at.into());
        self.operand_pool[at.0 as usize] = operand;
        let link = &mut self.use_links[at.0 as usize];
        (link.previous, link.next) = (None.into(), next);
        if let Some(next) = next.expand() {
            self.use_links[next.0 as usize].previous = at.into();
        }
    }

    /// Takes a use off its value's list, and returns that value.
    #[inline]
    fn detach(&mut self, at: Use) -> Value {
        let operand = self.operand_pool[at.0 as usize];
        let UseLink { previous, next, .. } = *self.link_at(at);
        self.nodes[operand].use_count -= 1;
        match previous.expand() {
            Some(previous) => self.use_links[previous.0 as usize].next = next,
            None => self.nodes[operand].first_use = next,
        }
        if let Some(next) = next.expand() {
            self.use_links[next.0 as usize].previous = previous;
        }
        operand
    }
}

impl UseLink {
    fn unlinked(user: Value) -> Self {
        Self {
            user,
            previous: None.into(),
            next: None.into(),
        }
    }
}
