//! What only a value's single reader may do: take over a move between lanes, load into half of it,
//! or overwrite an addend.

use cranelift_entity::SecondaryMap;

use crate::{
    amdgpu::{
        dpp,
        registers::VECTOR,
        table::{Kind, Unit, op},
    },
    cfg::Block,
    mir::{Constraint, Function, Inst, Operand, Properties, Role, VReg},
    operands,
};

const EVERY_ROW_AND_BANK: [Operand; 2] = [Operand::Imm(15); 2];

#[derive(Clone, Copy, Default)]
struct Life {
    birth: Option<(Block, usize, Inst)>,
    reads: u32,
    last_read: Option<(Block, usize)>,
}

type Lives = SecondaryMap<VReg, Life>;

pub fn fuse(function: &mut Function) {
    let is_wanted = |inst: &Inst| {
        matches!(inst.opcode, op::WAVE_UPDATE_DPP | op::LOAD_U16_LOCAL)
            || Unit::of(function.info(*inst)) == Unit::Matrix
    };
    if !function.blocks.values().flatten().any(is_wanted) {
        return;
    }
    let mut lives = Lives::new();
    for &block in &function.layout {
        for (index, &inst) in function.blocks[block].iter().enumerate() {
            for reg in function
                .operands(inst)
                .iter()
                .filter_map(|each| each.as_reg())
            {
                match reg.vreg.expand() {
                    Some(vreg) if reg.role == Role::Use => {
                        lives[vreg].reads += 1;
                        lives[vreg].last_read = Some((block, index));
                    }
                    Some(vreg) => lives[vreg].birth = Some((block, index, inst)),
                    None => {}
                }
            }
        }
    }
    for block in function.layout.clone() {
        let mut is_taken = vec![false; function.blocks[block].len()];
        for index in 0..is_taken.len() {
            let inst = function.blocks[block][index];
            if Unit::of(function.info(inst)) == Unit::Matrix {
                overwrite_addend(function, &lives, (block, index), inst);
            } else if let Some((position, load)) = load_high_half(function, &lives, block, inst) {
                (is_taken[index], function.blocks[block][position]) = (true, load);
            } else if let Some((moved, combined)) = take_move(function, &lives, block, inst) {
                (is_taken[moved], function.blocks[block][index]) = (true, combined);
            }
        }
        let mut is_taken = is_taken.into_iter();
        function.blocks[block].retain(|_| is_taken.next() == Some(false));
    }
}

fn overwrite_addend(
    function: &mut Function,
    lives: &Lives,
    (block, position): (Block, usize),
    product: Inst,
) {
    let mut listed = function.info(product).operands.iter();
    let index = listed
        .position(|listed| Kind::of(listed) == Kind::Addend)
        .expect("a product has one");
    let operands = function.operands(product);
    let ends_here = |addend: VReg| {
        let Life {
            birth, last_read, ..
        } = lives[addend];
        // The allocator may read a word in place, and no factor may be part of the result.
        let is_part = |factor: &Operand| {
            let birth = factor.as_vreg().and_then(|factor| lives[factor].birth);
            *factor == operands[index]
                || birth.is_some_and(|(.., inst)| {
                    inst.opcode == op::SPLIT
                        && function.operands(inst).last() == Some(&operands[index])
                })
        };
        birth.is_some_and(|birth| function.loops.depth(birth.0) >= function.loops.depth(block))
            && last_read.is_some_and(|last| last.0 != block || last.1 == position)
            && !operands[1..index].iter().any(is_part)
    };
    if operands[index].as_vreg().is_some_and(ends_here)
        && let Operand::Reg(result) = &mut function.operands_mut(product)[0]
    {
        (result.role, result.constraint) = (Role::Def, Constraint::Tied(index as u8));
    }
}

/// The position of a load whose result `pack` puts above an earlier half, and one that does both.
fn load_high_half(
    function: &mut Function,
    lives: &Lives,
    block: Block,
    pack: Inst,
) -> Option<(usize, Inst)> {
    const LOW_HALVES: Operand = Operand::Imm(0x0504_0100);
    let (op::V_PERM_B32, &[result, high, low, LOW_HALVES, _]) =
        (pack.opcode, function.operands(pack))
    else {
        return None;
    };
    let [Some((mut position, load)), Some((earlier, other))] = [high, low].map(|half| {
        let life = lives[half.as_vreg()?];
        let (home, position, inst) = life.birth?;
        (home == block && life.reads == 1 && inst.opcode == op::LOAD_U16_LOCAL)
            .then_some((position, inst))
    }) else {
        return None;
    };
    if function.table[usize::from(op::DS_READ_HIGH_HALF.0)].is_pseudo() {
        return None;
    }
    if earlier > position {
        // The two change places, if they have one address register and only loads lie between.
        const FURTHEST: usize = 256;
        let only_loads = |inst: &Inst| {
            (function.info(*inst).properties - Properties::LOADS - Properties::REMATERIALIZABLE)
                .is_empty()
        };
        let between = &function.blocks[block][position..earlier];
        if between.len() > FURTHEST
            || function.operands(load)[1] != function.operands(other)[1]
            || !between.iter().all(only_loads)
        {
            return None;
        }
        function.blocks[block][position] = other;
        position = earlier;
    }
    let operands = [&[result, low], &function.operands(load)[1..]].concat();
    let mut both = function.make(op::DS_READ_HIGH_HALF, operands, load.loc);
    both.location = load.location;
    Some((position, both))
}

/// The position of the move that `reader` can make itself, and the instruction that does both.
fn take_move(
    function: &mut Function,
    lives: &Lives,
    block: Block,
    reader: Inst,
) -> Option<(usize, Inst)> {
    let row = dpp::combined_row(reader.opcode)?;
    let &[result, a, b, Operand::Imm(0)] = function.operands(reader) else {
        return None;
    };
    let (position, operands) = [[a, b], [b, a]].into_iter().find_map(|[moved, other]| {
        let life = lives[moved.as_vreg()?];
        let (_, position, inst) = life
            .birth
            .filter(|&(home, _, inst)| home == block && inst.opcode == op::WAVE_UPDATE_DPP)?;
        let &[_, old, source, control, rows, banks, bound] = function.operands(inst) else {
            return None;
        };
        // No lane may keep the old value.
        let is_whole = bound == Operand::Imm(1) && [rows, banks] == EVERY_ROW_AND_BANK;
        let is_vector = function
            .registers
            .class(function.classes[other.as_vreg()?])
            .bank
            == VECTOR;
        (life.reads == 1 && is_vector && is_whole).then_some((
            position,
            operands![result, old, source, other, control, rows, banks, bound],
        ))
    })?;
    Some((position, function.make(row, operands, reader.loc)))
}
