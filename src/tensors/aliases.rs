//! Which memrefs of a function may be views of one buffer: Steensgaard's analysis.
//!
//! Values fall into classes. A buffer must live until the last use of any value in its class.

use melior::ir::{BlockLike, operation::OperationLike};
use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::{self, Key, key};
use crate::ops::{
    properties::{Operand, Operation, Properties},
    structure::{definition, incoming, name},
};

/// Each class is named by one of its values.
pub type Class = Key;

/// A union-find forest. A value with no entry is a root.
#[derive(Default)]
pub struct Aliases {
    parents: FxHashMap<Key, Key>,
}

impl Aliases {
    /// `fresh` holds the results that are new buffers, whatever their operands are.
    pub fn of(operations: &[Operation], fresh: &FxHashSet<Key>) -> Self {
        let mut aliases = Self::default();
        for &operation in operations {
            let arguments = edit::blocks(operation).flat_map(edit::arguments);
            for value in edit::results(operation).into_iter().chain(arguments) {
                if !edit::is_buffer(value) || fresh.contains(&key(value)) {
                    continue;
                }
                let passed = (operation.region_count() > 0).then(|| incoming(value));
                let exits = edit::blocks(operation).filter_map(|block| block.terminator());
                let any = || exits.chain([operation]).flat_map(edit::operands).collect();
                for source in passed.flatten().unwrap_or_else(any) {
                    if edit::is_buffer(source) {
                        aliases.join(value, source);
                    }
                }
            }
        }
        aliases
    }

    fn join(&mut self, value: Operand, source: Operand) {
        let (class, other) = (self.class(value), self.class(source));
        if class != other {
            self.parents.insert(class, other);
        }
    }

    pub fn class(&mut self, value: Operand) -> Class {
        let mut root = key(value);
        while let Some(&parent) = self.parents.get(&root) {
            root = parent;
        }
        let mut step = key(value);
        while step != root {
            step = self.parents.insert(step, root).expect("it has a parent");
        }
        root
    }
}

/// The value that `view` is certainly a view of.
pub fn base<'c>(mut view: Operand<'c>) -> Operand<'c> {
    const VIEWS: [&str; 8] = [
        "memref.cast",
        "memref.collapse_shape",
        "memref.expand_shape",
        "memref.reinterpret_cast",
        "memref.reshape",
        "memref.subview",
        "memref.transpose",
        "memref.view",
    ];
    while let Some(operation) = definition(view).filter(|&each| VIEWS.contains(&name(each))) {
        view = operation.input(0);
    }
    view
}
