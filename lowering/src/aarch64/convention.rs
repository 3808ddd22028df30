//! Where the AAPCS64 puts parameters and results, with LLVM's extensions for what C cannot say.

use dialects::Type;

use super::registers::{RESULT_ADDRESS, is_simd, v, x};
use crate::{
    cpu::{Arguments, ResultRegisters},
    ir::{Parameter, Passing, Signature, Whole},
    mir::PhysReg,
    select::wholes,
};

/// How many registers of each bank carry arguments or results.
pub const ARGUMENT_REGISTERS: u8 = 8;

pub fn arguments(signature: &Signature) -> Arguments {
    let mut arguments = Arguments::default();
    for whole in wholes(&signature.parameters) {
        let together = if stays_together(&whole[0]) {
            whole.len()
        } else {
            1
        };
        for parts in whole.chunks(together) {
            place(&mut arguments, parts);
        }
    }
    arguments
}

/// Puts parts of one type in consecutive registers, or else all on the stack.
fn place(arguments: &mut Arguments, parts: &[Parameter]) {
    let first = parts[0];
    match first.passing {
        Passing::ResultAddress => return arguments.push_register(RESULT_ADDRESS),
        Passing::Copy { size, align_log2 } => {
            return arguments.push_on_stack(1, size, 1 << align_log2.min(4));
        }
        Passing::Value => {}
    }
    // A vector that goes as doublewords starts as such an integer does.
    let is_wide_integer = first.part.is_some_and(|part| match part.whole {
        Whole::Vector => first.ty == Type::I64 && part.index == 0,
        whole => whole == Whole::Integer,
    });
    let (taken, register): (_, fn(u8) -> PhysReg) = if is_simd(first.ty) {
        (&mut arguments.vector_registers, v)
    } else {
        (&mut arguments.general_registers, x)
    };
    let start = taken.next_multiple_of(if is_wide_integer { 2 } else { 1 });
    if usize::from(start) + parts.len() <= ARGUMENT_REGISTERS.into() {
        *taken = start + parts.len() as u8;
        for index in start..*taken {
            arguments.push_register(register(index));
        }
    } else {
        *taken = ARGUMENT_REGISTERS;
        let bytes = first.ty.bytes();
        let natural = if is_wide_integer { 16 } else { bytes };
        let stated = first.stack_align_log2.filter(|_| stays_together(&first));
        let align = stated.map_or(natural, |log2| 1 << log2.min(4));
        arguments.push_on_stack(parts.len() as u32, bytes, align);
    }
}

fn stays_together(first: &Parameter) -> bool {
    match first.part.map(|part| part.whole) {
        Some(Whole::Integer) => true,
        Some(Whole::Array) => is_simd(first.ty) || first.ty.bits() == 64,
        Some(Whole::Vector) | None => false,
    }
}

/// The register for each result, or `None` if they do not all fit.
pub fn result_registers(results: &[Parameter]) -> Option<ResultRegisters> {
    let (mut general, mut simd) = (
        (0..ARGUMENT_REGISTERS).map(x),
        (0..ARGUMENT_REGISTERS).map(v),
    );
    let register = |result: &Parameter| {
        if is_simd(result.ty) {
            simd.next()
        } else {
            general.next()
        }
    };
    results.iter().map(register).collect()
}
