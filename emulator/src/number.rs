//! The types that mnemonics name, and conversions between their bits and numbers.

use rustc_apfloat::{
    Float, FloatConvert, Round, Status,
    ieee::{Double, Half, Quad, Single},
};

/// A suffix such as `u32` or `f16`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    pub bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Unsigned,
    Signed,
    Float,
}

impl Type {
    pub const U32: Self = Self {
        kind: Kind::Unsigned,
        bits: 32,
    };
    pub const U64: Self = Self {
        kind: Kind::Unsigned,
        bits: 64,
    };
    pub const F16: Self = Self {
        kind: Kind::Float,
        bits: 16,
    };
    pub const F32: Self = Self {
        kind: Kind::Float,
        bits: 32,
    };
    pub const F64: Self = Self {
        kind: Kind::Float,
        bits: 64,
    };

    pub fn parse(suffix: &str) -> Option<Self> {
        let kind = match suffix.chars().next()? {
            'b' | 'u' => Kind::Unsigned,
            'i' => Kind::Signed,
            'f' => Kind::Float,
            _ => return None,
        };
        Some(Self {
            kind,
            bits: suffix[1..].parse().ok()?,
        })
    }

    pub fn is_float(self) -> bool {
        self.kind == Kind::Float
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits - 1)
    }

    /// The integer in the low bits.
    pub fn integer(self, bits: u64) -> i128 {
        let unused = 64 - self.bits;
        match self.kind {
            Kind::Signed => (((bits << unused) as i64) >> unused).into(),
            _ => (bits & self.mask()).into(),
        }
    }

    /// The nearest integer that the type holds.
    pub fn saturate(self, number: i128) -> i128 {
        match self.kind {
            Kind::Signed => number.clamp(self.integer(self.sign_bit()), (self.mask() >> 1).into()),
            _ => number.clamp(0, self.mask().into()),
        }
    }

    /// The float in the low bits.
    pub fn float(self, bits: u64) -> f64 {
        match self.bits {
            16 => f64::from_bits(convert::<Half, Double>(bits & 0xffff, Round::TowardZero)),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of the nearest float.
    pub fn round(self, number: f64) -> u64 {
        match self.bits {
            16 => convert::<Double, Half>(number.to_bits(), Round::NearestTiesToEven),
            32 => (number as f32).to_bits().into(),
            _ => number.to_bits(),
        }
    }

    /// The nearest float that is no further from zero.
    pub fn truncate(self, number: f64) -> f64 {
        self.float(match self.bits {
            16 => convert::<Double, Half>(number.to_bits(), Round::TowardZero),
            32 => convert::<Double, Single>(number.to_bits(), Round::TowardZero),
            _ => number.to_bits(),
        })
    }

    /// `(a * b + c) * 2^scale`, rounded to this type.
    pub fn scaled_fma(self, [a, b, c]: [f64; 3], scale: i32) -> f64 {
        let wide = |x: f64| -> Quad {
            Double::from_bits(x.to_bits().into())
                .convert(&mut false)
                .value
        };
        // Rounded to odd, so that rounding it again is like rounding once.
        let sum = wide(a).mul_add_r(wide(b), wide(c), Round::TowardZero);
        let sticky = u128::from(sum.status.contains(Status::INEXACT));
        let exact = Quad::from_bits(sum.value.to_bits() | sticky).scalbn(scale);
        if self.bits == 32 {
            let single: Single = exact.convert(&mut false).value;
            return self.float(single.to_bits() as u64);
        }
        let double: Double = exact.convert(&mut false).value;
        f64::from_bits(double.to_bits() as u64)
    }

    pub fn fraction_bits(self) -> u32 {
        match self.bits {
            16 => 10,
            32 => 23,
            _ => 52,
        }
    }

    /// The biased exponent of a number that the type holds.
    pub fn exponent(self, number: f64) -> i32 {
        (self.round(number.abs()) >> self.fraction_bits()) as i32
    }

    pub fn is_subnormal(self, number: f64) -> bool {
        number != 0.0 && number.abs() < self.float(1 << self.fraction_bits())
    }

    pub fn is_signaling(self, bits: u64) -> bool {
        self.float(bits).is_nan() && bits >> (self.fraction_bits() - 1) & 1 == 0
    }

    /// A subnormal as a zero of its sign.
    pub fn flush(self, bits: u64) -> u64 {
        let magnitude = bits & (self.sign_bit() - 1);
        if magnitude >> self.fraction_bits() == 0 {
            bits & self.sign_bit()
        } else {
            bits
        }
    }
}

fn convert<From: FloatConvert<To>, To: Float>(bits: u64, round: Round) -> u64 {
    From::from_bits(bits.into())
        .convert_r(round, &mut false)
        .value
        .to_bits() as u64
}
