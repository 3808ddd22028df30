//! Where ELFv2 puts parameters and results, with LLVM's extensions for what C cannot say.
//!
//! Every parameter has a home in the parameter save area, whether or not it travels there. The
//! first eight doublewords of that area travel in `r3` to `r10` instead.

use std::ops::Range;

use dialects::Type;

use super::registers::{is_vsx, r, v, vs};
use crate::{
    cpu::{Arguments, Place, ResultRegisters},
    ir::{Linkage, Parameter, Passing, Signature, Symbol, Whole},
    mir::PhysReg,
};

/// Every frame starts with the back chain, and room to save three registers.
pub const LINKAGE_BYTES: u32 = 32;
pub const SAVED_LINK: i64 = 16;
pub const SAVED_TOC: i64 = 24;
/// How much of the save area travels in general registers.
pub const REGISTER_BYTES: u32 = 64;

/// Each home counts from the start of the save area.
pub fn arguments(signature: &Signature) -> Arguments {
    let (mut floats, mut vectors) = ((1..=13).map(vs), (2..=13).map(v));
    let mut end = 0_u32;
    let mut has_save_area = signature.named_parameters.is_some();
    let place = |parameter: &Parameter| {
        let (size, align) = size_and_alignment(parameter);
        let start = (end + LINKAGE_BYTES).next_multiple_of(align) - LINKAGE_BYTES;
        end = start + size;
        let register = match parameter.ty {
            _ if matches!(parameter.passing, Passing::Copy { .. }) => None,
            ty if ty.is_vector() => vectors.next(),
            ty if is_vsx(ty) => floats.next(),
            _ => (start < REGISTER_BYTES).then(|| general_register(start)),
        };
        has_save_area |= register.is_none() && end > REGISTER_BYTES;
        Place {
            register,
            home: start..end,
        }
    };
    let places = signature.parameters.iter().map(place).collect();
    Arguments {
        places,
        stack_bytes: if has_save_area {
            save_area_bytes(end)
        } else {
            0
        },
        ..Arguments::default()
    }
}

/// The size of a save area whose last home ends at `end`.
pub fn save_area_bytes(end: u32) -> u32 {
    end.next_multiple_of(8).max(REGISTER_BYTES)
}

fn size_and_alignment(parameter: &Parameter) -> (u32, u32) {
    let array = parameter.part.filter(|part| part.whole == Whole::Array);
    let (size, align) = match (parameter.passing, array) {
        (Passing::Copy { size: 0, .. }, _) => (0, 8),
        (Passing::Copy { size, align_log2 }, _) => (size, 1 << align_log2.max(3)),
        _ if parameter.ty.is_vector() => (16, 16),
        // The singles of an array are packed.
        (_, Some(part)) if parameter.ty == Type::F32 && part.index > 0 => (4, 4),
        _ if parameter.ty == Type::F32 => (4, 8),
        _ => (8, 8),
    };
    // An element that takes several registers is aligned to its whole size.
    let element = array.and(parameter.split_bytes);
    (
        size,
        element.map_or(align, |bytes| align.max(1 << bytes.ilog2())),
    )
}

/// The register for the doubleword at `offset` in the save area.
pub fn general_register(offset: u32) -> PhysReg {
    r(3 + (offset / 8) as u8)
}

/// The offsets of the doublewords that hold some of `home` and travel in registers.
pub fn doublewords_in_registers(home: &Range<u32>) -> impl Iterator<Item = u32> + use<> {
    (home.start & !7..home.end.min(REGISTER_BYTES)).step_by(8)
}

/// The register for each result, or `None` if they do not all fit.
pub fn result_registers(results: &[Parameter]) -> Option<ResultRegisters> {
    let (mut general, mut floats, mut vectors) = ((3..=6).map(r), (1..=8).map(vs), (2..=9).map(v));
    let register = |result: &Parameter| match result.ty {
        ty if ty.is_vector() => vectors.next(),
        ty if is_vsx(ty) => floats.next(),
        _ => general.next(),
    };
    results.iter().map(register).collect()
}

/// Whether a call of `callee` surely stays in this object, and so leaves `r2` alone.
pub fn shares_toc(callee: &Symbol) -> bool {
    callee.is_defined
        && callee.is_near()
        && matches!(callee.linkage, Linkage::Local | Linkage::External)
}
