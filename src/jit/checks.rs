//! Turns a failed `cf.assert` or check into an error of the packed call that led to it.
//!
//! [`mark`] gives each such operation the address of its diagnostic. A failure unwinds with that
//! through the module's frames, which have nothing to run on the way.

use std::{
    cell::Cell,
    io::{self, Write},
    panic::{catch_unwind, resume_unwind},
    process,
};

use melior::ir::operation::OperationLike;

use crate::{
    Diagnostic, Error, ErrorKind,
    lower::{
        build::{Builder, set_attribute},
        guards::{GUARD, Hazard},
    },
    ops::{NameTable, structure},
    walk::properties::{Operation, Properties},
};

pub type Table = Box<[Diagnostic]>;

thread_local! {
    static IS_IN_PACKED_CALL: Cell<bool> = const { Cell::new(false) };
}

/// Marks each assertion, and each hazard too if `is_checked`. The code must not outlive the table.
pub fn mark(module: Operation, is_checked: bool) -> Table {
    let (kinds, mut marked, mut table) = (NameTable::new(), Vec::new(), Vec::new());
    let classify = |name: &str| {
        (
            name == "cf.assert",
            Hazard::named(name).filter(|_| is_checked),
        )
    };
    for function in structure::children(module) {
        let before = marked.len();
        for (operation, _) in structure::nested(function) {
            let message = match kinds.get(operation, classify) {
                (true, _) => String::from_utf8_lossy(operation.text("msg").unwrap_or_default()),
                (_, Some(hazard)) => hazard.message().into(),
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

/// The address of what the code calls when a check fails.
pub fn failure_handler() -> usize {
    extern "C-unwind" fn fail(diagnostic: &Diagnostic) -> ! {
        if IS_IN_PACKED_CALL.get() {
            resume_unwind(Box::new(diagnostic.clone()));
        }
        // There is nowhere left to say that standard error is closed.
        let _ = writeln!(io::stderr(), "error: {diagnostic}");
        process::abort()
    }
    (fail as *const ()).expose_provenance()
}

/// # Safety
///
/// `wrapper` must be the address of a live packed wrapper, and the call must be sound.
pub unsafe fn call(wrapper: usize, arguments: *mut *mut ()) -> Result<(), Error> {
    type Wrapper = unsafe extern "C-unwind" fn(*mut *mut ());
    let was_inside = IS_IN_PACKED_CALL.replace(true);
    // SAFETY: the caller vouches for both.
    let outcome =
        catch_unwind(|| unsafe { std::mem::transmute::<usize, Wrapper>(wrapper)(arguments) });
    IS_IN_PACKED_CALL.set(was_inside);
    outcome.map_err(|payload| match payload.downcast() {
        Ok(diagnostic) => Error::of(ErrorKind::Check, *diagnostic),
        // It is the panic of a function that the caller supplied.
        Err(other) => resume_unwind(other),
    })
}
