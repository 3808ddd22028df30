//! The chips, as far as running their code goes.

use crate::{Result, fail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chip {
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

/// Each with its name, its generation and its number in an ELF header.
const CHIPS: [(Chip, &str, u8, u32); 11] = [
    (Chip::Gfx1010, "gfx1010", 10, 0x33),
    (Chip::Gfx1030, "gfx1030", 10, 0x36),
    (Chip::Gfx1100, "gfx1100", 11, 0x41),
    (Chip::Gfx1101, "gfx1101", 11, 0x46),
    (Chip::Gfx1150, "gfx1150", 11, 0x43),
    (Chip::Gfx1151, "gfx1151", 11, 0x4a),
    (Chip::Gfx1200, "gfx1200", 12, 0x48),
    (Chip::Gfx1201, "gfx1201", 12, 0x4e),
    (Chip::Gfx90a, "gfx90a", 9, 0x3f),
    (Chip::Gfx942, "gfx942", 9, 0x4c),
    (Chip::Gfx950, "gfx950", 9, 0x4f),
];

impl Chip {
    pub fn all() -> impl Iterator<Item = Self> {
        CHIPS.into_iter().map(|(chip, ..)| chip)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|chip| chip.name() == name)
    }

    pub(crate) fn from_elf_flags(flags: u32) -> Result<Self> {
        match CHIPS.into_iter().find(|chip| chip.3 == flags & 0xff) {
            Some((chip, ..)) => Ok(chip),
            None => fail!("machine {:#x} is not emulated", flags & 0xff),
        }
    }

    pub fn name(self) -> &'static str {
        CHIPS[self as usize].1
    }

    pub(crate) fn generation(self) -> u8 {
        CHIPS[self as usize].2
    }

    pub fn wave_size(self) -> usize {
        if self.generation() == 9 { 64 } else { 32 }
    }

    /// Whether it is CDNA 3 or later.
    pub(crate) fn is_gfx94(self) -> bool {
        matches!(self, Self::Gfx942 | Self::Gfx950)
    }

    /// Whether it is RDNA 3, and not its refresh.
    pub(crate) fn is_gfx110(self) -> bool {
        matches!(self, Self::Gfx1100 | Self::Gfx1101)
    }

    /// Whether the hardware sets up scratch by itself.
    pub(crate) fn is_architected(self) -> bool {
        self.is_gfx94() || self.generation() >= 11
    }

    /// Whether an access may start again after a page fault.
    pub(crate) fn replays(self) -> bool {
        self == Self::Gfx1010 || self.generation() == 9
    }

    /// What `COMPUTE_TMPRING_SIZE.WAVESIZE` can hold.
    pub(crate) fn scratch_bytes_per_wave(self) -> u64 {
        if self.generation() >= 11 {
            32767 << 8
        } else {
            8191 << 10
        }
    }
}
