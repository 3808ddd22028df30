//! The order of the passes over a function's loops.

use super::{Passes, ROUNDS};
use crate::{
    SourceLoc,
    analysis::{self, Flow, LoopShape, nest::Obstacle},
    cfg::Block,
    optimize::{
        dead_code, divisions,
        loops::{self, form},
        no_wrap,
        simplify::Addresses,
        straight_line::Seeds,
    },
    timing,
};

impl Passes<'_> {
    pub(super) fn optimize_loops(&mut self) {
        let mut shapes = self.normalize_loops();
        let early = loops::hoist::run_on_tests(self.function, &self.flow, &shapes, &self.context);
        self.ran("hoisting", early);
        let rotated = loops::rotate::run(self.function, &self.flow, &shapes);
        if self.reshaped("rotation", rotated) {
            shapes = self.simplify_loops(|_| true);
        }
        let replaced = loops::bit_counts::run(self.function, &self.flow, &shapes);
        if self.reshaped("idiom recognition", replaced) {
            shapes = self.simplify_loops(|_| true);
        }
        let counted = loops::iterators::run(self.function, &self.flow, &shapes);
        if self.ran("iterator recognition", counted) {
            shapes = self.simplify_loops(|_| true);
        }
        for _ in 0..ROUNDS {
            let (context, budget) = (&self.context, &mut self.budget);
            let unrolled =
                loops::unroll_fully::run_early(self.function, &self.flow, &shapes, context, budget);
            if !self.reshaped("full unrolling", unrolled) {
                break;
            }
            self.clean_up();
            shapes = self.normalize_loops();
        }
        if self.vectorize_straight_lines(Seeds::Vectors) {
            shapes = self.normalize_loops();
        }
        let mut hoisted = self.hoist(&shapes);
        hoisted |= self.specialize_loops(&mut shapes);
        let mut declined = Vec::new();
        for _ in 0..ROUNDS {
            let sunk = self.context.limits().has_divergent_branches
                && loops::skip::run(self.function, &self.flow, &shapes);
            if self.reshaped("loop sinking", sunk) {
                shapes = self.normalize_loops();
            }
            // First, since unrolling would scatter what fills the lanes.
            hoisted |= self.vectorize(&mut shapes, &mut declined);
            let (context, budget) = (&self.context, &mut self.budget);
            let unrolled =
                loops::unroll_fully::run(self.function, &self.flow, &shapes, context, budget);
            if !self.reshaped("full unrolling", unrolled) {
                break;
            }
            self.clean_up();
            shapes = self.normalize_loops();
            hoisted = self.hoist(&shapes);
        }
        if let Some(journal) = self.context.journal {
            for (loc, why) in declined {
                journal.note_loop(loc, format!("not vectorized: {why}"));
            }
        }
        let forwarded = loops::forward::run(self.function, &self.flow, &shapes);
        self.ran("load forwarding", forwarded);
        if self.vectorize_straight_lines(Seeds::All) {
            shapes = self.normalize_loops();
            hoisted |= self.hoist(&shapes);
        }
        if hoisted {
            self.number_values();
        }
        let cheapened = divisions::run(self.function);
        self.ran("bounded divisions", cheapened);
        self.reduce_and_unroll(&shapes);
    }

    pub(super) fn normalize_loops(&mut self) -> Vec<LoopShape> {
        if form::normalize(self.function, &self.flow) {
            self.flow = Flow::new(self.function);
        }
        let shapes = analysis::shapes(self.function, &self.flow);
        timing::end_lap("loop normalization");
        shapes
    }

    /// Simplifies the blocks that `wanted` accepts, and puts the loops back in their normal form.
    fn simplify_loops(&mut self, wanted: impl Fn(Block) -> bool) -> Vec<LoopShape> {
        self.simplify(Addresses::Free, wanted);
        dead_code::remove_cycles(self.function);
        self.normalize_loops()
    }

    pub(super) fn hoist(&mut self, shapes: &[LoopShape]) -> bool {
        let changed = loops::hoist::run(self.function, &self.flow, shapes, &self.context);
        self.after("hoisting");
        changed
    }

    /// What comes out of different loops may be the same.
    pub(super) fn hoist_and_number(&mut self) {
        let shapes = self.normalize_loops();
        if self.hoist(&shapes) {
            self.number_values();
        }
    }

    /// Makes nests fit for the vectorizer. Returns whether it went on to hoist anything.
    fn specialize_loops(&mut self, shapes: &mut Vec<LoopShape>) -> bool {
        if !self.context.limits().has_vectors {
            return false;
        }
        let mut hoisted = false;
        let decided = loops::bounds::run(self.function, &self.flow, shapes);
        if self.reshaped("bounds analysis", decided) {
            hoisted |= self.settle_loops(shapes);
        }
        for round in 0..ROUNDS {
            let (context, budget) = (&self.context, &mut self.budget);
            let copied = loops::version::run(
                self.function,
                &self.flow,
                shapes,
                context,
                round == 0,
                budget,
            );
            if !self.reshaped("versioning", copied) {
                break;
            }
            hoisted |= self.settle_loops(shapes);
        }
        let replaced = loops::bulk::run(self.function, &self.flow, shapes, &self.context);
        if self.reshaped("idiom recognition", replaced) {
            hoisted |= self.settle_loops(shapes);
        }
        for _ in 0..ROUNDS {
            let fused = loops::fuse::run(self.function, &self.flow, shapes, &self.context);
            if !self.reshaped("fusion", fused) {
                break;
            }
            hoisted |= self.settle_loops(shapes);
        }
        let (context, budget) = (&self.context, &mut self.budget);
        let split = loops::distribute::run(self.function, &self.flow, shapes, context, budget);
        if self.reshaped("distribution", split) {
            hoisted |= self.settle_loops(shapes);
        }
        hoisted
    }

    /// For a pass that left branches to fold. Returns whether it hoisted anything.
    fn settle_loops(&mut self, shapes: &mut Vec<LoopShape>) -> bool {
        *shapes = self.simplify_loops(|_| true);
        self.hoist(shapes)
    }

    /// Returns whether it went on to hoist anything.
    fn vectorize(
        &mut self,
        shapes: &mut Vec<LoopShape>,
        declined: &mut Vec<(SourceLoc, Obstacle)>,
    ) -> bool {
        if !self.context.limits().has_vectors {
            return false;
        }
        let outcome = loops::vectorize::run(self.function, &self.flow, shapes, &self.context);
        *declined = outcome.declined;
        let is_unsettled = self.outside_innermost_loops();
        self.reshaped("vectorization", outcome.changed) && {
            *shapes = self.simplify_loops(is_unsettled);
            self.hoist(shapes)
        }
    }

    /// Accepts all blocks but those of the innermost loops so far. Those are most of a kernel, and
    /// a pass that builds beside them leaves nothing new in them to simplify.
    fn outside_innermost_loops(&self) -> impl Fn(Block) -> bool + use<> {
        let mut is_settled = vec![false; self.function.cfg().block_count()];
        let loops = &self.flow.loops;
        for id in loops.iter().filter(|&id| !loops.has_inner_loop(id)) {
            for block in loops.blocks(id) {
                is_settled[block.as_u32() as usize] = true;
            }
        }
        move |block| is_settled.get(block.as_u32() as usize) != Some(&true)
    }

    fn reduce_and_unroll(&mut self, shapes: &[LoopShape]) {
        if self.context.limits().has_narrow_indices && !shapes.is_empty() {
            no_wrap::run(self.function, &self.flow.order);
        }
        let (context, budget) = (&self.context, &mut self.budget);
        let plans = loops::reduce::run(self.function, &self.flow, shapes, context, budget);
        self.after("strength reduction");
        let is_unsettled = self.outside_innermost_loops();
        let loops = &self.flow.loops;
        let is_nested = loops.iter().any(|id| loops.has_inner_loop(id));
        if !plans.is_empty() {
            loops::unroll_partly::run(self.function, &plans, &self.context);
            self.flow = Flow::new(self.function);
            self.after("partial unrolling");
        }
        if is_nested || !plans.is_empty() {
            dead_code::remove(self.function);
            timing::end_lap("dead code removal");
        }
        self.simplify(Addresses::Settled, is_unsettled);
        if is_nested {
            self.hoist_and_number();
        }
    }
}
