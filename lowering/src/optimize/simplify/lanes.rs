//! Single lanes: extracts look through what built the vector, and chains of inserts become
//! splats and shuffles.

use dialects::{Op, Type};
use smallvec::{SmallVec, smallvec};

use super::{
    Folder,
    shuffle::{Lane, constant_index, make_shuffle, trace},
};
use crate::ir::Value;

/// The widest vector whose inserts are followed. It keeps each fold constant in time.
const MOST_LANES: u32 = 64;

pub(super) fn fold_extract(f: &mut Folder, root: Value) -> Option<Value> {
    let ([vector, index], ty) = (f.operand_array(root), f.ty(root));
    if let Some([scalar]) = f.matches(vector, Op::Splat) {
        return Some(scalar);
    }
    let mut lane = Lane::Of(vector, constant_index(f, index, f.ty(vector))?);
    for _ in 0..MOST_LANES {
        let Lane::Of(from, index) = lane else {
            return Some(f.undefined(ty));
        };
        lane = match f.matches(from, Op::InsertLane) {
            Some([rest, scalar, at]) => match constant_index(f, at, f.ty(from)) {
                Some(at) if at == index => return Some(scalar),
                Some(_) => Lane::Of(rest, index),
                None => break,
            },
            None => match trace(f, lane) {
                traced if traced == lane => break,
                traced => traced,
            },
        };
    }
    match lane {
        Lane::Any => Some(f.undefined(ty)),
        Lane::Of(from, index) if from != vector => Some(extract(f, from, index)),
        Lane::Of(_, index) => scalarize(f, vector, index),
    }
}

pub(super) fn extract(f: &mut Folder, vector: Value, index: u32) -> Value {
    let index = f.int(Type::I64, index.into());
    f.make(Op::ExtractLane, f.ty(vector).scalar(), &[vector, index])
}

/// Computes only the wanted lane of an operation, if that needs at most one extract.
fn scalarize(f: &mut Folder, vector: Value, index: u32) -> Option<Value> {
    let op = f.op(vector).filter(|op| op.info().lanewise)?;
    let operands = SmallVec::<[Value; 3]>::from(f.operands(vector));
    let needs_extract = |&&operand: &&Value| {
        f.ty(operand).is_vector()
            && f.as_constant(operand).is_none()
            && f.op(operand) != Some(Op::Splat)
    };
    let is_cheaper = f.has_one_use(vector)
        && f.block_of(vector) == Some(f.builder.block())
        && operands.iter().filter(needs_extract).count() <= 1;
    if !is_cheaper || op.info().may_trap {
        return None;
    }
    let scalars: SmallVec<[Value; 3]> = (operands.into_iter())
        .map(|v| {
            if f.ty(v).is_vector() {
                extract(f, v, index)
            } else {
                v
            }
        })
        .collect();
    Some(f.make_flagged(op, f.ty(vector).scalar(), &scalars, f.flags(vector)))
}

pub(super) fn fold_insert(f: &mut Folder, root: Value) -> Option<Value> {
    let ([vector, scalar, index], ty) = (f.operand_array(root), f.ty(root));
    let index = constant_index(f, index, ty)?;
    if f.is_undefined(scalar) || source_of(f, scalar) == Some((vector, index)) {
        return Some(vector);
    }
    if f.is_undefined(vector) && f.as_constant(scalar).is_some() {
        return Some(f.make(Op::Splat, ty, &[scalar]));
    }
    // A chain is judged once, at its end.
    let continues = |(user, operand)| f.op(user) == Some(Op::InsertLane) && operand == 0;
    if ty.lanes() > MOST_LANES || f.has_one_use(root) && f.uses(root).all(continues) {
        return None;
    }
    let (base, scalars) = inserted_scalars(f, root);
    if scalars.iter().all(|&other| other == Some(scalar)) {
        return Some(f.make(Op::Splat, ty, &[scalar]));
    }
    let lanes: SmallVec<[Lane; 16]> = (scalars.iter().zip(0..))
        .map(|(scalar, index)| match *scalar {
            Some(scalar) => source_of(f, scalar).map(|(from, at)| Lane::Of(from, at)),
            None if f.is_undefined(base) => Some(Lane::Any),
            None => Some(Lane::Of(base, index)),
        })
        .collect::<Option<_>>()?;
    // One lane moves as cheaply by an insert.
    if scalars.iter().flatten().count() < 2 {
        return None;
    }
    make_shuffle(f, &lanes).or_else(|| column(f, &lanes, ty))
}

/// The vector that a chain of inserts starts from, and what it puts in each lane.
fn inserted_scalars(f: &Folder, root: Value) -> (Value, SmallVec<[Option<Value>; 16]>) {
    let (mut base, ty) = (root, f.ty(root));
    let mut scalars: SmallVec<[Option<Value>; 16]> = smallvec![None; ty.lanes() as usize];
    for _ in 0..ty.lanes() {
        let Some([rest, scalar, index]) = f.matches(base, Op::InsertLane) else {
            break;
        };
        let Some(index) = constant_index(f, index, ty) else {
            break;
        };
        scalars[index as usize].get_or_insert(scalar);
        base = rest;
    }
    (base, scalars)
}

fn source_of(f: &Folder, scalar: Value) -> Option<(Value, u32)> {
    let [vector, index] = f.matches(scalar, Op::ExtractLane)?;
    Some((vector, constant_index(f, index, f.ty(vector))?))
}

/// The same lane of as many vectors as there are lanes: a column of a transpose. It is built from
/// zips, most of which the other columns share.
fn column(f: &mut Folder, lanes: &[Lane], ty: Type) -> Option<Value> {
    let Lane::Of(_, column) = lanes[0] else {
        return None;
    };
    let mut rows: SmallVec<[Value; 16]> = (lanes.iter())
        .map(|&lane| match lane {
            Lane::Of(row, index) if index == column && f.ty(row) == ty => Some(row),
            _ => None,
        })
        .collect::<Option<_>>()?;
    let count = ty.lanes();
    if !count.is_power_of_two() {
        return None;
    }
    // Each round halves the rows, and the columns that they hold.
    while rows.len() > 1 {
        let half = rows.len() / 2;
        let first = if column as usize & half == 0 {
            0
        } else {
            count / 2
        };
        for index in 0..half {
            let pair = [rows[index], rows[index + half]];
            let zipped: SmallVec<[Lane; 16]> = (0..count)
                .map(|lane| Lane::Of(pair[lane as usize % 2], first + lane / 2))
                .collect();
            rows[index] = make_shuffle(f, &zipped)?;
        }
        rows.truncate(half);
    }
    Some(rows[0])
}
