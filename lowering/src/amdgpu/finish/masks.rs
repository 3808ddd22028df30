//! Removes the `exec` updates and skips that turn out to guard nothing, or too little.

use crate::{
    amdgpu::{
        registers::EXEC,
        table::{Unit, op},
    },
    cfg::Block,
    mir::{Function, Inst, Operand, Properties, Role},
};

/// Up to this many instructions are quicker to run for no lanes than to branch over.
const SHORT_RUN: usize = 6;

pub fn drop_needless_masking(function: &mut Function) {
    if function.lane_cfg.is_none() {
        return;
    }
    // Backwards, so that each removal can make the next possible.
    for position in (0..function.layout.len()).rev() {
        let block = function.layout[position];
        if let Some(&last) = function.blocks[block].last()
            && last.opcode == op::S_CBRANCH_EXECZ
            && skips_little(function, position, last)
        {
            function.blocks[block].pop();
        }
        if function.blocks[block]
            .last()
            .is_some_and(|&last| only_sets_exec(function, last))
            && following(function, position)
                .next()
                .is_some_and(|next| ignores_exec(function, next))
        {
            function.blocks[block].pop();
        }
    }
}

/// The blocks just after a position. Nothing looks far, so a long run of empty ones is cut short.
fn next_blocks(function: &Function, position: usize) -> impl Iterator<Item = Block> {
    function.layout[position + 1..]
        .iter()
        .copied()
        .take(4 * SHORT_RUN)
}

fn following(function: &Function, position: usize) -> impl Iterator<Item = Inst> {
    next_blocks(function, position).flat_map(|block| function.blocks[block].iter().copied())
}

fn skips_little(function: &Function, position: usize, branch: Inst) -> bool {
    let mut count = 0;
    for block in next_blocks(function, position) {
        if function.operands(branch)[0] == block.into() {
            return true;
        }
        count += function.blocks[block].len();
        if count > SHORT_RUN
            || !function.blocks[block]
                .iter()
                .all(|&inst| is_harmless_without_lanes(function, inst))
        {
            break;
        }
    }
    false
}

/// Scalar registers may hold other values on the way round, so nothing may write one.
fn is_harmless_without_lanes(function: &Function, inst: Inst) -> bool {
    let writes_scalar = |operand: &Operand| {
        operand.as_reg().is_some_and(|reg| {
            reg.role != Role::Use
                && !function.registers.banks[usize::from(reg.phys.bank.0)].is_per_lane
        })
    };
    let info = function.info(inst);
    let is_per_lane = inst.opcode == op::MOVE
        || !matches!(Unit::of(info), Unit::Control | Unit::Salu | Unit::Matrix);
    is_per_lane
        && !info.is(Properties::BARRIER)
        && !function.operands(inst).iter().any(writes_scalar)
}

fn only_sets_exec(function: &Function, inst: Inst) -> bool {
    function
        .operands(inst)
        .first()
        .and_then(|operand| operand.as_reg())
        .is_some_and(|reg| reg.phys == EXEC && reg.role == Role::Def)
}

fn ignores_exec(function: &Function, inst: Inst) -> bool {
    let reads_exec = || {
        function.operands(inst)[1..]
            .iter()
            .any(|operand| operand.as_reg().is_some_and(|reg| reg.phys == EXEC))
    };
    inst.opcode == op::S_ENDPGM || only_sets_exec(function, inst) && !reads_exec()
}
