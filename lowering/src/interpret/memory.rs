//! Memory as separate objects with gaps between them, so that a stray access is caught.

use std::{collections::BTreeMap, ops::Range};

use dialects::Type;

use super::{Datum, Fault, Lane, undefined};

/// Each has addresses of its own, so that a pass that drops a slot moves no buffer. All fit in
/// a 32-bit pointer.
#[derive(Clone, Copy)]
pub(super) enum Region {
    Static,
    Heap,
    Stack,
}

const REGION_SIZE: u64 = 1 << 29;
const GAP: u64 = 256;

impl Region {
    fn addresses(self) -> Range<u64> {
        let start = (self as u64 + 1) * REGION_SIZE;
        start..start + REGION_SIZE
    }
}

/// A [`Lane`] of eight bits, stored small.
#[derive(Clone, Copy)]
struct Byte {
    bits: u8,
    undefined: u8,
    arbitrary: u8,
    is_poison: bool,
}

impl From<Lane> for Byte {
    fn from(lane: Lane) -> Self {
        Self {
            bits: lane.bits as u8,
            undefined: lane.undefined as u8,
            arbitrary: lane.arbitrary as u8,
            is_poison: lane.is_poison,
        }
    }
}

impl From<&Byte> for Lane {
    fn from(byte: &Byte) -> Self {
        Self {
            bits: byte.bits.into(),
            undefined: byte.undefined.into(),
            arbitrary: byte.arbitrary.into(),
            is_poison: byte.is_poison,
        }
    }
}

struct Object {
    bytes: Vec<Byte>,
    is_constant: bool,
}

#[derive(Default)]
pub(super) struct Memory {
    objects: BTreeMap<u64, Object>,
}

impl Memory {
    /// The address of a new object, whose bytes are undefined.
    pub fn allocate(&mut self, region: Region, size: u64, align_log2: u8) -> Result<u64, Fault> {
        let address = self.end_of(region).next_multiple_of(1 << align_log2);
        if address.saturating_add(size) > region.addresses().end - GAP {
            return undefined(format!("there is no room for {size} more bytes"));
        }
        let object = Object {
            bytes: vec![Lane::undefined(Type::I8).into(); size as usize],
            is_constant: false,
        };
        self.objects.insert(address, object);
        Ok(address)
    }

    /// An address above every object in `region`.
    pub fn end_of(&self, region: Region) -> u64 {
        match self.objects.range(region.addresses()).next_back() {
            Some((start, last)) => (start + last.bytes.len() as u64).next_multiple_of(16) + GAP,
            None => region.addresses().start,
        }
    }

    /// Frees the stack from `address` up.
    pub fn unwind(&mut self, address: u64) {
        let start = Region::Stack.addresses().start;
        self.objects.split_off(&address.max(start));
    }

    pub fn free(&mut self, address: u64) -> Result<(), Fault> {
        if Region::Heap.addresses().contains(&address) && self.objects.remove(&address).is_some() {
            Ok(())
        } else {
            undefined(format!("{address:#x} was not allocated"))
        }
    }

    /// Gives a new object its first contents.
    pub fn initialize(&mut self, address: u64, bytes: &[u8]) {
        let lanes: Vec<Lane> = bytes.iter().map(|&b| Lane::exactly(b.into())).collect();
        self.write(address, &lanes).expect("the object is new");
    }

    pub fn protect(&mut self, address: u64) {
        self.objects
            .entry(address)
            .and_modify(|object| object.is_constant = true);
    }

    /// The bytes of the object at `address`; none if it was freed.
    pub fn contents(&self, address: u64) -> Vec<Lane> {
        let bytes = self.objects.get(&address).map(|object| &object.bytes);
        bytes.into_iter().flatten().map(Lane::from).collect()
    }

    pub fn read(&self, address: u64, size: u64) -> Result<Vec<Lane>, Fault> {
        if size == 0 {
            return Ok(Vec::new());
        }
        let (start, span) = self.locate(address, size)?;
        let bytes = &self.objects[&start].bytes[span];
        Ok(bytes.iter().map(Lane::from).collect())
    }

    pub fn write(&mut self, address: u64, bytes: &[Lane]) -> Result<(), Fault> {
        for (byte, &lane) in self
            .span(address, bytes.len() as u64)?
            .iter_mut()
            .zip(bytes)
        {
            *byte = lane.into();
        }
        Ok(())
    }

    pub fn fill(&mut self, address: u64, byte: Lane, size: u64) -> Result<(), Fault> {
        self.span(address, size)?.fill(byte.into());
        Ok(())
    }

    pub fn copy(&mut self, to: u64, from: u64, size: u64) -> Result<(), Fault> {
        self.write(to, &self.read(from, size)?)
    }

    pub fn load(&self, address: u64, ty: Type) -> Result<Datum, Fault> {
        let bytes = self.read(address, ty.bytes().into())?;
        Ok(Datum::repack(&bytes, 8, ty))
    }

    pub fn store(&mut self, address: u64, value: &Datum) -> Result<(), Fault> {
        self.write(address, &value.bytes())
    }

    /// Bytes to write to.
    fn span(&mut self, address: u64, size: u64) -> Result<&mut [Byte], Fault> {
        if size == 0 {
            return Ok(&mut []);
        }
        let (start, span) = self.locate(address, size)?;
        match self.objects.get_mut(&start) {
            Some(object) if !object.is_constant => Ok(&mut object.bytes[span]),
            _ => undefined(format!("a write to the constant at {start:#x}")),
        }
    }

    /// The object that holds all `size` bytes at `address`, and their place in it.
    fn locate(&self, address: u64, size: u64) -> Result<(u64, Range<usize>), Fault> {
        if let Some((&start, object)) = self.objects.range(..=address).next_back()
            && let end = (address - start).saturating_add(size)
            && end <= object.bytes.len() as u64
        {
            return Ok((start, (address - start) as usize..end as usize));
        }
        undefined(format!("{size} bytes at {address:#x} are out of bounds"))
    }
}
