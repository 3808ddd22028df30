//! Reductions and scans. Floats are summed and multiplied in the order of their elements.

use dialects::{Flags, OPS, Op, Type};
use lowering::ir::Value;
use melior::ir::{TypeLike, ValueLike, operation::OperationLike};

use super::{Vector, outer};
use crate::{
    failure::Reading,
    lower::{
        attributes::list,
        function::{Lowerer, results},
        host::Leaves,
        types::Sizes,
    },
    ops::properties::{Operand, Operation, Properties},
};

/// The operation that `vector` and `gpu` mean by a kind of reduction.
fn combiner_named(name: &str, ty: Type) -> Option<Op> {
    let op = match (name, ty.is_float()) {
        ("add", true) => Op::FAdd,
        ("mul", true) => Op::FMul,
        ("minnumf", true) => Op::MinNum,
        ("maxnumf", true) => Op::MaxNum,
        ("minimumf", true) => Op::Minimum,
        ("maximumf", true) => Op::Maximum,
        ("add", false) => Op::Add,
        ("mul", false) => Op::Mul,
        ("minui", false) => Op::UMin,
        ("minsi", false) => Op::SMin,
        ("maxui", false) => Op::UMax,
        ("maxsi", false) => Op::SMax,
        ("and", false) => Op::And,
        ("or", false) => Op::Or,
        ("xor", false) => Op::Xor,
        _ => return None,
    };
    Some(op)
}

/// The bits that change nothing when they are combined with any others.
pub fn neutral(combiner: Op, ty: Type) -> u128 {
    let greatest = ty.lane_mask() >> 1;
    match combiner {
        Op::FAdd => ty.format().negative_zero(),
        Op::FMul => ty.format().one(),
        Op::MinNum | Op::MaxNum => ty.format().quiet_nan(),
        Op::Minimum => ty.format().infinity(),
        Op::Maximum => ty.format().infinity() | ty.format().sign_bit(),
        Op::Mul => 1,
        Op::And | Op::UMin => ty.lane_mask(),
        Op::SMin => greatest,
        Op::SMax => greatest + 1,
        _ => 0,
    }
}

fn is_ordered(combiner: Op, flags: Flags) -> bool {
    matches!(combiner, Op::FAdd | Op::FMul) && !flags.contains(Flags::REASSOC)
}

impl<'c> Lowerer<'_, 'c> {
    /// The operation that the property `name` asks for, on the lanes of `value`.
    pub fn combiner(
        &mut self,
        operation: Operation<'c>,
        name: &str,
        value: Operand<'c>,
    ) -> Reading<Op> {
        let (form, kind) = (
            self.lanes_of(value.r#type())?,
            self.keyword_of(operation, name),
        );
        let op = combiner_named(if kind.is_empty() { "add" } else { &kind }, form.leaf);
        (op.filter(|_| form.small.is_none())).ok_or_else(|| form.unsupported())
    }

    /// Puts the neutral value in the lanes that are off.
    pub(super) fn neutralize(&mut self, op: Op, mask: &[Value], rows: &[Value]) -> Leaves {
        let ty = self.ty(rows[0]);
        let neutral = self.bits(ty, neutral(op, ty));
        self.blend(mask, rows, &vec![neutral; rows.len()])
    }

    /// Combines `start` with every element.
    pub(super) fn reduce_rows(
        &mut self,
        op: Op,
        start: Option<Value>,
        rows: &[Value],
        flags: Flags,
    ) -> Value {
        let ty = self.ty(rows[0]).scalar();
        let is_neutral = |bits| {
            bits == neutral(op, ty) || op == Op::FAdd && bits == 0 && flags.contains(Flags::NSZ)
        };
        let mut total = start.filter(|&start| !self.as_bits(start).is_some_and(is_neutral));
        let mut take = |l: &mut Self, term| {
            total = Some(total.map_or(term, |total| l.flagged(op, &[total, term], flags)))
        };
        if is_ordered(op, flags) {
            for (row, lane) in rows
                .iter()
                .flat_map(|&row| std::iter::repeat(row).zip(0..self.ty(row).lanes()))
                .collect::<Vec<_>>()
            {
                let term = self.lane(row, lane);
                take(self, term);
            }
        } else {
            let row = rows
                .iter()
                .copied()
                .reduce(|a, b| self.flagged(op, &[a, b], flags));
            let across = OPS
                .iter()
                .find(|info| info.combiner == Some(op))
                .expect("each has a reduction");
            let term = self.emit_flagged(across.op, ty, row.as_slice(), flags);
            take(self, term);
        }
        total.expect("a vector has an element")
    }

    /// The first operand, whose lanes that are masked off count for nothing.
    fn terms(&mut self, operation: Operation<'c>, op: Op) -> Reading<Vector> {
        let mut source = self.vector_input(operation, 0)?;
        if let Some(mask) = self.take_mask() {
            source.rows = self.neutralize(op, &mask.rows, &source.rows);
        }
        Ok(source)
    }

    pub(super) fn reduction(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (op, mut flags) = (
            self.combiner(operation, "kind", operation.output())?,
            self.flags(operation),
        );
        if self.masking.is_some() && !matches!(op, Op::FAdd | Op::FMul) {
            // A NaN or an infinity is the neutral value, whatever the flags promised.
            flags -= Flags::NNAN | Flags::NINF;
        }
        let source = self.terms(operation, op)?;
        let start = (operation.operand_count() > 1).then(|| self.input(operation, 1));
        let total = self.reduce_rows(op, start, &source.rows, flags);
        self.give(operation, total)
    }

    pub(super) fn multi_reduction(&mut self, operation: Operation<'c>) -> Reading<()> {
        let op = self.combiner(operation, "kind", operation.output())?;
        let (source, mut totals) = (self.terms(operation, op)?, self.leaves(operation.input(1)));
        if !operation.output().r#type().is_vector() {
            let total = self.reduce_rows(op, Some(totals[0]), &source.rows, Flags::NONE);
            return self.give(operation, total);
        }
        let listed = list(operation, "reduction_dims");
        let (reduced, kept): (Vec<_>, Vec<_>) =
            (0..source.shape.len()).partition(|&at| listed.contains(&(at as i64)));
        let shape = self.result_shape(operation)?;
        let is_within_rows = reduced
            .last()
            .is_some_and(|&last| last + 1 == source.shape.len());
        let terms = if is_within_rows && (!is_ordered(op, Flags::NONE) || kept.is_empty()) {
            let groups = self.reordered(&source, &[kept, reduced].concat()).rows;
            let count = groups.len() / shape.iter().product::<i64>() as usize;
            let starts = self.scalars_of(&totals);
            let each = (groups.chunks(count).zip(starts))
                .map(|(rows, start)| self.reduce_rows(op, Some(start), rows, Flags::NONE));
            let each: Vec<_> = each.collect();
            totals = self.rows_of(&shape, &each);
            Leaves::new()
        } else {
            self.reordered(&source, &[reduced, kept].concat()).rows
        };
        for (index, term) in terms.into_iter().enumerate() {
            let count = totals.len();
            totals[index % count] = self.binary(op, totals[index % count], term);
        }
        self.give_rows(operation, totals)
    }

    /// A transpose.
    pub(super) fn reordered(&mut self, source: &Vector, order: &[usize]) -> Vector {
        let shape: Sizes = order.iter().map(|&from| source.shape[from]).collect();
        self.permuted(
            source,
            &shape,
            &order.iter().copied().map(Some).collect::<Vec<_>>(),
        )
    }

    /// As upstream has it, only an exclusive scan starts from the initial value.
    pub(super) fn scan(&mut self, operation: Operation<'c>) -> Reading<()> {
        let op = self.combiner(operation, "kind", operation.output())?;
        let (source, initial) = (
            self.vector_input(operation, 0)?,
            self.vector_input(operation, 1)?,
        );
        let along = operation
            .number("reduction_dim")
            .expect("it has a dimension") as usize;
        let is_inclusive = operation.number("inclusive") == Some(1);
        // Along the last dimension the items are scalars, and along any other whole rows.
        let is_within_rows = along + 1 == source.shape.len();
        let (items, mut totals, shape) = match is_within_rows {
            true => (
                self.scalars_of(&source.rows),
                self.scalars_of(&initial.rows),
                &source.shape[..],
            ),
            false => (source.rows.clone(), initial.rows, outer(&source.shape)),
        };
        let (length, stride) = (shape[along] as usize, super::strides(shape)[along] as usize);
        let mut scanned = Leaves::new();
        for (place, &item) in items.iter().enumerate() {
            let total = &mut totals[place / (stride * length) * stride + place % stride];
            *total = match (place / stride % length, is_inclusive) {
                (0, true) => item,
                (0, false) => *total,
                (_, true) => self.binary(op, *total, item),
                (_, false) => self.binary(op, *total, items[place - stride]),
            };
            scanned.push(*total);
        }
        if is_within_rows {
            (scanned, totals) = (
                self.rows_of(&source.shape, &scanned),
                self.rows_of(&initial.shape, &totals),
            );
        }
        scanned.extend(totals);
        self.define_all(results(operation), &scanned)
    }
}
