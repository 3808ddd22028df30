//! Spills, reloads, rematerialization and slots.
//!
//! A value never changes, so one store after its definition serves every path. That is where it
//! goes, unless the definition runs more often than the eviction. A phi shares its slot with its
//! inputs where their intervals allow, and other values share one when their intervals are apart.

use std::{cmp::Reverse, collections::BinaryHeap};

use cranelift_entity::{EntityRef, SecondaryMap, packed_option::PackedOption};
use rustc_hash::FxHashMap;

use super::{
    Allocator, Banks,
    flow::{Position, Rank},
    value::{Recovery, Value, result},
};
use crate::{
    ir::{Slot, StackSlot},
    mir::{Inst, Opcode, Operand, VReg, pseudo},
};

#[derive(Default)]
pub struct Spills {
    /// Every spill and reload. Until the end, its slot is the number of a value.
    accesses: Vec<Inst>,
    at_birth: Vec<VReg>,
    webs: Option<Webs>,
}

impl Spills {
    pub fn exist(&self) -> bool {
        !self.accesses.is_empty() || !self.at_birth.is_empty()
    }
}

/// Sets of values that share a slot, as a union-find forest.
#[derive(Default)]
struct Webs {
    parents: SecondaryMap<VReg, PackedOption<VReg>>,
    /// For each root that has a phi, the interval in which the slot is in use.
    intervals: FxHashMap<VReg, (Position, Position)>,
}

impl Webs {
    fn root(&mut self, mut vreg: VReg) -> VReg {
        while let Some(parent) = self.parents[vreg].expand() {
            if let Some(above) = self.parents[parent].expand() {
                self.parents[vreg] = above.into();
            }
            vreg = parent;
        }
        vreg
    }
}

impl Allocator<'_> {
    /// Makes sure that a value, which the machine has in `register`, can be recovered.
    pub(super) fn save(&mut self, vreg: VReg, register: u8) {
        let value = &mut self.values[vreg];
        if value.recovery != Recovery::Reload || value.is_saved || value.is_saved_at_birth {
            return;
        }
        let is_no_hotter = value.rank == self.rank
            || self.flow.cycle(value.rank).is_none_or(|born_in| {
                let is_in_inner = self
                    .flow
                    .cycle(self.rank)
                    .is_some_and(|cycle| cycle.first > born_in.first);
                self.rank <= born_in.last
                    && (is_in_inner || !self.flow.span(self.rank).is_conditional)
            });
        if is_no_hotter {
            self.postpone_store(vreg, register);
            self.values[vreg].is_saved_at_birth = true;
            self.spills.at_birth.push(vreg);
        } else {
            self.store(vreg, register, vreg, 0);
        }
        self.values[vreg].is_saved = true;
    }

    /// Notes that the machine has a value in `register` here. On a GPU, a store right after a load
    /// would have to wait for it, and a later one in the same block still lies on every path. It saves
    /// the same lanes, since the exec mask changes only between blocks.
    #[inline]
    pub(super) fn postpone_store(&mut self, vreg: VReg, register: u8) {
        let value = &mut self.values[vreg];
        if self.run == Banks::PerLane
            && value.rank == self.rank
            && value.recovery == Recovery::Reload
            && value.birth_register == Some(register)
            && !value.is_saved
            && !value.is_saved_at_birth
            && value.start > self.flow.span(self.rank).start
            && self.position < self.flow.span(self.rank).end
        {
            value.birth_index = self.code.len() as u32;
        }
    }

    /// Whether a preserved register is better for the value than its slot, at a call.
    pub(super) fn is_worth_preserving(&self, vreg: VReg) -> bool {
        self.values[vreg].recovery == Recovery::Reload || self.flow.cycle(self.rank).is_some()
    }

    /// Stores `part`, from `register`, in the slot of `whole`, from its register number `offset` on.
    pub(super) fn store(&mut self, part: VReg, register: u8, whole: VReg, offset: u8) {
        let operand = Operand::fixed(part, self.values[part].physical(register));
        self.access(pseudo::SPILL, operand, whole, offset);
    }

    /// Brings `part` of `whole` back into `register`.
    pub(super) fn recover(&mut self, whole: VReg, offset: u8, part: VReg, register: u8) {
        let operand = Operand::fixed(part, self.values[part].physical(register)).defined();
        match self.values[whole].recovery {
            Recovery::Undefined => {}
            Recovery::Reload => self.access(pseudo::RELOAD, operand, whole, offset),
            Recovery::Rematerialize => {
                let recipe = self.liveness.recipes[&whole];
                let mut operands =
                    smallvec::SmallVec::<[Operand; 6]>::from_slice(self.function.operands(recipe));
                operands[0] = operand;
                let mut inst = self.function.make(recipe.opcode, operands, recipe.loc);
                inst.location = recipe.location;
                self.code.push(inst);
            }
        }
    }

    fn access(&mut self, opcode: Opcode, register: Operand, whole: VReg, offset: u8) {
        let class = self.registers.class(self.values[whole].class);
        let bytes = class.spill_bytes / u32::from(class.size) * u32::from(offset);
        let slot = Operand::Slot(Slot::new(whole.index()), bytes as i32);
        let inst = self.function.make(opcode, [register, slot], self.loc);
        self.spills.accesses.push(inst);
        self.code.push(inst);
    }

    /// The value that stands for all those with the same slot.
    pub(super) fn slot_owner(&mut self, vreg: VReg) -> VReg {
        if self.spills.webs.is_none() && !self.function.frame.is_reentered {
            self.spills.webs = Some(self.find_webs());
        }
        self.spills
            .webs
            .as_mut()
            .map_or(vreg, |webs| webs.root(vreg))
    }

    fn find_webs(&self) -> Webs {
        let mut webs = Webs::default();
        let interval = |webs: &Webs, root: VReg| {
            let own = (self.values[root].start, self.values[root].end);
            webs.intervals.get(&root).copied().unwrap_or(own)
        };
        let shape = |vreg: VReg| self.registers.class(self.values[vreg].class).spill_bytes;
        // Backwards, so that an inner loop's values are joined before those around them.
        for rank in self.flow.ranks().rev() {
            for &phi in self.flow.phis(rank) {
                let root = webs.root(result(self.function, phi));
                let inputs = self.function.operands(phi)[1..].iter();
                for input in inputs.rev().filter_map(|input| input.as_vreg()) {
                    let other = webs.root(input);
                    let (a, b) = (interval(&webs, root), interval(&webs, other));
                    if other != root
                        && shape(other) == shape(root)
                        && (a.1 <= b.0 || b.1 <= a.0)
                        && a.0 != b.0
                    {
                        webs.parents[other] = root.into();
                        webs.intervals.insert(root, (a.0.min(b.0), a.1.max(b.1)));
                    }
                }
            }
        }
        // A phi's slot is written at the ends of its predecessors.
        for rank in self
            .flow
            .ranks()
            .filter(|&rank| !self.flow.phis(rank).is_empty())
        {
            let ends = self
                .flow
                .predecessors(rank)
                .map(|from| self.flow.span(from).end);
            let (first, last) = (ends.clone().min().unwrap_or(0), ends.max().unwrap_or(0));
            for &phi in self.flow.phis(rank) {
                let root = webs.root(result(self.function, phi));
                let (start, end) = interval(&webs, root);
                webs.intervals
                    .insert(root, (start.min(first), end.max(last)));
            }
        }
        webs
    }

    pub(super) fn finish_spills(&mut self) {
        self.edit_births();
        if !self.spills.accesses.is_empty() {
            self.assign_slots();
        }
    }

    /// Adds the stores after definitions, and drops the definitions that were only ever repeated.
    fn edit_births(&mut self) {
        let mut edits = std::mem::take(&mut self.spills.at_birth);
        edits.extend(
            self.liveness
                .recipes
                .keys()
                .filter(|&&vreg| !self.values[vreg].is_original_read),
        );
        let place =
            |vreg: VReg| -> (Rank, u32) { (self.values[vreg].rank, self.values[vreg].birth_index) };
        // A definition is dropped from the end of the code, so before any store joins it.
        let turn = |value: &Value| (value.recovery == Recovery::Reload, value.start);
        let mut edits: Vec<_> = edits
            .into_iter()
            .map(|vreg| (place(vreg), turn(&self.values[vreg]), vreg))
            .collect();
        edits.sort_unstable();
        for edits in edits.chunk_by(|a, b| a.0.0 == b.0.0) {
            let block = self.flow.span(edits[0].0.0).block;
            let mut old = std::mem::take(&mut self.function.blocks[block]);
            self.code.reserve(old.len() + edits.len());
            let mut copied = 0;
            for &((_, index), _, vreg) in edits {
                self.code.extend(&old[copied..index as usize]);
                copied = index as usize;
                let value = &self.values[vreg];
                if value.recovery == Recovery::Reload {
                    let register = value.birth_register.expect("it was born in a register");
                    self.loc = old[copied.saturating_sub(1)].loc;
                    self.store(vreg, register, vreg, 0);
                } else {
                    self.code.pop();
                }
            }
            self.code.extend(&old[copied..]);
            old.clear();
            self.function.blocks[block] = std::mem::replace(&mut self.code, old);
        }
    }

    fn assign_slots(&mut self) {
        let accesses = std::mem::take(&mut self.spills.accesses);
        let mut owners = Vec::with_capacity(accesses.len());
        let mut intervals = Vec::new();
        let mut is_listed = vec![false; self.values.len()];
        for &inst in &accesses {
            let Operand::Slot(number, _) = self.function.operands(inst)[1] else {
                unreachable!("an access has a slot");
            };
            let owner = self.slot_owner(VReg::new(number.index()));
            owners.push(owner);
            if !std::mem::replace(&mut is_listed[owner.index()], true) {
                let shared = self
                    .spills
                    .webs
                    .as_ref()
                    .and_then(|webs| webs.intervals.get(&owner));
                let own = (self.values[owner].start, self.values[owner].end);
                intervals.push((shared.copied().unwrap_or(own), owner));
            }
        }
        intervals.sort_unstable();

        let mut slots = vec![Slot::new(0); self.values.len()];
        // For each bank and size, the slots by when they fall free.
        let mut pools = FxHashMap::<_, BinaryHeap<Reverse<(Position, Slot)>>>::default();
        for ((start, end), owner) in intervals {
            let class = self.registers.class(self.values[owner].class);
            let pool = pools.entry((class.bank, class.spill_bytes)).or_default();
            let slot = match pool.peek() {
                Some(&Reverse((busy_until, slot))) if busy_until < start => {
                    pool.pop();
                    slot
                }
                _ => self.function.frame.slots.push(StackSlot {
                    size: class.spill_bytes.into(),
                    align_log2: class.spill_bytes.trailing_zeros().min(4) as u8,
                }),
            };
            if !self.function.frame.is_reentered {
                pool.push(Reverse((end, slot)));
            }
            slots[owner.index()] = slot;
        }
        for (inst, owner) in accesses.into_iter().zip(owners) {
            if let Operand::Slot(slot, _) = &mut self.function.operands_mut(inst)[1] {
                *slot = slots[owner.index()];
            }
        }
    }
}
