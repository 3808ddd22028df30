//! The numbers of a family's members, which the tables use too, and the groups of families.

use dialects::Type;
use strum::VariantArray;

use super::table::op;
use crate::mir::{Family, Opcode};

/// The size of an integer, or of a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum Width {
    B,
    H,
    W,
    D,
}

impl Width {
    #[inline]
    pub fn of_bytes(bytes: u32) -> Self {
        Self::VARIANTS[bytes.ilog2() as usize]
    }

    #[inline]
    pub fn of_lane(ty: Type) -> Self {
        Self::of_bytes(ty.scalar().bytes())
    }

    /// What scalar arithmetic on `ty` is done in.
    #[inline]
    pub fn of_register(ty: Type) -> Self {
        if ty.bits() == 64 { Self::D } else { Self::W }
    }

    #[inline]
    pub fn bytes(self) -> i64 {
        1 << self as u32
    }
}

/// The type that a float instruction works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum Shape {
    S,
    D,
    V4S,
    V2D,
}

impl Shape {
    #[inline]
    pub fn of(ty: Type) -> Self {
        Self::VARIANTS[2 * usize::from(ty.is_vector()) + usize::from(ty.lane_bits() == 64)]
    }
}

/// What one load or store moves, and where in which kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum Transfer {
    U8,
    U16,
    U32,
    U64,
    S16,
    S32,
    /// Converted to or from a double on the way.
    Single,
    Double,
    Vector,
    // The twins of `Single` and `Double` for the high registers.
    HighSingle,
    HighDouble,
    // Integers in the left half of a VSX register.
    Byte,
    Halfword,
    Word,
    SignedWord,
    SplatWord,
    SplatDouble,
    Reversed16,
    Reversed32,
    Reversed64,
}

impl Transfer {
    /// For a scalar, or for the whole of a vector's register.
    #[inline]
    pub fn of(ty: Type) -> Self {
        match ty {
            Type::F32 => Self::Single,
            Type::F64 => Self::Double,
            _ if ty.is_vector() => Self::Vector,
            _ => Self::general(ty.bytes()),
        }
    }

    #[inline]
    pub fn general(bytes: u32) -> Self {
        Self::VARIANTS[bytes.ilog2() as usize]
    }

    /// For the low bits of a VSX register's left half.
    pub fn left_half(bytes: u32) -> Self {
        [Self::Byte, Self::Halfword, Self::Word, Self::Double][bytes.ilog2() as usize]
    }

    /// For an integer with its bytes swapped.
    pub fn reversed(bytes: u32) -> Self {
        [Self::Reversed16, Self::Reversed32, Self::Reversed64][bytes.ilog2() as usize - 1]
    }

    /// Whether some form of the access holds `offset`.
    #[inline]
    pub fn holds(self, offset: i64) -> bool {
        use Transfer::*;
        let unit = match self {
            U8 | U16 | U32 | S16 | Single | Double => 1,
            U64 | S32 | HighSingle | HighDouble => 4,
            Vector => 16,
            _ => return false,
        };
        is_short(offset) && offset & (unit - 1) == 0
    }
}

/// Whether a signed immediate holds `number`.
#[inline]
pub fn is_short(number: i64) -> bool {
    i16::try_from(number).is_ok()
}

/// The families of loads or of stores, by addressing mode.
#[derive(Clone, Copy)]
pub struct Modes {
    pub offset: Family,
    pub indexed: Family,
    pub updating: Family,
}

pub const LOADS: Modes = Modes {
    offset: op::LOAD,
    indexed: op::LOAD_INDEXED,
    updating: op::LOAD_UPDATE,
};
pub const STORES: Modes = Modes {
    offset: op::STORE,
    indexed: op::STORE_INDEXED,
    updating: op::STORE_UPDATE,
};

impl Modes {
    /// What `opcode` moves, if it takes an offset or an index.
    pub fn transfer(&self, opcode: Opcode) -> Option<Transfer> {
        let member = self
            .offset
            .position(opcode)
            .or_else(|| self.indexed.position(opcode))?;
        Some(Transfer::VARIANTS[member])
    }
}

/// The fused multiply-adds that overwrite the addend, a factor, and nothing. In the index, bit 0
/// negates the addend and bit 1 the result.
pub const FUSED_FORMS: [[Family; 3]; 4] = [
    [op::FMADD_A, op::FMADD_M, op::FMADD],
    [op::FMSUB_A, op::FMSUB_M, op::FMSUB],
    [op::FNMADD_A, op::FNMADD_M, op::FNMADD],
    [op::FNMSUB_A, op::FNMSUB_M, op::FNMSUB],
];

impl From<Width> for usize {
    #[inline]
    fn from(width: Width) -> Self {
        width as Self
    }
}

impl From<Shape> for usize {
    #[inline]
    fn from(shape: Shape) -> Self {
        shape as Self
    }
}

impl From<Transfer> for usize {
    #[inline]
    fn from(transfer: Transfer) -> Self {
        transfer as Self
    }
}
