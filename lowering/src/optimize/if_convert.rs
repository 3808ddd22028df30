//! If-conversion: turns small diamonds and triangles into selects.
//!
//! Both arms then always run, so they must be free of effects and traps, and so cheap that the
//! waste is small beside a mispredicted branch.

use smallvec::{SmallVec, smallvec};

use super::{
    Tuning, branches,
    size::{instruction_size, registers},
};
use crate::{
    cfg::{Block, Order},
    ir::{Builder, Function, Opcode, Position, Value},
};

/// An operation slower than this is worth a branch around it.
pub(super) const SLOWEST_LATENCY: u32 = 7;
/// A join this short is merged at once, which lets the diamond around it convert too.
const SHORT_JOIN: usize = 16;
/// How many values are followed back from a condition.
const SEARCH_STEPS: usize = 24;

/// Returns whether anything changed.
pub(super) fn run(function: &mut Function, order: &Order, tuning: &dyn Tuning) -> bool {
    let mut changed = false;
    for &head in order.blocks().iter().rev() {
        let Some(diamond) = Diamond::at(function, head) else {
            continue;
        };
        let budget = tuning.limits().speculated_instructions;
        if (diamond.cost(function, tuning)).is_some_and(|cost| cost <= budget)
            && !(tuning.loads_past_branches() && diamond.steers_search(function))
        {
            diamond.convert(function);
            if function
                .instructions(diamond.join)
                .nth(SHORT_JOIN)
                .is_none()
            {
                branches::absorb_successor(function, head);
            }
            changed = true;
        }
    }
    changed
}

struct Diamond {
    head: Block,
    /// The last block before the join on the true side and the false. A missing arm is the head.
    sides: [Block; 2],
    join: Block,
}

impl Diamond {
    fn at(function: &Function, head: Block) -> Option<Self> {
        let cfg = function.cfg();
        let &[if_true, if_false] = cfg.successors(head) else {
            return None;
        };
        let after_arm = |arm| match (cfg.predecessors(arm), cfg.successors(arm)) {
            ([_], &[next]) => Some(next),
            _ => None,
        };
        let (sides, join) = match (after_arm(if_true), after_arm(if_false)) {
            (Some(a), Some(b)) if a == b => ([if_true, if_false], a),
            (Some(join), _) if join == if_false => ([if_true, head], join),
            (_, Some(join)) if join == if_true => ([head, if_false], join),
            _ => return None,
        };
        let is_branch = function.opcode(function.terminator(head)) == Opcode::Branch;
        (is_branch && join != head).then_some(Self { head, sides, join })
    }

    fn arms(&self) -> impl Iterator<Item = Block> {
        self.sides.into_iter().filter(|&side| side != self.head)
    }

    /// The instructions that would always run; `None` if one of them may not.
    fn cost(&self, function: &Function, tuning: &dyn Tuning) -> Option<u32> {
        let limits = tuning.limits();
        let mut cost = 0;
        for value in self.arms().flat_map(|arm| function.instructions(arm)) {
            match function.opcode(value) {
                Opcode::Jump => {}
                Opcode::Pure(op)
                    if !op.info().may_trap
                        && tuning.latency(op, function.ty(value)) <= SLOWEST_LATENCY =>
                {
                    cost += instruction_size(function, value, limits).max(1);
                }
                _ => return None,
            }
        }
        for phi in function.phis(self.join) {
            let [a, b] = self.sides.map(|side| function.incoming(phi, side));
            if a != b {
                cost += registers(function.ty(phi), limits);
            }
        }
        Some(cost)
    }

    /// Whether it picks several values by a load whose address depends on its earlier picks, as a
    /// binary search does. With selects, each load would wait for the one before.
    fn steers_search(&self, function: &Function) -> bool {
        let is_picked = |phi: Value| {
            let [a, b] = self.sides.map(|side| function.incoming(phi, side));
            a != b
        };
        let picked: SmallVec<[Value; 4]> = function
            .phis(self.join)
            .filter(|&phi| is_picked(phi))
            .collect();
        if picked.len() < 2 {
            return false;
        }
        let condition = function.operand(function.terminator(self.head), 0);
        let mut pending: SmallVec<[(Value, bool); 16]> = smallvec![(condition, false)];
        for visited in 0..SEARCH_STEPS {
            let Some(&(value, is_address)) = pending.get(visited) else {
                break;
            };
            let operands = function.operands(value).iter();
            match function.opcode(value) {
                _ if is_address && picked.contains(&value) => return true,
                Opcode::Load(_) => pending.extend(operands.map(|&address| (address, true))),
                Opcode::Pure(_) | Opcode::Phi => {
                    pending.extend(operands.take(3).map(|&operand| (operand, is_address)))
                }
                _ => {}
            }
        }
        false
    }

    fn convert(&self, function: &mut Function) {
        let branch = function.terminator(self.head);
        let condition = function.operand(branch, 0);
        for arm in self.arms() {
            while let Some(value) = function.first(arm).filter(|&v| function.next(v).is_some()) {
                function.place(value, Position::Before(branch));
            }
        }
        let mut chosen = SmallVec::<[(Value, Value); 4]>::new();
        for phi in function.phis(self.join).collect::<SmallVec<[Value; 4]>>() {
            let value = match self.sides.map(|side| function.incoming(phi, side)) {
                [a, b] if a == b => a,
                [a, b] => Builder::before(function, branch).select(condition, a, b),
            };
            chosen.push((phi, value));
        }
        for side in self.sides {
            function.remove_edge(side, self.join);
        }
        for arm in self.arms() {
            function.remove_edge(self.head, arm);
            function.remove(function.terminator(arm));
        }
        function.set_opcode(branch, Opcode::Jump);
        function.set_operands(branch, &[]);
        function.add_edge(self.head, self.join);
        for (phi, value) in chosen {
            function.push_operand(phi, value);
        }
    }
}
