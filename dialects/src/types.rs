//! The types of values: scalars and flat vectors. A pointer is an integer.

use std::fmt;

/// The type of one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    /// An integer of up to 128 bits.
    Int(u8),
    F16,
    BF16,
    F32,
    F64,
}

impl Element {
    /// The width in bits.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits as u32,
            Self::F16 | Self::BF16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }
}

/// A scalar or a vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(align(4))]
pub struct Type {
    element: Element,
    /// Zero for a scalar: a vector of one lane is another type, and is passed differently.
    lanes: u16,
}

impl Type {
    /// The type of an operation that has no result.
    pub const VOID: Self = Self::int(0);
    pub const I1: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const I128: Self = Self::int(128);
    pub const F16: Self = Self::of(Element::F16);
    pub const BF16: Self = Self::of(Element::BF16);
    pub const F32: Self = Self::of(Element::F32);
    pub const F64: Self = Self::of(Element::F64);

    /// The widest integer.
    pub const MAX_INT_BITS: u32 = 128;
    /// The most lanes in a vector.
    pub const MAX_LANES: u32 = 4096;

    /// A scalar.
    #[inline]
    pub const fn of(element: Element) -> Self {
        Self { element, lanes: 0 }
    }

    /// A scalar integer.
    #[inline]
    pub const fn int(bits: u32) -> Self {
        assert!(bits <= Self::MAX_INT_BITS);
        Self::of(Element::Int(bits as u8))
    }

    /// A vector of this type's element.
    #[inline]
    pub const fn vector(self, lanes: u32) -> Self {
        assert!(lanes > 0 && lanes <= u16::MAX as u32);
        Self {
            element: self.element,
            lanes: lanes as u16,
        }
    }

    /// The type of one lane.
    #[inline]
    pub const fn element(self) -> Element {
        self.element
    }

    /// One lane, as a scalar type.
    #[inline]
    pub const fn scalar(self) -> Self {
        Self::of(self.element)
    }

    /// The same shape with other lanes.
    #[inline]
    pub const fn with_element(self, element: Element) -> Self {
        Self {
            element,
            lanes: self.lanes,
        }
    }

    /// The same shape with integer lanes of the given width.
    #[inline]
    pub const fn with_int_lanes(self, bits: u32) -> Self {
        self.with_element(Self::int(bits).element)
    }

    /// The same shape with integer lanes of the same width.
    #[inline]
    pub const fn as_int(self) -> Self {
        self.with_int_lanes(self.lane_bits())
    }

    /// The number of lanes; one for a scalar.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.lanes == 0 {
            1
        } else {
            self.lanes as u32
        }
    }

    /// The width of one lane.
    #[inline]
    pub const fn lane_bits(self) -> u32 {
        self.element.bits()
    }

    /// All ones in one lane.
    #[inline]
    pub const fn lane_mask(self) -> u128 {
        u128::MAX.unbounded_shr(128 - self.lane_bits())
    }

    /// A lane's bits, read as a signed number.
    #[inline]
    pub const fn signed(self, lane: u128) -> i128 {
        let unused = 128 - self.lane_bits();
        ((lane << unused) as i128) >> unused
    }

    /// The width of all lanes together.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.lane_bits() * self.lanes()
    }

    /// The bytes that a load or store touches.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    #[inline]
    pub const fn is_vector(self) -> bool {
        self.lanes != 0
    }

    /// Whether the lanes are floats.
    #[inline]
    pub const fn is_float(self) -> bool {
        !matches!(self.element, Element::Int(_))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_vector() {
            write!(f, "{}x", self.lanes)?;
        }
        match self.element {
            Element::Int(0) => f.write_str("void"),
            Element::Int(bits) => write!(f, "i{bits}"),
            Element::BF16 => f.write_str("bf16"),
            float => write!(f, "f{}", float.bits()),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
