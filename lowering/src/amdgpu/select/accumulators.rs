//! Keeps a sum of matrix products, or what a wide load gave, in one tuple from block to block.
//!
//! The SSA has a phi for each word. Those that feed a product, or that take its or a load's result, become one.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{
    amdgpu::table::{Kind, Unit, op},
    cfg::Block,
    mir::{Function, Inst, Operand, Properties, RegClass, Role, VReg},
};

type Words = SmallVec<[VReg; 16]>;

#[derive(Default)]
struct Sums {
    /// For the words that are phis still.
    phis: SecondaryMap<VReg, Option<(Block, Inst)>>,
    /// A word's place in a product's result, or in a merged phi.
    places: SecondaryMap<VReg, Option<(VReg, usize)>>,
    /// The phis that read each word, each with its column.
    readers: SecondaryMap<VReg, SmallVec<[(VReg, usize); 2]>>,
    /// Words that stand together in some tuple of this class.
    pending: Vec<(RegClass, Words)>,
}

fn registers(operands: &[Operand]) -> Words {
    operands
        .iter()
        .map(|operand| operand.as_vreg().expect("they are all virtual"))
        .collect()
}

pub fn merge_phis(function: &mut Function) {
    let code = || {
        (function.layout.iter()).flat_map(|&block| {
            function.blocks[block]
                .iter()
                .map(move |&inst| (block, inst))
        })
    };
    let mut is_sum = SecondaryMap::<VReg, bool>::new();
    for (_, inst) in code().filter(|&(_, inst)| Unit::of(function.info(inst)) == Unit::Matrix) {
        for (listed, operand) in function
            .info(inst)
            .operands
            .iter()
            .zip(function.operands(inst))
        {
            if let Some(vreg) = operand
                .as_vreg()
                .filter(|_| listed.role != Role::Use || Kind::of(listed) == Kind::Addend)
            {
                is_sum[vreg] = true;
            }
        }
    }
    let is_phi = |(_, inst): (Block, Inst)| inst.opcode == op::PHI;
    if !code().any(is_phi) && is_sum.is_empty() {
        return;
    }
    // Moving a loaded word would have to wait for it.
    for (_, inst) in code().filter(|&(_, inst)| Unit::of(function.info(inst)) == Unit::VectorMemory)
    {
        if let Some(result) = function
            .operands(inst)
            .first()
            .and_then(|first| first.as_vreg())
            .filter(|_| function.info(inst).properties == Properties::LOADS)
        {
            is_sum[result] = true;
        }
    }
    let (mut sums, mut splits) = (Sums::default(), Vec::new());
    for (block, inst) in
        code().filter(|(_, inst)| matches!(inst.opcode, op::PHI | op::COLLECT | op::SPLIT))
    {
        match (inst.opcode, &registers(function.operands(inst))[..]) {
            (op::PHI, &[phi, ref inputs @ ..]) => {
                sums.phis[phi] = Some((block, inst));
                (0..)
                    .zip(inputs)
                    .for_each(|(column, &input)| sums.readers[input].push((phi, column)));
            }
            (op::COLLECT, &[tuple, ref words @ ..]) if is_sum[tuple] => {
                sums.pending.push((function.classes[tuple], words.into()))
            }
            (op::SPLIT, &[ref words @ .., tuple])
                if is_sum[tuple]
                    && words.len()
                        == usize::from(function.registers.class(function.classes[tuple]).size) =>
            {
                splits.push((tuple, Words::from(words)))
            }
            _ => {}
        }
    }
    for (tuple, words) in splits {
        sums.note_split(function.classes[tuple], tuple, &words);
    }
    while let Some((class, words)) = sums.pending.pop() {
        sums.merge(function, class, &words);
    }
    sums.reuse_tuples(function);
}

impl Sums {
    fn note_split(&mut self, class: RegClass, tuple: VReg, words: &[VReg]) {
        (0..)
            .zip(words)
            .for_each(|(index, &word)| self.places[word] = Some((tuple, index)));
        for &(first, column) in &self.readers[words[0]] {
            let home = |phi: VReg| self.phis[phi].map(|(block, _)| block);
            let beside = |&word: &VReg| {
                let mut readers = self.readers[word].iter();
                Some(
                    readers
                        .find(|&&(phi, own)| own == column && home(phi) == home(first))?
                        .0,
                )
            };
            let phis: Option<Words> = words.iter().map(beside).collect();
            self.pending.extend(phis.map(|phis| (class, phis)));
        }
    }

    /// Does nothing unless the words are different phis of one block.
    fn merge(&mut self, function: &mut Function, class: RegClass, words: &[VReg]) {
        let Some(phis) = words
            .iter()
            .map(|&word| self.phis[word])
            .collect::<Option<Vec<_>>>()
        else {
            return;
        };
        let (block, loc) = (phis[0].0, phis[0].1.loc);
        let is_word = |&word: &VReg| {
            function.registers.class(function.classes[word]).bank
                == function.registers.class(class).bank
        };
        if phis.iter().any(|phi| phi.0 != block)
            || !words.iter().all(is_word)
            || (1..words.len()).any(|index| words[..index].contains(&words[index]))
        {
            return;
        }
        let tuple = function.new_vreg(class);
        let mut operands = vec![Operand::virt(tuple).defined()];
        for (column, from) in (1..).zip(function.cfg.predecessors(block).to_vec()) {
            let inputs: Vec<Operand> = phis
                .iter()
                .map(|&(_, phi)| function.operands(phi)[column])
                .collect();
            let whole = Operand::virt(function.new_vreg(class));
            self.pending.push((class, registers(&inputs)));
            let collect = function.make(
                op::COLLECT,
                [whole.defined()].into_iter().chain(inputs),
                loc,
            );
            let end = function.terminators_start(from);
            function.blocks[from].insert(end, collect);
            operands.push(whole);
        }
        let parts = words.iter().map(|&word| Operand::virt(word).defined());
        let merged = [
            function.make(op::PHI, operands, loc),
            function.make(op::SPLIT, parts.chain([tuple.into()]), loc),
        ];
        let mut code = std::mem::take(&mut function.blocks[block]);
        code.retain(|&inst| {
            inst.opcode != op::PHI || !words.contains(&registers(&function.operands(inst)[..1])[0])
        });
        let count = code
            .iter()
            .take_while(|inst| inst.opcode == op::PHI)
            .count();
        code.splice(count..count, merged);
        function.blocks[block] = code;
        words.iter().for_each(|&word| self.phis[word] = None);
        self.note_split(class, tuple, words);
    }

    /// Has the readers of a sum that is only put together again read the one that was split.
    fn reuse_tuples(&self, function: &mut Function) {
        let mut originals = SecondaryMap::<VReg, Option<VReg>>::new();
        for &inst in function
            .blocks
            .values()
            .flatten()
            .filter(|inst| inst.opcode == op::COLLECT)
        {
            let all = registers(function.operands(inst));
            originals[all[0]] = self.places[all[1]]
                .map(|(tuple, _)| tuple)
                .filter(|&tuple| {
                    function.classes[tuple] == function.classes[all[0]]
                        && (0..)
                            .zip(&all[1..])
                            .all(|(index, &word)| self.places[word] == Some((tuple, index)))
                });
        }
        for &inst in function.blocks.values().flatten() {
            for operand in &mut function.operand_pool[inst] {
                if let Operand::Reg(reg) = operand
                    && reg.role == Role::Use
                    && let Some(original) = reg.vreg.expand().and_then(|vreg| originals[vreg])
                {
                    reg.vreg = original.into();
                }
            }
        }
    }
}
