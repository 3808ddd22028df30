//! Operations that move lanes about or combine them, and matrices, which are flat vectors with
//! one column after another.

use dialects::{Constant, Flags, IntCondition, Op, Type};
use lowering::ir::{Access, Value};
use melior::ir::operation::OperationLike;

use super::{function::Walker, kinds::Lanes, memory::promised_alignment};
use crate::{
    failure::Reading,
    ops::properties::{Contents, Operation, Properties},
};

/// In a list of lanes: any will do.
const ANY: u32 = Constant::ANY_LANE as u32;

impl<'c> Walker<'_, '_, 'c> {
    pub fn lanes(&mut self, operation: Operation<'c>, kind: Lanes) -> Reading<()> {
        match kind {
            Lanes::Deinterleave => return self.deinterleave(operation),
            Lanes::MatrixStore => return self.matrix_store(operation),
            _ => {}
        }
        let ty = self.result_type(operation)?;
        let lanes = ty.lanes();
        let value = match kind {
            Lanes::Shuffle => self.shuffle_vector(operation, ty)?,
            Lanes::Insert => {
                let [whole, part] = self.inputs(operation)?;
                let count = self.builder.ty(part).lanes();
                let first = self.first_lane(operation, 2, count, lanes)?;
                let inside = |lane: u32| lane.checked_sub(first).filter(|&index| index < count);
                let wide = self.permute(part, (0..lanes).map(|lane| inside(lane).unwrap_or(ANY)));
                let pick = |lane| lane + inside(lane).map_or(0, |_| lanes);
                self.shuffle(whole, wide, (0..lanes).map(pick))
            }
            Lanes::Extract => {
                let [whole] = self.inputs(operation)?;
                let first = self.first_lane(operation, 1, lanes, self.builder.ty(whole).lanes())?;
                self.slice(whole, first, lanes)
            }
            Lanes::Interleave => self.interleave(operation, lanes)?,
            Lanes::Reverse => {
                let [vector] = self.inputs(operation)?;
                self.permute(vector, (0..lanes).rev())
            }
            Lanes::Splice => {
                let [low, high] = self.inputs(operation)?;
                let first = self
                    .immediate(operation, "imm", 2)?
                    .rem_euclid(lanes.into()) as u32;
                self.shuffle(low, high, first..first + lanes)
            }
            Lanes::Step => self.step(ty),
            Lanes::ActiveMask => {
                let [first, count] = self.inputs(operation)?.map(|v| self.broadcast(v, ty));
                let step = self.step(self.builder.ty(first));
                let indices = self.builder.binary(Op::UAddSat, first, step);
                self.builder.compare(IntCondition::Ult, indices, count)
            }
            Lanes::Reduce(op) => self.reduce(operation, op, ty)?,
            Lanes::AddSlices(add) => {
                let [start, long] = self.inputs(operation)?;
                let firsts = (0..self.builder.ty(long).lanes()).step_by(lanes as usize);
                firsts.fold(start, |sum, first| {
                    let slice = self.slice(long, first, lanes);
                    self.builder.binary(add, sum, slice)
                })
            }
            Lanes::CountLeadingOff => {
                let [vector] = self.inputs(operation)?;
                let count = self.builder.ty(vector).lanes();
                let first = self.active_index(vector, count, Op::ReduceUMin);
                self.resize(first, ty, Op::ZExt)
            }
            Lanes::LastActive => {
                let [vector, mask, otherwise] = self.inputs(operation)?;
                let last = self.active_index(mask, 0, Op::ReduceUMax);
                let lane = self.builder.emit(Op::ExtractLane, ty, &[vector, last]);
                let is_any = self.builder.emit(Op::ReduceOr, Type::I1, &[mask]);
                self.builder.select(is_any, lane, otherwise)
            }
            Lanes::MatrixMultiply => self.matrix_multiply(operation, ty)?,
            Lanes::MatrixTranspose => {
                let [matrix] = self.inputs(operation)?;
                let (rows, columns) = self.dimensions(operation, ["rows", "columns"], 1, ty)?;
                self.permute(
                    matrix,
                    (0..lanes).map(|lane| lane % columns * rows + lane / columns),
                )
            }
            Lanes::MatrixLoad => self.matrix_load(operation, ty)?,
            Lanes::Deinterleave | Lanes::MatrixStore => unreachable!("they were handled above"),
        };
        self.give(operation, value)
    }

    fn shuffle_vector(&mut self, operation: Operation<'c>, ty: Type) -> Reading<Value> {
        let [a, b] = self.inputs(operation)?;
        let mask = operation.property("mask").expect("a shuffle has a mask");
        // How every front end writes a splat.
        if let Some([_, scalar, lane]) = self.builder.matches(a, Op::InsertLane)
            && self.builder.as_bits(lane) == Some(0)
            && mask.numbers().all(|lane| lane == 0)
        {
            return Ok(self.broadcast(scalar, ty));
        }
        Ok(self.shuffle(a, b, mask.numbers().map(|lane| lane as u32)))
    }

    /// The listed lanes of `a` and `b`, which are numbered through.
    pub fn shuffle(
        &mut self,
        a: Value,
        b: Value,
        lanes: impl ExactSizeIterator<Item = u32>,
    ) -> Value {
        let ty = self.builder.ty(a).vector(lanes.len() as u32);
        let mask = (self.builder).constant(ty.with_int_lanes(32), lanes.map(u128::from).collect());
        self.builder.emit(Op::Shuffle, ty, &[a, b, mask])
    }

    fn permute(&mut self, vector: Value, lanes: impl ExactSizeIterator<Item = u32>) -> Value {
        let ty = self.builder.ty(vector);
        let unused = self.builder.undefined(ty);
        self.shuffle(vector, unused, lanes)
    }

    fn slice(&mut self, vector: Value, first: u32, lanes: u32) -> Value {
        if self.builder.ty(vector).lanes() == lanes {
            return vector;
        }
        self.permute(vector, first..first + lanes)
    }

    /// The lanes of all the parts, which have one type.
    fn concatenate(&mut self, mut parts: Vec<Value>) -> Value {
        let total = parts.len() as u32 * self.builder.ty(parts[0]).lanes();
        while parts.len() > 1 {
            let ty = self.builder.ty(parts[0]);
            let (padding, lanes) = (self.builder.undefined(ty), total.min(2 * ty.lanes()));
            let join =
                |pair: &[Value]| self.shuffle(pair[0], *pair.get(1).unwrap_or(&padding), 0..lanes);
            parts = parts.chunks(2).map(join).collect();
        }
        parts[0]
    }

    fn step(&mut self, ty: Type) -> Value {
        let lanes = (0..ty.lanes()).map(|lane| u128::from(lane) & ty.lane_mask());
        self.builder.constant(ty, lanes.collect())
    }

    /// Reduces the indices of the lanes that are not zero, with `absent` for the others.
    fn active_index(&mut self, vector: Value, absent: u32, reduce: Op) -> Value {
        let ty = self.builder.ty(vector);
        let zeros = self.builder.int(ty, 0);
        let is_on = self.builder.compare(IntCondition::Ne, vector, zeros);
        let indices = self.step(ty.with_int_lanes(16));
        let absent = self.builder.int(ty.with_int_lanes(16), absent.into());
        let indices = self.builder.select(is_on, indices, absent);
        self.builder.emit(reduce, Type::I16, &[indices])
    }

    /// Where `count` lanes start among `total`.
    fn first_lane(
        &self,
        operation: Operation,
        index: usize,
        count: u32,
        total: u32,
    ) -> Reading<u32> {
        let first = u32::try_from(self.immediate(operation, "pos", index)?).ok();
        (first.filter(|&first| first.saturating_add(count) <= total))
            .ok_or_else(|| "the part does not lie within the vector".into())
    }

    fn interleave(&mut self, operation: Operation<'c>, lanes: u32) -> Reading<Value> {
        let parts = operation.operands().map(|part| self.value(part));
        let parts = parts.collect::<Reading<Vec<_>>>()?;
        let count = parts.len() as u32;
        let order = (0..lanes).map(|lane| lane % count * (lanes / count) + lane / count);
        Ok(match parts[..] {
            [] => return Err("the intrinsic needs more operands".into()),
            [a, b] => self.shuffle(a, b, order),
            _ => {
                let all = self.concatenate(parts);
                self.permute(all, order)
            }
        })
    }

    fn deinterleave(&mut self, operation: Operation<'c>) -> Reading<()> {
        let ([all], types) = (
            self.inputs(operation)?,
            self.shape(operation.output())?.leaves()?,
        );
        let count = types.len() as u32;
        let parts = (0..).zip(types).map(|(part, (ty, _)): (u32, _)| {
            self.permute(all, (0..ty.lanes()).map(|lane| lane * count + part))
        });
        let parts = parts.collect();
        self.define_leaves(operation.output(), parts)
    }

    /// Without `reassoc`, the lanes join the start value one by one, from the first.
    fn reduce(&mut self, operation: Operation<'c>, op: Op, ty: Type) -> Reading<Value> {
        let ([start, vector], flags) = (self.inputs(operation)?, self.flags(operation));
        let (combiner, format) = (op.info().combiner.expect("it is a reduction"), ty.format());
        let is_neutral = self
            .builder
            .as_bits(start)
            .is_some_and(|bits| match combiner {
                Op::FMul => bits == format.one(),
                _ => bits == format.negative_zero() || bits == 0 && flags.contains(Flags::NSZ),
            });
        let b = &mut self.builder;
        let mut total = (!is_neutral).then_some(start);
        let is_ordered = !flags.contains(Flags::REASSOC);
        for lane in 0..if is_ordered { b.ty(vector).lanes() } else { 1 } {
            let term = match is_ordered {
                true => b.extract_lane(vector, lane),
                false => b.emit_flagged(op, ty, &[vector], flags),
            };
            total = Some(total.map_or(term, |total| {
                b.emit_flagged(combiner, ty, &[total, term], flags)
            }));
        }
        Ok(total.expect("a vector has a lane"))
    }

    /// The rows and columns of a matrix of type `ty`, which a call has from operand `first` on.
    fn dimensions(
        &self,
        operation: Operation,
        [rows, columns]: [&str; 2],
        first: usize,
        ty: Type,
    ) -> Reading<(u32, u32)> {
        let rows = self.immediate(operation, rows, first)?;
        let columns = self.immediate(operation, columns, first + 1)?;
        if rows <= 0 || rows.checked_mul(columns) != Some(ty.lanes().into()) {
            return Err("the matrix's rows and columns do not fit its vector".into());
        }
        Ok((rows as u32, columns as u32))
    }

    fn matrix_multiply(&mut self, operation: Operation<'c>, ty: Type) -> Reading<Value> {
        let ([a, b], flags) = (self.inputs(operation)?, self.flags(operation));
        let (a_type, b_type) = (self.builder.ty(a), self.builder.ty(b));
        let (rows, inner) = self.dimensions(operation, ["lhs_rows", "lhs_columns"], 2, a_type)?;
        let (_, columns) = self.dimensions(operation, ["lhs_columns", "rhs_columns"], 3, b_type)?;
        if rows * columns != ty.lanes()
            || [a_type, b_type].iter().any(|t| t.element() != ty.element())
        {
            return Err("the product does not fit its vector".into());
        }
        let (multiply, add) = match ty.is_float() {
            true => (Op::FMul, Op::FAdd),
            false => (Op::Mul, Op::Add),
        };
        let a_columns: Vec<_> = (0..inner).map(|k| self.slice(a, k * rows, rows)).collect();
        let (column_type, mut results) = (ty.vector(rows), Vec::new());
        for column in 0..columns {
            let mut sum = None;
            for (k, &a_column) in (0..).zip(&a_columns) {
                let factor = self.builder.extract_lane(b, column * inner + k);
                let factor = self.broadcast(factor, column_type);
                let mut emit =
                    |op, x, y| self.builder.emit_flagged(op, column_type, &[x, y], flags);
                let product = emit(multiply, a_column, factor);
                sum = Some(sum.map_or(product, |sum| emit(add, sum, product)));
            }
            results.extend(sum);
        }
        Ok(self.concatenate(results))
    }

    fn matrix_load(&mut self, operation: Operation<'c>, ty: Type) -> Reading<Value> {
        let (rows, places) = self.column_places(operation, 0, ty)?;
        let load = |(address, access)| self.builder.load(ty.vector(rows), address, access);
        let columns = places.into_iter().map(load).collect();
        Ok(self.concatenate(columns))
    }

    fn matrix_store(&mut self, operation: Operation<'c>) -> Reading<()> {
        let [matrix] = self.inputs(operation)?;
        let (rows, places) = self.column_places(operation, 1, self.builder.ty(matrix))?;
        for (column, (address, access)) in (0..).zip(places) {
            let column = self.slice(matrix, column * rows, rows);
            self.builder.store(address, column, access);
        }
        Ok(())
    }

    /// The number of rows, and where each column lies. Operand `pointer` is the first one's address.
    fn column_places(
        &mut self,
        operation: Operation<'c>,
        pointer: usize,
        ty: Type,
    ) -> Reading<(u32, Vec<(Value, Access)>)> {
        let (rows, columns) = self.dimensions(operation, ["rows", "columns"], pointer + 3, ty)?;
        let size = u64::from(ty.scalar().bytes().next_power_of_two());
        let align_log2 = promised_alignment(operation, pointer)?.unwrap_or(size.ilog2() as u8);
        let mut access = self
            .plain_access(operation.input(pointer), align_log2)?
            .at_offset(size);
        access.volatile = self.immediate(operation, "isVolatile", pointer + 2)? != 0;

        let first = self.value(operation.input(pointer))?;
        let stride = self.value(operation.input(pointer + 1))?;
        let stride = self.resize(stride, self.builder.ty(first), Op::ZExt);
        let places = (0..u64::from(columns)).map(|column| {
            let offset = self
                .builder
                .binary_int(Op::Mul, stride, (column * size) as i64);
            (self.builder.binary(Op::PtrAdd, first, offset), access)
        });
        Ok((rows, places.collect()))
    }
}
