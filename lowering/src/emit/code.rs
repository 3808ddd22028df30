//! Encodes one function.

use super::{Assembler, offsets::Offsets};
use crate::{
    cfg::Block,
    ir::Symbols,
    mir::{self, FrameChange, Reference},
};

/// The machine code of a function, while a target appends to it.
pub struct Code<'a> {
    pub function: &'a mir::Function,
    pub symbols: &'a Symbols,
    offsets: &'a Offsets,
    bytes: Vec<u8>,
    relocations: Vec<Relocation>,
}

pub(super) struct Relocation {
    pub offset: u32,
    /// The target's `R_*` number.
    pub kind: u32,
    pub reference: Reference,
    pub addend: i64,
}

impl Code<'_> {
    /// Appends a row of one word: its bits, and each operand's `field`.
    #[inline]
    pub fn word_of_fields(
        &mut self,
        inst: mir::Inst,
        field: impl Fn(&mut Self, mir::Operand, &mir::OperandInfo) -> u32,
    ) {
        let (function, row) = (self.function, self.function.info(inst));
        let mut word = row.encoding as u32;
        for (&operand, info) in function.operands(inst).iter().zip(row.operands) {
            word |= field(self, operand, info);
        }
        self.word(word);
    }

    #[inline]
    pub fn word(&mut self, word: u32) {
        self.bytes.extend_from_slice(&word.to_le_bytes());
    }

    #[inline]
    pub fn append(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Bytes from the next one to the start of `block`.
    pub fn distance_to(&self, block: Block) -> i64 {
        i64::from(self.offsets.blocks[block]) - self.bytes.len() as i64
    }

    /// The same for one of the function's jump tables.
    pub fn distance_to_table(&self, table: u32) -> i64 {
        i64::from(self.offsets.jump_tables[table as usize]) - self.bytes.len() as i64
    }

    /// Asks the linker to patch what is appended next.
    pub fn relocate(&mut self, kind: u32, reference: Reference, addend: i64) {
        let offset = self.bytes.len() as u32;
        self.relocations.push(Relocation {
            offset,
            kind,
            reference,
            addend,
        });
    }
}

pub(super) fn encode_function(
    function: &mir::Function,
    symbols: &Symbols,
    offsets: &Offsets,
    assembler: &dyn Assembler,
) -> (Vec<u8>, Vec<Relocation>, Vec<(u32, FrameChange)>) {
    let bytes = Vec::with_capacity(offsets.end as usize);
    let mut code = Code {
        function,
        symbols,
        offsets,
        bytes,
        relocations: Vec::new(),
    };
    let mut changes = Vec::new();
    for &block in &function.layout {
        for &inst in &function.blocks[block] {
            if function.info(inst).is_pseudo() {
                changes.push((code.bytes.len() as u32, function.frame_change(inst)));
            } else {
                assembler.encode(&mut code, inst);
            }
        }
    }
    for (table, &start) in function.data.jump_tables.iter().zip(&offsets.jump_tables) {
        for &block in table {
            code.word(offsets.blocks[block].wrapping_sub(start));
        }
    }
    assert_eq!(
        code.bytes.len(),
        offsets.end as usize,
        "sizes and encodings agree"
    );
    (code.bytes, code.relocations, changes)
}
