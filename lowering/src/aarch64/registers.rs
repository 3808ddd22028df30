//! The two register files, and their classes.

use std::sync::LazyLock;

use dialects::Type;

use crate::mir::{Bank, BankInfo, ClassInfo, PhysReg, RegClass, RegisterFile};

pub const GENERAL_BANK: Bank = Bank(0);
pub const SIMD_BANK: Bank = Bank(1);

pub mod class {
    use crate::mir::RegClass;

    pub const GENERAL: RegClass = RegClass(0);
    /// The low 64 bits of a SIMD register, which are all that a callee preserves.
    pub const SHORT: RegClass = RegClass(1);
    pub const LONG: RegClass = RegClass(2);
    /// `LONG`, in `v0` to `v15`. `SHORT` has such a twin too, which only narrowing finds.
    pub const LOW_LONG: RegClass = RegClass(3);
    /// So many `LONG` in a row, none of which a callee preserves.
    pub const LIST2: RegClass = RegClass(5);
    pub const LIST3: RegClass = RegClass(6);
    pub const LIST4: RegClass = RegClass(7);
}

pub const fn x(index: u8) -> PhysReg {
    PhysReg {
        bank: GENERAL_BANK,
        index,
    }
}

pub const fn v(index: u8) -> PhysReg {
    PhysReg {
        bank: SIMD_BANK,
        index,
    }
}

/// Holds the address that a large result is written to.
pub const RESULT_ADDRESS: PhysReg = x(8);
/// Never allocated: the finishing pass uses it within the code for one instruction.
pub const SCRATCH: PhysReg = x(16);
pub const FRAME_POINTER: PhysReg = x(29);
pub const LINK: PhysReg = x(30);
pub const ZERO: PhysReg = x(31);
/// Encoded as the zero register is; the instruction decides which is meant.
pub const SP: PhysReg = x(63);

pub fn class_for(ty: Type) -> RegClass {
    if !is_simd(ty) {
        class::GENERAL
    } else if ty.bits() <= 64 {
        class::SHORT
    } else {
        class::LONG
    }
}

/// Whether values of this type live in the SIMD registers.
pub fn is_simd(ty: Type) -> bool {
    ty.is_vector() || ty.is_float()
}

/// Whether a function that overwrites `register` must restore it.
pub fn is_callee_saved(register: PhysReg) -> bool {
    match register.bank {
        GENERAL_BANK => (19..=30).contains(&register.index),
        _ => (8..16).contains(&register.index),
    }
}

pub fn dwarf_number(register: PhysReg) -> gimli::Register {
    match register {
        SP => gimli::AArch64::SP,
        PhysReg {
            bank: GENERAL_BANK,
            index,
        } => gimli::Register(index.into()),
        PhysReg { index, .. } => gimli::Register(gimli::AArch64::V0.0 + u16::from(index)),
    }
}

pub static FILE: LazyLock<RegisterFile> = LazyLock::new(|| {
    // Temporaries come first, to leave the argument registers to the values that must be there.
    let general = (8..16).chain(17..19).chain((0..8).rev()).chain(19..31);
    let simd = (16..32).chain((0..8).rev()).chain(8..16);
    let low = simd.clone().filter(|&index| index < 16);
    let list = |name, size: u8| {
        let starts = (16..=32 - size).chain(0..=8 - size).collect();
        ClassInfo {
            size,
            ..ClassInfo::single(name, SIMD_BANK, 16 * u32::from(size), starts, [])
        }
    };
    RegisterFile {
        banks: vec![BankInfo::uniform("x"), BankInfo::uniform("v")],
        classes: vec![
            ClassInfo::single("general", GENERAL_BANK, 8, general.collect(), 19..30),
            ClassInfo::single("short", SIMD_BANK, 8, simd.clone().collect(), 8..16),
            ClassInfo::single("long", SIMD_BANK, 16, simd.collect(), []),
            ClassInfo::single("low_long", SIMD_BANK, 16, low.clone().collect(), []),
            ClassInfo::single("low_short", SIMD_BANK, 8, low.collect(), 8..16),
            list("list2", 2),
            list("list3", 3),
            list("list4", 4),
        ],
    }
});
