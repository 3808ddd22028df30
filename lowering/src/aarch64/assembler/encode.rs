//! The bits of each kind of operand, before they are shifted to its field.

use object::elf;

use crate::{
    aarch64::{fields::Bitfield, immediates, shape::Shape, table::Kind},
    emit::Code,
    mir::{Operand, Reference},
};

#[inline]
pub fn operand(code: &mut Code, operand: Operand, kind: Kind) -> u32 {
    match operand {
        // `Twice` is given the field of the first source.
        Operand::Reg(reg) if kind == Kind::Twice => u32::from(reg.phys.index) * (1 << 11 | 1),
        Operand::Reg(reg) => u32::from(reg.phys.index) & 31,
        Operand::Imm(number) => immediate(number, kind),
        Operand::Block(block) => immediate(code.distance_to(block), kind),
        Operand::Address(Reference::JumpTable(table), _) if kind == Kind::NearTable => {
            low_bits(code.distance_to_table(table) / 4, 19)
        }
        Operand::Address(reference, offset) => {
            code.relocate(relocation(kind), reference, offset.into());
            0
        }
        Operand::Slot(..) => unreachable!("the finishing pass replaces slots"),
    }
}

fn low_bits(number: i64, count: u32) -> u32 {
    number as u32 & ((1 << count) - 1)
}

fn immediate(number: i64, kind: Kind) -> u32 {
    use Kind::*;
    let bits = number as u32;
    let mask = |width| immediates::bitmask(number as u64, width).expect("selection checks masks");
    let field = || Bitfield::of(number.into());
    let inserted = |start: u32, width: u32, size: u32| ((size - start) % size) << 6 | (width - 1);
    // A load or store of a lane spreads its offset in bytes over `Q`, `S` and `size`.
    let moved = |bytes: u32| (bytes >> 3) << 30 | (bytes & 7) << 10;
    match kind {
        HighBit => bits - 32,
        Arithmetic if bits > 0xfff => 1 << 12 | bits >> 12,
        Bitmask32 => mask(Shape::W),
        Bitmask64 => mask(Shape::X),
        Extracted32 | Extracted64 => field().start << 6 | (field().start + field().width - 1),
        Inserted32 => inserted(field().start, field().width, 32),
        Inserted64 => inserted(field().start, field().width, 64),
        Left32 => inserted(bits, 32 - bits, 32),
        Left64 => inserted(bits, 64 - bits, 64),
        InverseCondition => bits ^ 1,
        Right8 => 8 - bits,
        Right16 => 16 - bits,
        Right32 => 32 - bits,
        Right64 => 64 - bits,
        VectorFloat | VectorByte | VectorMask => (bits >> 5) << 16 | (bits & 31) << 5,
        FactorH => (bits >> 2) << 11 | (bits & 3) << 20,
        FactorS => (bits >> 1) << 11 | (bits & 1) << 21,
        FactorD => bits << 11,
        MovedB => moved(bits),
        MovedH => moved(2 * bits),
        MovedS => moved(4 * bits),
        MovedD => moved(8 * bits),
        Offset2 => bits / 2,
        Offset4 => bits / 4,
        Offset8 => bits / 8,
        Offset16 => bits / 16,
        PairOffset4 => low_bits(number / 4, 7),
        PairOffset8 => low_bits(number / 8, 7),
        PairOffset16 => low_bits(number / 16, 7),
        Unscaled => low_bits(number, 9),
        SwapOrder => (bits >> 1) << 22 | (bits & 1) << 15,
        Target14 => low_bits(number / 4, 14),
        Target19 => low_bits(number / 4, 19),
        Target26 => low_bits(number / 4, 26),
        // The other kinds are stored as they are encoded.
        _ => bits,
    }
}

fn relocation(kind: Kind) -> u32 {
    match kind {
        Kind::Callee => elf::R_AARCH64_CALL26,
        Kind::TailCallee => elf::R_AARCH64_JUMP26,
        Kind::Page => elf::R_AARCH64_ADR_PREL_PG_HI21,
        Kind::Low12 => elf::R_AARCH64_ADD_ABS_LO12_NC,
        Kind::Offset1 => elf::R_AARCH64_LDST8_ABS_LO12_NC,
        Kind::Offset2 => elf::R_AARCH64_LDST16_ABS_LO12_NC,
        Kind::Offset4 => elf::R_AARCH64_LDST32_ABS_LO12_NC,
        Kind::Offset8 => elf::R_AARCH64_LDST64_ABS_LO12_NC,
        Kind::Offset16 => elf::R_AARCH64_LDST128_ABS_LO12_NC,
        Kind::GotPage => elf::R_AARCH64_ADR_GOT_PAGE,
        Kind::GotLow12 => elf::R_AARCH64_LD64_GOT_LO12_NC,
        Kind::TlsPage => elf::R_AARCH64_TLSDESC_ADR_PAGE21,
        Kind::TlsLoadLow12 => elf::R_AARCH64_TLSDESC_LD64_LO12,
        Kind::TlsLow12 => elf::R_AARCH64_TLSDESC_ADD_LO12,
        Kind::TlsCallee => elf::R_AARCH64_TLSDESC_CALL,
        _ => unreachable!("{kind:?} takes no address"),
    }
}
