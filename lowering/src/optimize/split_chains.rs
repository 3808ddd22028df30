//! Splits long float sums for latency. That undoes a rule, so it runs after the last sweep.

use dialects::{Flags, rules};

use crate::{
    Target,
    ir::{Builder, Function},
};

pub(super) fn run(function: &mut Function, target: &dyn Target) {
    for root in function.values() {
        if function.flags(root).contains(Flags::REASSOC)
            && function.op(root).is_some()
            && let Some(split) =
                rules::split_chain(&mut Builder::before(function, root), root, target.costs())
        {
            function.replace(root, split);
        }
    }
}
