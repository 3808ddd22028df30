//! Shuffles, slices and concatenations.
//!
//! Several become one only if that one is free or a splat: two shuffles that a machine has can
//! compose into one that it lacks.

use dialects::{Constant, Op, Type};
use smallvec::SmallVec;

use super::{Folder, lanes::extract};
use crate::ir::Value;

/// How many shuffles a lane is followed through.
const SEARCH_DEPTH: usize = 16;

/// Where a lane's contents come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lane {
    Any,
    Of(Value, u32),
}

pub(super) fn fold(f: &mut Folder, root: Value) -> Option<Value> {
    let ty = f.ty(root);
    let direct: SmallVec<[Lane; 16]> = (0..ty.lanes())
        .map(|index| step_back(f, root, index))
        .collect::<Option<_>>()?;
    let traced: SmallVec<[Lane; 16]> = direct.iter().map(|&lane| trace(f, lane)).collect();
    if traced != direct
        && let Some(simple) = make_simple(f, &traced, ty)
    {
        return Some(simple);
    }
    // A slice or a concatenation is already as simple as it gets, unless it changes nothing.
    let source = f.operand(root, 0);
    let may_simplify = match f.op(root)? {
        Op::Slice => {
            f.ty(source) == ty || f.op(source) == Some(Op::Splat) || f.is_undefined(source)
        }
        Op::Concat => source == f.operand(root, 1) && f.op(source) == Some(Op::Splat),
        _ => true,
    };
    may_simplify.then(|| make_simple(f, &direct, ty))?
}

/// The lane that `index` names in a vector of type `ty`, if it is a constant in range.
pub(super) fn constant_index(f: &Folder, index: Value, ty: Type) -> Option<u32> {
    let index = u32::try_from(f.as_bits(index)?).ok()?;
    (index < ty.lanes()).then_some(index)
}

/// Follows a lane back through the operations that only move lanes.
pub(super) fn trace(f: &Folder, mut lane: Lane) -> Lane {
    for _ in 0..SEARCH_DEPTH {
        match lane {
            Lane::Of(vector, _) if f.is_undefined(vector) => return Lane::Any,
            Lane::Of(vector, index) if let Some(earlier) = step_back(f, vector, index) => {
                lane = earlier;
            }
            _ => break,
        }
    }
    lane
}

fn step_back(f: &Folder, vector: Value, index: u32) -> Option<Lane> {
    let op @ (Op::Shuffle | Op::Slice | Op::Concat) = f.op(vector)? else {
        return None;
    };
    let operands = f.operands(vector);
    let count = f.ty(operands[0]).lanes();
    let index = match op {
        Op::Shuffle => match f.as_constant(operands[2])?.lane(index as usize) {
            Constant::ANY_LANE => return Some(Lane::Any),
            listed => listed as u32,
        },
        Op::Slice => Some(constant_index(f, operands[1], f.ty(operands[0]))? + index)
            .filter(|&index| index < count)?,
        _ => index,
    };
    let source = operands[(index / count) as usize];
    Some(if f.is_undefined(source) {
        Lane::Any
    } else {
        Lane::Of(source, index % count)
    })
}

/// The lanes as a splat, a whole vector, a slice or a concatenation.
fn make_simple(f: &mut Folder, lanes: &[Lane], ty: Type) -> Option<Value> {
    let mut listed = lanes.iter().filter(|&&lane| lane != Lane::Any);
    let Some(&first @ Lane::Of(source, index)) = listed.next() else {
        return Some(f.undefined(ty));
    };
    let run = as_run(lanes);
    if run == Some((source, 0)) && f.ty(source) == ty {
        return Some(source);
    }
    let is_splat = f.op(source) == Some(Op::Splat);
    let repeats =
        |&lane: &Lane| lane == first || is_splat && matches!(lane, Lane::Of(v, _) if v == source);
    if listed.all(repeats) {
        let scalar = extract(f, source, index);
        return Some(f.make(Op::Splat, ty, &[scalar]));
    }
    if let Some((source, start)) = run
        && start.is_multiple_of(ty.lanes())
        && start + ty.lanes() <= f.ty(source).lanes()
    {
        let start = f.int(Type::I64, start.into());
        return Some(f.make(Op::Slice, ty, &[source, start]));
    }
    let (low, high) = lanes.split_at(lanes.len() / 2);
    let whole = |half: &[Lane]| match as_run(half)? {
        (source, 0) if 2 * f.ty(source).lanes() == ty.lanes() => Some(source),
        _ => None,
    };
    let halves = [whole(low)?, whole(high)?];
    Some(f.make(Op::Concat, ty, &halves))
}

/// The vector and first index, if the lanes are consecutive ones of it.
fn as_run(lanes: &[Lane]) -> Option<(Value, u32)> {
    let mut starts = lanes.iter().zip(0..).filter_map(|(&lane, at)| match lane {
        Lane::Of(source, index) => Some((source, index.checked_sub(at))),
        Lane::Any => None,
    });
    let first = starts.next()?;
    starts
        .all(|other| other == first)
        .then_some((first.0, first.1?))
}

/// One shuffle with these lanes, if they come from at most two vectors of one type.
pub(super) fn make_shuffle(f: &mut Folder, lanes: &[Lane]) -> Option<Value> {
    let mut sources = SmallVec::<[Value; 2]>::new();
    for &lane in lanes {
        if let Lane::Of(source, _) = lane
            && !sources.contains(&source)
        {
            sources.push(source);
        }
    }
    let (a, b) = match sources[..] {
        [a] => (a, a),
        [a, b] if f.ty(a) == f.ty(b) => (a, b),
        _ => return None,
    };
    let mask = lanes.iter().map(|&lane| match lane {
        Lane::Any => Constant::ANY_LANE,
        Lane::Of(source, index) if source == a => index.into(),
        Lane::Of(_, index) => (f.ty(a).lanes() + index).into(),
    });
    let (mask, ty) = (mask.collect(), f.ty(a).vector(lanes.len() as u32));
    let mask = f.constant(ty.with_int_lanes(32), mask);
    Some(f.make(Op::Shuffle, ty, &[a, b, mask]))
}
