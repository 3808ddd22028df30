//! The passes on loops. All but rotation work on the normal form that `form` gives a loop.

mod accumulators;
pub(super) mod bit_counts;
pub(super) mod bounds;
pub(super) mod bulk;
mod copy;
mod counters;
mod detour;
pub(super) mod distribute;
pub(super) mod equalities;
pub(super) mod form;
pub(super) mod forward;
pub(super) mod fuse;
pub(super) mod hoist;
mod in_step;
pub(super) mod iterators;
mod overlap;
mod promote;
pub(super) mod recurrences;
pub(super) mod reduce;
pub(super) mod rehearse;
pub(super) mod rotate;
pub(super) mod skip;
pub(super) mod unroll_fully;
pub(super) mod unroll_partly;
pub(super) mod vectorize;
pub(super) mod version;
mod work;

use super::Context;
use crate::{analysis::LoopShape, ir::Function};

impl Context<'_> {
    /// Tells `--explain` what became of a loop.
    fn note_loop(&self, function: &Function, shape: &LoopShape, text: impl FnOnce() -> String) {
        if let Some(journal) = self.journal {
            journal.note_loop(shape.location(function), text());
        }
    }
}
