//! The text of each kind of operand, in AT&T syntax.

use crate::{
    emit::Text,
    ir::Linkage,
    mir::{Inst, Operand, Reference},
    x86::{
        fields::{ABSENT, PREDICATES},
        table::Kind,
    },
};

const CONDITIONS: [&str; 16] = [
    "o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g",
];

pub fn operand(text: &mut Text, inst: Inst, index: usize) {
    let function = text.function;
    let (listed, operands) = (function.info(inst).operands, function.operands(inst));
    match (Kind::of(&listed[index]), operands[index]) {
        (Kind::Base, _) => address(text, &operands[index..], Kind::of(&listed[index + 1])),
        (kind, Operand::Reg(reg)) => register(text, reg.phys.index, kind),
        (Kind::Condition, Operand::Imm(number)) => write!(text, "{}", CONDITIONS[number as usize]),
        (Kind::Predicate, Operand::Imm(number)) => {
            write!(text, "{}", PREDICATES[number as usize].1);
        }
        (_, Operand::Imm(number)) => write!(text, "${number}"),
        (_, Operand::Block(block)) => text.block(block),
        (kind, Operand::Address(reference, offset)) => {
            text.address(reference, offset.into());
            let is_local = matches!(reference, Reference::Symbol(symbol)
                if text.symbols[symbol].linkage == Linkage::Local);
            match kind {
                Kind::Callee if is_local => {}
                Kind::Callee => write!(text, "@PLT"),
                Kind::GotEntry => write!(text, "@GOTPCREL(%rip)"),
                _ => write!(text, "@TLSGD(%rip)"),
            }
        }
        (_, Operand::Slot(..)) => unreachable!("the finishing pass replaces slots"),
    }
}

fn register(text: &mut Text, number: u8, kind: Kind) {
    let name = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"].get(usize::from(number));
    match (kind, name) {
        (Kind::Xmm | Kind::XmmIndex, _) => write!(text, "%xmm{number}"),
        (Kind::Ymm | Kind::YmmIndex, _) => write!(text, "%ymm{number}"),
        (Kind::R8, Some(name)) => write!(text, "%{}l", name.trim_end_matches('x')),
        (Kind::R16, Some(name)) => write!(text, "%{name}"),
        (Kind::R32, Some(name)) => write!(text, "%e{name}"),
        (_, Some(name)) => write!(text, "%r{name}"),
        (Kind::R8, None) => write!(text, "%r{number}b"),
        (Kind::R16, None) => write!(text, "%r{number}w"),
        (Kind::R32, None) => write!(text, "%r{number}d"),
        (_, None) => write!(text, "%r{number}"),
    }
}

fn address(text: &mut Text, operands: &[Operand], index_kind: Kind) {
    let &[base, index, scale, displacement, ..] = operands else {
        unreachable!("an address has four parts");
    };
    match displacement {
        Operand::Address(reference, offset) => {
            text.address(reference, offset.into());
            return write!(text, "(%rip)");
        }
        Operand::Imm(0) => {}
        _ => write!(text, "{}", displacement.imm()),
    }
    write!(text, "(");
    if base != ABSENT {
        register(text, base.reg().phys.index, Kind::R64);
    }
    if index != ABSENT {
        write!(text, ",");
        register(text, index.reg().phys.index, index_kind);
        if scale.imm() > 0 {
            write!(text, ",{}", 1 << scale.imm());
        }
    }
    write!(text, ")");
}
