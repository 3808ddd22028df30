//! Drops the comparisons whose flags are already set, or that a subtraction can set on the way.

use crate::{
    aarch64::table::op,
    mir::{self, Family, Inst, Opcode, Operand},
    select::drop_repeats,
};

/// How far back to look for a subtraction.
const WINDOW: usize = 8;

/// A comparison, the subtraction with the same sources, and that one's twin that sets the flags.
const TWINS: [[Family; 3]; 4] = [
    [op::CMP, op::SUB, op::SUBS],
    [op::CMP_IMM, op::SUB_IMM, op::SUBS_IMM],
    [op::CMP_SHIFTED, op::SUB_SHIFTED, op::SUBS_SHIFTED],
    [op::CMN_IMM, op::ADD_IMM, op::ADDS_IMM],
];

pub fn share(function: &mut mir::Function) {
    drop_repeats(function, merge);
}

/// Makes one of the `earlier` instructions set the flags as `compare` would, if one can.
fn merge(function: &mir::Function, earlier: &mut [Inst], compare: Inst) -> bool {
    let Some((plain, setting)) = twins(compare.opcode) else {
        return false;
    };
    let sources: &[Operand] = function.operands(compare);
    let leaves_flags = |inst: &&mut Inst| {
        let info = function.info(**inst);
        info.status_reads | info.status_writes == 0
    };
    let mut recent = earlier
        .iter_mut()
        .rev()
        .take(WINDOW)
        .take_while(leaves_flags);
    let found =
        recent.find(|inst| inst.opcode == plain && function.operands(**inst)[1..] == *sources);
    found.map(|inst| inst.opcode = setting).is_some()
}

fn twins(compare: Opcode) -> Option<(Opcode, Opcode)> {
    TWINS.iter().find_map(|[compares, plain, setting]| {
        let member = compares.position(compare)?;
        Some((plain.row(member), setting.row(member)))
    })
}
