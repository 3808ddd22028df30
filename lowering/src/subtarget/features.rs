//! A set of one architecture's features.

use std::ops::{BitAnd, BitOr, Not};

/// A set of features. The constant for one feature holds those that it implies too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(u64);

impl Features {
    pub const NONE: Self = Self(0);

    /// The feature with this number, which is higher than that of any that it implies.
    pub const fn new(number: u32, implies: &[Self]) -> Self {
        let implied = Self::union(implies).0;
        assert!(implied >> number == 0);
        Self(1 << number | implied)
    }

    pub const fn union(sets: &[Self]) -> Self {
        let (mut bits, mut index) = (0, 0);
        while index < sets.len() {
            bits |= sets[index].0;
            index += 1;
        }
        Self(bits)
    }

    pub const fn numbered_from(first: u32) -> Self {
        Self(u64::MAX << first)
    }

    /// Those of some features that a machine was found to have.
    pub fn detected(findings: &[(bool, Self)]) -> Self {
        let found = findings.iter().filter(|&&(is_there, _)| is_there);
        found.fold(Self::NONE, |all, &(_, feature)| all | feature)
    }

    #[inline]
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// One feature, without what it implies.
    pub(super) fn alone(self) -> Self {
        Self(1 << self.0.ilog2())
    }
}

impl BitOr for Features {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Features {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for Features {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}
