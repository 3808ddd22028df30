//! Global value numbering (GVN): finds an earlier instruction that computes the same as a later one.
//!
//! Blocks must be visited in dominator preorder. An entry that does not dominate the current
//! block then never will again, so it is overwritten, and the table needs no scopes.

use std::hash::{Hash, Hasher};

use dialects::{Op, Type};
use hashbrown::{HashTable, hash_table::Entry};
use rustc_hash::FxHasher;

use crate::analysis::is_pure;
use crate::{
    cfg::{Block, Dominators},
    ir::{Function, Opcode, Value},
    short_hash::spread,
};

pub(super) struct Numbering {
    /// One entry for each hash. Instructions are edited and removed after they enter, and would
    /// pile up under one hash if they had to fit to be replaced.
    table: HashTable<(u32, Value)>,
}

/// What makes two pure instructions, or two phis of one block, the same.
#[derive(Clone, Copy)]
struct Key<'a> {
    opcode: Opcode,
    ty: Type,
    operands: &'a [Value],
}

impl Numbering {
    pub fn new(function: &Function) -> Self {
        Self {
            table: HashTable::with_capacity(function.value_count().min(1 << 12)),
        }
    }

    /// An instruction with these parts that is available in `block`.
    pub fn find(
        &self,
        function: &Function,
        dominators: &Dominators,
        block: Block,
        (op, ty, operands): (Op, Type, &[Value]),
    ) -> Option<Value> {
        let opcode = Opcode::Pure(op);
        let key = Key {
            opcode,
            ty,
            operands,
        };
        let hash = key.hash();
        let is_same = |&(other, value): &(u32, Value)| other == hash && key.fits(function, value);
        let &(_, found) = self.table.find(spread(hash), is_same)?;
        (dominators.dominates(function.block_of(found)?, block)).then_some(found)
    }

    /// The earlier twin of `value`, which keeps only their common flags. Records it if it has none.
    pub fn merge(
        &mut self,
        function: &mut Function,
        dominators: &Dominators,
        value: Value,
    ) -> Option<Value> {
        let key = Key {
            opcode: function.opcode(value),
            ty: function.ty(value),
            operands: function.operands(value),
        };
        let hash = key.hash();
        let is_same = |&(other, _): &(u32, Value)| other == hash;
        let entry = (self.table).entry(spread(hash), is_same, |&(hash, _)| spread(hash));
        let found = match entry {
            Entry::Occupied(entry) => &mut entry.into_mut().1,
            Entry::Vacant(entry) => {
                entry.insert((hash, value));
                return None;
            }
        };
        let block = function.block_of(value)?;
        let is_available = |home| match key.opcode {
            Opcode::Phi => home == block,
            _ => dominators.dominates(home, block),
        };
        let is_twin = *found != value && key.fits(function, *found);
        if !is_twin || !function.block_of(*found).is_some_and(is_available) {
            *found = value;
            return None;
        }
        function.set_flags(*found, function.flags(*found) & function.flags(value));
        Some(*found)
    }
}

impl Key<'_> {
    fn commutes(self) -> bool {
        matches!(self.opcode, Opcode::Pure(op) if op.info().commutative)
    }

    #[inline]
    fn hash(self) -> u32 {
        let mut hasher = FxHasher::default();
        match self.opcode {
            Opcode::Pure(op) => op.index().hash(&mut hasher),
            other => other.hash(&mut hasher),
        }
        let rest = match self.operands {
            [a, b, rest @ ..] if self.commutes() => {
                (a.min(b), a.max(b)).hash(&mut hasher);
                rest
            }
            all => all,
        };
        rest.iter().for_each(|operand| operand.hash(&mut hasher));
        hasher.finish() as u32
    }

    fn fits(self, function: &Function, value: Value) -> bool {
        let same_operands = match (self.operands, function.operands(value)) {
            ([a, b, own @ ..], [c, d, other @ ..]) if (a, b) == (d, c) && self.commutes() => {
                own == other
            }
            (own, other) => own == other,
        };
        same_operands && function.opcode(value) == self.opcode && function.ty(value) == self.ty
    }
}

/// Merges equal pure instructions, and does nothing else.
pub(super) fn run(function: &mut Function, dominators: &Dominators) {
    let mut numbering = Numbering::new(function);
    for &block in dominators.preorder() {
        let mut next = function.first(block);
        while let Some(value) = next {
            next = function.next(value);
            if is_pure(function.opcode(value))
                && let Some(twin) = numbering.merge(function, dominators, value)
            {
                function.replace_uses(value, twin);
                function.remove(value);
            }
        }
    }
}
