//! The passes on loops. All but rotation work on the normal form that `form` gives a loop.

mod accumulators;
pub(super) mod bounds;
pub(super) mod bulk;
mod counters;
mod detour;
pub(super) mod form;
pub(super) mod forward;
pub(super) mod fuse;
pub(super) mod hoist;
mod in_step;
pub(super) mod iterators;
mod promote;
pub(super) mod reduce;
pub(super) mod rehearse;
pub(super) mod rotate;
pub(super) mod unroll_fully;
pub(super) mod unroll_partly;
pub(super) mod vectorize;
pub(super) mod version;
mod work;
