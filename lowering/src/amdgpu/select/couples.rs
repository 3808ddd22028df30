//! Puts the operands of like operations on singles side by side, so that finishing can pack them.
//!
//! A couple is only a `COLLECT` of two words and a `SPLIT`, after which they stay where they are.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use smallvec::SmallVec;

use crate::{
    amdgpu::{
        registers::class,
        table::{modifier, op},
    },
    cfg::Block,
    mir::{Function, Inst, Operand, Role, VReg},
};

/// How many instructions are searched for a partner.
const REACH: usize = 24;

#[derive(Clone, Copy, Default)]
struct Word {
    birth: Option<(Block, usize, Inst)>,
    /// The index of its first reader in that block.
    first_read: Option<usize>,
    /// The other word of its even pair.
    mate: PackedOption<VReg>,
    /// Whether some tuple decides its register.
    is_placed: bool,
}

struct Couples<'a> {
    function: &'a Function,
    words: SecondaryMap<VReg, Word>,
    made: Vec<[VReg; 2]>,
}

/// How many sources an instruction has, if it has a packed twin.
fn source_count(function: &Function, inst: Inst) -> Option<usize> {
    let count = match inst.opcode {
        op::V_FMA_F32 => 3,
        op::V_MUL_F32 | op::V_ADD_F32 | op::V_SUB_F32 => 2,
        _ => return None,
    };
    let negations = if count == 3 { modifier::NEGATIONS } else { 0 };
    (function.operands(inst)[count + 1].imm() & !negations == 0).then_some(count)
}

pub fn form(function: &mut Function) {
    let mut code = function.blocks.values().flatten();
    if code
        .by_ref()
        .filter(|&&inst| source_count(function, inst).is_some())
        .nth(1)
        .is_none()
    {
        return;
    }
    let mut couples = Couples {
        function,
        words: SecondaryMap::with_capacity(function.classes.len()),
        made: Vec::new(),
    };
    function
        .layout
        .iter()
        .for_each(|&block| couples.survey(block));
    function
        .layout
        .iter()
        .for_each(|&block| couples.choose(block));
    let Couples { words, made, .. } = couples;
    insert(function, &words, made);
}

impl Couples<'_> {
    fn survey(&mut self, block: Block) {
        let function = self.function;
        for (index, &inst) in function.blocks[block].iter().enumerate() {
            let operands = function.operands(inst);
            for reg in operands.iter().filter_map(|operand| operand.as_reg()) {
                let Some(vreg) = reg.vreg.expand() else {
                    continue;
                };
                let word = &mut self.words[vreg];
                if reg.role != Role::Use {
                    word.birth = Some((block, index, inst));
                } else if word.birth.is_some_and(|birth| birth.0 == block) {
                    word.first_read.get_or_insert(index);
                }
            }
            let parts = match inst.opcode {
                op::COLLECT => &operands[1..],
                op::SPLIT => &operands[..operands.len() - 1],
                _ => continue,
            };
            let parts = || parts.iter().filter_map(|part| part.as_vreg());
            let are_words =
                parts().all(|part| matches!(function.classes[part], class::V32 | class::S32));
            parts().for_each(|part| self.words[part].is_placed = true);
            for (a, b) in parts().step_by(2).zip(parts().skip(1).step_by(2)) {
                if are_words && self.words[a].mate.is_none() && self.words[b].mate.is_none() {
                    self.marry([a, b]);
                }
            }
        }
    }

    fn marry(&mut self, [a, b]: [VReg; 2]) {
        (self.words[a].mate, self.words[b].mate) = (b.into(), a.into());
    }

    fn choose(&mut self, block: Block) {
        let function = self.function;
        let code = &function.blocks[block];
        let mut is_taken = vec![false; code.len()];
        for (index, &first) in code.iter().enumerate() {
            let Some(count) = source_count(function, first).filter(|_| !is_taken[index]) else {
                continue;
            };
            let Some(result) = function.operands(first)[0].as_vreg() else {
                continue;
            };
            let end = self.words[result]
                .first_read
                .unwrap_or(code.len())
                .min(index + REACH);
            let candidates = (index + 1..end).filter(|&other| {
                code[other].opcode == first.opcode
                    && !is_taken[other]
                    && source_count(function, code[other]).is_some()
            });
            let best = candidates
                .filter_map(|other| Some((other, self.needs([first, code[other]], count)?)))
                .min_by_key(|(_, needs)| needs.len());
            if let Some((other, needs)) = best {
                is_taken[other] = true;
                needs.into_iter().for_each(|couple| self.make(couple));
            }
        }
    }

    /// The couples that two instructions lack, if they can all be made.
    fn needs(&self, insts: [Inst; 2], count: usize) -> Option<SmallVec<[[VReg; 2]; 4]>> {
        let mut needs = SmallVec::<[[VReg; 2]; 4]>::new();
        for index in 0..=count {
            let [a, b] = insts.map(|inst| self.function.operands(inst)[index]);
            if a == b {
                continue;
            }
            let couple = [a.as_vreg()?, b.as_vreg()?];
            if self.words[couple[0]].mate.expand() != Some(couple[1]) && !needs.contains(&couple) {
                let is_new = !needs
                    .as_flattened()
                    .iter()
                    .any(|word| couple.contains(word));
                needs.push(Some(couple).filter(|&couple| is_new && self.can_make(couple))?);
            }
        }
        Some(needs)
    }

    /// What a loop's two phis start as, which decides their registers.
    fn starts(&self, couple: [VReg; 2]) -> Option<[VReg; 2]> {
        let [a, b] = couple.map(|phi| {
            let (block, _, inst) = self.words[phi]
                .birth
                .filter(|birth| birth.2.opcode == op::PHI)?;
            let id = self.function.loops.headed_by(block)?;
            let mut inputs = self
                .function
                .cfg
                .predecessors(block)
                .iter()
                .zip(&self.function.operands(inst)[1..]);
            inputs
                .find(|&(&from, _)| !self.function.loops.contains(id, from))?
                .1
                .as_vreg()
        });
        Some([a?, b?])
    }

    fn can_make(&self, couple: [VReg; 2]) -> bool {
        const DEEPEST_NEST: usize = 4;
        let mut chain =
            std::iter::successors(Some(couple), |&couple| self.starts(couple)).take(DEEPEST_NEST);
        let mut is_defined = false;
        chain.all(|couple| {
            let [a, b] = couple.map(|word| self.words[word]);
            let is_free = |word: Word| word.mate.is_none() && !word.is_placed;
            is_defined = [a, b].iter().all(|word| {
                word.birth
                    .is_some_and(|birth| !matches!(birth.2.opcode, op::PHI | op::ENTRY))
            });
            couple[0] != couple[1]
                && couple
                    .iter()
                    .all(|&word| self.function.classes[word] == class::V32)
                && is_free(a)
                && is_free(b)
                && a.birth.map(|birth| birth.0) == b.birth.map(|birth| birth.0)
        }) && is_defined
    }

    fn make(&mut self, mut couple: [VReg; 2]) {
        self.marry(couple);
        while let Some(starts) = self.starts(couple) {
            couple = starts;
            self.marry(couple);
        }
        // A sum takes the place of its addend.
        let addends = couple.map(|word| {
            let (.., inst) = self.words[word]
                .birth
                .filter(|birth| birth.2.opcode == op::V_FMA_F32)?;
            self.function.operands(inst)[3].as_vreg()
        });
        if !matches!(addends, [Some(a), Some(b)] if self.words[a].mate.expand() == Some(b)) {
            self.made.push(couple);
        }
    }
}

/// The words get new names up to their couple, which then defines the old ones.
fn insert(function: &mut Function, words: &SecondaryMap<VReg, Word>, mut made: Vec<[VReg; 2]>) {
    let place = |couple: &[VReg; 2]| {
        let [a, b] = couple.map(|word| words[word].birth.expect("it was checked"));
        (a.0, a.1.max(b.1))
    };
    made.sort_by_key(place);
    let mut early = SecondaryMap::<VReg, PackedOption<VReg>>::new();
    for couples in made.chunk_by(|a, b| place(a).0 == place(b).0) {
        let block = place(&couples[0]).0;
        for &word in couples.as_flattened() {
            early[word] = function.new_vreg(class::V32).into();
        }
        let (mut couples, mut code) = (couples.iter().peekable(), Vec::new());
        for (index, inst) in std::mem::take(&mut function.blocks[block])
            .into_iter()
            .enumerate()
        {
            for operand in function
                .operands_mut(inst)
                .iter_mut()
                .filter(|_| inst.opcode != op::PHI)
            {
                if let Operand::Reg(reg) = operand
                    && let Some(name) = reg.vreg.expand().and_then(|word| early[word].expand())
                {
                    reg.vreg = name.into();
                }
            }
            code.push(inst);
            while let Some(couple) = couples.next_if(|&couple| place(couple).1 == index) {
                let pair = Operand::virt(function.new_vreg(class::V64));
                let [a, b] =
                    couple.map(|word| Operand::virt(early[word].take().expect("it was named")));
                let [low, high] = couple.map(|word| Operand::virt(word).defined());
                code.push(function.make(op::COLLECT, [pair.defined(), a, b], inst.loc));
                code.push(function.make(op::SPLIT, [low, high, pair], inst.loc));
            }
        }
        function.blocks[block] = code;
    }
}
