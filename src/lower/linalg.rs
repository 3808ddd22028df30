//! `linalg` on buffers. A structured operation is a loop nest, by its indexing maps and its region.

use dialects::Op;
use lowering::ir::Value;
use melior::ir::{Attribute, BlockLike, operation::OperationLike};
use smallvec::smallvec;

use super::{
    affine::Map, function::Lowerer, host::Leaves, loops::Range, memref::MemRef, table::Lower,
    vector::neutral,
};
use crate::{
    failure::Reading,
    ops::{
        Parts, arguments,
        properties::{Contents, Operation, Properties},
        structure,
    },
};

pub fn lowering(name: &str) -> Option<Lower> {
    Some(match name {
        "pack" | "unpack" => return None,
        _ if name.starts_with("winograd") => return None,
        "softmax" => |l, op| l.softmax(op),
        "index" => |l, op| {
            let dimension = op.number("dim").expect("it has a dimension");
            l.give(op, l.iteration[dimension as usize])
        },
        _ => |l, op| l.structured(op),
    })
}

/// The nest that a structured operation stands for.
pub struct Loops<'c> {
    maps: Vec<Map>,
    /// For each operand that is one.
    buffers: Vec<Option<MemRef<'c>>>,
    first_output: usize,
    pub ranges: Vec<Range>,
}

impl<'c> Lowerer<'_, 'c> {
    pub fn loops_of(&mut self, operation: Operation<'c>) -> Reading<Loops<'c>> {
        // SAFETY: the operation is alive, and MLIR gives null unless it is structured.
        let maps = unsafe {
            Attribute::from_option_raw(mlir_sys::mlirLinalgGetIndexingMapsAttribute(
                operation.to_raw(),
            ))
        };
        let maps: Vec<_> = (maps.into_iter().flat_map(Contents::elements).map(Map::of)).collect();
        let body = operation
            .entry_of(0)
            .filter(|_| maps.len() == operation.operand_count());
        let body = body.ok_or("this operation has no indexing map for each operand")?;
        let mut buffers = Vec::new();
        for operand in operation.operands() {
            let is_buffer = self.form(operand)?.buffer().is_some();
            buffers.push(is_buffer.then(|| self.memref(operand)).transpose()?);
        }
        let end = body.terminator().expect("the region has an end");
        let first_output = buffers.len() - end.operand_count();
        let ranges = self.iteration_space(operation, &maps, &buffers, first_output)?;
        Ok(Loops {
            maps,
            buffers,
            first_output,
            ranges,
        })
    }

    fn structured(&mut self, operation: Operation<'c>) -> Reading<()> {
        let Loops {
            maps,
            buffers,
            first_output,
            ranges,
        } = self.loops_of(operation)?;
        let body = operation.entry_of(0).expect("it has loops");
        let end = body.terminator().expect("the region has an end");
        self.require_shapes(&maps, &buffers, &ranges);

        self.nest(&ranges, &[], &mut |l, counters, _| {
            let indices: Vec<_> = maps.iter().map(|&map| l.apply(map, counters)).collect();
            for (index, argument) in arguments(body).enumerate() {
                let leaves = match &buffers[index] {
                    _ if structure::users(argument).next().is_none() => continue,
                    Some(buffer) => l.load_element(buffer, &indices[index], None)?,
                    None => l.leaves(operation.input(index)),
                };
                l.define(argument, leaves)?;
            }
            let outer = std::mem::replace(&mut l.iteration, counters.into());
            l.in_scope(operation, &mut |l| {
                l.straight_line(body).map(|_| Leaves::new())
            })?;
            l.iteration = outer;
            l.host.locate(operation);
            for (index, source) in (first_output..).zip(end.operands()) {
                let buffer = buffers[index]
                    .as_ref()
                    .ok_or("an output must be a memref")?;
                let leaves = l.leaves(source);
                l.store_element(buffer, &indices[index], &leaves, None)?;
            }
            Ok(Leaves::new())
        })?;
        Ok(())
    }

    /// Each loop is as long as a dimension that it indexes directly, and a static one if any is.
    fn iteration_space(
        &mut self,
        operation: Operation<'c>,
        maps: &[Map],
        buffers: &[Option<MemRef<'c>>],
        first_output: usize,
    ) -> Reading<Vec<Range>> {
        let depth = maps.first().map_or(0, |map| map.dimension_count());
        let mut counts: Vec<Option<Value>> = vec![None; depth];
        for (map, buffer) in maps.iter().zip(buffers) {
            if map.input_count() != depth {
                return Err("an indexing map cannot have symbols".into());
            }
            let sizes = buffer.iter().flat_map(|buffer| &buffer.sizes);
            for (dimension, &size) in map.dimensions().zip(sizes) {
                if let Some(count) = dimension.map(|dimension| &mut counts[dimension])
                    && (count.is_none() || self.known(size).is_some())
                {
                    *count = Some(size);
                }
            }
        }
        let kinds = operation.property("iterator_types");
        let mut ranges = Vec::new();
        for (dimension, count) in counts.into_iter().enumerate() {
            let count = count.ok_or("no operand gives the length of one of the loops")?;
            let has_own_outputs = (maps[first_output..].iter())
                .all(|map| map.dimensions().any(|each| each == Some(dimension)));
            let kind = kinds.and_then(|kinds| kinds.element(dimension));
            let is_parallel =
                has_own_outputs && kind.is_none_or(|kind| &*self.keyword(kind) == "parallel");
            let is_parallel = is_parallel && !self.shares_stack_between_rounds(operation);
            ranges.push(self.up_to(count).parallel(is_parallel));
        }
        Ok(ranges)
    }

    /// `exp(x - max) / sum`, where the greatest and the sum are taken along one dimension.
    fn softmax(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (input, output) = (
            self.memref(operation.input(0))?,
            self.memref(operation.input(1))?,
        );
        let (element, along) = (
            &input.buffer().element,
            operation.number("dimension").unwrap_or(0) as usize,
        );
        let ty = element.leaf;
        if !ty.is_float()
            || element.leaf_count != 1
            || output.buffer().element.source != element.source
        {
            return Err(element.unsupported());
        }
        let mut outer: Vec<_> = (input
            .sizes
            .iter()
            .map(|&size| self.up_to(size).parallel(true)))
        .collect();
        let line = [outer.remove(along).parallel(false)];
        self.nest(&outer, &[], &mut |l, counters, _| {
            let place = |inner: &[Value]| [&counters[..along], inner, &counters[along..]].concat();
            let (lowest, zero) = (l.bits(ty, neutral(Op::Maximum, ty)), l.bits(ty, 0));
            let greatest = l.nest(&line, &[lowest], &mut |l, inner, greatest| {
                let x = l.load_element(&input, &place(inner), None)?[0];
                Ok(smallvec![l.binary(Op::MaxNum, greatest[0], x)])
            })?[0];
            let sum = l.nest(&line, &[zero], &mut |l, inner, sum| {
                let x = l.load_element(&input, &place(inner), None)?[0];
                let lowered = l.binary(Op::FSub, x, greatest);
                let weight = l.unary(Op::Exp, lowered);
                l.store_element(&output, &place(inner), &[weight], None)?;
                Ok(smallvec![l.binary(Op::FAdd, sum[0], weight)])
            })?[0];
            l.nest(&line, &[], &mut |l, inner, _| {
                let weight = l.load_element(&output, &place(inner), None)?[0];
                let share = l.binary(Op::FDiv, weight, sum);
                l.store_element(&output, &place(inner), &[share], None)?;
                Ok(Leaves::new())
            })
        })?;
        Ok(())
    }
}
