//! Applies an operation to each row of its vectors, where upstream cannot.

use melior::ir::{OperationRef, TypeLike, ValueLike, operation::OperationLike};

use super::build::{Builder, element, inner, sizes};
use crate::ops::Parts;
use crate::walk::properties::{Operand, Properties};

/// Whether the first result is a scalar or a vector of one dimension.
pub fn is_flat(operation: OperationRef) -> bool {
    let ty = operation.output().r#type();
    !ty.is_vector() || sizes(ty).len() == 1
}

/// Takes a lanewise operation one step towards flat vectors.
pub fn flatten(b: Builder) -> Option<()> {
    (!is_flat(b.root)).then(|| lanewise(b))
}

/// Works on `i64` in place of `index`, for the patterns that forget to convert it.
pub fn on_integers<'c>(b: Builder<'c>) -> Option<()> {
    let is_index = |ty| element(ty).is_index();
    is_index(b.root.input(0).r#type()).then_some(())?;
    let integer = |ty| {
        if is_index(ty) {
            b.with_int_lanes(ty, 64)
        } else {
            ty
        }
    };
    let cast = |value: Operand<'c>, ty| match value.r#type() == ty {
        true => value,
        false => b.value("arith.index_cast", &[value], ty),
    };
    let operands: Vec<_> = (b.root.operands().map(|x| cast(x, integer(x.r#type())))).collect();
    let types: Vec<_> = b.root.results().map(|result| result.r#type()).collect();
    let copy = b.copy(
        b.root,
        &operands,
        &Vec::from_iter(types.iter().map(|&ty| integer(ty))),
    );
    let results = copy.results().zip(types);
    b.replace(&Vec::from_iter(
        results.map(|(result, ty)| cast(result.into(), ty)),
    ));
    Some(())
}

/// Takes the outermost dimension off a lanewise operation on vectors.
pub fn lanewise(b: Builder) {
    by_rows(b, |_, _| {});
}

/// The same for any operation whose vectors have one shape. `adjust` edits each row's operands.
pub fn by_rows<'c>(b: Builder<'c>, adjust: impl Fn(i64, &mut [Operand<'c>])) {
    let results: Vec<_> = b.root.results().map(|result| result.r#type()).collect();
    let operand_types = b.root.operands().map(|operand| operand.r#type());
    let mut types = results.iter().copied().chain(operand_types);
    let count = sizes(
        types
            .find(|ty| ty.is_vector())
            .expect("it works on vectors"),
    )
    .first()
    .copied();
    // A vector without dimensions has one row, at the empty position.
    let depth = usize::from(count.is_some());
    let row_types: Vec<_> = results.iter().map(|&ty| inner(ty, depth)).collect();
    let row = |index| {
        let part = |operand: Operand<'c>| match operand.r#type().is_vector() {
            true => b.extract(operand, &[index][..depth]),
            false => operand,
        };
        let mut operands: Vec<_> = b.root.operands().map(part).collect();
        adjust(index, &mut operands);
        b.copy(b.root, &operands, &row_types)
    };
    let rows: Vec<_> = (0..count.unwrap_or(1)).map(row).collect();
    let whole = |(index, &ty)| {
        let parts = rows.iter().filter_map(|row| row.result_at(index));
        let parts: Vec<_> = parts.collect();
        match count {
            Some(_) => b.assemble(ty, &parts),
            None => b.value("vector.broadcast", &parts, ty),
        }
    };
    b.replace(&results.iter().enumerate().map(whole).collect::<Vec<_>>());
}
