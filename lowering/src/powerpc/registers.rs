//! The two register files, and their classes.
//!
//! The 64 VSX registers are one bank: the float registers are the left halves of the low 32, and
//! the VMX registers are the high 32. No value may be wanted in both, so selection never gives a
//! scalar float to a VMX instruction, nor a vector to a classic float one.

use std::{ops::Range, sync::LazyLock};

use dialects::Type;

use crate::mir::{Bank, BankInfo, ClassInfo, PhysReg, RegClass, RegisterFile};

pub const GENERAL_BANK: Bank = Bank(0);
pub const VSX_BANK: Bank = Bank(1);

pub mod class {
    use crate::mir::RegClass;

    pub const GENERAL: RegClass = RegClass(0);
    /// Without `r0`, which an address reads as zero.
    pub const BASE: RegClass = RegClass(1);
    /// The left half of a VSX register. It has a high twin too, which only narrowing finds.
    pub const FLOAT: RegClass = RegClass(2);
    pub const LOW_FLOAT: RegClass = RegClass(3);
    pub const VECTOR: RegClass = RegClass(5);
    pub const HIGH_VECTOR: RegClass = RegClass(6);
}

pub const fn r(index: u8) -> PhysReg {
    PhysReg {
        bank: GENERAL_BANK,
        index,
    }
}

/// A VSX register, and so a float one below 32.
pub const fn vs(index: u8) -> PhysReg {
    PhysReg {
        bank: VSX_BANK,
        index,
    }
}

/// A VMX register.
pub const fn v(index: u8) -> PhysReg {
    vs(32 + index)
}

pub const SP: PhysReg = r(1);
pub const TOC: PhysReg = r(2);
/// Never allocated: the finishing pass uses it within the code for one instruction. It is also
/// where an indirect callee expects its own address.
pub const SCRATCH: PhysReg = r(12);
pub const FRAME_POINTER: PhysReg = r(31);
/// Encoded as `r0` is, in the fields that read that as zero.
pub const ZERO: PhysReg = r(32);

/// The registers that a callee preserves. Of the float ones, that is only the left half.
pub const SAVED_GENERAL: Range<u8> = 14..32;
pub const SAVED_FLOATS: Range<u8> = 14..32;
pub const SAVED_VECTORS: Range<u8> = 52..64;

pub fn dwarf_number(register: PhysReg) -> gimli::Register {
    let (first, index) = match (register.bank, register.index) {
        (GENERAL_BANK, index) => (gimli::PowerPc64::R0, index),
        (_, index @ ..32) => (gimli::PowerPc64::F0, index),
        (_, index) => (gimli::PowerPc64::VR0, index - 32),
    };
    gimli::Register(first.0 + u16::from(index))
}

pub fn class_for(ty: Type) -> RegClass {
    match ty {
        Type::F32 | Type::F64 => class::FLOAT,
        _ if ty.is_vector() => class::VECTOR,
        _ => class::GENERAL,
    }
}

/// Whether values of this type live in the VSX registers. A scalar `f16` does not.
pub fn is_vsx(ty: Type) -> bool {
    class_for(ty) != class::GENERAL
}

pub static FILE: LazyLock<RegisterFile> = LazyLock::new(|| {
    // Temporaries come first, to leave the argument registers to the values that must be there.
    let general = (3..12).rev().chain([0]).chain(SAVED_GENERAL.rev());
    // Values that could be anywhere leave the VMX registers to those that cannot.
    let (low, high) = ([0].into_iter().chain((1..14).rev()), (32..52).rev());
    let vsx = low
        .chain(high)
        .chain(SAVED_FLOATS.rev())
        .chain(SAVED_VECTORS.rev());
    let integer = |name, order| ClassInfo::single(name, GENERAL_BANK, 8, order, SAVED_GENERAL);
    let float = |name, order| {
        ClassInfo::single(name, VSX_BANK, 8, order, SAVED_FLOATS.chain(SAVED_VECTORS))
    };
    let vector = |name, order| ClassInfo::single(name, VSX_BANK, 16, order, SAVED_VECTORS);
    let half = |is_high| {
        vsx.clone()
            .filter(|&index| (index >= 32) == is_high)
            .collect()
    };
    RegisterFile {
        banks: vec![BankInfo::uniform("r"), BankInfo::uniform("vs")],
        classes: vec![
            integer("general", general.clone().collect()),
            integer("base", general.filter(|&index| index != 0).collect()),
            float("float", vsx.clone().collect()),
            float("low_float", half(false)),
            float("high_float", half(true)),
            vector("vector", vsx.clone().collect()),
            vector("high_vector", half(true)),
        ],
    }
});
