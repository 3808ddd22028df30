//! Merges the addition that steps an address into a load or store at the new address.

use crate::{
    mir::{self, Inst, Operand, PhysReg, Properties},
    operands,
    powerpc::{
        shape::{LOADS, STORES},
        table::op,
    },
};

/// How far from the addition to look.
const WINDOW: usize = 16;

pub fn merge_steps(function: &mut mir::Function, code: &mut Vec<Inst>) {
    let mut has_gaps = false;
    for index in 0..code.len() {
        let (op::ADDI, &[to, from, Operand::Imm(step)]) =
            (code[index].opcode, function.operands(code[index]))
        else {
            continue;
        };
        let base = to.reg().phys;
        if from.reg().phys != base {
            continue;
        }
        let may_use_base = |&at: &usize| {
            let mut registers = function
                .operands(code[at])
                .iter()
                .filter_map(|operand| operand.as_reg());
            function.info(code[at]).is(Properties::CALL) || registers.any(|reg| reg.phys == base)
        };
        let earlier = (index.saturating_sub(WINDOW)..index).rfind(may_use_base);
        let later = (index + 1..code.len().min(index + WINDOW)).find(may_use_base);
        let merged = [(earlier, step), (later, 0)]
            .into_iter()
            .find_map(|(at, offset)| {
                Some((at?, updating(function, code[at?], base, offset, step)?))
            });
        if let Some((at, inst)) = merged {
            (code[at], code[index]) = (inst, function.make(op::UNDEFINED, [], inst.loc));
            has_gaps = true;
        }
    }
    if has_gaps {
        code.retain(|inst| inst.opcode != op::UNDEFINED);
    }
}

/// The updating form of `access`, if it has one and is `offset` bytes past `base`.
fn updating(
    function: &mut mir::Function,
    access: Inst,
    base: PhysReg,
    offset: i64,
    step: i64,
) -> Option<Inst> {
    let modes = if function.info(access).is(Properties::LOADS) {
        LOADS
    } else {
        STORES
    };
    let transfer = modes.transfer(access.opcode)?;
    let opcode = modes.updating.member(transfer)?;
    let [data, _, last] = *function.operands(access) else {
        return None;
    };
    (last == offset.into() && data.reg().phys != base && transfer.holds(step))
        .then(|| function.make(opcode, operands![data, base, step], access.loc))
}
