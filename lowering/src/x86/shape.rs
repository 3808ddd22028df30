//! How the members of the table's families are numbered.

use dialects::Type;

/// A vector register's. It indexes the families that have one type of lane, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    X,
    Y,
}

impl Width {
    pub fn of(ty: Type) -> Self {
        Self::holding(ty.bytes())
    }

    pub fn holding(bytes: u32) -> Self {
        if bytes > 16 { Self::Y } else { Self::X }
    }

    pub fn bytes(self) -> u32 {
        16 << self as u32
    }

    pub fn with_lanes(self, lane: Size) -> Shape {
        Shape::Vector(lane, self)
    }
}

/// A scalar's or a lane's: a byte, a word, a doubleword or a quadword.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    B,
    W,
    D,
    Q,
}

impl Size {
    pub fn of_lane(ty: Type) -> Self {
        Self::of_bytes(ty.lane_bits().div_ceil(8))
    }

    /// The size that arithmetic on `ty` is done in.
    pub fn of_word(ty: Type) -> Self {
        Self::of_lane(ty).max(Self::D)
    }

    pub fn of_bytes(bytes: u32) -> Self {
        [Self::B, Self::W, Self::D, Self::Q][bytes.ilog2() as usize]
    }

    pub fn bytes(self) -> u32 {
        1 << self as u32
    }

    pub fn bits(self) -> u32 {
        8 * self.bytes()
    }

    pub fn doubled(self) -> Self {
        Self::of_bytes(2 * self.bytes())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar(Size),
    Vector(Size, Width),
}

impl Shape {
    pub fn of(ty: Type) -> Self {
        match ty.is_vector() {
            true => Self::Vector(Size::of_lane(ty), Width::of(ty)),
            false => Self::Scalar(Size::of_lane(ty)),
        }
    }
}

/// The member of `VLOAD` or `VSTORE` that moves 4, 8, 16 or 32 bytes.
pub fn moving(bytes: u32) -> usize {
    match bytes {
        16.. => Width::holding(bytes).into(),
        _ => Size::of_bytes(bytes).into(),
    }
}

impl From<Width> for usize {
    fn from(width: Width) -> Self {
        width as Self
    }
}

impl From<Size> for usize {
    fn from(size: Size) -> Self {
        10 + size as Self
    }
}

impl From<Shape> for usize {
    fn from(shape: Shape) -> Self {
        match shape {
            Shape::Scalar(size) => size.into(),
            Shape::Vector(lane, width) => 2 + 2 * lane as Self + width as Self,
        }
    }
}
