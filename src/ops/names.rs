//! From the name of an operation to what it means.

use std::{cell::RefCell, sync::LazyLock};

use dialects::{OPS, Op};
use melior::ir::OperationRef;
use rustc_hash::FxHashMap;

use super::structure;
use crate::native;

/// Remembers an answer for each kind of operation.
pub struct NameTable<T> {
    /// By the address of the C++ class's identity, which is the same in every context.
    answers: RefCell<FxHashMap<usize, T>>,
}

impl<T> Default for NameTable<T> {
    fn default() -> Self {
        Self {
            answers: RefCell::default(),
        }
    }
}

impl<T: Copy> NameTable<T> {
    pub fn new() -> Self {
        Self::default()
    }

    /// The answer for this operation's name, from `classify` if the name is new.
    #[inline(always)]
    pub fn get(&self, operation: OperationRef, classify: impl FnOnce(&str) -> T) -> T {
        // SAFETY: the operation is alive.
        let class = unsafe { native::rustOptClass(operation.to_raw()) } as usize;
        let known = self.answers.borrow().get(&class).copied();
        known.unwrap_or_else(|| self.learn(class, operation, classify))
    }

    #[cold]
    fn learn(&self, class: usize, operation: OperationRef, classify: impl FnOnce(&str) -> T) -> T {
        let answer = classify(structure::name(operation));
        // SAFETY: the operation is alive.
        let own_class = unsafe { mlir_sys::mlirOperationGetTypeID(operation.to_raw()) };
        if !own_class.ptr.is_null() {
            self.answers.borrow_mut().insert(class, answer);
        }
        answer
    }
}

/// The operation that has this name, or a twin of this name. Its payload is arbitrary.
pub fn op_named(name: &str) -> Option<Op> {
    static NAMES: LazyLock<FxHashMap<&str, Op>> = LazyLock::new(|| {
        let rows = OPS.iter().flat_map(|info| {
            let names = info.own_name.iter().chain(info.twins);
            names.map(|&name| (name, info.op))
        });
        rows.collect()
    });
    NAMES.get(name).copied()
}

/// The operation that an LLVM intrinsic computes. The name may end in types, as in `.v4f32`.
pub fn op_of_intrinsic(mut name: &str) -> Option<Op> {
    let is_type = |part: &str| {
        let digits = part.trim_start_matches(['v', 'i', 'b', 'f']);
        digits.len() < part.len() && digits.starts_with(|c: char| c.is_ascii_digit())
    };
    while let Some((stem, _)) = name.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        name = stem;
    }
    let operation = || format!("llvm.intr.{}", name.strip_prefix("llvm.").unwrap_or(name));
    op_named(name).or_else(|| op_named(&operation()))
}
