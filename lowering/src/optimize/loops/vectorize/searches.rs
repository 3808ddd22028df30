//! Loops that keep values from one iteration: the best one, as arg-max does, or the last to pass a test.
//!
//! Each lane searches its own iterations and notes which it took, so ties fall as they do in order.

use dialects::{Flags, FloatCondition, IntCondition, Op};

use crate::{
    analysis::LoopShape,
    ir::{Function, Value},
};

/// Phis that all take a new value when one condition has one truth, and else stay as they are.
pub(super) struct Search {
    pub condition: Value,
    pub takes_if: bool,
    pub members: Vec<Value>,
    pub key: Option<Key>,
}

/// The member that the condition compares with its new value.
#[derive(Clone, Copy)]
pub(super) struct Key {
    pub phi: Value,
    /// What finds the best of its lanes.
    pub reduction: Op,
    /// Whether an equal value is passed over.
    pub keeps_first: bool,
}

impl Search {
    /// If each of `phis` belongs to one. `is_inside` accepts the users that see each iteration's value.
    pub fn among(
        function: &Function,
        shape: &LoopShape,
        phis: &[Value],
        is_inside: &dyn Fn(Value) -> bool,
    ) -> Option<Vec<Self>> {
        let next_of = |phi| function.incoming(phi, shape.latch);
        let mut searches = Vec::<Self>::new();
        for &phi in phis {
            let Some([condition, yes, no]) = function.matches(next_of(phi), Op::Select) else {
                continue;
            };
            ((yes == phi) != (no == phi)).then_some(())?;
            let takes_if = no == phi;
            match searches.iter_mut().find(|each| each.condition == condition) {
                Some(search) => (search.takes_if == takes_if).then(|| search.members.push(phi))?,
                None => searches.push(Self {
                    condition,
                    takes_if,
                    members: vec![phi],
                    key: None,
                }),
            }
        }
        for search in &mut searches {
            search.key = phis
                .iter()
                .find_map(|&phi| search.as_key(function, phi, next_of(phi)));
            if let Some(key) = search.key.filter(|key| !search.members.contains(&key.phi)) {
                search.members.push(key.phi);
            }
        }
        let feeds_only = |value, is_own: &dyn Fn(Value) -> bool| {
            function
                .users(value)
                .all(|user| is_own(user) || !is_inside(user))
        };
        let is_closed = |search: &Self| {
            let is_update = |user| search.members.iter().any(|&phi| next_of(phi) == user);
            let only_chooses = || {
                let mut uses = function.uses(search.condition);
                uses.all(|(user, index)| index == 0 && is_update(user) || !is_inside(user))
            };
            let is_private = |&phi: &Value| {
                let is_key = search.key.is_some_and(|key| key.phi == phi);
                let is_own = |user| user == next_of(phi) || is_key && user == search.condition;
                phi != search.condition
                    && feeds_only(phi, &is_own)
                    && feeds_only(next_of(phi), &|user| user == phi)
            };
            search.members.iter().all(is_private) && (search.key.is_none() || only_chooses())
        };
        let members: usize = searches.iter().map(|search| search.members.len()).sum();
        let is_member = |phi| searches.iter().any(|search| search.members.contains(phi));
        let is_whole = members == phis.len() && phis.iter().all(is_member);
        (is_whole && searches.iter().all(is_closed)).then_some(searches)
    }

    fn as_key(&self, function: &Function, phi: Value, next: Value) -> Option<Key> {
        let (op @ (Op::ICmp(_) | Op::FCmp(_)), &[left, right]) = (
            function.op(self.condition)?,
            function.operands(self.condition),
        ) else {
            return None;
        };
        ((left == phi) != (right == phi)).then_some(())?;
        let (new, is_swapped) = (if left == phi { right } else { left }, left == phi);
        // The order in which the new value must stand to the old, to be taken.
        let (extreme, reduction, keeps_first) = match op {
            Op::ICmp(order) => {
                let order = if self.takes_if {
                    order
                } else {
                    order.inverse()
                };
                integer_order(if is_swapped { order.swapped() } else { order })?
            }
            Op::FCmp(order) => {
                let order = if self.takes_if {
                    order
                } else {
                    order.inverse()
                };
                let has_no_nan = function.flags(self.condition).contains(Flags::NNAN);
                float_order(if is_swapped { order.swapped() } else { order }, has_no_nan)?
            }
            _ => return None,
        };
        let takes_new = match (function.op(next)?, function.operands(next)) {
            (Op::Select, operands) => self.members.contains(&phi) && operands[1..].contains(&new),
            (op, &[a, b]) => Some(op) == extreme && ([a, b] == [phi, new] || [a, b] == [new, phi]),
            _ => false,
        };
        takes_new.then_some(Key {
            phi,
            reduction,
            keeps_first,
        })
    }
}

/// The operation that picks as a comparison does, its reduction, and whether the order is strict.
type Order = (Option<Op>, Op, bool);

fn integer_order(condition: IntCondition) -> Option<Order> {
    use IntCondition::*;
    let (extreme, reduction) = match condition {
        Sgt | Sge => (Op::SMax, Op::ReduceSMax),
        Slt | Sle => (Op::SMin, Op::ReduceSMin),
        Ugt | Uge => (Op::UMax, Op::ReduceUMax),
        Ult | Ule => (Op::UMin, Op::ReduceUMin),
        Eq | Ne => return None,
    };
    Some((
        Some(extreme),
        reduction,
        matches!(condition, Sgt | Slt | Ugt | Ult),
    ))
}

/// A search that takes a NaN forgets all before it, so only one that passes over them is split.
fn float_order(condition: FloatCondition, has_no_nan: bool) -> Option<Order> {
    use FloatCondition::*;
    let reduction = match (condition, has_no_nan) {
        (Ogt | Oge, _) | (Ugt | Uge, true) => Op::ReduceMaxNum,
        (Olt | Ole, _) | (Ult | Ule, true) => Op::ReduceMinNum,
        _ => return None,
    };
    Some((None, reduction, matches!(condition, Ogt | Olt | Ugt | Ult)))
}
