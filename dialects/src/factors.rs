//! What the words of a dot product hold.

use crate::Signedness;

/// The factors that are packed in each `i32` of a dot product's second and third operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Factors {
    SignedBytes,
    UnsignedBytes,
    /// Unsigned bytes, times signed ones.
    MixedBytes,
    SignedHalves,
    /// Pairs of `bf16`, for a sum that is the bits of an `f32`. As in Arm's `bfdot`, each step
    /// rounds to odd and flushes subnormals, so no rule may make one of ordinary arithmetic.
    BFloats,
}

impl Factors {
    pub fn bits(self) -> u32 {
        match self {
            Self::SignedBytes | Self::UnsignedBytes | Self::MixedBytes => 8,
            Self::SignedHalves | Self::BFloats => 16,
        }
    }

    /// How the integers of each side are read.
    pub fn signs(self) -> [Signedness; 2] {
        match self {
            Self::UnsignedBytes => [Signedness::Unsigned; 2],
            Self::MixedBytes => [Signedness::Unsigned, Signedness::Signed],
            _ => [Signedness::Signed; 2],
        }
    }
}
