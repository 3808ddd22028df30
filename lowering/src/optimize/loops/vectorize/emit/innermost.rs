//! An innermost loop as one block, with masks in place of its branches.
//!
//! The iterations that fill no vector are left to the original, or to one more copy under a mask.

use dialects::{Flags, IntCondition, OPS, Op, Type};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::{CORNER, Emitter, Values};
use crate::{
    analysis::LoopShape,
    cfg::Block,
    ir::{Opcode, Value},
    optimize::loops::{
        detour::{Detour, Turns},
        vectorize::{
            nest::Touch,
            searches::Search,
            transfers::{Move, Transfer},
        },
    },
};

/// The lanes that reach each block. One that all reach has none.
pub(super) type Masks = FxHashMap<Block, Value>;

/// One of the original's phis, and the new loop's.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub original: Value,
    pub next: Value,
    pub phi: Value,
}

impl Emitter<'_> {
    pub(super) fn innermost(&mut self) {
        let (plan, shape) = (self.plan, self.top);
        let (count, lanes) = (self.count(shape.id), plan.tile.lanes);
        let must_rejoin = self.needs_last_iteration();
        let usable = self.b.binary_int(Op::Add, count, -i64::from(must_rejoin));
        let turns = Turns::new(&mut self.b, usable, lanes);
        let mut guard = self.guard(&[(turns.count, 1)]);
        let searches = &plan.carried.searches;
        if searches
            .iter()
            .any(|search| self.rank_type(search) == Type::I32)
        {
            let most = self.b.int(Type::I64, u32::MAX.into());
            guard.require(self.b.compare(IntCondition::Ult, count, most));
        }
        let is_safe = guard.holds(&mut self.b);
        let detour = Detour::open(
            &mut self.b,
            &shape,
            self.flow.loops.blocks(shape.id),
            is_safe,
        );

        let [body, end] = [(); 2].map(|()| self.b.add_block());
        self.go_to(detour.entry);
        let links = self.open_links(&detour, body);
        for index in (0..plan.moves.len()).filter(|&index| plan.loads_once(index)) {
            let loaded = self.load(index, CORNER, None);
            self.define(plan.nest.touches[index].value, CORNER, loaded);
        }
        let mut ranks = Values::from_iter(searches.iter().map(|search| {
            let ty = self.across(self.rank_type(search));
            let none = self.b.int(ty, 0);
            self.b.add_phi(body, ty, &[none])
        }));
        let zero = self.b.int(Type::I64, 0);
        let turn = self.b.add_phi(body, Type::I64, &[zero]);
        self.b.jump(body);
        self.go_to(body);
        let first = self.b.binary_int(Op::Shl, turn, lanes.ilog2().into());
        self.iterations.insert(shape.id, smallvec![first]);
        let loc = self.b.loc;
        self.flatten(&shape, &links, None);
        let mut finals = self.close_links(&links);
        self.b.loc = loc;
        for (search, ranks) in searches.iter().zip(&mut ranks) {
            let phi = *ranks;
            *ranks = self.next_ranks(search, phi);
            self.b.push_operand(phi, *ranks);
        }
        let next = self.b.binary_int(Op::Add, turn, 1);
        let repeats = self.b.compare(IntCondition::Ne, next, turns.count);
        self.b.branch(repeats, body, end);
        self.b.push_operand(turn, next);
        let spacing = if plan.is_spaced {
            Flags::PARALLEL
        } else {
            Flags::NONE
        };
        self.mark(body, Flags::VECTORIZED | spacing);

        self.go_to(end);
        let has_tail = plan.has_tail && !must_rejoin;
        if has_tail {
            self.tail(&links, [&mut finals, &mut ranks], turns, count);
        }
        for (search, ranks) in searches.iter().zip(ranks) {
            self.join_search(search, ranks, &links, &mut finals);
        }
        for (link, value) in links.iter().zip(&mut finals) {
            *value = self.last_value(link.original, *value);
        }
        let final_of = |value| Some(finals[links.iter().position(|link| link.next == value)?]);
        let mut resumed =
            Vec::from_iter(links.iter().map(|link| link.original).zip(finals.clone()));
        for induction in &plan.nest.top().inductions {
            let ty = self.b.ty(induction.phi);
            resumed.push((
                induction.phi,
                self.advance(induction, ty, turns.done, CORNER).0,
            ));
        }
        if must_rejoin {
            self.b.jump(detour.rejoin);
        } else {
            for (index, data) in self.deferred_stores() {
                self.store(index, CORNER, final_of(data).unwrap_or(data), None);
            }
            if has_tail {
                self.b.jump(detour.exit);
            } else {
                detour.leave(&mut self.b, turns);
            }
            detour.deliver(&mut self.b, |value| final_of(value).expect("it is carried"));
        }
        for (phi, value) in resumed.into_iter().filter(|_| !has_tail) {
            detour.resume(&mut self.b, phi, value);
        }
    }

    /// Runs the last vector's worth of iterations, in the lanes of those that the `turns` left.
    fn tail(
        &mut self,
        links: &[Link],
        [carried, searched]: [&mut Values; 2],
        turns: Turns,
        count: Value,
    ) {
        let (shape, lanes, loc) = (self.plan.nest.top().shape, self.plan.tile.lanes, self.b.loc);
        let [tail, join] = [(); 2].map(|()| self.b.add_block());
        let has_more = turns.leave_any(&mut self.b);
        self.b.branch(has_more, tail, join);
        self.go_to(tail);
        let first = self.b.binary_int(Op::Add, count, -i64::from(lanes));
        self.iterations.insert(shape.id, smallvec![first]);
        // Lanes that fill one register, so that the mask is as wide as most data.
        let ty = Type::int((self.vector_bits / lanes).clamp(8, 64));
        let repeated = self.b.binary(Op::Sub, turns.done, first);
        let repeated = self.b.resize(repeated, ty, Op::ZExt);
        let repeated = self.splat(repeated);
        let ranks = (self.b).constant(ty.vector(lanes), (1..=lanes).map(u128::from).collect());
        let is_new = self.b.compare(IntCondition::Sgt, ranks, repeated);
        for (link, &value) in links.iter().zip(carried.iter()) {
            self.define(link.original, CORNER, value);
        }
        self.flatten(&shape, links, Some(is_new));
        for (link, value) in links.iter().zip(carried) {
            let (mut next, ty) = (self.wide(link.next, CORNER), self.b.ty(*value));
            if self.plan.carried.sum(link.original).is_none() {
                next = self.b.select(is_new, next, *value);
            }
            *value = self.b.add_phi(join, ty, &[*value, next]);
        }
        for (search, value) in self.plan.carried.searches.iter().zip(searched) {
            let (next, ty) = (self.next_ranks(search, *value), self.b.ty(*value));
            let next = self.b.select(is_new, next, *value);
            *value = self.b.add_phi(join, ty, &[*value, next]);
        }
        self.b.loc = loc;
        self.b.jump(join);
        self.go_to(join);
    }

    /// Leaves a scalar in `finals` for each member of a search.
    fn join_search(&mut self, search: &Search, ranks: Value, links: &[Link], finals: &mut Values) {
        let index_of = |phi| {
            links
                .iter()
                .position(|link| link.original == phi)
                .expect("it is carried")
        };
        let keys = search.key.map(|key| finals[index_of(key.phi)]);
        let winner = self.winning_lane(search, ranks, keys);
        for index in search.members.iter().copied().map(index_of) {
            finals[index] = self.pick(winner, finals[index]);
        }
    }

    /// The stores to one place, by index, with what they write.
    fn deferred_stores(&self) -> Vec<(usize, Value)> {
        let touches = self
            .plan
            .nest
            .touches
            .iter()
            .zip(&self.plan.moves)
            .enumerate();
        (touches.filter(|(_, (_, how))| how.transfer == Transfer::Deferred))
            .map(|(index, (touch, _))| (index, self.b.operand(touch.value, 1)))
            .collect()
    }

    /// Whether the original must run at least once: for a result that no lane keeps, or so that
    /// the last record, whose tail may not exist, is not loaded whole.
    fn needs_last_iteration(&self) -> bool {
        let (nest, function) = (&self.plan.nest, &*self.b);
        let shape = &nest.top().shape;
        let is_inside = |value| shape.defines(function, self.flow, value);
        let carried = nest.top().carried(function);
        let kept: Values = carried
            .map(|phi| function.incoming(phi, shape.latch))
            .collect();
        let is_used_after = |&value: &Value| !function.users(value).all(is_inside);
        let stored = self.deferred_stores().into_iter().map(|(_, data)| data);
        let mut results = nest
            .body
            .iter()
            .copied()
            .filter(is_used_after)
            .chain(stored);
        let reads_past = |(touch, how): (&Touch, &Move)| {
            let (Transfer::Interleaved { fields, field }, Some(stream)) =
                (how.transfer, touch.stream)
            else {
                return false;
            };
            let end = touch.offset + i64::from(fields - field) * touch.bytes();
            let mut certain = nest.touches_in(stream);
            !certain.any(|other| {
                other.offset + other.bytes() >= end && shape.always_reaches(self.flow, other.block)
            })
        };
        results.any(|value| is_inside(value) && !kept.contains(&value))
            || nest.touches.iter().zip(&self.plan.moves).any(reads_past)
    }

    /// Gives each carried value a phi in `body`, with what it starts as.
    fn open_links(&mut self, detour: &Detour, body: Block) -> Vec<Link> {
        let (level, carried) = (self.plan.nest.top(), &self.plan.carried);
        let originals = Values::from_iter(level.carried(&self.b));
        let open = |original: Value| {
            let start = self.b.incoming(original, detour.rejoin);
            let first = match carried.accumulator(original) {
                _ if let Some(sum) = carried.sum(original) => {
                    let others = self
                        .b
                        .int(Type::I32.vector(self.plan.tile.lanes / sum.group()), 0);
                    self.b.insert_lane(others, start, 0)
                }
                Some(accumulator) => {
                    let neutral = accumulator.neutral(&mut self.b, start);
                    let others = self.splat(neutral);
                    self.b.insert_lane(others, start, 0)
                }
                None if carried.serial.contains(&original) => start,
                None => self.splat(start),
            };
            let ty = self.b.ty(first);
            let phi = self.b.add_phi(body, ty, &[first]);
            self.define(original, CORNER, phi);
            Link {
                original,
                next: self.b.incoming(original, level.shape.latch),
                phi,
            }
        };
        originals.into_iter().map(open).collect()
    }

    /// Copies the body. Only the lanes in `active` have an effect on memory.
    fn flatten(&mut self, shape: &LoopShape, links: &[Link], active: Option<Value>) {
        let (plan, mut masks) = (self.plan, Masks::default());
        for &block in self.flow.loops.blocks(shape.id) {
            if !shape.always_reaches(self.flow, block) {
                let sources = self.b.cfg().predecessors(block).to_vec().into_iter();
                let edges = Values::from_iter(sources.map(|from| self.taken(&masks, from, block)));
                let any = edges.into_iter().reduce(|a, b| self.b.binary(Op::Or, a, b));
                masks.extend(any.map(|mask| (block, mask)));
            }
            for value in Vec::from_iter(self.b.instructions(block)) {
                if !plan.roles.needs(value) || plan.carried.follows_chain(value) {
                    continue;
                }
                self.b.loc = self.b.loc(value);
                let Some(copy) = self.copy_in_lanes(shape, &masks, active, value) else {
                    continue;
                };
                self.define(value, CORNER, copy);
                let is_delayed = |link: &&Link| plan.carried.delayed.contains(&link.original);
                for link in links
                    .iter()
                    .filter(|link| link.next == value)
                    .filter(is_delayed)
                {
                    let (now, lanes) = (self.wide(value, CORNER), plan.tile.lanes);
                    let shifted = self.b.shuffle([link.phi, now], lanes - 1..2 * lanes - 1);
                    self.define(link.original, CORNER, shifted);
                }
            }
        }
        // A partial result may wrap where the whole one did not.
        for &step in plan.carried.accumulators.iter().flat_map(|(_, a)| &a.chain) {
            let copy = self.get(step, CORNER);
            let flags = self.b.flags(copy) & Flags::FAST;
            self.b.set_flags(copy, flags);
        }
    }

    pub(super) fn copy_in_lanes(
        &mut self,
        shape: &LoopShape,
        masks: &Masks,
        active: Option<Value>,
        value: Value,
    ) -> Option<Value> {
        let (plan, block) = (self.plan, self.b.block_of(value)?);
        let limits = self
            .b
            .opcode(value)
            .access()
            .map(|_| [masks.get(&block).copied(), active]);
        let mask =
            (limits.into_iter().flatten().flatten()).reduce(|a, b| self.b.binary(Op::And, a, b));
        match self.b.opcode(value) {
            Opcode::Phi if block != shape.header => {
                let mut sources = self.b.cfg().predecessors(block).to_vec();
                // The way straight from the branch, if there is one, needs no mask.
                sources.sort_by_key(|from| masks.contains_key(from));
                let mut chosen = self.wide(self.b.incoming(value, sources[0]), CORNER);
                for &from in &sources[1..] {
                    let taken = self.taken(masks, from, block);
                    let input = self.wide(self.b.incoming(value, from), CORNER);
                    chosen = self.b.select(taken, input, chosen);
                }
                Some(chosen)
            }
            Opcode::Phi if plan.nest.top().induction(&self.b, value).is_none() => None,
            _ if let Some(sum) = plan
                .carried
                .sums
                .iter()
                .find(|sum| sum.absorbed.contains(&value)) =>
            {
                (value == sum.next).then(|| self.add_terms(sum, active))
            }
            Opcode::Phi | Opcode::Pure(_) => Some(self.compute(value, CORNER)),
            Opcode::Load(_) => {
                let index = plan.nest.touch_index(value)?;
                Some(match plan.loads_once(index) {
                    true => self.get(value, CORNER),
                    false => self.load(index, CORNER, mask),
                })
            }
            Opcode::Store(_) => {
                let index = plan.nest.touch_index(value)?;
                match plan.moves[index] {
                    how if how.transfer == Transfer::Deferred || how.position != index => {}
                    how if matches!(how.transfer, Transfer::Interleaved { .. }) => {
                        self.store_records(index);
                    }
                    _ => {
                        let data = self.wide(self.b.operand(value, 1), CORNER);
                        self.store(index, CORNER, data, mask);
                    }
                }
                None
            }
            _ => None,
        }
    }

    /// The lanes that take an edge.
    fn taken(&mut self, masks: &Masks, from: Block, to: Block) -> Value {
        let (branch, arriving) = (self.b.terminator(from), masks.get(&from).copied());
        if self.b.opcode(branch) != Opcode::Branch {
            let all = self.across(Type::I1);
            return arriving.unwrap_or_else(|| self.b.bits(all, 1));
        }
        let mut condition = self.wide(self.b.operand(branch, 0), CORNER);
        if self.b.cfg().successors(from)[0] != to {
            condition = self.b.binary_int(Op::Xor, condition, -1);
        }
        arriving.map_or(condition, |mask| self.b.binary(Op::And, mask, condition))
    }

    /// The scalar that the original's `phi` would hold, given what the new loop carries for it.
    fn last_value(&mut self, phi: Value, carried: Value) -> Value {
        let ty = self.b.ty(phi);
        match self.plan.carried.accumulator(phi) {
            Some(found) => {
                let joins = OPS
                    .iter()
                    .find(|info| info.combiner == Some(found.combiner));
                let joins = joins.expect("each combiner has a reduction").op;
                self.b.emit_flagged(joins, ty, &[carried], found.flags)
            }
            None if self.b.ty(carried) == ty => carried,
            None => self.b.extract_lane(carried, self.plan.tile.lanes - 1),
        }
    }
}
