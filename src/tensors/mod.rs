//! Bufferization: turns tensors into memrefs, ahead of the lowering.
//!
//! Upstream's one-shot analysis decides what is updated in place, for one function at a time. The
//! steps around it are ours, because upstream's need `canonicalize`, which folds floats in ways
//! that the contract forbids. In order:
//!
//! 1. [`signatures`] makes each function take and return memrefs, so none depends on another.
//! 2. [`prepare`] rewrites what the analysis cannot take, and [`fuse`] merges element-wise loops.
//! 3. The analysis runs, within [`guards`] and on [`chains`] of bounded length. Then
//!    [`tidy`] removes the copies that it leaves for `canonicalize`.
//! 4. [`release`] frees each new buffer, puts it on the stack, or hands it to the caller.

mod aliases;
mod chains;
mod constants;
mod edit;
mod fuse;
mod guards;
mod maps;
mod prepare;
mod release;
mod signatures;
mod tidy;

use melior::ir::{TypeLike, ValueLike, operation::OperationLike};

use crate::{
    failure::{Reported, refusal, report},
    native,
    ops::{
        borrow_context,
        properties::{Operation, Properties},
        structure::{children, descendants, name},
    },
    stack::check_nesting,
};
use constants::Constants;
use signatures::Signatures;

fn uses_tensors(symbol: Operation) -> bool {
    // SAFETY: the operation is alive.
    let holds_tensors = || unsafe { native::rustOptHoldsTensors(symbol.to_raw()) };
    match name(symbol) {
        "func.func" => signatures::has_tensors(symbol) || holds_tensors(),
        "gpu.func" => holds_tensors(),
        _ => false,
    }
}

/// Leaves no tensor in the module's functions. A failure has been reported.
pub fn bufferize(module: Operation, verifies: bool) -> Result<(), Reported> {
    let functions = Vec::from_iter(children(module).filter(|&symbol| uses_tensors(symbol)));
    if functions.is_empty() {
        return Ok(());
    }
    check_nesting(module)?;
    functions.iter().try_for_each(|&each| check(each))?;
    // SAFETY: the module's context is alive.
    unsafe { native::rustOptLoadTensorDialects(borrow_context(module.context()).to_raw()) };

    let signatures = Signatures::convert(&functions)?;
    let mut constants = Constants::new(module);
    for function in functions {
        if edit::body(function).is_none() {
            continue;
        }
        prepare::run(function)?;
        fuse::run(function);
        constants.move_to_globals(function);
        signatures.adapt_body(function)?;
        prepare::split_shared_tensors(function);
        chains::cut(function);
        guards::run(function);
        let asserted = tidy::casts(function);
        run_one_shot(function)?;
        tidy::run(function, &asserted);
        release::run(function, signatures.tensor_results(function))?;
    }
    assert!(
        !verifies || module.verify(),
        "bufferization broke the module"
    );
    Ok(())
}

/// Refuses the dialects that need choices which only their user can make.
fn check(function: Operation) -> Result<(), Reported> {
    // SAFETY: the type's context is alive.
    let is_sparse = |ty: melior::ir::Type| unsafe { native::rustOptIsSparse(ty.to_raw()) };
    let sparse = || refusal("sparse_tensor.encoding");
    if signatures::types(function).any(is_sparse) {
        return Err(report(function, &sparse()));
    }
    for operation in descendants(function) {
        let name = name(operation);
        // Upstream's lowering of `tosa` leaves these behind.
        if name == "tosa.const_shape" && edit::is_unused(operation.output()) {
            edit::erase(operation);
            continue;
        }
        if name.starts_with("tosa.") || name.starts_with("sparse_tensor.") {
            return Err(report(operation, &refusal(name)));
        }
        if operation.results().any(|each| is_sparse(each.r#type())) {
            return Err(report(operation, &sparse()));
        }
    }
    Ok(())
}

fn run_one_shot(function: Operation) -> Result<(), Reported> {
    const COPY_TO_DESTINATION: [&str; 3] = [
        "bufferization.materialize_in_destination",
        "tensor.insert_slice",
        "tensor.parallel_insert_slice",
    ];
    let has_destinations =
        (descendants(function).into_iter()).any(|each| COPY_TO_DESTINATION.contains(&name(each)));
    let (raw, mark) = (function.to_raw(), release::raw_mark(function));
    // SAFETY: the function is alive, and ours to change.
    let done = unsafe {
        (!has_destinations || native::rustOptEliminateEmptyTensors(raw))
            && native::rustOptBufferize(raw, mark)
    };
    done.then_some(()).ok_or(Reported)
}
