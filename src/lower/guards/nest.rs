//! Finds the [`Span`] of a value in a loop nest, by following its definition.

use dialects::{IntCondition, IntCondition::*, Op};
use lowering::ir::Value;
use melior::ir::{BlockLike, TypeLike, ValueLike, operation::OperationLike};
use rustc_hash::FxHashMap;

use super::spans::Span;
use crate::{
    lower::{
        affine::Map,
        attributes::list,
        function::{Lowerer, key, operands_from},
        types::{DYNAMIC, width},
    },
    ops::{
        Parts,
        properties::{Operand, Operation, Properties},
        structure::{ancestors, definition, name},
    },
    stack,
};

/// Each loop looks this many regions in, which keeps the work linear.
pub const DEPTH: usize = 8;
/// How many comparisons around an access are heeded.
const MAX_FACTS: usize = 16;
/// Arithmetic on narrower integers may be meant to wrap.
const NARROW_BITS: u32 = 16;

pub struct Nest<'c> {
    root: Operation<'c>,
    /// By the value, under the present facts.
    spans: FxHashMap<usize, Span>,
    /// What the branches around the access at hand have found.
    facts: Vec<(Operand<'c>, IntCondition, Operand<'c>)>,
    /// By their loop, the counters' spans, and whether the loop has no rounds if that is fixed.
    loops: FxHashMap<usize, (Vec<Span>, Option<Value>)>,
    counter_count: u32,
}

pub fn is_loop(name: &str) -> bool {
    let name = name.split_once('.');
    matches!(
        name,
        Some(("scf" | "affine", "for" | "parallel" | "forall") | ("linalg", "generic"))
    )
}

impl<'c> Nest<'c> {
    pub fn new(root: Operation<'c>) -> Self {
        Self {
            root,
            spans: FxHashMap::default(),
            facts: Vec::new(),
            loops: FxHashMap::default(),
            counter_count: 0,
        }
    }

    /// Whether the nest defines a value that is used within [`DEPTH`] of its root.
    pub fn defines(&self, value: Operand<'c>) -> bool {
        let owner = definition(value).or_else(|| owner_of_argument(value).map(|(owner, _)| owner));
        (owner.into_iter().flat_map(ancestors).take(DEPTH + 2)).any(|each| each == self.root)
    }

    /// The operations around `inner`, up to the root.
    pub fn around(
        &self,
        inner: Operation<'c>,
    ) -> impl Iterator<Item = [Operation<'c>; 2]> + use<'c> {
        let root = self.root;
        let inside = ancestors(inner).take_while(move |&each| each != root);
        inside.filter_map(|each| Some([each, each.parent_operation()?]))
    }

    /// Takes on what is known where `access` runs.
    pub fn enter(&mut self, access: Operation<'c>) {
        let mut pending = Vec::new();
        for [inner, owner] in self.around(access) {
            if name(owner) == "scf.if" {
                pending.push((owner.input(0), inner.block() == owner.entry_of(0)));
            }
        }
        let mut facts = Vec::new();
        for _ in 0..2 * MAX_FACTS {
            let Some((condition, holds)) = pending.pop() else {
                break;
            };
            let Some(maker) = definition(condition) else {
                continue;
            };
            match (name(maker), holds) {
                ("arith.andi", true) | ("arith.ori", false) => {
                    pending.extend([0, 1].map(|index| (maker.input(index), holds)));
                }
                ("arith.cmpi", _) => {
                    let is = IntCondition::ALL[maker.number("predicate").unwrap_or(0) as usize];
                    let is = if holds { is } else { is.inverse() };
                    let [a, b] = [0, 1].map(|index| maker.input(index));
                    facts.extend([(a, is, b), (b, is.swapped(), a)]);
                }
                _ => {}
            }
        }
        if facts != self.facts {
            (self.facts, self.spans) = (facts, FxHashMap::default());
        }
    }
}

fn owner_of_argument(value: Operand<'_>) -> Option<(Operation<'_>, usize)> {
    // SAFETY: it is an argument of a live block.
    value.is_block_argument().then(|| unsafe {
        let block = mlir_sys::mlirBlockArgumentGetOwner(value.to_raw());
        let number = mlir_sys::mlirBlockArgumentGetArgNumber(value.to_raw());
        let owner = mlir_sys::mlirBlockGetParentOperation(block);
        (Operation::from_raw(owner), number as usize)
    })
}

impl<'c> Lowerer<'_, 'c> {
    pub(super) fn span(&mut self, source: Operand<'c>, nest: &mut Nest<'c>) -> Span {
        let ty = source.r#type();
        if let Some(&known) = nest.spans.get(&key(source)) {
            return known;
        } else if !ty.is_index() && !ty.is_integer() || width(ty) > 64 {
            return self.between([None; 2]);
        }
        let mut span = if !nest.defines(source) {
            let value = self.leaves(source)[0];
            self.exactly(value)
        } else if let Some((owner, number)) = owner_of_argument(source) {
            let has_counters = name(owner) != "linalg.generic";
            let counter = has_counters.then(|| self.counters(owner, nest).0.get(number).copied());
            counter.flatten().unwrap_or_else(|| self.between([None; 2]))
        } else {
            let maker = definition(source).expect("it is no argument");
            let span = stack::growing(|| self.result_span(maker, nest));
            span.unwrap_or_else(|| self.between([None; 2]))
        };
        // A fact's other side may depend on this value.
        nest.spans.insert(key(source), span);
        for index in 0..nest.facts.len() {
            if let (own, is @ (Slt | Sle | Sgt | Sge | Ult | Ule), other) = nest.facts[index]
                && own == source
                && span.fixed().is_none()
            {
                let other = self.span(other, nest);
                span = self.narrowed(span, is, other);
            }
        }
        nest.spans.insert(key(source), span);
        span
    }

    /// What is left of a span where it compares so with another.
    fn narrowed(&mut self, mut span: Span, is: IntCondition, mut other: Span) -> Span {
        if let Ult | Ule = is {
            other = self.provided(other, 0, Sge, 0);
            let least = other.ends[1].map(|_| 0);
            let natural = self.between([least, None]);
            span = self.combine_spans(Op::SMax, span, natural);
            span.ends[0] = span.ends[0].or(natural.ends[0]);
        }
        let (op, end, gap) = match is {
            Sgt | Sge => (Op::SMax, 0, i64::from(is == Sgt)),
            _ => (Op::SMin, 1, -i64::from(matches!(is, Slt | Ult))),
        };
        if let Some(limit) = other.ends[end] {
            let limit = self.binary_int(Op::Add, limit, gap);
            span.ends[end] = Some(span.ends[end].map_or(limit, |own| self.binary(op, own, limit)));
            span.is_sound = self.and(span.is_sound, other.is_sound);
        }
        span.loose()
    }

    fn result_span(&mut self, maker: Operation<'c>, nest: &mut Nest<'c>) -> Option<Span> {
        let (dialect, rest) = name(maker).split_once('.')?;
        let bits = width(maker.output().r#type());
        let mut input = |l: &mut Self, index| l.span(maker.input(index), nest);
        let span = match (dialect, rest.trim_end_matches('i')) {
            ("arith" | "index", "constant") => {
                let value = self.int(dialects::Type::int(bits), maker.number("value")?);
                return Some(self.exactly(value));
            }
            ("arith" | "index", "index_cast" | "casts" | "exts" | "trunc") => input(self, 0),
            ("arith" | "index", "index_castu" | "castu" | "extu") => {
                let (span, from) = (input(self, 0), width(maker.input(0).r#type()));
                match span.fixed() {
                    _ if from == 64 => span,
                    Some(value) => Span {
                        ends: [Some(self.binary_int(Op::And, value, !(-1 << from))); 2],
                        ..span
                    },
                    _ if from <= NARROW_BITS => self.between([0, !(-1 << from)].map(Some)),
                    _ => self.provided(span, 0, Sge, 0),
                }
            }
            ("arith", "select") => {
                let (a, b) = (input(self, 1), input(self, 2));
                let [low, high] = [Op::SMin, Op::SMax].map(|op| self.combine_spans(op, a, b));
                Span {
                    ends: [low.ends[0], high.ends[1]],
                    ..low.loose()
                }
            }
            ("arith" | "index", kind) if maker.operand_count() == 2 => {
                let (a, b) = (input(self, 0), input(self, 1));
                self.arithmetic_span(kind, a, b)?
            }
            ("affine", "apply" | "min" | "max") => {
                let spans = self.mapped_spans(maker, "map", 0, nest).into_iter();
                let op = if rest == "max" { Op::SMax } else { Op::SMin };
                spans.reduce(|a, b| self.combine_spans(op, a, b))?
            }
            ("memref", "dim") => {
                let dimension = input(self, 1).fixed()?;
                let is_outside = !nest.defines(maker.input(0));
                let memory = is_outside.then(|| self.memref(maker.input(0)).ok())??;
                let size = self.pick(dimension, &memory.sizes, dialects::Type::I64);
                self.exactly(size)
            }
            ("linalg", "index") => {
                let counters = &self.counters(maker.parent_operation()?, nest).0;
                *counters.get(maker.number("dim")? as usize)?
            }
            _ => return None,
        };
        if bits == 64 {
            return Some(span);
        } else if let Some(value) = span.fixed() {
            let wrapped = self.resize(value, bits, Op::Trunc);
            let ends = self.exactly(wrapped).ends;
            return Some(Span { ends, ..span });
        }
        // A narrower integer must not have wrapped. An end that is unknown cannot have.
        let is_cut = rest == "trunci" || rest.contains("cast");
        if is_cut && span.ends.contains(&None) {
            return None;
        }
        let limits = [(Sge, -1 << (bits - 1)), (Slt, 1 << (bits - 1))];
        let known = (0..2).filter(|&end| span.ends[end].is_some());
        let mut span = known.fold(span, |span, end| {
            self.provided(span, end, limits[end].0, limits[end].1)
        });
        span.is_tight &= bits > NARROW_BITS;
        Some(span)
    }

    /// `kind` is the name in `index`.
    fn arithmetic_span(&mut self, kind: &str, mut a: Span, mut b: Span) -> Option<Span> {
        let number = b.fixed().and_then(|value| self.known(value));
        let op = match kind {
            "add" => Op::Add,
            "sub" => Op::Sub,
            "mul" | "shl" => Op::Mul,
            "mins" | "minu" => Op::SMin,
            "maxs" | "maxu" => Op::SMax,
            "floordivs" | "divs" | "divu" | "shrs" | "shru" => Op::SDiv,
            "rems" | "remu" => Op::SRem,
            "and" => return Some(self.between([0, number.filter(|&mask| mask >= 0)?].map(Some))),
            _ => return None,
        };
        if kind.starts_with("sh") {
            b = self.number_span(1 << number.filter(|amount| (0..63).contains(amount))?);
        }
        // These agree with their plain twins on what is not negative.
        if matches!(kind, "minu" | "maxu" | "divs" | "divu" | "shru" | "rems") {
            a = match kind {
                "minu" if number >= Some(0) => self.between([Some(0), None]),
                _ => self.provided(a, 0, Sge, 0),
            };
            b = self.provided(b, 0, Sge, 0);
            a.is_tight &=
                self.as_bits(a.is_sound) == Some(1) && self.as_bits(b.is_sound) == Some(1);
        }
        Some(self.combine_spans(op, a, b))
    }

    /// Those of the results of a map, whose inputs start at the operand `first`.
    pub(super) fn mapped_spans(
        &mut self,
        operation: Operation<'c>,
        name: &str,
        first: usize,
        nest: &mut Nest<'c>,
    ) -> Vec<Span> {
        let map = Map::named(operation, name);
        let inputs = operands_from(operation, first).take(map.input_count());
        let inputs = Vec::from_iter(inputs.map(|each| self.span(each, nest)));
        let inputs = inputs.split_at(map.dimension_count());
        Vec::from_iter(map.results().map(|each| self.expression_span(each, inputs)))
    }

    /// The spans of a loop's counters, and whether it has no rounds, if that is the same each time.
    pub(super) fn counters<'n>(
        &mut self,
        owner: Operation<'c>,
        nest: &'n mut Nest<'c>,
    ) -> &'n (Vec<Span>, Option<Value>) {
        let id = owner.to_raw().ptr as usize;
        if !nest.loops.contains_key(&id) {
            // They serve every access, so they rest on no fact.
            let outside = (
                std::mem::take(&mut nest.facts),
                std::mem::take(&mut nest.spans),
            );
            let bounds = self.bounds(owner, nest);
            (nest.facts, nest.spans) = outside;
            let (mut spans, mut is_empty) =
                (Vec::new(), bounds.as_ref().map(|_| self.truth(false)));
            for bounds in bounds.into_iter().flatten() {
                let counter = self.counter_span(bounds, 1 << (nest.counter_count % 64));
                nest.counter_count += 1;
                let is_sure = counter.is_tight && self.as_bits(counter.is_sound) == Some(1);
                let ends = bounds[0].fixed().zip(bounds[1].fixed()).filter(|_| is_sure);
                is_empty = is_empty.zip(ends).map(|(so_far, (lower, upper))| {
                    let has_none = self.compare(Sge, lower, upper);
                    self.or(so_far, has_none)
                });
                spans.push(counter);
            }
            nest.loops.insert(id, (spans, is_empty));
        }
        &nest.loops[&id]
    }

    /// The lower bound, the upper bound and the step of each counter.
    fn bounds(&mut self, owner: Operation<'c>, nest: &mut Nest<'c>) -> Option<Vec<[Span; 3]>> {
        let depth = owner.entry_of(0)?.argument_count();
        let mut lists = <[Vec<Span>; 3]>::default();
        match name(owner) {
            "scf.for" if !owner.has("unsignedCmp") => {
                lists = [0, 1, 2].map(|index| vec![self.span(owner.input(index), nest)]);
            }
            "scf.parallel" => {
                let mut all = operands_from(owner, 0).map(|each| self.span(each, nest));
                lists = [(); 3].map(|()| all.by_ref().take(depth).collect());
            }
            "scf.forall" => {
                let mut dynamic = operands_from(owner, 0);
                lists = ["staticLowerBound", "staticUpperBound", "staticStep"].map(|name| {
                    Vec::from_iter(list(owner, name).into_iter().map(|number| match number {
                        DYNAMIC => self.span(dynamic.next().expect("it was verified"), nest),
                        _ => self.number_span(number),
                    }))
                });
            }
            "affine.for" | "affine.parallel" => {
                let plural = if owner.has("steps") { "s" } else { "" };
                let mut first = 0;
                for (side, stem, op) in [(0, "lowerBound", Op::SMax), (1, "upperBound", Op::SMin)] {
                    let map = format!("{stem}{plural}Map");
                    let mut all = self.mapped_spans(owner, &map, first, nest).into_iter();
                    first += Map::named(owner, &map).input_count();
                    let groups = match plural {
                        "" => [all.len() as i64][..].into(),
                        _ => list(owner, &format!("{stem}sGroups")),
                    };
                    for count in groups {
                        let group = all.by_ref().take(count as usize);
                        lists[side].push(group.reduce(|a, b| self.combine_spans(op, a, b))?);
                    }
                }
                let steps = owner.number("step").map(|step| [step][..].into());
                let steps = steps.unwrap_or_else(|| list(owner, "steps")).into_iter();
                lists[2] = steps.map(|step| self.number_span(step)).collect();
            }
            "linalg.generic" if !operands_from(owner, 0).any(|each| nest.defines(each)) => {
                let ranges = self.loops_of(owner).ok()?.ranges.into_iter();
                let bounds =
                    ranges.map(|it| [it.lower, it.upper, it.step].map(|n| self.exactly(n)));
                return Some(bounds.collect());
            }
            _ => return None,
        }
        Some(Vec::from_iter(
            (0..lists[0].len()).map(|at| [0, 1, 2].map(|side| lists[side][at])),
        ))
    }
}
