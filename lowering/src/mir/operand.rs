//! The operands of machine instructions.

use cranelift_entity::packed_option::PackedOption;

use super::{Bank, PhysReg, VReg};
use crate::{
    cfg::Block,
    ir::{Slot, SymbolId},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Reg(Reg),
    /// A number, or a condition or the like as the target numbers them.
    Imm(i64),
    Block(Block),
    /// Bytes into a slot. The finishing pass makes it an offset from the stack or frame pointer.
    Slot(Slot, i32),
    /// Bytes past an address that the linker knows. The operand's kind says which bits it takes.
    Address(Reference, i32),
}

/// Something with an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    Symbol(SymbolId),
    // These index the function's `LocalData`.
    Runtime(u32),
    Constant(u32),
    JumpTable(u32),
}

/// A register operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg {
    /// `None` for a register that is never allocated, such as the stack pointer.
    pub vreg: PackedOption<VReg>,
    /// Meaningful once allocated, or if the constraint is `Fixed`.
    pub phys: PhysReg,
    pub role: Role,
    pub constraint: Constraint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Use,
    /// Written after the uses are read.
    Def,
    /// Written while the uses are still needed.
    EarlyDef,
}

/// Where the allocator must put an operand, within its class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    Any,
    /// In `phys`.
    Fixed,
    /// A definition, in the register of the use with this index.
    Tied(u8),
    /// The same if it costs no move.
    Prefer(u8),
}

impl Operand {
    /// A use of `vreg`, unless the table says otherwise.
    #[inline]
    pub fn virt(vreg: VReg) -> Self {
        let phys = PhysReg {
            bank: Bank(0),
            index: 0,
        };
        Self::Reg(Reg {
            vreg: vreg.into(),
            phys,
            role: Role::Use,
            constraint: Constraint::Any,
        })
    }

    /// A use of `vreg`, which must be in `phys`.
    pub fn fixed(vreg: VReg, phys: PhysReg) -> Self {
        Self::Reg(Reg {
            vreg: vreg.into(),
            phys,
            role: Role::Use,
            constraint: Constraint::Fixed,
        })
    }

    /// The same register as a definition, for operands that the table does not list.
    #[inline]
    pub fn defined(self) -> Self {
        Self::Reg(Reg {
            role: Role::Def,
            ..self.reg()
        })
    }

    #[inline]
    pub fn as_reg(self) -> Option<Reg> {
        match self {
            Self::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    #[inline]
    pub fn as_imm(self) -> Option<i64> {
        match self {
            Self::Imm(number) => Some(number),
            _ => None,
        }
    }

    #[inline]
    pub fn as_block(self) -> Option<Block> {
        match self {
            Self::Block(block) => Some(block),
            _ => None,
        }
    }

    #[inline]
    pub fn as_vreg(self) -> Option<VReg> {
        self.as_reg()?.vreg.expand()
    }

    /// The register that the opcode is known to have here.
    #[inline]
    pub fn reg(self) -> Reg {
        self.as_reg().expect("the operand is a register")
    }

    /// The number that the opcode is known to have here.
    #[inline]
    pub fn imm(self) -> i64 {
        self.as_imm().expect("the operand is a number")
    }
}

impl From<VReg> for Operand {
    #[inline]
    fn from(vreg: VReg) -> Self {
        Self::virt(vreg)
    }
}

impl From<PhysReg> for Operand {
    #[inline]
    fn from(phys: PhysReg) -> Self {
        Self::Reg(Reg {
            vreg: None.into(),
            phys,
            role: Role::Use,
            constraint: Constraint::Fixed,
        })
    }
}

impl From<i64> for Operand {
    #[inline]
    fn from(number: i64) -> Self {
        Self::Imm(number)
    }
}

impl From<Block> for Operand {
    fn from(block: Block) -> Self {
        Self::Block(block)
    }
}

impl From<Reference> for Operand {
    fn from(reference: Reference) -> Self {
        Self::Address(reference, 0)
    }
}

/// An array of operands, from registers, numbers, blocks and references.
#[macro_export]
macro_rules! operands {
    ($($operand:expr),* $(,)?) => { [$($crate::mir::Operand::from($operand)),*] };
}
