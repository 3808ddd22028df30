//! Everything that one loop does to memory.

use super::{Effect, Flow, Location, LoopShape, location};
use crate::ir::{Function, Value};

/// With more accesses than this, the rest count as unknown. It keeps each query constant in time.
const MOST_ACCESSES: usize = 96;

/// The lists are in an order where each access comes after those that dominate it.
#[derive(Default)]
pub struct Traffic {
    pub loads: Vec<(Value, Location)>,
    pub stores: Vec<(Value, Location)>,
    pub reads_all: bool,
    pub writes_all: bool,
    /// Whether an instruction might end the program or never finish.
    pub may_stop: bool,
}

impl Traffic {
    pub fn of(function: &Function, flow: &Flow, shape: &LoopShape) -> Self {
        let mut traffic = Self::default();
        let blocks = flow.loops.blocks(shape.id).iter();
        for value in blocks.flat_map(|&block| function.instructions(block)) {
            let (list, overflow) = match Effect::of(function, value) {
                Effect::None => continue,
                Effect::Load => (&mut traffic.loads, &mut traffic.reads_all),
                Effect::Store => (&mut traffic.stores, &mut traffic.writes_all),
                effect => {
                    traffic.reads_all = true;
                    traffic.writes_all |= matches!(effect, Effect::WritesAll);
                    traffic.may_stop |= function.opcode(value).has_effect();
                    continue;
                }
            };
            if list.len() < MOST_ACCESSES {
                list.push((value, location(function, value)));
            } else {
                *overflow = true;
            }
        }
        traffic
    }

    /// Whether any iteration may write to `place`, whose address is the same in all of them.
    pub fn may_write(&self, function: &Function, place: &Location) -> bool {
        self.writes_all
            || (self.stores.iter()).any(|(_, written)| written.may_overlap_in(function, place))
    }
}
