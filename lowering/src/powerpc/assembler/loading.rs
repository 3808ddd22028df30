//! The relocations and the stub of code that runs from memory.

use object::elf::*;

use crate::emit::fixup::{Field, Fixup, Loading, Origin, Route};

pub static LOADING: Loading = Loading {
    fixup,
    stub,
    table_symbol: Some(".TOC."),
    // ld r2, 24(r1)
    after_stub: Some(0xe841_0018),
};

fn fixup(kind: u32) -> Option<Fixup> {
    const LOW: Field = Field::part(0, 16, 0);
    const LOW_IN_WORDS: Field = Field::part(2, 14, 2);
    let (route, origin, field) = match kind {
        R_PPC64_ADDR64 => (Route::Direct, Origin::Zero, Field::Whole),
        R_PPC64_REL64 => (Route::Direct, Origin::Place, Field::Whole),
        R_PPC64_REL32 => (Route::Direct, Origin::Place, Field::SIGNED_WORD),
        R_PPC64_REL24 => (Route::Call, Origin::Place, Field::signed(2, 24, 2)),
        R_PPC64_REL16_HA => (Route::Direct, Origin::Place, Field::HighAdjusted),
        R_PPC64_REL16_LO => (Route::Direct, Origin::Place, LOW),
        R_PPC64_TOC16_HA => (Route::Direct, Origin::Table, Field::HighAdjusted),
        R_PPC64_TOC16_LO => (Route::Direct, Origin::Table, LOW),
        R_PPC64_TOC16_LO_DS => (Route::Direct, Origin::Table, LOW_IN_WORDS),
        R_PPC64_GOT16_HA => (Route::Table, Origin::Table, Field::HighAdjusted),
        R_PPC64_GOT16_LO_DS => (Route::Table, Origin::Table, LOW_IN_WORDS),
        _ => return None,
    };
    Some(Fixup::new(route, origin, field))
}

/// The callee finds its own table of contents from its address in `r12`.
fn stub(address: u64) -> Vec<u8> {
    let half = |index: u32| u32::from((address >> (16 * index)) as u16);
    let words = [
        0xf841_0018,           // std r2, 24(r1)
        0x3d80_0000 | half(3), // lis r12
        0x618c_0000 | half(2), // ori r12, r12
        0x798c_07c6,           // sldi r12, r12, 32
        0x658c_0000 | half(1), // oris r12, r12
        0x618c_0000 | half(0), // ori r12, r12
        0x7d89_03a6,           // mtctr r12
        0x4e80_0420,           // bctr
    ];
    words.map(u32::to_le_bytes).concat()
}
