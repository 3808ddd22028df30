//! The checks of casts, slices and reshapes.

use dialects::{Flags, IntCondition::*, Op};
use lowering::ir::Value;
use melior::ir::{TypeLike, ValueLike};
use smallvec::smallvec;

use super::hazards::is_only_sliced;
use crate::{
    failure::Reading,
    lower::{calls::CAST, function::Lowerer, host::Leaves, memref::groups},
    ops::{
        properties::{Operand, Operation, Properties},
        structure::{definition, name},
    },
};

/// How many views are followed back to their buffer, which keeps the work linear.
const MAX_VIEWS: usize = 32;

/// The memory from a memref's lowest element to its highest.
#[derive(Clone, Copy)]
pub struct Extent {
    pub start: Value,
    pub bytes: Value,
}

/// The parameter or the new buffer that a memref is a view of, if that is plain to see.
fn origin(mut view: Operand) -> Option<Operand> {
    for _ in 0..MAX_VIEWS {
        let maker = definition(view)?;
        match name(maker).trim_start_matches("memref.") {
            CAST | "alloc" | "alloca" | "realloc" | "get_global" => return Some(view),
            "assume_alignment" | "cast" | "collapse_shape" | "expand_shape" | "reshape" => {}
            "extract_strided_metadata" | "reinterpret_cast" | "subview" | "transpose" | "view" => {}
            _ => return None,
        }
        view = maker.input(0);
    }
    None
}

impl<'c> Lowerer<'_, 'c> {
    /// With whether no size is negative and nothing has overflowed.
    pub(super) fn extent_of(&mut self, memref: Operand<'c>) -> Reading<(Extent, Value)> {
        let form = self.form(memref)?;
        let size = form.buffer().expect("it is a memref").footprint.size;
        let head = self.head_of(memref)?;
        let start = [head[2], self.index(1), self.truth(true), self.truth(false)];
        let end = self.fold_dimensions(memref, &start, &mut |l, dimension, before| {
            let steps = l.binary_int(Op::USubSat, dimension[0], 1);
            let (reach, mut is_sound) = l.exact_product(steps, dimension[1]);
            let back = l.binary_int(Op::SMin, reach, 0);
            let [whole, twice_back] = [(before[1], reach), (back, back)].map(|(a, b)| l.add(a, b));
            let count = l.sub(whole, twice_back);
            for number in [dimension[0], count] {
                let is_small = l.compare_int(Ult, number, 1 << 47);
                is_sound = l.and(is_sound, is_small);
            }
            let is_empty = l.compare_int(Eq, dimension[0], 0);
            let (first, is_sound) = (l.add(before[0], back), l.and(before[2], is_sound));
            Ok(smallvec![first, count, is_sound, l.or(before[3], is_empty)])
        })?;
        let (bytes, zero) = (self.binary_int(Op::Mul, end[1], size as i64), self.index(0));
        let extent = Extent {
            start: self.advance(head[1], end[0], size, Flags::NONE),
            bytes: self.select(end[3], zero, bytes),
        };
        Ok((extent, self.or(end[3], end[2])))
    }

    fn lies_within(&mut self, part: Operand<'c>, whole: Operand<'c>) -> Reading<Value> {
        let ((part, is_sound), (whole, _)) = (self.extent_of(part)?, self.extent_of(whole)?);
        let (skipped, spare) = (
            self.sub(part.start, whole.start),
            self.sub(whole.bytes, part.bytes),
        );
        let is_smaller = self.compare(Ule, part.bytes, whole.bytes);
        let starts_in_time = self.compare(Ule, skipped, spare);
        let is_inside = self.and(is_smaller, starts_in_time);
        let is_empty = self.compare_int(Eq, part.bytes, 0);
        let is_harmless = self.or(is_inside, is_empty);
        Ok(self.and(is_sound, is_harmless))
    }

    pub(super) fn require_within_origin(&mut self, view: Operand<'c>) -> Reading<()> {
        if let Some(buffer) = origin(view) {
            let holds = self.lies_within(view, buffer)?;
            self.require(&[holds]);
        }
        Ok(())
    }

    /// The number of elements, and whether that is exact.
    fn count_of(&mut self, memref: Operand<'c>) -> Reading<Leaves> {
        let start = [self.index(1), self.truth(true)];
        self.fold_dimensions(memref, &start, &mut |l, dimension, before| {
            Ok(l.times_size([before[0], before[1]], dimension[0])[..].into())
        })
    }

    fn times_size(&mut self, [count, is_exact]: [Value; 2], size: Value) -> [Value; 2] {
        let (product, fits) = self.exact_product(count, size);
        let is_size = self.compare_int(Sge, size, 0);
        let holds = self.and(fits, is_size);
        [product, self.and(is_exact, holds)]
    }

    pub(super) fn require_reshape(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (source, result) = (operation.input(0), operation.output());
        let mut all = Vec::new();
        if name(operation) == "memref.expand_shape" {
            let (source, result) = (self.memref(source)?, self.memref(result)?);
            for (group, &size) in groups(operation).iter().zip(&source.sizes) {
                let start = [self.index(1), self.truth(true)];
                let parts = group.iter().map(|&at| result.sizes[at as usize]);
                let [count, is_exact] = parts.fold(start, |all, part| self.times_size(all, part));
                all.extend([is_exact, self.agrees(count, size)]);
            }
        } else if name(operation) == "memref.reshape" {
            let (old, new) = (self.count_of(source)?, self.count_of(result)?);
            all.extend([new[1], self.agrees(old[0], new[0])]);
            if source.r#type().is_unranked_mem_ref() {
                all.push(self.lies_within(result, source)?);
            }
        } else {
            let (source, result) = (self.memref(source)?, self.memref(result)?);
            let groups = groups(operation).into_iter().zip(&result.strides);
            for (group, &stride) in groups.filter(|_| !source.buffer().is_identity) {
                let mut wanted = stride;
                for at in group.into_iter().rev().map(|at| at as usize) {
                    all.push(self.agrees(source.strides[at], wanted));
                    self.excuse_last(&mut all, &source.sizes, Some(at));
                    wanted = self.mul(wanted, source.sizes[at]);
                }
            }
        }
        self.require(&all);
        Ok(())
    }

    /// A layout does not matter without elements, nor a stride along which no step is taken.
    fn excuse_last(&mut self, all: &mut [Value], sizes: &[Value], along: Option<usize>) {
        let holds = all.last_mut().expect("there is a condition");
        for (at, &size) in sizes.iter().enumerate() {
            if self.as_bits(*holds) != Some(1) {
                let is_idle = self.compare_int(Ule, size, (Some(at) == along).into());
                *holds = self.or(*holds, is_idle);
            }
        }
    }

    pub(super) fn require_same_shape(&mut self, a: Operand<'c>, b: Operand<'c>) -> Reading<()> {
        let ranks = [a, b].map(|memref| self.rank_of(memref));
        let holds = self.agrees(ranks[0], ranks[1]);
        self.require(&[holds]);
        let start = [self.index(0), self.truth(true)];
        let end = self.fold_dimensions(a, &start, &mut |l, dimension, before| {
            let other = l.size_of(b, before[0])?;
            let holds = l.agrees(dimension[0], other);
            Ok(smallvec![
                l.binary_int(Op::Add, before[0], 1),
                l.and(before[1], holds)
            ])
        })?;
        self.require(&end[1..]);
        Ok(())
    }

    pub(super) fn require_rank(&mut self, cast: Operation<'c>) -> Reading<()> {
        if cast.input(0).r#type().is_unranked_mem_ref() && cast.output().r#type().is_mem_ref() {
            let (rank, wanted) = (self.leaves(cast.input(0))[0], self.form(cast.output())?);
            let holds = self.compare_int(Eq, rank, wanted.shape.len() as i64);
            self.require(&[holds]);
        }
        Ok(())
    }

    /// The result's type must not say what the source's descriptor does not.
    pub(super) fn require_cast(&mut self, cast: Operation<'c>) -> Reading<()> {
        let Ok(mut result) = self.memref(cast.output()) else {
            return Ok(());
        };
        let rank = result.sizes.len();
        let fields = match self.memref(cast.input(0)) {
            Ok(source) if source.buffer().is_identity && result.buffer().is_identity => {
                source.leaves()[..3 + rank].into()
            }
            Ok(source) => source.leaves(),
            Err(_) => self.assume_rank(cast.input(0), rank)?,
        };
        let (sizes, strides) = fields[3..].split_at(rank);
        if result.buffer().is_identity {
            result.strides = self.packed_strides(sizes).0;
        }
        let mut all = vec![self.agrees(fields[2], result.offset)];
        self.excuse_last(&mut all, sizes, None);
        for (&size, &wanted) in sizes.iter().zip(&result.sizes) {
            all.push(self.agrees(size, wanted));
        }
        for (at, (&stride, &wanted)) in strides.iter().zip(&result.strides).enumerate() {
            all.push(self.agrees(stride, wanted));
            self.excuse_last(&mut all, sizes, Some(at));
        }
        self.require(&all);
        Ok(())
    }

    pub(super) fn require_slice(&mut self, view: Operation<'c>) -> Reading<()> {
        let (whole, [starts, counts, steps]) = (self.memref(view.input(0))?, self.window(view));
        let mut all = Vec::new();
        for (axis, &size) in whole.sizes.iter().enumerate() {
            let before_last = self.binary_int(Op::Sub, counts[axis], 1);
            let (span, mut holds) = self.exact_product(before_last, steps[axis]);
            let last = self.add(starts[axis], span);
            for end in [starts[axis], last, before_last] {
                let is_inside = self.compare(Ult, end, size);
                holds = self.and(holds, is_inside);
            }
            let is_empty = self.compare_int(Eq, counts[axis], 0);
            all.push(self.or(is_empty, holds));
        }
        self.require(&all);
        let maker = definition(view.input(0)).filter(|&by| name(by) == "memref.reinterpret_cast");
        match maker.is_some_and(|by| self.guard_of(by).is_some() && is_only_sliced(by.output())) {
            true => self.require_within_origin(view.output()),
            false => Ok(()),
        }
    }
}
