//! Maps keyed by the address of one of MLIR's objects.

use std::{
    collections::HashMap,
    hash::{BuildHasherDefault, Hasher},
};

pub type AddressMap<T> = HashMap<usize, T, BuildHasherDefault<AddressHasher>>;

/// Keeps neighbours in memory near each other in the table, so that the walk of a function too
/// large for the cache moves through both in order.
#[derive(Default)]
pub struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn write(&mut self, _: &[u8]) {
        unreachable!("the keys are addresses");
    }

    /// The table finds a place by the low bits, and tells the keys there apart by the high ones.
    #[inline]
    fn write_usize(&mut self, address: usize) {
        const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
        let address = address as u64;
        let page_start = (address >> 14).wrapping_mul(GOLDEN) >> 32;
        self.0 = address.wrapping_mul(GOLDEN) & !0 << 48 | (page_start + (address >> 5 & 0x1ff));
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
