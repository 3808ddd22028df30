//! Adds induction variables to a loop.

use dialects::{IntCondition, Op};

use crate::{
    analysis::LoopShape,
    ir::{Builder, Function, Value},
};

impl LoopShape {
    /// Adds a phi that begins at `start` and applies `op` with `step` in each iteration. Returns it
    /// and its next value.
    pub(super) fn add_counter(
        &self,
        function: &mut Function,
        op: Op,
        start: Value,
        step: Value,
    ) -> (Value, Value) {
        let phi = function.add_phi(self.header, function.ty(start), &[]);
        // A comparison stays next to the branch that tests it.
        let branch = function.terminator(self.latch);
        let test = function.previous(branch).filter(|&test| {
            function.op(test).is_some() && function.operands(branch).first() == Some(&test)
        });
        let next = Builder::before(function, test.unwrap_or(branch)).binary(op, phi, step);
        self.fill_phi(function, phi, start, next);
        (phi, next)
    }

    /// Makes the latch leave after `count` iterations, by counting down to zero. Returns the phi.
    pub(super) fn count_down(&self, function: &mut Function, count: Value) -> Value {
        let ty = function.ty(count);
        let (minus_one, zero) = (function.int(ty, -1), function.int(ty, 0));
        let (phi, next) = self.add_counter(function, Op::Add, count, minus_one);
        if function.cfg().successors(self.latch)[0] != self.header {
            function.swap_successors(self.latch);
        }
        let branch = function.terminator(self.latch);
        let old = function.operand(branch, 0);
        let test = Builder::before(function, branch).compare(IntCondition::Ne, next, zero);
        function.set_operand(branch, 0, test);
        function.remove_if_dead(old);
        phi
    }
}
