//! Jump threading: sends a predecessor that decides a small block's branch straight to where it
//! leads, through a copy of the block.
//!
//! Short-circuit conditions, inlined predicates and the cleanups of C's scopes leave such blocks.

use dialects::{Op, semantics};
use smallvec::{SmallVec, smallvec};

use super::{
    branches,
    duplicate::{Twin, duplicate_targets, is_duplicable, make_twins},
};
use crate::{
    analysis::{Comparison, Flow, KnownBits, WrappingRange},
    cfg::Block,
    ir::{Function, Opcode, Value},
};

const LARGEST_BLOCK: usize = 8;
/// For a copy that still branches.
const LARGEST_UNDECIDED_BLOCK: usize = 3;
const MOST_PREDECESSORS: usize = 64;
/// How many operations of a condition, and how many earlier branches, are looked at.
const SEARCH_DEPTH: u32 = 5;
const LARGEST_CONDITION: usize = 12;

/// The blocks to look at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Threaded {
    /// Those that test a code which says how control came to them, as a scope's cleanup does.
    ByCodes,
    All,
}

/// Returns whether anything changed. Where lanes `may_diverge`, a wave runs every copy, so only a
/// block that tests one of its own phis is copied, and only for the ways that decide it.
pub(super) fn run(
    function: &mut Function,
    flow: &Flow,
    which: Threaded,
    may_diverge: bool,
) -> bool {
    let (mut twins, mut settled) = (Vec::new(), Vec::new());
    // Later blocks first, so that each copy is made while its block has the edges seen here.
    for &block in flow.order.blocks().iter().rev() {
        let predecessors = function.cfg().predecessors(block);
        // Going around a loop's header would give the loop a second entry.
        if !(2..=MOST_PREDECESSORS).contains(&predecessors.len())
            || function.cfg().successors(block).len() < 2
            || which == Threaded::ByCodes && !tests_code(function, block)
            || !is_duplicable(
                function,
                block,
                LARGEST_BLOCK + condition_size(function, block),
            )
            || (predecessors.iter()).any(|&p| flow.order.position(p) >= flow.order.position(block))
        {
            continue;
        }
        let mut own = twins_of(function, flow, block);
        if may_diverge {
            let is_own = is_phi_of(function, tested_value(function, block), block);
            own.retain(|twin| is_own && twin.exit.is_some());
        }
        if own.iter().map(|twin| twin.sources.len()).sum::<usize>() == predecessors.len() {
            settled.extend(own.pop().and_then(|last| Some((block, last.exit?))));
        }
        twins.extend(own);
    }
    if twins.is_empty() && settled.is_empty() {
        return false;
    }
    twins.iter().for_each(|twin| pass_hint_back(function, twin));
    make_twins(function, &twins);
    for (block, exit) in settled {
        branches::jump_only_to(function, block, function.cfg().successors(block)[exit]);
    }
    true
}

/// Gives each arm of a branch its own copy of a latch that only tests what they chose. A round of
/// the loop then takes one branch. Returns whether anything changed.
pub(super) fn split_latches(function: &mut Function, flow: &Flow) -> bool {
    let (cfg, loops) = (function.cfg(), &flow.loops);
    let edge = |id| {
        let (header, latch) = (loops.header(id), *loops.blocks(id).last()?);
        let &[first, second] = cfg.predecessors(latch) else {
            return None;
        };
        let fits = latch != header
            && loops.blocks(id).len() <= 4
            && cfg.successors(latch).len() == 2
            && cfg.has_edge(latch, header)
            && function.phis(latch).nth(1).is_some()
            && is_duplicable(function, latch, 2);
        fits.then_some((if first == header { second } else { first }, latch))
    };
    let innermost = loops.iter().filter(|&id| !loops.has_inner_loop(id));
    let edges = Vec::from_iter(innermost.filter_map(edge));
    duplicate_targets(function, &edges);
    !edges.is_empty()
}

/// How many instructions only compute what `block` branches on. A copy that is decided loses them.
fn condition_size(function: &Function, block: Block) -> usize {
    let mut parts: SmallVec<[Value; 16]> = smallvec![function.terminator(block)];
    let mut size = 0;
    while let Some(&user) = parts.get(size).filter(|_| size < LARGEST_CONDITION) {
        size += 1;
        parts.extend(function.operands(user).iter().copied().filter(|&part| {
            function.op(part).is_some()
                && function.use_count(part) == 1
                && function.block_of(part) == Some(block)
        }));
    }
    size - 1
}

/// One copy for each way out that some predecessors decide.
fn twins_of(function: &Function, flow: &Flow, block: Block) -> SmallVec<[Twin; 2]> {
    let mut twins = SmallVec::<[Twin; 2]>::new();
    for (column, &from) in function.cfg().predecessors(block).iter().enumerate() {
        let edge = Edge {
            function,
            from,
            to: block,
            column,
        };
        let exit = edge.exit();
        match twins.iter_mut().find(|twin| twin.exit == exit) {
            Some(twin) if exit.is_some() => twin.sources.push(from),
            _ if exit.is_some() || edge.is_nearly_decided(flow) => twins.push(Twin {
                block,
                sources: smallvec![from],
                exit,
            }),
            _ => {}
        }
    }
    twins
}

/// What the block branches on, directly or by comparing it with a constant.
fn tested_value(function: &Function, block: Block) -> Value {
    let condition = function.operand(function.terminator(block), 0);
    let test = Comparison::of(function, condition, true);
    (test.filter(|test| function.as_bits(test.right).is_some())).map_or(condition, |test| test.left)
}

fn is_phi_of(function: &Function, value: Value, block: Block) -> bool {
    function.is_phi(value) && function.block_of(value) == Some(block)
}

/// Whether the block branches on a phi of its own that is wider than a bit, and often a constant.
fn tests_code(function: &Function, block: Block) -> bool {
    let tested = tested_value(function, block);
    is_phi_of(function, tested, block)
        && function.ty(tested).bits() > 1
        && (function.operands(tested).iter()).any(|&input| function.as_bits(input).is_some())
}

/// What is threaded to a rare way is rare itself.
fn pass_hint_back(function: &mut Function, twin: &Twin) {
    if twin.exit.is_none() || function.rare_successor(twin.block) != twin.exit {
        return;
    }
    for &from in &twin.sources {
        if function.opcode(function.terminator(from)) == Opcode::Branch {
            let is_second = function.cfg().successors(from)[1] == twin.block;
            function.expect_not(from, is_second.into());
        }
    }
}

#[derive(Clone, Copy)]
struct Edge<'f> {
    function: &'f Function,
    from: Block,
    to: Block,
    /// The place of `from` among the predecessors of `to`.
    column: usize,
}

impl Edge<'_> {
    /// The index of the successor that control goes on to, if this edge decides it.
    fn exit(self) -> Option<usize> {
        let function = self.function;
        let terminator = function.terminator(self.to);
        let bits = self.bits(function.operand(terminator, 0), SEARCH_DEPTH)?;
        Some(match function.opcode(terminator) {
            Opcode::Switch(id) => function.switches[id].successor_for(bits),
            _ => usize::from(bits == 0),
        })
    }

    /// Whether `from` computes the condition, or merges constants that decide it. A copy of the
    /// branch at its end is then the better for it, or can be threaded in turn.
    fn is_nearly_decided(self, flow: &Flow) -> bool {
        let function = self.function;
        let tested = tested_value(function, self.to);
        if function.cfg().successors(self.from).len() > 1
            || function.cfg().successors(self.to).len() > 4
            || !self.is_own_phi(tested)
        {
            return false;
        }
        let input = function.operand(tested, self.column);
        let is_constant = |&value: &Value| function.as_bits(value).is_some();
        let is_promising = match function.opcode(input) {
            Opcode::Phi => {
                function.block_of(input) == Some(self.from)
                    && flow.loops.headed_by(self.from).is_none()
                    && function.operands(input).iter().any(is_constant)
                    && is_duplicable(function, self.from, LARGEST_BLOCK / 2)
            }
            Opcode::Pure(Op::Select) => function.operands(input)[1..].iter().all(is_constant),
            Opcode::Pure(Op::ZExt | Op::SExt) => {
                function.ty(function.operand(input, 0)).bits() == 1
            }
            Opcode::Pure(Op::ICmp(_) | Op::FCmp(_) | Op::And | Op::Or) => {
                function.ty(input).bits() == 1
            }
            _ => false,
        };
        is_promising && is_duplicable(function, self.to, LARGEST_UNDECIDED_BLOCK)
    }

    fn is_own_phi(self, value: Value) -> bool {
        is_phi_of(self.function, value, self.to)
    }

    /// The value from before the edge that `value` is, unless `to` computes it.
    fn earlier(self, value: Value) -> Option<Value> {
        match self.function.block_of(value) == Some(self.to) {
            true => {
                (self.function.is_phi(value)).then(|| self.function.operand(value, self.column))
            }
            false => Some(value),
        }
    }

    /// What a scalar is in `to` after this edge, if that is known.
    fn bits(self, value: Value, depth: u32) -> Option<u128> {
        let function = self.function;
        let ty = Some(function.ty(value)).filter(|ty| !ty.is_vector() && !ty.is_float())?;
        if let Some(earlier) = self.earlier(value) {
            return function.as_bits(earlier).or_else(|| {
                (ty.bits() == 1).then_some(())?;
                let query = Comparison::of(function, earlier, true);
                self.truth(Some(earlier), query).map(u128::from)
            });
        }
        let (op, depth) = (function.op(value)?, depth.checked_sub(1)?);
        let known = |&operand: &Value| Some((function.ty(operand), self.bits(operand, depth)?));
        let operands = function.operands(value);
        let known: SmallVec<[_; 3]> = operands.iter().map(known).collect();
        if let Some(all) = (known.iter().copied()).collect::<Option<SmallVec<[_; 3]>>>() {
            return op
                .info()
                .lanewise
                .then(|| semantics::evaluate_lane(op, ty, &all))?;
        }
        let has = |bits| known.contains(&Some((ty, bits))).then_some(bits);
        match op {
            Op::And => has(0),
            Op::Or => has(ty.lane_mask()),
            Op::ICmp(condition) => {
                let query = Comparison {
                    condition,
                    left: self.earlier(operands[0])?,
                    right: self.earlier(operands[1])?,
                };
                let by_range = || {
                    self.is_own_phi(operands[0])
                        .then(|| by_range(function, query))?
                };
                self.truth(None, Some(query))
                    .or_else(by_range)
                    .map(u128::from)
            }
            _ => None,
        }
    }

    /// What the branches on the only way to this edge say of a condition, or of a comparison.
    fn truth(self, condition: Option<Value>, query: Option<Comparison>) -> Option<bool> {
        let (function, mut from, mut to) = (self.function, self.from, self.to);
        for _ in 0..SEARCH_DEPTH {
            let branch = function.terminator(from);
            if function.opcode(branch) == Opcode::Branch {
                let tested = function.operand(branch, 0);
                let truth = function.cfg().successors(from)[0] == to;
                if Some(tested) == condition {
                    return Some(truth);
                }
                let fact = Comparison::of(function, tested, truth);
                if let Some(truth) = fact.and_then(|fact| fact.decides(function, query?)) {
                    return Some(truth);
                }
            }
            let &[before] = function.cfg().predecessors(from) else {
                break;
            };
            (from, to) = (before, from);
        }
        None
    }
}

fn by_range(function: &Function, query: Comparison) -> Option<bool> {
    let (bound, ty) = (function.as_bits(query.right)?, function.ty(query.left));
    let known = KnownBits::of(function, query.left);
    let range = WrappingRange {
        first: known.ones,
        span: known.maximum(ty).saturating_sub(known.ones),
    };
    range.decides(query.condition, bound, ty)
}
