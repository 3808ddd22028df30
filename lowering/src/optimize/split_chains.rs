//! Tree-height reduction: splits long float sums for latency. That undoes a rule, so it runs after
//! the last sweep.

use dialects::{Flags, rules};

use super::Context;
use crate::ir::{Builder, Function};

pub(super) fn run(function: &mut Function, context: &Context) {
    let costs = context.target.costs();
    for root in function.values() {
        if function.flags(root).contains(Flags::REASSOC)
            && function.op(root).is_some()
            && let Some(split) =
                rules::split_chain(&mut Builder::before(function, root), root, costs)
        {
            context.note(function.loc(root), "split_chain");
            function.replace(root, split);
        }
    }
}
