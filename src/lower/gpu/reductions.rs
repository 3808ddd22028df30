//! Reductions over a wave and over a workgroup.
//!
//! A full wave swaps partial results in a butterfly. That would read inactive lanes in any other,
//! so those go through their active lanes one by one.

use dialects::{Flags, IntCondition, Op, Type};
use lowering::ir::{Access, GpuOp, Opcode, Value, space};
use melior::ir::{ValueLike, operation::OperationLike};
use smallvec::smallvec;

use crate::{
    failure::{Reading, refusal},
    lower::{
        function::Lowerer,
        host::{Leaves, Transfer},
        loops::Range,
    },
    ops::{
        Parts,
        properties::{Operation, Properties},
    },
};

const MOST_THREADS: u32 = 1024;

/// How many results a `gpu.all_reduce` may leave in LDS: one for each wave.
pub fn partial_results(wave_size: u32) -> u64 {
    (MOST_THREADS / wave_size).into()
}

#[derive(Clone, Copy)]
struct Reduction<'c> {
    operation: Operation<'c>,
    /// Without one, the operation's region combines two values.
    op: Option<Op>,
    /// The lanes of one reduction are those whose numbers differ only in these bits.
    cluster: u32,
}

impl<'c> Lowerer<'_, 'c> {
    pub(super) fn subgroup_reduce(&mut self, operation: Operation<'c>) -> Reading<()> {
        let lanes = i64::from(self.lanes_in_wave());
        let size = operation.number("cluster_size").unwrap_or(lanes);
        let stride = operation.number("cluster_stride").unwrap_or(1);
        if size * stride > lanes {
            return Err(refusal("gpu.subgroup_reduce"));
        }
        let reduction = Reduction {
            operation,
            op: Some(self.combiner(operation, "op", operation.output())?),
            cluster: ((size - 1) * stride) as u32,
        };
        // Every lane that started reaches a kernel's first block.
        let is_converged =
            operation.has("uniform") || operation.block() == self.function.entry_of(0);
        let is_full = is_converged && self.has_whole_waves();
        let rows = self.leaves(operation.input(0)).into_iter();
        let rows = rows
            .map(|row| self.reduce_wave(reduction, row, is_full))
            .collect::<Reading<_>>()?;
        self.define(operation.output(), rows)
    }

    /// Each wave leaves its result in LDS, and then every thread combines them all.
    pub(super) fn all_reduce(&mut self, operation: Operation<'c>) -> Reading<()> {
        let form = self.lanes_of(operation.output().r#type())?;
        let op = operation
            .has("op")
            .then(|| self.combiner(operation, "op", operation.output()));
        let reduction = Reduction {
            operation,
            op: op.transpose()?,
            cluster: self.lanes_in_wave() - 1,
        };
        let value = self.input(operation, 0);
        let own = self.reduce_wave(reduction, value, self.has_whole_waves())?;
        if (self.known_thread_count()).is_some_and(|threads| threads <= self.lanes_in_wave().into())
        {
            return self.give(operation, own);
        }
        let (buffer, footprint) = (
            self.own_global(operation, space::LOCAL)?,
            self.host.footprint(form.converted)?,
        );
        let access = Access {
            align_log2: footprint.align_log2,
            space: space::LOCAL,
            ..Access::default()
        };
        let place =
            |l: &mut Self, wave| l.advance(buffer, wave, footprint.size, Flags::NSW | Flags::NUW);
        let wave = self.subgroup_id();
        let address = place(self, wave);
        self.store_leaf(address, own, access);
        self.host.barrier();
        let first = self.effect(Opcode::Load(access), form.leaf, &[buffer]);
        let (one, count) = (self.word(1), self.subgroup_count());
        let total = self.nest(
            &[Range::new(one, count, one)],
            &[first],
            &mut |l, wave, total| {
                let address = place(l, wave[0]);
                let term = l.effect(Opcode::Load(access), form.leaf, &[address]);
                Ok(smallvec![l.combine(reduction, total[0], term)?])
            },
        )?;
        // The next time round may write the buffer again.
        self.host.barrier();
        self.give(operation, total[0])
    }

    fn combine(&mut self, reduction: Reduction<'c>, a: Value, b: Value) -> Reading<Value> {
        match reduction.op {
            Some(op) => Ok(self.binary(op, a, b)),
            None => Ok(self.inline(reduction.operation, 0, &[a, b])?[0]),
        }
    }

    fn known_thread_count(&self) -> Option<i64> {
        self.function.has_attribute("gpu.kernel").then_some(())?;
        (0..3).try_fold(1_i64, |count, axis| {
            Some(count.saturating_mul(self.known_block_size(axis)?))
        })
    }

    fn has_whole_waves(&self) -> bool {
        (self.known_thread_count())
            .is_some_and(|threads| threads % i64::from(self.lanes_in_wave()) == 0)
    }

    fn reduce_wave(
        &mut self,
        reduction: Reduction<'c>,
        value: Value,
        is_full: bool,
    ) -> Reading<Value> {
        if is_full {
            return Ok(self.butterfly(reduction, value)?[0]);
        }
        let here = self.truth(true);
        let active = self.effect(
            Opcode::Gpu(GpuOp::Ballot),
            Type::int(self.lanes_in_wave()),
            &[here],
        );
        let is_full = self.compare_int(IntCondition::Eq, active, -1);
        let result = self.either(is_full, &mut |l| l.butterfly(reduction, value), &mut |l| {
            l.lane_by_lane(reduction, value, active)
        })?;
        Ok(result[0])
    }

    fn butterfly(&mut self, reduction: Reduction<'c>, mut own: Value) -> Reading<Leaves> {
        let lane = self.lane_id();
        for distance in (0..6)
            .map(|bit| 1 << bit)
            .filter(|step| reduction.cluster & step != 0)
        {
            let peer = self.binary_int(Op::Xor, lane, distance.into());
            let other = self.permute(own, peer);
            own = self.combine(reduction, own, other)?;
        }
        Ok(smallvec![own])
    }

    fn lane_by_lane(
        &mut self,
        reduction: Reduction<'c>,
        value: Value,
        active: Value,
    ) -> Reading<Leaves> {
        let (lane, not_yet) = (self.lane_id(), self.truth(false));
        let [round, done] = [(); 2].map(|()| self.host.new_block());
        self.jump(round, &[active, value, not_yet]);
        let state = self.host.enter(round);
        let (left, total, has_begun) = (state[0], state[1], state[2]);
        let peer = self.unary(Op::Cttz, left);
        let peer = self.resize(peer, 32, Op::ZExt);
        let (term, distance) = (
            self.read_lane(value, peer),
            self.binary(Op::Xor, lane, peer),
        );
        let others = !reduction.cluster & (self.lanes_in_wave() - 1);
        let outside = self.binary_int(Op::And, distance, others.into());
        let is_ours = self.compare_int(IntCondition::Eq, outside, 0);
        let combined = self.combine(reduction, total, term)?;
        let combined = self.select(has_begun, combined, term);
        let below = self.binary_int(Op::Sub, left, 1);
        let next = [
            self.and(left, below),
            self.select(is_ours, combined, total),
            self.or(has_begun, is_ours),
        ];
        let goes_on = self.compare_int(IntCondition::Ne, next[0], 0);
        (self.host).terminate(Transfer::Branch(goes_on), &[(round, &next), (done, &[])]);
        self.host.enter(done);
        Ok(smallvec![next[1]])
    }
}
