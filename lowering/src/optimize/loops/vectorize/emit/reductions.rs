//! The lanes of searches and of widening sums, and how a search's are joined.

use dialects::{FloatCondition, IntCondition, Op, Signedness, Type};

use super::{CORNER, Emitter};
use crate::{
    ir::Value,
    optimize::loops::vectorize::{
        searches::Search,
        sums::{Factor, WideningSum},
    },
};

impl Emitter<'_> {
    /// The sum's next value. Only the lanes in `active` count.
    pub(super) fn add_terms(&mut self, sum: &WideningSum, active: Option<Value>) -> Value {
        let (so_far, narrow) = (self.get(sum.phi, CORNER), self.across(sum.narrow));
        let mut factors = sum.factors.map(|factor| match factor {
            Factor::One => self.b.int(narrow, 1),
            Factor::Narrow(value) => self.wide(value, CORNER),
            Factor::Distance(pair, signedness) => {
                let [a, b] = pair.map(|each| self.wide(each, CORNER));
                let extremes = match signedness {
                    Signedness::Signed => [Op::SMax, Op::SMin],
                    Signedness::Unsigned => [Op::UMax, Op::UMin],
                };
                let [greater, lesser] = extremes.map(|op| self.b.binary(op, a, b));
                self.b.binary(Op::Sub, greater, lesser)
            }
        });
        let (zero, ty) = (self.b.int(narrow, 0), self.b.ty(so_far));
        for factor in &mut factors {
            let kept = active.map_or(*factor, |mask| self.b.select(mask, *factor, zero));
            *factor = self.b.emit(Op::Bitcast, ty, &[kept]);
        }
        self.b
            .emit(Op::Dot(sum.kind), ty, &[so_far, factors[0], factors[1]])
    }

    /// The type of a rank: one more than the iteration that a lane last took, or zero.
    pub(super) fn rank_type(&self, search: &Search) -> Type {
        match search
            .members
            .iter()
            .all(|&phi| self.b.ty(phi).bits() == 64)
        {
            true => Type::I64,
            false => Type::I32,
        }
    }

    /// The ranks after the iterations that were just copied.
    pub(super) fn next_ranks(&mut self, search: &Search, ranks: Value) -> Value {
        let (ty, lanes) = (self.b.ty(ranks), self.plan.tile.lanes);
        let first = self.iteration(self.plan.axes.lanes, CORNER);
        let first = self.b.resize(first, ty.scalar(), Op::ZExt);
        let (first, offsets) = (self.splat(first), (1..=lanes).map(u128::from).collect());
        let offsets = self.b.constant(ty, offsets);
        let now = self.b.binary(Op::Add, first, offsets);
        let condition = self.wide(search.condition, CORNER);
        match search.takes_if {
            true => self.b.select(condition, now, ranks),
            false => self.b.select(condition, ranks, now),
        }
    }

    /// The lane whose values the scalar loop would end with. If no lane took any, it is all of them.
    pub(super) fn winning_lane(
        &mut self,
        search: &Search,
        ranks: Value,
        keys: Option<Value>,
    ) -> Value {
        let (ty, keeps_first) = (
            self.b.ty(ranks),
            search.key.is_some_and(|key| key.keeps_first),
        );
        let mut contenders = ranks;
        if let (Some(key), Some(keys)) = (search.key, keys) {
            let lane = self.b.ty(key.phi);
            let best = self.b.emit(key.reduction, lane, &[keys]);
            let best = self.splat(best);
            // Only the first key can be a NaN, and then every lane keeps it.
            let equals = match lane.is_float() {
                true => Op::FCmp(FloatCondition::Ueq),
                false => Op::ICmp(IntCondition::Eq),
            };
            let is_best = self.b.emit(equals, ty.with_int_lanes(1), &[keys, best]);
            let worst = self.b.int(ty, -i64::from(keeps_first));
            contenders = self.b.select(is_best, ranks, worst);
        }
        let choice = if keeps_first {
            Op::ReduceUMin
        } else {
            Op::ReduceUMax
        };
        let chosen = self.b.emit(choice, ty.scalar(), &[contenders]);
        let chosen = self.splat(chosen);
        self.b.compare(IntCondition::Eq, ranks, chosen)
    }

    /// What the lanes of `mask` all hold.
    pub(super) fn pick(&mut self, mask: Value, vector: Value) -> Value {
        let ty = self.b.ty(vector);
        let (bits, zero) = (
            self.b.emit(Op::Bitcast, ty.as_int(), &[vector]),
            self.b.int(ty.as_int(), 0),
        );
        let kept = self.b.select(mask, bits, zero);
        let picked = self.b.emit(Op::ReduceOr, ty.as_int().scalar(), &[kept]);
        self.b.emit(Op::Bitcast, ty.scalar(), &[picked])
    }
}
