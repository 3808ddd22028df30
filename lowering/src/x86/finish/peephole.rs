//! The shorter forms that change the flags, or fail to, where nothing reads those.

use crate::{
    mir::{Function, Inst, Operand},
    x86::{
        encoding::Encoding,
        fields::{ABSENT, Address, based},
        registers::RSP,
        shape::Size,
        table::op,
    },
};

/// The flags are never live from one block to the next.
pub fn run(function: &mut Function, code: &mut Vec<Inst>) {
    let (mut are_flags_live, mut kept, mut index) = (false, code.len(), code.len());
    while index > 0 {
        index -= 1;
        let mut inst = code[index];
        let operands = function.operands(inst);
        if are_flags_live {
        } else if inst.opcode == op::MOV_IMM_D && operands[1].imm() == 0 {
            inst = function.make(op::XOR_D, [operands[0]; 3], inst.loc);
        } else if let Some(address) = index
            .checked_sub(1)
            .and_then(|previous| as_address(function, code[previous], inst))
        {
            let row = op::LEA.row(Size::of_bytes(Encoding::of(inst.opcode).bytes()));
            inst = function.make(row, [operands[0]].into_iter().chain(address), inst.loc);
            index -= 1;
        }
        let info = function.info(inst);
        are_flags_live = info.status_reads != 0 || are_flags_live && info.status_writes == 0;
        kept -= 1;
        code[kept] = inst;
    }
    code.drain(..kept);
}

/// What `lea` would take, if `copy` and then `inst` add to a register or scale it.
fn as_address(function: &Function, copy: Inst, inst: Inst) -> Option<Address> {
    let register = |operand: Operand| operand.reg().phys;
    let (&[to, from], &[result, _, last]) = (function.operands(copy), function.operands(inst))
    else {
        return None;
    };
    let is_whole = copy.opcode == op::MOV_Q
        || copy.opcode == op::MOV_D && Encoding::of(inst.opcode).bytes() == 4;
    let is_in_place = || {
        result
            .as_reg()
            .is_some_and(|result| result.phys == register(to))
    };
    if !is_whole || !is_in_place() || register(from) == RSP {
        return None;
    }
    Some(match (inst.opcode, last) {
        (op::ADD_IMM_D | op::ADD_IMM_Q, Operand::Imm(number)) => based(from, number),
        (op::ADD_D | op::ADD_Q, _) if register(last) != register(to) => {
            [from, last, 0.into(), 0.into()]
        }
        (op::SHL_IMM_D | op::SHL_IMM_Q, Operand::Imm(1)) => [from, from, 0.into(), 0.into()],
        (op::SHL_IMM_D | op::SHL_IMM_Q, Operand::Imm(2 | 3)) => [ABSENT, from, last, 0.into()],
        _ => return None,
    })
}
