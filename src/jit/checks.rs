//! Turns a failed `cf.assert` or check into an error of the packed call that led to it.
//!
//! [`mark`] gives each such operation the address of its diagnostic. A failure unwinds with that
//! through the module's frames, which have nothing to run on the way.

use std::{
    cell::LazyCell,
    io::{self, Write},
    panic::{catch_unwind, resume_unwind},
    process,
};

use melior::ir::operation::OperationLike;

use super::{calls, heap};
use crate::{
    Diagnostic, Error, ErrorKind,
    lower::{
        build::{Builder, set_attribute},
        guards::{FAILURE, GUARD, Hazard, STACK_ROOM},
    },
    ops::{
        NameTable,
        properties::{Operation, Properties},
        string_attribute, structure,
    },
};

/// What the stack must have left after a check, for frames that have none and for unwinding.
const STACK_RESERVE: usize = 192 << 10;

pub type Table = Box<[Diagnostic]>;

/// Marks each assertion, and each hazard too if `is_checked`. The code must not outlive the table.
pub fn mark(module: Operation, is_checked: bool) -> Table {
    let (kinds, mut marked, mut table) = (NameTable::new(), Vec::new(), Vec::new());
    let classify =
        |name: &str| Hazard::named(name).filter(|&it| is_checked || it == Hazard::Assertion);
    let recursive = LazyCell::new(|| calls::Recursion::of(module));
    for function in structure::children(module) {
        let before = marked.len();
        let is_private = string_attribute(function, "sym_visibility") == Some("private");
        // Only a function that skips the lowering, and so the checks, may hold one.
        let is_indirect = |(each, _)| structure::name(each) == "llvm.indirectbr";
        if structure::name(function) == "llvm.func" && structure::nested(function).any(is_indirect)
        {
            continue;
        }
        for (operation, _) in structure::nested(function) {
            let message = match kinds.get(operation, classify) {
                Some(Hazard::Assertion) => {
                    String::from_utf8_lossy(operation.text("msg").unwrap_or_default())
                }
                Some(Hazard::Stack)
                    if calls::is_call(operation) && !recursive.may_recur(operation) =>
                {
                    continue;
                }
                // Its callers may lend it a part of a buffer, and mean the whole.
                Some(Hazard::Reinterpretation) if is_private => continue,
                Some(hazard) if hazard.threatens(operation) => hazard.message().into(),
                _ => continue,
            };
            marked.push(operation);
            table.push(Diagnostic::at(operation.location(), message.into()));
        }
        if marked.len() > before {
            set_attribute(function, GUARD, Builder::before(function).unit());
        }
    }
    let table = Table::from(table);
    for (operation, diagnostic) in marked.into_iter().zip(&table) {
        let address = std::ptr::from_ref(diagnostic).expose_provenance() as i64;
        set_attribute(
            operation,
            GUARD,
            Builder::before(operation).number(64, address),
        );
    }
    table
}

/// The address of a function that the checks call.
pub fn function(name: &str) -> Option<usize> {
    extern "C" fn stack_room() -> usize {
        stacker::remaining_stack().map_or(usize::MAX, |room| room.saturating_sub(STACK_RESERVE))
    }
    extern "C-unwind" fn fail(diagnostic: &Diagnostic) -> ! {
        if heap::is_in_packed_call() {
            resume_unwind(Box::new(diagnostic.clone()));
        }
        // There is nowhere left to say that standard error is closed.
        let _ = writeln!(io::stderr(), "error: {diagnostic}");
        process::abort()
    }
    let address = match name {
        FAILURE => fail as *const (),
        STACK_ROOM => stack_room as _,
        _ => return None,
    };
    Some(address.expose_provenance())
}

/// # Safety
///
/// `wrapper` must be the address of a live packed wrapper, and the call must be sound.
pub unsafe fn call(wrapper: usize, arguments: *mut *mut ()) -> Result<(), Error> {
    type Wrapper = unsafe extern "C-unwind" fn(*mut *mut ());
    // SAFETY: the caller vouches for both.
    let run = || unsafe { std::mem::transmute::<usize, Wrapper>(wrapper)(arguments) };
    let outcome = heap::as_packed_call(|| catch_unwind(run));
    outcome.map_err(|payload| match payload.downcast() {
        Ok(diagnostic) => Error::of(ErrorKind::Check, *diagnostic),
        // It is the panic of a function that the caller supplied.
        Err(other) => resume_unwind(other),
    })
}
