//! The passes that improve the SSA, and their order.
//!
//! Each is linear in the size of the function, and is skipped at once if it has nothing to do. The
//! target is only ever asked what things cost, through [`Tuning`].

mod arguments;
mod branches;
mod calls;
mod constant_data;
mod dead_code;
mod duplicate;
mod guard;
mod if_convert;
mod inline;
mod lane_costs;
mod loops;
mod membership;
mod memory;
mod merge_tests;
mod no_wrap;
mod numbering;
mod object_sizes;
mod reaching;
mod simplify;
mod sink;
mod size;
mod slots;
mod split_chains;
mod straight_line;
mod switches;
#[cfg(test)]
pub(crate) mod tests;
mod thread_jumps;
mod tuning;
mod unused_symbols;

pub use constant_data::ConstantData;
pub use membership::Members;
pub use tuning::{InliningGrowth, Limits, Tuning};

use dialects::rules::{self, Remark};
use rustc_hash::FxHashSet;

use crate::{
    Journal, SourceLoc, Target,
    analysis::{self, Flow, Shape, nest::Obstacle},
    cfg::{Block, Order},
    ir::{Builder, Function, Module, Value},
    observer::Observer,
    timing,
};
use loops::form;
use simplify::Addresses;
use straight_line::Seeds;

/// How often passes that expose work for each other are repeated.
const ROUNDS: usize = 3;

/// What every pass may ask.
struct Context<'a> {
    target: &'a dyn Target,
    data: &'a ConstantData<'a>,
    journal: Option<&'a Journal>,
}

impl Context<'_> {
    /// What the first rule that fires makes of `root`.
    #[inline]
    fn rewrite(&self, builder: &mut Builder, root: Value) -> Option<Value> {
        let rewrite = rules::rewrite_named(builder, root, Some(self.target.costs()))?;
        self.note(builder.loc(root), rewrite.rule);
        Some(rewrite.replacement)
    }

    #[inline]
    fn note(&self, loc: SourceLoc, rule: &'static str) {
        if let Some(journal) = self.journal {
            journal.note(Remark::fired(loc, rule));
        }
    }
}

/// Everything that precedes legalization, one function after another.
pub fn optimize(module: &mut Module, observer: Observer) {
    optimize_module(module, observer.options.target, observer);
    let mut functions = std::mem::take(&mut module.functions);
    let data = ConstantData::new(module);
    for function in &mut functions {
        optimize_function(function, &data, observer);
    }
    module.functions = functions;
}

/// The work that looks across functions.
pub fn optimize_module(module: &mut Module, target: &dyn Target, observer: Observer) {
    calls::optimize(module, target, observer);
    unused_symbols::remove(module);
    timing::end_lap("inlining");
}

/// The passes that do not concern loops, for a function whose size or calls are about to be judged.
fn clean_up(function: &mut Function, data: &ConstantData, observer: Observer) {
    if !std::mem::replace(&mut function.attributes.is_clean, true) {
        let own = function.attributes.subtarget.map(|own| own.target());
        let mut passes = Passes::new(function, data, observer);
        passes.context.target = own.unwrap_or(passes.context.target);
        passes.clean_up();
        function.compact();
    }
}

/// The work on one function, before legalization.
pub fn optimize_function(function: &mut Function, data: &ConstantData, observer: Observer) {
    let mut passes = Passes::new(function, data, observer);
    // A GPU's preparation of the module has changed it since.
    if !passes.function.attributes.is_clean || passes.context.target.identity().is_gpu {
        passes.clean_up();
    }
    if passes.function.attributes.asks_object_sizes {
        object_sizes::resolve(passes.function, data);
        passes.clean_up();
    }
    passes.function.compact();
    if !passes.flow.loops.is_empty() {
        passes.optimize_loops();
    } else {
        passes.vectorize_straight_lines(Seeds::All);
    }
    passes.optimize_scalars();
    split_chains::run(passes.function, &passes.context);
    passes.after("chain splitting");
    passes.prepare_for_target();
    let guarded = guard::run(passes.function, passes.context.target.tuning());
    if passes.ran("guarding of slow arms", guarded) {
        passes.flow = Flow::new(passes.function);
        passes.after("guarding of slow arms");
    }
    passes.finish();
}

/// Cleans up after legalization. It only merges, moves and deletes, so legal code stays legal.
pub fn tidy_legal(function: &mut Function, data: &ConstantData, observer: Observer) {
    let mut passes = Passes::new(function, data, observer);
    if !passes.flow.loops.is_empty() {
        let shapes = passes.normalize_loops();
        passes.hoist(&shapes);
    }
    numbering::run(passes.function, &passes.flow.dominators);
    passes.after("value numbering");
    passes.finish();
}

/// A function on its way through the passes.
struct Passes<'a> {
    function: &'a mut Function,
    context: Context<'a>,
    observer: Observer<'a>,
    /// Kept up to date between passes.
    flow: Flow,
    /// How many more instructions unrolling may add.
    budget: u32,
}

impl<'a> Passes<'a> {
    fn new(function: &'a mut Function, data: &'a ConstantData, observer: Observer<'a>) -> Self {
        let target = observer.options.target;
        let unrolled = target.tuning().limits().fully_unrolled_instructions;
        Self {
            context: Context {
                target,
                data,
                journal: observer.journal,
            },
            observer,
            flow: Flow::tidied(function),
            budget: function.value_count() as u32 + 8 * unrolled,
            function,
        }
    }

    /// Passes on whether a pass changed anything. One that did not is timed, and not shown.
    fn ran(&self, pass: &'static str, changed: bool) -> bool {
        if !changed {
            timing::end_lap(pass);
        }
        changed
    }

    fn after(&self, pass: &'static str) {
        self.observer.after(pass, self.function);
    }

    /// For a pass that changed the control flow.
    fn reshaped_by(&mut self, pass: &'static str) {
        self.flow = Flow::tidied(self.function);
        self.after(pass);
    }

    /// Returns whether it removed an edge.
    fn simplify(&mut self, addresses: Addresses, wanted: impl Fn(Block) -> bool) -> bool {
        let dominators = &self.flow.dominators;
        let removed_edge =
            simplify::run(self.function, dominators, &self.context, addresses, wanted);
        if removed_edge {
            self.reshaped_by("simplification");
        } else {
            self.after("simplification");
        }
        removed_edge
    }

    fn promote_slots(&mut self) -> bool {
        let changed = slots::promote(self.function, &self.flow);
        if self.ran("slot promotion", changed) {
            self.after("slot promotion");
        }
        changed
    }

    /// Everything that does not concern loops.
    fn clean_up(&mut self) {
        self.promote_slots();
        for _ in 0..ROUNDS {
            let mut again = self.simplify(Addresses::Free, |_| true);
            again |= self.promote_slots();
            again |= self.reshape_branches();
            if !again {
                return;
            }
        }
        self.simplify(Addresses::Free, |_| true);
    }

    /// Returns whether there is more to simplify.
    fn reshape_branches(&mut self) -> bool {
        if self.flow.order.blocks().len() == 1 {
            return false;
        }
        dead_code::remove_cycles(self.function);
        if branches::tidy_in(self.function, &self.flow.order) {
            self.flow = Flow::new(self.function);
        }
        self.after("dead code removal");
        let tuning = self.context.target.tuning();
        let mut changed = self.reshape("switch simplification", switches::run);
        changed |= self.reshape("merging of tests", merge_tests::run);
        changed |= self.reshape("if-conversion", |f, order| {
            if_convert::run(f, order, tuning)
        });
        // Each pass over a chain of such blocks shortens it by one.
        for _ in 0..2 * ROUNDS {
            if !self.thread_jumps() {
                break;
            }
            changed = true;
            self.reshape("switch simplification", switches::run);
        }
        changed
    }

    /// Runs a pass that may change the control flow. Returns whether it did.
    fn reshape(
        &mut self,
        name: &'static str,
        pass: impl FnOnce(&mut Function, &Order) -> bool,
    ) -> bool {
        let changed = pass(self.function, &self.flow.order);
        if self.ran(name, changed) {
            self.reshaped_by(name);
        }
        changed
    }

    fn thread_jumps(&mut self) -> bool {
        let may_diverge = self.context.target.subgroup_size() > 1;
        let changed = thread_jumps::run(self.function, &self.flow, may_diverge);
        if self.ran("jump threading", changed) {
            self.reshaped_by("jump threading");
        }
        changed
    }

    /// What would have hidden a loop's accesses or conditions from the vectorizer. It trades loads
    /// for registers and for unaligned accesses, which a GPU can ill afford.
    fn optimize_scalars(&mut self) {
        if self.context.target.identity().is_gpu {
            return;
        }
        let forwarded = memory::redundant_loads::run(self.function, &self.flow, self.context.data);
        self.after("load elimination");
        if forwarded && self.thread_jumps() {
            self.simplify(Addresses::Settled, |_| true);
        }
        memory::dead_stores::run(self.function, &self.flow.order);
        self.after("dead store elimination");
        memory::wide_stores::run(self.function, &self.flow.order);
        self.after("store merging");
        membership::run(self.function, &self.flow.order);
        self.after("bit tests");
        let split = thread_jumps::split_latches(self.function, &self.flow);
        if self.ran("jump threading", split) {
            self.reshaped_by("jump threading");
        }
    }

    fn prepare_for_target(&mut self) {
        let prepared = self.context.target.prepare(self.function);
        if self.ran("preparation for the target", prepared) {
            // It may have merged blocks.
            self.flow = Flow::new(self.function);
            dead_code::remove(self.function);
            self.function.compact();
            self.simplify(Addresses::Settled, |_| true);
            let shapes = self.normalize_loops();
            if self.hoist(&shapes) {
                numbering::run(self.function, &self.flow.dominators);
            }
        }
    }

    fn normalize_loops(&mut self) -> Vec<Shape> {
        if form::normalize(self.function, &self.flow) {
            self.flow = Flow::new(self.function);
        }
        let shapes = analysis::shapes(self.function, &self.flow);
        timing::end_lap("loop normalization");
        shapes
    }

    fn hoist(&mut self, shapes: &[Shape]) -> bool {
        let changed = loops::hoist::run(self.function, &self.flow, shapes, &self.context);
        self.after("hoisting");
        changed
    }

    fn optimize_loops(&mut self) {
        let mut shapes = self.normalize_loops();
        let rotated = loops::rotate::run(self.function, &self.flow, &shapes);
        if self.ran("rotation", rotated) {
            self.reshaped_by("rotation");
            self.simplify(Addresses::Free, |_| true);
            dead_code::remove_cycles(self.function);
            shapes = self.normalize_loops();
        }
        let counted = loops::iterators::run(self.function, &self.flow, &shapes);
        if self.ran("iterator recognition", counted) {
            self.after("iterator recognition");
            self.simplify(Addresses::Free, |_| true);
            dead_code::remove_cycles(self.function);
            shapes = self.normalize_loops();
        }
        let (context, budget) = (&self.context, &mut self.budget);
        let unrolled =
            loops::unroll_fully::run_uncounted(self.function, &self.flow, &shapes, context, budget);
        if self.ran("full unrolling", unrolled) {
            self.reshaped_by("full unrolling");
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
            // First, since unrolling would scatter what fills the lanes.
            hoisted |= self.vectorize(&mut shapes, &mut declined);
            let (context, budget) = (&self.context, &mut self.budget);
            let unrolled =
                loops::unroll_fully::run(self.function, &self.flow, &shapes, context, budget);
            if !self.ran("full unrolling", unrolled) {
                break;
            }
            self.reshaped_by("full unrolling");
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
        if self.ran("load forwarding", forwarded) {
            self.after("load forwarding");
        }
        if self.vectorize_straight_lines(Seeds::All) {
            shapes = self.normalize_loops();
            hoisted |= self.hoist(&shapes);
        }
        if hoisted {
            numbering::run(self.function, &self.flow.dominators);
        }
        self.reduce_and_unroll(&shapes);
    }

    /// Returns whether anything changed, the blocks perhaps too.
    fn vectorize_straight_lines(&mut self, seeds: Seeds) -> bool {
        let first_new = self.function.value_count();
        let changed = !self.context.target.identity().is_gpu
            && straight_line::run(self.function, &self.flow, &self.context, seeds);
        if self.ran("straight-line vectorization", changed) {
            self.after("straight-line vectorization");
            let built = self.function.values().skip(first_new);
            let blocks =
                FxHashSet::from_iter(built.filter_map(|value| self.function.block_of(value)));
            self.simplify(Addresses::Free, |block| blocks.contains(&block));
            dead_code::remove_cycles(self.function);
        }
        changed
    }

    /// Makes nests fit for the vectorizer. Returns whether it went on to hoist anything.
    fn specialize_loops(&mut self, shapes: &mut Vec<Shape>) -> bool {
        if self.context.target.identity().is_gpu {
            return false;
        }
        let mut hoisted = false;
        let decided = loops::bounds::run(self.function, &self.flow, shapes);
        if self.ran("bounds analysis", decided) {
            hoisted |= self.settle_loops("bounds analysis", shapes);
        }
        for round in 0..ROUNDS {
            let copied = loops::version::run(
                self.function,
                &self.flow,
                shapes,
                round == 0,
                &mut self.budget,
            );
            if !self.ran("versioning", copied) {
                break;
            }
            hoisted |= self.settle_loops("versioning", shapes);
        }
        let replaced = loops::bulk::run(self.function, &self.flow, shapes, &self.context);
        if self.ran("idiom recognition", replaced) {
            hoisted |= self.settle_loops("idiom recognition", shapes);
        }
        for _ in 0..ROUNDS {
            let fused = loops::fuse::run(self.function, &self.flow, shapes);
            if !self.ran("fusion", fused) {
                break;
            }
            hoisted |= self.settle_loops("fusion", shapes);
        }
        hoisted
    }

    /// For a pass that left branches to fold. Returns whether it hoisted anything.
    fn settle_loops(&mut self, pass: &'static str, shapes: &mut Vec<Shape>) -> bool {
        self.reshaped_by(pass);
        self.simplify(Addresses::Free, |_| true);
        dead_code::remove_cycles(self.function);
        *shapes = self.normalize_loops();
        self.hoist(shapes)
    }

    /// Returns whether it went on to hoist anything.
    fn vectorize(
        &mut self,
        shapes: &mut Vec<Shape>,
        declined: &mut Vec<(SourceLoc, Obstacle)>,
    ) -> bool {
        if self.context.target.identity().is_gpu {
            return false;
        }
        let outcome = loops::vectorize::run(self.function, &self.flow, shapes, &self.context);
        *declined = outcome.declined;
        self.ran("vectorization", outcome.changed) && {
            let is_unsettled = self.outside_innermost_loops();
            self.reshaped_by("vectorization");
            self.simplify(Addresses::Free, is_unsettled);
            dead_code::remove_cycles(self.function);
            *shapes = self.normalize_loops();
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

    fn reduce_and_unroll(&mut self, shapes: &[Shape]) {
        if self.context.target.identity().is_gpu && !shapes.is_empty() {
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
            let shapes = self.normalize_loops();
            if self.hoist(&shapes) {
                numbering::run(self.function, &self.flow.dominators);
            }
        }
    }

    fn finish(&mut self) {
        dead_code::remove(self.function);
        self.function.compact();
        timing::end_lap("dead code removal");
        sink::run(
            self.function,
            &self.flow,
            self.context.target.identity().is_gpu,
        );
        branches::tidy_in(self.function, &self.flow.order);
        self.after("sinking");
    }
}
