//! What the input says about which accesses cannot overlap.

/// The type that the source language accesses memory as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TypeClass(u8);

impl TypeClass {
    /// What may overlap any other.
    pub const ANY: Self = Self(0);

    /// A type with this hash, in one of two languages. Types that collide only lose precision.
    pub fn new(language: bool, hash: u64) -> Self {
        Self((1 + hash % 127) as u8 * 2 + u8::from(language))
    }

    /// Only two types of one language are apart.
    pub fn may_overlap(self, other: Self) -> bool {
        self == other || self.0.min(other.0) == 0 || (self.0 ^ other.0) & 1 != 0
    }
}
