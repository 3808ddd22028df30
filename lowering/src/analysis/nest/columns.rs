//! Nests that work down the columns of one array, as triangular solvers and sweeps do.
//!
//! Their accesses may meet in any way within a column. Two columns never meet if all the addresses
//! of one are whole rows apart, and the loop across them does not leave its row.

use dialects::Op;
use smallvec::SmallVec;

use super::{Nest, dependence::Check};
use crate::{
    analysis::{Polynomial, Widening},
    cfg::Loop,
    ir::{Function, Value},
};

/// How many pointer additions a root is followed through.
const SEARCH_DEPTH: usize = 6;

/// Streams that start from one pointer.
pub type Family = SmallVec<[usize; 4]>;

/// A root, and the pointers that it was made from in turn.
fn lineage(function: &Function, root: Value) -> impl Iterator<Item = Value> {
    let base = |&pointer: &Value| function.matches(pointer, Op::PtrAdd).map(|[base, _]| base);
    std::iter::successors(Some(root), base).take(SEARCH_DEPTH)
}

pub fn family(function: &Function, nest: &Nest, stream: usize) -> Family {
    let origin = |index: usize| lineage(function, nest.streams[index].root).last();
    (0..nest.streams.len())
        .filter(|&other| origin(other) == origin(stream))
        .collect()
}

/// What must hold for each iteration of `axis` to have a column of these streams to itself.
pub fn are_private(
    function: &Function,
    nest: &Nest,
    family: &[usize],
    axis: Loop,
) -> Option<Check> {
    let mut downwards = Vec::new();
    for &index in family {
        for (id, step) in nest.streams[index]
            .steps
            .iter()
            .filter(|(id, _)| *id != axis)
        {
            downwards.push((index, *id, step.reopened(function, &|_| true)?));
        }
    }
    let divides_all =
        |row: &Polynomial| downwards.iter().all(|(.., step)| step.is_multiple_of(row));
    let (stream, down, row) = downwards.iter().find(|(.., row)| divides_all(row))?;
    let across = nest.streams[*stream]
        .constant_step(axis)
        .filter(|&step| step != 0)?;
    let mut origin = start_of(function, nest, *stream)?;
    origin.constant = origin
        .constant
        .wrapping_add(nest.touches_in(*stream).next()?.offset);
    for &index in family {
        (nest.streams[index].constant_step(axis) == Some(across)).then_some(())?;
        let gap = start_of(function, nest, index)?.plus(&origin, -1)?;
        for touch in nest.touches_in(index) {
            let gap = gap.clone().plus(&Polynomial::constant(touch.offset), 1)?;
            (gap.is_multiple_of(row) && touch.bytes() <= across.abs()).then_some(())?;
        }
    }
    let count = nest.level(axis).constant_count().unwrap_or(2);
    let width = count.saturating_mul(across.unsigned_abs());
    let may_fit = row
        .as_constant()
        .is_none_or(|row| width <= row.unsigned_abs());
    may_fit.then_some(Check::InOneRow(*stream, [*down, axis]))
}

/// How far a stream starts from its family's pointer.
fn start_of(function: &Function, nest: &Nest, index: usize) -> Option<Polynomial> {
    let stream = &nest.streams[index];
    let mut start = stream.start.reopened(function, &|_| true)?;
    for (pointer, _) in lineage(function, stream.root).zip(lineage(function, stream.root).skip(1)) {
        let offset = Polynomial::of(
            function,
            function.operand(pointer, 1),
            Widening::None,
            &|_| true,
        );
        start = start.plus(&offset, 1)?;
    }
    Some(start)
}
