//! `memref`: descriptors, and the loads and stores of elements.

mod allocation;
mod atomics;
mod copies;
mod unranked;
mod views;

use std::rc::Rc;

pub use allocation::{is_fixed, is_scope};
pub use atomics::combiner;
use dialects::{Flags, Op, Type};
use lowering::ir::{Access, Opcode, Value, space};
pub use views::groups;

use super::{
    function::{Lowerer, operands_from},
    host::Leaves,
    table::Lower,
    types::{Buffer, DYNAMIC, Form, Sort},
};
use crate::{
    failure::Reading,
    layout::align_log2,
    ops::properties::{Operand, Operation, Properties},
};

/// A ranked memref. Each field that its type knows is a constant.
#[derive(Clone)]
pub struct MemRef<'c> {
    pub form: Rc<Form<'c>>,
    pub allocated: Value,
    pub aligned: Value,
    pub offset: Value,
    pub sizes: Leaves,
    pub strides: Leaves,
}

impl<'c> MemRef<'c> {
    pub fn buffer(&self) -> &Buffer<'c> {
        self.form.buffer().expect("it is a memref")
    }

    pub fn leaves(&self) -> Leaves {
        let head = [self.allocated, self.aligned, self.offset];
        [&head[..], &self.sizes, &self.strides].concat().into()
    }
}

pub fn lowering(name: &str) -> Option<Lower> {
    Some(match name {
        "load" => |l, op| {
            let indices = l.gather(operands_from(op, 1));
            l.load(op, &indices)
        },
        "store" => |l, op| {
            let indices = l.gather(operands_from(op, 2));
            l.store(op, &indices)
        },
        "prefetch" => |_, _| Ok(()),
        "assume_alignment" | "distinct_objects" => |l, op| l.forward(op),
        "alloc" => |l, op| l.allocate_on_heap(op),
        "alloca" => |l, op| l.allocate_on_stack(op),
        "realloc" => |l, op| l.reallocate(op),
        "dealloc" => |l, op| l.deallocate(op.input(0)),
        "get_global" => |l, op| l.get_global(op),
        "alloca_scope" => |l, op| {
            let results = l.round(op, &[], &[])?;
            l.give_all(op, &results)
        },
        "copy" => |l, op| l.copy(op),
        "atomic_rmw" => |l, op| l.atomic(op),
        "generic_atomic_rmw" => |l, op| l.generic_atomic(op),
        _ => return views::lowering(name),
    })
}

impl<'c> Lowerer<'_, 'c> {
    pub fn memref(&mut self, source: Operand<'c>) -> Reading<MemRef<'c>> {
        let form = self.form(source)?;
        let Sort::MemRef(_) = form.sort else {
            return Err(form.unsupported());
        };
        let leaves = self.leaves(source);
        let (sizes, strides) = leaves[3..].split_at(form.shape.len());
        Ok(MemRef {
            allocated: leaves[0],
            aligned: leaves[1],
            offset: leaves[2],
            sizes: sizes.into(),
            strides: strides.into(),
            form,
        })
    }

    /// Puts what the type knows in the place of what a descriptor says.
    pub fn fill_static_fields(&mut self, form: &Form, buffer: &Buffer, leaves: &mut [Value]) {
        let numbers = [buffer.offset]
            .into_iter()
            .chain(form.shape.iter().chain(&buffer.strides).copied());
        for (leaf, number) in leaves[2..].iter_mut().zip(numbers) {
            if number != DYNAMIC {
                *leaf = self.index(number);
            }
        }
    }

    /// Defines a memref whose type says all but where it is.
    pub fn define_by_pointer(&mut self, source: Operand<'c>, pointer: Value) -> Reading<()> {
        let count = self.form(source)?.leaf_count;
        self.define(source, Leaves::from_elem(pointer, count))
    }

    /// The numbers of a list, with the operands from `next` on in the place of the dynamic ones.
    pub fn mixed(&mut self, operation: Operation<'c>, numbers: &[i64], next: &mut usize) -> Leaves {
        let value = |&number| match number {
            DYNAMIC => {
                *next += 1;
                self.input(operation, *next - 1)
            }
            _ => self.index(number),
        };
        numbers.iter().map(value).collect()
    }

    /// The strides of elements that lie in order, without gaps, and the number of them.
    pub fn packed_strides(&mut self, sizes: &[Value]) -> (Leaves, Value) {
        let (mut strides, mut count) = (Leaves::from(sizes), self.index(1));
        for (stride, &size) in strides.iter_mut().zip(sizes).rev() {
            *stride = count;
            count = self.mul(count, size);
        }
        (strides, count)
    }

    /// `pointer`, which may be a vector, plus `count` times `size` bytes.
    pub fn advance(&mut self, pointer: Value, count: Value, size: u64, flags: Flags) -> Value {
        let ty = self.ty(pointer);
        let count = self.resize(count, ty.lane_bits(), Op::SExt);
        let (op, amount) = match size.is_power_of_two() {
            true => (Op::Shl, size.ilog2().into()),
            false => (Op::Mul, size),
        };
        let amount = self.bits(self.ty(count), amount.into());
        let bytes = self.flagged(op, &[count, amount], flags);
        self.flagged(Op::PtrAdd, &[pointer, bytes], flags)
    }

    /// The address of an element, which need not exist unless `is_in_bounds`.
    pub fn address(&mut self, memref: &MemRef, indices: &[Value], is_in_bounds: bool) -> Value {
        let buffer = memref.buffer();
        let goes_forward = buffer.is_identity || buffer.strides.iter().all(|&stride| stride >= 0);
        let mut flags = Flags::NONE;
        flags.set(Flags::NSW, is_in_bounds);
        flags.set(Flags::NUW, is_in_bounds && goes_forward);
        let size = buffer.footprint.size;
        let start = self.advance(memref.aligned, memref.offset, size, Flags::NONE);
        let mut position = self.index(0);
        for (&index, &stride) in indices.iter().zip(&memref.strides) {
            let term = self.flagged(Op::Mul, &[index, stride], flags);
            position = self.flagged(Op::Add, &[position, term], flags);
        }
        self.advance(start, position, size, flags)
    }

    /// An access to elements, with the alignment that `operation` states or else theirs.
    pub fn access(&self, buffer: &Buffer, operation: Option<Operation>) -> Reading<Access> {
        if buffer.space == space::BUFFER && self.wave_size.is_some() {
            super::gpu::check_buffer_access(buffer, operation)?;
        }
        let stated = align_log2(operation.and_then(|operation| operation.number("alignment")))?;
        // `malloc` and `vector.type_cast` promise no more than a lane's, which costs a CPU nothing.
        let most = match buffer.element.sort {
            Sort::Vector if self.wave_size.is_none() => {
                buffer.element.leaf.scalar().bytes().trailing_zeros() as u8
            }
            _ => u8::MAX,
        };
        Ok(Access {
            align_log2: stated.unwrap_or(buffer.footprint.align_log2.min(most)),
            space: buffer.space,
            ..Access::default()
        })
    }

    pub fn load_element(
        &mut self,
        memref: &MemRef<'c>,
        indices: &[Value],
        operation: Option<Operation>,
    ) -> Reading<Leaves> {
        let (address, buffer) = (self.address(memref, indices, true), memref.buffer());
        let access = self.access(buffer, operation)?;
        self.host
            .load_whole(buffer.element.converted, address, access)
    }

    pub fn store_element(
        &mut self,
        memref: &MemRef<'c>,
        indices: &[Value],
        leaves: &[Value],
        operation: Option<Operation>,
    ) -> Reading<()> {
        let (address, buffer) = (self.address(memref, indices, true), memref.buffer());
        let access = self.access(buffer, operation)?;
        (self.host).store_whole(buffer.element.converted, address, leaves, access)
    }

    pub fn store_leaf(&mut self, address: Value, value: Value, access: Access) {
        self.effect(Opcode::Store(access), Type::VOID, &[address, value]);
    }

    pub fn load(&mut self, operation: Operation<'c>, indices: &[Value]) -> Reading<()> {
        let memref = self.memref(operation.input(0))?;
        let leaves = self.load_element(&memref, indices, Some(operation))?;
        self.define(operation.output(), leaves)
    }

    pub fn store(&mut self, operation: Operation<'c>, indices: &[Value]) -> Reading<()> {
        let (leaves, memref) = (
            self.leaves(operation.input(0)),
            self.memref(operation.input(1))?,
        );
        self.store_element(&memref, indices, &leaves, Some(operation))
    }
}
