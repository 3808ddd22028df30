//! Reshapes widening products for `vpmaddwd`, which is twice as fast as `vpmulld`.

use dialects::{Factors, Op, Signedness, Type};

use crate::{
    ir::{Builder, Function, Value},
    select::by_sign,
};

/// Returns whether anything changed.
pub fn prepare(function: &mut Function) -> bool {
    if !function.may_have(Op::MulWide(Signedness::Signed)) {
        return false;
    }
    let mut changed = false;
    for value in function.values() {
        if let Some(Op::MulWide(signedness)) = function.op(value)
            && function.ty(value).is_vector()
        {
            let product =
                extended_product(&mut Builder::before(function, value), value, signedness);
            function.replace(value, product);
            changed = true;
        }
    }
    changed
}

/// The extensions can then leave a loop, join a load, or be done on a scalar.
fn extended_product(b: &mut Builder, product: Value, signedness: Signedness) -> Value {
    let (ty, mut factors) = (b.ty(product), b.operand_array::<2>(product));
    factors.sort_by_key(|&factor| b.op(factor) == Some(Op::Splat));
    let extension = by_sign(signedness, Op::SExt, Op::ZExt);
    let first = extend(b, extension, ty, factors[0]);
    if (extension, ty.scalar()) != (Op::SExt, Type::I32) {
        let second = extend(b, extension, ty, factors[1]);
        return b.binary(Op::Mul, first, second);
    }
    // With zeros in one factor's high words, each lane has only one product.
    let operands = [b.int(ty, 0), first, extend(b, Op::ZExt, ty, factors[1])];
    b.emit(Op::Dot(Factors::SignedHalves), ty, &operands)
}

fn extend(b: &mut Builder, extension: Op, ty: Type, narrow: Value) -> Value {
    match b.matches(narrow, Op::Splat) {
        Some([scalar]) => {
            let wide = b.emit(extension, ty.scalar(), &[scalar]);
            b.emit(Op::Splat, ty, &[wide])
        }
        None => b.emit(extension, ty, &[narrow]),
    }
}
