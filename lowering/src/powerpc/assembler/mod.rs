//! Prints and encodes instructions: the row's syntax or bits, and then each operand by its kind.

mod encode;
mod loading;
mod print;
#[cfg(test)]
mod tests;

use object::elf;
use smallvec::SmallVec;

use super::{
    PowerPc,
    table::{Kind, op},
};
use crate::{
    cfg::Block,
    emit::{Assembler, Code, DwarfFormat, Format, Text, fixup::Loading, skip_over_jump},
    mir::{self, Inst, OperandInfo},
};

impl Assembler for PowerPc {
    fn format(&self) -> &Format {
        &Format {
            machine: elf::EM_PPC64,
            os_abi: [elf::ELFOSABI_NONE, 0],
            // ELFv2.
            elf_flags: 2,
            address_relocation: elf::R_PPC64_ADDR64,
            relative_relocations: [elf::R_PPC64_REL32, elf::R_PPC64_REL64],
            function_align_log2: 4,
            nop: &[0, 0, 0, 0x60],
            preamble: "\t.machine power9\n\t.abiversion 2\n",
        }
    }

    fn dwarf(&self) -> Option<&DwarfFormat> {
        Some(&DwarfFormat {
            stack_pointer: gimli::PowerPc64::R1,
            return_address: gimli::PowerPc64::LR,
            pushes_return_address: false,
            instruction_align: 4,
            offset_relocation: elf::R_PPC64_ADDR32,
        })
    }

    fn loading(&self) -> Option<&'static Loading> {
        Some(&loading::LOADING)
    }

    fn print_operand(&self, text: &mut Text, inst: Inst, index: usize, info: &OperandInfo) {
        print::operand(text, text.function.operands(inst)[index], Kind::of(info));
    }

    fn encode(&self, code: &mut Code, inst: Inst) {
        code.word_of_fields(inst, |code, operand, info| {
            encode::operand(code, operand, Kind::of(info), info.shift)
        });
    }

    fn resolve_branch(&self, kind: u32, distance: i64) -> Option<u32> {
        (kind == elf::R_PPC64_REL24 && (-1 << 25..1 << 25).contains(&distance))
            .then_some(distance as u32 & 0x3ff_fffc)
    }

    fn has_local_entry(&self, function: &mir::Function) -> bool {
        let first = function.blocks[Block::ENTRY].first();
        first.is_some_and(|inst| inst.opcode == op::ENTRY_HIGH)
    }

    /// An unconditional branch reaches 32 MiB.
    fn lengthen(&self, function: &mut mir::Function, branch: Inst) -> Option<SmallVec<[Inst; 4]>> {
        skip_over_jump(function, self, branch, op::B_ALWAYS)
    }

    /// Registers start with `%`.
    fn is_keyword(&self, _name: &str) -> bool {
        false
    }
}
