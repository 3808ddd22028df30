//! A row of a target's instruction table. `td/Instruction.td` describes each field.

use super::{Constraint, RegClass, Role};
use crate::subtarget::Features;

/// The index of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode(pub u16);

/// Rows that differ only in the type they work on.
#[derive(Clone, Copy)]
pub struct Family(pub &'static [Option<Opcode>]);

impl Family {
    /// The row for one type, as the target numbers them.
    #[inline]
    pub fn member(self, member: impl Into<usize>) -> Option<Opcode> {
        self.0.get(member.into()).copied().flatten()
    }

    /// The row for a type that the family is known to have.
    #[inline]
    pub fn row(self, member: impl Into<usize>) -> Opcode {
        self.member(member)
            .expect("the family has a row for each legal type")
    }

    /// Which member `opcode` is, if it is one.
    #[inline]
    pub fn position(self, opcode: Opcode) -> Option<usize> {
        self.0.iter().position(|&row| row == Some(opcode))
    }
}

#[derive(Debug)]
pub struct InstructionInfo {
    pub name: &'static str,
    pub syntax: &'static str,
    pub encoding: u64,
    pub size: u8,
    pub operands: &'static [OperandInfo],
    pub latency: u8,
    pub pipes: u16,
    pub occupancy: u8,
    pub properties: Properties,
    pub status_reads: u8,
    pub status_writes: u8,
    pub reach_bits: u8,
    pub requires: Features,
}

impl InstructionInfo {
    /// Whether the instruction has any of the properties.
    #[inline]
    pub fn is(&self, properties: Properties) -> bool {
        self.properties.intersects(properties)
    }

    pub fn is_pseudo(&self) -> bool {
        self.syntax.is_empty()
    }
}

#[derive(Debug)]
pub struct OperandInfo {
    /// A variant of the target's `Kind`.
    pub kind: u8,
    pub shift: u8,
    pub role: Role,
    pub constraint: Constraint,
    pub class: Option<RegClass>,
    pub read_delay: u8,
    pub may_fold: bool,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Properties: u16 {
        const LOADS = 1 << 0;
        const STORES = 1 << 1;
        /// Nothing is scheduled across it.
        const BARRIER = 1 << 2;
        /// A barrier that also overwrites every register that calls do not preserve.
        const CALL = 1 << 3;
        /// Comes at the end of its block, and defines no virtual register.
        const TERMINATOR = 1 << 4;
        /// Control never reaches the next instruction.
        const NO_FALLTHROUGH = 1 << 5;
        /// Leaves the function.
        const RETURN = 1 << 6;
        /// Defines one register from no virtual one, and may be repeated anywhere instead of spilled.
        const REMATERIALIZABLE = 1 << 7;
        /// Another encoding of the nearest earlier row that is not one, with the same operands.
        const ALTERNATIVE = 1 << 8;
        /// Defines one register from up to three operands, and is worth looking for earlier in its block.
        const REPEATED = 1 << 9;
    }
}
