//! The chips, and what sets them apart.

use dialects::costs::AmdgpuCosts;

use super::table::INSTRUCTIONS;
use crate::{
    Identity,
    ir::space,
    mir::{InstructionInfo, Opcode},
};

/// In the order of `td/variants`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chip {
    Gfx1010,
    Gfx1030,
    Gfx1100,
    Gfx942,
}

/// Chips of one generation share their encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    Gfx9,
    Gfx10,
    Gfx11,
}

const fn identity(name: &'static str, summary: &'static str) -> Identity {
    Identity {
        name,
        summary,
        triple: "amdgcn-amd-amdhsa",
        architectures: &["amdgcn"],
        cpu: name,
        compatible_cpus: &[],
        data_layout: "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-\
            p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-\
            v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9",
        is_gpu: true,
    }
}

static IDENTITIES: [Identity; 4] = [
    identity("gfx1010", "AMD RDNA, wave32"),
    identity("gfx1030", "AMD RDNA 2, wave32"),
    identity("gfx1100", "AMD RDNA 3, wave32"),
    identity("gfx942", "AMD CDNA 3, wave64"),
];

impl Chip {
    pub const ALL: [Self; 4] = [Self::Gfx1010, Self::Gfx1030, Self::Gfx1100, Self::Gfx942];

    pub fn names(self) -> &'static Identity {
        &IDENTITIES[self as usize]
    }

    pub fn table(self) -> &'static [InstructionInfo] {
        INSTRUCTIONS[self as usize]
    }

    pub fn float_costs(self) -> &'static AmdgpuCosts {
        match self {
            Self::Gfx1010 => &AmdgpuCosts::GFX1010,
            Self::Gfx1030 => &AmdgpuCosts::GFX1030,
            Self::Gfx1100 => &AmdgpuCosts::GFX1100,
            Self::Gfx942 => &AmdgpuCosts::GFX942,
        }
    }

    pub fn generation(self) -> Generation {
        match self {
            Self::Gfx942 => Generation::Gfx9,
            Self::Gfx1010 | Self::Gfx1030 => Generation::Gfx10,
            Self::Gfx1100 => Generation::Gfx11,
        }
    }

    pub fn has(self, opcode: Opcode) -> bool {
        !self.table()[usize::from(opcode.0)].is_pseudo()
    }

    pub fn wave_size(self) -> u32 {
        if self == Self::Gfx942 { 64 } else { 32 }
    }

    /// The one of two things that is as wide as a lane mask.
    pub fn by_wave<T>(self, narrow: T, wide: T) -> T {
        if self.wave_size() == 32 { narrow } else { wide }
    }

    /// Whether the hardware sets up scratch by itself, and packs the work-item IDs into `v0`.
    pub fn is_architected(self) -> bool {
        self.generation() != Generation::Gfx10
    }

    /// How many scalar registers and literals one vector instruction can read.
    pub fn constant_bus(self) -> usize {
        if self == Self::Gfx942 { 1 } else { 2 }
    }

    /// Whether the long vector encoding can be followed by a literal.
    pub fn has_long_literals(self) -> bool {
        self != Self::Gfx942
    }

    /// The vector registers that each lane of a SIMD shares out among its waves.
    pub fn vector_file(self) -> u32 {
        [1024, 1024, 1536, 512][self as usize]
    }

    /// The step in which those are handed out, and the most waves on a SIMD.
    pub fn occupancy_limits(self) -> (u32, u32) {
        [(8, 20), (16, 16), (24, 16), (8, 8)][self as usize]
    }

    /// Whether an access to `space` can add `offset` to its address.
    pub fn folds_offset(self, space: u8, offset: i64) -> bool {
        let limit = if self.generation() == Generation::Gfx10 {
            1 << 11
        } else {
            1 << 12
        };
        let range = match space {
            space::LOCAL => 0..1 << 16,
            space::PRIVATE => 0..1 << 12,
            // It can send a flat access to the wrong space there.
            space::FLAT if self == Self::Gfx1010 => 0..1,
            space::FLAT => 0..limit,
            _ => -limit..limit,
        };
        range.contains(&offset)
    }
}
