//! Reductions in straight-line code: a chain of one operation that may be regrouped.
//!
//! Terms that read neighbouring places go into vectors, which become seeds. Those are joined lane by
//! lane, and then across their lanes once.

use std::ops::Range;

use dialects::{Flags, OPS, Op};
use smallvec::{SmallVec, smallvec};

use super::{
    Bundle, Vectorizer,
    emit::gather,
    is_lane,
    tree::{Planner, Seed},
};
use crate::{
    analysis::split_offset,
    ir::{Builder, Function, Opcode, Value},
};

/// These keep the work on a chain constant.
const MOST_TERMS: usize = 128;
const SEARCH_DEPTH: u32 = 3;
/// Fewer that are alike do not repay joining the lanes.
const FEWEST_TERMS: usize = 4;

/// One value, or the two factors of a fused product.
type Term = SmallVec<[Value; 2]>;
/// An address's base or a vector, and an offset or a lane.
type Place = (Value, i64);

/// What joins the terms that `value`, which is an `op`, takes in.
#[inline]
fn combiner(function: &Function, op: Op, value: Value) -> Option<Op> {
    use Op::*;
    let has = |flags| function.flags(value).intersects(flags);
    match op {
        Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax | Minimum | Maximum => Some(op),
        FAdd | Fma | FMulAdd => has(Flags::REASSOC).then_some(FAdd),
        FMul => has(Flags::REASSOC).then_some(op),
        MinNum | MaxNum => has(Flags::REASSOC | Flags::NNAN).then_some(op),
        _ => None,
    }
}

/// The operands of a link that may be links too.
fn addends(function: &Function, link: Value) -> &[Value] {
    let operands = function.operands(link);
    &operands[if operands.len() == 3 { 2 } else { 0 }..]
}

/// Whether `value` only serves a chain of `joins` that goes on to `user`.
fn is_link(function: &Function, joins: Op, value: Value, user: Value) -> bool {
    function
        .op(value)
        .and_then(|op| combiner(function, op, value))
        == Some(joins)
        && function.use_count(value) == 1
        && function.block_of(value) == function.block_of(user)
}

/// Whether `value`, which is an `op`, is the last of two links or more.
#[inline]
pub(super) fn ends_chain(function: &Function, op: Op, value: Value) -> bool {
    combiner(function, op, value).is_some_and(|joins| {
        let continues = |user| {
            function
                .op(user)
                .and_then(|op| combiner(function, op, user))
                == Some(joins)
                && is_link(function, joins, value, user)
                && addends(function, user).contains(&value)
        };
        addends(function, value)
            .iter()
            .any(|&each| is_link(function, joins, each, value))
            && is_lane(function.ty(value))
            && !function.users(value).take(1).any(continues)
    })
}

/// The least place that `value` is computed from.
fn place_of(function: &Function, value: Value, depth: u32) -> Option<Place> {
    let operands = function.operands(value);
    match function.opcode(value) {
        Opcode::Load(_) => Some(split_offset(function, operands[0])),
        Opcode::Pure(Op::ExtractLane) => Some((operands[0], function.as_signed(operands[1])?)),
        Opcode::Pure(_) if depth > 0 => (operands.iter())
            .filter_map(|&each| place_of(function, each, depth - 1))
            .min(),
        _ => None,
    }
}

struct Chain {
    joins: Op,
    reduction: Op,
    /// What fuses its products, if it has any.
    fuses: Option<Op>,
    flags: Flags,
    /// Those that come from like places are side by side, in order.
    terms: Vec<(Option<Place>, Term)>,
}

impl Chain {
    fn ending_in(function: &Function, root: Value) -> Option<Self> {
        let joins = combiner(function, function.op(root)?, root)?;
        let (mut flags, mut fuses, mut terms) = (Flags::FAST, None, Vec::<Term>::new());
        let mut pending = SmallVec::<[Value; 8]>::from_elem(root, 1);
        for visited in 0.. {
            let Some(link) = pending.pop() else { break };
            flags &= function.flags(link);
            if let &[a, b, _] = function.operands(link) {
                fuses = fuses.filter(|&op| op == Op::Fma).or(function.op(link));
                terms.push(smallvec![a, b]);
            }
            for &each in addends(function, link) {
                match visited < MOST_TERMS && is_link(function, joins, each, link) {
                    true => pending.push(each),
                    false => terms.push(smallvec![each]),
                }
            }
        }
        let placed = |mut term: Term| {
            // The product that a fused chain starts from.
            if let (&[only], Some(_)) = (&term[..], fuses)
                && let Some(factors) = function.matches::<2>(only, Op::FMul)
                && function.use_count(only) == 1
                && flags.contains(Flags::CONTRACT)
                && function.flags(only).contains(flags)
            {
                term = factors.into();
            }
            let place = |&value: &Value| place_of(function, value, SEARCH_DEPTH);
            if let [a, b] = &term[..]
                && place(b).is_some_and(|second| place(a).is_none_or(|first| second < first))
            {
                term.swap(0, 1);
            }
            (place(&term[0]), term)
        };
        let mut terms = Vec::from_iter(terms.into_iter().map(placed));
        terms.sort_by_key(|(place, term)| (term.len(), *place));
        let reduction = OPS.iter().find(|info| info.combiner == Some(joins))?.op;
        Some(Self {
            joins,
            reduction,
            fuses,
            flags,
            terms,
        })
    }

    /// `so_far` with one more term, of scalars or of vectors.
    fn extend(&self, b: &mut Builder, so_far: Option<Value>, term: &[Value]) -> Value {
        let ty = b.ty(term[0]);
        match (so_far, term) {
            (None, &[only]) => only,
            (None, _) => b.emit_flagged(Op::FMul, ty, term, self.flags),
            (Some(so_far), &[only]) => b.emit_flagged(self.joins, ty, &[so_far, only], self.flags),
            (Some(so_far), _) => {
                let fuses = self.fuses.expect("only a fused link has two factors");
                b.emit_flagged(fuses, ty, &[term[0], term[1], so_far], self.flags)
            }
        }
    }
}

impl Vectorizer<'_> {
    pub(super) fn reduce(&mut self, function: &mut Function, root: Value) {
        let Some(chain) = Chain::ending_in(function, root) else {
            return;
        };
        let (ty, bundles) = (
            function.ty(root),
            self.worthy_bundles(function, &chain, root),
        );
        let is_bundled = |index| bundles.iter().any(|(range, _)| range.contains(&index));
        // Terms that are reductions already can share one.
        let reduced = |(_, term): &(_, Term)| {
            let is_own = term.len() == 1
                && function.use_count(term[0]) == 1
                && function.flags(term[0]).contains(chain.flags);
            let [vector] = function
                .matches(term[0], chain.reduction)
                .filter(|_| is_own)?;
            (function.block_of(term[0]) == function.block_of(root)).then_some(vector)
        };
        let reduced = Vec::from_iter(chain.terms.iter().map(reduced));
        let shared = reduced.iter().flatten().map(|&vector| function.ty(vector));
        if bundles.is_empty() && !shared.clone().zip(shared.skip(1)).any(|(a, b)| a == b) {
            return;
        }

        let (first_new, b) = (function.value_count(), &mut Builder::before(function, root));
        let (mut partial, mut seeds) = (SmallVec::<[Value; 2]>::new(), Vec::new());
        let mut take_in = |b: &mut Builder, term: &[Value]| {
            let alike = partial.iter().position(|&each| b.ty(each) == b.ty(term[0]));
            let joined = chain.extend(b, alike.map(|at| partial.remove(at)), term);
            partial.push(joined);
        };
        for (_, columns) in &bundles {
            let mut vectors = Term::new();
            for column in columns {
                // A square has one vector.
                if seeds.last().is_none_or(|&(_, lanes)| lanes != column) {
                    seeds.push((gather(b, column), column));
                }
                vectors.extend(seeds.last().map(|&(vector, _)| vector));
            }
            take_in(b, &vectors);
        }
        let others = || (0..chain.terms.len()).filter(|&index| !is_bundled(index));
        others()
            .filter_map(|index| reduced[index])
            .for_each(|vector| take_in(b, &[vector]));
        let mut total = None;
        for vector in partial {
            let scalar = b.emit_flagged(chain.reduction, ty, &[vector], chain.flags);
            total = Some(chain.extend(b, total, &[scalar]));
        }
        // What a loop carries has no place, and so comes last.
        for index in others().rev().filter(|&index| reduced[index].is_none()) {
            total = Some(chain.extend(b, total, &chain.terms[index].1));
        }
        if !self.positions.is_empty() {
            let position = self.positions[root];
            for value in (first_new as u32..function.value_count() as u32).map(Value::from_u32) {
                self.positions[value] = position;
            }
        }
        function.replace(root, total.expect("some terms are in vectors"));
        self.changed = true;
        for (vector, lanes) in seeds {
            if function.op(vector) == Some(Op::InsertLane) {
                self.attempt(function, Seed::Vector(vector), lanes);
            }
        }
    }

    /// The runs of terms that gain from being a vector, each with a bundle for each factor.
    fn worthy_bundles(
        &mut self,
        function: &Function,
        chain: &Chain,
        root: Value,
    ) -> Vec<(Range<usize>, SmallVec<[Bundle; 2]>)> {
        let most =
            (self.context.target.tuning().limits().vector_bits / function.ty(root).bits()) as usize;
        let kind =
            |(place, term): &(Option<Place>, Term)| (place.map(|(base, _)| base), term.len());
        let (mut found, mut start) = (Vec::new(), 0);
        for alike in chain.terms.chunk_by(|a, b| kind(a) == kind(b)) {
            let first = start;
            start += alike.len();
            if alike.len() < FEWEST_TERMS || alike[0].0.is_none() || most < 2 {
                continue;
            }
            let lanes = most.min(1 << alike.len().ilog2());
            let (count, width) = (alike.len() / lanes, alike[0].1.len());
            let joining = (2 * lanes.ilog2() as usize + 1).div_ceil(count);
            let reader = chain.fuses.filter(|_| width == 2).unwrap_or(chain.joins);
            let seed = Seed::Terms(reader, (lanes as i64 - 1 - joining as i64) / width as i64);
            let before = found.len();
            for (index, terms) in alike.chunks_exact(lanes).enumerate() {
                let column = |at: usize| Bundle::from_iter(terms.iter().map(|(_, term)| term[at]));
                let columns = SmallVec::<[Bundle; 2]>::from_iter((0..width).map(column));
                let mut gains = |column: &Bundle| {
                    let planner = Planner::new(function, self.flow, self.context, lanes as u32);
                    planner.plan(seed, column, &mut self.positions).is_some()
                };
                let is_free = |column: &Bundle| {
                    column.iter().all(|&each| function.as_bits(each).is_some())
                        || column.iter().all(|&each| each == column[0])
                };
                if gains(&columns[0])
                    && columns[1..]
                        .iter()
                        .all(|each| is_free(each) || each == &columns[0] || gains(each))
                {
                    found.push((first + index * lanes..first + (index + 1) * lanes, columns));
                }
            }
            if 2 * (found.len() - before) <= count {
                found.truncate(before);
            }
        }
        found
    }
}
