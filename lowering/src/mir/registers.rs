//! Registers, and a target's description of them.

use cranelift_entity::entity_impl;

/// A virtual register, defined once.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VReg(u32);
entity_impl!(VReg, "%");

/// A file of up to 256 registers that overlaps no other, and is allocated on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bank(pub u8);

/// A machine register, or the first of a tuple.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PhysReg {
    pub bank: Bank,
    pub index: u8,
}

impl PhysReg {
    /// In a bank of fewer registers, the index for a value that its user reads from memory.
    pub const IN_MEMORY: u8 = u8::MAX;
}

/// The registers of one bank that a value may live in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegClass(pub u8);

/// A set of one bank's registers, by index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet(pub [u64; 4]);

impl RegSet {
    #[inline]
    pub fn contains(&self, index: u8) -> bool {
        self.0[usize::from(index / 64)] >> (index % 64) & 1 != 0
    }

    #[inline]
    pub fn insert(&mut self, index: u8) {
        self.0[usize::from(index / 64)] |= 1 << (index % 64);
    }

    #[inline]
    pub fn remove(&mut self, index: u8) {
        self.0[usize::from(index / 64)] &= !(1 << (index % 64));
    }

    #[inline]
    pub fn is_subset(&self, other: &Self) -> bool {
        *self & *other == *self
    }

    /// The `size` registers from `start` on. `size` is at most 64.
    #[inline]
    pub fn span(start: u8, size: u8) -> Self {
        let bits = ((1_u128 << size) - 1) << (start % 64);
        let first = usize::from(start / 64);
        Self(std::array::from_fn(|word| match word.wrapping_sub(first) {
            0 => bits as u64,
            1 => (bits >> 64) as u64,
            _ => 0,
        }))
    }

    /// The members that begin a run of `size` members.
    #[inline]
    pub fn run_starts(mut self, size: u8) -> Self {
        let mut covered = 1;
        while covered < size {
            let step = covered.min(size - covered);
            let above = |word: usize| self.0.get(word + 1).map_or(0, |bits| bits << (64 - step));
            self = self
                & Self(std::array::from_fn(|word| {
                    self.0[word] >> step | above(word)
                }));
            covered += step;
        }
        self
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |all, bits| all | bits) == 0
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|bits| bits.count_ones()).sum()
    }

    #[inline]
    pub fn lowest(&self) -> Option<u8> {
        let word = self.0.iter().position(|&bits| bits != 0)?;
        Some(word as u8 * 64 + self.0[word].trailing_zeros() as u8)
    }

    /// The members, in rising order.
    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = u8> {
        let mut word = 0;
        std::iter::from_fn(move || {
            while *self.0.get(word)? == 0 {
                word += 1;
            }
            let bits = self.0[word];
            self.0[word] = bits & (bits - 1);
            Some(word as u8 * 64 + bits.trailing_zeros() as u8)
        })
    }
}

impl std::ops::BitOr for RegSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl std::ops::BitOrAssign for RegSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl std::ops::Sub for RegSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }
}

impl std::ops::BitAnd for RegSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl FromIterator<u8> for RegSet {
    fn from_iter<I: IntoIterator<Item = u8>>(indices: I) -> Self {
        let mut set = Self::default();
        indices.into_iter().for_each(|index| set.insert(index));
        set
    }
}

/// A target's banks and classes, indexed by their numbers.
#[derive(Debug)]
pub struct RegisterFile {
    pub banks: Vec<BankInfo>,
    pub classes: Vec<ClassInfo>,
}

#[derive(Debug)]
pub struct BankInfo {
    /// What its registers' names start with, in dumps.
    pub prefix: &'static str,
    /// Whether each lane of a wave has its own, which is written only while the lane is active.
    pub is_per_lane: bool,
}

#[derive(Debug)]
pub struct ClassInfo {
    pub name: &'static str,
    pub bank: Bank,
    /// How many consecutive registers a value takes.
    pub size: u8,
    /// The bytes, and the alignment up to 16, of a spill slot.
    pub spill_bytes: u32,
    /// Where a value may start, best first. This is what aligns tuples.
    pub order: Vec<u8>,
    /// The members of `order`.
    pub allowed: RegSet,
    /// The registers in which a value of this class survives a call.
    pub preserved: RegSet,
}

impl BankInfo {
    /// A bank whose registers all lanes share, as a CPU's are.
    pub fn uniform(prefix: &'static str) -> Self {
        Self {
            prefix,
            is_per_lane: false,
        }
    }
}

impl ClassInfo {
    /// A class whose values take one register.
    pub fn single(
        name: &'static str,
        bank: Bank,
        spill_bytes: u32,
        order: Vec<u8>,
        preserved: impl IntoIterator<Item = u8>,
    ) -> Self {
        Self {
            name,
            bank,
            size: 1,
            spill_bytes,
            allowed: order.iter().copied().collect(),
            order,
            preserved: preserved.into_iter().collect(),
        }
    }
}

impl RegisterFile {
    #[inline]
    pub fn has(&self, bank: Bank) -> bool {
        usize::from(bank.0) < self.banks.len()
    }

    #[inline]
    pub fn class(&self, class: RegClass) -> &ClassInfo {
        &self.classes[usize::from(class.0)]
    }

    /// The class for a value of class `own` that an instruction wants in `wanted`: `own`, or the
    /// largest one like it that lies within both.
    pub fn narrowed(&self, own: RegClass, wanted: RegClass) -> RegClass {
        let (own_info, wanted_info) = (self.class(own), self.class(wanted));
        assert_eq!(
            own_info.bank, wanted_info.bank,
            "{} used as {}",
            own_info.name, wanted_info.name
        );
        if own_info.size != wanted_info.size || own_info.allowed.is_subset(&wanted_info.allowed) {
            return own;
        }
        let common = own_info.allowed & wanted_info.allowed;
        let shape = |info: &ClassInfo| (info.bank, info.size, info.spill_bytes);
        let candidates = (0..).map(RegClass).zip(&self.classes);
        let best = candidates
            .filter(|(_, info)| shape(info) == shape(own_info) && info.allowed.is_subset(&common))
            .max_by_key(|(_, info)| info.order.len());
        best.expect("the target has a class for every overlap that it selects")
            .0
    }
}
