//! The sizes and alignments in a target's data layout string.

use crate::failure::Reading;

/// Widths are in bits, and alignments in bytes.
pub struct DataLayout {
    /// Address space, width and alignment.
    pointers: Vec<(u32, u32, u64)>,
    /// Width and alignment, by rising width.
    integers: Vec<(u32, u64)>,
    vectors: Vec<(u32, u64)>,
}

impl DataLayout {
    pub fn parse(text: &str) -> Self {
        // LLVM's defaults. Later entries win.
        let mut pointers = vec![(0, 64, 8)];
        let mut integers = vec![(8, 1), (16, 2), (32, 4), (64, 4)];
        let mut vectors = Vec::new();
        for entry in text.split('-').filter(|entry| !entry.is_empty()) {
            let (letter, rest) = entry.split_at(1);
            let numbers: Vec<u32> = rest.split(':').map(|n| n.parse().unwrap_or(0)).collect();
            let bytes = |bits: u32| u64::from(bits / 8);
            match (letter, &numbers[..]) {
                ("p", &[space, bits, align, ..]) => pointers.insert(0, (space, bits, bytes(align))),
                ("i", &[bits, align, ..]) => integers.insert(0, (bits, bytes(align))),
                ("v", &[bits, align, ..]) => vectors.insert(0, (bits, bytes(align))),
                _ => {}
            }
        }
        integers.sort_by_key(|&(bits, _)| bits);
        integers.dedup_by_key(|&mut (bits, _)| bits);
        Self {
            pointers,
            integers,
            vectors,
        }
    }

    /// The width and alignment of a pointer.
    pub fn pointer(&self, space: u32) -> (u32, u64) {
        let find = |space| self.pointers.iter().find(|entry| entry.0 == space);
        let &(_, bits, align) = find(space).or(find(0)).expect("space 0 has a default");
        (bits, align)
    }

    pub fn integer_alignment(&self, bits: u32) -> u64 {
        let fitting = self.integers.iter().find(|entry| entry.0 >= bits);
        fitting.or(self.integers.last()).map_or(1, |entry| entry.1)
    }

    pub fn vector_alignment(&self, bits: u64) -> u64 {
        let listed = self.vectors.iter().find(|entry| u64::from(entry.0) == bits);
        listed.map_or(bits.div_ceil(8).next_power_of_two(), |entry| entry.1)
    }
}

/// The log2 of an alignment in bytes. Zero, like none, asks for the type's.
#[inline]
pub fn align_log2(bytes: Option<i64>) -> Reading<Option<u8>> {
    match bytes.map(i64::cast_unsigned) {
        None | Some(0) => Ok(None),
        Some(bytes) if bytes.is_power_of_two() && bytes <= 1 << 30 => Ok(Some(bytes.ilog2() as u8)),
        Some(_) => Err("an alignment must be a power of two, up to 2^30".into()),
    }
}
