//! Chooses which calls to inline, callees first.
//!
//! A call goes if it costs about as much as its callee, or if it is the only use of a local
//! function. Straight-line arithmetic may be longer, since it folds into what surrounds it, and so
//! may whatever a kernel's loop calls. A callee with a loop seldom qualifies, so a `_mlir_ciface_`
//! wrapper stays a few loads and a call, and the kernel exists once. A budget keeps the copying
//! linear in the module's size.

mod splice;

use cranelift_entity::SecondaryMap;

use super::{InliningGrowth, Tuning, branches, unused_symbols::referenced_symbols};
use crate::{
    analysis::Flow,
    cfg::Order,
    ir::{
        CallSite, Callee, Function, Inlining, Linkage, Module, Opcode, Parameter, SymbolId,
        Symbols, Value,
    },
    observer::Observer,
};

/// The instructions that any call costs, beyond one for each argument.
const CALL_OVERHEAD: usize = 10;
/// A call in a loop also spills what the loop carries, and stops hoisting.
const LOOP_FACTOR: usize = 3;
/// A loop with more blocks, such as an interpreter's, runs few of them on each turn.
const LARGEST_HOT_LOOP: usize = 24;
const LARGEST_SINGLE_USE: usize = 3000;
/// Inlined slots stay in the frame while the caller recurses.
const MOST_SLOT_BYTES: u64 = 1024;

pub(super) fn run(module: &mut Module, tuning: &dyn Tuning, observer: Observer) {
    if module.functions.iter().all(|f| f.calls.is_empty()) {
        return;
    }
    let mut inliner = Inliner::new(module, tuning);
    for index in inliner.callees_first(&module.functions) {
        if inliner.inline_into(&mut module.functions, index, &module.symbols) {
            observer.after("inlining", &module.functions[index]);
        }
        let function = &module.functions[index];
        if inliner.uses[function.symbol] > 0 {
            inliner.summaries[function.symbol] = Summary::of(function, &module.symbols);
        }
    }
}

struct Inliner {
    indices: SecondaryMap<SymbolId, Option<usize>>,
    uses: SecondaryMap<SymbolId, u32>,
    /// For each finished function that may be inlined.
    summaries: SecondaryMap<SymbolId, Option<Summary>>,
    growth: InliningGrowth,
    copied: usize,
    budget: usize,
}

#[derive(Clone, Copy)]
struct Summary {
    size: usize,
    has_loop: bool,
    /// Whether it has no call, and at most a few blocks.
    is_arithmetic: bool,
    slot_bytes: u64,
}

impl Summary {
    fn of(function: &Function, symbols: &Symbols) -> Option<Self> {
        let own = &symbols[function.symbol];
        // The linker may drop this object's copy of a group, and its local members with it.
        let is_tied = |symbol: SymbolId| {
            symbols[symbol].linkage == Linkage::Local && symbols[symbol].group.is_some()
        };
        if function.signature.named_parameters.is_some()
            || own.is_defined && !own.is_definitive()
            || own.group.is_some() && referenced_symbols(function).any(is_tied)
            || function.attributes.is_reentered
            || direct_callees(function).any(|symbol| symbol == function.symbol)
        {
            return None;
        }
        let (mut size, mut is_leaf) = (0, true);
        for value in function.blocks().flat_map(|b| function.instructions(b)) {
            size += match function.opcode(value) {
                Opcode::Parameter(_) => 0,
                Opcode::Call(_) => {
                    is_leaf = false;
                    CALL_OVERHEAD / 2 + function.operands(value).len()
                }
                _ => 1,
            };
        }
        Some(Self {
            size,
            has_loop: Order::new(function.cfg()).has_cycle(function.cfg()),
            is_arithmetic: is_leaf && function.blocks().count() <= 4,
            slot_bytes: (function.slots.values()).fold(0, |sum, s| sum.saturating_add(s.size)),
        })
    }
}

impl Inliner {
    fn new(module: &Module, tuning: &dyn Tuning) -> Self {
        let mut indices = SecondaryMap::new();
        let mut uses = SecondaryMap::<SymbolId, u32>::new();
        for (index, function) in module.functions.iter().enumerate() {
            indices[function.symbol] = Some(index);
            referenced_symbols(function).for_each(|symbol| uses[symbol] += 1);
        }
        for address in module.globals.iter().flat_map(|global| &global.addresses) {
            uses[address.symbol] += 1;
        }
        for alias in &module.aliases {
            uses[alias.target] += 1;
        }
        let size: usize = module.functions.iter().map(Function::value_count).sum();
        Self {
            indices,
            uses,
            summaries: SecondaryMap::new(),
            growth: tuning.inlining(),
            copied: 0,
            budget: size + 20_000,
        }
    }

    /// A postorder of the call graph. In a cycle, the call that closes it stays.
    fn callees_first(&self, functions: &[Function]) -> Vec<usize> {
        let mut order = Vec::with_capacity(functions.len());
        let mut is_seen = vec![false; functions.len()];
        let mut pending: Vec<_> = (0..functions.len()).rev().map(|i| (i, false)).collect();
        while let Some((index, is_finished)) = pending.pop() {
            if is_finished {
                order.push(index);
            } else if !std::mem::replace(&mut is_seen[index], true) {
                pending.push((index, true));
                let callees = direct_callees(&functions[index]).filter_map(|s| self.indices[s]);
                pending.extend(callees.map(|callee| (callee, false)));
            }
        }
        order
    }

    fn inline_into(&mut self, functions: &mut [Function], index: usize, symbols: &Symbols) -> bool {
        let caller = &functions[index];
        let may_pay = |site| self.choose(site, functions, true, symbols).is_some();
        if !caller.calls.values().any(may_pay) {
            return false;
        }
        let flow = Flow::new(caller);
        let mut chosen = Vec::new();
        for &block in flow.order.blocks() {
            let around = flow.loops.innermost(block);
            let is_hot = around.is_some_and(|id| flow.loops.blocks(id).len() <= LARGEST_HOT_LOOP);
            for call in caller.instructions(block) {
                if let Opcode::Call(id) = caller.opcode(call)
                    && let Some((callee, summary)) =
                        self.choose(&caller.calls[id], functions, is_hot, symbols)
                    && is_compatible(caller, call, &functions[callee])
                {
                    self.copied += summary.size;
                    chosen.push((call, callee, around.is_none()));
                }
            }
        }
        let has_odd_cycle = flow.may_repeat(caller, &[]);
        // From the end, so that each split moves only the instructions up to the last one.
        for &(call, callee, is_outside_loops) in chosen.iter().rev() {
            let pair = functions.get_disjoint_mut([index, callee]);
            let [caller, callee] = pair.expect("a finished function is not the current one");
            splice::inline_call(caller, call, callee, is_outside_loops && !has_odd_cycle);
            if self.uses[callee.symbol] > 1 || symbols[callee.symbol].linkage != Linkage::Local {
                referenced_symbols(callee).for_each(|symbol| self.uses[symbol] += 1);
            }
        }
        let caller = &mut functions[index];
        if !chosen.is_empty() {
            branches::tidy(caller);
        }
        !chosen.is_empty()
    }

    /// The callee's index and summary, if it is to be inlined here.
    fn choose(
        &self,
        site: &CallSite,
        functions: &[Function],
        is_hot: bool,
        symbols: &Symbols,
    ) -> Option<(usize, Summary)> {
        let Callee::Symbol(symbol) = site.callee else {
            return None;
        };
        let (index, summary) = self.indices[symbol].zip(self.summaries[symbol])?;
        let callee = &functions[index];
        let wanted = match site.marks.inlining {
            Inlining::IfProfitable => callee.attributes.inlining,
            stated => stated,
        };
        let is_chosen = match wanted {
            Inlining::Never => false,
            Inlining::Always => self.copied + summary.size <= 16 * self.budget,
            Inlining::IfProfitable => self.pays(callee, summary, is_hot, symbols),
        };
        is_chosen.then_some((index, summary))
    }

    fn pays(&self, callee: &Function, summary: Summary, is_hot: bool, symbols: &Symbols) -> bool {
        let copied = self.copied + summary.size;
        let parameters = &callee.signature.parameters;
        // What the parameters promise is lost in the caller, and loops gain the most from it.
        let loses_promises = summary.has_loop && parameters.iter().any(|p| p.no_alias);
        if copied > self.budget || loses_promises || summary.slot_bytes > MOST_SLOT_BYTES {
            return false;
        }
        let is_only_use =
            self.uses[callee.symbol] == 1 && symbols[callee.symbol].linkage == Linkage::Local;
        let growth = match (is_hot, summary.has_loop) {
            _ if is_only_use => LARGEST_SINGLE_USE,
            (true, false) => LOOP_FACTOR * self.growth.arithmetic,
            (true, true) => self.growth.arithmetic,
            (false, false) if summary.is_arithmetic => self.growth.arithmetic,
            (false, false) => self.growth.other,
            (false, true) => return summary.size <= CALL_OVERHEAD,
        };
        summary.size <= CALL_OVERHEAD + parameters.len() + growth
    }
}

/// Whether the call passes what the callee takes, and the caller permits no more than the callee,
/// and has all its features.
fn is_compatible(caller: &Function, call: Value, callee: &Function) -> bool {
    let Opcode::Call(id) = caller.opcode(call) else {
        return false;
    };
    let agree = |a: &[Parameter], b: &[Parameter]| {
        let shape = |parameter: &Parameter| (parameter.ty, parameter.passing);
        a.iter().map(shape).eq(b.iter().map(shape))
    };
    let (passed, taken) = (&caller.calls[id].signature, &callee.signature);
    let (outer, inner) = (caller.attributes.denormals, callee.attributes.denormals);
    let has_features = callee.attributes.subtarget.is_none_or(|inner| {
        (caller.attributes.subtarget).is_some_and(|outer| outer.has(inner.features))
    });
    has_features
        && agree(&passed.parameters, &taken.parameters)
        && agree(&passed.results, &taken.results)
        && (inner.may_flush_f32 || !outer.may_flush_f32)
        && (inner.may_flush_others || !outer.may_flush_others)
}

fn direct_callees(function: &Function) -> impl Iterator<Item = SymbolId> {
    function
        .calls
        .values()
        .filter_map(|site| match site.callee {
            Callee::Symbol(symbol) => Some(symbol),
            _ => None,
        })
}
