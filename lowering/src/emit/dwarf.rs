//! What the unwind and line tables share: a target's facts, and sections that await addresses.

use gimli::{
    LittleEndian, Register,
    write::{Address, EndianVec, RelocateWriter, Relocation},
};

/// What DWARF needs to know about a target.
#[derive(Debug)]
pub struct DwarfFormat {
    pub stack_pointer: Register,
    pub return_address: Register,
    /// Whether a call leaves the return address on the stack, and not in that register.
    pub pushes_return_address: bool,
    /// Every instruction's size is a multiple of this.
    pub instruction_align: u8,
    /// The relocation for four bytes that hold an offset into another section.
    pub offset_relocation: u32,
}

/// The contents of a section. A relocation's symbol is a function's place in the plan.
#[derive(Clone)]
pub(super) struct Table {
    pub bytes: EndianVec<LittleEndian>,
    pub relocations: Vec<Relocation>,
}

impl Table {
    pub fn new() -> Self {
        Self {
            bytes: EndianVec::new(LittleEndian),
            relocations: Vec::new(),
        }
    }
}

impl RelocateWriter for Table {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

/// The start of the plan's function with this index.
pub(super) fn function_start(index: usize) -> Address {
    Address::Symbol {
        symbol: index,
        addend: 0,
    }
}
