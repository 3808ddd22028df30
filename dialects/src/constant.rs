//! Constant values, as bit patterns. Their type is kept beside them.

use std::sync::Arc;

/// The bits of each lane, zero-extended. Equal lanes are always a `Splat`, so `==` compares values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// A scalar, or a vector with the same bits in every lane.
    Splat(u128),
    /// A vector whose lanes differ. Build it with `collect`.
    Lanes(Arc<[u128]>),
}

impl Constant {
    /// In the `i32` lanes of a shuffle's mask: the result's lane may hold anything.
    pub const ANY_LANE: u128 = u32::MAX as u128;

    /// The bits of one lane.
    #[inline]
    pub fn lane(&self, index: usize) -> u128 {
        match self {
            Self::Splat(bits) => *bits,
            Self::Lanes(lanes) => lanes[index],
        }
    }

    /// Every lane, or just one of a splat. Collecting them gives the constant back.
    #[inline]
    pub fn distinct_lanes(&self) -> &[u128] {
        match self {
            Self::Splat(bits) => std::slice::from_ref(bits),
            Self::Lanes(lanes) => lanes,
        }
    }

    /// The bits that every lane holds, if they agree.
    #[inline]
    pub fn splat(&self) -> Option<u128> {
        match self {
            Self::Splat(bits) => Some(*bits),
            Self::Lanes(_) => None,
        }
    }
}

impl FromIterator<u128> for Constant {
    fn from_iter<I: IntoIterator<Item = u128>>(lanes: I) -> Self {
        let lanes: smallvec::SmallVec<[u128; 16]> = lanes.into_iter().collect();
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            // There is no lane when collecting into an `Option` stops at the first.
            Self::Splat(lanes.first().copied().unwrap_or_default())
        } else {
            Self::Lanes(lanes[..].into())
        }
    }
}
