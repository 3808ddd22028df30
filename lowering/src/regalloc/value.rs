//! What the allocator knows about each virtual register.

use cranelift_entity::{PrimaryMap, packed_option::PackedOption};

use super::{
    Banks,
    flow::{Position, Rank},
    liveness::{Extent, NO_USE},
};
use crate::mir::{Bank, Function, Inst, Operand, PhysReg, RegClass, RegSet, VReg};

/// How a value comes back once it has lost its register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recovery {
    Reload,
    Rematerialize,
    /// Any bits will do.
    Undefined,
}

#[derive(Clone)]
pub struct Value {
    pub class: RegClass,
    pub bank: Bank,
    pub size: u8,
    /// Whether this run allocates its bank.
    pub is_allocated: bool,
    pub recovery: Recovery,
    /// Whether some use could not be served by repeating its definition.
    pub is_unrepeatable: bool,
    /// Whether some use does more than read it where it is.
    pub needs_own_register: bool,

    /// It is live nowhere outside `start..=end`.
    pub start: Position,
    pub end: Position,
    pub rank: Rank,
    pub extent: Extent,
    /// The first of its uses that the forward sweep has not passed.
    pub next_use: u32,
    /// The last use that it has passed, or zero.
    pub last_use: Position,

    /// A later value whose register it should share, from `partner_offset` on.
    pub partner: PackedOption<VReg>,
    pub partner_offset: u8,
    /// A register that it, or what it flows into, must be in later.
    pub wanted: Option<u8>,
    /// The register that it had last at a loop header or its definition, or that is planned for it.
    pub home: Option<u8>,
    /// For a loop's phi, the first definition in the loop that wants its register.
    pub contested_from: Position,

    pub register: Option<u8>,
    /// Whether, on this path, it can be recovered without the register that it was defined in.
    pub is_saved: bool,
    /// Whether its slot is filled where it is defined, and so on every path.
    pub is_saved_at_birth: bool,
    /// Whether anything reads the result of its original definition.
    pub is_original_read: bool,
    /// The register it is defined in, and the length of its block's new code just after that,
    /// or later if its store is postponed.
    pub birth_register: Option<u8>,
    pub birth_index: u32,

    // These describe it during one instruction or edge.
    /// Its register is free once the uses are read.
    pub is_leaving: bool,
    /// It is read wherever it lives.
    pub is_required: bool,
    /// It has been moved, and `origin` is where the machine still has it.
    pub is_moved: bool,
    pub origin: Option<u8>,
}

impl Value {
    pub fn all(function: &Function, run: Banks) -> PrimaryMap<VReg, Self> {
        let classes = function.classes.values();
        classes
            .map(|&class| Self::new(function, class, run))
            .collect()
    }

    #[inline]
    pub fn new(function: &Function, class: RegClass, run: Banks) -> Self {
        let info = function.registers.class(class);
        Self {
            class,
            bank: info.bank,
            size: info.size,
            is_allocated: run.include(&function.registers.banks[usize::from(info.bank.0)]),
            recovery: Recovery::Reload,
            is_unrepeatable: false,
            needs_own_register: false,
            start: 0,
            end: 0,
            rank: 0,
            extent: Extent::LOCAL,
            next_use: NO_USE,
            last_use: 0,
            partner: None.into(),
            partner_offset: 0,
            wanted: None,
            home: None,
            contested_from: 0,
            register: None,
            is_saved: false,
            is_saved_at_birth: false,
            is_original_read: false,
            birth_register: None,
            birth_index: 0,
            is_leaving: false,
            is_required: false,
            is_moved: false,
            origin: None,
        }
    }

    #[inline]
    pub fn is_unused(&self) -> bool {
        self.end == self.start
    }

    /// The registers that it would take from `start` on.
    #[inline]
    pub fn span(&self, start: u8) -> RegSet {
        RegSet::span(start, self.size)
    }

    #[inline]
    pub fn physical(&self, index: u8) -> PhysReg {
        PhysReg {
            bank: self.bank,
            index,
        }
    }

    /// Where the machine has it before the pending moves.
    #[inline]
    pub fn source(&self) -> Option<u8> {
        if self.is_moved {
            self.origin
        } else {
            self.register
        }
    }
}

/// The virtual register that an instruction is known to have at `index`.
#[inline]
pub fn vreg_at(function: &Function, inst: Inst, index: usize) -> VReg {
    let operand: Operand = function.operands(inst)[index];
    operand
        .as_vreg()
        .expect("the operand is a virtual register")
}

/// What an instruction with one result defines.
#[inline]
pub fn result(function: &Function, inst: Inst) -> VReg {
    vreg_at(function, inst, 0)
}
