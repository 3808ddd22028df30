//! The inliner: chooses which calls to replace with their callees, which are finished first.
//!
//! A call goes if it is the only use of a local function, or if what its arguments leave of the
//! callee is small: smallest in a cold block, and largest in a loop. An exported function with a
//! loop stays out of a caller of one block, so a `_mlir_ciface_` wrapper is a few loads and a call,
//! and the kernel exists once. A budget keeps the copying linear in the module's size.

mod cost;
mod splice;

use cranelift_entity::SecondaryMap;

use super::{
    InliningGrowth, Tuning, branches, calls::CallGraph, unused_symbols::referenced_symbols,
};
use crate::{
    analysis::{Effect, Flow, cold_blocks},
    cfg::{Block, Order},
    ir::{
        CallSite, Callee, Function, Inlining, Linkage, Opcode, Passing, SymbolId, Symbols, Value,
    },
};

/// The instructions that any call costs, beyond one for each argument.
const CALL_OVERHEAD: usize = 5;
/// A call in a loop also spills what the loop carries, and stops hoisting.
const LOOP_FACTOR: usize = 3;
/// A loop with more blocks, such as an interpreter's, runs few of them on each turn.
const LARGEST_HOT_LOOP: usize = 48;
const LARGEST_SINGLE_USE: usize = 3000;
/// All of a callee is copied, even what its arguments then remove.
const LARGEST_COPY: usize = 600;
/// An accessor of this size is inlined even when the budget is spent.
const LARGEST_FREE_COPY: usize = 12;
/// Inlined slots stay in the frame while the caller recurses.
const MOST_SLOT_BYTES: u64 = 1024;

pub(super) struct Inliner<'a> {
    symbols: &'a Symbols,
    graph: &'a CallGraph,
    uses: SecondaryMap<SymbolId, u32>,
    /// For each finished function that may be inlined.
    summaries: SecondaryMap<SymbolId, Option<Summary>>,
    growth: InliningGrowth,
    /// The instructions copied by choice, and those for `alwaysinline`, which has its own budget.
    copied: usize,
    forced: usize,
    budget: usize,
}

#[derive(Clone, Copy)]
struct Summary {
    size: usize,
    has_loop: bool,
    is_leaf: bool,
    slot_bytes: u64,
    /// The caller's alias scopes that its `noalias` parameters need, if they keep its loops' stores
    /// from their other accesses.
    promises: usize,
}

/// Where a call is.
#[derive(Clone, Copy)]
struct Place {
    heat: Heat,
    /// How many more alias scopes can be kept there. In a loop, none can.
    spare_scopes: usize,
}

/// How often a call runs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Heat {
    Cold,
    Plain,
    Hot,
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
        {
            return None;
        }
        let (mut size, mut is_leaf, mut writes) = (0, true, false);
        for value in function.blocks().flat_map(|b| function.instructions(b)) {
            size += 1;
            writes |= matches!(
                Effect::of(function, value),
                Effect::Store | Effect::WritesAll
            );
            if let Opcode::Call(id) = function.opcode(value) {
                is_leaf = false;
                if function.calls[id].callee == Callee::Symbol(function.symbol) {
                    return None;
                }
            }
        }
        let has_loop = Order::new(function.cfg()).has_cycle(function.cfg());
        let promising = (function.signature.parameters.iter())
            .filter(|p| has_loop && writes && p.no_alias && p.passing != Passing::ResultAddress);
        Some(Self {
            size,
            has_loop,
            promises: promising.count(),
            is_leaf,
            slot_bytes: (function.slots.values()).fold(0, |sum, s| sum.saturating_add(s.size)),
        })
    }
}

impl<'a> Inliner<'a> {
    pub fn new(
        functions: &[Function],
        symbols: &'a Symbols,
        graph: &'a CallGraph,
        tuning: &dyn Tuning,
    ) -> Self {
        let size: usize = functions.iter().map(Function::value_count).sum();
        Self {
            symbols,
            graph,
            uses: graph.uses.clone(),
            summaries: SecondaryMap::new(),
            growth: tuning.inlining(),
            copied: 0,
            forced: 0,
            budget: 2 * size + 20_000,
        }
    }

    /// Offers a function to the callers that come after it.
    pub fn finish(&mut self, function: &Function) {
        if self.uses[function.symbol] > 0 {
            self.summaries[function.symbol] = Summary::of(function, self.symbols);
        }
    }

    /// Whether cleaning it up might change what its callers choose.
    pub fn needs_true_size(&self, function: &Function) -> bool {
        self.uses[function.symbol] > 0
            && !self.has_one_use(function.symbol)
            && function.value_count() <= 2 * LARGEST_COPY
    }

    fn has_one_use(&self, symbol: SymbolId) -> bool {
        self.uses[symbol] == 1 && self.symbols[symbol].linkage == Linkage::Local
    }

    /// Returns whether anything changed.
    pub fn inline_into(&mut self, functions: &mut [Function], index: usize) -> bool {
        let caller = &functions[index];
        if !(caller.calls.values()).any(|site| self.candidate(site).is_some()) {
            return false;
        }
        let flow = Flow::new(caller);
        let is_cold = cold_blocks(caller, flow.order.blocks());
        let (mut chosen, mut spare_scopes) = (Vec::new(), caller.spare_alias_scopes());
        for &block in flow.order.blocks() {
            let heat = match flow.loops.innermost(block) {
                _ if is_cold[block] => Heat::Cold,
                Some(id) if flow.loops.blocks(id).len() <= LARGEST_HOT_LOOP => Heat::Hot,
                _ => Heat::Plain,
            };
            let is_outside_loops = flow.loops.innermost(block).is_none();
            for call in caller.instructions(block) {
                let place = Place {
                    heat,
                    spare_scopes: if is_outside_loops { spare_scopes } else { 0 },
                };
                if let Opcode::Call(id) = caller.opcode(call)
                    && let Some((callee, summary)) = self.candidate(&caller.calls[id])
                    && is_compatible(caller, call, &functions[callee])
                    && self.admits((caller, call), &functions[callee], summary, place)
                {
                    spare_scopes = spare_scopes.saturating_sub(summary.promises);
                    chosen.push((call, callee, is_outside_loops));
                }
            }
        }
        let has_odd_cycle = flow.may_repeat(caller, &[]);
        // From the end, so that each split moves only the instructions up to the last one.
        for &(call, callee, is_outside_loops) in chosen.iter().rev() {
            let pair = functions.get_disjoint_mut([index, callee]);
            let [caller, callee] = pair.expect("a finished function is not the current one");
            splice::inline_call(caller, call, callee, is_outside_loops && !has_odd_cycle);
            if !self.has_one_use(callee.symbol) {
                referenced_symbols(callee).for_each(|symbol| self.uses[symbol] += 1);
            }
        }
        if !chosen.is_empty() {
            branches::tidy(&mut functions[index]);
        }
        !chosen.is_empty()
    }

    /// The callee's index and summary, if it can be inlined.
    fn candidate(&self, site: &CallSite) -> Option<(usize, Summary)> {
        let Callee::Symbol(symbol) = site.callee else {
            return None;
        };
        self.graph.indices[symbol].zip(self.summaries[symbol])
    }

    /// Decides on a call, and charges it to its budget.
    fn admits(
        &mut self,
        (caller, call): (&Function, Value),
        callee: &Function,
        summary: Summary,
        place: Place,
    ) -> bool {
        let wish = match caller.opcode(call) {
            Opcode::Call(id) if caller.calls[id].marks.inlining != Inlining::IfProfitable => {
                caller.calls[id].marks.inlining
            }
            _ => callee.attributes.inlining,
        };
        let is_wanted = || self.is_wanted((caller, call), (callee, wish), summary, place);
        let (spent, budget) = match wish {
            Inlining::Always => (&mut self.forced, 16 * self.budget),
            _ if wish == Inlining::Never || !is_wanted() => return false,
            // Copies this small are linear in the number of calls.
            _ if summary.is_leaf && summary.size <= LARGEST_FREE_COPY => return true,
            _ => (&mut self.copied, self.budget),
        };
        let fits = *spent + summary.size <= budget;
        *spent += if fits { summary.size } else { 0 };
        fits
    }

    fn is_wanted(
        &self,
        (caller, call): (&Function, Value),
        (callee, wish): (&Function, Inlining),
        summary: Summary,
        Place { heat, spare_scopes }: Place,
    ) -> bool {
        let parameters = &callee.signature.parameters;
        // Scopes say less than the parameters did, so only a constant, such as a size, is worth that.
        let has_constant = || (caller.operands(call).iter()).any(|&v| caller.as_bits(v).is_some());
        if summary.promises > spare_scopes
            || summary.promises > 0 && !has_constant()
            || summary.slot_bytes > MOST_SLOT_BYTES
        {
            return false;
        }
        if self.has_one_use(callee.symbol) {
            return summary.size <= LARGEST_SINGLE_USE;
        }
        let is_local = self.symbols[callee.symbol].linkage == Linkage::Local;
        let is_wrapper = caller.cfg().successors(Block::ENTRY).is_empty();
        let usual = match summary.is_leaf {
            true => self.growth.leaf,
            false => self.growth.other,
        };
        let growth = match heat {
            _ if wish == Inlining::IfSmaller => 0,
            Heat::Cold => 0,
            // Its loop makes light of the call, and has more registers alone.
            Heat::Hot if summary.has_loop => usual * 3 / 2,
            Heat::Hot => LOOP_FACTOR * usual,
            Heat::Plain if summary.has_loop && !is_local && is_wrapper => return false,
            Heat::Plain if wish == Inlining::Suggested => usual * 3 / 2,
            Heat::Plain => usual,
        };
        let limit = CALL_OVERHEAD + parameters.len() + growth;
        summary.is_leaf && summary.size <= limit
            || summary.size <= LARGEST_COPY && cost::is_within(limit, caller, call, callee)
    }
}

/// Whether the call passes what the callee takes, and the caller permits no more than the callee,
/// and has all its features.
fn is_compatible(caller: &Function, call: Value, callee: &Function) -> bool {
    let Opcode::Call(id) = caller.opcode(call) else {
        return false;
    };
    let (outer, inner) = (caller.attributes.denormals, callee.attributes.denormals);
    let has_features = callee.attributes.subtarget.is_none_or(|inner| {
        (caller.attributes.subtarget).is_some_and(|outer| outer.has(inner.features))
    });
    has_features
        && caller.calls[id].signature.agrees_with(&callee.signature)
        && (inner.may_flush_f32 || !outer.may_flush_f32)
        && (inner.may_flush_others || !outer.may_flush_others)
}
