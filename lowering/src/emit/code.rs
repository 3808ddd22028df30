//! Encodes one function.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use super::{Assembler, offsets::Offsets};
use crate::{
    cfg::Block,
    ir::Symbols,
    mir::{self, FrameChange, Inst, Operand, Reference},
};

/// Room for an instruction, so that the bytes seldom move.
const USUAL_BYTES: usize = 6;

/// The machine code of a function, while a target appends to it.
pub struct Code<'a> {
    pub function: &'a mir::Function,
    pub symbols: &'a Symbols,
    offsets: &'a Offsets,
    encoded: Encoded,
}

#[derive(Default)]
pub(super) struct Encoded {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// Each with the offset that it holds from.
    pub frame_changes: Vec<(u32, FrameChange)>,
}

impl Encoded {
    fn lengths(&self) -> [usize; 3] {
        [
            self.bytes.len(),
            self.relocations.len(),
            self.frame_changes.len(),
        ]
    }
}

#[derive(Clone, Copy)]
pub(super) struct Relocation {
    pub offset: u32,
    /// The target's `R_*` number.
    pub kind: u32,
    pub reference: Reference,
    pub addend: i64,
}

impl<'a> Code<'a> {
    fn new(
        function: &'a mir::Function,
        symbols: &'a Symbols,
        offsets: &'a Offsets,
        capacity: usize,
    ) -> Self {
        let mut encoded = Encoded::default();
        encoded.bytes.reserve(capacity);
        Self {
            function,
            symbols,
            offsets,
            encoded,
        }
    }

    #[inline]
    fn encode(&mut self, inst: Inst, assembler: &dyn Assembler) {
        if self.function.info(inst).is_pseudo() {
            let offset = self.encoded.bytes.len() as u32;
            (self.encoded.frame_changes).push((offset, self.function.frame_change(inst)));
        } else {
            assembler.encode(self, inst);
        }
    }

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
        self.encoded.bytes.extend_from_slice(&word.to_le_bytes());
    }

    #[inline]
    pub fn append(&mut self, bytes: &[u8]) {
        self.encoded.bytes.extend_from_slice(bytes);
    }

    /// Bytes from the next one to the start of `block`.
    pub fn distance_to(&self, block: Block) -> i64 {
        i64::from(self.offsets.blocks[block]) - self.encoded.bytes.len() as i64
    }

    /// The same for one of the function's jump tables.
    pub fn distance_to_table(&self, table: u32) -> i64 {
        i64::from(self.offsets.jump_tables[table as usize]) - self.encoded.bytes.len() as i64
    }

    /// Asks the linker to patch what is appended next.
    pub fn relocate(&mut self, kind: u32, reference: Reference, addend: i64) {
        let offset = self.encoded.bytes.len() as u32;
        self.encoded.relocations.push(Relocation {
            offset,
            kind,
            reference,
            addend,
        });
    }
}

/// The start of each block, as far as its bytes are the same wherever the blocks land.
#[derive(Default)]
pub(super) struct Ahead {
    encoded: Encoded,
    stretches: SecondaryMap<Block, Stretch>,
}

#[derive(Clone, Default)]
struct Stretch {
    instructions: usize,
    bytes: Range<usize>,
    relocations: Range<usize>,
    frame_changes: Range<usize>,
}

impl Ahead {
    pub fn new(function: &mir::Function, symbols: &Symbols, assembler: &dyn Assembler) -> Self {
        if !assembler.encodes_to_measure() {
            return Self::default();
        }
        let offsets = Offsets::default();
        let count: usize = function.blocks.values().map(Vec::len).sum();
        let mut code = Code::new(function, symbols, &offsets, USUAL_BYTES * count);
        let has_tables = !function.data.jump_tables.is_empty();
        let names_table =
            |operand: &_| matches!(operand, Operand::Address(Reference::JumpTable(_), _));
        let is_settled = |&&inst: &&Inst| {
            let operands = function.operands(inst);
            let is_branch = matches!(operands.last(), Some(Operand::Block(_)));
            !(is_branch || has_tables && operands.iter().any(names_table))
        };
        let mut stretches = function.cfg.block_table();
        for &block in &function.layout {
            let starts = code.encoded.lengths();
            let mut instructions = 0;
            for &inst in function.blocks[block].iter().take_while(is_settled) {
                code.encode(inst, assembler);
                instructions += 1;
            }
            let ends = code.encoded.lengths();
            let [bytes, relocations, frame_changes] = [0, 1, 2].map(|i| starts[i]..ends[i]);
            stretches[block] = Stretch {
                instructions,
                bytes,
                relocations,
                frame_changes,
            };
        }
        let encoded = code.encoded;
        Self { encoded, stretches }
    }

    /// How many of the block's instructions are encoded, and in how many bytes.
    pub fn extent(&self, block: Block) -> (usize, u32) {
        let stretch = &self.stretches[block];
        (stretch.instructions, stretch.bytes.len() as u32)
    }

    fn copy(&self, block: Block, to: &mut Encoded) {
        let (from, stretch) = (&self.encoded, self.stretches[block].clone());
        let shift = to.bytes.len().wrapping_sub(stretch.bytes.start) as u32;
        to.bytes.extend_from_slice(&from.bytes[stretch.bytes]);
        for &relocation in &from.relocations[stretch.relocations] {
            let offset = relocation.offset.wrapping_add(shift);
            to.relocations.push(Relocation {
                offset,
                ..relocation
            });
        }
        for &(offset, change) in &from.frame_changes[stretch.frame_changes] {
            to.frame_changes.push((offset.wrapping_add(shift), change));
        }
    }
}

pub(super) fn encode_function(
    function: &mir::Function,
    symbols: &Symbols,
    offsets: &Offsets,
    ahead: &Ahead,
    assembler: &dyn Assembler,
) -> Encoded {
    let mut code = Code::new(function, symbols, offsets, offsets.end as usize);
    for &block in &function.layout {
        ahead.copy(block, &mut code.encoded);
        for &inst in &function.blocks[block][ahead.extent(block).0..] {
            code.encode(inst, assembler);
        }
    }
    for (table, &start) in function.data.jump_tables.iter().zip(&offsets.jump_tables) {
        for &block in table {
            code.word(offsets.blocks[block].wrapping_sub(start));
        }
    }
    let size = code.encoded.bytes.len();
    assert_eq!(size, offsets.end as usize, "sizes and encodings agree");
    code.encoded
}
