//! The passes that improve the SSA. [`order`] runs them.
//!
//! Each is linear in the size of the function, and is skipped at once if it has nothing to do. The
//! target is only ever asked what things cost, through [`Tuning`].

mod arguments;
mod branches;
mod calls;
mod constant_data;
mod dead_code;
mod divisions;
mod duplicate;
mod guard;
pub(crate) mod guarded_runs;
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
mod order;
mod quotients;
mod reaching;
mod simplify;
mod sink;
mod size;
mod slots;
mod split_chains;
mod straight_line;
mod switches;
mod tables;
mod tail_calls;
#[cfg(test)]
pub(crate) mod tests;
mod thread_jumps;
mod tuning;
mod unused_symbols;
mod unwritten_globals;

pub use constant_data::ConstantData;
pub use membership::Members;
pub use order::{optimize_function, tidy_legal};
pub use tuning::{InliningGrowth, Limits, Tuning};

use dialects::rules::{self, Remark};
use rayon::prelude::*;

use crate::{
    Journal, SourceLoc, Target,
    ir::{Builder, Function, Module, Value},
    observer::Observer,
    timing,
};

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

    fn limits(&self) -> &Limits {
        self.target.tuning().limits()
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
    // A GPU's host can reach any global, and its waves share few loads.
    if target.tuning().limits().has_divergent_branches {
        return;
    }
    unwritten_globals::mark(module);
    if module.functions.iter().any(tables::may_gain) {
        let data = ConstantData::of(&module.globals, &module.symbols);
        for_each(&mut module.functions, observer, |function| {
            if tables::may_gain(function) {
                order::clean_up(function, &data, observer);
            }
        });
        tables::run(module);
        timing::end_lap("lookup tables");
    }
}

fn for_each(functions: &mut [Function], observer: Observer, work: impl Fn(&mut Function) + Sync) {
    if observer.options.parallel {
        functions.par_iter_mut().for_each(&work);
    } else {
        functions.iter_mut().for_each(work);
    }
}
