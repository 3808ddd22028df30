//! The `memref` operations for which upstream needs its runtime library, or has no lowering.

use lowering::ir::space;
use melior::{
    dialect::llvm::r#type::{pointer, r#struct},
    ir::{Type, TypeLike, ValueLike, operation::OperationLike},
};

use super::{
    build::{Builder, element, has_identity_layout, lane_type, sizes, strides},
    expand::Expansion,
};
use crate::{
    ops::structure,
    target::is_for_amdgpu,
    walk::properties::{Operand, Operation, Properties, wrap_flags},
};

pub fn expansion(name: &str) -> Option<Expansion> {
    Some(match name {
        "memref.alloca_scope" => open_scope,
        "memref.copy" => copy,
        "memref.atomic_rmw" => atomic_product,
        _ => return None,
    })
}

/// Upstream forgets to convert the types of a scope's results.
fn open_scope(b: Builder) -> Option<()> {
    let end = structure::children(b.root).last()?;
    let space = if is_for_amdgpu(b.root) {
        space::PRIVATE
    } else {
        0
    };
    let stack = b.value("llvm.intr.stacksave", &[], pointer(b.context, space.into()));
    b.inline(end.block()?);
    b.create("llvm.intr.stackrestore", &[stack], &[], &[]);
    b.replace(&end.operands().collect::<Vec<_>>());
    b.erase(end);
    Some(())
}

/// A copy that is no `memcpy` becomes loops.
fn copy(b: Builder) -> Option<()> {
    let (from, to) = (b.root.input(0), b.root.input(1));
    let types = [from.r#type(), to.r#type()];
    if !types.iter().all(TypeLike::is_mem_ref) || types.into_iter().all(is_contiguous) {
        return None;
    }
    let index = Type::index(b.context);
    let size = |dimension| b.value("memref.dim", &[from, b.index(dimension)], index);
    let counts: Vec<_> = (0..sizes(types[0]).len() as i64).map(size).collect();
    copy_elements(b, &counts, &[]);
    b.replace(&[]);
    Some(())
}

/// Builds a loop for each dimension that `indices` has not fixed yet.
fn copy_elements<'c>(b: Builder<'c>, counts: &[Operand<'c>], indices: &[Operand<'c>]) {
    let (from, to) = (b.root.input(0), b.root.input(1));
    let Some(&count) = counts.get(indices.len()) else {
        let value = b.value(
            "memref.load",
            &[&[from], indices].concat(),
            element(from.r#type()),
        );
        b.create("memref.store", &[&[value, to], indices].concat(), &[], &[]);
        return;
    };
    let bounds = [b.index(0), count, b.index(1)];
    let repeat = b.create_with_regions("scf.for", &bounds, &[], &[], &[&[count.r#type()]]);
    b.fill(repeat, 0, |index| {
        copy_elements(b, counts, &[indices, index].concat());
        b.create("scf.yield", &[], &[], &[]);
    });
}

fn is_contiguous(memref: Type) -> bool {
    let mut expected = 1;
    let follows_on = |(size, stride): (i64, i64)| {
        size > 0 && stride == std::mem::replace(&mut expected, stride.saturating_mul(size))
    };
    let has_no_gaps = |strides| sizes(memref).into_iter().zip(strides).rev().all(follows_on);
    has_identity_layout(memref) || strides(memref).is_some_and(has_no_gaps)
}

/// No machine multiplies atomically, so it is a loop around a compare-and-exchange.
fn atomic_product(b: Builder) -> Option<()> {
    const MULF: i64 = 12;
    const MULI: i64 = 13;
    let multiply = match b.root.number("kind")? {
        MULF => "arith.mulf",
        MULI => "arith.muli",
        _ => return None,
    };
    let (factor, place): (_, Vec<_>) = (b.root.input(0), b.root.operands().skip(1).collect());
    let ty = [factor.r#type()];
    let update = b.create_with_regions("memref.generic_atomic_rmw", &place, &ty, &[], &[&ty]);
    b.fill(update, 0, |old| {
        b.create(
            "memref.atomic_yield",
            &[b.simple(multiply, &[old[0], factor])],
            &[],
            &[],
        );
    });
    b.replace(&[update.output()]);
    Some(())
}

/// Whether this is a load or store whose memref may have a negative stride.
pub fn may_step_back(operation: Operation) -> bool {
    let memref = match structure::name(operation) {
        "memref.load" => operation.input(0).r#type(),
        "memref.store" => operation.input(1).r#type(),
        _ => return false,
    };
    // A dynamic stride is written as a negative one.
    !has_identity_layout(memref) && strides(memref).is_some_and(|all| all.iter().any(|&s| s < 0))
}

/// Upstream marks an element's address `nuw`, which a negative stride turns into poison.
pub fn allow_negative_offset(b: Builder) -> Option<()> {
    let (_, no_unsigned_wrap) = wrap_flags(b.root);
    if !no_unsigned_wrap || b.root.operand_count() != 2 {
        return None;
    }
    // The offset is `(product + product) + product` and so on, with one for each dimension.
    const MOST_DIMENSIONS: usize = 64;
    let (mut rest, mut products) = (b.root.input(1), Vec::new());
    while let Some([sum, product]) = operands_of(rest, "llvm.add")
        && products.len() < MOST_DIMENSIONS
    {
        products.push(product);
        rest = sum;
    }
    products.push(rest);
    let product = |value| match operands_of(value, "llvm.mul") {
        Some(factors) => b.simple("llvm.mul", &factors),
        None => value,
    };
    let offset = (products.into_iter().rev().map(product))
        .reduce(|sum, next| b.simple("llvm.add", &[sum, next]))?;
    let properties = ["elem_type", "rawConstantIndices"]
        .map(|name| (name, b.root.property(name).expect("it has both")));
    let ty = [b.root.output().r#type()];
    let address = b.create(
        "llvm.getelementptr",
        &[b.root.input(0), offset],
        &ty,
        &properties,
    );
    b.replace(&[address.output()]);
    Some(())
}

fn operands_of<'c>(value: Operand<'c>, name: &str) -> Option<[Operand<'c>; 2]> {
    let operation = structure::definition(value).filter(|&found| structure::name(found) == name)?;
    Some([operation.input(0), operation.input(1)])
}

/// Upstream's loop for an atomic update exchanges floats, which LLVM does only with integers.
pub fn exchange_as_integers(b: Builder) -> Option<()> {
    let (float, pair) = (b.root.input(1).r#type(), b.root.output().r#type());
    let bits = lane_type(float).filter(|lane| lane.is_float())?.bits();
    let (int, flag) = (b.with_int_lanes(float, bits), b.with_int_lanes(float, 1));
    let [expected, new] = [1, 2].map(|index| b.value("llvm.bitcast", &[b.root.input(index)], int));
    let int_pair = r#struct(b.context, &[int, flag], false);
    let outcome = b
        .copy(b.root, &[b.root.input(0), expected, new], &[int_pair])
        .output();
    let field = |name, operands: &[_], index, ty| {
        b.create(name, operands, &[ty], &[b.numbers("position", &[index])])
            .output()
    };
    let old = b.value(
        "llvm.bitcast",
        &[field("llvm.extractvalue", &[outcome], 0, int)],
        float,
    );
    let succeeded = field("llvm.extractvalue", &[outcome], 1, flag);
    let result = field(
        "llvm.insertvalue",
        &[b.value("llvm.mlir.poison", &[], pair), old],
        0,
        pair,
    );
    b.replace(&[field("llvm.insertvalue", &[result, succeeded], 1, pair)]);
    Some(())
}
