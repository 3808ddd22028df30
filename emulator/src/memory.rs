//! Global memory, and what the waves of a workgroup share.

use std::collections::{BTreeMap, HashMap};

use crate::{Result, fail};

/// The flat addresses at which local and private memory appear.
pub const SHARED_BASE: u64 = 0x1_0000 << 32;
pub const PRIVATE_BASE: u64 = 0x2_0000 << 32;

/// Buffers, with nothing between them.
#[derive(Default)]
pub struct GlobalMemory {
    regions: BTreeMap<u64, Region>,
}

struct Region {
    bytes: Vec<u8>,
    is_writable: bool,
}

impl GlobalMemory {
    /// A buffer straddles a 4 GiB boundary if it can, which exposes a dropped carry.
    pub fn allocate(&mut self, bytes: Vec<u8>, is_writable: bool) -> u64 {
        let boundary = (self.regions.len() as u64 + 16) << 33;
        let address = boundary - ((bytes.len() as u64 / 2) & !0xff);
        self.map(address, bytes, is_writable);
        address
    }

    pub fn map(&mut self, address: u64, bytes: Vec<u8>, is_writable: bool) {
        self.regions.insert(address, Region { bytes, is_writable });
    }

    pub fn bytes(&mut self, address: u64, size: usize, writes: bool) -> Result<&mut [u8]> {
        let Some((&start, region)) = self.regions.range_mut(..=address).next_back() else {
            fail!("{address:#x} is below all of global memory");
        };
        if writes && !region.is_writable {
            fail!("{address:#x} is read-only");
        }
        within(&mut region.bytes, address - start, size, "a global buffer")
    }
}

/// One of the places that an address can refer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Address {
    Global(u64),
    Local(u64),
    /// In the lane's own memory.
    Private(u64),
}

impl Address {
    pub fn from_flat(address: u64) -> Self {
        match address >> 32 << 32 {
            SHARED_BASE => Self::Local(address - SHARED_BASE),
            PRIVATE_BASE => Self::Private(address - PRIVATE_BASE),
            _ => Self::Global(address),
        }
    }
}

/// What the waves of one workgroup share.
pub struct Workgroup<'a> {
    pub global: &'a mut GlobalMemory,
    pub local: Vec<u8>,
    /// The stores that no wait had covered at the last barrier, each with its wave.
    pub unpublished: HashMap<Address, usize>,
}

pub fn within<'a>(
    bytes: &'a mut [u8],
    offset: u64,
    size: usize,
    what: &str,
) -> Result<&'a mut [u8]> {
    let length = bytes.len();
    match bytes
        .get_mut(offset as usize..)
        .and_then(|rest| rest.get_mut(..size))
    {
        Some(found) => Ok(found),
        None => fail!("{size} bytes at offset {offset} are outside {what} of {length} bytes"),
    }
}

/// Stands for memory that holds nothing in particular.
pub fn noise(size: usize, seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; size];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}
