//! The one walk over a function, which replaces each instruction that is not legal.
//!
//! It follows the dominator tree, so an instruction's operands are legal values or bundles by the
//! time that it is reached. Only phis wait until the end for theirs.

use std::sync::Arc;

use dialects::{IntCondition, Op, Type};
use smallvec::SmallVec;

use super::{
    builder::Legalizer,
    check::Accepted,
    lanes::{as_insertion, continues_chain},
    machine::Machine,
    masks::MaskWidths,
    parts::Values,
};
use crate::{
    Result,
    cfg::{Block, Dominators, Order},
    ir::{Function, Opcode, Signature, SwitchId, SwitchTable, Value},
};

struct Sweep<'a> {
    build: Legalizer<'a>,
    /// The function's own, as it was.
    signature: Arc<Signature>,
    has_new_signature: bool,
    mask_widths: MaskWidths,
    accepted: Accepted<'a>,
    /// Each phi of an illegal type, with the bundle of phis that replaces it.
    phis: Vec<(Value, Value)>,
}

pub fn sweep(function: &mut Function, machine: Machine) -> Result<()> {
    let dominators = Dominators::new(function.cfg(), &Order::new(function.cfg()));
    let mut sweep = Sweep {
        signature: function.signature.clone(),
        has_new_signature: !machine.accepts_signature(&function.signature),
        mask_widths: MaskWidths::new(function, machine),
        accepted: Accepted::new(machine),
        phis: Vec::new(),
        build: Legalizer::new(function, machine, &dominators),
    };
    for &block in dominators.preorder() {
        let mut next = match block {
            Block::ENTRY if sweep.has_new_signature => sweep.replace_parameters(),
            _ => sweep.build.function.first(block),
        };
        while let Some(value) = next {
            next = sweep.visit(value);
            if let Some(error) = sweep.build.error.take() {
                return Err(error);
            }
        }
    }
    sweep.finish_phis();
    function.remove_unused();
    Ok(())
}

impl Sweep<'_> {
    /// Gives the instruction after the parameters.
    fn replace_parameters(&mut self) -> Option<Value> {
        let function = &*self.build.function;
        let index = |value| match function.opcode(value) {
            Opcode::Parameter(index) => Some((index as usize, value)),
            _ => None,
        };
        let old: Vec<_> = function
            .instructions(Block::ENTRY)
            .map_while(index)
            .collect();
        let next = function.instructions(Block::ENTRY).nth(old.len())?;
        self.build.move_before(next);
        self.build.function.signature = self.build.machine.legal_signature(&self.signature);
        let values = self.build.receive_parameters(&self.signature);
        for (index, parameter) in old {
            self.replace(parameter, values[index]);
        }
        Some(next)
    }

    fn replace(&mut self, old: Value, new: Value) {
        self.build.function.replace_uses(old, new);
        self.build.function.remove(old);
    }

    /// Gives the next instruction to visit.
    fn visit(&mut self, value: Value) -> Option<Value> {
        let build = &mut self.build;
        let function = &*build.function;
        let (opcode, ty, next) = (
            function.opcode(value),
            function.ty(value),
            function.next(value),
        );
        let stays = match opcode {
            Opcode::Return => !self.has_new_signature,
            Opcode::Pure(Op::InsertLane) => continues_chain(function, value),
            // These may fold with the moves that their operands now come from.
            Opcode::Pure(Op::ExtractLane | Op::Shuffle | Op::Slice | Op::Concat) => false,
            _ => self.accepted.check(function, value),
        };
        if stays {
            return next;
        }
        build.move_before(value);
        if let Opcode::Pure(op) = opcode
            && build.split_in_place(value, op)
        {
            return next;
        }
        let function = &*build.function;
        let (operands, flags) = (
            Values::from_slice(function.operands(value)),
            function.flags(value),
        );
        let is_mask = build.machine.is_mask(ty);
        build.wanted_mask_bits = is_mask.then(|| self.mask_widths.of(value)).flatten();
        let new = match opcode {
            Opcode::Pure(_) if as_insertion(build.function, value).is_some() => {
                build.lower_chain(value)
            }
            Opcode::Pure(op) => build.build_flagged(op, ty, &operands, flags),
            Opcode::Load(access) => build.load(ty, operands[0], 0, access),
            Opcode::Store(access) => {
                build.store(operands[1], operands[0], 0, access);
                build.function.remove(value);
                return next;
            }
            Opcode::Phi => {
                let new = build.assemble(ty, &mut |build, ty| build.place(Opcode::Phi, ty, &[]));
                build.function.replace_uses(value, new);
                self.phis.push((value, new));
                return next;
            }
            Opcode::Call(id) => {
                let old: SmallVec<[_; 2]> = build.function.call_results(value).collect();
                let next = old
                    .last()
                    .map_or(next, |&(_, last)| build.function.next(last));
                let results = build.call(build.function.calls[id].clone(), &operands);
                for (index, result) in old {
                    self.replace(result, results[index]);
                }
                self.build.function.remove(value);
                return next;
            }
            Opcode::Return => {
                let leaves = build.send(&operands, &self.signature.results);
                build.function.set_operands(value, &leaves);
                return next;
            }
            Opcode::Switch(id) => {
                self.lower_switch(value, id);
                return next;
            }
            _ if let Some(part) = build.machine.masked_part(build.function, value) => {
                let Some(loaded) = build.access_masked(value, part) else {
                    build.function.remove(value);
                    return next;
                };
                loaded
            }
            _ => build.fail(ty, format!("this target cannot update {ty} atomically")),
        };
        self.replace(value, new);
        next
    }

    fn lower_switch(&mut self, switch: Value, id: SwitchId) {
        let build = &mut self.build;
        let key = build.function.operand(switch, 0);
        let bits = build.ty(key).lane_bits().next_power_of_two().max(32);
        let mut key = build.resize(key, bits, Op::ZExt);
        let supports = |ty| {
            build
                .machine
                .rules
                .supports(Opcode::Switch(id), Type::VOID, ty)
        };
        if bits > 64 || !supports(Type::int(bits)) {
            // The key becomes the number of its successor.
            let cases = build.function.switches[id].cases.clone();
            let mut successor = build.function.bits(Type::I32, 0);
            for &(case, to) in &cases {
                let is_case = build.compare_bits(IntCondition::Eq, key, case);
                let to = build.function.bits(Type::I32, to.into());
                successor = build.select(is_case, to, successor);
            }
            let highest = cases.iter().map(|&(_, to)| to).max().unwrap_or(0);
            let cases = (1..=highest).map(|to| (to.into(), to)).collect();
            let table = build.function.switches.push(SwitchTable { cases });
            build.function.set_opcode(switch, Opcode::Switch(table));
            key = successor;
        }
        build.function.set_operand(switch, 0, key);
    }

    fn finish_phis(&mut self) {
        let build = &mut self.build;
        for (old, new) in std::mem::take(&mut self.phis) {
            let block = build.function.block_of(old).expect("a phi is in a block");
            let is_mask = build.machine.is_mask(build.ty(old));
            let new = if is_mask { build.part(new, 0) } else { new };
            let mut phis = Values::new();
            build.collect_leaves(new, &mut phis);
            for index in 0..build.function.operands(old).len() {
                let mut input = build.function.operand(old, index);
                if is_mask {
                    let from = build.function.cfg().predecessors(block)[index];
                    build.move_before(build.function.terminator(from));
                    input = build.resize(input, build.ty(new).lane_bits(), Op::SExt);
                }
                let mut inputs = Values::new();
                build.collect_leaves(input, &mut inputs);
                for (&phi, input) in phis.iter().zip(inputs) {
                    build.function.push_operand(phi, input);
                }
            }
            build.function.remove(old);
        }
    }
}
