//! What comparisons test.

/// How an integer's top bit is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    Signed,
    Unsigned,
}

/// An integer comparison, in the order that `arith` and `llvm` number them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntCondition {
    Eq,
    Ne,
    Slt,
    Sle,
    Sgt,
    Sge,
    Ult,
    Ule,
    Ugt,
    Uge,
}

impl IntCondition {
    /// Every condition, indexed by MLIR's number for it.
    pub const ALL: [Self; 10] = {
        use IntCondition::*;
        [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge]
    };

    /// The condition that holds exactly when this one does not.
    pub fn inverse(self) -> Self {
        use IntCondition::*;
        [Ne, Eq, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult][self as usize]
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Self {
        use IntCondition::*;
        [Eq, Ne, Sgt, Sge, Slt, Sle, Ugt, Uge, Ult, Ule][self as usize]
    }

    /// The same test on operands that are read as unsigned.
    pub fn unsigned(self) -> Self {
        use IntCondition::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Ult, Ule, Ugt, Uge][self as usize]
    }

    /// How the operands are read; `None` for a test of equality.
    pub fn signedness(self) -> Option<Signedness> {
        match self {
            Self::Eq | Self::Ne => None,
            Self::Slt | Self::Sle | Self::Sgt | Self::Sge => Some(Signedness::Signed),
            Self::Ult | Self::Ule | Self::Ugt | Self::Uge => Some(Signedness::Unsigned),
        }
    }
}

/// A float comparison, in the order that `arith` and `llvm` number them.
///
/// An `O` condition is false when an operand is NaN, and a `U` condition is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatCondition {
    Never,
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ordered,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    Unordered,
    Always,
}

impl FloatCondition {
    /// Every condition, indexed by MLIR's number for it.
    pub const ALL: [Self; 16] = {
        use FloatCondition::*;
        [
            Never, Oeq, Ogt, Oge, Olt, Ole, One, Ordered, Ueq, Ugt, Uge, Ult, Ule, Une, Unordered,
            Always,
        ]
    };

    /// The condition that holds exactly when this one does not.
    pub fn inverse(self) -> Self {
        use FloatCondition::*;
        [
            Always, Une, Ule, Ult, Uge, Ugt, Ueq, Unordered, One, Ole, Olt, Oge, Ogt, Oeq, Ordered,
            Never,
        ][self as usize]
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Self {
        use FloatCondition::*;
        [
            Never, Oeq, Olt, Ole, Ogt, Oge, One, Ordered, Ueq, Ult, Ule, Ugt, Uge, Une, Unordered,
            Always,
        ][self as usize]
    }
}
