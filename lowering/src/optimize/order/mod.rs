//! The order of the passes over one function. `loops` has that of the passes over its loops.

mod loops;

use rustc_hash::FxHashSet;

use super::{
    ConstantData, Context, branches, dead_code, guard, guarded_runs, if_convert,
    loops::{equalities, recurrences},
    membership, memory, merge_tests, numbering, object_sizes, quotients,
    simplify::{self, Addresses},
    sink, slots, split_chains,
    straight_line::{self, Seeds},
    switches, tail_calls,
    thread_jumps::{self, Threaded},
};
use crate::{
    analysis::Flow,
    cfg::{Block, Order},
    ir::Function,
    observer::Observer,
    timing,
};

/// How often passes that expose work for each other are repeated.
const ROUNDS: usize = 3;

/// The passes that do not concern loops, for a function whose size or calls are about to be judged.
pub(super) fn clean_up(function: &mut Function, data: &ConstantData, observer: Observer) {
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
    if !passes.function.attributes.is_clean {
        passes.clean_up();
    }
    if passes.function.attributes.asks_object_sizes {
        object_sizes::resolve(passes.function, data);
        passes.clean_up();
    }
    passes.function.compact();
    passes.merge_guards();
    if !passes.flow.loops.is_empty() {
        passes.optimize_loops();
        passes.merge_guards();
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
    passes.number_values();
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

    fn after(&self, pass: &'static str) {
        self.observer.after(pass, self.function);
    }

    /// Passes on whether a pass changed anything. One that did not is timed, and not shown.
    fn ran(&self, pass: &'static str, changed: bool) -> bool {
        match changed {
            true => self.after(pass),
            false => timing::end_lap(pass),
        }
        changed
    }

    /// The same for a pass whose changes are to the control flow.
    fn reshaped(&mut self, pass: &'static str, changed: bool) -> bool {
        if changed {
            self.flow = Flow::tidied(self.function);
        }
        self.ran(pass, changed)
    }

    /// Runs a pass that needs only the order of the blocks, and may change it.
    fn reshape(
        &mut self,
        name: &'static str,
        pass: impl FnOnce(&mut Function, &Order) -> bool,
    ) -> bool {
        let changed = pass(self.function, &self.flow.order);
        self.reshaped(name, changed)
    }

    /// Returns whether it removed an edge.
    fn simplify(&mut self, addresses: Addresses, wanted: impl Fn(Block) -> bool) -> bool {
        let dominators = &self.flow.dominators;
        let removed_edge =
            simplify::run(self.function, dominators, &self.context, addresses, wanted);
        if removed_edge {
            self.flow = Flow::tidied(self.function);
        }
        self.after("simplification");
        removed_edge
    }

    fn number_values(&mut self) {
        numbering::run(self.function, &self.flow.dominators);
        self.after("value numbering");
    }

    fn promote_slots(&mut self) -> bool {
        let changed = slots::promote(self.function, &self.flow);
        self.ran("slot promotion", changed)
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
        // Before if-conversion, which would turn the ways through such a block into selects.
        changed |= self.thread_jumps(Threaded::ByCodes);
        changed |= self.reshape("merging of tests", merge_tests::run);
        changed |= self.reshape("if-conversion", |f, order| {
            if_convert::run(f, order, tuning)
        });
        // Each pass over a chain of such blocks shortens it by one.
        for _ in 0..2 * ROUNDS {
            if !self.thread_jumps(Threaded::All) {
                break;
            }
            changed = true;
            self.reshape("switch simplification", switches::run);
        }
        changed
    }

    /// Where branches do not diverge, jump threading has done this.
    fn merge_guards(&mut self) {
        if self.context.limits().has_divergent_branches
            && self.flow.order.blocks().len() > 3
            && self.reshape("merging of guards", guarded_runs::merge)
        {
            self.number_values();
        }
    }

    fn thread_jumps(&mut self, which: Threaded) -> bool {
        let may_diverge = self.context.limits().has_divergent_branches;
        let changed = thread_jumps::run(self.function, &self.flow, which, may_diverge);
        self.reshaped("jump threading", changed)
    }

    /// Returns whether anything changed, the blocks perhaps too.
    fn vectorize_straight_lines(&mut self, seeds: Seeds) -> bool {
        let first_new = self.function.value_count();
        let seeds = match seeds {
            _ if self.context.limits().has_vectors => seeds,
            Seeds::Vectors => return false,
            _ => Seeds::Stores,
        };
        let changed = straight_line::run(self.function, &self.flow, &self.context, seeds);
        if self.ran("straight-line vectorization", changed) {
            let built = self.function.values().skip(first_new);
            let blocks =
                FxHashSet::from_iter(built.filter_map(|value| self.function.block_of(value)));
            self.simplify(Addresses::Free, |block| blocks.contains(&block));
            dead_code::remove_cycles(self.function);
        }
        changed
    }

    /// What would have hidden a loop's accesses or conditions from the vectorizer.
    fn optimize_scalars(&mut self) {
        if !self.context.limits().gains_from_fewer_accesses {
            return;
        }
        let forwarded = memory::redundant_loads::run(self.function, &self.flow, self.context.data);
        self.after("load elimination");
        if forwarded {
            self.thread_jumps(Threaded::All);
            self.simplify(Addresses::Settled, |_| true);
        }
        memory::dead_stores::run(self.function, &self.flow.order);
        self.after("dead store elimination");
        memory::wide_stores::run(self.function, &self.flow.order);
        self.after("store merging");
        membership::run(self.function, &self.flow.order);
        self.after("bit tests");
        let paired = quotients::run(self.function, &self.flow);
        self.ran("pairing of divisions", paired);
        if !self.flow.loops.is_empty() {
            let tuning = self.context.target.tuning();
            let regrouped = recurrences::run(self.function, &self.flow, tuning);
            self.ran("reassociation", regrouped);
            let decided = equalities::run(self.function, &self.flow);
            self.ran("equality propagation", decided);
        }
        let split = thread_jumps::split_latches(self.function, &self.flow);
        self.reshaped("jump threading", split);
        self.reshape("duplication of returns", tail_calls::duplicate_returns);
    }

    fn prepare_for_target(&mut self) {
        let prepared = self.context.target.prepare(self.function);
        timing::end_lap("preparation for the target");
        if prepared {
            dead_code::remove(self.function);
            self.function.compact();
            self.simplify(Addresses::Settled, |_| true);
            self.hoist_and_number();
        }
    }

    fn finish(&mut self) {
        dead_code::remove(self.function);
        self.function.compact();
        timing::end_lap("dead code removal");
        sink::run(self.function, &self.flow, self.context.limits());
        branches::tidy_in(self.function, &self.flow.order);
        self.after("sinking");
    }
}
