//! Prints and encodes instructions: the row's syntax or bits, and then each operand by its kind.

mod encode;
mod loading;
mod print;
#[cfg(test)]
mod tests;

use object::elf;
use smallvec::SmallVec;

use super::{
    AArch64,
    table::{Kind, op},
};
use crate::{
    emit::{Assembler, Code, DwarfFormat, Format, Text, fixup::Loading, skip_over_jump},
    mir::{self, Inst, OperandInfo},
};

impl Assembler for AArch64 {
    fn format(&self) -> &Format {
        &Format {
            machine: object::elf::EM_AARCH64,
            os_abi: [0, 0],
            elf_flags: 0,
            address_relocation: elf::R_AARCH64_ABS64,
            relative_relocations: [elf::R_AARCH64_PREL32, elf::R_AARCH64_PREL64],
            function_align_log2: 4,
            nop: &[0x1f, 0x20, 0x03, 0xd5],
            preamble: "\t.arch armv8.5-a+fp16+dotprod+i8mm+bf16\n",
        }
    }

    fn dwarf(&self) -> Option<&DwarfFormat> {
        Some(&DwarfFormat {
            stack_pointer: gimli::AArch64::SP,
            return_address: gimli::AArch64::X30,
            pushes_return_address: false,
            instruction_align: 4,
            offset_relocation: elf::R_AARCH64_ABS32,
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
            encode::operand(code, operand, Kind::of(info)) << info.shift
        });
    }

    /// Skips over an unconditional branch, which reaches 128 MiB.
    fn resolve_branch(&self, kind: u32, distance: i64) -> Option<u32> {
        let is_branch = matches!(kind, elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26);
        (is_branch && (-1 << 27..1 << 27).contains(&distance))
            .then_some((distance >> 2) as u32 & 0x3ff_ffff)
    }

    fn lengthen(&self, function: &mut mir::Function, branch: Inst) -> Option<SmallVec<[Inst; 4]>> {
        skip_over_jump(function, self, branch, op::B_ALWAYS)
    }

    /// Registers, shifts and extensions are a few letters, and perhaps a number.
    fn is_keyword(&self, name: &str) -> bool {
        const WORDS: &str = "sp wsp xzr wzr fp lr ffr za vg nzcv fpcr fpsr fpmr lsl lsr asr ror msl mul \
                             uxtb uxth uxtw uxtx sxtb sxth sxtw sxtx";
        let stem = name.split('.').next().unwrap_or(name);
        let letters = stem.find(|c: char| c.is_ascii_digit());
        letters.is_some_and(|count| count <= 3)
            || WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(stem))
    }
}
