//! Where the AAPCS64 puts parameters and results, with LLVM's extensions for what C cannot say.

use smallvec::SmallVec;

use super::registers::{RESULT_ADDRESS, is_simd, v, x};
use crate::{
    ir::{Parameter, Passing, Whole},
    mir::PhysReg,
    select::wholes,
};

/// How many registers of each bank carry arguments or results.
pub const ARGUMENT_REGISTERS: u8 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(PhysReg),
    /// Bytes past the stack pointer, as it is at the call.
    Stack(u32),
}

/// A place for each parameter, and how much of each kind of place they take up.
#[derive(Default)]
pub struct Arguments {
    pub places: SmallVec<[Place; 8]>,
    pub general_registers: u8,
    pub simd_registers: u8,
    pub stack_bytes: u32,
}

impl Arguments {
    pub fn new(parameters: &[Parameter]) -> Self {
        let mut arguments = Self::default();
        for whole in wholes(parameters) {
            if stays_together(&whole[0]) {
                arguments.place(whole);
            } else {
                whole.chunks(1).for_each(|part| arguments.place(part));
            }
        }
        arguments
    }

    /// Puts parts of one type in consecutive registers, or else all on the stack.
    fn place(&mut self, parts: &[Parameter]) {
        let first = parts[0];
        match first.passing {
            Passing::ResultAddress => return self.places.push(Place::Register(RESULT_ADDRESS)),
            Passing::Copy { size, align_log2 } => {
                return self.push(1, size, 1 << align_log2.min(4));
            }
            Passing::Value => {}
        }
        let is_wide_integer = first.part.is_some_and(|part| part.whole == Whole::Integer);
        let (taken, register): (_, fn(u8) -> PhysReg) = if is_simd(first.ty) {
            (&mut self.simd_registers, v)
        } else {
            (&mut self.general_registers, x)
        };
        let start = taken.next_multiple_of(if is_wide_integer { 2 } else { 1 });
        if usize::from(start) + parts.len() <= ARGUMENT_REGISTERS.into() {
            *taken = start + parts.len() as u8;
            self.places
                .extend((start..*taken).map(register).map(Place::Register));
        } else {
            *taken = ARGUMENT_REGISTERS;
            let bytes = first.ty.bytes();
            let natural = if is_wide_integer { 16 } else { bytes };
            let stated = first.stack_align_log2.filter(|_| stays_together(&first));
            let align = stated.map_or(natural, |log2| 1 << log2.min(4));
            self.push(parts.len() as u32, bytes, align);
        }
    }

    fn push(&mut self, count: u32, bytes: u32, align: u32) {
        let start = self.stack_bytes.next_multiple_of(align);
        self.places
            .extend((0..count).map(|index| Place::Stack(start + index * bytes)));
        self.stack_bytes = (start + count * bytes).next_multiple_of(8);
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
pub fn result_registers(results: &[Parameter]) -> Option<SmallVec<[PhysReg; 4]>> {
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
