//! How a constant fits into an instruction: inline, as a literal word, or not at all.

use dialects::Format;

use super::table::Kind;

/// The floats that have codes of their own, from 240 on. The last is 1/(2 pi), rounded down.
const FLOATS: [(&str, u16, u32, u64); 9] = [
    ("0.5", 0x3800, 0x3f00_0000, 0x3fe0 << 48),
    ("-0.5", 0xb800, 0xbf00_0000, 0xbfe0 << 48),
    ("1.0", 0x3c00, 0x3f80_0000, 0x3ff0 << 48),
    ("-1.0", 0xbc00, 0xbf80_0000, 0xbff0 << 48),
    ("2.0", 0x4000, 0x4000_0000, 0x4000 << 48),
    ("-2.0", 0xc000, 0xc000_0000, 0xc000 << 48),
    ("4.0", 0x4400, 0x4080_0000, 0x4010 << 48),
    ("-4.0", 0xc400, 0xc080_0000, 0xc010 << 48),
    (
        "0.15915494309189532",
        0x3118,
        0x3e22_f983,
        0x3fc4_5f30_6dc9_c882,
    ),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoded {
    /// From -16 to 64.
    Integer(i8),
    /// An index into the floats.
    Float(u8),
    Literal(u32),
}

impl Encoded {
    /// The encoding of the low bits of `bits` as a source of this kind, if there is one.
    pub fn new(kind: Kind, bits: i64) -> Option<Self> {
        let (format, number) = match kind {
            Kind::SrcF16 | Kind::SrcPackedF16 => (Some(Format::F16), i64::from(bits as i16)),
            Kind::SrcPackedI16 => (None, i64::from(bits as i16)),
            Kind::SSrc64 | Kind::Src64 | Kind::SrcF64 => (Some(Format::F64), bits),
            _ => (Some(Format::F32), i64::from(bits as i32)),
        };
        if (-16..=64).contains(&number) {
            return Some(Self::Integer(number as i8));
        }
        let float = FLOATS
            .iter()
            .position(|&(_, half, single, double)| match format {
                Some(Format::F16) => half == bits as u16,
                Some(Format::F32) => single == bits as u32,
                Some(_) => double == bits as u64,
                None => false,
            });
        if let Some(index) = float {
            return Some(Self::Float(index as u8));
        }
        Some(Self::Literal(match kind {
            Kind::SrcF16 => (bits as u16).into(),
            Kind::SrcPackedF16 | Kind::SrcPackedI16 => return None,
            Kind::SrcF64 => (bits as u32 == 0).then_some((bits >> 32) as u32)?,
            // Instructions differ on how they extend a word with its top bit set.
            Kind::SSrc64 | Kind::Src64 => u32::try_from(i32::try_from(bits).ok()?).ok()?,
            _ => bits as u32,
        }))
    }

    /// The value of the source's field.
    pub fn code(self) -> u64 {
        match self {
            Self::Integer(number @ 0..) => 128 + number as u64,
            Self::Integer(number) => 192 + u64::from(number.unsigned_abs()),
            Self::Float(index) => 240 + u64::from(index),
            Self::Literal(_) => 255,
        }
    }

    pub fn literal(self) -> Option<u32> {
        match self {
            Self::Literal(word) => Some(word),
            _ => None,
        }
    }
}

impl std::fmt::Display for Encoded {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Self::Integer(number) => write!(f, "{number}"),
            Self::Float(index) => f.write_str(FLOATS[usize::from(index)].0),
            Self::Literal(word) => write!(f, "{word:#x}"),
        }
    }
}

pub fn is_inline(kind: Kind, bits: i64) -> bool {
    Encoded::new(kind, bits).is_some_and(|encoded| encoded.literal().is_none())
}
