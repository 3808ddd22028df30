//! The numbers of a family's members. `td/Shapes.td` and `td/Memory.td` use the same ones.

use dialects::Type;
use strum::VariantArray;

use super::registers::is_simd;

/// The type that an instruction works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    V8B,
    V16B,
    V4H,
    V8H,
    V2S,
    V4S,
    V2D = 7,
    H,
    S,
    D,
    W,
    X,
}

impl Shape {
    /// The smallest shape that holds `ty` in its low bits.
    #[inline]
    pub fn of(ty: Type) -> Self {
        match ty.lane_bits() {
            bits if ty.is_vector() => Self::vector(bits, ty.bits() > 64),
            bits if ty.is_float() => Self::float(bits),
            64 => Self::X,
            _ => Self::W,
        }
    }

    /// Lanes of `lane_bits` in a whole register or, if there are two at least, in half of one.
    #[inline]
    pub fn vector(lane_bits: u32, is_whole: bool) -> Self {
        let [half, whole] = match lane_bits {
            8 => [Self::V8B, Self::V16B],
            16 => [Self::V4H, Self::V8H],
            32 => [Self::V2S, Self::V4S],
            _ => [Self::V2D, Self::V2D],
        };
        if is_whole { whole } else { half }
    }

    #[inline]
    pub fn float(bits: u32) -> Self {
        match bits {
            16 => Self::H,
            32 => Self::S,
            _ => Self::D,
        }
    }

    /// What numbers the instructions on one lane of `ty`.
    pub fn lane_of(ty: Type) -> Self {
        Self::vector(ty.lane_bits(), true)
    }

    /// What numbers the bitwise instructions on the SIMD register that holds `ty`.
    pub fn bytes_of(ty: Type) -> Self {
        Self::vector(8, ty.bits() > 64)
    }
}

impl From<Shape> for usize {
    #[inline]
    fn from(shape: Shape) -> Self {
        shape as Self
    }
}

/// What one load or store moves, and the kind of register that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum Transfer {
    U8,
    U16,
    W,
    X,
    B,
    H,
    S,
    D,
    Q,
    S8W,
    S16W,
    S8X,
    S16X,
    S32X,
}

impl Transfer {
    pub fn of(ty: Type) -> Self {
        if is_simd(ty) {
            Self::simd(ty.bytes())
        } else {
            Self::general(ty.bytes())
        }
    }

    pub fn general(bytes: u32) -> Self {
        Self::VARIANTS[Self::U8 as usize + bytes.ilog2() as usize]
    }

    pub fn simd(bytes: u32) -> Self {
        Self::VARIANTS[Self::B as usize + bytes.ilog2() as usize]
    }

    /// A load of `bytes` that extends their sign to the width of `to`.
    pub fn signed(bytes: u32, to: Shape) -> Self {
        let first = if to == Shape::X { Self::S8X } else { Self::S8W };
        Self::VARIANTS[first as usize + bytes.ilog2() as usize]
    }

    #[inline]
    pub fn bytes(self) -> i64 {
        [1, 2, 4, 8, 1, 2, 4, 8, 16, 1, 2, 1, 2, 4][self as usize]
    }
}

impl From<Transfer> for usize {
    #[inline]
    fn from(transfer: Transfer) -> Self {
        transfer as Self
    }
}
