//! Numbers that share a register: their formats, their dot products and their conversions.

use rustc_apfloat::{
    Float, FloatConvert,
    ieee::{BFloat, Double},
};

use super::vector::Write;
use crate::{
    Chip, Result, fail,
    number::{Kind, Type},
    syntax::Inst,
    wave::{SATURATE_SMALL_FLOATS, Wave},
};

#[derive(Clone, Copy)]
pub enum Format {
    Plain(Type),
    Bf16,
    /// A single whose low 13 bits are ignored.
    Xf32,
    /// A float of eight bits. gfx942's have no infinity and no -0, whose bits are their NaN.
    Byte {
        fraction_bits: u32,
        is_gfx942s: bool,
    },
    /// A float of four bits, which is always finite.
    Nibble,
}

const NIBBLE_MAGNITUDES: [f64; 8] = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0];

/// The number of the nearest magnitude, of those up to `last`. A tie goes to the even one.
fn nearest_of(last: u64, magnitude: impl Fn(u64) -> f64, wanted: f64) -> u64 {
    let rounds_up = |&low: &u64| {
        let middle = (magnitude(low) + magnitude(low + 1)) / 2.0;
        wanted > middle || wanted == middle && low % 2 == 1
    };
    (0..last).take_while(rounds_up).count() as u64
}

impl Format {
    /// `is_signed` decides for the integers that may be either.
    pub fn named(name: &str, chip: Chip, is_signed: bool) -> Result<Self> {
        let byte = |fraction_bits| Self::Byte {
            fraction_bits,
            is_gfx942s: chip == Chip::Gfx942,
        };
        let kind = if is_signed {
            Kind::Signed
        } else {
            Kind::Unsigned
        };
        Ok(match (name, Type::parse(name)) {
            (_, Some(ty)) => Self::Plain(ty),
            ("bf16", _) => Self::Bf16,
            ("xf32", _) => Self::Xf32,
            ("fp8", _) => byte(3),
            ("bf8", _) => byte(2),
            ("fp4", _) => Self::Nibble,
            ("iu8", _) => Self::Plain(Type { kind, bits: 8 }),
            ("iu4", _) => Self::Plain(Type { kind, bits: 4 }),
            _ => fail!("`{name}` is not emulated"),
        })
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Plain(ty) => ty.bits,
            Self::Bf16 => 16,
            Self::Xf32 => 32,
            Self::Byte { .. } => 8,
            Self::Nibble => 4,
        }
    }

    /// The number in the low bits.
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::Plain(ty) if ty.is_float() => ty.float(bits),
            Self::Plain(ty) => ty.integer(bits) as f64,
            Self::Bf16 => Type::F32.float(bits << 16),
            Self::Xf32 => Type::F32.float(bits >> 13 << 13),
            Self::Nibble => {
                NIBBLE_MAGNITUDES[bits as usize & 7].copysign(f64::from((bits << 4) as i8))
            }
            Self::Byte {
                fraction_bits,
                is_gfx942s,
            } => match (bits & 0xff, bits & 0x7f) {
                (0x80, _) if is_gfx942s => f64::NAN,
                (byte, 0x7c) if !is_gfx942s && fraction_bits == 2 => {
                    f64::INFINITY.copysign(f64::from(byte as i8))
                }
                (_, magnitude) if magnitude > self.largest_byte() => f64::NAN,
                (byte, magnitude) => self
                    .byte_magnitude(magnitude)
                    .copysign(f64::from(byte as i8)),
            },
        }
    }

    /// The bits of the nearest number. What is out of range wraps or overflows, unless it `saturates`.
    pub fn encode(self, number: f64, saturates: bool) -> u64 {
        match self {
            Self::Plain(ty) if ty.is_float() => ty.round(number),
            Self::Plain(ty) if saturates => ty.saturate(number as i128) as u64 & ty.mask(),
            Self::Plain(ty) => number as i128 as u64 & ty.mask(),
            Self::Bf16 => {
                let double = Double::from_bits(number.to_bits().into());
                let narrow: BFloat = double.convert(&mut false).value;
                narrow.to_bits() as u64
            }
            Self::Xf32 => Type::F32.round(number),
            Self::Nibble => {
                let nearest = nearest_of(7, |bits| NIBBLE_MAGNITUDES[bits as usize], number.abs());
                u64::from(number.is_sign_negative()) << 3 | nearest
            }
            Self::Byte { is_gfx942s, .. } => {
                // One past the largest stands for an overflow.
                let largest = self.largest_byte();
                let nearest =
                    nearest_of(largest + 1, |bits| self.byte_magnitude(bits), number.abs());
                let sign = u64::from(number.is_sign_negative()) << 7;
                match nearest {
                    _ if number.is_nan() => {
                        if is_gfx942s {
                            0x80
                        } else {
                            0xff
                        }
                    }
                    0 if is_gfx942s => 0,
                    _ if saturates && number.is_finite() => sign | nearest.min(largest),
                    _ => sign | nearest,
                }
            }
        }
    }

    fn largest_byte(self) -> u64 {
        match self {
            Self::Byte {
                is_gfx942s: true, ..
            } => 0x7f,
            Self::Byte {
                fraction_bits: 3, ..
            } => 0x7e,
            _ => 0x7b,
        }
    }

    fn byte_magnitude(self, bits: u64) -> f64 {
        let Self::Byte {
            fraction_bits,
            is_gfx942s,
        } = self
        else {
            unreachable!("only a byte is asked")
        };
        let bias = (1 << (6 - fraction_bits)) - i32::from(!is_gfx942s);
        let (exponent, fraction) = (bits >> fraction_bits, bits % (1 << fraction_bits));
        let significand = fraction | exponent.min(1) << fraction_bits;
        significand as f64 * 2_f64.powi(exponent.max(1) as i32 - bias - fraction_bits as i32)
    }
}

pub fn handles(name: &str) -> bool {
    let is_odd = ["fp8", "bf8", "bf16", "pk_f16"]
        .iter()
        .any(|format| name.contains(format));
    name.starts_with("dot") || name.starts_with("cvt") && is_odd
}

pub fn execute(wave: &mut Wave, inst: &Inst) -> Result<Write> {
    let mut words = inst.name.split('_').rev();
    let [from, to] = [(); 2].map(|()| words.next().unwrap_or_default());
    let format =
        |name, source| Format::named(name, wave.chip, inst.listed("neg_lo", source) == Some(1));
    let (sources, to) = ([format(from, 0)?, format(from, 1)?], format(to, 2)?);
    let mut inputs = Vec::new();
    for &operand in &inst.operands[1..] {
        if operand.negated || operand.absolute {
            fail!("the modifier is not emulated");
        }
        let skipped = if operand.high_half == Some(true) {
            16
        } else {
            0
        };
        inputs.push(wave.read(operand, Type::U32)?.map(|bits| bits >> skipped));
    }
    let result = inst.operands[0];
    let item = |source: usize, lane: usize, index: u32| {
        sources[source].decode(inputs[source][lane] >> (index * sources[source].bits()))
    };
    let values = if inst.name.starts_with("dot") {
        let addend = match inputs.get(2) {
            Some(&addend) => addend,
            None => wave.read(result, Type::U32)?,
        };
        std::array::from_fn(|lane| {
            let products =
                (0..32 / sources[0].bits()).map(|at| item(0, lane, at) * item(1, lane, at));
            to.encode(
                products.sum::<f64>() + to.decode(addend[lane]),
                inst.has("clamp"),
            )
        })
    } else if inputs.len() == 2 {
        let saturates = wave.mode & SATURATE_SMALL_FLOATS != 0;
        let is_high = result
            .high_half
            .unwrap_or(inst.listed("op_sel", 2) == Some(1));
        let (shift, old) = (16 * u32::from(is_high), wave.read(result, Type::U32)?);
        wave.touched.reads.pop();
        wave.touched.writes_part = is_high;
        let kept = !(((1 << (2 * to.bits())) - 1) << shift);
        std::array::from_fn(|lane| {
            let [low, high] = [0, 1].map(|source| to.encode(item(source, lane, 0), saturates));
            old[lane] & kept | (high << to.bits() | low) << shift
        })
    } else {
        let first = match inst
            .modifier("src0_sel")
            .and_then(|name| name.split_once('_'))
        {
            Some((unit, index)) => index.parse::<u32>()? * if unit == "WORD" { 2 } else { 1 },
            None => (inst
                .number("byte_sel")
                .or(inst.listed("op_sel", 0).map(|half| 2 * half)))
            .unwrap_or(0) as u32,
        };
        std::array::from_fn(|lane| {
            let [low, high] = [first, first + 1].map(|at| to.encode(item(0, lane, at), false));
            high << 32 | low
        })
    };
    Ok(Write {
        to: result,
        values,
        lanes: wave.exec(),
    })
}
