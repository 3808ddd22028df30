//! Sets of the classes that a float can be in.

bitflags::bitflags! {
    /// A set of float classes, numbered as `llvm.is.fpclass` numbers them.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct FloatClasses: u16 {
        const SIGNALING_NAN = 1 << 0;
        const QUIET_NAN = 1 << 1;
        const NEGATIVE_INFINITY = 1 << 2;
        const NEGATIVE_NORMAL = 1 << 3;
        const NEGATIVE_SUBNORMAL = 1 << 4;
        const NEGATIVE_ZERO = 1 << 5;
        const POSITIVE_ZERO = 1 << 6;
        const POSITIVE_SUBNORMAL = 1 << 7;
        const POSITIVE_NORMAL = 1 << 8;
        const POSITIVE_INFINITY = 1 << 9;
    }
}

impl FloatClasses {
    pub const NAN: Self = Self::SIGNALING_NAN.union(Self::QUIET_NAN);
    pub const INFINITY: Self = Self::NEGATIVE_INFINITY.union(Self::POSITIVE_INFINITY);
    pub const NORMAL: Self = Self::NEGATIVE_NORMAL.union(Self::POSITIVE_NORMAL);
    pub const SUBNORMAL: Self = Self::NEGATIVE_SUBNORMAL.union(Self::POSITIVE_SUBNORMAL);
    pub const ZERO: Self = Self::NEGATIVE_ZERO.union(Self::POSITIVE_ZERO);
    pub const FINITE: Self = Self::NORMAL.union(Self::SUBNORMAL).union(Self::ZERO);
    /// From -0.0 down to negative infinity.
    pub const NEGATIVE: Self = Self::from_bits_retain(0xf << 2);
    /// From +0.0 up to positive infinity.
    pub const POSITIVE: Self = Self::from_bits_retain(0xf << 6);

    /// The classes of the negated values.
    #[inline]
    pub const fn negated(self) -> Self {
        let mirrored = ((self.bits() >> 2) as u8).reverse_bits() as u16;
        Self::from_bits_retain(mirrored << 2).union(self.intersection(Self::NAN))
    }

    /// The classes of the absolute values.
    #[inline]
    pub const fn magnitudes(self) -> Self {
        self.union(self.negated()).difference(Self::NEGATIVE)
    }
}
