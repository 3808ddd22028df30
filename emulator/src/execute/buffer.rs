//! What a buffer's descriptor makes of an offset.

use crate::{
    Result, fail,
    memory::Address,
    syntax::{Operand, Place},
    wave::{SCRATCH_ADDRESS, SCRATCH_DESCRIPTOR, Wave},
};

#[derive(Clone, Copy)]
pub enum Buffer {
    /// Its start in each lane's scratch. The lanes are interleaved.
    Scratch(u64),
    /// Its start, and the end of the offsets that are in bounds.
    Raw { base: u64, size: u64 },
}

impl Buffer {
    /// The scalar offset moves the start, and is not checked.
    pub fn read(wave: &mut Wave, descriptor: Operand, scalar_offset: u32) -> Result<Self> {
        let Place::Registers(first, 4) = descriptor.place else {
            fail!("the descriptor is not in four registers")
        };
        wave.touched.reads.extend(first..first + 4);
        let words = [0, 1, 2, 3].map(|index| *wave.word(first + index, 0));
        let base =
            (u64::from(words[1] & 0xffff) << 32 | u64::from(words[0])) + u64::from(scalar_offset);
        if words[2..] == SCRATCH_DESCRIPTOR[2..] && words[1] >> 16 == SCRATCH_DESCRIPTOR[1] >> 16 {
            return match base.checked_sub(SCRATCH_ADDRESS) {
                Some(start) => Ok(Self::Scratch(start / wave.size() as u64)),
                None => fail!("the buffer lacks this wave's offset"),
            };
        }
        // After GFX9, two bits choose the check.
        let size = match words[3] >> 28 & 3 {
            _ if words[1] >> 16 != 0 => fail!("a buffer with a stride is not emulated"),
            _ if wave.chip.generation() == 9 => words[2].into(),
            3 => words[2].into(),
            2 => u64::MAX * u64::from(words[2] != 0),
            _ => fail!("the check of a structured buffer is not emulated"),
        };
        Ok(Self::Raw { base, size })
    }

    pub fn address(self, offset: u32) -> Address {
        match self {
            Self::Scratch(start) => Address::Private((start as u32).wrapping_add(offset).into()),
            Self::Raw { base, .. } => Address::Global(base + u64::from(offset)),
        }
    }

    /// How many bytes from `address` on are in bounds, of `wanted`. Each word is checked alone.
    pub fn bytes_in_bounds(self, address: Address, wanted: usize) -> Result<usize> {
        match (self, address) {
            (Self::Raw { base, size }, Address::Global(at)) => {
                let (left, unit) = (
                    size.saturating_sub(at - base).min(16) as usize,
                    wanted.min(4),
                );
                Ok(wanted.min(left / unit * unit))
            }
            _ if wanted > 4 => fail!("the scratch buffer interleaves the lanes word by word"),
            _ => Ok(wanted),
        }
    }
}
