//! Turns each kind of operand into its bits.

use super::{
    chip::{Chip, Generation},
    constants::Encoded,
    finish::WaitCounts,
    registers::{ACCUMULATOR, M0, NULL, SCALAR},
    relocation,
    table::{Kind, Unit, cache},
};
use crate::{
    cfg::Block,
    emit::Code,
    mir::{self, Inst, Operand, PhysReg},
};

/// In place of a scalar base: there is none.
const NO_BASE: u64 = 0x7f;
/// A matrix product's result and addend are accumulator registers.
const SUMS_IN_ACCUMULATORS: u128 = 1 << 15;

impl Chip {
    pub(super) fn encode_instruction(self, code: &mut Code, inst: Inst) {
        let (info, operands) = (code.function.info(inst), code.function.operands(inst));
        let mut bits = u128::from(info.encoding);
        for (listed, &operand) in info.operands.iter().zip(operands) {
            let kind = Kind::of(listed);
            let field = match operand {
                Operand::Reg(reg) => self.register_field(kind, reg.phys),
                Operand::Imm(number) => self.number_field(kind, number),
                Operand::Block(_) if kind != Kind::Label => Encoded::Literal(0).code(),
                // Counted in words, from the next instruction.
                Operand::Block(block) => u64::from((code.distance_to(block) / 4 - 1) as u16),
                Operand::Address(..) => Encoded::Literal(0).code(),
                Operand::Slot(..) => unreachable!("finishing replaces slots"),
            };
            bits |= u128::from(field) << listed.shift;
            let says_lanes_differ = match kind {
                Kind::PrivateLaneAddress if self.is_architected() => Some([13, 0, 55, 49]),
                Kind::PrivateLaneAddress | Kind::BufferLaneOffset => Some([12, 12, 54, 62]),
                _ => None,
            };
            if let Some(bit) = says_lanes_differ.filter(|_| operand.as_reg().is_some()) {
                bits |= 1 << bit[self.generation() as usize];
            }
        }
        if Unit::of(info) == Unit::Matrix && operands[0].reg().phys.bank == ACCUMULATOR {
            bits |= SUMS_IN_ACCUMULATORS;
        }
        for word in 0..info.size / 4 {
            code.word((bits >> (32 * word)) as u32);
        }
        match trailing_word(code.function, inst) {
            Some(Word::Literal(word)) => code.word(word),
            Some(Word::Relocated(kind, reference, addend)) => {
                code.relocate(kind, reference, addend.into());
                code.word(0);
            }
            // Counted from the start of this instruction.
            Some(Word::Distance(block, shift)) => {
                let lead = 4 + i64::from(self.bytes_after_getpc());
                code.word(((code.distance_to(block) + lead) >> shift) as u32)
            }
            None => {}
        }
    }

    fn register_field(self, kind: Kind, register: PhysReg) -> u64 {
        // GFX11 exchanged these two.
        let index = match (self.generation(), register) {
            (Generation::Gfx11 | Generation::Gfx12, M0) => NULL.index,
            (Generation::Gfx11 | Generation::Gfx12, NULL) => M0.index,
            _ => register.index,
        };
        match kind {
            Kind::Hidden | Kind::Vcc | Kind::LocalTarget => 0,
            Kind::ScalarBase | Kind::DualResult => u64::from(index / 2),
            Kind::Descriptor => u64::from(index / 4),
            _ if kind.is_source() && register.bank != SCALAR => 256 + u64::from(index),
            _ => index.into(),
        }
    }

    fn number_field(self, kind: Kind, number: i64) -> u64 {
        let generation = self.generation();
        let null = self.register_field(Kind::S32, NULL);
        let low_bits = |count: u32| number as u64 & ((1 << count) - 1);
        let policy_bits = |places: [[u32; 3]; 3]| {
            let bits = cache::ALL.into_iter().zip(places[generation as usize]);
            bits.map(|(bit, place)| u64::from(number & bit != 0) << place)
                .sum()
        };
        match kind {
            Kind::Hidden | Kind::Literal | Kind::PrivateLaneAddress | Kind::BufferLaneOffset => 0,
            Kind::Immediate16 | Kind::Label => low_bits(16),
            Kind::WaitCounts => WaitCounts::unpack(number).encode(self).into(),
            Kind::FlatOffset => low_bits([13, 12, 13, 24][generation as usize]),
            Kind::ByteIndex if self.is_gfx12() => low_bits(1) << 1 | low_bits(2) >> 1,
            Kind::CachePolicy | Kind::BufferPolicy if self.is_gfx12() => {
                low_bits(3) << 52 | low_bits(5) >> 3 << 50
            }
            Kind::PrivateBase if !self.is_architected() => Encoded::Integer(0).code(),
            Kind::GlobalBase | Kind::PrivateBase if generation == Generation::Gfx9 => NO_BASE,
            Kind::GlobalBase | Kind::PrivateBase => null,
            Kind::CachePolicy => policy_bits([[16, 25, 17], [16, 12, 17], [14, 13, 15]]),
            Kind::BufferPolicy => policy_bits([[14, 15, 17], [14, 15, 54], [14, 13, 12]]),
            _ if kind.is_source() => Encoded::new(kind, number)
                .expect("selection checked it")
                .code(),
            _ => number as u64,
        }
    }
}

/// What follows an instruction's fixed part.
pub enum Word {
    Literal(u32),
    /// The bits of the distance to a block, from this one on.
    Distance(Block, u32),
    Relocated(u32, mir::Reference, i32),
}

pub fn trailing_word(function: &mir::Function, inst: Inst) -> Option<Word> {
    let mut operands = function
        .info(inst)
        .operands
        .iter()
        .zip(function.operands(inst));
    operands.find_map(|(listed, &operand)| match operand {
        Operand::Imm(number) => match Kind::of(listed) {
            Kind::Literal => Some(Word::Literal(number as u32)),
            kind if kind.is_source() => Encoded::new(kind, number)?.literal().map(Word::Literal),
            _ => None,
        },
        Operand::Block(block) => match Kind::of(listed) {
            Kind::FarLow => Some(Word::Distance(block, 0)),
            Kind::FarHigh => Some(Word::Distance(block, 32)),
            _ => None,
        },
        Operand::Address(reference, addend) => {
            let relocation = match Kind::of(listed) {
                Kind::NearLow => relocation::REL32_LO,
                Kind::NearHigh => relocation::REL32_HI,
                Kind::GotLow => relocation::GOTPCREL32_LO,
                _ => relocation::GOTPCREL32_HI,
            };
            Some(Word::Relocated(relocation, reference, addend))
        }
        _ => None,
    })
}
