//! A GPU's buffers: their descriptors, the intrinsics that access them, and their fat pointers.
//!
//! A descriptor is a vector of four words. A fat pointer is an offset and then those four, as LLVM
//! keeps it in memory.

use dialects::{IntCondition, Op, Type};
use lowering::ir::{
    Access, AtomicOp, Builder, GpuOp, Hints, Opcode, Ordering, Scope, Value, space,
};
use melior::ir::operation::OperationLike;

use super::{
    function::Walker,
    instructions::{Words, emit_words, from_words, word_count, word_type, words_of},
    kinds::Memory,
    memory::atomic_op,
};
use crate::{
    failure::Reading,
    layout::{DESCRIPTOR, FAT_POINTER},
    ops::properties::{Operation, Properties},
};

/// The cache bits, as LLVM numbers them.
const STREAMING: i64 = 2 | GpuOp::STREAMING;
const VOLATILE: i64 = -1 << 31;

#[derive(Clone, Copy)]
pub enum Buffer {
    Describe,
    Load,
    LoadToLocal,
    Store,
    Update(AtomicOp),
    CompareExchange,
}

/// By an intrinsic's name after `llvm.amdgcn.` or `rocdl.`.
pub fn kind(name: &str) -> Option<Buffer> {
    use AtomicOp::*;
    if name == "make.buffer.rsrc" {
        return Some(Buffer::Describe);
    }
    let access = (name.strip_prefix("raw.ptr.buffer.")).or(name.strip_prefix("raw.buffer."))?;
    Some(Buffer::Update(match access {
        "load" => return Some(Buffer::Load),
        "load.lds" => return Some(Buffer::LoadToLocal),
        "store" => return Some(Buffer::Store),
        "atomic.cmpswap" => return Some(Buffer::CompareExchange),
        "atomic.swap" => Exchange,
        "atomic.add" => Add,
        "atomic.sub" => Sub,
        "atomic.smin" => SMin,
        "atomic.smax" => SMax,
        "atomic.umin" => UMin,
        "atomic.umax" => UMax,
        "atomic.and" => And,
        "atomic.or" => Or,
        "atomic.xor" => Xor,
        "atomic.fadd" => FAdd,
        _ => return None,
    }))
}

const MISFIT: &str = "the access to a buffer is not supported with these types";

impl<'c> Walker<'_, '_, 'c> {
    pub fn buffer_intrinsic(&mut self, operation: Operation<'c>, kind: Buffer) -> Reading<()> {
        let operands = operation.operands().map(|operand| self.value(operand));
        let operands = operands.collect::<Reading<Words>>()?;
        let result = (operation.result_count() > 0)
            .then(|| self.result_type(operation))
            .transpose()?;
        let value = call(&mut self.builder, kind, &operands, result)?;
        match (value, result) {
            (Some(value), Some(_)) => self.give(operation, value),
            (_, None) => Ok(()),
            _ => Err(MISFIT.into()),
        }
    }

    /// Returns whether the operation was one on a descriptor or a fat pointer.
    pub fn through_buffer(&mut self, operation: Operation<'c>, kind: Memory) -> Reading<bool> {
        let pointer = match kind {
            Memory::Store => operation.input(1),
            Memory::IntToPointer | Memory::CastAddressSpace => operation.output(),
            Memory::Load
            | Memory::ElementAddress
            | Memory::PointerToInt
            | Memory::MaskPointer
            | Memory::Atomic
            | Memory::CompareExchange
                if operation.operand_count() > 0 =>
            {
                operation.input(0)
            }
            _ => return Ok(false),
        };
        let space = self.shape(pointer)?.space;
        if !matches!(space, space::BUFFER | space::DESCRIPTOR) {
            return Ok(false);
        }
        let [first] = self.inputs(operation)?;
        let value = match (kind, space, self.builder.ty(first)) {
            (Memory::ElementAddress, space::BUFFER, _) => {
                let offset = self.builder.extract_lane(first, 0);
                let offset = self.add_steps(operation, offset, Type::I32)?;
                self.builder.insert_lane(first, offset, 0)
            }
            (Memory::CastAddressSpace, space::BUFFER, DESCRIPTOR) => {
                let words = words_of(&mut self.builder, first);
                point_at_start(&mut self.builder, words)
            }
            (Memory::IntToPointer, space::DESCRIPTOR, Type::I128) => {
                self.builder.emit(Op::Bitcast, DESCRIPTOR, &[first])
            }
            (Memory::PointerToInt, space::DESCRIPTOR, _) => {
                let (whole, ty) = (
                    self.builder.emit(Op::Bitcast, Type::I128, &[first]),
                    self.result_type(operation)?,
                );
                self.resize(whole, ty, Op::ZExt)
            }
            (
                Memory::Load | Memory::Store | Memory::Atomic | Memory::CompareExchange,
                space::BUFFER,
                _,
            ) => {
                return self
                    .access_by_pointer(operation, kind, self.value(pointer)?)
                    .map(|()| true);
            }
            _ => {
                return Err(format!(
                    "this operation is not supported in address space {space}"
                ));
            }
        };
        self.give(operation, value).map(|()| true)
    }

    fn access_by_pointer(
        &mut self,
        operation: Operation<'c>,
        kind: Memory,
        pointer: Value,
    ) -> Reading<()> {
        let (kind, data) = match kind {
            Memory::Load => (Buffer::Load, &[][..]),
            Memory::Store => (Buffer::Store, &[0][..]),
            Memory::Atomic => (Buffer::Update(atomic_op(operation)), &[1][..]),
            _ => (Buffer::CompareExchange, &[2, 1][..]),
        };
        let data = data
            .iter()
            .map(|&index| self.value(operation.input(index)))
            .collect::<Reading<Words>>()?;
        let result = match kind {
            Buffer::Load => Some(self.result_type(operation)?),
            Buffer::Store => None,
            _ => Some(self.builder.ty(data[0])),
        };
        let how = self.manner(
            operation,
            if data.len() == 2 {
                "success_ordering"
            } else {
                "ordering"
            },
        );
        let b = &mut self.builder;
        let place = place_of(b, pointer, cache_bits(how));
        // Each fence is the strongest that either outcome may need.
        let scope =
            if matches!(how.ordering, Ordering::NotAtomic | Ordering::Relaxed) && data.len() < 2 {
                Scope::Thread
            } else {
                how.scope
            };
        let fence = |b: &mut Builder, ordering| {
            (!how.is_plain()).then(|| b.emit(Opcode::Fence(ordering, scope), Type::VOID, &[]))
        };
        fence(b, Ordering::Release);
        let value = access(b, kind, place, &data, result)?;
        fence(b, Ordering::Acquire);
        match (value, kind) {
            (Some(old), Buffer::CompareExchange) => {
                let succeeded = b.compare(IntCondition::Eq, old, data[1]);
                self.define_leaves(operation.output(), smallvec::smallvec![old, succeeded])
            }
            (Some(value), _) => self.give(operation, value),
            (None, _) => Ok(()),
        }
    }
}

pub fn call(
    b: &mut Builder,
    kind: Buffer,
    operands: &[Value],
    result: Option<Type>,
) -> Reading<Option<Value>> {
    Ok(match (kind, operands) {
        (Buffer::Describe, &[base, stride, size, format]) => Some(describe(
            b,
            [base, stride, size, format],
            result.ok_or(MISFIT)?,
        )?),
        (Buffer::LoadToLocal, &[descriptor, target, size, lane, wave, offset, bits]) => {
            if [target, lane, offset].map(|each| b.ty(each)) != [Type::I32; 3] {
                return Err(MISFIT.into());
            }
            let [target, lane] = [target, lane].map(|each| b.binary(Op::Add, each, offset));
            call(
                b,
                kind,
                &[target, size, descriptor, lane, wave, bits],
                result,
            )?
        }
        (_, &[ref data @ .., descriptor, lane, wave, bits]) => {
            if [descriptor, lane, wave, bits].map(|each| b.ty(each))
                != [DESCRIPTOR, Type::I32, Type::I32, Type::I32]
            {
                return Err(MISFIT.into());
            }
            b.as_bits(bits).ok_or("the cache bits must be a constant")?;
            let mut place = words_of(b, descriptor);
            place.extend([lane, wave, bits]);
            access(b, kind, place, data, result)?
        }
        _ => return Err(MISFIT.into()),
    })
}

/// Takes an instruction of the lowering if it is on a fat pointer. That moves only whole bytes.
pub fn emit(b: &mut Builder, opcode: Opcode, ty: Type, operands: &[Value]) -> Option<Value> {
    let &pointer = operands
        .first()
        .filter(|&&first| b.ty(first) == FAT_POINTER)?;
    let second = operands.get(1).copied();
    match opcode {
        Opcode::Pure(Op::PtrAdd) => {
            let bytes = second.filter(|&bytes| b.ty(bytes) == Type::I32)?;
            let offset = b.extract_lane(pointer, 0);
            let offset = b.binary(Op::Add, offset, bytes);
            Some(b.insert_lane(pointer, offset, 0))
        }
        Opcode::Load(_) | Opcode::Store(_) => {
            let (place, ty) = (
                place_of(b, pointer, 0),
                second.map_or(ty, |stored| b.ty(stored)),
            );
            let loaded = transfer(b, &place, ty, second).expect("the lowering checked the type");
            Some(loaded.unwrap_or(pointer))
        }
        _ => None,
    }
}

fn place_of(b: &mut Builder, pointer: Value, cache_bits: i64) -> Words {
    let mut place = words_of(b, pointer);
    place.rotate_left(1);
    place.extend([0, cache_bits].map(|number| b.int(Type::I32, number)));
    place
}

fn cache_bits(access: Access) -> i64 {
    match access.is_plain() {
        false => VOLATILE,
        true if access.hints.contains(Hints::STREAMING) => STREAMING,
        true => 0,
    }
}

fn describe(b: &mut Builder, [base, stride, size, format]: [Value; 4], ty: Type) -> Reading<Value> {
    if [base, stride, size, format].map(|each| b.ty(each))
        != [Type::I64, Type::I16, Type::I64, Type::I32]
    {
        return Err(MISFIT.into());
    }
    let high = b.binary_int(Op::LShr, base, 32);
    let [low, high, stride, size] =
        [base, high, stride, size].map(|each| b.resize(each, Type::I32, Op::ZExt));
    let (high, stride) = (
        b.binary_int(Op::And, high, 0xffff),
        b.binary_int(Op::Shl, stride, 16),
    );
    let words = smallvec::smallvec![low, b.binary(Op::Or, high, stride), size, format];
    match ty {
        FAT_POINTER => Ok(point_at_start(b, words)),
        DESCRIPTOR => Ok(from_words(b, &words, ty)),
        _ => Err(MISFIT.into()),
    }
}

fn point_at_start(b: &mut Builder, mut descriptor: Words) -> Value {
    descriptor.insert(0, b.int(Type::I32, 0));
    from_words(b, &descriptor, FAT_POINTER)
}

/// `place` has the operands that every access starts with.
fn access(
    b: &mut Builder,
    kind: Buffer,
    mut place: Words,
    data: &[Value],
    result: Option<Type>,
) -> Reading<Option<Value>> {
    let (ty, op) = match (kind, data, result) {
        (Buffer::Load, [], Some(ty)) => return transfer(b, &place, ty, None),
        (Buffer::Store, &[value], None) => return transfer(b, &place, b.ty(value), Some(value)),
        (Buffer::LoadToLocal, &[target, size], None) => {
            let Some(bytes @ (1 | 2 | 4 | 12 | 16)) = b.as_bits(size) else {
                return Err("a load to LDS must be of 1, 2, 4, 12 or 16 bytes".into());
            };
            place.push(target);
            emit_words(b, GpuOp::BufferToLocal(bytes as u8), &place, Type::I32, 0);
            return Ok(None);
        }
        (Buffer::Update(update), &[operand], _) => (b.ty(operand), GpuOp::BufferAtomic(update)),
        (Buffer::CompareExchange, &[new, expected], _) if b.ty(new) == b.ty(expected) => {
            (b.ty(new), GpuOp::BufferCompareExchange)
        }
        _ => return Err(MISFIT.into()),
    };
    let suits_floats = match kind {
        Buffer::Update(AtomicOp::FAdd) => ty.is_float(),
        _ => true,
    };
    if ty.is_vector()
        || !matches!(ty.bits(), 32 | 64)
        || !suits_floats
        || result.is_some_and(|own| own != ty)
    {
        return Err(MISFIT.into());
    }
    data.iter()
        .for_each(|&value| place.extend(words_of(b, value)));
    let words = emit_words(b, op, &place, word_type(ty), word_count(ty));
    Ok(Some(from_words(b, &words, ty)))
}

/// Loads a value, or stores one, in the largest pieces that fit.
fn transfer(
    b: &mut Builder,
    place: &Words,
    ty: Type,
    stored: Option<Value>,
) -> Reading<Option<Value>> {
    let piece_bits = 1 << ty.bits().trailing_zeros().min(5);
    if piece_bits < 8 {
        return Err(MISFIT.into());
    }
    let count = ty.bits() / piece_bits;
    let narrow = Type::int(piece_bits);
    // A narrow piece takes a word of its own.
    let spread = (piece_bits < 32 && count > 1).then(|| Type::I32.vector(count));
    let data = stored.map(|value| {
        let value = spread.map_or(value, |wide| {
            let pieces = b.emit(Op::Bitcast, narrow.vector(count), &[value]);
            b.resize(pieces, wide, Op::ZExt)
        });
        words_of(b, value)
    });
    let (most, mut loaded) = (if piece_bits == 32 { 4 } else { 1 }, Words::new());
    for first in (0..count).step_by(most as usize) {
        let (mut operands, words) = (place.clone(), most.min(count - first));
        let bytes = (words * piece_bits / 8) as u8;
        if first > 0 {
            operands[GpuOp::LANE_OFFSET] = b.binary_int(
                Op::Add,
                place[GpuOp::LANE_OFFSET],
                (first * piece_bits / 8).into(),
            );
        }
        match &data {
            Some(data) => {
                operands.extend_from_slice(&data[first as usize..][..words as usize]);
                emit_words(b, GpuOp::BufferStore(bytes), &operands, Type::I32, 0);
            }
            None => loaded.extend(emit_words(
                b,
                GpuOp::BufferLoad(bytes),
                &operands,
                word_type(ty),
                words,
            )),
        }
    }
    Ok(stored.is_none().then(|| match spread {
        Some(wide) => {
            let pieces = from_words(b, &loaded, wide);
            let pieces = b.resize(pieces, narrow.vector(count), Op::ZExt);
            b.emit(Op::Bitcast, ty, &[pieces])
        }
        None => from_words(b, &loaded, ty),
    }))
}
