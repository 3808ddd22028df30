//! Estimates what is left of a callee once it has one call's arguments.

use dialects::{Op, semantics};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::CALL_OVERHEAD;
use crate::{
    cfg::Block,
    ir::{Callee, Function, Opcode, Value},
};

/// What the call shows about one of the callee's values.
#[derive(Clone, Copy, PartialEq)]
enum Known {
    Bits(u128),
    /// A fixed place in one of the caller's slots, which may then become a register.
    InSlot,
    Symbol,
}

struct Estimate<'a> {
    callee: &'a Function,
    known: FxHashMap<Value, Known>,
}

/// Whether at most `limit` instructions are left.
pub(super) fn is_within(limit: usize, caller: &Function, call: Value, callee: &Function) -> bool {
    let mut estimate = Estimate {
        callee,
        known: FxHashMap::default(),
    };
    let (mut pending, mut is_seen) = (vec![Block::ENTRY], FxHashSet::default());
    let mut left = 0;
    while let Some(block) = pending.pop() {
        for value in callee.instructions(block) {
            let known = match callee.opcode(value) {
                Opcode::Parameter(index) => argument(caller, caller.operand(call, index as usize)),
                _ => estimate.fold(value),
            };
            match known {
                Some(known) => _ = estimate.known.insert(value, known),
                None => left += estimate.size(value),
            }
        }
        if left > limit {
            return false;
        }
        let (end, successors) = (callee.terminator(block), callee.cfg().successors(block));
        let tested = (successors.len() > 1).then(|| estimate.bits(callee.operand(end, 0)));
        let taken = match (callee.opcode(end), tested.flatten()) {
            (Opcode::Switch(id), Some(bits)) => {
                &[successors[callee.switches[id].successor_for(bits)]]
            }
            (_, Some(bits)) => &[successors[usize::from(bits == 0)]],
            _ => successors,
        };
        pending.extend(taken.iter().filter(|&&to| is_seen.insert(to)));
    }
    true
}

fn argument(caller: &Function, value: Value) -> Option<Known> {
    let base = match caller.matches(value, Op::PtrAdd) {
        Some([base, offset]) if caller.as_bits(offset).is_some() => base,
        _ => value,
    };
    match caller.opcode(base) {
        Opcode::Slot(_) => Some(Known::InSlot),
        Opcode::Symbol(_) => Some(Known::Symbol),
        _ => caller.as_bits(value).map(Known::Bits),
    }
}

impl Estimate<'_> {
    fn bits(&self, value: Value) -> Option<u128> {
        match self.known.get(&value) {
            Some(&Known::Bits(bits)) => Some(bits),
            _ => self.callee.as_bits(value),
        }
    }

    fn fold(&self, value: Value) -> Option<Known> {
        let callee = self.callee;
        let op = callee.op(value).filter(|op| op.info().lanewise)?;
        let operands = callee.operands(value);
        if op == Op::PtrAdd && self.known.get(&operands[0]) == Some(&Known::InSlot) {
            return self.bits(operands[1]).map(|_| Known::InSlot);
        }
        let typed = |&operand: &Value| Some((callee.ty(operand), self.bits(operand)?));
        let constants: SmallVec<[_; 3]> = operands.iter().map(typed).collect::<Option<_>>()?;
        semantics::evaluate_lane(op, callee.ty(value), &constants).map(Known::Bits)
    }

    fn size(&self, value: Value) -> usize {
        let (callee, operands) = (self.callee, self.callee.operands(value));
        let is =
            |operand: Option<&Value>, what| operand.and_then(|v| self.known.get(v)) == Some(&what);
        match callee.opcode(value) {
            Opcode::Parameter(_) | Opcode::CallResult(_) | Opcode::Phi => 0,
            Opcode::Jump | Opcode::Return | Opcode::Unreachable => 0,
            Opcode::Pure(Op::Trunc | Op::ZExt | Op::Bitcast | Op::Freeze | Op::IntToPtr) => 0,
            Opcode::Pure(Op::PtrAdd) => self.bits(operands[1]).is_none().into(),
            Opcode::Load(_) | Opcode::Store(_) if is(operands.first(), Known::InSlot) => 0,
            Opcode::Branch | Opcode::Switch(_) if self.bits(operands[0]).is_some() => 0,
            Opcode::Switch(id) => 2 + callee.switches[id].cases.len().min(8),
            // It will be a direct call, which may be inlined in turn.
            Opcode::Call(id)
                if callee.calls[id].callee == Callee::Indirect
                    && is(operands.last(), Known::Symbol) =>
            {
                0
            }
            Opcode::Call(_) => CALL_OVERHEAD + operands.len(),
            _ => 1,
        }
    }
}
