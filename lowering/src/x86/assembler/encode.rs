//! The bytes of an instruction: prefixes, opcode, ModR/M, SIB, displacement and immediate.

use object::elf;

use crate::{
    cfg::Block,
    emit::Code,
    mir::{Function, Inst, Operand, Reference},
    x86::{
        encoding::{Encoding, Field},
        fields::{ABSENT, Address, fixed},
        registers::{RBP, RSP},
        table::Kind,
    },
};

/// An instruction's bytes, with zeros where a distance is still to go.
#[derive(Default)]
pub struct Bytes {
    bytes: [u8; 24],
    length: usize,
    /// Where the distance starts, and what it reaches from the instruction's end.
    distance: Option<(usize, Destination)>,
}

enum Destination {
    Block(Block),
    /// With the kind of relocation, and the offset.
    Reference(u32, Reference, i32),
}

/// An instruction's operands, sorted into their fields.
#[derive(Default)]
struct Fields {
    opcode: u8,
    reg: u8,
    vex: u8,
    rm: Rm,
    /// The value, and how many bytes it takes.
    immediate: (i64, usize),
    /// Whether a byte register is one of the four that only exist under a REX prefix.
    needs_rex: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Rm {
    #[default]
    None,
    /// No ModR/M byte, and the register in the opcode's low bits.
    InOpcode(u8),
    Register(u8),
    /// With the relocation, if the linker knows it.
    Memory(Address, u32),
}

pub fn instruction(function: &Function, inst: Inst) -> Bytes {
    let (row, operands) = (function.info(inst), function.operands(inst));
    let mut out = Bytes::default();
    if row.size > 0 {
        out.append(row.encoding as i64, row.size.into());
        for (&operand, info) in operands.iter().zip(row.operands) {
            out.finish_fixed(operand, Kind::of(info), row.reach_bits > 0);
        }
        return out;
    }
    let encoding = Encoding::of(inst.opcode);
    let mut fields = Fields::new(function, inst, encoding);
    fields.take_preferred_form(encoding);
    out.prefixes(encoding, &fields);
    match fields.rm {
        Rm::None => out.push(fields.opcode),
        Rm::InOpcode(register) => out.push(fields.opcode | register & 7),
        Rm::Register(register) => {
            out.push(fields.opcode);
            out.push(triple(3, fields.reg, register));
        }
        Rm::Memory(address, relocation) => {
            out.push(fields.opcode);
            out.address(fields.reg, address, relocation);
        }
    }
    out.append(fields.immediate.0, fields.immediate.1);
    out
}

/// A ModR/M or SIB byte.
fn triple(high: u8, middle: u8, low: u8) -> u8 {
    high << 6 | (middle & 7) << 3 | low & 7
}

fn number_of(operand: Operand) -> Option<u8> {
    operand.as_reg().map(|reg| reg.phys.index)
}

impl Fields {
    fn new(function: &Function, inst: Inst, encoding: Encoding) -> Self {
        let operands = function.operands(inst);
        let mut fields = Self {
            opcode: encoding.opcode(),
            reg: encoding.digit(),
            ..Self::default()
        };
        for (index, info) in function.info(inst).operands.iter().enumerate() {
            let (kind, field, operand) = (Kind::of(info), Field::of(info), operands[index]);
            match (kind, field, operand) {
                (_, Field::Implied, _) => {}
                (Kind::Base, ..) => {
                    let address = operands[index..][..4]
                        .try_into()
                        .expect("it has four parts");
                    fields.rm = Rm::Memory(address, elf::R_X86_64_PC32);
                }
                (Kind::GotEntry, ..) => {
                    fields.rm = Rm::Memory(fixed(operand), elf::R_X86_64_REX_GOTPCRELX);
                }
                (_, _, Operand::Reg(reg)) => fields.add_register(kind, field, reg.phys.index),
                (Kind::Condition, ..) => fields.opcode |= operand.imm() as u8,
                _ => fields.add_immediate(kind, operand.imm(), encoding),
            }
        }
        fields
    }

    fn add_register(&mut self, kind: Kind, field: Field, register: u8) {
        self.needs_rex |= kind == Kind::R8 && register >= 4;
        match field {
            Field::Reg => self.reg = register,
            Field::Rm => self.rm = Rm::Register(register),
            Field::Vex => self.vex = register,
            Field::Opcode => self.rm = Rm::InOpcode(register),
            Field::Immediate | Field::Implied => self.immediate = (i64::from(register) << 4, 1),
        }
    }

    fn add_immediate(&mut self, kind: Kind, number: i64, encoding: Encoding) {
        let whole = encoding.bytes().min(4) as usize;
        let size = match kind {
            Kind::ShortNumber if whole > 1 && i8::try_from(number).is_ok() => {
                self.opcode |= 2;
                1
            }
            Kind::Amount if number == 1 => {
                self.opcode |= 0x10;
                0
            }
            Kind::Number | Kind::ShortNumber => whole,
            Kind::Quad => 8,
            _ => 1,
        };
        self.immediate = (number, size);
    }

    /// Where one instruction has several encodings, takes the one that assemblers do.
    fn take_preferred_form(&mut self, encoding: Encoding) {
        let Rm::Register(rm) = self.rm else { return };
        let shortens_vex = encoding.contains(Encoding::REVERSES_FOR_VEX) && rm >= 8 && self.reg < 8;
        if encoding.contains(Encoding::REVERSES) || shortens_vex {
            self.opcode ^= if shortens_vex { 1 } else { 2 };
            (self.rm, self.reg) = (Rm::Register(self.reg), rm);
        } else if encoding.contains(Encoding::HAS_ACCUMULATOR_FORM)
            && rm == 0
            && self.opcode == encoding.opcode()
        {
            let is_test = self.opcode >= 0xf6;
            let byte_form = if is_test { 0xa8 } else { self.reg << 3 | 4 };
            (self.opcode, self.rm) = (byte_form | self.opcode & 1, Rm::None);
        }
    }

    /// The high bits of the three register numbers, in the order of a REX prefix.
    fn extensions(&self) -> u8 {
        let (index, base) = match self.rm {
            Rm::None => (None, None),
            Rm::InOpcode(register) | Rm::Register(register) => (None, Some(register)),
            Rm::Memory([base, index, ..], _) => (number_of(index), number_of(base)),
        };
        let high = |register: Option<u8>| register.unwrap_or(0) >> 3;
        high(Some(self.reg)) << 2 | high(index) << 1 | high(base)
    }
}

impl Bytes {
    pub fn size(&self) -> u32 {
        self.length as u32
    }

    pub fn write(mut self, code: &mut Code) {
        let length = self.length;
        let Some((at, destination)) = self.distance.take() else {
            return code.append(&self.bytes[..length]);
        };
        let from_start = match destination {
            Destination::Block(block) => code.distance_to(block),
            Destination::Reference(_, Reference::JumpTable(table), _) => {
                code.distance_to_table(table)
            }
            Destination::Reference(kind, reference, offset) => {
                code.append(&self.bytes[..at]);
                code.relocate(kind, reference, i64::from(offset) - (length - at) as i64);
                return code.append(&self.bytes[at..length]);
            }
        };
        let distance = (from_start - length as i64) as i32;
        self.bytes[at..][..4].copy_from_slice(&distance.to_le_bytes());
        code.append(&self.bytes[..length]);
    }

    fn push(&mut self, byte: u8) {
        self.bytes[self.length] = byte;
        self.length += 1;
    }

    /// Appends the low bytes of `number`.
    fn append(&mut self, number: i64, count: usize) {
        self.bytes[self.length..][..8].copy_from_slice(&number.to_le_bytes());
        self.length += count;
    }

    /// Adds an operand to a row of fixed bytes, which end with its target if it has one.
    fn finish_fixed(&mut self, operand: Operand, kind: Kind, is_near: bool) {
        let at = self.length.wrapping_sub(if is_near { 1 } else { 4 });
        let destination = match operand {
            Operand::Imm(condition) => return self.bytes[at - 1] |= condition as u8,
            Operand::Block(block) => Destination::Block(block),
            Operand::Address(reference, offset) if kind == Kind::Callee => {
                Destination::Reference(elf::R_X86_64_PLT32, reference, offset)
            }
            Operand::Address(reference, offset) => {
                Destination::Reference(elf::R_X86_64_TLSGD, reference, offset)
            }
            _ => return,
        };
        self.distance = Some((at, destination));
    }

    fn prefixes(&mut self, encoding: Encoding, fields: &Fields) {
        let (wide, extensions) = (
            u8::from(encoding.contains(Encoding::WIDE)),
            fields.extensions(),
        );
        if encoding.contains(Encoding::VEX) {
            let last = (!fields.vex & 15) << 3 | encoding.vector_length() << 2 | encoding.prefix();
            if encoding.map() == 1 && wide == 0 && extensions & 3 == 0 {
                self.push(0xc5);
                return self.push(!extensions >> 2 << 7 | last);
            }
            self.push(0xc4);
            self.push(!extensions << 5 | encoding.map());
            return self.push(wide << 7 | last);
        }
        if encoding.prefix() > 0 {
            self.push([0x66, 0xf3, 0xf2][usize::from(encoding.prefix()) - 1]);
        }
        if encoding.contains(Encoding::LOCK) {
            self.push(0xf0);
        }
        if wide | extensions != 0 || fields.needs_rex {
            self.push(0x40 | wide << 3 | extensions);
        }
        if encoding.map() > 0 {
            self.push(0x0f);
        }
    }

    /// The numbers of `rsp` and `rbp` are escapes: to a SIB byte, and to no base or no index.
    fn address(&mut self, reg: u8, [base, index, scale, displacement]: Address, relocation: u32) {
        if let Operand::Address(reference, offset) = displacement {
            self.push(triple(0, reg, RBP.index));
            let destination = Destination::Reference(relocation, reference, offset);
            self.distance = Some((self.length, destination));
            return self.append(0, 4);
        }
        let (displacement, base) = (displacement.imm(), number_of(base));
        let (mode, size) = match base {
            None => (0, 4),
            Some(base) if displacement == 0 && base & 7 != RBP.index => (0, 0),
            _ if i8::try_from(displacement).is_ok() => (1, 1),
            _ => (2, 4),
        };
        match base {
            Some(base) if index == ABSENT && base & 7 != RSP.index => {
                self.push(triple(mode, reg, base));
            }
            _ => {
                let index = number_of(index).unwrap_or(RSP.index);
                self.push(triple(mode, reg, RSP.index));
                self.push(triple(scale.imm() as u8, index, base.unwrap_or(RBP.index)));
            }
        }
        self.append(displacement, size);
    }
}
