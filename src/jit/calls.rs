//! Which calls may recur, and so need a check of the stack.

use rustc_hash::FxHashMap;

use crate::ops::{
    properties::{Operation, Properties},
    structure::{children, name, nested},
};

/// For each function, how many of its calls may lead to a cycle.
pub struct Recursion<'c>(FxHashMap<&'c [u8], usize>);

pub fn is_call(operation: Operation) -> bool {
    matches!(name(operation), "func.call" | "func.call_indirect")
}

impl<'c> Recursion<'c> {
    /// Peels off the functions that call only what has been peeled off.
    pub fn of(module: Operation<'c>) -> Self {
        let (mut open, mut callers) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        for function in children(module) {
            let own = function.text("sym_name").unwrap_or_default();
            let callees = nested(function).filter(|&(each, _)| name(each) == "func.call");
            let callees = callees.filter_map(|(call, _)| call.text("callee"));
            let count = callees.map(|callee| callers.entry(callee).or_default().push(own));
            open.insert(own, count.count());
        }
        let mut ready = Vec::from_iter(open.iter().filter(|it| *it.1 == 0).map(|it| *it.0));
        while let Some(callee) = ready.pop() {
            for caller in callers.remove(callee).unwrap_or_default() {
                let count = open.get_mut(caller).expect("it was counted");
                *count -= 1;
                ready.extend((*count == 0).then_some(caller));
            }
        }
        Self(open)
    }

    /// An indirect call may.
    pub fn may_recur(&self, call: Operation<'c>) -> bool {
        call.text("callee")
            .is_none_or(|callee| self.0.get(callee) > Some(&0))
    }
}
