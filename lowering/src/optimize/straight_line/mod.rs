//! Straight-line (SLP) vectorization: does like work on neighbouring values with one vector.
//!
//! It starts from a *seed*, which is adjacent stores, the scalars that fill a vector or the terms of
//! one of the [`reductions`], and follows their operands for as long as they are alike. [`tree`] finds
//! and costs that, and [`emit`] builds it. Each lane makes the operations that its scalar did.

mod emit;
mod reductions;
mod tree;

use cranelift_entity::SecondaryMap;
use dialects::{Op, Type};
use smallvec::{SmallVec, smallvec};

use super::Context;
use crate::{
    analysis::{Flow, split_offset},
    ir::{Function, Opcode, Value},
};
use tree::{Planner, Seed};

/// A value for each lane.
type Bundle = SmallVec<[Value; 8]>;
/// Rises along each block. What is built later shares the number of a neighbour, or has none.
type Positions = SecondaryMap<Value, u32>;

/// A narrower vector seldom repays moving its lanes.
const FEWEST_BITS: u32 = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Seeds {
    /// Only the vectors that the input has. Stores are left for the loop vectorizer to see first.
    Vectors,
    /// Only stores, where a register is too narrow for the input's vectors.
    Stores,
    All,
}

/// Returns whether anything changed.
pub(super) fn run(function: &mut Function, flow: &Flow, context: &Context, seeds: Seeds) -> bool {
    let (mut filled, mut rows) = (Vec::new(), Vec::new());
    let (mut stores, mut chains) = (Vec::new(), Vec::new());
    for &block in flow.order.blocks() {
        for value in function.instructions(block) {
            match function.opcode(value) {
                Opcode::Pure(Op::InsertLane) if seeds != Seeds::Stores => {
                    filled.extend(lanes_of(function, value).map(|lanes| (value, lanes)))
                }
                Opcode::Store(how) if seeds != Seeds::Vectors && how.is_plain() => {
                    let ty = function.ty(function.operand(value, 1));
                    let (base, offset) = split_offset(function, function.operand(value, 0));
                    stores.extend(is_lane(ty).then_some((base, ty.bits(), offset, value)));
                }
                Opcode::Pure(op)
                    if seeds == Seeds::All && reductions::ends_chain(function, op, value) =>
                {
                    chains.push(value);
                }
                _ => {}
            }
        }
        stores.sort_unstable();
        let adjacent = stores
            .chunk_by(|a, b| (a.0, a.1, a.2.wrapping_add((a.1 / 8).into())) == (b.0, b.1, b.2));
        let long = adjacent.filter(|row| row.len() > 1);
        rows.extend(long.map(|row| Bundle::from_iter(row.iter().map(|store| store.3))));
        stores.clear();
    }
    if filled.is_empty() && rows.is_empty() && chains.is_empty() {
        return false;
    }
    let mut vectorizer = Vectorizer {
        flow,
        context,
        positions: Positions::new(),
        changed: false,
    };
    for (vector, lanes) in filled {
        vectorizer.attempt(function, Seed::Vector(vector), &lanes);
    }
    for row in rows {
        vectorizer.cover(function, &row);
    }
    for root in chains {
        vectorizer.reduce(function, root);
    }
    vectorizer.changed
}

fn is_lane(ty: Type) -> bool {
    !ty.is_vector() && matches!(ty.bits(), 8 | 16 | 32 | 64)
}

/// The scalars of a vector that `last` finishes filling.
fn lanes_of(function: &Function, last: Value) -> Option<Bundle> {
    let ty = function.ty(last);
    let is_last = function.op(function.users(last).next()?) != Some(Op::InsertLane);
    (is_last && (2..=32).contains(&ty.lanes()) && is_lane(ty.scalar())).then_some(())?;
    let mut lanes: SmallVec<[Option<Value>; 8]> = smallvec![None; ty.lanes() as usize];
    let mut vector = last;
    for _ in 0..ty.lanes() {
        let [rest, scalar, lane] = function.matches(vector, Op::InsertLane)?;
        *lanes.get_mut(usize::try_from(function.as_bits(lane)?).ok()?)? = Some(scalar);
        vector = rest;
    }
    lanes.into_iter().collect()
}

struct Vectorizer<'a> {
    flow: &'a Flow,
    context: &'a Context<'a>,
    /// Empty until a tree is worth a closer look.
    positions: Positions,
    changed: bool,
}

impl Vectorizer<'_> {
    /// Tries each register's worth of adjacent stores, and then its halves.
    fn cover(&mut self, function: &mut Function, mut stores: &[Value]) {
        let bits = function.ty(function.operand(stores[0], 1)).bits();
        let register = self.context.limits().vector_bits;
        let most = (register / bits) as usize;
        let fewest = (FEWEST_BITS.min(register) / bits).max(2) as usize;
        while stores.len().min(most) >= fewest {
            let mut count = most.min(1 << stores.len().ilog2());
            while !self.attempt(function, Seed::Stores, &stores[..count]) && count > fewest {
                count /= 2;
            }
            stores = &stores[count..];
        }
    }

    fn attempt(&mut self, function: &mut Function, seed: Seed, bundle: &[Value]) -> bool {
        let planner = Planner::new(function, self.flow, self.context, bundle.len() as u32);
        let Some(tree) = planner.plan(seed, bundle, &mut self.positions) else {
            return false;
        };
        if let Some(journal) = self.context.journal {
            let remark = format!("vectorized: {} lanes of straight-line code", bundle.len());
            journal.note_loop(function.loc(bundle[0]), remark);
        }
        emit::run(function, &tree, seed, &mut self.positions);
        self.changed = true;
        true
    }
}
