//! Clears the upper halves of the vector registers before other code runs.
//!
//! While they hold anything, code without VEX prefixes is many times slower. Calls preserve no
//! vector register, so only a wide argument or result stands in the way.

use cranelift_entity::SecondaryMap;

use crate::{
    cfg::Block,
    mir::{Function, Inst, Operand, Properties, Reference, Role},
    x86::{registers::class, table::op},
};

/// An operand of a call or a return that passes a vector of 256 bits.
pub const PASSES_WIDE_VECTOR: Operand = Operand::Imm(256);

pub fn clear(function: &mut Function) {
    if !function.classes.values().any(|&each| each == class::YMM) {
        return;
    }
    let starts_dirty = dirty_blocks(function);
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        if !(function.blocks[block].iter()).any(|&inst| leaves(function, inst)) {
            continue;
        }
        let old = std::mem::take(&mut function.blocks[block]);
        let (mut code, mut is_dirty) = (Vec::with_capacity(old.len() + 1), starts_dirty[block]);
        for inst in old {
            if is_dirty && leaves(function, inst) {
                code.push(function.make(op::VZEROUPPER, [], inst.loc));
            }
            is_dirty = is_dirty_after(function, inst, is_dirty);
            code.push(inst);
        }
        function.blocks[block] = code;
    }
}

/// Whether `inst` goes to code that expects clean registers.
fn leaves(function: &Function, inst: Inst) -> bool {
    function
        .info(inst)
        .is(Properties::CALL | Properties::RETURN)
        && !function.operands(inst).contains(&PASSES_WIDE_VECTOR)
}

fn is_dirty_after(function: &Function, inst: Inst, was_dirty: bool) -> bool {
    let writes_wide = |operand: &Operand| {
        let vreg = operand
            .as_vreg()
            .filter(|_| operand.reg().role != Role::Use);
        vreg.is_some_and(|vreg| function.classes[vreg] == class::YMM)
    };
    was_dirty && !leaves(function, inst) || function.operands(inst).iter().any(writes_wide)
}

/// The blocks that may be entered with dirty registers.
fn dirty_blocks(function: &Function) -> SecondaryMap<Block, bool> {
    let layout = &function.layout;
    let mut positions = SecondaryMap::<Block, usize>::new();
    for (position, &block) in layout.iter().enumerate() {
        positions[block] = position;
    }
    let mut starts_dirty = SecondaryMap::new();
    let mut pending = layout.clone();
    while let Some(block) = pending.pop() {
        let code = &function.blocks[block];
        let decide = |&inst: &Inst| match is_dirty_after(function, inst, false) {
            true => Some(true),
            false => leaves(function, inst).then_some(false),
        };
        if !(code.iter().rev().find_map(decide)).unwrap_or(starts_dirty[block]) {
            continue;
        }
        let mut reach = |to: &Block| {
            if !std::mem::replace(&mut starts_dirty[*to], true) {
                pending.push(*to);
            }
        };
        let terminators = &code[function.terminators_start(block)..];
        for operand in terminators.iter().flat_map(|&inst| function.operands(inst)) {
            match operand {
                Operand::Block(to) => reach(to),
                Operand::Address(Reference::JumpTable(table), _) => {
                    (function.data.jump_tables[*table as usize].iter()).for_each(&mut reach);
                }
                _ => {}
            }
        }
        let stops = |&inst: &Inst| function.info(inst).is(Properties::NO_FALLTHROUGH);
        if !terminators.iter().any(stops) {
            layout.get(positions[block] + 1).map(reach);
        }
    }
    starts_dirty
}
