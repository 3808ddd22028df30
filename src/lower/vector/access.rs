//! Loads and stores of rows, and the operations that need no more.
//!
//! A row agrees with scalar access to its elements, whatever their width and their stride.

use dialects::{Flags, Op, Type};
use lowering::ir::{Access, Hints, Opcode, Value};
use melior::ir::operation::OperationLike;

use super::{Vector, outer, positions};
use crate::{
    failure::Reading,
    lower::{
        function::{Lowerer, operands_from},
        host::Leaves,
        memref::MemRef,
        table::Lower,
        types::Sort,
    },
    ops::properties::{Operation, Properties},
};

pub fn lowering(name: &str) -> Option<Lower> {
    Some(match name {
        "load" => |l, op| {
            let indices = l.gather(operands_from(op, 1));
            l.load_vector(op, &indices)
        },
        "store" => |l, op| {
            let indices = l.gather(operands_from(op, 2));
            l.store_vector(op, &indices)
        },
        "maskedload" | "maskedstore" => |l, op| l.masked(op, Pattern::Consecutive),
        "expandload" | "compressstore" => |l, op| l.masked(op, Pattern::Compressed),
        "gather" | "scatter" => |l, op| l.masked(op, Pattern::Indexed),
        "type_cast" => |l, op| l.type_cast(op),
        _ => return None,
    })
}

/// Which elements the lanes of a masked access stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pattern {
    Consecutive,
    /// Those that are on follow each other.
    Compressed,
    Indexed,
}

/// Where the lanes of a row are in memory.
#[derive(Clone, Copy)]
pub struct Line {
    pub start: Value,
    /// The elements from one lane to the next.
    pub stride: Value,
    /// The number of strides to each lane, unless that is the lane's own number.
    pub steps: Option<Value>,
    /// The bytes in an element.
    pub size: u64,
    pub access: Access,
    /// Whether the lanes have a stand-in for their type. Each then moves by itself.
    pub is_wide: bool,
}

impl Line {
    /// The lanes as memory holds them. One of a width such as `i1` has whole bytes to itself.
    fn stored(self, ty: Type) -> Type {
        match self.is_wide || u64::from(ty.lane_bits()) == 8 * self.size {
            true => ty,
            false => ty.with_int_lanes(8 * self.size as u32),
        }
    }
}

impl<'c> Lowerer<'_, 'c> {
    /// The lanes along a dimension, from an element on.
    pub(super) fn line(
        &mut self,
        memref: &MemRef<'c>,
        start: Value,
        dimension: Option<usize>,
        operation: Operation<'c>,
    ) -> Reading<Line> {
        let buffer = memref.buffer();
        Ok(Line {
            start,
            stride: dimension.map_or(self.index(1), |dimension| memref.strides[dimension]),
            steps: None,
            size: buffer.footprint.size,
            access: self.access(buffer, Some(operation))?,
            is_wide: buffer.element.is_wide,
        })
    }

    /// The same line, moved by `position` along these dimensions.
    pub(super) fn shifted(
        &mut self,
        line: Line,
        memref: &MemRef,
        dimensions: &[usize],
        position: &[i64],
    ) -> Line {
        let mut distance = self.index(0);
        for (&dimension, &index) in dimensions.iter().zip(position) {
            let term = self.binary_int(Op::Mul, memref.strides[dimension], index);
            distance = self.add(distance, term);
        }
        let bytes = self
            .known(distance)
            .map_or(line.size, |count| line.size.wrapping_mul(count as u64));
        Line {
            start: self.advance(line.start, distance, line.size, Flags::NONE),
            access: line.access.at_offset(bytes),
            ..line
        }
    }

    fn is_contiguous(&self, line: Line, lanes: u32) -> bool {
        line.steps.is_none() && (lanes == 1 || !line.is_wide && self.known(line.stride) == Some(1))
    }

    pub fn lane_address(&mut self, line: Line, lane: u32) -> Value {
        let steps = match line.steps {
            Some(steps) => self.lane(steps, lane),
            None => self.index(lane.into()),
        };
        let steps = self.resize(steps, 64, Op::SExt);
        let distance = self.mul(steps, line.stride);
        self.advance(line.start, distance, line.size, Flags::NONE)
    }

    pub fn lane_addresses(&mut self, line: Line, lanes: u32) -> Value {
        let steps = line
            .steps
            .unwrap_or_else(|| self.steps(Type::I64.vector(lanes)));
        let (steps, strides) = (
            self.resize(steps, 64, Op::SExt),
            self.splat(line.stride, lanes),
        );
        let (starts, distances) = (self.splat(line.start, lanes), self.mul(steps, strides));
        self.advance(starts, distances, line.size, Flags::NONE)
    }

    /// A row of the type of `others`, which also has the lanes that are off.
    pub(super) fn load_row(&mut self, line: Line, mask: Option<Value>, others: Value) -> Value {
        let ty = self.ty(others);
        self.require_lanes(line, mask, ty.lanes());
        let (stored, lanes, each) = (
            line.stored(ty),
            ty.lanes(),
            line.access.at_offset(line.size),
        );
        let row = match mask.filter(|&mask| self.as_bits(mask) != Some(1)) {
            Some(mask) if self.as_bits(mask) == Some(0) => return others,
            Some(mask) => {
                let others = self.resize(others, stored.lane_bits(), Op::ZExt);
                let (opcode, address) = match self.is_contiguous(line, lanes) {
                    true => (Opcode::MaskedLoad(line.access), line.start),
                    false => (Opcode::Gather(each), self.lane_addresses(line, lanes)),
                };
                self.effect(opcode, stored, &[address, mask, others])
            }
            None if self.is_contiguous(line, lanes) => {
                self.effect(Opcode::Load(line.access), stored, &[line.start])
            }
            None => {
                let scalars = (0..lanes).map(|lane| {
                    let address = self.lane_address(line, lane);
                    self.effect(Opcode::Load(each), stored.scalar(), &[address])
                });
                let scalars: Vec<_> = scalars.collect();
                self.row_of(&scalars)
            }
        };
        self.resize(row, ty.lane_bits(), Op::ZExt)
    }

    pub(super) fn store_row(&mut self, line: Line, mask: Option<Value>, row: Value) {
        let (ty, each) = (line.stored(self.ty(row)), line.access.at_offset(line.size));
        self.require_lanes(line, mask, ty.lanes());
        let row = self.resize(row, ty.lane_bits(), Op::ZExt);
        match mask.filter(|&mask| self.as_bits(mask) != Some(1)) {
            Some(mask) if self.as_bits(mask) == Some(0) => {}
            Some(mask) => {
                let (opcode, address) = match self.is_contiguous(line, ty.lanes()) {
                    true => (Opcode::MaskedStore(line.access), line.start),
                    false => (Opcode::Scatter(each), self.lane_addresses(line, ty.lanes())),
                };
                self.effect(opcode, Type::VOID, &[address, row, mask]);
            }
            None if self.is_contiguous(line, ty.lanes()) => {
                self.store_leaf(line.start, row, line.access)
            }
            None => {
                for lane in 0..ty.lanes() {
                    let (address, scalar) = (self.lane_address(line, lane), self.lane(row, lane));
                    self.store_leaf(address, scalar, each);
                }
            }
        }
    }

    /// The line of each row of a vector that lies along the last dimensions of a memref.
    fn lines(
        &mut self,
        operation: Operation<'c>,
        memref: &MemRef<'c>,
        indices: &[Value],
        shape: &[i64],
    ) -> Reading<Vec<Line>> {
        let (rank, element) = (memref.sizes.len(), &memref.buffer().element);
        let first =
            (rank.max(1).checked_sub(shape.len())).filter(|_| matches!(element.sort, Sort::Number));
        let first = first.ok_or_else(|| memref.form.unsupported())?;
        let start = self.address(memref, indices, false);
        let line = self.line(memref, start, rank.checked_sub(1), operation)?;
        let dimensions = Vec::from_iter(first..rank);
        Ok((positions(outer(shape))
            .map(|position| self.shifted(line, memref, &dimensions, &position)))
        .collect())
    }

    pub fn load_vector(&mut self, operation: Operation<'c>, indices: &[Value]) -> Reading<()> {
        let (memref, form) = (
            self.memref(operation.input(0))?,
            self.form(operation.output())?,
        );
        if memref.buffer().element.source == form.source {
            return self.load(operation, indices);
        }
        let any = self.host.undefined(form.leaf);
        let lines = self.lines(operation, &memref, indices, &form.shape)?;
        let rows = lines
            .into_iter()
            .map(|line| self.load_row(line, None, any))
            .collect();
        self.give_rows(operation, rows)
    }

    pub fn store_vector(&mut self, operation: Operation<'c>, indices: &[Value]) -> Reading<()> {
        let (memref, form) = (
            self.memref(operation.input(1))?,
            self.form(operation.input(0))?,
        );
        if memref.buffer().element.source == form.source {
            return self.store(operation, indices);
        }
        let lines = self.lines(operation, &memref, indices, &form.shape)?;
        for (line, row) in lines.into_iter().zip(self.leaves(operation.input(0))) {
            self.store_row(line, None, row);
        }
        Ok(())
    }

    /// The operands are a memref, its indices, any steps, a mask, and the values or a pass-through.
    fn masked(&mut self, operation: Operation<'c>, pattern: Pattern) -> Reading<()> {
        let (memref, last) = (
            self.memref(operation.input(0))?,
            operation.operand_count() - 1,
        );
        let indices = self.inputs(operation, 1, memref.sizes.len());
        let (own, values) = (
            self.vector_input(operation, last - 1)?,
            self.vector_input(operation, last)?,
        );
        let (around, others) = self.masking.take().unzip();
        let mask = self
            .both_masks(Some(own), around.as_ref())
            .expect("it has its own");
        let lines = match pattern {
            Pattern::Indexed => {
                let line = self.lines(operation, &memref, &indices, &[])?[0];
                let rows = self.leaves(operation.input(last - 2)).into_iter();
                rows.map(|row| Line {
                    steps: Some(row),
                    ..line
                })
                .collect()
            }
            _ => self.lines(operation, &memref, &indices, &values.shape)?,
        };
        let mut rows = Leaves::new();
        for ((mut line, &mask), &row) in lines.into_iter().zip(&mask.rows).zip(&values.rows) {
            if pattern == Pattern::Compressed {
                line.steps = Some(self.count_earlier(mask));
                let is_dense = !line.is_wide && self.known(line.stride) == Some(1);
                line.access.hints.set(Hints::PACKED, is_dense);
            }
            match operation.result_count() {
                0 => self.store_row(line, Some(mask), row),
                _ => rows.push(self.load_row(line, Some(mask), row)),
            }
        }
        if let Some((around, Vector { rows: others, .. })) = around.zip(others.flatten()) {
            rows = self.blend(&around.rows, &rows, &others);
        }
        self.give_all(operation, &rows)
    }

    /// For each lane of a mask, how many before it are on.
    fn count_earlier(&mut self, mask: Value) -> Value {
        let on = self.resize(mask, 16, Op::ZExt);
        let (ty, mut counts) = (self.ty(on), on);
        let zeros = self.int(ty, 0);
        for distance in (0..ty.lanes().next_power_of_two().ilog2()).map(|step| 1 << step) {
            let pick = |lane: u32| {
                Some(
                    lane.checked_sub(distance)
                        .map_or((zeros, lane), |earlier| (counts, earlier)),
                )
            };
            let earlier = self.compose(ty, &Vec::from_iter((0..ty.lanes()).map(pick)));
            counts = self.add(counts, earlier);
        }
        self.sub(counts, on)
    }

    /// The rows of a vector in memory are padded to a power of two, and its lanes are packed.
    fn type_cast(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (source, result) = (
            self.memref(operation.input(0))?,
            self.form(operation.output())?,
        );
        let (from, to) = (source.buffer(), result.buffer().expect("it is a memref"));
        let is_unpadded = |bits: u64, count: usize| bits * count as u64 == 8 * to.footprint.size;
        let count = source.form.shape.iter().product::<i64>() as usize;
        let is_one_row = to.element.leaf_count == 1
            && u64::from(to.element.leaf.lane_bits()) == 8 * from.footprint.size;
        let fits = is_unpadded(to.element.leaf.bits().into(), to.element.leaf_count)
            && is_unpadded(8 * from.footprint.size, count);
        if !fits && !is_one_row && to.element.source != from.element.source {
            return Err(format!(
                "`{}` is not laid out as `{}` is: read it with `vector.transfer_read`",
                to.element.source, source.form.source
            ));
        }
        let (start, zero) = (self.address(&source, &[], false), self.index(0));
        self.give_all(operation, &[source.allocated, start, zero])
    }
}
