//! Rewrite rules of your own, run to a fixed point with ours.
//!
//! A rule sees the module as a [`Graph`] of pure operations, whichever dialect spells them, and
//! needs no MLIR type. Write a [`Rule`], and give it to a [`Combiner`].

use std::{
    any::Any,
    ffi::c_void,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    ptr,
};

pub use dialects::{
    Constant, Denormals, Element, Flags, FloatClasses, FloatCondition, Format, Graph, IntCondition,
    Op, Signedness, Type, analysis::float_classes,
};
use melior::{
    RewriterBase,
    ir::{Module, OperationRef, Value, ValueLike, operation::OperationLike},
};
use mlir_sys::{MlirOperation, MlirRewriterBase, MlirValue};

use crate::{
    Error, ErrorKind, Target,
    failure::{error::capturing, report},
    graph::{Classifier, MlirGraph, Node, Vocabulary},
    native,
    ops::{borrow_context, structure},
    passes, register,
    stack::{self, verify},
    target,
};

/// A rewrite of one value.
pub trait Rule {
    /// The value that `root`'s users get instead, or `None` if the rule does not apply.
    ///
    /// The replacement has `root`'s type, and is not computed from `root`. The rule must not undo
    /// one of ours. It alone answers for keeping the results that the operations' flags demand.
    fn rewrite<G: Graph>(&self, graph: &mut G, root: G::Value) -> Option<G::Value>;
}

type ErasedRule<'r> = dyn for<'c, 'a> Fn(&mut MlirGraph<'c, 'a>) -> Option<Node<'c, 'a>> + 'r;

/// Does the work of `convert-to-rarith` and `rarith-combine`, with more rules.
#[derive(Default)]
#[must_use]
pub struct Combiner<'r> {
    rules: Vec<(&'static str, Box<ErasedRule<'r>>)>,
    target: Option<Target>,
}

/// Far more than rules that simplify can use, and few enough to end a loop at once.
const REWRITES_PER_OPERATION: usize = 100;

impl<'r> Combiner<'r> {
    /// Our rules alone, with the costs of the target that the module names, if it names one.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a rule. At each value, rules are tried in the order given, and ours last.
    pub fn rule<R: Rule + 'r>(mut self, rule: R) -> Self {
        let erased: Box<ErasedRule> = Box::new(move |graph| rule.rewrite(graph, graph.root()));
        self.rules.push((std::any::type_name::<R>(), erased));
        self
    }

    /// Uses this machine's costs.
    pub fn target(mut self, target: Target) -> Self {
        self.target = Some(target);
        self
    }

    /// Rewrites the module until no rule applies. Returns how often the added rules fired.
    ///
    /// After an error, the module may be partly rewritten. A rule's panic comes out of this call.
    pub fn run(&self, module: &mut Module) -> Result<usize, Error> {
        let context = borrow_context(module.context());
        register(context);
        capturing(context, || {
            stack::with_room(|| self.run_reporting(module.as_operation()))
        })
    }

    fn run_reporting(&self, module: OperationRef) -> Result<usize, ErrorKind> {
        verify(module)?;
        let mut run = Run {
            combiner: self,
            classifier: Classifier::default(),
            fired: 0,
            limit: REWRITES_PER_OPERATION * structure::descendants(module).len(),
            stop: None,
        };
        passes::to_rarith(&run.classifier, module);
        let target =
            (self.target.map(|target| target.0)).or_else(|| target::of_module(module).ok());
        let target = native::string_ref(target.map_or("", |target| target.identity().name));
        let data = (&raw mut run).cast();
        // SAFETY: the module is ours to change, and `data` is what `offer` expects.
        let finished =
            unsafe { native::rustOptCombine(module.to_raw(), target, Some(offer), data) };
        match run.stop {
            Some(Stop::Panic(panic)) => resume_unwind(panic),
            Some(Stop::Reported) => Err(ErrorKind::Rule),
            None if !finished => Err(ErrorKind::Internal),
            None if run.fired != 0 && !module.verify() => Err(ErrorKind::Rule),
            None => Ok(run.fired),
        }
    }
}

/// The state of one [`Combiner::run`].
struct Run<'a> {
    combiner: &'a Combiner<'a>,
    classifier: Classifier,
    fired: usize,
    limit: usize,
    stop: Option<Stop>,
}

/// Why the added rules are no longer tried. MLIR's driver cannot be stopped, so ours finish.
enum Stop {
    Reported,
    Panic(Box<dyn Any + Send>),
}

unsafe extern "C" fn offer(
    root: MlirOperation,
    rewriter: MlirRewriterBase,
    run: *mut c_void,
) -> MlirValue {
    // SAFETY: this is the run above, and the driver holds the operation and the rewriter.
    let (run, root, rewriter) = unsafe {
        (
            &mut *run.cast::<Run>(),
            OperationRef::from_raw(root),
            RewriterBase::from_raw(rewriter),
        )
    };
    if run.stop.is_none() {
        let attempt = || Ok(run.rewrite(root, rewriter)?.map(|value| value.to_raw()));
        match catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|p| Err(Stop::Panic(p))) {
            Ok(Some(replacement)) => {
                run.fired += 1;
                return replacement;
            }
            Ok(None) => {}
            Err(stop) => run.stop = Some(stop),
        }
    }
    MlirValue { ptr: ptr::null() }
}

impl Run<'_> {
    fn rewrite<'c, 'a>(
        &'a self,
        root: OperationRef<'c, 'a>,
        rewriter: RewriterBase<'c, 'a>,
    ) -> Result<Option<Value<'c, 'a>>, Stop> {
        if self.classifier.op(root).is_none() || !passes::is_code(root) {
            return Ok(None);
        }
        for (name, rule) in &self.combiner.rules {
            let mut graph = MlirGraph::new(&self.classifier, rewriter, root, Vocabulary::Own);
            let Some(replacement) = rule(&mut graph).filter(|&node| node != graph.root()) else {
                continue;
            };
            let result = structure::result(root);
            let fault = if !matches!(replacement, Node::Value(new) if new.r#type() == result.r#type())
            {
                "gave a value of another type"
            } else if graph.has_built_on_root() {
                "used the value that it replaces"
            } else if self.fired == self.limit {
                "never stops firing; does it undo another rule?"
            } else {
                return Ok(Some(graph.keep(replacement)));
            };
            report(root, &format!("the rule `{name}` {fault}"));
            return Err(Stop::Reported);
        }
        Ok(None)
    }
}
