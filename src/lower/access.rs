//! The vector loads and stores that upstream lowers badly or not at all.

use melior::ir::{Type, TypeLike, ValueLike, operation::OperationLike};

use super::{
    build::{Builder, element, names_no_dimension, sizes, strides},
    expand::Expansion,
    unroll,
};
use crate::walk::properties::{Operand, Properties};

pub fn expansion(name: &str) -> Option<Expansion> {
    Some(match name {
        "vector.load" => |b| access_rows(b, 0, Some("memref.load")),
        "vector.store" => |b| access_rows(b, 1, Some("memref.store")),
        "vector.maskedload"
        | "vector.maskedstore"
        | "vector.expandload"
        | "vector.compressstore" => |b| access_rows(b, 0, None),
        "vector.transfer_read" => read_element,
        "vector.transfer_write" => write_element,
        "vector.gather" | "vector.scatter" => access_lanes,
        _ => return None,
    })
}

/// Accesses a vector of several dimensions row by row. Operand `base` is the memref. If that
/// holds vectors, the access is the operation `whole`.
fn access_rows(b: Builder, base: usize, whole: Option<&str>) -> Option<()> {
    let operands: Vec<_> = b.root.operands().collect();
    let results: Vec<_> = b.root.results().map(|result| result.r#type()).collect();
    let memref = operands[base].r#type();
    if element(memref).is_vector() {
        b.replace_by(b.create(whole?, &operands, &results, &[]));
        return Some(());
    }
    let mut types = operands.iter().map(ValueLike::r#type).chain(results);
    let rank = sizes(types.find(TypeLike::is_vector)?).len();
    let row_index = base + 1 + sizes(memref).len().checked_sub(rank)?;
    (rank > 1).then(|| {
        unroll::by_rows(b, |row, operands| {
            operands[row_index] = b.simple("arith.addi", &[operands[row_index], b.index(row)]);
        })
    })
}

/// The memref, which is operand `base`, and its indices.
fn place(b: Builder<'_>, base: usize) -> Vec<Operand<'_>> {
    let rank = sizes(b.root.input(base).r#type()).len();
    b.root.operands().skip(base).take(1 + rank).collect()
}

/// Whether a transfer of `vector` touches just the element at `place`, and if so, its mask.
fn only_element<'c>(
    b: Builder<'c>,
    place: &[Operand<'c>],
    vector: Type<'c>,
) -> Option<Option<Operand<'c>>> {
    let held = element(place[0].r#type());
    let is_one = held == vector
        || !held.is_vector() && names_no_dimension(b.root.property("permutation_map")?);
    // A read also has its padding, and a write its vector.
    is_one.then(|| b.root.operands().nth(place.len() + 1))
}

fn read_element(b: Builder) -> Option<()> {
    let (place, ty) = (place(b, 0), b.root.output().r#type());
    let mask = only_element(b, &place, ty)?;
    let padding = b.root.input(place.len());
    let value = match mask {
        Some(mask) => load_if(b, first_lane(b, mask), &place, padding),
        None => b.value("memref.load", &place, padding.r#type()),
    };
    b.replace(&[b.value("vector.broadcast", &[value], ty)]);
    Some(())
}

fn write_element(b: Builder) -> Option<()> {
    let (place, vector) = (place(b, 1), b.root.input(0));
    let mask = only_element(b, &place, vector.r#type())?;
    let value = match element(place[0].r#type()).is_vector() {
        true => vector,
        false => first_lane(b, vector),
    };
    match mask {
        Some(mask) => store_if(b, first_lane(b, mask), &place, value),
        None => store(b, &place, value),
    }
    b.replace(&[]);
    Some(())
}

fn first_lane<'c>(b: Builder<'c>, vector: Operand<'c>) -> Operand<'c> {
    b.extract(vector, &vec![0; sizes(vector.r#type()).len()])
}

/// A gather or a scatter goes row by row, and lane by lane if the last stride is not 1.
fn access_lanes(b: Builder) -> Option<()> {
    let place = place(b, 0);
    let [offsets, mask, values] = [0, 1, 2].map(|index| b.root.input(place.len() + index));
    let [lanes] = sizes(values.r#type())[..] else {
        unroll::lanewise(b);
        return Some(());
    };
    strides(place[0].r#type())?
        .last()
        .filter(|&&stride| stride != 1)?;
    let (&start, outer) = place.split_last()?;
    let mut loaded = Vec::new();
    for lane in 0..lanes {
        let [mut offset, is_on, value] = [offsets, mask, values].map(|x| b.extract(x, &[lane]));
        if !offset.r#type().is_index() {
            offset = b.value("arith.index_cast", &[offset], start.r#type());
        }
        let place = [outer, &[b.simple("arith.addi", &[start, offset])]].concat();
        match b.root.result_count() {
            0 => store_if(b, is_on, &place, value),
            _ => loaded.push(load_if(b, is_on, &place, value)),
        }
    }
    let result = (!loaded.is_empty()).then(|| b.assemble(values.r#type(), &loaded));
    b.replace(result.as_slice());
    Some(())
}

fn load_if<'c>(
    b: Builder<'c>,
    condition: Operand<'c>,
    place: &[Operand<'c>],
    otherwise: Operand<'c>,
) -> Operand<'c> {
    let ty = otherwise.r#type();
    let choice = b.create_with_regions("scf.if", &[condition], &[ty], &[], &[&[], &[]]);
    b.fill(choice, 0, |_| {
        b.create("scf.yield", &[b.value("memref.load", place, ty)], &[], &[]);
    });
    b.fill(choice, 1, |_| {
        b.create("scf.yield", &[otherwise], &[], &[]);
    });
    choice.output()
}

fn store_if<'c>(b: Builder<'c>, condition: Operand<'c>, place: &[Operand<'c>], value: Operand<'c>) {
    let choice = b.create_with_regions("scf.if", &[condition], &[], &[], &[&[], &[]]);
    b.fill(choice, 0, |_| {
        store(b, place, value);
        b.create("scf.yield", &[], &[], &[]);
    });
    b.fill(choice, 1, |_| {
        b.create("scf.yield", &[], &[], &[]);
    });
}

fn store<'c>(b: Builder<'c>, place: &[Operand<'c>], value: Operand<'c>) {
    b.create("memref.store", &[&[value], place].concat(), &[], &[]);
}
