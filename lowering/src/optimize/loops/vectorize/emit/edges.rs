//! Where each tile lies along an axis, and how the last ones move back to stay within it.

use dialects::{IntCondition, Op, Type};

use super::{Emitter, Values};
use crate::{cfg::Loop, ir::Value, optimize::loops::vectorize::plan::Edge};

/// One axis's share of the tile.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub id: Loop,
    pub edge: Edge,
    pub parts: u32,
    pub lanes: u32,
    pub count: Value,
}

impl Axis {
    fn extent(&self) -> i64 {
        (self.parts * self.lanes).into()
    }

    /// The fewest iterations that the tile can do.
    pub fn fewest(&self) -> u32 {
        match self.edge {
            Edge::Shifted => self.parts * self.lanes,
            Edge::Exact | Edge::Folded => self.lanes,
        }
    }
}

impl Emitter<'_> {
    /// The first iteration of each part of the tile that follows `done` others, and where it ends.
    pub(super) fn place_tile(&mut self, axis: &Axis, done: Value) -> (Values, Value) {
        let known = self.plan.nest.level(axis.id).constant_count();
        let (b, lanes, extent) = (&mut self.b, i64::from(axis.lanes), axis.extent());
        let mut next = b.binary_int(Op::Add, done, extent);
        let (mut first, mut last) = (done, None);
        if known.is_some_and(|count| count <= extent as u64) {
            first = b.int(Type::I64, 0);
        }
        match axis.edge {
            Edge::Exact => {}
            Edge::Shifted => {
                let latest = b.binary_int(Op::Add, axis.count, -extent);
                first = b.binary(Op::UMin, first, latest);
            }
            Edge::Folded => {
                let latest = b.binary_int(Op::Add, axis.count, -lanes);
                last = Some(latest);
                if lanes > 1 && known.is_none_or(|count| count % (extent as u64) < lanes as u64) {
                    // The tile before the last leaves it a whole vector.
                    let is_last = b.compare(IntCondition::Uge, next, axis.count);
                    let short = b.binary(Op::UMin, next, latest);
                    next = b.select(is_last, axis.count, short);
                    last = Some(b.binary_int(Op::Add, next, -lanes));
                }
            }
        }
        let part = |index: i64| {
            let start = b.binary_int(Op::Add, first, index * lanes);
            let last = last.filter(|_| index > 0);
            last.map_or(start, |last| b.binary(Op::UMin, start, last))
        };
        ((0..axis.parts.into()).map(part).collect(), next)
    }
}
