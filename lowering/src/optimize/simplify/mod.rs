//! Instruction combining and CSE: one sweep in dominator order that folds, applies the rules, and
//! merges equal instructions.
//!
//! Operands are final by the time their user is reached. What a fold builds is visited in turn,
//! which takes each instruction to its fixed point. Every fold here makes the program smaller, or
//! moves it towards one canonical form: constants on the right, and outermost in an address. Float
//! arithmetic is left to `dialects::rules`.

mod address;
mod arithmetic;
mod bitwise;
mod bytes;
mod cast;
mod compare;
mod facts;
mod folder;
mod lanes;
mod library;
mod memory;
mod ordering;
mod saturation;
mod select;
mod shuffle;

use dialects::{Op, rules};
use smallvec::SmallVec;

use super::{ConstantData, Context, branches, numbering::Numbering};
use crate::{
    analysis::{block_of_use, is_pure},
    cfg::{Block, Dominators},
    ir::{Builder, CallId, Callee, Function, Opcode, Value},
};
use facts::Facts;
use folder::Folder;
use memory::Memory;

/// It keeps the work on a branch constant.
const MOST_USES_SEARCHED: usize = 16;

/// Whether addresses may still change shape.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Addresses {
    Free,
    /// Strength reduction has chosen their registers.
    Settled,
}

/// Simplifies the blocks that `wanted` accepts. Returns whether an edge was removed, which may
/// leave unreachable blocks behind.
pub(super) fn run(
    function: &mut Function,
    dominators: &Dominators,
    context: &Context,
    addresses: Addresses,
    wanted: impl Fn(Block) -> bool,
) -> bool {
    let mut sweep = Sweep {
        context,
        dominators,
        addresses,
        numbering: Numbering::new(function),
        facts: Facts::default(),
        memory: Memory::new(function),
        visited: vec![false; function.cfg().block_count()],
        pending: Vec::with_capacity(function.value_count().min(1 << 12)),
        removed_edge: false,
    };
    for &block in dominators.preorder() {
        if !sweep.is_reachable(function, block) {
            function.remove_edges_from(block);
            function.set_opcode(function.terminator(block), Opcode::Unreachable);
            continue;
        }
        sweep.facts.enter(function, dominators, block);
        if wanted(block) {
            sweep.memory.enter(function, dominators, block);
            sweep.simplify_block(function, block);
            sweep.memory.leave(block);
        }
        sweep.visited[block.as_u32() as usize] = true;
    }
    sweep.removed_edge
}

struct Sweep<'a> {
    context: &'a Context<'a>,
    dominators: &'a Dominators,
    addresses: Addresses,
    numbering: Numbering,
    facts: Facts,
    memory: Memory,
    /// The reachable blocks that are done.
    visited: Vec<bool>,
    /// What is left of the current block, last first.
    pending: Vec<Value>,
    removed_edge: bool,
}

impl Sweep<'_> {
    fn is_visited(&self, block: Block) -> bool {
        self.visited[block.as_u32() as usize]
    }

    /// False if the branches folded so far have plainly cut `block` off.
    fn is_reachable(&self, function: &Function, block: Block) -> bool {
        let Some(parent) = self.dominators.parent(block) else {
            return true;
        };
        let mut predecessors = function.cfg().predecessors(block).iter();
        self.is_visited(parent) && predecessors.any(|&p| !self.dominators.dominates(block, p))
    }

    fn simplify_block(&mut self, function: &mut Function, block: Block) {
        self.pending.extend(function.instructions(block));
        self.pending.reverse();
        while let Some(value) = self.pending.pop() {
            if function.block_of(value).is_none() {
                continue;
            }
            if function.is_dead(value) {
                function.remove_if_dead(value);
                continue;
            }
            let first_new = function.value_count() as u32;
            match self.simplify(function, value, block) {
                Some(replacement) if replacement == value => self.pending.push(value),
                Some(replacement) => self.replace(function, value, replacement, first_new),
                None => {}
            }
        }
    }

    /// Replaces `root`, and sees to the values that were built for that.
    fn replace(&mut self, function: &mut Function, root: Value, new: Value, first_new: u32) {
        let queued = self.pending.len();
        let earlier = std::iter::successors(function.previous(root), |&v| function.previous(v));
        (self.pending).extend(earlier.take_while(|value| value.as_u32() >= first_new));
        let first_beside = self.pending[queued..].iter().min().copied();
        function.replace(root, new);
        // A rule that rebuilds a chain puts its links further up. The numbering knows instructions
        // that come after those, so they get the rules alone.
        let end = first_beside.map_or(function.value_count() as u32, Value::as_u32);
        let mut further_up: SmallVec<[u32; 8]> = (first_new..end).rev().collect();
        while let Some(value) = further_up.pop().map(Value::from_u32) {
            let first_new = function.value_count() as u32;
            if function.op(value).is_some()
                && let Some(new) = self
                    .context
                    .rewrite(&mut Builder::before(function, value), value)
            {
                function.replace(value, new);
                further_up.extend((first_new..function.value_count() as u32).rev());
            }
        }
    }

    /// What replaces `value`: itself, if it was edited and needs another look.
    fn simplify(&mut self, function: &mut Function, value: Value, block: Block) -> Option<Value> {
        match function.opcode(value) {
            Opcode::Pure(op) => {
                let mut folder = Folder {
                    builder: Builder::before(function, value),
                    numbering: &self.numbering,
                    dominators: self.dominators,
                    facts: &self.facts,
                    addresses: self.addresses,
                };
                fold(&mut folder, value, op, self.context)
                    .or_else(|| self.numbering.merge(function, self.dominators, value))
            }
            Opcode::Phi => {
                // In a cycle that has been cut off, the operand may not have been reached yet.
                let is_earlier = |&only: &Value| {
                    (function.block_of(only)).is_none_or(|home| self.is_visited(home))
                };
                (branches::only_incoming(function, value).filter(is_earlier))
                    .or_else(|| self.numbering.merge(function, self.dominators, value))
            }
            Opcode::Branch | Opcode::Switch(_) => {
                self.simplify_terminator(function, value, block);
                None
            }
            Opcode::Call(id) if function.calls[id].callee == Callee::Indirect => {
                call_directly(function, value, id, self.context.data);
                (self.memory).visit(function, self.dominators, self.context.data, value)
            }
            Opcode::Call(id) if function.calls[id].marks.builtin.is_some() => library::fold(
                function,
                value,
                function.calls[id].marks.builtin?,
                self.context.data,
            )
            .or_else(|| (self.memory).visit(function, self.dominators, self.context.data, value)),
            other if is_pure(other) => self.numbering.merge(function, self.dominators, value),
            _ => (self.memory).visit(function, self.dominators, self.context.data, value),
        }
    }

    fn simplify_terminator(&mut self, function: &mut Function, terminator: Value, block: Block) {
        let tested = function.operand(terminator, 0);
        let taken = match function.opcode(terminator) {
            _ if function.opcode(tested) == Opcode::Undefined => Some(0),
            Opcode::Switch(id) => {
                (function.as_bits(tested)).map(|bits| function.switches[id].successor_for(bits))
            }
            _ => (self.facts.truth(function, tested)).map(|truth| usize::from(!truth)),
        };
        if let Some(index) = taken {
            let kept = function.cfg().successors(block)[index];
            branches::jump_only_to(function, block, kept);
            self.removed_edge = true;
        } else if function.opcode(terminator) == Opcode::Branch
            && let Some(inverted) = bitwise::negated(function, tested)
        {
            function.set_operand(terminator, 0, inverted);
            function.swap_successors(block);
            function.remove_if_dead(tested);
        } else if function.opcode(terminator) == Opcode::Branch {
            decide_phi_inputs(function, block, tested, None);
            if let Some(op @ (Op::And | Op::Or)) = function.op(tested) {
                for part in function.operand_array::<2>(tested) {
                    decide_phi_inputs(function, block, part, Some(op == Op::And));
                }
            }
        }
    }
}

/// Makes a call through a symbol's address a call of that symbol.
fn call_directly(function: &mut Function, call: Value, id: CallId, data: &ConstantData) {
    let mut operands = SmallVec::<[Value; 8]>::from(function.operands(call));
    let address = operands.pop().expect("the callee comes last");
    if let Opcode::Symbol(symbol) = function.opcode(address)
        && data.is_function[symbol]
    {
        function.calls[id].callee = Callee::Symbol(symbol);
        function.set_operands(call, &operands);
    }
}

/// On each edge from a branch, a select on its condition is one of its sides. A part of a
/// junction is known on `only_way`.
fn decide_phi_inputs(
    function: &mut Function,
    block: Block,
    condition: Value,
    only_way: Option<bool>,
) {
    if function.use_count(condition) == 1 {
        return;
    }
    let decides =
        |&(user, index): &(Value, usize)| index == 0 && function.op(user) == Some(Op::Select);
    let selects = function
        .uses(condition)
        .take(MOST_USES_SEARCHED)
        .filter(decides);
    for (select, _) in SmallVec::<[_; 4]>::from_iter(selects) {
        for (phi, column) in
            SmallVec::<[_; 4]>::from_iter(function.uses(select).take(MOST_USES_SEARCHED))
        {
            if function.is_phi(phi) && block_of_use(function, phi, column) == block {
                let is_true = function.block_of(phi) == Some(function.cfg().successors(block)[0]);
                if only_way.is_none_or(|way| way == is_true) {
                    let side = function.operand(select, 2 - usize::from(is_true));
                    function.set_operand(phi, column, side);
                }
            }
        }
    }
}

fn fold(f: &mut Folder, root: Value, op: Op, context: &Context) -> Option<Value> {
    let ty = f.ty(root);
    let first = f.operand(root, 0);
    if f.as_constant(first).is_some() {
        let operands = SmallVec::<[Value; 3]>::from_slice(f.operands(root));
        if let Some(constant) = f.evaluate(op, ty, &operands) {
            return Some(constant);
        }
        let is_constant = |value| f.as_constant(value).is_some();
        if op.info().commutative && is_constant(first) && !is_constant(operands[1]) {
            f.set_operand(root, 0, operands[1]);
            f.set_operand(root, 1, first);
        }
    }
    if rules::has_rules(op)
        && let Some(rewritten) = context.rewrite(&mut f.builder, root)
    {
        return Some(rewritten);
    }
    match op {
        Op::PtrAdd => address::fold(f, root),
        Op::Add | Op::Sub | Op::Mul | Op::SDiv | Op::UDiv | Op::SRem | Op::URem => {
            arithmetic::fold(f, root, op)
        }
        Op::Or if context.limits().gains_from_fewer_accesses => {
            bitwise::fold(f, root, op).or_else(|| bytes::fold(f, root))
        }
        Op::And | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr => bitwise::fold(f, root, op),
        Op::ICmp(condition) => compare::fold(f, root, condition),
        Op::Select => select::fold(f, root),
        Op::SMin | Op::SMax | Op::UMin | Op::UMax => select::fold_extreme(f, root, op),
        Op::SExt | Op::ZExt | Op::Trunc | Op::Bitcast | Op::Freeze | Op::IntToPtr => {
            cast::fold(f, root, op)
        }
        Op::ExtractLane => lanes::fold_extract(f, root),
        Op::InsertLane => lanes::fold_insert(f, root),
        Op::Shuffle | Op::Slice | Op::Concat => shuffle::fold(f, root),
        _ => None,
    }
}
