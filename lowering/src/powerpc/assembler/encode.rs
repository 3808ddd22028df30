//! The bits of each kind of operand, in their places.

use object::elf;

use crate::{
    emit::Code,
    mir::Operand,
    powerpc::{fields::Condition, table::Kind},
};

#[inline]
pub fn operand(code: &mut Code, operand: Operand, kind: Kind, shift: u8) -> u32 {
    match operand {
        Operand::Reg(reg) => register(reg.phys.index.into(), kind, shift),
        Operand::Imm(number) => immediate(number, kind) << shift,
        Operand::Block(block) => immediate(code.distance_to(block), kind),
        Operand::Address(reference, offset) => {
            code.relocate(relocation(kind), reference, offset.into());
            0
        }
        Operand::Slot(..) => unreachable!("the finishing pass replaces slots"),
    }
}

fn register(index: u32, kind: Kind, shift: u8) -> u32 {
    let sixth_bit = match (kind, shift) {
        (Kind::Twice, _) => return index << 21 | index << 11,
        (Kind::MovedVsr, _) | (Kind::Scalar | Kind::Vsr, 6) => 8,
        (Kind::Scalar | Kind::Vsr, 16) => 4,
        (Kind::Scalar | Kind::Vsr, 11) => 2,
        (Kind::Scalar | Kind::Vsr, _) => 1,
        _ => 0,
    };
    (index & 31) << shift | ((index >> 5) * sixth_bit)
}

fn immediate(number: i64, kind: Kind) -> u32 {
    use Kind::{MaskEnd, Offset1, Offset4, Offset16, Rotation, S5, S16, Target14, Target24};
    let bits = number as u32;
    match kind {
        S5 => bits & 31,
        S16 | Offset1 | Offset4 | Offset16 | Target14 => bits & 0xffff,
        Target24 => bits & 0x3ff_ffff,
        Rotation => (bits & 31) << 11 | (bits >> 5) << 1,
        MaskEnd => (bits & 31) << 6 | bits & 32,
        Kind::Condition => {
            let Condition { bit, is_set } = Condition::of(number.into());
            (if is_set { 12 } else { 4 }) << 5 | bit as u32
        }
        // The other kinds are stored as they are encoded.
        _ => bits,
    }
}

fn relocation(kind: Kind) -> u32 {
    match kind {
        Kind::Callee | Kind::TlsCallee => elf::R_PPC64_REL24,
        Kind::TocHigh => elf::R_PPC64_TOC16_HA,
        Kind::TocLow | Kind::Offset1 => elf::R_PPC64_TOC16_LO,
        Kind::Offset4 => elf::R_PPC64_TOC16_LO_DS,
        Kind::GotHigh => elf::R_PPC64_GOT16_HA,
        Kind::GotLow => elf::R_PPC64_GOT16_LO_DS,
        Kind::TlsHigh => elf::R_PPC64_GOT_TLSGD16_HA,
        Kind::TlsLow => elf::R_PPC64_GOT_TLSGD16_LO,
        Kind::TlsMark => elf::R_PPC64_TLSGD,
        Kind::EntryHigh => elf::R_PPC64_REL16_HA,
        Kind::EntryLow => elf::R_PPC64_REL16_LO,
        _ => unreachable!("{kind:?} takes no address"),
    }
}
