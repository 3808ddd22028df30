//! What a row's `encoding` says. `td/Formats.td` describes the bits.

use strum::VariantArray;

use super::table::INSTRUCTIONS;
use crate::mir::{Opcode, OperandInfo};

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Encoding: u64 {
        const WIDE = 0x1000;
        const VEX = 0x2000;
        const LOCK = 0x8_0000;
        const HAS_MEMORY_FORM = 0x80_0000;
        const COMMUTES = 0x100_0000;
        const REVERSES = 0x200_0000;
        const REVERSES_FOR_VEX = 0x400_0000;
        const HAS_ACCUMULATOR_FORM = 0x800_0000;
        const FUSED = 0x1000_0000;
    }
}

/// Where an operand goes.
#[derive(Clone, Copy, PartialEq, Eq, VariantArray)]
pub enum Field {
    Implied,
    Reg,
    Rm,
    Vex,
    Immediate,
    Opcode,
}

impl Field {
    #[inline]
    pub fn of(operand: &OperandInfo) -> Self {
        Self::VARIANTS[usize::from(operand.shift)]
    }
}

impl Encoding {
    /// Empty for a row of fixed bytes, and for a pseudo-instruction.
    #[inline]
    pub fn of(opcode: Opcode) -> Self {
        let row = &INSTRUCTIONS[usize::from(opcode.0)];
        Self::from_bits_retain(if row.size == 0 { row.encoding } else { 0 })
    }

    #[inline]
    fn field(self, start: u32, width: u32) -> u8 {
        (self.bits() >> start & ((1 << width) - 1)) as u8
    }

    pub fn opcode(self) -> u8 {
        self.field(0, 8)
    }

    /// 1 for `0F`, 2 for `0F 38` and 3 for `0F 3A`, as in a VEX prefix.
    pub fn map(self) -> u8 {
        self.field(8, 2)
    }

    /// 1 for `66`, 2 for `F3` and 3 for `F2`, likewise.
    pub fn prefix(self) -> u8 {
        self.field(10, 2)
    }

    pub fn vector_length(self) -> u8 {
        self.field(14, 2)
    }

    pub fn digit(self) -> u8 {
        self.field(16, 3)
    }

    /// How much memory the row touches, or how wide its operation is.
    pub fn bytes(self) -> u32 {
        1 << self.field(20, 3)
    }
}

/// The twin of a row, with an address for its last operand.
#[inline]
pub fn memory_form(row: Opcode) -> Opcode {
    debug_assert!(Encoding::of(row).contains(Encoding::HAS_MEMORY_FORM));
    Opcode(row.0 + 1)
}
