//! Floats of fewer than 16 bits. They are kept as integers, and converted without branches.

use dialects::{Format, IntCondition, Op, Type};
use lowering::ir::Value;
use melior::ir::Type as MlirType;

use super::{arith::Rounding, function::Lowerer, types::Form};
use crate::ops::properties::{Makeup, makeup};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SmallFloat {
    exponent_bits: u8,
    fraction_bits: u8,
    bias: u8,
    specials: Specials,
}

/// Which codes are no numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Specials {
    /// The greatest exponent holds the infinities and the NaNs.
    Ieee,
    /// The greatest magnitude is NaN.
    LastIsNan,
    /// The code of -0.0 is NaN.
    NegativeZeroIsNan,
    None,
}

/// A power of two. It has no sign, no zero and no subnormals.
const SCALE: SmallFloat = SmallFloat::new(8, 0, 127, Specials::LastIsNan);

impl SmallFloat {
    const fn new(exponent_bits: u8, fraction_bits: u8, bias: u8, specials: Specials) -> Self {
        Self {
            exponent_bits,
            fraction_bits,
            bias,
            specials,
        }
    }

    pub fn of(ty: MlirType) -> Option<Self> {
        use Specials::{Ieee, LastIsNan, NegativeZeroIsNan};
        matches!(makeup(ty), Makeup::Float(..16)).then_some(())?;
        Some(match ty.to_string().as_str() {
            "f8E5M2" => Self::new(5, 2, 15, Ieee),
            "f8E4M3" => Self::new(4, 3, 7, Ieee),
            "f8E3M4" => Self::new(3, 4, 3, Ieee),
            "f8E4M3FN" => Self::new(4, 3, 7, LastIsNan),
            "f8E5M2FNUZ" => Self::new(5, 2, 16, NegativeZeroIsNan),
            "f8E4M3FNUZ" => Self::new(4, 3, 8, NegativeZeroIsNan),
            "f8E4M3B11FNUZ" => Self::new(4, 3, 11, NegativeZeroIsNan),
            "f8E8M0FNU" => SCALE,
            "f6E2M3FN" => Self::new(2, 3, 1, Specials::None),
            "f6E3M2FN" => Self::new(3, 2, 3, Specials::None),
            "f4E2M1FN" => Self::new(2, 1, 1, Specials::None),
            _ => return None,
        })
    }

    pub fn least_normal(self) -> f64 {
        2_f64.powi(i32::from(self != SCALE) - i32::from(self.bias))
    }

    fn magnitude_bits(self) -> i64 {
        (self.exponent_bits + self.fraction_bits).into()
    }

    fn bits(self) -> u32 {
        self.magnitude_bits() as u32 + u32::from(self != SCALE)
    }

    /// The code of the greatest finite number.
    fn greatest(self) -> i64 {
        let last = (1 << self.magnitude_bits()) - 1;
        match self.specials {
            Specials::Ieee => last - (1 << self.fraction_bits),
            Specials::LastIsNan => last - 1,
            Specials::NegativeZeroIsNan | Specials::None => last,
        }
    }
}

impl Lowerer<'_, '_> {
    /// The same numbers as floats with the lanes of `like`, which is at least an `f32`.
    pub fn extend_small(&mut self, row: Value, format: SmallFloat, like: Type) -> Value {
        let single = self.ty(row).with_element(Type::F32.element());
        let (word, wide) = (single.as_int(), single.format());
        let (fraction_bits, bias) = (i64::from(format.fraction_bits), i64::from(format.bias));
        let code = self.resize(row, 32, Op::ZExt);
        let sign_bit = 1 << format.magnitude_bits();
        let magnitude = self.binary_int(Op::And, code, sign_bit - 1);

        let aligned = self.binary_int(Op::Shl, magnitude, 23 - fraction_bits);
        let normal = self.binary_int(Op::Add, aligned, (127 - bias) << 23);
        let subnormal = if format == SCALE {
            self.int(word, 1 << 22)
        } else {
            let count = self.emit(Op::SIToFP, single, &[magnitude]);
            let unit = self.bits(single, wide.power_of_two((1 - bias - fraction_bits) as i32));
            let product = self.binary(Op::FMul, count, unit);
            self.bitcast(product, word)
        };
        let is_subnormal = self.compare_int(IntCondition::Ult, magnitude, 1 << fraction_bits);
        let mut bits = self.select(is_subnormal, subnormal, normal);

        let (beyond, nan) = (format.greatest() + 1, wide.quiet_nan());
        let specials: &[_] = match format.specials {
            Specials::Ieee => &[
                (IntCondition::Eq, magnitude, beyond, wide.infinity()),
                (IntCondition::Ugt, magnitude, beyond, nan),
            ],
            Specials::LastIsNan => &[(IntCondition::Eq, magnitude, beyond, nan)],
            Specials::NegativeZeroIsNan => &[(IntCondition::Eq, code, sign_bit, nan)],
            Specials::None => &[],
        };
        for &(condition, tested, limit, special) in specials {
            let (holds, special) = (
                self.compare_int(condition, tested, limit),
                self.bits(word, special),
            );
            bits = self.select(holds, special, bits);
        }
        if format != SCALE {
            let sign = self.binary_int(Op::And, code, sign_bit);
            let sign = self.binary_int(Op::Shl, sign, 31 - format.magnitude_bits());
            bits = self.or(bits, sign);
        }
        let exact = self.bitcast(bits, single);
        self.convert_float(exact, like)
    }

    /// A scale of any float type, as the `f32` of its nearest `f8E8M0FNU`.
    pub fn as_power_of_two(&mut self, mut row: Value, form: &Form) -> Value {
        if form.small != Some(SCALE) {
            let exact = self.as_float(row, form);
            row = self.round_to_small(exact, SCALE, Rounding::NearestEven);
        }
        self.extend_small(row, SCALE, Type::F32)
    }

    /// What is too large becomes an infinity, or else NaN, or else the greatest number.
    pub fn round_to_small(
        &mut self,
        mut row: Value,
        format: SmallFloat,
        rounding: Rounding,
    ) -> Value {
        if format == SCALE {
            // The least scale is a subnormal `f32`.
            row = self.convert_float(row, Type::F64);
        } else if self.ty(row).lane_bits() < 32 {
            row = self.convert_float(row, Type::F32);
        }
        let (word, wide) = (self.ty(row).as_int(), self.ty(row).format());
        let bits = self.bitcast(row, word);
        let is_negative = self.compare_int(IntCondition::Slt, bits, 0);
        let magnitude = self.binary_int(Op::And, bits, (wide.sign_bit() - 1) as i64);
        let goes_outward = match rounding {
            Rounding::Down => is_negative,
            Rounding::Up => self.not(is_negative),
            _ => self.int(
                self.ty(is_negative),
                (rounding != Rounding::TowardZero).into(),
            ),
        };
        let mut code = self.round_magnitude(magnitude, wide, format, rounding, goes_outward);

        let greatest = self.int(word, format.greatest());
        if format.specials == Specials::None {
            code = self.binary(Op::UMin, code, greatest);
        } else {
            let infinity = self.bits(word, wide.infinity());
            let is_special = self.compare(IntCondition::Uge, magnitude, infinity);
            let overflows = self.or(goes_outward, is_special);
            let beyond = self.int(word, format.greatest() + 1);
            let limit = self.select(overflows, beyond, greatest);
            code = self.binary(Op::UMin, code, limit);
            if format.specials == Specials::Ieee {
                let is_nan = self.compare(IntCondition::Ugt, magnitude, infinity);
                let quiet = self.binary_int(Op::Or, beyond, 1 << (format.fraction_bits - 1));
                code = self.select(is_nan, quiet, code);
            }
        }
        if format != SCALE {
            let mut has_sign = is_negative;
            if format.specials == Specials::NegativeZeroIsNan {
                let is_nonzero = self.compare_int(IntCondition::Ne, code, 0);
                has_sign = self.and(has_sign, is_nonzero);
            }
            let sign = self.resize(has_sign, word.lane_bits(), Op::ZExt);
            let sign = self.binary_int(Op::Shl, sign, format.magnitude_bits());
            code = self.or(code, sign);
        }
        self.resize(code, format.bits(), Op::ZExt)
    }

    /// The code for the bits of a positive float, as if the exponents had no upper end.
    fn round_magnitude(
        &mut self,
        magnitude: Value,
        wide: Format,
        format: SmallFloat,
        rounding: Rounding,
        goes_outward: Value,
    ) -> Value {
        let (word, wide_bits) = (self.ty(magnitude), i64::from(wide.fraction_bits()));
        let fraction_bits = i64::from(format.fraction_bits);
        // With this bias, the least scale is the least normal number of a format with a zero.
        let bias = i64::from(format.bias) + i64::from(format == SCALE);

        // Exponents count from the least normal one, which subnormals share.
        let field = self.binary_int(Op::LShr, magnitude, wide_bits);
        let exponent = self.binary_int(Op::USubSat, field, 1);
        let scaled = self.binary_int(Op::Shl, exponent, wide_bits);
        let significand = self.sub(magnitude, scaled);
        let exponent = self.binary_int(Op::Add, exponent, bias - i64::from(wide.max_exponent()));
        let normal = self.binary_int(Op::SMax, exponent, 0);
        let lost = self.sub(normal, exponent);
        let shift = self.binary_int(Op::Add, lost, wide_bits - fraction_bits);
        let shift = self.binary_int(Op::UMin, shift, wide_bits + 2);

        let one = self.int(word, 1);
        let unit = self.binary(Op::Shl, one, shift);
        let half = self.binary(Op::LShr, unit, one);
        let nudge = match rounding {
            Rounding::NearestAway => half,
            Rounding::NearestEven => {
                let kept = self.binary(Op::LShr, significand, shift);
                let (is_odd, under_half) = (self.and(kept, one), self.sub(half, one));
                self.add(under_half, is_odd)
            }
            _ => {
                let (under_unit, zero) = (self.sub(unit, one), self.int(word, 0));
                self.select(goes_outward, under_unit, zero)
            }
        };
        let nudged = self.add(significand, nudge);
        let rounded = self.binary(Op::LShr, nudged, shift);
        let start = self.binary_int(Op::Shl, normal, fraction_bits);
        let code = self.add(start, rounded);
        match format {
            SCALE => self.binary(Op::USubSat, code, one),
            _ => code,
        }
    }
}
