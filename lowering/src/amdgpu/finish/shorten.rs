//! Switches a vector instruction to a short form, once its registers are known to fit one.
//!
//! This is where a multiply-add becomes the form that overwrites its addend. Until now it was free
//! to write anywhere, so no move ever follows it.

use crate::{
    amdgpu::{
        constants::Encoded,
        registers::{VCC, VECTOR},
        table::{Kind, short_forms},
    },
    mir::{Function, Inst, InstructionInfo, Operand},
};

pub fn shorten(function: &mut Function, inst: &mut Inst) {
    let (table, listed) = (function.table, function.info(*inst).operands);
    let operands = function.operands_mut(*inst);
    if listed
        .last()
        .is_none_or(|last| Kind::of(last) != Kind::Modifiers)
        || operands[listed.len() - 1] != Operand::Imm(0)
    {
        return;
    }
    for (opcode, info) in short_forms(table, inst.opcode) {
        // A literal factor comes second in its short form, and first in the long one.
        let swaps = info
            .operands
            .get(2)
            .is_some_and(|second| Kind::of(second) == Kind::Literal)
            && operands[2].as_reg().is_some();
        let operand = |index: usize| {
            operands[if swaps && matches!(index, 1 | 2) {
                3 - index
            } else {
                index
            }]
        };
        if fits(info, operand) {
            if swaps {
                operands.swap(1, 2);
            }
            inst.opcode = opcode;
            return;
        }
    }
}

fn fits(short: &InstructionInfo, operand: impl Fn(usize) -> Operand) -> bool {
    let register = |index| operand(index).as_reg().map(|reg| reg.phys);
    let is_literal = |index| {
        operand(index).as_imm().is_some_and(|bits| {
            matches!(Encoded::new(Kind::Src32, bits), Some(Encoded::Literal(_)))
        })
    };
    let has_literal_field = short
        .operands
        .iter()
        .any(|listed| Kind::of(listed) == Kind::Literal);
    let modifiers = short.operands.len() - 1;
    short.operands[..modifiers]
        .iter()
        .enumerate()
        .all(|(index, listed)| match Kind::of(listed) {
            Kind::V16 | Kind::V32 | Kind::V64 => {
                register(index).is_some_and(|register| register.bank == VECTOR)
            }
            Kind::Vcc => register(index) == Some(VCC),
            Kind::Hidden => register(index) == register(0),
            Kind::Literal => is_literal(index),
            _ => !(has_literal_field && is_literal(index)),
        })
}
