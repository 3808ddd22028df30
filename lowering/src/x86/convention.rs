//! Where System V puts parameters and results, with LLVM's extensions for what C cannot say.

use dialects::Type;
use smallvec::SmallVec;

use super::registers::{RAX, RCX, RDX, X87_BANK, general, is_in_vector_bank, xmm};
use crate::{
    cpu::Arguments,
    ir::{Parameter, Passing, Signature, Whole},
    mir::PhysReg,
    select::wholes,
};

pub const GENERAL_ARGUMENTS: [u8; 6] = [7, 6, 2, 1, 8, 9];
pub const VECTOR_ARGUMENTS: u8 = 8;

pub fn arguments(signature: &Signature) -> Arguments {
    let mut arguments = Arguments::default();
    for whole in wholes(&signature.parameters) {
        let first = whole[0];
        let is_i128 = first.part.is_some_and(|part| part.whole == Whole::Integer)
            && first.split_bytes == Some(16)
            && first.offset.is_none();
        if is_i128 && usize::from(arguments.general_registers) + 2 > GENERAL_ARGUMENTS.len() {
            arguments.push_on_stack(2, 8, 16);
            continue;
        }
        for part in whole {
            place(&mut arguments, part, signature.named_parameters.is_some());
        }
    }
    arguments
}

fn place(arguments: &mut Arguments, parameter: &Parameter, is_variadic: bool) {
    let ty = parameter.ty;
    if let Passing::Copy { size, .. } = parameter.passing {
        return arguments.push_on_stack(1, size.max(1), stack_alignment(parameter));
    }
    if !is_in_vector_bank(ty) {
        if let Some(&index) = GENERAL_ARGUMENTS.get(usize::from(arguments.general_registers)) {
            arguments.general_registers += 1;
            return arguments.push_register(general(index));
        }
    } else if arguments.vector_registers < VECTOR_ARGUMENTS && !(is_variadic && ty.bytes() > 16) {
        arguments.vector_registers += 1;
        return arguments.push_register(xmm(arguments.vector_registers - 1));
    }
    let bytes = stack_alignment(parameter);
    arguments.push_on_stack(1, bytes, bytes);
}

/// That of a parameter that has no register. A short vector takes the room of a whole one.
pub fn stack_alignment(parameter: &Parameter) -> u32 {
    match parameter.passing {
        Passing::Copy { align_log2, .. } => 1 << align_log2.max(3),
        _ if parameter.ty.is_vector() => parameter.ty.bytes().max(16),
        _ => 8,
    }
}

/// The register for each result, or `None` if they do not all fit.
pub fn result_registers(results: &[Parameter]) -> Option<SmallVec<[PhysReg; 4]>> {
    let (mut general, mut vector, mut x87) = ([RAX, RDX, RCX].into_iter(), 0..4, 0..2);
    let register = |result: &Parameter| match result.ty {
        Type::F32 | Type::F64 if vector.start >= 2 => x87.next().map(|index| PhysReg {
            bank: X87_BANK,
            index,
        }),
        ty if is_in_vector_bank(ty) => vector.next().map(xmm),
        _ => general.next(),
    };
    results.iter().map(register).collect()
}
