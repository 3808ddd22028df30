//! If-conversion: turns small diamonds and triangles into selects.
//!
//! Both arms then always run, so they must be free of effects and traps, and so cheap that the
//! waste is small beside a mispredicted branch. What both begin with is hoisted first, and a store
//! that both make, or that only overwrites one just made, becomes the store of a select.

use dialects::Op;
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
/// A longer arm is not compared with the other.
const LONGEST_ARM: usize = 16;

/// Returns whether anything changed.
pub(super) fn run(function: &mut Function, order: &Order, tuning: &dyn Tuning) -> bool {
    let mut changed = false;
    for &head in order.blocks().iter().rev() {
        let Some(diamond) = Diamond::at(function, head) else {
            continue;
        };
        let limits = tuning.limits();
        let mut stores = None;
        if limits.gains_from_fewer_accesses && diamond.is_small(function) {
            diamond.hoist_common(function);
            stores = diamond.stores(function);
        }
        if (diamond.cost(function, tuning, stores))
            .is_some_and(|cost| cost <= limits.speculated_instructions)
            && !(tuning.loads_past_branches() && diamond.steers_search(function))
        {
            diamond.convert(function, stores);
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

    fn is_small(&self, function: &Function) -> bool {
        self.arms()
            .all(|arm| function.instructions(arm).nth(LONGEST_ARM).is_none())
    }

    /// Moves what both arms compute or load, before either has an effect, to the head.
    fn hoist_common(&self, function: &mut Function) {
        let [first, second] = self.sides;
        let is_quiet = |function: &Function, value| !function.opcode(value).has_effect();
        let mut next = function.first(first).filter(|_| self.arms().count() == 2);
        while let Some(value) = next.filter(|&value| is_quiet(function, value)) {
            next = function.next(value);
            let key = |v| (function.opcode(v), function.ty(v), function.operands(v));
            let mut others = function
                .instructions(second)
                .take_while(|&v| is_quiet(function, v));
            let twin = others.find(|&other| key(other) == key(value));
            drop(others);
            if let (Some(twin), Opcode::Pure(_) | Opcode::Load(_)) = (twin, function.opcode(value))
            {
                function.set_flags(value, function.flags(value) & function.flags(twin));
                function.place(value, Position::Before(function.terminator(self.head)));
                function.replace_uses(twin, value);
                function.remove(twin);
            }
        }
    }

    /// For each side, the store that leaves its value at one address.
    fn stores(&self, function: &Function) -> Option<[Value; 2]> {
        let is_store =
            |&value: &Value| matches!(function.opcode(value), Opcode::Store(how) if how.is_plain());
        let own = self
            .sides
            .map(|side| (side != self.head).then(|| function.instructions(side).find(is_store))?);
        own[0].or(own[1])?;
        let [a, b] = own.map(|store| store.or_else(|| self.last_write(function).filter(is_store)));
        let key = |store| {
            let [address, data] = function.operand_array(store);
            (function.opcode(store), address, function.ty(data))
        };
        (key(a?) == key(b?)).then_some([a?, b?])
    }

    /// The last effect on the only way to the branch.
    fn last_write(&self, function: &Function) -> Option<Value> {
        let before = |&value: &Value| {
            function.previous(value).or_else(|| {
                let &[from] = function.cfg().predecessors(function.block_of(value)?) else {
                    return None;
                };
                function.last(from)
            })
        };
        let earlier = std::iter::successors(function.last(self.head), before);
        earlier.take(SEARCH_STEPS).find(|&value| {
            function.opcode(value).has_effect() && !function.opcode(value).is_terminator()
        })
    }

    /// The instructions that would always run; `None` if one of them may not.
    fn cost(
        &self,
        function: &Function,
        tuning: &dyn Tuning,
        stores: Option<[Value; 2]>,
    ) -> Option<u32> {
        let limits = tuning.limits();
        let mut cost = stores.map_or(0, |[store, _]| instruction_size(function, store, limits));
        for value in self.arms().flat_map(|arm| function.instructions(arm)) {
            match function.opcode(value) {
                Opcode::Jump => {}
                _ if stores.is_some_and(|stores| stores.contains(&value)) => {}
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

    /// Whether it picks values by a load whose address depends on its earlier picks, as a binary
    /// search or a search for the least does. With selects, each load would wait for the one before.
    fn steers_search(&self, function: &Function) -> bool {
        let is_picked = |phi: Value| {
            let [a, b] = self.sides.map(|side| function.incoming(phi, side));
            // A cursor that may take a step, as in a merge, goes where the next load is near.
            let steps = |to, from| {
                (function
                    .matches(to, Op::Add)
                    .or(function.matches(to, Op::PtrAdd)))
                .is_some_and(|[x, step]| x == from && function.as_bits(step).is_some())
            };
            a != b && !steps(a, b) && !steps(b, a)
        };
        let picked: SmallVec<[Value; 4]> = function
            .phis(self.join)
            .filter(|&phi| is_picked(phi))
            .collect();
        if picked.is_empty() {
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

    fn convert(&self, function: &mut Function, stores: Option<[Value; 2]>) {
        let branch = function.terminator(self.head);
        let condition = function.operand(branch, 0);
        let is_in_arm =
            |&store: &Value| self.arms().any(|arm| function.block_of(store) == Some(arm));
        let own = SmallVec::<[Value; 2]>::from_iter(stores.into_iter().flatten().filter(is_in_arm));
        for arm in self.arms() {
            while let Some(value) = function.first(arm).filter(|&v| function.next(v).is_some()) {
                function.place(value, Position::Before(branch));
            }
        }
        if let Some(stores) = stores {
            let [a, b] = stores.map(|store| function.operand(store, 1));
            let data = Builder::before(function, branch).select(condition, a, b);
            function.set_operand(own[0], 1, data);
            function.place(own[0], Position::Before(branch));
            own[1..].iter().for_each(|&store| function.remove(store));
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
