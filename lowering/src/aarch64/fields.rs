//! Operands that are more than a number, and how each is packed into one.

use dialects::{FloatCondition, IntCondition, Signedness};
use strum::VariantArray;

use crate::mir::Operand;

/// A test of the flags, as instructions number them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum Condition {
    Eq,
    Ne,
    Hs,
    Lo,
    Mi,
    Pl,
    Vs,
    Vc,
    Hi,
    Ls,
    Ge,
    Lt,
    Gt,
    Le,
}

impl Condition {
    pub fn of(operand: Operand) -> Self {
        Self::VARIANTS[operand.imm() as usize]
    }

    pub fn inverse(self) -> Self {
        Self::VARIANTS[self as usize ^ 1]
    }

    pub fn name(self) -> &'static str {
        &"eqnehslomiplvsvchilsgeltgtle"[2 * self as usize..][..2]
    }

    /// The test after `cmp`.
    pub fn for_integers(condition: IntCondition) -> Self {
        use Condition::*;
        [Eq, Ne, Lt, Le, Gt, Ge, Lo, Ls, Hi, Hs][condition as usize]
    }

    /// The test after `fcmp`, if one is enough.
    pub fn for_floats(condition: FloatCondition) -> Option<Self> {
        use FloatCondition::*;
        Some(match condition {
            Oeq => Self::Eq,
            Ogt => Self::Gt,
            Oge => Self::Ge,
            Olt => Self::Mi,
            Ole => Self::Ls,
            Ordered => Self::Vc,
            Ugt => Self::Hi,
            Uge => Self::Pl,
            Ult => Self::Lt,
            Ule => Self::Le,
            Une => Self::Ne,
            Unordered => Self::Vs,
            One | Ueq | Never | Always => return None,
        })
    }

    /// Flags that pass this test, as `ccmp` states them.
    pub fn passing_flags(self) -> i64 {
        const N: i64 = 8;
        const Z: i64 = 4;
        const C: i64 = 2;
        const V: i64 = 1;
        match self {
            Self::Eq | Self::Le => Z,
            Self::Hs | Self::Hi => C,
            Self::Mi | Self::Lt => N,
            Self::Vs => V,
            Self::Ne | Self::Lo | Self::Pl | Self::Vc | Self::Ls | Self::Ge | Self::Gt => 0,
        }
    }
}

impl From<Condition> for Operand {
    fn from(condition: Condition) -> Self {
        Self::Imm(condition as i64)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Left,
    Right,
    SignedRight,
    /// Only bitwise instructions rotate their operand.
    RotateRight,
}

/// A shift of an instruction's last source.
#[derive(Clone, Copy, Debug)]
pub struct Shift {
    pub direction: Direction,
    pub amount: u32,
}

impl From<Shift> for Operand {
    fn from(shift: Shift) -> Self {
        Self::Imm((shift.direction as i64) << 12 | i64::from(shift.amount))
    }
}

/// An extension of an instruction's last source from 8, 16 or 32 bits, then a shift of up to 4.
#[derive(Clone, Copy, Debug)]
pub struct Extend {
    pub signedness: Signedness,
    pub bits: u32,
    pub shift: u32,
}

impl From<Extend> for Operand {
    fn from(extend: Extend) -> Self {
        let sign = u32::from(extend.signedness == Signedness::Signed) << 2;
        Self::Imm(((sign | (extend.bits / 8).ilog2()) << 3 | extend.shift).into())
    }
}

/// A run of bits in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bitfield {
    pub start: u32,
    pub width: u32,
}

impl Bitfield {
    pub fn of(operand: Operand) -> Self {
        let packed = operand.imm() as u32;
        Self {
            start: packed >> 8,
            width: packed & 0xff,
        }
    }

    /// The set bits of `mask`, if they are one run.
    pub fn of_mask(mask: u64) -> Option<Self> {
        let (start, width) = (mask.trailing_zeros(), mask.count_ones());
        (mask != 0 && (mask >> start).trailing_ones() == width).then_some(Self { start, width })
    }
}

impl From<Bitfield> for Operand {
    fn from(field: Bitfield) -> Self {
        Self::Imm((field.start << 8 | field.width).into())
    }
}

/// Sixteen bits, and which quarter of a register they go to.
#[derive(Clone, Copy, Debug)]
pub struct Halfword {
    pub bits: u16,
    pub index: u32,
}

impl From<Halfword> for Operand {
    fn from(halfword: Halfword) -> Self {
        Self::Imm(i64::from(halfword.index) << 16 | i64::from(halfword.bits))
    }
}
