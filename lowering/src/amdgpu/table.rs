//! The instruction tables, generated from `td/`, and what follows from a row.

use super::registers::class;
use crate::mir::{InstructionInfo, Opcode, Properties};

include!(concat!(env!("OUT_DIR"), "/amdgpu.rs"));

/// The part of the machine that runs an instruction. A row's `pipes` has this bit set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Salu,
    Valu,
    Transcendental,
    ScalarMemory,
    LocalMemory,
    VectorMemory,
    FlatMemory,
    Matrix,
    Dot,
    Control,
}

impl Unit {
    pub fn of(info: &InstructionInfo) -> Self {
        use Unit::*;
        let all = [
            Salu,
            Valu,
            Transcendental,
            ScalarMemory,
            LocalMemory,
            VectorMemory,
            FlatMemory,
            Matrix,
            Dot,
        ];
        all.get(info.pipes.trailing_zeros() as usize)
            .copied()
            .unwrap_or(Control)
    }

    pub fn is_valu(self) -> bool {
        matches!(
            self,
            Self::Valu | Self::Transcendental | Self::Matrix | Self::Dot
        )
    }

    pub fn is_vector_memory(self) -> bool {
        matches!(self, Self::VectorMemory | Self::FlatMemory)
    }
}

/// Whether a row loads from a buffer straight into LDS.
pub fn fills_local(info: &InstructionInfo) -> bool {
    info.operands.last().map(Kind::of) == Some(Kind::LocalTarget)
}

/// The short forms of a long row that the chip has.
pub fn short_forms(
    table: &'static [InstructionInfo],
    long: Opcode,
) -> impl Iterator<Item = (Opcode, &'static InstructionInfo)> {
    let following = (long.0 + 1..)
        .map(Opcode)
        .zip(&table[usize::from(long.0) + 1..]);
    following
        .take_while(|(_, info)| info.is(Properties::ALTERNATIVE))
        .filter(|(_, info)| !info.is_pseudo())
}

/// The bits of a `Modifiers` or `PackedModifiers` operand, which are those of the encoding.
pub mod modifier {
    pub const CLAMP: i64 = 1 << 15;
    pub const NEGATIONS: i64 = negate(0) | negate(1) | negate(2);

    /// Of the low half, in a packed instruction.
    pub const fn negate(source: usize) -> i64 {
        1 << (61 + source)
    }

    /// In a packed instruction, this negates the high half instead.
    pub const fn absolute(source: usize) -> i64 {
        1 << (8 + source)
    }

    /// The result's low or high `half` takes the source's high half.
    pub const fn take_high(source: usize, half: usize) -> i64 {
        1 << [[11, 12, 13], [59, 60, 14]][half][source]
    }
}

/// The bits of a `CachePolicy` operand.
pub mod cache {
    /// `glc`, or `sc0` on gfx942. On an atomic, it asks for the old value.
    pub const COHERENT: i64 = 1;
    /// `dlc`, or `sc1` on gfx942.
    pub const DEVICE: i64 = 2;
    /// `slc`, or `nt` on gfx942.
    pub const STREAMING: i64 = 4;
    pub const ALL: [i64; 3] = [COHERENT, DEVICE, STREAMING];

    /// GFX12 has a hint in the low three bits, and a scope above them.
    pub mod scoped {
        /// For loads and stores. On an atomic, this bit is [`COHERENT`](super::COHERENT).
        pub const NON_TEMPORAL: i64 = 1;
        pub const HINT: i64 = 7;
        /// The two compute units of a work-group processor.
        pub const ENGINE: i64 = 1 << 3;
        pub const DEVICE: i64 = 2 << 3;
        pub const SYSTEM: i64 = 3 << 3;
    }
}

impl Kind {
    /// How many consecutive registers an operand names.
    pub fn words(self, wave_size: u32) -> u8 {
        use Kind::*;
        match self {
            S64 | V64 | SSrc64 | Src64 | SrcF64 | SrcPackedF32 | ScalarBase | GlobalBase
            | GlobalLaneAddress => 2,
            V96 => 3,
            S128 | V128 | Descriptor => 4,
            S256 | V256 => 8,
            S512 | V512 => 16,
            V1024 => 32,
            Mask | Vcc => wave_size as u8 / 32,
            _ => 1,
        }
    }

    /// The width of an operand that an intrinsic gives as a constant.
    pub fn field_bits(self) -> Option<u8> {
        use Kind::*;
        Some(match self {
            Zero => 0,
            Bit | Clamp | DppBound => 1,
            ByteIndex | ByteChoice => 2,
            BroadcastSize | LanePattern => 3,
            Nibble | BroadcastBlock => 4,
            DppControl => 9,
            Immediate16 | LocalOffset => 16,
            LaneChoices => 24,
            _ => return None,
        })
    }

    /// Whether an operand can be a constant.
    pub fn is_source(self) -> bool {
        use Kind::*;
        matches!(
            self,
            SSrc32
                | SSrc64
                | Src32
                | Src64
                | SrcF16
                | SrcF64
                | SrcPackedI16
                | SrcPackedF16
                | SrcPackedF32
                | Addend
        )
    }
}
