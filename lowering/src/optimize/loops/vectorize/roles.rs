//! Which of a nest's values the new loops need, and along which axes of a tile each differs.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Obstacle, nest::Nest};
use crate::{
    analysis::{Flow, Induction},
    cfg::Loop,
    ir::{Function, Opcode, Value},
};

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(super) struct Varies: u8 {
        const BY_ROW = 1;
        const BY_LANE = 2;
    }
}

/// The loops whose iterations run in step. The first is around the second.
#[derive(Clone, Copy)]
pub(super) struct Axes {
    pub rows: Option<Loop>,
    pub lanes: Loop,
    /// The parent that the loop of the lanes changes places with.
    pub lift: Option<Loop>,
}

impl Axes {
    pub fn alone(lanes: Loop) -> Self {
        Self {
            rows: None,
            lanes,
            lift: None,
        }
    }

    pub fn iter(self) -> impl Iterator<Item = (Loop, Varies)> + Clone {
        let rows = self.rows.map(|id| (id, Varies::BY_ROW));
        rows.into_iter().chain([(self.lanes, Varies::BY_LANE)])
    }

    pub fn loops(self) -> SmallVec<[Loop; 2]> {
        self.iter().map(|(id, _)| id).collect()
    }

    pub fn contains(self, id: Loop) -> bool {
        self.iter().any(|(each, _)| each == id)
    }

    /// The induction of one of these loops that `value` is, with that loop.
    pub fn induction<'n>(
        self,
        function: &Function,
        nest: &'n Nest,
        value: Value,
    ) -> Option<(&'n Induction, Loop, Varies)> {
        (self.iter())
            .find_map(|(id, axis)| Some((nest.level(id).induction(function, value)?, id, axis)))
    }
}

/// Has the values that are needed. Even addresses and the axes' exit tests are built afresh.
pub(super) struct Roles(FxHashMap<Value, Varies>);

type Inputs = SmallVec<[Value; 3]>;

impl Roles {
    pub fn new(function: &Function, flow: &Flow, nest: &Nest, axes: Axes) -> Self {
        let (top, lanes) = (nest.top(), nest.level(axes.lanes));
        let exit_tests: Inputs = (axes.iter())
            .map(|(id, _)| function.terminator(nest.level(id).shape.latch))
            .collect();
        let is_root = |&value: &Value| match function.opcode(value) {
            Opcode::Branch => !exit_tests.contains(&value),
            opcode => matches!(opcode, Opcode::Store(_)),
        };
        let mut pending: Vec<Value> = nest.body.iter().copied().filter(is_root).collect();
        pending.extend(lanes.carried(function));
        let mut found = FxHashMap::default();
        while let Some(value) = pending.pop() {
            if top.shape.defines(function, flow, value) && !found.contains_key(&value) {
                let (own, inputs) = sources(function, nest, axes, value);
                pending.extend_from_slice(&inputs);
                found.insert(value, (own, inputs));
            }
        }
        let mut needed: Vec<(Value, Varies, Inputs)> = (nest.body.iter())
            .filter_map(|&value| {
                found
                    .remove(&value)
                    .map(|(own, inputs)| (value, own, inputs))
            })
            .collect();
        let mut roles = Self(FxHashMap::default());
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (value, varies, inputs) in &mut needed {
                *varies |= inputs.iter().map(|&input| roles.varies(input)).collect();
                changed |= roles.0.insert(*value, *varies) != Some(*varies);
            }
        }
        roles
    }

    pub fn needs(&self, value: Value) -> bool {
        self.0.contains_key(&value)
    }

    pub fn varies(&self, value: Value) -> Varies {
        self.0.get(&value).copied().unwrap_or_default()
    }

    /// A tile keeps its branches, so all of it must take them alike. Nothing may leave its axes.
    pub fn check_tile(
        &self,
        function: &Function,
        flow: &Flow,
        nest: &Nest,
        axes: Axes,
    ) -> Result<(), Obstacle> {
        let (top, lanes) = (&nest.top().shape, &nest.level(axes.lanes).shape);
        for &value in &nest.body {
            let is_in_lanes = lanes.defines(function, flow, value);
            let leaves = |user| {
                !top.defines(function, flow, user)
                    || is_in_lanes && self.needs(user) && !lanes.defines(function, flow, user)
            };
            if function.opcode(value) == Opcode::Branch && !self.varies(value).is_empty() {
                return Err(Obstacle::Branching);
            } else if function.users(value).any(leaves) {
                return Err(Obstacle::Recurrence);
            }
        }
        Ok(())
    }
}

/// How `value` varies by itself, and what the new code reads to compute it.
fn sources(function: &Function, nest: &Nest, axes: Axes, value: Value) -> (Varies, Inputs) {
    let operands = function.operands(value);
    if let Some((induction, _, axis)) = axes.induction(function, nest, value) {
        return (axis, smallvec![induction.start, induction.step]);
    }
    if function.opcode(value).access().is_some()
        && let Some(stream) = nest.touch(value).and_then(|touch| nest.stream_of(touch))
    {
        let moving = axes.iter().filter(|&(id, _)| stream.step(id).is_some());
        return (moving.map(|(_, axis)| axis).collect(), operands[1..].into());
    }
    // In a lone loop, a phi is either carried round, or becomes a choice between lanes.
    match function.is_phi(value) && nest.levels.len() == 1 {
        true => (Varies::BY_LANE, operands.into()),
        false => (Varies::empty(), operands.into()),
    }
}
