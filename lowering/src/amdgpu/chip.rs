//! The chips. Each is one record of what sets it apart, and other code asks that record.

use dialects::costs::AmdgpuCosts;

use super::{relocation, table::INSTRUCTIONS};
use crate::{
    Identity,
    emit::Format,
    ir::space,
    mir::{InstructionInfo, Opcode},
};

/// A model, with the features that were chosen for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chip {
    pub model: Model,
    /// What `cumode` says for every kernel, in place of the kernel's own attribute.
    pub has_one_compute_unit: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    Gfx1010,
    Gfx1030,
    Gfx1100,
    Gfx1101,
    Gfx1150,
    Gfx1151,
    Gfx1200,
    Gfx1201,
    Gfx90a,
    Gfx942,
    Gfx950,
}

/// Chips of one generation share their encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

const fn identity(name: &'static str, summary: &'static str) -> Identity {
    Identity {
        name,
        summary,
        triple: "amdgcn-amd-amdhsa",
        architectures: &["amdgcn"],
        cpu: name,
        data_layout: "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-\
            p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-\
            v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9",
        is_gpu: true,
    }
}

const fn format(elf_flags: u32, preamble: &'static str) -> Format {
    const ELFOSABI_AMDGPU_HSA: u8 = 64;
    const CODE_OBJECT_V6: u8 = 4;
    Format {
        machine: object::elf::EM_AMDGPU,
        os_abi: [ELFOSABI_AMDGPU_HSA, CODE_OBJECT_V6],
        elf_flags,
        address_relocation: relocation::ABS64,
        relative_relocations: [relocation::REL32, relocation::REL64],
        function_align_log2: 8,
        nop: const { &0xbf80_0000_u32.to_le_bytes() },
        preamble,
    }
}

bitflags::bitflags! {
    /// What neither a chip's generation nor its rows tell.
    #[derive(Clone, Copy)]
    pub struct Quirks: u32 {
        /// XNACK: an access may start again after a page fault.
        const REPLAYS = 1 << 0;
        /// Scratch is reached through a buffer, which each kernel must set up.
        const SCRATCH_BUFFER = 1 << 1;
        /// The cache bits name a scope, and not the caches to go past.
        const SCOPED_CACHES = 1 << 2;
        /// Every atomic update works on the host's memory, unless it is for the whole system.
        const REMOTE_ATOMICS = 1 << 3;
        /// A kernel's scalar inputs can be filled wrongly if there are fewer than 16.
        const NEEDS_16_INPUTS = 1 << 4;
        /// `s_trap` does nothing in a wave that runs with privilege, as the driver may have it do.
        const IGNORES_TRAPS = 1 << 5;
        /// A branch over exactly 63 words goes astray.
        const FAULTY_BRANCH = 1 << 6;
        /// A flat access ignores its offset if it reaches global memory.
        const FAULTY_FLAT_OFFSET = 1 << 7;
        /// A 64-bit shift goes wrong if its amount is in the wave's last register.
        const FAULTY_WIDE_SHIFT = 1 << 8;
    }
}

pub struct Features {
    identity: Identity,
    pub format: Format,
    generation: Generation,
    /// The line of `td/variants` with its rows.
    table: usize,
    costs: &'static AmdgpuCosts,
    /// The vector registers that each lane of a SIMD shares out among its waves.
    pub vector_file: u32,
    /// The step in which those are handed out.
    pub vector_step: u32,
    /// On one SIMD.
    pub most_waves: u32,
    /// The most scratch memory that one lane can have.
    pub scratch_bytes: u32,
    /// The most LDS that one workgroup can have.
    pub local_bytes: u32,
    quirks: Quirks,
}

const GFX1010: Features = Features {
    identity: identity("gfx1010", "AMD RDNA, wave32"),
    format: format(0x133, "\t.amdgcn_target \"amdgcn-amd-amdhsa--gfx1010\"\n"),
    table: 0,
    costs: &AmdgpuCosts::GFX1010,
    vector_step: 8,
    most_waves: 20,
    quirks: (GFX1030.quirks.union(Quirks::REPLAYS))
        .union(Quirks::FAULTY_BRANCH)
        .union(Quirks::FAULTY_FLAT_OFFSET),
    ..GFX1030
};

const GFX1030: Features = Features {
    identity: identity("gfx1030", "AMD RDNA 2, wave32"),
    format: format(0x36, "\t.amdgcn_target \"amdgcn-amd-amdhsa--gfx1030\"\n"),
    generation: Generation::Gfx10,
    table: 1,
    costs: &AmdgpuCosts::GFX1030,
    vector_file: 1024,
    vector_step: 16,
    most_waves: 16,
    scratch_bytes: 128 << 10,
    local_bytes: 64 << 10,
    quirks: Quirks::SCRATCH_BUFFER,
};

const GFX1100: Features = Features {
    identity: identity("gfx1100", "AMD RDNA 3, wave32"),
    format: format(0x41, "\t.amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\"\n"),
    generation: Generation::Gfx11,
    table: 2,
    costs: &AmdgpuCosts::GFX1100,
    vector_file: 1536,
    vector_step: 24,
    quirks: Quirks::NEEDS_16_INPUTS.union(Quirks::IGNORES_TRAPS),
    ..GFX1030
};

const GFX1101: Features = Features {
    identity: identity("gfx1101", "AMD RDNA 3, wave32"),
    format: format(0x46, "\t.amdgcn_target \"amdgcn-amd-amdhsa--gfx1101\"\n"),
    quirks: Quirks::IGNORES_TRAPS,
    ..GFX1100
};

const GFX1150: Features = Features {
    identity: identity("gfx1150", "AMD RDNA 3.5, wave32"),
    format: format(0x43, "\t.amdgcn_target \"amdgcn-amd-amdhsa--gfx1150\"\n"),
    vector_file: 1024,
    vector_step: 16,
    ..GFX1151
};

const GFX1151: Features = Features {
    identity: identity("gfx1151", "AMD RDNA 3.5, wave32"),
    format: format(0x4a, "\t.amdgcn_target \"amdgcn-amd-amdhsa--gfx1151\"\n"),
    quirks: Quirks::empty(),
    ..GFX1100
};

const GFX1200: Features = Features {
    identity: identity("gfx1200", "AMD RDNA 4, wave32"),
    format: format(0x48, "\t.amdgcn_target \"amdgcn-amd-amdhsa--gfx1200\"\n"),
    generation: Generation::Gfx12,
    table: 6,
    quirks: Quirks::REMOTE_ATOMICS,
    ..GFX1100
};

const GFX1201: Features = Features {
    identity: identity("gfx1201", "AMD RDNA 4, wave32"),
    format: format(0x4e, "\t.amdgcn_target \"amdgcn-amd-amdhsa--gfx1201\"\n"),
    ..GFX1200
};

const GFX90A: Features = Features {
    identity: identity("gfx90a", "AMD CDNA 2, wave64"),
    format: format(0x53f, "\t.amdgcn_target \"amdgcn-amd-amdhsa--gfx90a\"\n"),
    table: 3,
    quirks: (Quirks::REPLAYS.union(Quirks::SCRATCH_BUFFER)).union(Quirks::FAULTY_WIDE_SHIFT),
    ..GFX942
};

const GFX942: Features = Features {
    identity: identity("gfx942", "AMD CDNA 3, wave64"),
    format: format(0x54c, "\t.amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\n"),
    generation: Generation::Gfx9,
    table: 4,
    costs: &AmdgpuCosts::GFX942,
    vector_file: 512,
    vector_step: 8,
    most_waves: 8,
    // A wave has at most 8,191 KiB.
    scratch_bytes: (8191 << 10) / 64,
    local_bytes: 64 << 10,
    quirks: (Quirks::REPLAYS.union(Quirks::SCOPED_CACHES)).union(Quirks::REMOTE_ATOMICS),
};

const GFX950: Features = Features {
    identity: identity("gfx950", "AMD CDNA 4, wave64"),
    format: format(0x54f, "\t.amdgcn_target \"amdgcn-amd-amdhsa--gfx950\"\n"),
    table: 5,
    local_bytes: 160 << 10,
    ..GFX942
};

impl Model {
    pub const ALL: [Self; 11] = [
        Self::Gfx1010,
        Self::Gfx1030,
        Self::Gfx1100,
        Self::Gfx1101,
        Self::Gfx1150,
        Self::Gfx1151,
        Self::Gfx1200,
        Self::Gfx1201,
        Self::Gfx90a,
        Self::Gfx942,
        Self::Gfx950,
    ];

    /// With no feature chosen.
    pub const fn chip(self) -> &'static Chip {
        &CHIPS[self as usize][0]
    }

    pub fn in_mode(self, has_one_compute_unit: bool) -> &'static Chip {
        &CHIPS[self as usize][1 + usize::from(has_one_compute_unit)]
    }
}

static CHIPS: [[Chip; 3]; Model::ALL.len()] = {
    const fn modes(model: Model) -> [Chip; 3] {
        let mut chips = [Chip {
            model,
            has_one_compute_unit: None,
        }; 3];
        chips[1].has_one_compute_unit = Some(false);
        chips[2].has_one_compute_unit = Some(true);
        chips
    }
    let (mut all, mut index) = ([modes(Model::ALL[0]); _], 0);
    while index < Model::ALL.len() {
        all[index] = modes(Model::ALL[index]);
        index += 1;
    }
    all
};

impl Chip {
    #[inline]
    pub fn features(self) -> &'static Features {
        match self.model {
            Model::Gfx1010 => &GFX1010,
            Model::Gfx1030 => &GFX1030,
            Model::Gfx1100 => &GFX1100,
            Model::Gfx1101 => &GFX1101,
            Model::Gfx1150 => &GFX1150,
            Model::Gfx1151 => &GFX1151,
            Model::Gfx1200 => &GFX1200,
            Model::Gfx1201 => &GFX1201,
            Model::Gfx90a => &GFX90A,
            Model::Gfx942 => &GFX942,
            Model::Gfx950 => &GFX950,
        }
    }

    pub fn names(self) -> &'static Identity {
        &self.features().identity
    }

    pub fn table(self) -> &'static [InstructionInfo] {
        INSTRUCTIONS[self.features().table]
    }

    pub fn float_costs(self) -> &'static AmdgpuCosts {
        self.features().costs
    }

    pub fn generation(self) -> Generation {
        self.features().generation
    }

    pub fn is_gfx9(self) -> bool {
        self.generation() == Generation::Gfx9
    }

    pub fn is_gfx12(self) -> bool {
        self.generation() == Generation::Gfx12
    }

    pub fn has(self, opcode: Opcode) -> bool {
        !self.table()[usize::from(opcode.0)].is_pseudo()
    }

    pub fn has_quirk(self, quirk: Quirks) -> bool {
        self.features().quirks.contains(quirk)
    }

    pub fn wave_size(self) -> u32 {
        if self.is_gfx9() { 64 } else { 32 }
    }

    /// The one of two things that is as wide as a lane mask.
    pub fn by_wave<T>(self, narrow: T, wide: T) -> T {
        if self.wave_size() == 32 { narrow } else { wide }
    }

    /// Whether the hardware sets up scratch by itself.
    pub fn is_architected(self) -> bool {
        !self.has_quirk(Quirks::SCRATCH_BUFFER)
    }

    /// Whether a kernel finds all three work-item IDs in `v0`.
    pub fn packs_ids(self) -> bool {
        self.generation() != Generation::Gfx10
    }

    /// How many scalar registers and literals one vector instruction can read.
    pub fn constant_bus(self) -> usize {
        if self.is_gfx9() { 1 } else { 2 }
    }

    /// Whether the long vector encoding can be followed by a literal.
    pub fn has_long_literals(self) -> bool {
        !self.is_gfx9()
    }

    /// The message for something that needs more scratch memory than there is.
    pub fn exceeds_stack(self, what: &str) -> String {
        let (bytes, name) = (self.features().scratch_bytes, self.names().name);
        format!("the {what} is larger than the {bytes} bytes that {name} allows")
    }

    /// Whether an access to `space` can add `offset` to its address.
    pub fn folds_offset(self, space: u8, offset: i64) -> bool {
        let limit = match self.generation() {
            Generation::Gfx10 => 1 << 11,
            Generation::Gfx12 => 1 << 23,
            _ => 1 << 12,
        };
        let range = match space {
            space::LOCAL => 0..1 << 16,
            space::PRIVATE => 0..1 << 12,
            space::BUFFER => 0..limit.max(1 << 12),
            space::FLAT if self.has_quirk(Quirks::FAULTY_FLAT_OFFSET) => 0..1,
            space::FLAT => 0..limit,
            _ => -limit..limit,
        };
        range.contains(&offset)
    }
}
