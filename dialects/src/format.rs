//! Float formats, and the bit patterns of their notable values.

use rustc_apfloat::{Float, FloatConvert, ieee::Double};

use crate::{Element, FloatClasses, Type};

/// A binary float format with IEEE 754's infinities, NaNs and subnormals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// Eight bits. No type has it, but it is small enough to check every operand of an operation.
    E5M2,
    F16,
    BF16,
    F32,
    F64,
}

/// Evaluates `$body` with `$float` naming the `rustc_apfloat` type of `$format`.
macro_rules! with_float_type {
    ($format:expr, $float:ident => $body:expr) => {
        with_float_type!(@arms $format, $float, $body,
            E5M2 Float8E5M2, F16 Half, BF16 BFloat, F32 Single, F64 Double)
    };
    (@arms $format:expr, $float:ident, $body:expr, $($variant:ident $apfloat:ident),*) => {
        match $format {
            $(Format::$variant => {
                type $float = rustc_apfloat::ieee::$apfloat;
                $body
            })*
        }
    };
}
pub(crate) use with_float_type;

impl Type {
    /// The format of the lanes, which must be floats.
    #[inline]
    pub const fn format(self) -> Format {
        match self.element() {
            Element::F16 => Format::F16,
            Element::BF16 => Format::BF16,
            Element::F32 => Format::F32,
            Element::F64 => Format::F64,
            Element::Int(_) => panic!("an integer has no float format"),
        }
    }
}

impl Format {
    /// The width of the exponent field.
    #[inline]
    pub const fn exponent_bits(self) -> u32 {
        match self {
            Self::E5M2 | Self::F16 => 5,
            Self::BF16 | Self::F32 => 8,
            Self::F64 => 11,
        }
    }

    /// The width of the fraction field: one less than the precision.
    #[inline]
    pub const fn fraction_bits(self) -> u32 {
        match self {
            Self::E5M2 => 2,
            Self::F16 => 10,
            Self::BF16 => 7,
            Self::F32 => 23,
            Self::F64 => 52,
        }
    }

    /// The exponent of the largest finite value, which is also the bias.
    #[inline]
    pub const fn max_exponent(self) -> i32 {
        (1 << (self.exponent_bits() - 1)) - 1
    }

    /// The exponent of the smallest normal value.
    #[inline]
    pub const fn min_exponent(self) -> i32 {
        1 - self.max_exponent()
    }

    /// The sign bit alone.
    #[inline]
    pub const fn sign_bit(self) -> u128 {
        1 << (self.exponent_bits() + self.fraction_bits())
    }

    /// The bits of -0.0.
    #[inline]
    pub const fn negative_zero(self) -> u128 {
        self.sign_bit()
    }

    /// The bits of 1.0.
    #[inline]
    pub const fn one(self) -> u128 {
        self.power_of_two(0)
    }

    /// The bits of `2^exponent`, which must be a normal value.
    #[inline]
    pub const fn power_of_two(self, exponent: i32) -> u128 {
        debug_assert!(self.min_exponent() <= exponent && exponent <= self.max_exponent());
        ((exponent + self.max_exponent()) as u128) << self.fraction_bits()
    }

    /// The bits of the smallest positive normal value.
    #[inline]
    pub const fn smallest_normal(self) -> u128 {
        1 << self.fraction_bits()
    }

    /// The bits of positive infinity.
    #[inline]
    pub const fn infinity(self) -> u128 {
        self.sign_bit() - self.smallest_normal()
    }

    /// The bits of the positive quiet NaN without a payload.
    #[inline]
    pub const fn quiet_nan(self) -> u128 {
        self.infinity() | self.smallest_normal() >> 1
    }

    /// `bits` without the sign.
    #[inline]
    pub const fn magnitude(self, bits: u128) -> u128 {
        bits & !self.sign_bit()
    }

    /// Whether `bits` is a NaN.
    #[inline]
    pub const fn is_nan(self, bits: u128) -> bool {
        self.magnitude(bits) > self.infinity()
    }

    /// The bits of the value nearest to `value`.
    pub fn round(self, value: f64) -> u128 {
        let value = Double::from_bits(value.to_bits().into());
        with_float_type!(self, F => FloatConvert::<F>::convert(value, &mut false).value.to_bits())
    }

    /// The value of `bits`. A double holds every one exactly.
    pub fn to_f64(self, bits: u128) -> f64 {
        let value: Double =
            with_float_type!(self, F => F::from_bits(bits).convert(&mut false).value);
        f64::from_bits(value.to_bits() as u64)
    }

    /// The one class that `bits` is in.
    #[inline]
    pub fn class_of(self, bits: u128) -> FloatClasses {
        let magnitude = self.magnitude(bits);
        let positive = match magnitude {
            0 => FloatClasses::POSITIVE_ZERO,
            _ if magnitude < self.smallest_normal() => FloatClasses::POSITIVE_SUBNORMAL,
            _ if magnitude < self.infinity() => FloatClasses::POSITIVE_NORMAL,
            _ if magnitude == self.infinity() => FloatClasses::POSITIVE_INFINITY,
            _ if magnitude < self.quiet_nan() => FloatClasses::SIGNALING_NAN,
            _ => FloatClasses::QUIET_NAN,
        };
        if magnitude == bits {
            positive
        } else {
            positive.negated()
        }
    }
}
