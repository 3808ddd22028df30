//! Reshapes an optimized function for a machine with 32-bit lanes and a separate scalar unit.

mod addresses;
mod alignment;
mod bytes;
mod dots;
mod guards;
mod narrow;
mod offsets;
mod small_buffers;
mod spaces;
mod tables;

pub use guards::start_loads_first;
pub use narrow::keep_words;

use std::sync::Arc;

use dialects::{Element, Op, Type};

use super::{chip::Chip, local_memory, table::op};
use crate::{
    analysis::Location,
    cfg::{Block, Order},
    ir::{Access, Builder, Conduct, Function, GpuOp, Opcode, Parameter, Value, space},
};

/// Returns whether it left anything for the optimizer to clean up.
pub fn prepare(function: &mut Function, chip: Chip) -> bool {
    let order = Order::new(function.cfg());
    load_compound_parameters(function);
    let mut changed = widen_constant_loads(function) | round_to_bfloats(function, chip);
    spaces::infer(function);
    alignment::raise(function, &order);
    changed |= bytes::merge_loads(function) | tables::look_up(function);
    changed |= dots::gather(function, chip);
    spaces::unorder_private_accesses(function);
    changed |= addresses::split(function, &order, chip);
    changed |= offsets::move_outwards(function) | offsets::scale_constants(function);
    narrow::narrow(function, &order) | changed | local_memory::substitute(function)
}

/// The scalar unit loads only whole words, such as the one around a workgroup's size.
fn widen_constant_loads(function: &mut Function) -> bool {
    let mut changed = false;
    for load in function.values() {
        let (Opcode::Load(access), ty @ (Type::I8 | Type::I16)) =
            (function.opcode(load), function.ty(load))
        else {
            continue;
        };
        let Location { base, offset, .. } =
            Location::at(function, function.operand(load, 0), ty.bytes());
        let is_input = matches!(
            function.opcode(base),
            Opcode::Gpu(GpuOp::HiddenArguments | GpuOp::DispatchPacket)
        );
        if is_input && access.is_plain() && offset % i64::from(ty.bytes()) == 0 {
            let mut b = Builder::before(function, load);
            let address = b.offset(base, offset & !3);
            let word = b.load(
                Type::I32,
                address,
                Access {
                    align_log2: 2,
                    ..access
                },
            );
            let moved = b.binary_int(Op::LShr, word, 8 * (offset & 3));
            let narrow = b.resize(moved, ty, Op::ZExt);
            function.replace(load, narrow);
            changed = true;
        }
    }
    changed
}

/// Where one instruction rounds two singles, legalization need not write that out.
fn round_to_bfloats(function: &mut Function, chip: Chip) -> bool {
    if !chip.has(op::PURE_CVT_PK_BF16_F32) {
        return false;
    }
    let round = Opcode::Gpu(GpuOp::Named(
        op::PURE_CVT_PK_BF16_F32.0.to_le_bytes(),
        Conduct::Pure,
    ));
    let mut changed = false;
    for value in function.values() {
        let (Some([singles]), ty) = (function.matches(value, Op::FTrunc), function.ty(value))
        else {
            continue;
        };
        if ty.element() != Element::BF16 || function.ty(singles).element() != Element::F32 {
            continue;
        }
        let mut b = Builder::before(function, value);
        let bits = if !ty.is_vector() {
            let word = b.emit(round, Type::I32, &[singles; 2]);
            b.resize(word, Type::I16, Op::ZExt)
        } else if ty.lanes() == 2 {
            let pair = [0, 1].map(|lane| b.extract_lane(singles, lane));
            b.emit(round, Type::I32, &pair)
        } else if ty.lanes() % 2 == 0 {
            let empty = b.undefined(Type::I32.vector(ty.lanes() / 2));
            (0..ty.lanes() / 2).fold(empty, |words, index| {
                let pair = [0, 1].map(|lane| b.extract_lane(singles, 2 * index + lane));
                let word = b.emit(round, Type::I32, &pair);
                b.insert_lane(words, word, index)
            })
        } else {
            continue;
        };
        let rounded = b.emit(Op::Bitcast, ty, &[bits]);
        function.replace(value, rounded);
        changed = true;
    }
    changed
}

/// Leaves a kernel only parameters that fit one or two registers. The others become loads, which
/// legalization can take apart without disturbing the signature.
fn load_compound_parameters(function: &mut Function) {
    let Some(kernel) = function.attributes.kernel.clone() else {
        return;
    };
    let is_simple = |ty| {
        matches!(
            ty,
            Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F16 | Type::F32 | Type::F64
        )
    };
    let is_loaded = |ty: Type, index: usize| {
        !is_simple(ty) || !kernel.parameter_offsets[index].is_multiple_of(ty.bytes())
    };
    let index_of = |value| match function.opcode(value) {
        Opcode::Parameter(index) => Some((value, index as usize)),
        _ => None,
    };
    let parameters: Vec<(Value, usize)> = function
        .instructions(Block::ENTRY)
        .map_while(index_of)
        .collect();
    for (parameter, index) in parameters {
        let (ty, offset) = (function.ty(parameter), kernel.parameter_offsets[index]);
        if is_loaded(ty, index) {
            let mut builder = function.builder_after(parameter);
            let arguments = builder.emit(Opcode::Gpu(GpuOp::KernelArguments), Type::I64, &[]);
            let address = builder.offset(arguments, offset.into());
            let access = Access {
                align_log2: 4,
                space: space::CONSTANT,
                ..Access::default()
            };
            let loaded = builder.load(ty, address, access.at_offset(offset.into()));
            function.replace(parameter, loaded);
        }
    }
    for (index, parameter) in Arc::make_mut(&mut function.signature)
        .parameters
        .iter_mut()
        .enumerate()
    {
        if is_loaded(parameter.ty, index) {
            *parameter = Parameter::new(Type::I32);
        }
    }
}
