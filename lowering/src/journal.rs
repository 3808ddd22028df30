//! What the rules did and nearly did in the back end, for `--explain`.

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
pub struct Journal(Mutex<Vec<Remark<SourceLoc>>>);

impl Journal {
    /// The remarks, in no particular order.
    pub fn into_remarks(self) -> Vec<Remark<SourceLoc>> {
        self.0.into_inner().expect("a push cannot panic")
    }

    #[cold]
    pub(crate) fn note(&self, remark: Remark<SourceLoc>) {
        self.0.lock().expect("a push cannot panic").push(remark);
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
