//! Moves the sums of matrix products to CDNA's accumulator registers, where a loop is short of others.
//!
//! Only products can work on those. So a sum moves only if nothing else touches it in its loop.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::crowding::{rename, survey};
use crate::{
    amdgpu::{
        registers::{agpr, class},
        table::{Kind, Unit, op},
    },
    cfg::{Block, Loop},
    mir::{Function, Inst, Operand, Role, VReg},
};

/// With fewer vector registers taken, a loop may do with 256, and leave room for a second wave.
const OVERFULL: u32 = 224;

/// Where each value is named: the block, the instruction and the operand.
type Mentions = SecondaryMap<VReg, SmallVec<[(Block, Inst, usize); 2]>>;

pub fn move_to_accumulators(function: &mut Function, limit: u32) {
    let Some((births, OVERFULL..)) = (limit > 0).then(|| survey(function)).flatten() else {
        return;
    };
    let mut mentions = Mentions::new();
    let mut products = Vec::new();
    for &block in &function.layout {
        for &inst in &function.blocks[block] {
            for (index, operand) in function.operands(inst).iter().enumerate() {
                if let Some(vreg) = operand.as_vreg() {
                    mentions[vreg].push((block, inst, index));
                }
            }
            if Unit::of(function.info(inst)) == Unit::Matrix {
                let result = function.operands(inst)[0].as_vreg();
                products.extend(result.map(|result| (function.loops.depth(block), result)));
            }
        }
    }
    products.sort_by_key(|&(depth, _)| std::cmp::Reverse(depth));
    let (mut is_seen, mut is_moved) = (SecondaryMap::new(), SecondaryMap::new());
    let mut room = limit;
    for (depth, result) in products {
        let sum = gather(function, &mentions, result, &mut is_seen);
        let size = u32::from(function.registers.class(function.classes[result]).size);
        let is_left_alone = |&value: &VReg| {
            mentions[value].iter().all(|&(block, inst, index)| {
                function.loops.depth(block) < depth || carries(function, inst, index)
            })
        };
        let is_phi = |&value: &VReg| births[value].is_some_and(|(_, inst)| inst.opcode == op::PHI);
        if (4..=room).contains(&size) && sum.iter().any(is_phi) && sum.iter().all(is_left_alone) {
            room -= size;
            sum.into_iter().for_each(|value| is_moved[value] = true);
        }
    }
    split_after_loops(function, &mentions, &is_moved);
    add_copies(function, &is_moved);
    for (value, _) in is_moved.iter().filter(|(_, is_moved)| **is_moved) {
        function.classes[value] = class::in_accumulators(function.classes[value]);
    }
    (function.frame.reserved).extend((limit..256).map(|index| agpr(index as u8)));
}

/// Whether an operand can be an accumulator, if the instruction's other such operands are.
fn carries(function: &Function, inst: Inst, index: usize) -> bool {
    let info = function.info(inst);
    match Unit::of(info) {
        Unit::Matrix => index == 0 || Kind::of(&info.operands[index]) == Kind::Addend,
        _ => matches!(inst.opcode, op::PHI | op::SPLIT | op::UNDEFINED),
    }
}

/// All the values that must share a bank with `first`. Gives none if they were seen before.
fn gather(
    function: &Function,
    mentions: &Mentions,
    first: VReg,
    is_seen: &mut SecondaryMap<VReg, bool>,
) -> Vec<VReg> {
    let (mut pending, mut sum) = (vec![first], Vec::new());
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut is_seen[value], true) {
            continue;
        }
        sum.push(value);
        for &(_, inst, index) in &mentions[value] {
            if carries(function, inst, index) {
                let operands = function.operands(inst).iter().enumerate();
                let carried = operands.filter(|&(index, _)| carries(function, inst, index));
                pending.extend(carried.filter_map(|(_, operand)| operand.as_vreg()));
            }
        }
    }
    sum
}

/// Where each edge that leaves a loop goes.
fn loop_exits(function: &Function) -> SecondaryMap<Loop, SmallVec<[Block; 2]>> {
    let (loops, mut exits) = (&function.loops, SecondaryMap::<_, SmallVec<_>>::new());
    for &from in &function.layout {
        for &to in function.cfg.successors(from) {
            let around = std::iter::successors(loops.innermost(from), |&id| loops.parent(id));
            for left in around.take_while(|&id| !loops.contains(id, to)) {
                exits[left].push(to);
            }
        }
    }
    exits
}

/// Inside its loop, the words of a sum would need registers beside the whole of it.
fn split_after_loops(
    function: &mut Function,
    mentions: &Mentions,
    is_moved: &SecondaryMap<VReg, bool>,
) {
    let exits = loop_exits(function);
    for block in function.layout.clone() {
        let Some(id) = function.loops.innermost(block) else {
            continue;
        };
        let is_inside = |block: Block| function.loops.contains(id, block);
        let [exit] = exits[id][..] else {
            continue;
        };
        let is_split_for_later = |&inst: &Inst| {
            let is_for_later = |part: VReg| {
                let mut readers = mentions[part].iter().filter(|&&(_, each, index)| {
                    function.operands(each)[index].reg().role == Role::Use
                });
                is_moved[part]
                    && readers.all(|&(home, reader, _)| {
                        !is_inside(home) && (home, reader.opcode) != (exit, op::PHI)
                    })
            };
            let parts = function.operands(inst).iter().rev().skip(1);
            inst.opcode == op::SPLIT && parts.filter_map(|part| part.as_vreg()).all(is_for_later)
        };
        let (splits, rest): (Vec<_>, _) = function.blocks[block]
            .iter()
            .copied()
            .partition(is_split_for_later);
        if !splits.is_empty() && function.cfg.predecessors(exit).len() == 1 {
            function.blocks[block] = rest;
            let start = function.blocks[exit].partition_point(|inst| inst.opcode == op::PHI);
            function.blocks[exit].splice(start..start, splits);
        }
    }
}

/// Gives every other instruction a vector register in place of an accumulator.
fn add_copies(function: &mut Function, is_moved: &SecondaryMap<VReg, bool>) {
    for block in function.layout.clone() {
        for inst in std::mem::take(&mut function.blocks[block]) {
            let mut after = SmallVec::<[Inst; 2]>::new();
            for index in 0..function.operands(inst).len() {
                let operand = function.operands(inst)[index];
                let Some(value) = operand.as_vreg().filter(|&value| is_moved[value]) else {
                    continue;
                };
                if carries(function, inst, index) {
                    continue;
                }
                let vector = function.new_vreg(function.classes[value]);
                rename(&mut function.operands_mut(inst)[index], vector);
                let is_read = operand.reg().role == Role::Use;
                let [to, from] = if is_read {
                    [vector, value]
                } else {
                    [value, vector]
                }
                .map(Operand::virt);
                let copy = function.make(op::COPY, [to.defined(), from], inst.loc);
                match is_read {
                    true => function.blocks[block].push(copy),
                    false => after.push(copy),
                }
            }
            function.blocks[block].push(inst);
            function.blocks[block].extend(after);
        }
    }
}
