//! The `vector` operations, other than reductions and accesses, that upstream lowers badly or not at all.

use dialects::IntCondition;
use melior::ir::{Type, ValueLike, operation::OperationLike};

use super::{
    build::{Builder, element, inner, sizes},
    expand::Expansion,
    unroll,
};
use crate::{
    ops::structure,
    walk::properties::{Contents, Operand, Properties},
};

/// Stands in a position for the next variable index.
const VARIABLE: i64 = i64::MIN;

pub fn expansion(name: &str) -> Option<Expansion> {
    Some(match name {
        "vector.fma" => fuse,
        "vector.create_mask" => create_mask,
        "vector.extract" => extract_variable_row,
        "vector.insert" => insert_variable_row,
        "vector.deinterleave" => unroll::on_integers,
        "vector.transpose" => transpose,
        _ => return None,
    })
}

/// Upstream makes it `fmuladd`, which may round twice.
fn fuse(b: Builder) -> Option<()> {
    b.replace(&[b.simple("math.fma", &b.root.operands().collect::<Vec<_>>())]);
    Some(())
}

/// Compares in 32-bit lanes, as upstream does, but clamps the bound first so that it fits.
fn create_mask(b: Builder) -> Option<()> {
    let [lanes] = sizes(b.root.output().r#type())[..] else {
        return None;
    };
    let bound = b.simple("arith.maxsi", &[b.root.input(0), b.index(0)]);
    let bound = b.simple("arith.minsi", &[bound, b.index(lanes)]);
    let ty = b.with_int_lanes(b.root.output().r#type(), 32);
    let bound = b.value("arith.index_cast", &[bound], element(ty));
    let steps = b.attribute(&format!("dense<{:?}> : {ty}", Vec::from_iter(0..lanes)));
    let steps = b
        .create("arith.constant", &[], &[ty], &[("value", steps)])
        .output();
    let bounds = b.value("vector.broadcast", &[bound], ty);
    b.replace(&[b.compare("arith.cmpi", IntCondition::Sgt as u8, bounds, steps)]);
    Some(())
}

/// The position of an extract or an insert, whose operand `vector` is followed by the variable
/// indices. `None` unless one of those picks a row, which upstream cannot lower.
fn variable_position(b: Builder<'_>, vector: usize) -> Option<Vec<Operand<'_>>> {
    if b.root.operand_count() == vector + 1 {
        return None;
    }
    let (numbers, rank) = (
        b.root.property("static_position")?,
        sizes(b.root.input(vector).r#type()).len(),
    );
    numbers
        .numbers()
        .take(rank - 1)
        .find(|&index| index == VARIABLE)?;
    let mut variables = b.root.operands().skip(vector + 1);
    let index = |number| {
        if number == VARIABLE {
            variables.next()
        } else {
            Some(b.index(number))
        }
    };
    numbers.numbers().map(index).collect()
}

/// The same operation as the root, at variable indices. With none, it gives the first operand.
fn at_position<'c>(
    b: Builder<'c>,
    operands: &[Operand<'c>],
    position: &[Operand<'c>],
    ty: Type<'c>,
) -> Operand<'c> {
    if position.is_empty() {
        return operands[0];
    }
    let numbers = [b.numbers("static_position", &vec![VARIABLE; position.len()])];
    b.create(
        structure::name(b.root),
        &[operands, position].concat(),
        &[ty],
        &numbers,
    )
    .output()
}

fn is_row<'c>(b: Builder<'c>, index: Operand<'c>, row: i64) -> Operand<'c> {
    b.compare("arith.cmpi", IntCondition::Eq as u8, index, b.index(row))
}

fn extract_variable_row(b: Builder) -> Option<()> {
    let (position, whole) = (variable_position(b, 0)?, b.root.input(0));
    let row = (1..sizes(whole.r#type())[0]).fold(b.extract(whole, &[0]), |chosen, row| {
        b.select(
            is_row(b, position[0], row),
            b.extract(whole, &[row]),
            chosen,
        )
    });
    b.replace(&[at_position(
        b,
        &[row],
        &position[1..],
        b.root.output().r#type(),
    )]);
    Some(())
}

fn insert_variable_row(b: Builder) -> Option<()> {
    let (position, part, whole) = (variable_position(b, 1)?, b.root.input(0), b.root.input(1));
    let row = |row| {
        let old = b.extract(whole, &[row]);
        let new = at_position(b, &[part, old], &position[1..], old.r#type());
        b.select(is_row(b, position[0], row), new, old)
    };
    let rows: Vec<_> = (0..sizes(whole.r#type())[0]).map(row).collect();
    b.replace(&[b.assemble(whole.r#type(), &rows)]);
    Some(())
}

/// Transposes a matrix whose sides are powers of two with interleaves, where upstream moves each
/// element alone. Each round rotates the bits of every element's flat index left by one.
fn transpose(b: Builder) -> Option<()> {
    let (source, ty) = (b.root.input(0), b.root.output().r#type());
    let [height, width] = sizes(source.r#type())[..] else {
        return None;
    };
    let fits = |side: i64| side > 1 && side.count_ones() == 1;
    if !fits(height) || !fits(width) || !b.root.property("permutation")?.numbers().eq([1, 0]) {
        return None;
    }
    let halves = [0, width / 2].map(|first| {
        let lanes: Vec<_> = (0..width)
            .map(|lane| first + lane / 2 + lane % 2 * width)
            .collect();
        [b.numbers("mask", &lanes)]
    });
    let row_type = [inner(source.r#type(), 1)];
    let mut rows: Vec<_> = (0..height).map(|row| b.extract(source, &[row])).collect();
    for _ in 0..height.ilog2() {
        let (upper, lower) = rows.split_at(rows.len() / 2);
        let interleave = |(&upper, &lower)| {
            halves.map(|mask| {
                b.create("vector.shuffle", &[upper, lower], &row_type, &mask)
                    .output()
            })
        };
        rows = upper.iter().zip(lower).flat_map(interleave).collect();
    }
    let reordered = b.assemble(source.r#type(), &rows);
    b.replace(&[b.value("vector.shape_cast", &[reordered], ty)]);
    Some(())
}
