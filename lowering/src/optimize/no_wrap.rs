//! Marks the arithmetic whose range shows that it cannot wrap.
//!
//! GPU front ends index in 32 bits and often promise nothing, which hides an address's stride.

use dialects::{Flags, Op};

use crate::{analysis::Ranges, cfg::Order, ir::Function};

pub(super) fn run(function: &mut Function, order: &Order) {
    let ranges = Ranges::new(function, order);
    for value in function.values() {
        if matches!(function.op(value), Some(Op::Add | Op::Mul | Op::Shl))
            && ranges.is_bounded(value)
        {
            function.set_flags(value, function.flags(value) | Flags::NSW);
        }
    }
}
