//! How many of an integer's bits matter.

use super::{SplatOf, splat_of};
use crate::{Graph, Op, Signedness};

const MAX_DEPTH: u32 = 4;

/// The widths from which extending gives every lane of a value back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Widths {
    pub unsigned: u32,
    pub signed: u32,
}

impl Widths {
    /// Those that serve both values.
    pub fn max(self, other: Self) -> Self {
        Self {
            unsigned: self.unsigned.max(other.unsigned),
            signed: self.signed.max(other.signed),
        }
    }

    /// How to read `bits` bits so that they hold the value, if they can.
    pub fn fit(self, bits: u32) -> Option<Signedness> {
        if self.unsigned <= bits {
            Some(Signedness::Unsigned)
        } else {
            (self.signed <= bits).then_some(Signedness::Signed)
        }
    }
}

/// The widths that hold `value`.
pub fn widths<G: Graph>(graph: &G, value: G::Value) -> Widths {
    search(graph, value, MAX_DEPTH)
}

fn search<G: Graph>(g: &G, value: G::Value, depth: u32) -> Widths {
    let ty = g.ty(value);
    let full = ty.lane_bits();
    let of = |unsigned: u32, signed: u32| Widths {
        unsigned,
        signed: signed.min(unsigned + 1),
    };
    if let Some(constant) = g.constant(value) {
        let length = |bits: u128| 128 - bits.leading_zeros();
        let lanes = constant.distinct_lanes().iter().map(|&bits| {
            let signed = ty.signed(bits);
            of(length(bits), length(signed.max(!signed) as u128) + 1)
        });
        return lanes.fold(of(0, 1), Widths::max);
    }
    let Some(op) = g.op(value).filter(|_| depth > 0) else {
        return of(full, full);
    };
    let operand = |index| search(g, g.operand(value, index), depth - 1);
    let shift = || {
        g.splat_bits(g.operand(value, 1))
            .map_or(0, |by| by.min(128) as u32)
    };
    match op {
        Op::ZExt => of(operand(0).unsigned, full),
        Op::SExt => {
            let source = operand(0);
            let has_sign = source.unsigned == g.ty(g.operand(value, 0)).lane_bits();
            of(if has_sign { full } else { source.unsigned }, source.signed)
        }
        Op::And => of(operand(0).unsigned.min(operand(1).unsigned), full),
        Op::LShr => of(operand(0).unsigned.saturating_sub(shift()), full),
        Op::AShr => of(full, operand(0).signed.saturating_sub(shift()).max(1)),
        Op::ExtractLane => operand(0),
        _ => match splat_of(g, value) {
            Some(SplatOf::Scalar(source) | SplatOf::Lane(source, _)) => {
                search(g, source, depth - 1)
            }
            None => of(full, full),
        },
    }
}
