//! Checks a loop nest's indices once, before it starts, so that its loops stay plain.
//!
//! An access that runs in every round, and whose indices reach both ends of their spans, is sure to
//! fail if a span is out of bounds. For any other, a span that is in bounds only shows it to be
//! safe. The nest is then built twice (loop versioning), and the second copy checks each access.

use dialects::{IntCondition::*, Op};
use lowering::ir::Value;
use melior::ir::{BlockLike, operation::OperationLike};

use super::{
    Hazard,
    access::lengths,
    hazards::Reach,
    nest::{DEPTH, Nest},
};
use crate::{
    failure::Reading,
    lower::{
        function::{Lowerer, operands_from, results},
        host::Leaves,
        memref::MemRef,
        types::DYNAMIC,
    },
    ops::{
        Parts,
        properties::{Operand, Operation, Properties},
    },
};

/// No memref is expected to be this long, so a span that is cannot show an access to be safe.
const HOPELESS: i64 = i32::MAX as i64;

type Access<'c> = (Operation<'c>, Hazard);

impl<'c> Lowerer<'_, 'c> {
    /// Lowers a loop with `lower`, after the checks that can go before it.
    pub(super) fn checked_loop(
        &mut self,
        root: Operation<'c>,
        lower: &dyn Fn(&mut Self) -> Reading<()>,
    ) -> Reading<()> {
        let mut accesses = Vec::new();
        let is_whole = self.find_accesses(root, 0, &mut accesses);
        let mut nest = Nest::new(root);
        let (mut settled, mut hoped, mut hope) = (Vec::new(), Vec::new(), self.truth(true));
        for &access @ (operation, ..) in &accesses {
            match self.is_in_bounds(access, &mut nest)? {
                Some((holds, is_needed)) if is_needed || self.as_bits(holds) == Some(1) => {
                    self.checks.number = self.guard_of(operation);
                    self.require(&[holds]);
                    settled.push(operation);
                }
                Some((holds, _)) if self.as_bits(holds).is_none() && !self.checks.is_in_copy => {
                    hope = self.and(hope, holds);
                    hoped.push(operation);
                }
                _ => {}
            }
        }
        let is_copied = !hoped.is_empty();
        let build = |l: &mut Self, safe: &[Operation<'c>]| {
            let safe = || {
                settled
                    .iter()
                    .chain(safe)
                    .map(|each| each.to_raw().ptr as usize)
            };
            let outside = (l.checks.is_in_copy, l.checks.is_all_done);
            l.checks.done.extend(safe());
            l.checks.is_in_copy |= is_copied;
            l.checks.is_all_done = is_whole && safe().count() == accesses.len();
            lower(l)?;
            (l.checks.is_in_copy, l.checks.is_all_done) = outside;
            safe().for_each(|each| _ = l.checks.done.remove(&each));
            Reading::<Leaves>::Ok(l.gather(results(root)))
        };
        let leaves = self.either(hope, &mut |l| build(l, &hoped), &mut |l| build(l, &[]))?;
        self.give_all(root, &leaves)
    }

    /// Lists those that are yet to be checked. Gives whether it has seen every region.
    fn find_accesses(&self, owner: Operation<'c>, depth: usize, all: &mut Vec<Access<'c>>) -> bool {
        let mut is_whole = true;
        for block in (0..owner.region_count()).filter_map(|region| owner.entry_of(region)) {
            if depth == DEPTH || block.next_in_region().is_some() {
                is_whole = false;
                continue;
            }
            for inner in std::iter::successors(block.first_operation(), |it| it.next_in_block()) {
                if let Some(hazard @ (Hazard::Index(..) | Hazard::Lanes(_))) = self.hazard_of(inner)
                {
                    all.push((inner, hazard));
                }
                is_whole &= self.find_accesses(inner, depth + 1, all);
            }
        }
        is_whole
    }

    /// The sizes, and the strides if they are needed, of a memref whose type gives them.
    fn static_memref(
        &mut self,
        source: Operand<'c>,
        needs_strides: bool,
    ) -> Reading<Option<MemRef<'c>>> {
        let (form, zero) = (self.form(source)?, self.index(0));
        let strides = &form.buffer().expect("it is a memref").strides;
        if form.shape.contains(&DYNAMIC) || needs_strides && strides.contains(&DYNAMIC) {
            return Ok(None);
        }
        let [sizes, strides] =
            [&form.shape, strides].map(|all| all.iter().map(|&n| self.index(n)).collect());
        Ok(Some(MemRef {
            allocated: zero,
            aligned: zero,
            offset: zero,
            sizes,
            strides,
            form,
        }))
    }

    /// What shows an access to be safe in every round, and whether it is sure to fail otherwise.
    fn is_in_bounds(
        &mut self,
        (access, hazard): Access<'c>,
        nest: &mut Nest<'c>,
    ) -> Reading<Option<(Value, bool)>> {
        nest.enter(access);
        let (first, reach, end) = match hazard {
            Hazard::Index(first, reach) => (first, reach, None),
            Hazard::Lanes(first) if let Some(end) = self.masked_end(access, first, nest) => {
                (first, Reach::Element, Some(end))
            }
            _ => return Ok(None),
        };
        let memory = match nest.defines(access.input(first)) {
            true => self.static_memref(access.input(first), reach == Reach::Vector)?,
            false => Some(self.memref(access.input(first))?),
        };
        let Some(memory) = memory else {
            return Ok(None);
        };
        let mut spans = match access.has("map") {
            true => self.mapped_spans(access, "map", first + 1, nest),
            false => (operands_from(access, first + 1).take(memory.sizes.len()))
                .map(|index| self.span(index, nest))
                .collect(),
        };
        if let Some((index, end)) = spans.last_mut().zip(end) {
            // As neither is negative, their difference does not wrap.
            let end = self.provided(end, 0, Sge, 0);
            index.ends[1] = end.ends[1].map(|end| self.binary_int(Op::Sub, end, 1));
            index.is_sound = self.and(index.is_sound, end.is_sound);
            index.is_tight = false;
        }
        let (mut all, mut highs, mut is_needed) = (Vec::new(), Vec::new(), true);
        for (span, length) in spans.iter().zip(lengths(access, reach, spans.len())) {
            match span.ends {
                _ if length == 0 => highs.push(memory.offset),
                [Some(low), Some(high)] if span.is_tight || self.known(high) < Some(HOPELESS) => {
                    let is_natural = self.compare_int(Sge, low, 0);
                    all.extend([span.is_sound, is_natural]);
                    highs.push(high);
                    is_needed &= span.is_tight;
                }
                _ => return Ok(None),
            }
        }
        self.index_conditions(access, reach, &memory, &highs, &mut all);
        let mut holds = self.all_hold(&all);
        for [_, owner] in nest.around(access) {
            if self.as_bits(holds) == Some(1) {
                break;
            }
            match self.counters(owner, nest).1 {
                Some(is_empty) => holds = self.or(holds, is_empty),
                None => is_needed = false,
            }
        }
        Ok(Some((holds, is_needed)))
    }
}
