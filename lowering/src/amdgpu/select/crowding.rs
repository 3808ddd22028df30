//! Makes room in the loops of matrix products, whose tiles leave few registers over.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::tuples::reads;
use crate::{
    amdgpu::{
        registers::VECTOR,
        table::{Kind, Unit, op},
    },
    cfg::Block,
    mir::{Function, Inst, Operand, Role, VReg},
};

/// A block that finds so many vector registers taken as it starts is likely to spill.
const CROWDED: u32 = 176;
/// So many values that differ from one other by a constant are not worth keeping.
const SMALLEST_FAMILY: u32 = 4;

pub type Births = SecondaryMap<VReg, Option<(Block, Inst)>>;

pub fn relieve(function: &mut Function) {
    if let Some((births, taken)) = survey(function) {
        if taken >= CROWDED {
            recompute_offsets(function, &births);
        }
        build_factors_once(function, &births);
    }
}

/// Where each value is made, and the most vector registers that any block of products in a loop
/// finds taken as it starts.
pub fn survey(function: &Function) -> Option<(Births, u32)> {
    let is_product = |&inst: &Inst| Unit::of(function.info(inst)) == Unit::Matrix;
    let mut blocks = function.layout.clone();
    blocks.retain(|&block| {
        function.loops.depth(block) > 0 && function.blocks[block].iter().any(is_product)
    });
    if blocks.is_empty() {
        return None;
    }
    let mut births = Births::with_capacity(function.classes.len());
    for &block in &function.layout {
        for &inst in &function.blocks[block] {
            let registers = function
                .operands(inst)
                .iter()
                .filter_map(|operand| operand.as_reg());
            for vreg in registers
                .filter(|reg| reg.role != Role::Use)
                .filter_map(|reg| reg.vreg.expand())
            {
                births[vreg] = Some((block, inst));
            }
        }
    }
    let taken = blocks
        .iter()
        .map(|&block| taken_at_start(function, &births, block));
    taken.max().map(|taken| (births, taken))
}

/// The registers of a block's phis, and of what it reads from elsewhere.
fn taken_at_start(function: &Function, births: &Births, block: Block) -> u32 {
    let is_foreign = |&vreg: &VReg| {
        births[vreg].is_some_and(|(home, inst)| home != block || inst.opcode == op::PHI)
    };
    let code = function.blocks[block]
        .iter()
        .filter(|inst| inst.opcode != op::PHI);
    let mut inputs: Vec<VReg> = code
        .flat_map(|&inst| reads(function, inst))
        .filter(is_foreign)
        .collect();
    inputs.sort_unstable();
    inputs.dedup();
    let classes = inputs
        .into_iter()
        .map(|vreg| function.registers.class(function.classes[vreg]));
    classes
        .filter(|class| class.bank == VECTOR)
        .map(|class| u32::from(class.size))
        .sum()
}

/// Rematerialization: each block works out `x + constant` anew, so that only `x` lives long.
fn recompute_offsets(function: &mut Function, births: &Births) {
    let base_of = |function: &Function, inst: Inst| match (inst.opcode, function.operands(inst)) {
        (op::V_OR_B32 | op::V_XOR_B32 | op::V_ADD_U32, [_, Operand::Imm(_), base, _]) => {
            base.as_vreg()
        }
        _ => None,
    };
    let mut families = SecondaryMap::<VReg, u32>::new();
    for base in function
        .blocks
        .values()
        .flatten()
        .filter_map(|&inst| base_of(function, inst))
    {
        families[base] += 1;
    }
    let mut copies = FxHashMap::default();
    for block in function.layout.clone() {
        copies.clear();
        for inst in std::mem::take(&mut function.blocks[block]) {
            for index in (0..function.operands(inst).len()).filter(|_| inst.opcode != op::PHI) {
                if let Some(vreg) = function.operands(inst)[index].as_vreg()
                    && let Some((_, original)) = births[vreg].filter(|birth| birth.0 != block)
                    && base_of(function, original)
                        .is_some_and(|base| families[base] >= SMALLEST_FAMILY)
                {
                    let copy = *copies.entry(vreg).or_insert_with(|| {
                        let mut operands =
                            SmallVec::<[Operand; 4]>::from_slice(function.operands(original));
                        let copy = function.new_vreg(function.classes[vreg]);
                        operands[0] = Operand::virt(copy).defined();
                        let made = function.make(original.opcode, operands, original.loc);
                        function.blocks[block].push(made);
                        copy
                    });
                    rename(&mut function.operands_mut(inst)[index], copy);
                }
            }
            function.blocks[block].push(inst);
        }
    }
}

pub fn rename(operand: &mut Operand, vreg: VReg) {
    if let Operand::Reg(reg) = operand {
        reg.vreg = vreg.into();
    }
}

/// Puts a factor together where its words are made. It is then never copied, and spills whole.
fn build_factors_once(function: &mut Function, births: &Births) {
    let mut built = FxHashMap::<SmallVec<[VReg; 8]>, VReg>::default();
    let mut additions = Vec::new();
    for block in function.layout.clone() {
        for position in 0..function.blocks[block].len() {
            let product = function.blocks[block][position];
            let info = function.info(product);
            let listed = info
                .operands
                .iter()
                .enumerate()
                .filter(|_| Unit::of(info) == Unit::Matrix);
            for (index, _) in
                listed.filter(|(_, each)| each.role == Role::Use && Kind::of(each) != Kind::Addend)
            {
                let factor = function.operands(product)[index].as_vreg();
                let Some((factor, (_, collect))) =
                    factor.and_then(|factor| Some((factor, births[factor]?)))
                else {
                    continue;
                };
                let words: SmallVec<[VReg; 8]> = reads(function, collect).collect();
                let home_of = |word: VReg| births[word].map(|birth| birth.0);
                if collect.opcode == op::COLLECT
                    && let Some(home) = home_of(words[0])
                    && function.loops.depth(home) == 0
                    && home != block
                    && words.iter().all(|&word| home_of(word) == Some(home))
                {
                    let early = *built.entry(words).or_insert_with_key(|words| {
                        let early = function.new_vreg(function.classes[factor]);
                        let operands = [Operand::virt(early).defined()]
                            .into_iter()
                            .chain(words.iter().map(|&word| Operand::virt(word)));
                        additions.push((home, function.make(op::COLLECT, operands, collect.loc)));
                        early
                    });
                    rename(&mut function.operands_mut(product)[index], early);
                }
            }
        }
    }
    for (home, collect) in additions {
        let end = function.terminators_start(home);
        function.blocks[home].insert(end, collect);
    }
}
