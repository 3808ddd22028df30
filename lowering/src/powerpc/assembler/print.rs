//! The text of each kind of operand.

use crate::{
    emit::Text,
    mir::{Operand, PhysReg},
    powerpc::{
        fields::Condition,
        registers::{ZERO, r},
        table::Kind,
    },
};

pub fn operand(text: &mut Text, operand: Operand, kind: Kind) {
    match (operand, kind) {
        (Operand::Reg(reg), _) => register(text, reg.phys, kind),
        (Operand::Imm(_), Kind::Condition) => write!(text, "{}", Condition::of(operand).name()),
        (Operand::Imm(number), Kind::Target14 | Kind::Target24) => write!(text, ".{number:+}"),
        (Operand::Imm(number), _) => write!(text, "{number}"),
        (Operand::Block(block), _) => text.block(block),
        (Operand::Address(reference, offset), _) => {
            // An operand cannot start with a quote, and a suffix must cover the offset.
            let is_grouped = text.is_quoted(reference) || (offset != 0 && !suffix(kind).is_empty());
            let [open, close] = if is_grouped { ["(", ")"] } else { ["", ""] };
            write!(text, "{open}");
            text.address(reference, offset.into());
            write!(text, "{close}{}", suffix(kind));
        }
        (Operand::Slot(..), _) => unreachable!("the finishing pass replaces slots"),
    }
}

fn register(text: &mut Text, register: PhysReg, kind: Kind) {
    let index = register.index;
    debug_assert!(register != if kind == Kind::Base { r(0) } else { ZERO });
    match kind {
        Kind::Base if register == ZERO => write!(text, "0"),
        Kind::Gpr | Kind::Base | Kind::Twice => write!(text, "%r{index}"),
        Kind::Scalar | Kind::Vsr | Kind::MovedVsr => write!(text, "%vs{index}"),
        Kind::Fpr | Kind::MovedFpr => write!(text, "%f{index}"),
        Kind::Vr => write!(text, "%v{}", index - 32),
        _ => unreachable!("{kind:?} takes no register"),
    }
}

fn suffix(kind: Kind) -> &'static str {
    match kind {
        Kind::TocHigh => "@toc@ha",
        Kind::TocLow | Kind::Offset1 | Kind::Offset4 => "@toc@l",
        Kind::GotHigh => "@got@ha",
        Kind::GotLow => "@got@l",
        Kind::TlsHigh => "@got@tlsgd@ha",
        Kind::TlsLow => "@got@tlsgd@l",
        Kind::TlsMark => "@tlsgd",
        _ => "",
    }
}
