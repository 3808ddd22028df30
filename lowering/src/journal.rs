//! What the rules and the vectorizer did and nearly did, for `--explain`.

use std::sync::Mutex;

use dialects::{
    costs::Costs,
    rules::{self, Remark},
};

use crate::{
    SourceLoc,
    ir::{Builder, Function},
};

/// Collects remarks from every thread.
#[derive(Default)]
pub struct Journal(Mutex<Entries>);

/// What a journal holds, in no particular order.
#[derive(Default)]
pub struct Entries {
    /// The rules that fired, and those that nearly did.
    pub rules: Vec<Remark<SourceLoc>>,
    /// What became of each loop, or what stopped it.
    pub loops: Vec<(SourceLoc, String)>,
}

impl Journal {
    /// All that was noted.
    pub fn into_entries(self) -> Entries {
        self.0.into_inner().expect("a push cannot panic")
    }

    #[cold]
    pub(crate) fn note(&self, remark: Remark<SourceLoc>) {
        self.0
            .lock()
            .expect("a push cannot panic")
            .rules
            .push(remark);
    }

    #[cold]
    pub(crate) fn note_loop(&self, loc: SourceLoc, text: String) {
        self.0
            .lock()
            .expect("a push cannot panic")
            .loops
            .push((loc, text));
    }

    /// For a function on which no rule will run again.
    pub(crate) fn note_near_misses(&self, function: &mut Function, costs: &dyn Costs) {
        let values = (function.blocks()).flat_map(|block| function.instructions(block));
        for root in values.collect::<Vec<_>>() {
            let graph = Builder::before(function, root);
            if let Some(miss) = rules::near_miss(&graph, root, Some(costs)) {
                self.note(miss.relocated(|value| graph.loc(value)));
            }
        }
    }
}
