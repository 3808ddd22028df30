//! Hash tables whose entries hold 32 bits of hash and an index, while the keys stay elsewhere.

/// The table reads both ends of a 64-bit hash.
#[inline]
pub fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
