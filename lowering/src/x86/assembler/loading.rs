//! The relocations and the stub of code that runs from memory.

use object::elf::*;

use crate::emit::fixup::{Field, Fixup, Loading, Origin, Route};

pub static LOADING: Loading = Loading {
    fixup,
    stub,
    table_symbol: None,
    after_stub: None,
};

fn fixup(kind: u32) -> Option<Fixup> {
    let (route, origin, field) = match kind {
        R_X86_64_64 => (Route::Direct, Origin::Zero, Field::Whole),
        R_X86_64_PC64 => (Route::Direct, Origin::Place, Field::Whole),
        R_X86_64_PC32 => (Route::Direct, Origin::Place, Field::SIGNED_WORD),
        R_X86_64_PLT32 => (Route::Call, Origin::Place, Field::SIGNED_WORD),
        R_X86_64_REX_GOTPCRELX => (Route::Table, Origin::Place, Field::SIGNED_WORD),
        _ => return None,
    };
    Some(Fixup::new(route, origin, field))
}

/// `jmp *2(%rip)`, two traps, and the address.
fn stub(address: u64) -> Vec<u8> {
    [[0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc], address.to_le_bytes()].concat()
}
