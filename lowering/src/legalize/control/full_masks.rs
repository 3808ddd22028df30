//! The fast path for a mask whose lanes are all on, as they are in all but a loop's last turn.
//!
//! The code from the first access under a mask to the last is built twice, behind one test. In
//! the fast copy the mask is a constant.

use dialects::{Flags, IntCondition, Op, Type};
use rustc_hash::FxHashMap;

use super::{
    Site,
    masked::{SCALAR_DEPTH, WORD_LANES},
};
use crate::{
    cfg::Block,
    ir::{Opcode, Position, Value},
    legalize::masked::mask_of,
};

/// How many instructions away a user of the mask, or a value only they need, is looked for.
const REACH: usize = 48;

impl Site<'_> {
    /// Branches on whether `mask`, which is the root's, is full. Gives the two arms, which still
    /// hold masked accesses.
    pub(super) fn branch_on_full(&mut self, mask: Value) -> [Block; 2] {
        let first = self.farthest_user(mask, |site, value| site.build.previous(value));
        let last = self.farthest_user(mask, |site, value| site.build.next(value));
        self.build.position = Position::Before(first);
        let is_full = self.is_full(mask, SCALAR_DEPTH);
        let region = self.region(mask, is_full, first, last);

        let head = self.build.block();
        let [fast, slow, rest] = [(); 3].map(|()| self.build.add_block());
        let after = self.build.next(last).expect("a terminator follows");
        self.build.move_tail(after, rest);
        self.build.position = Position::End(head);
        self.build.branch(is_full, fast, slow);

        self.build.position = Position::End(fast);
        let ty = self.build.ty(mask);
        let mut copies = FxHashMap::from_iter([(mask, self.build.bits(ty, 1))]);
        for &value in &region {
            self.build.place(value, Position::End(slow));
            let operands = self.build.operands(value).iter();
            let operands: Vec<Value> = operands.map(|v| *copies.get(v).unwrap_or(v)).collect();
            let (opcode, ty) = (self.build.opcode(value), self.build.ty(value));
            let flags = self.build.flags(value);
            self.build.loc = self.build.loc(value);
            let copy = self.build.emit_flagged(opcode, ty, &operands, flags);
            copies.entry(value).or_insert(copy);
        }
        for arm in [fast, slow] {
            self.build.position = Position::End(arm);
            self.build.jump(rest);
        }
        for value in region {
            let is_outside = |&(user, _): &(Value, usize)| self.build.block_of(user) != Some(slow);
            let uses: Vec<_> = self.build.uses(value).filter(is_outside).collect();
            if !uses.is_empty() {
                let ty = self.build.ty(value);
                let merged = self.build.add_phi(rest, ty, &[copies[&value], value]);
                for (user, index) in uses {
                    self.build.set_operand(user, index, merged);
                }
            }
        }
        [fast, slow]
    }

    /// The last access or select under `mask` that `step` reaches from the root.
    fn farthest_user(&self, mask: Value, step: impl Fn(&Self, Value) -> Option<Value>) -> Value {
        let function = &self.build;
        let can_be_copied = |&value: &Value| match function.opcode(value) {
            Opcode::Pure(_) | Opcode::Load(_) | Opcode::Store(_) => value != mask,
            _ => mask_of(function, value) == Some(mask),
        };
        let uses_mask = |&value: &Value| {
            mask_of(function, value).is_some()
                || function.op(value) == Some(Op::Select) && function.operand(value, 0) == mask
        };
        let path = std::iter::successors(Some(self.root), |&value| step(self, value));
        let users = path.take(REACH).take_while(can_be_copied).filter(uses_mask);
        users.last().unwrap_or(self.root)
    }

    /// What goes into both arms, in order: the accesses from `first` to `last`, what depends on
    /// them there, and what nothing else needs.
    fn region(&self, mask: Value, is_full: Value, first: Value, last: Value) -> Vec<Value> {
        let function = &self.build;
        let can_move = |value| function.op(value).is_some_and(|op| !op.info().may_trap);
        let mut members = Vec::new();
        let forwards = |&value: &Value| function.next(value).filter(|_| value != last);
        for value in std::iter::successors(Some(first), forwards) {
            let depends = |operand: &Value| *operand == mask || members.contains(operand);
            if !can_move(value) || function.operands(value).iter().any(depends) {
                members.push(value);
            }
        }
        let mut region = Vec::new();
        let backwards = std::iter::successors(Some(last), |&value| function.previous(value));
        for value in backwards.take(3 * REACH) {
            let is_private = || {
                function.use_count(value) > 0 && function.users(value).all(|v| region.contains(&v))
            };
            if members.contains(&value) || value != is_full && can_move(value) && is_private() {
                region.push(value);
            }
        }
        region.reverse();
        region
    }

    /// An `i1` that says whether every lane of `mask` is on.
    fn is_full(&mut self, mask: Value, depth: u32) -> Value {
        if let Some(constant) = self.build.as_constant(mask) {
            let is_full = constant.splat() == Some(1);
            return self.build.bits(Type::I1, is_full.into());
        }
        if let Some(both) = self.build.matches::<2>(mask, Op::And)
            && self.has_cheap_lanes(mask, depth)
        {
            let both = both.map(|mask| self.is_full(mask, depth - 1));
            return self.scalar_op(Op::And, Type::I1, &both);
        }
        let ty = self.build.ty(mask);
        match self.weakest_lane(mask) {
            Some(lane) => self.scalar_lane(mask, lane, SCALAR_DEPTH),
            // The slow arm needs these bits anyway.
            None if self.machine.is_mask(ty) && ty.lanes() <= WORD_LANES => {
                let word = self.mask_word(mask, 0);
                let full = self.build.bits(Type::I32, (1 << ty.lanes()) - 1);
                self.build.compare(IntCondition::Eq, word, full)
            }
            None => self.build.emit(Op::ReduceAnd, Type::I1, &[mask]),
        }
    }

    /// A lane of `mask` that is on only if all are: the last, when rising numbers must stay under a
    /// bound.
    fn weakest_lane(&self, mask: Value) -> Option<u32> {
        use IntCondition::*;
        let function = &self.build;
        let mut condition = match function.op(mask)? {
            Op::Splat => return Some(0),
            Op::ICmp(condition) => condition,
            _ => return None,
        };
        let [mut numbers, mut bound] = function.operand_array(mask);
        if self.is_uniform(numbers) {
            (numbers, bound, condition) = (bound, numbers, condition.swapped());
        }
        let is_signed = matches!(condition, Slt | Sle | Sgt | Sge);
        if let Some([base, steps]) = function.matches(numbers, Op::Add)
            && self.is_uniform(base)
            && (function.flags(numbers)).contains(if is_signed { Flags::NSW } else { Flags::NUW })
        {
            numbers = steps;
        }
        let (ty, steps) = (function.ty(numbers), function.as_constant(numbers)?);
        let bias = u128::from(is_signed) << (ty.lane_bits() - 1);
        let rank = |&lane: &u32| steps.lane(lane as usize) ^ bias;
        match condition {
            _ if !self.is_uniform(bound) => None,
            Slt | Sle | Ult | Ule => (0..ty.lanes()).max_by_key(rank),
            Sgt | Sge | Ugt | Uge => (0..ty.lanes()).min_by_key(rank),
            Eq | Ne => None,
        }
    }
}
