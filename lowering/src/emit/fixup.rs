//! What a relocation means, and the one way to apply it, for the JIT and for code objects.

/// A relocation: which address it takes, what that is measured from, and where the result goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    pub route: Route,
    pub origin: Origin,
    pub field: Field,
}

/// How code reaches the symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Direct,
    /// By a branch, which needs a stub to leave the module.
    Call,
    /// By its entry in the global offset table.
    Table,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Zero,
    /// The address of the field.
    Place,
    /// The same, with both addresses rounded down to 4 KiB.
    Page,
    /// The global offset table.
    Table,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// All 64 bits.
    Whole,
    /// So many bits, from bit `from` of the value, go to bit `to` of a word.
    Part { from: u8, bits: u8, to: u8 },
    /// The same, for the last bits of a signed value, which must fit.
    Signed { from: u8, bits: u8, to: u8 },
    /// Bits 16 to 31, adjusted for the sign of the low half that is added to them.
    HighAdjusted,
    /// Bits 12 to 32, split as `adrp` has them.
    SplitPage,
}

/// The addresses that a relocation is computed from.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub place: u64,
    /// The end of the route, with the addend.
    pub target: u64,
    pub table: u64,
}

impl Field {
    pub const SIGNED_WORD: Self = Self::signed(0, 32, 0);

    pub const fn part(from: u8, bits: u8, to: u8) -> Self {
        Self::Part { from, bits, to }
    }

    pub const fn signed(from: u8, bits: u8, to: u8) -> Self {
        Self::Signed { from, bits, to }
    }
}

impl Fixup {
    pub const fn new(route: Route, origin: Origin, field: Field) -> Self {
        Self {
            route,
            origin,
            field,
        }
    }

    /// Fills in the field at the start of `bytes`. `None` if the target is out of reach.
    #[must_use]
    pub fn apply(self, bytes: &mut [u8], site: Site) -> Option<()> {
        let value = match self.origin {
            Origin::Zero => site.target,
            Origin::Place => site.target.wrapping_sub(site.place),
            Origin::Page => (site.target & !0xfff).wrapping_sub(site.place & !0xfff),
            Origin::Table => site.target.wrapping_sub(site.table),
        } as i64;
        let fitting = |value: i64, bits: u8| matches!(value >> (bits - 1), 0 | -1).then_some(value);
        match self.field {
            Field::Whole => bytes[..8].copy_from_slice(&value.to_le_bytes()),
            Field::Part { from, bits, to } => insert(bytes, value >> from, bits, to),
            Field::Signed { from, bits, to } => {
                insert(bytes, fitting(value >> from, bits)?, bits, to)
            }
            Field::HighAdjusted => {
                insert(bytes, fitting(value.wrapping_add(0x8000) >> 16, 16)?, 16, 0)
            }
            Field::SplitPage => {
                let pages = fitting(value >> 12, 21)?;
                insert(bytes, pages, 2, 29);
                insert(bytes, pages >> 2, 19, 5);
            }
        }
        Some(())
    }
}

fn insert(bytes: &mut [u8], value: i64, bits: u8, to: u8) {
    let word = bytes.first_chunk_mut().expect("the field is in a word");
    let mask = u32::MAX >> (32 - bits) << to;
    *word = (u32::from_le_bytes(*word) & !mask | (value as u32) << to & mask).to_le_bytes();
}

/// What a CPU's code needs to run from memory.
#[derive(Debug)]
pub struct Loading {
    /// `None` for the relocations of thread-local variables.
    pub fixup: fn(u32) -> Option<Fixup>,
    /// Code that jumps to any address. Its length does not depend on the address.
    pub stub: fn(u64) -> Vec<u8>,
    /// The symbol that stands for the global offset table, if code keeps that in a register.
    pub table_symbol: Option<&'static str>,
    /// The instruction that restores that register, in place of the no-op after a call of a stub.
    pub after_stub: Option<u32>,
}
