//! Operands that are more than a number: conditions and addresses.

use dialects::{FloatCondition, IntCondition};
use strum::VariantArray;

use crate::mir::Operand;

/// A test of the flags, as instructions number them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum Condition {
    O,
    No,
    B,
    Ae,
    E,
    Ne,
    Be,
    A,
    S,
    Ns,
    P,
    Np,
    L,
    Ge,
    Le,
    G,
}

impl Condition {
    pub fn of(operand: Operand) -> Self {
        Self::VARIANTS[operand.imm() as usize]
    }

    pub fn inverse(self) -> Self {
        Self::VARIANTS[self as usize ^ 1]
    }

    /// The test after `cmp`.
    pub fn for_integers(condition: IntCondition) -> Self {
        use Condition::*;
        [E, Ne, L, Le, G, Ge, B, Be, A, Ae][condition as usize]
    }

    /// The test after `ucomiss`, if one is enough with the operands in this order.
    pub fn for_floats(condition: FloatCondition) -> Option<Self> {
        use FloatCondition::*;
        Some(match condition {
            Ogt => Self::A,
            Oge => Self::Ae,
            One => Self::Ne,
            Ordered => Self::Np,
            Ueq => Self::E,
            Ult => Self::B,
            Ule => Self::Be,
            Unordered => Self::P,
            _ => return None,
        })
    }
}

impl From<Condition> for Operand {
    fn from(condition: Condition) -> Self {
        Self::Imm(condition as i64)
    }
}

/// What `vcmpps` tests, by its number, and the assembler's name for that.
pub const PREDICATES: [(FloatCondition, &str); 16] = {
    use FloatCondition::*;
    [
        (Oeq, "eq"),
        (Olt, "lt"),
        (Ole, "le"),
        (Unordered, "unord"),
        (Une, "neq"),
        (Uge, "nlt"),
        (Ugt, "nle"),
        (Ordered, "ord"),
        (Ueq, "eq_uq"),
        (Ult, "nge"),
        (Ule, "ngt"),
        (Never, "false"),
        (One, "neq_oq"),
        (Oge, "ge"),
        (Ogt, "gt"),
        (Always, "true"),
    ]
};

pub fn predicate(condition: FloatCondition) -> Operand {
    let number = PREDICATES.iter().position(|&(each, _)| each == condition);
    Operand::Imm(number.expect("each condition has one") as i64)
}

/// The base, the index, the log2 of its scale, and the displacement.
pub type Address = [Operand; 4];

/// In place of a base or an index.
pub const ABSENT: Operand = Operand::Imm(0);

pub fn based(base: impl Into<Operand>, displacement: i64) -> Address {
    [base.into(), ABSENT, 0.into(), displacement.into()]
}

/// The address of a slot, or one that the linker knows.
pub fn fixed(place: Operand) -> Address {
    [ABSENT, ABSENT, 0.into(), place]
}
