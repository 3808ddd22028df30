//! A switch that only picks constants reads them from tables, with no branch to mispredict.

use dialects::{Op, Type};

use super::Tables;
use crate::{
    cfg::Block,
    ir::{Builder, Function, Opcode},
    optimize::switches::{Choice, jump_with},
};

const FEWEST_CASES: usize = 4;
const MOST_ENTRIES: u128 = 512;
const MOST_ENTRIES_FOR_A_CASE: u128 = 24;

/// Returns whether anything changed.
pub(super) fn run(function: &mut Function, tables: &mut Tables) -> bool {
    let mut changed = false;
    for block in function.cfg().blocks() {
        changed |= replace(function, block, tables).is_some();
    }
    changed
}

fn replace(function: &mut Function, block: Block, tables: &mut Tables) -> Option<()> {
    let switch = function.last(block)?;
    let Opcode::Switch(id) = function.opcode(switch) else {
        return None;
    };
    let cases = Some(function.switches[id].cases.len()).filter(|&n| n >= FEWEST_CASES)?;
    let most = MOST_ENTRIES.min(MOST_ENTRIES_FOR_A_CASE * cases as u128);
    let choice = Choice::of(function, block, id, most)?;
    let b = &mut Builder::before(function, switch);
    let index = b.binary_int(Op::Add, b.operand(switch, 0), choice.low.wrapping_neg());
    let mut index = b.resize(index, Type::I64, Op::ZExt);
    // The default has the entry after the last.
    if choice.has_default {
        index = b.binary_int(Op::UMin, index, choice.count.into());
    }
    let mut inputs = Vec::new();
    for (phi, entries) in &choice.columns {
        inputs.push((*phi, tables.look_up(b, b.ty(*phi), entries, index)));
    }
    jump_with(function, block, choice.join, &inputs);
    Some(())
}
