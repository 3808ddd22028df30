//! Where System V puts parameters and results, with LLVM's extensions for what C cannot say.

use dialects::Type;

use super::registers::{RAX, RCX, RDX, X87_BANK, general, is_in_vector_bank, xmm};
use crate::{
    Error, Result,
    cpu::{Arguments, ResultRegisters},
    ir::{CallSite, Callee, Function, Linkage, Parameter, Passing, Signature, Symbols, Whole},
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
pub fn result_registers(results: &[Parameter]) -> Option<ResultRegisters> {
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

/// With AVX-512, other compilers' code would look for a vector of 512 bits in one register.
pub fn refuse_widest_vectors(function: &Function, symbols: &Symbols) -> Result<()> {
    let is_widest = |parameter: &Parameter| {
        let part = parameter.part.filter(|part| part.whole == Whole::Vector);
        // A mask of 64 lanes or more would be there too, as bytes. Here each lane goes alone.
        let fills = parameter.ty.is_vector() || parameter.ty == Type::I1;
        fills && part.is_some_and(|part| part.count * parameter.ty.bytes() >= 64)
    };
    let own = &symbols[function.symbol];
    let leaves_module =
        |site: &&CallSite| !matches!(site.callee, Callee::Symbol(id) if symbols[id].is_defined);
    let calls = function
        .calls
        .values()
        .filter(leaves_module)
        .map(|site| &site.signature);
    let mut shared = calls.chain((own.linkage != Linkage::Local).then_some(&function.signature));
    if shared.any(|each| each.parameters.iter().chain(&each.results).any(is_widest)) {
        let message = "a vector of 512 bits cannot be passed as AVX-512 asks; \
                       pass it in memory, or compile both sides with -mattr=-avx512f";
        return Err(Error::new(own.loc, message));
    }
    Ok(())
}
