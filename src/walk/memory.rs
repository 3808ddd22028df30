//! The stack, casts of pointers, and every kind of access to memory.

use dialects::{Flags, IntCondition, Op, Type};
use lowering::{
    cfg::Block,
    ir::{Access, AtomicOp, Hints, Opcode, Ordering, Scope, StackSlot, Value, space},
};
use melior::ir::operation::OperationLike;
use smallvec::smallvec;

use super::{function::Walker, kinds::Memory};
use crate::{
    failure::Reading,
    layout::{align_log2, shapes::Form},
    ops::{
        ATOMIC_OPS,
        properties::{Contents, Operand, Operation, Properties},
    },
};

impl<'c> Walker<'_, '_, 'c> {
    #[inline]
    pub fn memory(&mut self, operation: Operation<'c>, kind: Memory) -> Reading<()> {
        if self.is_on_gpu() && self.through_buffer(operation, kind)? {
            return Ok(());
        }
        let value = match kind {
            Memory::Load => return self.load(operation),
            Memory::Store => return self.store(operation),
            Memory::CompareExchange => return self.compare_exchange(operation),
            Memory::ElementAddress => self.element_address(operation)?,
            Memory::CastAddressSpace if self.is_on_gpu() => {
                let [pointer] = self.inputs(operation)?;
                let (from, to) = (
                    self.shape(operation.input(0))?,
                    self.shape(operation.output())?,
                );
                self.cast_space(pointer, from.space, to.space)?
            }
            Memory::PointerToInt | Memory::IntToPointer | Memory::CastAddressSpace => {
                self.cast_pointer(operation, kind)?
            }
            Memory::MaskPointer => {
                let [pointer, mask] = self.inputs(operation)?;
                let masked = self.builder.binary(Op::And, pointer, mask);
                self.builder.unary(Op::IntToPtr, masked)
            }
            Memory::LoadRelative => self.load_relative(operation)?,
            Memory::Allocate => self.allocate(operation)?,
            // A frame on a GPU never grows, so there is nothing to free.
            Memory::RestoreStack if self.is_on_gpu() => return Ok(()),
            Memory::SaveStack => match (self.result_type(operation)?, self.is_on_gpu()) {
                (ty, true) => self.builder.bits(ty, 0),
                (ty, false) => self.builder.emit(Opcode::SaveStack, ty, &[]),
            },
            Memory::RestoreStack => self.effect::<1>(operation, Opcode::RestoreStack)?,
            Memory::StartVariadic => self.effect::<1>(operation, Opcode::StartVariadic)?,
            Memory::CopyVariadic => {
                let [to, from] = self.inputs(operation)?;
                let bytes = self.module.target.variadic_list_bytes();
                let bytes = self.builder.int(Type::I64, bytes.into());
                let copy = Opcode::MemoryCopy(self.plain_access(operation.input(0), 3)?);
                self.builder.emit(copy, Type::VOID, &[to, from, bytes])
            }
            Memory::NextVariadic => self.next_variadic(operation)?,
            Memory::Copy { in_line } => {
                self.block_access(operation, Opcode::MemoryCopy, 2, in_line)?
            }
            Memory::Move => self.block_access(operation, Opcode::MemoryMove, 2, false)?,
            Memory::Set { in_line } => {
                self.block_access(operation, Opcode::MemorySet, 1, in_line)?
            }
            Memory::Atomic => self.atomic(operation)?,
            Memory::Fence if self.is_on_gpu() && orders_only_lds(operation) => self.wait(-1),
            Memory::Fence => {
                let fence = Opcode::Fence(ordering(operation, "ordering"), scope(operation));
                self.builder.emit(fence, Type::VOID, &[])
            }
            Memory::MaskedLoad => self.masked_read(operation, Opcode::MaskedLoad)?,
            Memory::Gather => self.masked_read(operation, Opcode::Gather)?,
            Memory::MaskedStore => self.masked_write(operation, Opcode::MaskedStore)?,
            Memory::Scatter => self.masked_write(operation, Opcode::Scatter)?,
            Memory::ExpandLoad => {
                let [base, mask, others] = self.inputs(operation)?;
                let ty = self.builder.ty(others);
                let addresses = self.packed_addresses(base, mask, ty);
                let access = self.lane_access(operation, 0, ty)?;
                (self.builder).emit(Opcode::Gather(access), ty, &[addresses, mask, others])
            }
            Memory::CompressStore => {
                let [value, base, mask] = self.inputs(operation)?;
                let ty = self.builder.ty(value);
                let addresses = self.packed_addresses(base, mask, ty);
                let mut access = self.lane_access(operation, 1, ty)?;
                access.hints |= Hints::PACKED;
                let scatter = Opcode::Scatter(access);
                (self.builder).emit(scatter, Type::VOID, &[addresses, value, mask])
            }
        };
        if operation.result_count() > 0 {
            self.define(operation.output(), value);
        }
        Ok(())
    }

    fn effect<const N: usize>(&mut self, operation: Operation, opcode: Opcode) -> Reading<Value> {
        let operands: [Value; N] = self.inputs(operation)?;
        Ok(self.builder.emit(opcode, Type::VOID, &operands))
    }

    fn next_variadic(&mut self, operation: Operation<'c>) -> Reading<Value> {
        let ([list], shape) = (self.inputs(operation)?, self.shape(operation.output())?);
        let is_promoted = |ty: Type| match ty.is_vector() {
            true => ty.bits() == 128 && matches!(ty.lane_bits(), 8 | 16 | 32 | 64),
            false => matches!(ty, Type::I32 | Type::I64 | Type::I128 | Type::F64),
        };
        match shape.form {
            Form::Leaf(ty) if is_promoted(ty) => {
                let address = self
                    .module
                    .target
                    .next_variadic(&mut self.builder, list, ty);
                Ok(self.builder.load(ty, address, Access::default()))
            }
            _ => {
                Err("`va_arg` gives only i32, i64, i128, f64, pointers and 128-bit vectors".into())
            }
        }
    }

    fn load(&mut self, operation: Operation<'c>) -> Reading<()> {
        let ([address], shape) = (self.inputs(operation)?, self.shape(operation.output())?);
        let mut access = self.access(operation, 0, shape.align_log2, "ordering")?;
        let address = self.narrowed(address, &mut access);
        if let Form::Leaf(ty) = shape.form {
            let value = self.builder.load(ty, address, access);
            return self.give(operation, value);
        }
        check_divisible(access)?;
        let leaves = shape.leaves()?.into_iter().map(|(ty, offset)| {
            let address = self.builder.offset(address, offset as i64);
            self.builder.load(ty, address, access.at_offset(offset))
        });
        let leaves = leaves.collect();
        self.define_leaves(operation.output(), leaves)
    }

    fn store(&mut self, operation: Operation<'c>) -> Reading<()> {
        let (address, shape) = (
            self.value(operation.input(1))?,
            self.shape(operation.input(0))?,
        );
        let mut access = self.access(operation, 1, shape.align_log2, "ordering")?;
        let address = self.narrowed(address, &mut access);
        if let Some(leaf) = self.leaf(operation.input(0)) {
            self.builder.store(address, leaf, access);
            return Ok(());
        }
        check_divisible(access)?;
        for ((_, offset), leaf) in shape
            .leaves()?
            .into_iter()
            .zip(self.leaves(operation.input(0)))
        {
            let address = self.builder.offset(address, offset as i64);
            self.builder.store(address, leaf, access.at_offset(offset));
        }
        Ok(())
    }

    fn cast_pointer(&mut self, operation: Operation<'c>, kind: Memory) -> Reading<Value> {
        let ([value], ty) = (self.inputs(operation)?, self.result_type(operation)?);
        if matches!(kind, Memory::CastAddressSpace) && self.builder.ty(value) != ty {
            return Err(
                "a cast between address spaces of different widths is not supported".into(),
            );
        }
        let value = self.resize(value, ty, Op::ZExt);
        let needs_object =
            matches!(kind, Memory::IntToPointer) && self.builder.as_bits(value).is_none();
        Ok(match needs_object {
            true => self.builder.unary(Op::IntToPtr, value),
            false => value,
        })
    }

    /// A table's address, plus the 32-bit entry at an offset in it.
    fn load_relative(&mut self, operation: Operation<'c>) -> Reading<Value> {
        let [table, offset] = self.inputs(operation)?;
        let (ty, access) = (
            self.builder.ty(table),
            self.plain_access(operation.input(0), 2)?,
        );
        let offset = self.resize(offset, ty, Op::SExt);
        let place = self.builder.binary(Op::PtrAdd, table, offset);
        let entry = self.builder.load(Type::I32, place, access);
        let entry = self.resize(entry, ty, Op::SExt);
        let address = self.builder.binary(Op::Add, table, entry);
        Ok(self.builder.unary(Op::IntToPtr, address))
    }

    fn allocate(&mut self, operation: Operation<'c>) -> Reading<Value> {
        let (address, to) = (
            self.stack_address(operation)?,
            self.shape(operation.output())?,
        );
        match self.is_on_gpu() {
            true => self.cast_space(address, space::PRIVATE, to.space),
            false => Ok(address),
        }
    }

    fn stack_address(&mut self, operation: Operation<'c>) -> Reading<Value> {
        let [count] = self.inputs(operation)?;
        let ty = Type::int(if self.is_on_gpu() { 32 } else { 64 });
        let element = operation.type_property("elem_type").expect("it has a type");
        let element = self.caches.shapes.of(element)?;
        let align_log2 = align_log2(operation.number("alignment"))?.unwrap_or(element.align_log2);
        let count = self.resize(count, ty, Op::ZExt);
        let bytes = match self.builder.as_bits(count) {
            Some(count) if self.builder.block() == Block::ENTRY => {
                let size = (count * u128::from(element.size)).min(1 << 56) as u64;
                let slot = self.builder.slots.push(StackSlot { size, align_log2 });
                return Ok(self.builder.floating(Opcode::Slot(slot), ty));
            }
            Some(count) => {
                let bytes = count * u128::from(element.size);
                self.builder.bits(ty, bytes.min(ty.lane_mask()))
            }
            None => self.scale(count, element.size, Flags::NONE),
        };
        Ok(self
            .builder
            .emit(Opcode::Allocate(align_log2), ty, &[bytes]))
    }

    /// `memcpy` or one of its kin, whose first `pointers` operands are addresses.
    fn block_access(
        &mut self,
        operation: Operation<'c>,
        opcode: fn(Access) -> Opcode,
        pointers: usize,
        in_line: bool,
    ) -> Reading<Value> {
        let [mut to, mut from] = self.inputs(operation)?;
        let mut access = self.plain_access(operation.input(0), u8::MAX)?;
        if pointers == 1 {
            to = self.narrowed(to, &mut access);
        } else if self.is_on_gpu() {
            let source = self.plain_access(operation.input(1), 0)?;
            [to, from] = self.share_space([to, from], &mut access, source)?;
        }
        let ty = self.builder.ty(to);
        let bytes = match operation.number("len") {
            Some(bytes) => self.builder.int(ty, bytes),
            None => {
                let [_, _, bytes] = self.inputs(operation)?;
                self.resize(bytes, ty, Op::ZExt)
            }
        };
        for index in 0..pointers {
            let align_log2 = promised_alignment(operation, index)?.unwrap_or(0);
            access.align_log2 = access.align_log2.min(align_log2);
        }
        access.in_line = in_line;
        access.volatile = self.immediate(operation, "isVolatile", 3)? != 0;
        Ok((self.builder).emit(opcode(access), Type::VOID, &[to, from, bytes]))
    }

    fn atomic(&mut self, operation: Operation<'c>) -> Reading<Value> {
        let op = atomic_op(operation);
        let ([address, operand], ty) = (self.inputs(operation)?, self.result_type(operation)?);
        let mut access = self.access(operation, 0, natural_align_log2(ty), "ordering")?;
        let address = self.narrowed(address, &mut access);
        Ok((self.builder).emit(Opcode::Atomic(op, access), ty, &[address, operand]))
    }

    fn compare_exchange(&mut self, operation: Operation<'c>) -> Reading<()> {
        let mut operands @ [address, expected, _] = self.inputs(operation)?;
        let ty = self.builder.ty(expected);
        let mut access = self.access(operation, 0, natural_align_log2(ty), "success_ordering")?;
        operands[0] = self.narrowed(address, &mut access);
        // One ordering serves both outcomes.
        access.ordering = match (access.ordering, ordering(operation, "failure_ordering")) {
            (_, Ordering::Sequential) => Ordering::Sequential,
            (Ordering::Relaxed, failure) => failure,
            (Ordering::Release, Ordering::Acquire) => Ordering::AcquireRelease,
            (success, _) => success,
        };
        let old = (self.builder).emit(Opcode::CompareExchange(access), ty, &operands);
        let succeeded = self.builder.compare(IntCondition::Eq, old, expected);
        self.define_leaves(operation.output(), smallvec![old, succeeded])
    }

    fn masked_read(&mut self, read: Operation<'c>, opcode: fn(Access) -> Opcode) -> Reading<Value> {
        let ([address, mask], ty) = (self.inputs(read)?, self.result_type(read)?);
        let others = match read.operand_count() {
            2 => self.builder.undefined(ty),
            _ => self.value(read.input(2))?,
        };
        let access = self.lane_access(read, 0, ty)?;
        Ok(self
            .builder
            .emit(opcode(access), ty, &[address, mask, others]))
    }

    fn masked_write(
        &mut self,
        write: Operation<'c>,
        opcode: fn(Access) -> Opcode,
    ) -> Reading<Value> {
        let [value, address, mask] = self.inputs(write)?;
        let access = self.lane_access(write, 1, self.builder.ty(value))?;
        Ok((self.builder).emit(opcode(access), Type::VOID, &[address, value, mask]))
    }

    /// The address of each lane of `ty`, when those that are on lie one after another.
    fn packed_addresses(&mut self, base: Value, mask: Value, ty: Type) -> Value {
        let offsets_type = ty.with_element(self.builder.ty(base).element());
        let counts_type = ty.with_int_lanes(16);
        let (on, zeros) = (
            self.resize(mask, counts_type, Op::ZExt),
            self.builder.int(counts_type, 0),
        );
        let (lanes, mut counts) = (ty.lanes(), on);
        for distance in (0..)
            .map(|step| 1 << step)
            .take_while(|&distance| distance < lanes)
        {
            let earlier = self.shuffle(
                zeros,
                counts,
                (0..lanes).map(|lane| lanes + lane - distance),
            );
            counts = self.builder.binary(Op::Add, counts, earlier);
        }
        let before = self.builder.binary(Op::Sub, counts, on);
        let before = self.resize(before, offsets_type, Op::ZExt);
        let size = ty.scalar().bytes().next_power_of_two();
        let offsets = self.scale(before, size.into(), Flags::NONE);
        self.advance(base, offsets, Flags::NONE)
    }

    /// The access of a masked operation on `ty`, whose operand `pointer` is the address.
    fn lane_access(
        &mut self,
        operation: Operation<'c>,
        pointer: usize,
        ty: Type,
    ) -> Reading<Access> {
        if !ty.is_vector() {
            return Err("a masked access needs a vector".into());
        }
        let stated = align_log2(operation.number("alignment"))?;
        let align_log2 = stated
            .or(promised_alignment(operation, pointer)?)
            .unwrap_or(0);
        self.plain_access(operation.input(pointer), align_log2)
    }

    #[inline]
    pub fn plain_access(&mut self, pointer: Operand, align_log2: u8) -> Reading<Access> {
        let space = self.shape(pointer)?.space;
        self.check_space(space)?;
        Ok(Access {
            align_log2,
            space,
            ..Access::default()
        })
    }

    #[inline]
    fn access(
        &mut self,
        operation: Operation<'c>,
        pointer: usize,
        default_align_log2: u8,
        ordering_property: &str,
    ) -> Reading<Access> {
        // Looking up each property by its name would take longer than all the rest of a load.
        // SAFETY: the operation is alive.
        let sole = unsafe { crate::native::rustOptSoleAlignment(operation.to_raw()) };
        if sole != 0 && !self.is_on_gpu() {
            let align_log2 = align_log2(Some(sole as i64))?.unwrap_or(default_align_log2);
            return self.plain_access(operation.input(pointer), align_log2);
        }
        let align_log2 = align_log2(operation.number("alignment"))?.unwrap_or(default_align_log2);
        let space = self
            .plain_access(operation.input(pointer), align_log2)?
            .space;
        Ok(Access {
            align_log2,
            space,
            ..self.manner(operation, ordering_property)
        })
    }

    /// What an operation says about its access, but for the address.
    #[inline]
    pub fn manner(&mut self, operation: Operation<'c>, ordering_property: &str) -> Access {
        let mut access = Access {
            volatile: operation.has("volatile_"),
            ordering: ordering(operation, ordering_property),
            ..Access::default()
        };
        if access.ordering != Ordering::NotAtomic {
            access.scope = scope(operation);
        }
        if self.is_on_gpu() {
            access.hints = super::spaces::hints(operation, access);
        } else if access.is_plain() {
            access.class = self.scopes.class_of(&mut self.builder, operation);
        }
        access
    }
}

pub fn atomic_op(operation: Operation) -> AtomicOp {
    ATOMIC_OPS[operation.number("bin_op").unwrap_or(0) as usize]
}

fn check_divisible(access: Access) -> Reading<()> {
    match access.ordering {
        Ordering::NotAtomic => Ok(()),
        _ => Err("an atomic access may have at most 128 bits".into()),
    }
}

fn natural_align_log2(ty: Type) -> u8 {
    ty.bytes().next_power_of_two().ilog2() as u8
}

/// The `align` on an operand of an intrinsic.
pub fn promised_alignment(operation: Operation, index: usize) -> Reading<Option<u8>> {
    let bytes = || {
        operation
            .property("arg_attrs")?
            .element(index)?
            .entry("llvm.align")?
            .number()
    };
    align_log2(bytes())
}

#[inline]
fn ordering(operation: Operation, property: &str) -> Ordering {
    match operation.number(property) {
        None | Some(0) => Ordering::NotAtomic,
        Some(1 | 2) => Ordering::Relaxed,
        Some(4) => Ordering::Acquire,
        Some(5) => Ordering::Release,
        Some(6) => Ordering::AcquireRelease,
        Some(_) => Ordering::Sequential,
    }
}

/// An unknown scope counts as the widest, which is always safe.
fn scope(operation: Operation) -> Scope {
    let name = operation.text("syncscope").unwrap_or_default();
    match name.strip_suffix(b"-one-as").unwrap_or(name) {
        b"singlethread" => Scope::Thread,
        b"wavefront" => Scope::Wavefront,
        b"workgroup" => Scope::Workgroup,
        b"agent" => Scope::Agent,
        _ => Scope::System,
    }
}

/// Whether a fence's tags name LDS, and no other address space.
fn orders_only_lds(fence: Operation) -> bool {
    const KEY: &str = "\"amdgpu-synchronize-as\":";
    let tags = fence.attribute("llvm.mmra").map(|tags| tags.to_string());
    let tags = tags.unwrap_or_default();
    tags.contains(KEY) && (tags.split(KEY).skip(1)).all(|space| space.starts_with("\"local\""))
}
