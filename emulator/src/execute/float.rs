//! Float operations by name. They work on doubles, which the caller rounds to the result's type.

use std::f64::consts::TAU;

use crate::{Result, fail, number::Type};

/// Whether the operation flushes subnormals in every mode.
pub fn always_flushes(name: &str, ty: Type) -> bool {
    let is_approximate = matches!(name, "rcp" | "rcp_iflag" | "rsq" | "sqrt" | "exp" | "log");
    is_approximate && ty.bits == 32 || name.starts_with("mad") || name.starts_with("mac")
}

/// Whether a signaling NaN comes out as a NaN, where a quiet one is ignored.
pub fn is_selection(name: &str) -> bool {
    matches!(
        name,
        "min" | "max" | "min3" | "max3" | "minmax" | "maxmin" | "med3"
    )
}

/// `ty` is the sources' type. `flag` is the lane's bit of `vcc` on the way in and of the mask result on the way out.
pub fn compute(
    name: &str,
    ty: Type,
    [a, b, c]: [f64; 3],
    flag: &mut bool,
    estimates_high: bool,
) -> Result<f64> {
    let approximate = |ty, exact| approximate(ty, exact, estimates_high);
    let has_zero_factor = a == 0.0 || b == 0.0;
    let unfused = |product: f64| ty.float(ty.flush(ty.round(product))) + c;
    Ok(match name {
        "min_num" | "max_num" | "min3_num" | "max3_num" | "minmax_num" | "maxmin_num"
        | "med3_num" => {
            return compute(
                name.trim_end_matches("_num"),
                ty,
                [a, b, c],
                flag,
                estimates_high,
            );
        }
        "minimum" | "maximum" if a.is_nan() || b.is_nan() => f64::NAN,
        "minimum" => min(a, b),
        "maximum" => max(a, b),
        "cvt" => a,
        "add" => a + b,
        "sub" => a - b,
        "subrev" => b - a,
        "mul" => a * b,
        "mul_legacy" | "mul_dx9_zero" => {
            if has_zero_factor {
                0.0
            } else {
                a * b
            }
        }
        "fma" | "fmac" | "fmaak" | "fmamk" => fma(ty, a, b, c),
        // AMD's pseudo-code passes the addend through, where LLVM adds +0.0. This is the reading
        // that exposes code which relies on the other.
        "fma_legacy" | "fmac_legacy" | "fma_dx9_zero" | "fmac_dx9_zero" => {
            if has_zero_factor {
                c
            } else {
                fma(ty, a, b, c)
            }
        }
        "mad" | "mac" | "madak" | "madmk" => unfused(a * b),
        "mad_legacy" | "mac_legacy" => unfused(if has_zero_factor { 0.0 } else { a * b }),
        "min" => min(a, b),
        "max" => max(a, b),
        "min3" => min(min(a, b), c),
        "max3" => max(max(a, b), c),
        "minmax" => max(min(a, b), c),
        "maxmin" => min(max(a, b), c),
        "med3" if a.is_nan() || b.is_nan() || c.is_nan() => min(min(a, b), c),
        "med3" => max(min(a, b), min(max(a, b), c)),
        "floor" | "cvt_flr" | "cvt_floor" => a.floor(),
        "ceil" => a.ceil(),
        "trunc" => a.trunc(),
        "rndne" => a.round_ties_even(),
        "fract" if a.is_finite() => (a - a.floor()).min(ty.float(ty.round(1.0) - 1)),
        "fract" => f64::NAN,
        "ldexp" => ty.scaled_fma([a, 1.0, -0.0], b as i32),
        "frexp_mant" => ty.scaled_fma([a, 1.0, -0.0], -binary_exponent(a)),
        "frexp_exp" => binary_exponent(a).into(),
        // Newton's iteration cannot mend this one estimate, so AMD's own division needs it exact.
        "rcp" if ty.round(a).trailing_ones() >= ty.fraction_bits() => a.recip(),
        "rcp" | "rcp_iflag" => approximate(ty, a.recip()),
        "rsq" => approximate(ty, a.sqrt().recip()),
        "sqrt" => approximate(ty, a.sqrt()),
        "exp" => approximate(ty, a.exp2()),
        "log" => approximate(ty, a.log2()),
        "sin" => (a % 1.0 * TAU).sin(),
        "cos" => (a % 1.0 * TAU).cos(),
        "trig_preop" => two_over_pi_segment(a, b as u32 & 31),
        "div_scale" => divide_scale(ty, a, b, c, flag),
        "div_fmas" => {
            let scale = if c.abs() >= 2.0 {
                division_scale(ty)
            } else {
                -division_scale(ty)
            };
            ty.scaled_fma([a, b, c], if *flag { scale } else { 0 })
        }
        "div_fixup" => divide_fixup(ty, a, b, c),
        _ => fail!("the instruction is not emulated"),
    })
}

fn fma(ty: Type, a: f64, b: f64, c: f64) -> f64 {
    if ty.bits == 32 {
        (a as f32).mul_add(b as f32, c as f32).into()
    } else {
        a.mul_add(b, c)
    }
}

/// Ignores a NaN, and puts -0.0 below +0.0.
pub fn min(a: f64, b: f64) -> f64 {
    if a == b && a.is_sign_negative() || a < b || b.is_nan() {
        a
    } else {
        b
    }
}

pub fn max(a: f64, b: f64) -> f64 {
    -min(-a, -b)
}

/// Nearly one unit in the last place off; for doubles, good to only about single precision.
fn approximate(ty: Type, exact: f64, is_high: bool) -> f64 {
    let (low, next) = match ty.bits {
        64 if exact.is_normal() => {
            let low = exact.to_bits() >> 27 << 27;
            (f64::from_bits(low), low + (1 << 27))
        }
        32 if (exact as f32).is_finite() => (ty.truncate(exact), ty.round(ty.truncate(exact)) + 1),
        _ => return exact,
    };
    let high = ty.float(next);
    if is_high && low != exact && high.is_finite() {
        high
    } else {
        low
    }
}

/// The exponent that C's `frexp` gives.
fn binary_exponent(number: f64) -> i32 {
    match number.abs() {
        normal if normal.is_normal() => Type::F64.exponent(normal) - 1022,
        tiny if tiny.is_subnormal() => binary_exponent(tiny * 2_f64.powi(64)) - 64,
        _ => 0,
    }
}

/// 53 bits of 2/π, from where they begin to matter to the fraction of a turn in `angle`.
fn two_over_pi_segment(angle: f64, segment: u32) -> f64 {
    const BITS: [u64; 19] = [
        0xa2f9_836e_4e44_1529,
        0xfc27_57d1_f534_ddc0,
        0xdb62_9599_3c43_9041,
        0xfe51_63ab_debb_c561,
        0xb724_6e3a_424d_d2e0,
        0x0649_2eea_09d1_921c,
        0xfe1d_eb1c_b129_a73e,
        0xe882_35f5_2ebb_4484,
        0xe99c_7026_b45f_7e41,
        0x3991_d639_8353_39f4,
        0x9c84_5f8b_bdf9_283b,
        0x1ff8_97ff_de05_980f,
        0xef2f_118b_5a0a_6d1f,
        0x6d36_7ecf_27cb_09b7,
        0x4f46_3f66_9e5f_ea2d,
        0x7527_bac7_ebe5_f17b,
        0x3d07_39f7_8a52_92ea,
        0x6bfb_5fb1_1f8d_5d08,
        0x5603_3046_fc7b_0000,
    ];
    let exponent = Type::F64.exponent(angle);
    let shift = 53 * segment as usize + (exponent - 1077).max(0) as usize;
    let bit = |at: usize| {
        BITS.get(at / 64)
            .map_or(0, |word| word >> (63 - at % 64) & 1)
    };
    let bits = (shift..shift + 53).fold(0, |high, at| high << 1 | bit(at));
    let scale = -53 - shift as i32 + if exponent >= 1968 { 128 } else { 0 };
    Type::F64.scaled_fma([bits as f64, 1.0, 0.0], scale)
}

fn division_scale(ty: Type) -> i32 {
    if ty.bits == 32 { 64 } else { 128 }
}

/// Scales the numerator or denominator so that refining the quotient meets no subnormal.
fn divide_scale(ty: Type, value: f64, denominator: f64, numerator: f64, rescale: &mut bool) -> f64 {
    let up = 2_f64.powi(division_scale(ty));
    let only_if = |operand: f64, factor: f64| if value == operand { factor } else { 1.0 };
    let overflow_gap = if ty.bits == 32 { 96 } else { 768 };
    let has_tiny_reciprocal = ty.is_subnormal(denominator.recip());
    let has_tiny_quotient = (numerator / denominator).abs() < ty.float(1 << ty.fraction_bits());
    let factor;
    (factor, *rescale) = if numerator == 0.0 || denominator == 0.0 {
        (f64::NAN, false)
    } else if ty.exponent(numerator) - ty.exponent(denominator) >= overflow_gap {
        (only_if(denominator, up), true)
    } else if ty.is_subnormal(denominator) {
        (up, false)
    } else if has_tiny_reciprocal && has_tiny_quotient {
        (only_if(denominator, up.recip()), true)
    } else if has_tiny_reciprocal {
        (up.recip(), false)
    } else if has_tiny_quotient {
        (only_if(numerator, up), true)
    } else if ty.exponent(numerator) <= ty.fraction_bits() as i32 + 1 {
        (up, false)
    } else {
        (1.0, false)
    };
    value * factor
}

/// Gives a refined quotient its sign, and replaces it in the special cases.
fn divide_fixup(ty: Type, quotient: f64, denominator: f64, numerator: f64) -> f64 {
    let exact = numerator / denominator;
    let is_ordinary = |number: f64| number.is_finite() && number != 0.0;
    let underflow_gap = if ty.bits == 64 { -1075 } else { -150 };
    if !is_ordinary(numerator) || !is_ordinary(denominator) {
        exact
    } else if ty.exponent(numerator) - ty.exponent(denominator) < underflow_gap {
        0_f64.copysign(exact)
    } else if quotient.is_finite() {
        quotient.copysign(exact)
    } else {
        f64::INFINITY.copysign(exact)
    }
}
