//! `amdgpu`'s accesses to a memref through a buffer's descriptor.

use dialects::{Flags, Op, Type};
use lowering::ir::{Value, space};
use melior::ir::operation::OperationLike;

use crate::{
    failure::Reading,
    layout::FAT_POINTER,
    lower::{attributes::list, function::Lowerer, memref::MemRef, types::Buffer},
    ops::{
        properties::{Operation, Properties},
        structure,
    },
};

pub fn check_buffer_access(buffer: &Buffer, operation: Option<Operation>) -> Reading<()> {
    let is_plain = |operation| {
        matches!(
            structure::name(operation),
            "memref.load" | "memref.store" | "vector.load" | "vector.store"
        )
    };
    let element = &buffer.element;
    match operation.is_some_and(is_plain)
        && element.has_lanes()
        && element.leaf_count == 1
        && element.leaf.lane_bits().is_multiple_of(8)
    {
        true => Ok(()),
        false => Err("a `fat_raw_buffer` takes only plain loads and stores of whole bytes".into()),
    }
}

impl<'c> Lowerer<'_, 'c> {
    /// From the first element to the end of the last row.
    fn buffer_bytes(&mut self, memref: &MemRef) -> Reading<Value> {
        if !matches!(
            memref.buffer().space,
            space::FLAT | space::GLOBAL | space::CONSTANT
        ) {
            return Err("a buffer must be in global memory".into());
        }
        let spans = memref.sizes.iter().zip(&memref.strides);
        let spans: Vec<Value> = spans
            .map(|(&size, &stride)| self.mul(size, stride))
            .collect();
        let most = spans.into_iter().reduce(|a, b| self.binary(Op::UMax, a, b));
        let count = most.unwrap_or_else(|| self.index(1));
        Ok(self.binary_int(Op::Mul, count, memref.buffer().footprint.size as i64))
    }

    /// A descriptor's last word: 32-bit floats, and on RDNA how bounds are checked.
    fn buffer_format(&mut self, operation: Operation) -> Value {
        let checks = if operation.number("boundsCheck") == Some(0) {
            2
        } else {
            3
        };
        self.word(
            0x27000
                | if self.lanes_in_wave() == 32 {
                    1 << 24 | checks << 28
                } else {
                    0
                },
        )
    }

    fn first_element(&mut self, memref: &MemRef) -> Value {
        self.advance(
            memref.aligned,
            memref.offset,
            memref.buffer().footprint.size,
            Flags::NONE,
        )
    }

    pub(super) fn cast_to_buffer(&mut self, operation: Operation<'c>) -> Reading<()> {
        let mut memref = self.memref(operation.input(0))?;
        let mut bytes = self.buffer_bytes(&memref)?;
        if list(operation, "operandSegmentSizes")[1] == 1 {
            bytes = self.input(operation, 1);
        }
        if operation.has("resetOffset") {
            (memref.aligned, memref.offset) = (self.first_element(&memref), self.index(0));
        }
        let operands = [
            memref.aligned,
            self.int(Type::I16, 0),
            bytes,
            self.buffer_format(operation),
        ];
        memref.aligned = self.intrinsic("make.buffer.rsrc", FAT_POINTER, &operands)?;
        memref.allocated = memref.aligned;
        self.define(operation.output(), memref.leaves())
    }

    /// The memref follows `count` operands of data.
    pub(super) fn access_buffer(
        &mut self,
        operation: Operation<'c>,
        name: &str,
        count: usize,
    ) -> Reading<()> {
        let memref = self.memref(operation.input(count))?;
        let form = self.form(if count > 0 {
            operation.input(0)
        } else {
            operation.output()
        })?;
        let (ty, size) = (form.leaf, memref.buffer().footprint.size as i64);
        let carrier = match ty.bits() {
            _ if !form.has_lanes() || form.leaf_count > 1 => return Err(form.unsupported()),
            _ if name == "atomic.fadd" => ty,
            bits @ (8 | 16 | 32) => Type::int(bits),
            64 if name.starts_with("atomic") => Type::I64,
            bits @ (64 | 96 | 128) => Type::I32.vector(bits / 32),
            _ => return Err(form.unsupported()),
        };
        let mut operands: Vec<Value> = (0..count)
            .map(|index| {
                let data = self.input(operation, index);
                self.bitcast(data, carrier)
            })
            .collect();

        let (bytes, first) = (self.buffer_bytes(&memref)?, self.first_element(&memref));
        let low = self.host.pointer_bits(first);
        let high = self.binary_int(Op::LShr, low, 32);
        let high = self.binary_int(Op::And, high, 0xffff);
        let [low, high, bytes] = [low, high, bytes].map(|wide| self.resize(wide, 32, Op::ZExt));
        let format = self.buffer_format(operation);
        operands.push(self.row_of(&[low, high, bytes, format]));

        let mut position = self.word(operation.number("indexOffset").unwrap_or(0));
        for (index, &stride) in (count + 1..).zip(&memref.strides) {
            let (index, stride) = (
                self.input(operation, index),
                self.resize(stride, 32, Op::ZExt),
            );
            let term = self.mul(index, stride);
            position = self.add(position, term);
        }
        let (last, zero) = (count + 1 + memref.strides.len(), self.word(0));
        let shared = if last < operation.operand_count() {
            self.input(operation, last)
        } else {
            zero
        };
        operands
            .extend([position, shared].map(|elements| self.binary_int(Op::Mul, elements, size)));
        operands.push(zero);

        let result = if name == "store" { Type::VOID } else { carrier };
        match self
            .host
            .intrinsic(&format!("raw.buffer.{name}"), result, &operands)?
        {
            Some(old) if operation.result_count() > 0 => {
                let old = self.bitcast(old, ty);
                self.give(operation, old)
            }
            _ => Ok(()),
        }
    }
}
