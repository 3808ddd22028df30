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
    let in_page = |route, scale| (route, Origin::Zero, Field::part(scale, 12 - scale, 10));
    let (route, origin, field) = match kind {
        R_AARCH64_ABS64 => (Route::Direct, Origin::Zero, Field::Whole),
        R_AARCH64_PREL64 => (Route::Direct, Origin::Place, Field::Whole),
        R_AARCH64_PREL32 => (Route::Direct, Origin::Place, Field::SIGNED_WORD),
        R_AARCH64_CALL26 | R_AARCH64_JUMP26 => {
            (Route::Call, Origin::Place, Field::signed(2, 26, 0))
        }
        R_AARCH64_ADR_PREL_PG_HI21 => (Route::Direct, Origin::Page, Field::SplitPage),
        R_AARCH64_ADD_ABS_LO12_NC | R_AARCH64_LDST8_ABS_LO12_NC => in_page(Route::Direct, 0),
        R_AARCH64_LDST16_ABS_LO12_NC => in_page(Route::Direct, 1),
        R_AARCH64_LDST32_ABS_LO12_NC => in_page(Route::Direct, 2),
        R_AARCH64_LDST64_ABS_LO12_NC => in_page(Route::Direct, 3),
        R_AARCH64_LDST128_ABS_LO12_NC => in_page(Route::Direct, 4),
        R_AARCH64_ADR_GOT_PAGE => (Route::Table, Origin::Page, Field::SplitPage),
        R_AARCH64_LD64_GOT_LO12_NC => in_page(Route::Table, 3),
        _ => return None,
    };
    Some(Fixup::new(route, origin, field))
}

/// `ldr x16, .+8`, `br x16`, and the address.
fn stub(address: u64) -> Vec<u8> {
    let (low, high) = (address as u32, (address >> 32) as u32);
    ([0x5800_0050, 0xd61f_0200, low, high].map(u32::to_le_bytes)).concat()
}
