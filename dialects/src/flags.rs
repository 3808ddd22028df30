//! What an operation, or the function around it, permits.

use crate::Element;

bitflags::bitflags! {
    /// An operation's permissions and promises. The low seven bits are `arith`'s fast-math flags.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const REASSOC = 1 << 0;
        const NNAN = 1 << 1;
        const NINF = 1 << 2;
        const NSZ = 1 << 3;
        const ARCP = 1 << 4;
        const CONTRACT = 1 << 5;
        const AFN = 1 << 6;
        /// No signed wrap.
        const NSW = 1 << 7;
        /// No unsigned wrap.
        const NUW = 1 << 8;
        /// A division or right shift drops only zeros.
        const EXACT = 1 << 9;
        /// On a branch: it is expected not to take its first way.
        const RARELY_TRUE = 1 << 10;
        /// The same for its second.
        const RARELY_FALSE = 1 << 11;
        /// On a latch's branch: the input asks that the loop not be unrolled.
        const ROLLED = 1 << 12;
        /// On a latch's branch: the vectorizer made the loop, or a faster version of it.
        const VECTORIZED = 1 << 13;
        /// On the same: that version runs nearly all iterations, so this one should stay small.
        /// On a select: hardly any lane takes its first side.
        const SELDOM = 1 << 14;
        /// On the phi of a loop's counter: no round depends on a plain store of another.
        /// On a latch's branch: none loads what the rounds that may run in step with it store first.
        const PARALLEL = 1 << 15;
    }
}

impl Flags {
    /// No permission at all.
    pub const NONE: Self = Self::empty();
    /// Every fast-math flag.
    pub const FAST: Self = Self::from_bits_retain(0x7f);

    /// The flags as MLIR spells them.
    pub fn names(self) -> Vec<String> {
        let (fast, rest) = match self.contains(Self::FAST) {
            true => (Some("fast".to_owned()), self - Self::FAST),
            false => (None, self),
        };
        let rest = rest.iter_names().map(|(name, _)| name.to_lowercase());
        fast.into_iter().chain(rest).collect()
    }
}

/// Where a function permits flushing subnormals to zero. It never requires it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Denormals {
    pub may_flush_f32: bool,
    pub may_flush_others: bool,
}

impl Denormals {
    /// Subnormals of every type may be flushed.
    pub const FLUSH: Self = Self {
        may_flush_f32: true,
        may_flush_others: true,
    };

    /// Whether subnormals of this type may be flushed.
    pub fn may_flush(self, element: Element) -> bool {
        match element {
            Element::F32 => self.may_flush_f32,
            _ => self.may_flush_others,
        }
    }
}
