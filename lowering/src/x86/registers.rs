//! The two register files, and their classes.

use std::sync::LazyLock;

use dialects::Type;

use crate::mir::{Bank, BankInfo, ClassInfo, PhysReg, RegClass, RegisterFile};

pub const GENERAL_BANK: Bank = Bank(0);
pub const VECTOR_BANK: Bank = Bank(1);
/// The x87's stack, which is never allocated.
pub const X87_BANK: Bank = Bank(2);

pub mod class {
    use crate::mir::RegClass;

    pub const GENERAL: RegClass = RegClass(0);
    pub const XMM: RegClass = RegClass(1);
    pub const YMM: RegClass = RegClass(2);
}

pub const fn general(index: u8) -> PhysReg {
    PhysReg {
        bank: GENERAL_BANK,
        index,
    }
}

pub const fn xmm(index: u8) -> PhysReg {
    PhysReg {
        bank: VECTOR_BANK,
        index,
    }
}

pub const RAX: PhysReg = general(0);
pub const RCX: PhysReg = general(1);
pub const RDX: PhysReg = general(2);
pub const RSP: PhysReg = general(4);
pub const RBP: PhysReg = general(5);
/// Holds no argument and is not preserved, so it is free as a function starts and ends.
pub const R11: PhysReg = general(11);

/// In the order that they are pushed. No vector register is preserved.
pub const CALLEE_SAVED: [u8; 6] = [5, 15, 14, 13, 12, 3];

pub fn class_for(ty: Type) -> RegClass {
    match ty.bits() {
        _ if !is_in_vector_bank(ty) => class::GENERAL,
        ..=128 => class::XMM,
        _ => class::YMM,
    }
}

pub fn is_in_vector_bank(ty: Type) -> bool {
    ty.is_vector() || ty.is_float()
}

/// For a general register.
pub fn dwarf_number(register: PhysReg) -> gimli::Register {
    let low = [0, 2, 1, 3, 7, 6, 4, 5].get(usize::from(register.index));
    gimli::Register(low.copied().unwrap_or(register.index.into()))
}

pub static FILE: LazyLock<RegisterFile> = LazyLock::new(|| {
    // The first eight need no prefix. As a base, `r12` and `r13` take a byte more.
    let general = vec![0, 1, 2, 6, 7, 8, 9, 10, 11, 3, 14, 15, 12, 13, 5];
    let vector = || (0..16).collect();
    RegisterFile {
        banks: vec![BankInfo::uniform("r"), BankInfo::uniform("v")],
        classes: vec![
            ClassInfo::single("general", GENERAL_BANK, 8, general, CALLEE_SAVED),
            ClassInfo::single("xmm", VECTOR_BANK, 16, vector(), []),
            ClassInfo::single("ymm", VECTOR_BANK, 32, vector(), []),
        ],
    }
});
