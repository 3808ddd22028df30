//! Prints and encodes instructions. The bytes are those that `llvm-mc` and GNU as make of the text.

mod encode;
mod loading;
mod print;
#[cfg(test)]
mod tests;

use object::elf;
use smallvec::{SmallVec, smallvec};

use super::{X86, table::op};
use crate::{
    SourceLoc,
    cfg::Block,
    emit::{Assembler, Code, DwarfFormat, Format, Text, fixup::Loading},
    mir::{self, Inst, OperandInfo},
};

const LONGEST_NOP: u32 = 8;

impl Assembler for X86 {
    fn format(&self) -> &Format {
        &Format {
            machine: elf::EM_X86_64,
            os_abi: [0, 0],
            elf_flags: 0,
            address_relocation: elf::R_X86_64_64,
            relative_relocations: [elf::R_X86_64_PC32, elf::R_X86_64_PC64],
            function_align_log2: 4,
            nop: &[0xcc],
            preamble: "",
        }
    }

    fn dwarf(&self) -> Option<&DwarfFormat> {
        Some(&DwarfFormat {
            stack_pointer: gimli::X86_64::RSP,
            return_address: gimli::X86_64::RA,
            pushes_return_address: true,
            instruction_align: 1,
            offset_relocation: elf::R_X86_64_32,
        })
    }

    fn loading(&self) -> Option<&'static Loading> {
        Some(&loading::LOADING)
    }

    fn print_operand(&self, text: &mut Text, inst: Inst, index: usize, _: &OperandInfo) {
        print::operand(text, inst, index);
    }

    fn encode(&self, code: &mut Code, inst: Inst) {
        encode::instruction(code.function, inst).write(code);
    }

    fn size(&self, function: &mir::Function, inst: Inst) -> u32 {
        match function.info(inst) {
            row if row.size > 0 || row.is_pseudo() => row.size.into(),
            _ => encode::instruction(function, inst).size(),
        }
    }

    fn encodes_to_measure(&self) -> bool {
        true
    }

    fn resolve_branch(&self, kind: u32, distance: i64) -> Option<u32> {
        matches!(kind, elf::R_X86_64_PC32 | elf::R_X86_64_PLT32).then_some(distance as u32)
    }

    fn fill(&self, function: &mut mir::Function, block: Block, mut bytes: u32) {
        while bytes > 0 {
            let size = bytes.min(LONGEST_NOP);
            let nop = function.make(op::NOP.row(size as usize), [], SourceLoc::default());
            function.blocks[block].push(nop);
            bytes -= size;
        }
    }

    fn lengthen(&self, _: &mut mir::Function, mut branch: Inst) -> Option<SmallVec<[Inst; 4]>> {
        branch.opcode = match branch.opcode {
            op::JCC => op::JCC_FAR,
            _ => op::JMP_FAR,
        };
        Some(smallvec![branch])
    }

    /// Registers have a sigil.
    fn is_keyword(&self, _name: &str) -> bool {
        false
    }
}
