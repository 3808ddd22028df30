//! Vectors that hold one value in every lane, however they were put together.

use crate::{Constant, Graph, Op};

/// How many insertions are searched for a lane.
const MAX_INSERTIONS: usize = 64;

/// What every lane of a vector holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SplatOf<V> {
    Scalar(V),
    /// A lane of another vector.
    Lane(V, u128),
}

/// What every lane of `vector` holds, but for those that may hold anything.
pub fn splat_of<G: Graph>(g: &G, vector: G::Value) -> Option<SplatOf<G::Value>> {
    match g.op(vector)? {
        Op::Splat => Some(SplatOf::Scalar(g.operand(vector, 0))),
        Op::InsertLane => {
            let lanes = 0..g.ty(vector).lanes().into();
            shared(lanes.map(|lane| source_of_lane(g, vector, lane)))
        }
        Op::Shuffle => {
            let [a, b, mask] = g.operands(vector, Op::Shuffle)?;
            let (mask, count) = (g.constant(mask)?, u128::from(g.ty(a).lanes()));
            let listed = mask
                .distinct_lanes()
                .iter()
                .filter(|&&lane| lane != Constant::ANY_LANE);
            shared(
                listed
                    .map(|&lane| source_of_lane(g, if lane < count { a } else { b }, lane % count)),
            )
        }
        _ => None,
    }
}

fn shared<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.all(|item| item == first).then_some(first)
}

fn source_of_lane<G: Graph>(g: &G, mut vector: G::Value, lane: u128) -> SplatOf<G::Value> {
    for _ in 0..MAX_INSERTIONS {
        if let Some([scalar]) = g.operands(vector, Op::Splat) {
            return SplatOf::Scalar(scalar);
        }
        let Some([rest, scalar, index]) = g.operands(vector, Op::InsertLane) else {
            break;
        };
        match g.splat_bits(index) {
            Some(index) if index == lane => return SplatOf::Scalar(scalar),
            Some(_) => vector = rest,
            None => break,
        }
    }
    SplatOf::Lane(vector, lane)
}
